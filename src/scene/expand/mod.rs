//! From a project's templates to a flat list of entities: prefabs, scenes, repeats and expressions.

mod compose;
mod flatten;
pub mod lint;
mod project;
mod radians;
mod scope;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use project::{Project, ProjectFile, SymbolTable};
pub use radians::radians;
pub use scope::{CONSTANTS, INDICES};

use super::expr::mix_text;
use super::names::{self, LabelKey};
use super::node::{EntityData, SceneNode};
use super::{Name, Scatter, Settings, SharedComponents, SourceMap, Template};
use crate::diagnostic::Diagnostic;
use crate::syntax::Step;
use compose::{Layer, LayerStack, Override};
use scope::{BindError, InstanceContext, Scope};

pub const MAX_ENTITIES: u64 = 10_000_000;

/// Entities within entities, through prefabs and scenes too.
const MAX_DEPTH: usize = 256;

const MAX_FAULTS: usize = 200;

/// The nodes that one entity of the scene's list comes to.
pub struct NodeRange {
    pub start: u32,
    /// Stands for its path. Absent if its nodes are to be made anew at each load.
    seed: Option<u64>,
}

/// A scatter whose copies wait for what it avoids to be in place.
pub struct PendingScatter {
    pub scatter: Scatter,
    pub copies: Vec<u32>,
}

#[derive(Default)]
pub struct Expansion {
    pub settings: Arc<Settings>,
    pub nodes: Vec<SceneNode>,
    pub runs: Vec<NodeRange>,
    pub scatters: Vec<PendingScatter>,
    /// Nodes that do nothing, unless another refers to them, and those with a colour but no model.
    pub idle: Vec<u32>,
    /// The ways that a written X and Y go, for the text of each entity whose target turns them.
    pub axes: HashMap<usize, glam::Mat2>,
    /// What repeats with no copies are called.
    pub empty: Vec<Name>,
    /// A prefab or scene could not be found, so a reference may mean something in it.
    pub has_gaps: bool,
    /// Some value could not be worked out.
    pub is_flawed: bool,
}

/// A problem in a template, met while a node was made.
struct ExpandError {
    node: usize,
    template: Arc<SharedComponents>,
    path: Vec<Step>,
    diagnostic: Diagnostic,
}

/// Templates that are written side by side, with their file and scope.
type List<'p> = (&'p [Template], usize, Rc<Scope<'p>>);

/// What the entities of one list have in common.
#[derive(Clone, Copy, Default)]
struct ParentContext<'a, 'p> {
    container: Option<u32>,
    context: InstanceContext,
    overrides: &'a [Override<'p>],
    depth: usize,
}

struct Expander<'p> {
    project: &'p Project,
    kits: &'p HashMap<usize, SymbolTable<'p>>,
    out: Expansion,
    errors: Vec<Diagnostic>,
    faults: Vec<ExpandError>,
    reported: HashSet<(*const SharedComponents, Vec<Step>)>,
    /// Merged components, by all that went into them.
    shared_components: HashMap<Vec<u64>, Arc<SharedComponents>>,
    definitions: HashMap<u64, Arc<Settings>>,
    /// The labels of children, by the addresses of their lists.
    labels: HashMap<Vec<usize>, Rc<[Name]>>,
    /// A limit has been passed.
    stopped: bool,
    /// The present run has something that later steps change or report.
    is_unsettled: bool,
}

/// Expands a project. What is unchanged since `previous` is copied from there.
pub fn expand(project: &Project, previous: Option<(&Project, &Expansion)>) -> (Option<Expansion>, Vec<Diagnostic>) {
    let scenes = project.scenes();
    let kits: HashMap<usize, SymbolTable> =
        scenes.iter().map(|&file| (file, SymbolTable::new(project, file))).collect();
    let mut errors = lint::find_cycles(project, &kits);
    let is_tangled = !errors.is_empty();
    for symbols in scenes.iter().map(|file| &kits[file]) {
        errors.extend(lint::unknown_names(project, symbols).into_iter().chain(symbols.clashes(project)));
    }
    if is_tangled {
        return (None, errors);
    }
    let (out, faults, reported, shared_components, definitions, labels) = Default::default();
    let (stopped, is_unsettled) = (false, false);
    let mut expander = Expander {
        project,
        kits: &kits,
        out,
        errors,
        faults,
        reported,
        shared_components,
        definitions,
        labels,
        stopped,
        is_unsettled,
    };
    expander.scene(previous.filter(|(earlier, _)| project.defines_the_same(earlier)));

    let Expander { out, mut errors, faults, stopped, .. } = expander;
    if !faults.is_empty() {
        let source_map = SourceMap::new(project, &out.runs);
        let place = |fault: ExpandError| {
            source_map.site_in(fault.diagnostic, &out.nodes, fault.node, &fault.template, &fault.path)
        };
        errors.extend(faults.into_iter().map(place));
    }
    ((!stopped).then_some(out), errors)
}

impl<'p> Expander<'p> {
    fn scene(&mut self, previous: Option<(&Project, &Expansion)>) {
        let scope = Rc::new(Scope::new(&self.kits[&0], Default::default()));
        let (settings, is_whole) = scope.settings(self.project, &mut self.errors);
        (self.out.settings, self.out.is_flawed) = (Arc::new(settings), !is_whole);

        let slices = &self.project.root().slices;
        let templates = slices.iter().map(|slice| &*slice.entity);
        let any_work = templates.clone().any(|template| template.composition().needs_work);
        let labels =
            if any_work { labels(templates.clone().map(|template| (template, scope.symbols))) } else { Vec::new() };
        let earlier: HashMap<*const Template, usize> =
            previous.filter(|_| any_work).map_or_else(HashMap::default, |(project, _)| {
                let all = project.root().slices.iter().enumerate();
                all.filter(|(_, slice)| slice.entity.composition().needs_work)
                    .map(|(index, slice)| (Arc::as_ptr(&slice.entity), index))
                    .collect()
            });
        self.out.nodes.reserve(previous.map_or(slices.len(), |(_, expansion)| expansion.nodes.len()));
        self.out.runs.reserve(slices.len());
        for (index, template) in templates.enumerate() {
            let start = self.out.nodes.len() as u32;
            self.out.runs.push(NodeRange { start, seed: None });
            if !template.composition().needs_work {
                self.plain(template, None);
                continue;
            }
            let seed = Some(seed_of(0, template, &labels[index]));
            let same = earlier
                .get(&std::ptr::from_ref(template))
                .zip(previous)
                .filter(|(run, (_, old))| old.runs[**run].seed == seed);
            self.is_unsettled = false;
            match same {
                Some((&run, (_, old))) => self.copy_run(old, run),
                None => self.entity(Layer::of_use(template, 0), &scope, &labels[index], ParentContext::default()),
            }
            self.out.runs[index].seed = seed.filter(|_| !self.is_unsettled);
        }
    }

    fn copy_run(&mut self, old: &Expansion, run: usize) {
        let from = old.runs[run].start;
        let end = old.runs.get(run + 1).map_or(old.nodes.len(), |next| next.start as usize);
        let start = self.out.nodes.len() as u32;
        self.out.nodes.extend(old.nodes[from as usize..end].iter().map(|node| {
            let container = node.container.map(|container| container - from + start);
            SceneNode { data: node.data.clone(), container, parent: container }
        }));
    }

    fn plain(&mut self, template: &Template, container: Option<u32>) {
        let data = EntityData {
            components: template.components.clone(),
            props: template.props,
            animation: None,
            copy: None,
            decal_layer: 0,
        };
        let own = self.push(data, container, !template.composition().children.is_empty());
        for child in &template.composition().children {
            self.plain(child, Some(own));
        }
    }

    /// `has_purpose` says that it is not idle even if its own fields do nothing.
    fn push(&mut self, data: EntityData, container: Option<u32>, has_purpose: bool) -> u32 {
        let (index, components) = (self.out.nodes.len() as u32, &data.components);
        if let Some(cold) = &components.cold {
            self.is_unsettled |= cold.relations.any();
            if let Some(mistake) = components
                .validate_collider()
                .filter(|_| self.project.files.iter().all(|file| file.document.broken.is_empty()))
            {
                let template = components.source(super::FieldMask::COLLIDER).clone();
                self.fail(&template, BindError::new(mistake.path, mistake.diagnostic));
            }
        }
        if components.model.is_none() && (!has_purpose && !data.has_effect() || data.painted_field().is_some()) {
            self.out.idle.push(index);
            self.is_unsettled = true;
        }
        self.out.nodes.push(SceneNode { data, container, parent: container });
        index
    }

    fn children(&mut self, lists: &[List<'p>], scene: Option<(usize, Rc<Scope<'p>>)>, within: ParentContext<'_, 'p>) {
        let listed = scene.iter().flat_map(|(file, scope)| {
            self.project.files[*file].document.slices.iter().map(move |slice| (&*slice.entity, *file, scope))
        });
        let own = lists
            .iter()
            .flat_map(|(templates, file, scope)| templates.iter().map(move |template| (template, *file, scope)));
        let all: smallvec::SmallVec<[_; 4]> = listed.chain(own).collect();
        let key: smallvec::SmallVec<[usize; 4]> =
            lists.iter().map(|list| list.0.as_ptr().addr()).chain(scene.as_ref().map(|(file, _)| *file)).collect();
        let labels = self.labels.get(&key[..]).cloned().unwrap_or_else(|| {
            let labels: Rc<[Name]> = labels(all.iter().map(|(template, _, scope)| (*template, scope.symbols))).into();
            self.labels.insert(key.to_vec(), labels.clone());
            labels
        });
        let in_scene = scene.as_ref().map_or(0, |(file, _)| self.project.files[*file].document.slices.len());
        for (index, ((template, file, scope), label)) in all.into_iter().zip(labels.iter()).enumerate() {
            // Another scene keeps its own names, and so knows nothing of a repeat around it.
            let context =
                InstanceContext { indices: within.context.indices.filter(|_| index >= in_scene), ..within.context };
            self.entity(Layer::of_use(template, file), scope, label, ParentContext { context, ..within });
        }
    }

    fn entity(&mut self, layer: Layer<'p>, scope: &Rc<Scope<'p>>, label: &Name, within: ParentContext<'_, 'p>) {
        if within.depth > MAX_DEPTH {
            self.stop(layer.template, Vec::new(), true);
        }
        if self.out.nodes.len() as u64 >= MAX_ENTITIES {
            self.stop(layer.template, Vec::new(), false);
        }
        if !self.stopped {
            let context =
                InstanceContext { seed: seed_of(within.context.seed, layer.template, label), ..within.context };
            let mut stack = LayerStack::new(layer, scope.clone(), context);
            stack.take_overrides(within.overrides, label);
            self.apply_prefabs(stack, label, within);
        }
    }

    fn fail(&mut self, template: &Arc<SharedComponents>, failure: BindError) {
        let BindError(path, diagnostic) = failure;
        self.out.is_flawed = true;
        if let Some(diagnostic) = diagnostic.filter(|_| self.faults.len() < MAX_FAULTS)
            && self.reported.insert((Arc::as_ptr(template), path.clone()))
        {
            self.faults.push(ExpandError {
                node: self.out.nodes.len(),
                template: template.clone(),
                path,
                diagnostic: *diagnostic,
            });
        }
    }

    fn stop(&mut self, template: &Template, path: Vec<Step>, is_depth: bool) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.fail(&template.components, BindError::new(path, too_many(is_depth)));
        }
    }
}

fn too_many(is_depth: bool) -> Diagnostic {
    Diagnostic::error(match is_depth {
        true => format!("prefabs, scenes and children nest more than {MAX_DEPTH} deep here"),
        false => format!("this would make more than {} million entities, which is the limit", MAX_ENTITIES / 1_000_000),
    })
}

/// What the text alone calls each of some siblings: a pick has no say in it, since it depends on it.
fn labels<'a>(templates: impl Iterator<Item = (&'a Template, &'a SymbolTable<'a>)> + Clone) -> Vec<Name> {
    names::labels(templates.map(|(template, symbols)| {
        let prefab = template.composition().prefabs.first().filter(|_| template.composition().prefab_pick.is_none());
        let called = prefab.map(|name| {
            symbols.prefabs.get(&**name).and_then(|(_, prefab)| prefab.components.name.as_ref()).unwrap_or(name)
        });
        let is_picked =
            template.composition().prefab_pick.is_some() || template.formula(super::FieldMask::MODEL).is_some();
        let base = match (&template.components.name, called) {
            (Some(name), _) | (None, Some(name)) => name,
            _ if is_picked => "entity",
            _ => template.components.base(),
        };
        LabelKey {
            siblings: template.components.cold().parent.as_deref(),
            base,
            is_named: template.components.name.is_some(),
            repeat: None,
        }
    }))
}

fn seed_of(outer: u64, template: &Template, label: &str) -> u64 {
    mix_text(template.components.cold().parent.as_ref().map_or(outer, |parent| mix_text(outer, parent)), label)
}
