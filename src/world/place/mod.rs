//! `on`, `beside`, `look_at`, and scatters that avoid things: all that needs the models' real shapes.
//!
//! Each is solved in the placed entity's parent frame, and so waits only for what lies between the two.

mod constraints;
mod hierarchy_index;
mod origin;
mod overlap;
mod subtree;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use glam::{Affine3A, DAffine3, DVec3, Vec2, Vec3};
use smallvec::SmallVec;

use crate::assets::Renderable;
use crate::bounds::{Bounds, Bvh};
use crate::diagnostic::Diagnostic;
use crate::origin::{near, rebased};
use crate::scene::expand::{Expansion, PendingScatter};
use crate::scene::node::SceneNode;
use crate::scene::references::ResolvedRefs;
use crate::scene::toposort::{cycle_error, sorted};
use crate::scene::{Relations, SourceMap};
use crate::syntax::Step;
use hierarchy_index::{HierarchyIndex, local};
pub use origin::choose_origin;
pub use overlap::check_bodies;
pub use subtree::BoundsCache;
use subtree::{Member, Subtree, YawBox, lift};

const MAX_ERRORS: usize = 100;

/// The most entities that may look at each other in a ring.
const MAX_RING: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Place(u32),
    /// Finds where a node's middle is before it turns, for those that it looks at to look back.
    Stand(u32),
    /// Waits for all of a target to be in place.
    Gather(u32),
    Scatter(usize),
}

struct Solver<'a> {
    nodes: &'a mut [SceneNode],
    axes: &'a mut HashMap<usize, glam::Mat2>,
    links: &'a ResolvedRefs,
    scatters: &'a [PendingScatter],
    renderable: &'a dyn Fn(usize) -> Option<&'a Renderable>,
    source_map: &'a SourceMap<'a>,
    hierarchy: HierarchyIndex<'a>,
    scatter_of: HashMap<u32, usize>,
    bounds_cache: BoundsCache,
    subtrees: HashMap<u32, Rc<Subtree<'a>>>,
    unturned: HashMap<u32, DVec3>,
    /// Where the present task measures from, in its node's parent frame.
    origin: DVec3,
    reported: HashSet<usize>,
    errors: Vec<Diagnostic>,
}

/// Moves and turns the nodes that have relations.
pub fn solve<'a>(
    expansion: &'a mut Expansion,
    links: &'a ResolvedRefs,
    renderable: &'a dyn Fn(usize) -> Option<&'a Renderable>,
    source_map: &'a SourceMap<'a>,
) -> Vec<Diagnostic> {
    let Expansion { nodes, scatters, axes, .. } = expansion;
    if links.ties.is_empty() && scatters.is_empty() {
        return Vec::new();
    }
    let copies =
        scatters.iter().enumerate().flat_map(|(index, pending)| pending.copies.iter().map(move |&copy| (copy, index)));
    let (hierarchy, scatter_of) = (HierarchyIndex::new(nodes, links), copies.collect());
    let (bounds_cache, subtrees, unturned, reported, errors) = Default::default();
    let mut solver = Solver {
        nodes,
        axes,
        links,
        scatters,
        renderable,
        source_map,
        hierarchy,
        scatter_of,
        bounds_cache,
        subtrees,
        unturned,
        origin: DVec3::ZERO,
        reported,
        errors,
    };
    let tasks = (0..scatters.len()).map(Task::Scatter).chain(links.ties.iter().map(|(node, _)| Task::Place(*node)));
    let (order, cycles) = sorted(tasks, |task| solver.needs(task));
    if !cycles.is_empty() {
        return cycles.iter().map(|ring| solver.explain(ring)).collect();
    }
    for task in order {
        match task {
            Task::Place(node) => solver.place(node),
            Task::Stand(node) => solver.solve_pivot(node),
            Task::Scatter(index) => solver.scatter(index),
            Task::Gather(_) => {}
        }
    }
    solver.errors
}

impl<'a> Solver<'a> {
    fn targets(&self, node: u32) -> [Option<u32>; 3] {
        self.hierarchy.targets(node).unwrap_or_default()
    }

    /// The node that this one looks at, if looks lead from that back to this.
    fn looks_back(&self, node: u32) -> Option<u32> {
        let next =
            |&node: &u32| Some(self.hierarchy.members(self.targets(node)[2]?)).filter(|all| all.len() == 1)?.next();
        next(&node).filter(|&first| std::iter::successors(Some(first), next).take(MAX_RING).any(|later| later == node))
    }

    /// The tasks that move a node.
    fn movers(&self, node: u32) -> impl Iterator<Item = Task> + use<> {
        let scattered = self.scatter_of.get(&node).map(|&index| Task::Scatter(index));
        self.hierarchy.targets(node).map(|_| Task::Place(node)).or(scattered).into_iter()
    }

    fn needs(&self, task: Task) -> SmallVec<[Task; 2]> {
        let mut needs = SmallVec::new();
        let mut reach = |from: u32, target: u32, task: Task| {
            let ends = [
                self.hierarchy.members(target).next().and_then(|first| self.hierarchy.parent(first)),
                self.hierarchy.parent(from),
            ];
            self.hierarchy.ways_up(ends, |_, between| needs.extend(self.movers(between)));
            needs.push(task);
        };
        let parts = |node: u32| self.hierarchy.parts(self.nodes, node).into_iter().flat_map(|part| self.movers(part));
        match task {
            Task::Place(node) | Task::Stand(node) => {
                let [on, beside, look_at] = self.targets(node);
                for target in on.into_iter().chain(beside) {
                    reach(node, target, Task::Gather(target));
                }
                if let Some(target) = look_at.filter(|_| task == Task::Place(node)) {
                    let partner = self.looks_back(node);
                    reach(node, target, partner.map_or(Task::Gather(target), Task::Stand));
                    needs.extend(partner.map(|_| Task::Stand(node)));
                }
                needs.extend(
                    self.scatter_of.get(&node).map(|&index| Task::Scatter(index)).into_iter().chain(parts(node)),
                );
            }
            Task::Gather(target) => {
                needs.extend(self.hierarchy.members(target).flat_map(|member| self.movers(member).chain(parts(member))))
            }
            Task::Scatter(index) => {
                let first = self.scatters[index].copies[0];
                let [on, beside, _] = self.targets(first);
                let avoided = self.links.avoided[index].iter().copied();
                for target in avoided.chain(on).chain(beside) {
                    reach(first, target, Task::Gather(target));
                }
            }
        }
        needs
    }

    fn explain(&self, ring: &[Task]) -> Diagnostic {
        // Each member, with the task that it waits for.
        let waits = ring.iter().zip(ring.iter().cycle().skip(1));
        let mut members: Vec<(u32, Vec<Step>)> = waits
            .filter_map(|(task, next)| match *task {
                Task::Place(node) | Task::Stand(node) if !matches!(next, Task::Scatter(_)) => {
                    let targets = self.targets(node);
                    let waited = targets.iter().position(|target| target.map(Task::Gather) == Some(*next));
                    Some((node, vec![Relations::FIELDS[waited.or(targets.iter().position(Option::is_some))?].into()]))
                }
                Task::Scatter(index) => Some((self.scatters[index].copies[0], vec!["repeat".into(), "avoid".into()])),
                _ => None,
            })
            .collect();
        members.dedup_by_key(|(node, _)| *node);
        let link = |(node, path): &(u32, Vec<Step>), _| {
            (
                self.nodes[*node as usize].data.components.base().to_owned(),
                self.source_map.place(self.nodes, *node as usize, path),
            )
        };
        cycle_error("placements", &Vec::from_iter(&members), link).help("give one of them a plain `position`")
    }

    fn fail(&mut self, node: u32, path: &[&str], error: Diagnostic) {
        if self.errors.len() < MAX_ERRORS && self.reported.insert(self.nodes[node as usize].data.template_id()) {
            let path: Vec<Step> = path.iter().map(|&step| step.into()).collect();
            self.errors.push(self.source_map.blame(error, self.nodes, node as usize, &path));
        }
    }

    /// The models of a node and its parts, given the node's own matrix.
    fn members(&self, node: u32, matrix: DAffine3, members: &mut Vec<Member<'a>>) {
        let member = |node: u32, matrix: DAffine3| Some((node, &(self.renderable)(node as usize)?.shape, matrix));
        let mut matrices: HashMap<u32, DAffine3> = HashMap::default();
        members.extend(member(node, matrix));
        for part in self.hierarchy.parts(self.nodes, node) {
            let above = self.hierarchy.parent(part).and_then(|parent| matrices.get(&parent)).unwrap_or(&matrix);
            let own = *above * local(&self.nodes[part as usize]);
            matrices.insert(part, own);
            members.extend(member(part, own));
        }
    }

    /// A target, and the matrix that takes its parent frame to that of `node`.
    fn precise_subtree(&mut self, target: u32, node: u32) -> (Rc<Subtree<'a>>, DAffine3) {
        let subtree = self.subtrees.get(&target).cloned().unwrap_or_else(|| {
            let (mut models, mut members) = (Vec::new(), self.hierarchy.members(target));
            for member in self.hierarchy.members(target) {
                self.members(member, local(&self.nodes[member as usize]), &mut models);
            }
            let (is_one, first) = (members.len() == 1, members.next().unwrap_or(node));
            let own = local(&self.nodes[first as usize]);
            let own = if is_one { own } else { DAffine3::from_translation(own.translation) };
            let decal_layer =
                models.iter().map(|(node, ..)| self.nodes[*node as usize].data.decal_layer).max().unwrap_or(0);
            let mut subtree = Subtree::new(self.hierarchy.parent(first), own, models);
            subtree.decal_layer = decal_layer;
            let subtree = Rc::new(subtree);
            self.subtrees.insert(target, subtree.clone());
            subtree
        });
        let matrix = self.hierarchy.between(self.nodes, subtree.parent, self.hierarchy.parent(node));
        (subtree, matrix)
    }

    /// The same, from the subtree's origin to the task's.
    fn subtree(&mut self, target: u32, node: u32) -> (Rc<Subtree<'a>>, Affine3A) {
        let (subtree, matrix) = self.precise_subtree(target, node);
        let matrix = rebased(&matrix, subtree.origin, self.origin);
        (subtree, matrix)
    }

    /// Begins a task by choosing an origin near what its node stands on or beside, or else near the node.
    fn move_to(&mut self, node: u32) {
        let [on, beside, _] = self.targets(node);
        let anchor = beside.or(on).map(|target| self.precise_subtree(target, node));
        let own = self.nodes[node as usize].data.props.position;
        self.origin = near(anchor.map_or(own, |(subtree, matrix)| matrix.transform_point3(subtree.origin)));
    }

    fn measure(&mut self, target: u32, node: u32) -> YawBox {
        let (subtree, matrix) = self.subtree(target, node);
        subtree.measure(&self.bounds_cache, &matrix)
    }

    fn scatter(&mut self, index: usize) {
        let PendingScatter { scatter, copies } = &self.scatters[index];
        self.move_to(copies[0]);
        let [on, beside, _] = self.targets(copies[0]);
        let anchor = beside.or(on).map(|target| self.measure(target, copies[0]));
        let mut plots = Vec::new();
        for &target in &self.links.avoided[index] {
            let (subtree, matrix) = self.subtree(target, copies[0]);
            if subtree.models.is_empty() && scatter.spacing == 0.0 {
                let help = "give it a model of the size to keep clear, and `visible: false`";
                self.fail(
                    copies[0],
                    &["repeat", "avoid"],
                    Diagnostic::error("something to avoid has no size").help(help),
                );
            }
            let mut keep_clear = |YawBox { axes, bounds }: YawBox, is_round: bool| {
                plots.push((
                    axes,
                    bounds.center().truncate(),
                    bounds.size().truncate() / 2.0 + scatter.spacing / 2.0,
                    is_round,
                ));
            };
            if subtree.models.is_empty() {
                keep_clear(subtree.measure(&self.bounds_cache, &matrix), false);
            }
            // Model by model, since the box around a group, such as two roads that cross, is mostly open.
            for model in &subtree.models {
                keep_clear(model.measure(&self.bounds_cache, &matrix), model.is_round());
            }
        }
        let around = |&(axes, center, half, _): &(_, Vec2, Vec2, _)| {
            Bounds::around(center.extend(0.0), half.extend(1.0)).transformed(&lift(axes))
        };
        let tree = Bvh::new(plots.iter().map(around));
        let is_free = |copy: usize, offset: Vec2| {
            let from = if anchor.is_some() { DVec3::ZERO } else { self.origin };
            let written = (self.nodes[copies[copy] as usize].data.props.position - from).as_vec3().truncate() + offset;
            let point = anchor.map_or(written, |anchor| anchor.center().truncate() + anchor.axes * written);
            !tree.along(point.extend(0.0), Vec3::Z).any(|plot| {
                let (axes, center, half, is_round) = plots[plot];
                let within = (axes.transpose() * point - center) / half;
                if is_round { within.length() <= 1.0 } else { within.abs().max_element() <= 1.0 }
            })
        };
        match scatter.offsets(is_free) {
            Ok(offsets) => (copies.iter().zip(offsets)).for_each(|(&copy, offset)| {
                self.nodes[copy as usize].data.props.position += offset.extend(0.0).as_dvec3()
            }),
            Err(error) => self.fail(copies[0], &["repeat", "count"], error),
        }
    }
}
