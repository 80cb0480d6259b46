//! Who is under whom among a scene's nodes, and what belongs to a target.

use foldhash::HashSet;
use glam::DAffine3;

use crate::scene::node::SceneNode;
use crate::scene::references::ResolvedRefs;

const NONE: u32 = u32::MAX;

pub struct HierarchyIndex<'a> {
    links: &'a ResolvedRefs,
    parents: Vec<u32>,
    first_child: Vec<u32>,
    next_sibling: Vec<u32>,
    depths: Vec<u32>,
    /// The index of each node in `links.ties`.
    ties: Vec<u32>,
}

fn some(node: u32) -> Option<u32> {
    (node != NONE).then_some(node)
}

pub fn local(node: &SceneNode) -> DAffine3 {
    node.data.props.precise_matrix(None, 0.0)
}

impl<'a> HierarchyIndex<'a> {
    pub fn new(nodes: &[SceneNode], links: &'a ResolvedRefs) -> Self {
        let [first_child, next_sibling, depths, ties] = [NONE, NONE, 1, NONE].map(|start| vec![start; nodes.len()]);
        let parents = nodes.iter().map(|node| node.parent.unwrap_or(NONE)).collect();
        let mut hierarchy = Self { links, parents, first_child, next_sibling, depths, ties };
        for (index, (node, _)) in (0..).zip(&links.ties) {
            hierarchy.ties[*node as usize] = index;
        }
        let mut open = Vec::new();
        for node in (0..nodes.len() as u32).rev() {
            match nodes[node as usize].parent {
                Some(parent) => {
                    hierarchy.next_sibling[node as usize] =
                        std::mem::replace(&mut hierarchy.first_child[parent as usize], node)
                }
                None => open.push(node),
            }
        }
        while let Some(node) = open.pop() {
            hierarchy.depths[node as usize] =
                hierarchy.parent(node).map_or(1, |parent| hierarchy.depths[parent as usize] + 1);
            open.extend(hierarchy.children(node));
        }
        hierarchy
    }

    pub fn parent(&self, node: u32) -> Option<u32> {
        some(self.parents[node as usize])
    }

    fn children(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(some(self.first_child[node as usize]), |&child| some(self.next_sibling[child as usize]))
    }

    /// The targets of its `on`, `beside` and `look_at`.
    pub fn targets(&self, node: u32) -> Option<[Option<u32>; 3]> {
        some(self.ties[node as usize]).map(|tie| self.links.ties[tie as usize].1)
    }

    pub fn members(&self, target: u32) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.links.targets[target as usize].iter().map(|&node| node as u32)
    }

    /// The nodes from each of two frames up to the one that both are in, which is left out.
    pub fn ways_up(&self, mut ends: [Option<u32>; 2], mut visit: impl FnMut(usize, u32)) {
        let depth = |end: Option<u32>| end.map_or(0, |node| self.depths[node as usize]);
        while ends[0] != ends[1] {
            let side = usize::from(depth(ends[1]) > depth(ends[0]));
            let Some(node) = ends[side] else { return };
            visit(side, node);
            ends[side] = self.parent(node);
        }
    }

    /// From the frame of one node to that of another. `None` is the world's.
    pub fn between(&self, nodes: &[SceneNode], from: Option<u32>, to: Option<u32>) -> DAffine3 {
        let mut up = [DAffine3::IDENTITY; 2];
        self.ways_up([from, to], |side, node| up[side] = local(&nodes[node as usize]) * up[side]);
        if up[1] == DAffine3::IDENTITY { up[0] } else { up[1].inverse() * up[0] }
    }

    /// A node's descendants that are part of it, each after its parent. Those that are hidden are
    /// not, nor those that are placed by it or by anything outside it.
    pub fn parts(&self, nodes: &[SceneNode], whole: u32) -> Vec<u32> {
        let shown = |node: u32| self.children(node).filter(|&child| nodes[child as usize].data.props.visible);
        let mut parts: Vec<u32> = shown(whole).collect();
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            parts.extend(shown(part));
            next += 1;
        }
        if parts.iter().any(|&part| self.targets(part).is_some()) {
            let mut kept: HashSet<u32> = parts.iter().copied().collect();
            let mut count = usize::MAX;
            while std::mem::replace(&mut count, parts.len()) != parts.len() {
                parts.retain(|&part| {
                    let anchors = self
                        .targets(part)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .filter_map(|target| self.members(target).next());
                    let holds = anchors
                        .chain(self.parent(part).filter(|&parent| parent != whole))
                        .all(|anchor| kept.contains(&anchor));
                    holds || !kept.remove(&part)
                });
            }
        }
        parts
    }
}
