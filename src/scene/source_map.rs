//! Where an entity and its fields are written, through prefabs, includes and other scenes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::expand::{NodeRange, Project};
use super::node::SceneNode;
use super::schema::SymbolKind;
use super::{FieldMask, Name, SharedComponents, Template};
use crate::diagnostic::{Diagnostic, Place};
use crate::syntax::{self, Span, Step};

/// Text that is read as one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ItemId {
    Slice(usize),
    Prefab(Name),
}

/// A template: its file, its unit there, and the way to it in that.
type Site = (usize, ItemId, Vec<Step>);

type Sites = HashMap<*const SharedComponents, Site>;

pub struct SourceMap<'a> {
    pub project: &'a Project,
    starts: Vec<u32>,
    /// The templates outside the scene's own list.
    shared: OnceCell<Sites>,
    /// Those of the last entity of the list that was asked about. Nodes are asked for in order, so it serves many.
    listed: RefCell<Option<(usize, Sites)>>,
    trees: RefCell<HashMap<(usize, usize), Rc<syntax::Node>>>,
}

fn note(sites: &mut Sites, template: &Template, site: Site) {
    for (steps, inner) in template.inner() {
        note(sites, inner, (site.0, site.1.clone(), [&site.2[..], &steps].concat()));
    }
    sites.insert(Arc::as_ptr(&template.components), site);
}

impl<'a> SourceMap<'a> {
    pub fn new(project: &'a Project, runs: &[NodeRange]) -> Self {
        let (shared, listed, trees) = Default::default();
        Self { project, starts: runs.iter().map(|run| run.start).collect(), shared, listed, trees }
    }

    /// The entity of the scene's list that a node comes from.
    fn slice_of(&self, node: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= node).saturating_sub(1)
    }

    fn site(&self, node: usize, template: &Arc<SharedComponents>) -> Site {
        let slice = self.slice_of(node);
        let top = &self.project.root().slices[slice].entity;
        if Arc::ptr_eq(&top.components, template) {
            return (0, ItemId::Slice(slice), Vec::new());
        }
        let mut listed = self.listed.borrow_mut();
        listed.take_if(|(known, _)| *known != slice);
        let (_, own) = listed.get_or_insert_with(|| {
            let mut sites = Sites::default();
            note(&mut sites, top, (0, ItemId::Slice(slice), Vec::new()));
            (slice, sites)
        });
        let key = Arc::as_ptr(template);
        own.get(&key).or_else(|| self.shared().get(&key)).cloned().unwrap_or((0, ItemId::Slice(slice), Vec::new()))
    }

    fn shared(&self) -> &Sites {
        self.shared.get_or_init(|| {
            let mut sites = Sites::default();
            for (file, own) in self.project.files.iter().enumerate() {
                for (name, prefab) in &own.head.prefabs {
                    note(&mut sites, prefab, (file, ItemId::Prefab(name.clone()), Vec::new()));
                }
                for (index, slice) in own.document.slices.iter().enumerate().filter(|_| file > 0) {
                    note(&mut sites, &slice.entity, (file, ItemId::Slice(index), Vec::new()));
                }
            }
            sites
        })
    }

    /// Of a pick, it is the choice that `message` names, if there is one.
    fn span_in(&self, (file, unit, steps): &Site, field: &[Step], message: &str) -> Span {
        let document = &self.project.files[*file].document;
        let path = [steps, field].concat();
        // An override or var that matches nothing is at fault in its key.
        let of = |node: &syntax::Node, text: &str| match field {
            [Step::Key(table), _] if table == "override" || table == "with" && message.starts_with("no var") => {
                node.key.clone().unwrap_or(node.span.clone())
            }
            _ => {
                let is_named = |choice: &&syntax::Node| {
                    message.contains(&format!("`{}`", syntax::unquote(text, choice.span.clone())))
                };
                node.field(text, "pick")
                    .and_then(|list| list.children.iter().find(is_named))
                    .unwrap_or(node)
                    .span
                    .clone()
            }
        };
        match unit {
            ItemId::Prefab(name) => {
                let (text, tree) = document.head_tree();
                document.head_span(&of(tree.find(text, &[SymbolKind::Prefab.entry(name), path].concat()), text))
            }
            ItemId::Slice(slice) if path.is_empty() => document.slices[*slice].span.clone(),
            ItemId::Slice(slice) => {
                let whole = &document.slices[*slice].span;
                let text = &document.source.text[whole.clone()];
                let mut trees = self.trees.borrow_mut();
                if trees.len() > 64 {
                    trees.clear();
                }
                let tree = trees.entry((*file, *slice)).or_insert_with(|| Rc::new(syntax::parse(text).0));
                let span = of(tree.find(text, &path), text);
                whole.start + span.start..whole.start + span.end
            }
        }
    }

    fn place_in(&self, site: &Site, field: &[Step]) -> Place {
        self.project.files[site.0].document.source.place(self.span_in(site, field, ""))
    }

    fn source<'n>(nodes: &'n [SceneNode], node: usize, field: &[Step]) -> &'n Arc<SharedComponents> {
        nodes[node].data.components.source(match field.first() {
            Some(Step::Key(key)) => FieldMask::named(key),
            _ => FieldMask::empty(),
        })
    }

    /// The file and bytes of a node's field, in whichever template gave it. With no field, of its own text.
    pub fn span(&self, nodes: &[SceneNode], node: usize, field: &[Step]) -> (usize, Span) {
        self.span_of(node, Self::source(nodes, node, field), field)
    }

    /// The same in one of the templates that a node is made from.
    pub fn span_of(&self, node: usize, template: &Arc<SharedComponents>, field: &[Step]) -> (usize, Span) {
        let site = self.site(node, template);
        (site.0, self.span_in(&site, field, ""))
    }

    pub fn place(&self, nodes: &[SceneNode], node: usize, field: &[Step]) -> Place {
        self.place_in(&self.site(node, Self::source(nodes, node, field)), field)
    }

    /// Puts a problem at a node's field, and shows the uses that led there.
    pub fn blame(&self, problem: Diagnostic, nodes: &[SceneNode], node: usize, field: &[Step]) -> Diagnostic {
        self.site_in(problem, nodes, node, Self::source(nodes, node, field), field)
    }

    pub fn site_in(
        &self,
        problem: Diagnostic,
        nodes: &[SceneNode],
        node: usize,
        template: &Arc<SharedComponents>,
        field: &[Step],
    ) -> Diagnostic {
        let mut inner = self.site(node, template);
        let span = self.span_in(&inner, field, &problem.message);
        let problem = problem.at(self.project.files[inner.0].document.source.place(span));
        let outward =
            std::iter::successors(nodes.get(node).map(|_| node), |&node| Some(nodes[node].container? as usize));
        let mut uses = Vec::new();
        for outer in outward {
            let site = self.site(node, Self::source(nodes, outer, &[]));
            if (site.0, &site.1) != (inner.0, &inner.1) {
                let field = if matches!(inner.1, ItemId::Prefab(_)) { "prefab" } else { "scene" };
                uses.push(self.place_in(&site, &[field.into()]));
                inner = site;
            }
        }
        // The nearest uses and the scene's own say enough.
        uses.drain(2.min(uses.len())..uses.len().saturating_sub(1).max(2.min(uses.len())));
        uses.into_iter().fold(problem, |problem, place| problem.also("used here", place))
    }

    /// The node, or the nearest that holds it, whose own text is in the scene's list of entities.
    pub fn listed(&self, nodes: &[SceneNode], node: usize) -> usize {
        let mut outward = std::iter::successors(Some(node), |&node| Some(nodes[node].container? as usize));
        outward
            .find(|&outer| matches!(self.site(node, Self::source(nodes, outer, &[])), (0, ItemId::Slice(_), _)))
            .unwrap_or(node)
    }

    /// The nodes that one entity of the scene's list comes to.
    pub fn run(&self, nodes: &[SceneNode], slice: usize) -> std::ops::Range<usize> {
        self.starts[slice] as usize..self.starts.get(slice + 1).map_or(nodes.len(), |&next| next as usize)
    }

    /// Every node that comes from the same text as a listed one.
    pub fn instances_of(&self, nodes: &[SceneNode], node: usize) -> impl Iterator<Item = usize> {
        let origin = nodes[node].data.template_id();
        self.run(nodes, self.slice_of(node)).filter(move |&other| nodes[other].data.template_id() == origin)
    }

    /// Whether a name that nothing has might be that of an entity which could not be read.
    pub fn may_be_in_broken_text(&self, name: &str) -> bool {
        let documents = self.project.files.iter().map(|file| &file.document);
        let mut texts =
            documents.flat_map(|document| document.broken.iter().map(|span| &document.source.text[span.clone()]));
        let is_reference = |before: &str| {
            let key = before.trim_end_matches(['"', '[', ' ']).trim_end_matches([':', ' ']);
            ["on", "of", "beside", "look_at", "parent", "avoid"].iter().any(|field| key.ends_with(field))
        };
        texts.any(|text| text.match_indices(name).any(|(at, _)| !is_reference(&text[..at])))
    }
}
