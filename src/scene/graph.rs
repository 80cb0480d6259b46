//! A document's entities as one list in the order of the text, each with its parent.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::names::{self, Directory};
use super::{Document, Entity, Name};
use crate::diagnostic::{Diagnostic, Place, suggest};
use crate::syntax::{self, Step};

/// Suggestions and places take time in the size of the scene, so there is an end to them.
const MAX_ERRORS: usize = 100;

pub struct Node {
    pub entity: Arc<Entity>,
    /// The node whose `children` hold it.
    pub container: Option<u32>,
    /// Its number among those, or in the scene's list.
    index: u32,
    /// What its `parent` field means, else its container.
    pub parent: Option<u32>,
}

pub fn flatten(document: &Document) -> Vec<Node> {
    fn add(nodes: &mut Vec<Node>, entity: &Arc<Entity>, container: Option<u32>, index: usize) {
        let own = Some(nodes.len() as u32);
        nodes.push(Node { entity: entity.clone(), container, index: index as u32, parent: container });
        for (index, child) in entity.children.iter().enumerate() {
            add(nodes, child, own, index);
        }
    }
    let mut nodes = Vec::with_capacity(document.slices.len());
    for (index, slice) in document.slices.iter().enumerate() {
        add(&mut nodes, &slice.entity, None, index);
    }
    nodes
}

/// Finds where nodes and their values are written.
pub struct Locator<'a> {
    document: &'a Document,
    /// The last slice that was scanned. Nodes are asked for in order, so it serves many.
    tree: RefCell<Option<(usize, syntax::Node, &'a str)>>,
}

impl<'a> Locator<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, tree: RefCell::new(None) }
    }

    pub fn span(&self, nodes: &[Node], node: usize, field: &[Step]) -> syntax::Span {
        let mut path: Vec<Step> = field.iter().rev().cloned().collect();
        let mut node = &nodes[node];
        while let Some(container) = node.container {
            path.extend([Step::Index(node.index as usize), "children".into()]);
            node = &nodes[container as usize];
        }
        path.reverse();
        let slice = node.index as usize;
        let whole = self.document.slices[slice].span.clone();
        if path.is_empty() {
            return whole;
        }
        let mut cached = self.tree.borrow_mut();
        cached.take_if(|(scanned, ..)| *scanned != slice);
        let (_, tree, text) = cached.get_or_insert_with(|| {
            let (tree, text) = self.document.slice_tree(slice);
            (slice, tree, text)
        });
        let span = &tree.find(text, &path).span;
        whole.start + span.start..whole.start + span.end
    }

    pub fn place(&self, nodes: &[Node], node: usize, field: &[Step]) -> Place {
        self.document.source.place(self.span(nodes, node, field))
    }
}

/// Resolves `parent` fields, and reports cycles and namesakes.
pub fn link(nodes: &mut [Node], locator: &Locator) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if nodes.iter().any(|node| node.entity.parent.is_some()) {
        let written = nodes.iter().map(|node| ((node.container, node.entity.parent.as_deref()), &*node.entity));
        let labels = names::labels(written);
        errors = resolve_parents(nodes, &labels, locator);
        errors.extend(cycles(nodes, &labels, locator));
    }
    if errors.is_empty() { namesakes(nodes, locator) } else { errors }
}

fn resolve_parents(nodes: &mut [Node], labels: &[Name], locator: &Locator) -> Vec<Diagnostic> {
    let container = |nodes: &[Node], node: usize| nodes[node].container.map(|container| container as usize);
    let mut directory = Directory::default();
    for (node, label) in labels.iter().enumerate() {
        directory.add(node, label);
        directory.file(node, label, container(nodes, node));
    }
    let find = |directory: &Directory, nodes: &[Node], node: usize| {
        let outward = std::iter::successors(Some(container(nodes, node)), |scope| Some(container(nodes, (*scope)?)));
        directory.find(nodes[node].entity.parent.as_deref().unwrap_or_default(), outward, Some(node))
    };

    // A path may lead through entities whose own parents are still to be found, so go round until
    // nothing more resolves. Each round sees the same directory, so the order of the text is no matter.
    let mut open: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].entity.parent.is_some()).collect();
    loop {
        let mut resolved = Vec::new();
        open.retain(|&node| match find(&directory, nodes, node)[..] {
            [parent] => {
                resolved.push((node, parent));
                false
            }
            _ => true,
        });
        if resolved.is_empty() {
            break;
        }
        for (node, parent) in resolved {
            nodes[node].parent = Some(parent as u32);
            directory.file(node, &labels[node], Some(parent));
        }
    }

    let explain = |node: usize| {
        let reference = nodes[node].entity.parent.as_deref().unwrap_or_default();
        let error = match find(&directory, nodes, node)[..] {
            [first, second, ..] => Diagnostic::error(format!("`{reference}` could mean more than one entity"))
                .also("this one", locator.place(nodes, first, &["name".into()]))
                .also("or this one", locator.place(nodes, second, &["name".into()]))
                .help("write more of its path, as in `table/top`"),
            _ if labels[node] == reference => Diagnostic::error("an entity cannot be its own parent"),
            _ => {
                let last = reference.rsplit('/').next().unwrap_or(reference);
                let others = labels.iter().filter(|label| *label != last && *label != labels[node]);
                Diagnostic::error(format!("no entity named `{reference}`")).maybe_help(suggest(last, others))
            }
        };
        error.at(locator.place(nodes, node, &["parent".into()]))
    };
    open.into_iter().take(MAX_ERRORS).map(explain).collect()
}

fn cycles(nodes: &[Node], labels: &[Name], locator: &Locator) -> Vec<Diagnostic> {
    let parent = |node: &usize| nodes[*node].parent.map(|parent| parent as usize);
    let mut errors = Vec::new();
    // Each node is walked over once. A walk that meets its own trail has found a cycle.
    let mut walked_by = vec![None; nodes.len()];
    for start in 0..nodes.len() {
        let mut at = Some(start);
        while let Some(node) = at.filter(|&node| walked_by[node].is_none()) {
            walked_by[node] = Some(start);
            at = parent(&node);
        }
        let Some(first) = at.filter(|&node| walked_by[node] == Some(start)) else { continue };
        let others = std::iter::successors(parent(&first), parent).take_while(|&node| node != first);
        let ring: Vec<usize> = std::iter::once(first).chain(others).collect();
        let chain: Vec<&str> = ring.iter().take(12).chain([&first]).map(|&node| labels[node].as_str()).collect();
        let place = |node: usize| locator.place(nodes, node, &["parent".into()]);
        let error = Diagnostic::error(format!("parents form a cycle: {}", chain.join(" → "))).at(place(first));
        let link = |error: Diagnostic, &node: &usize| {
            let above = parent(&node).map_or("", |parent| &labels[parent]);
            error.also(format!("`{}` is a child of `{above}`", labels[node]), place(node))
        };
        errors.push(ring[1..].iter().take(4).fold(error, link).help("remove one of the `parent` fields"));
    }
    errors
}

fn namesakes(nodes: &[Node], locator: &Locator) -> Vec<Diagnostic> {
    let mut first_with = HashMap::new();
    let named =
        nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.parent, node.entity.name.as_ref()?)));
    let repeated = named.filter_map(|(index, parent, name)| {
        let first = *first_with.entry((parent, name)).or_insert(index);
        (first != index).then(|| {
            Diagnostic::error(format!("two siblings are named `{name}`"))
                .at(locator.place(nodes, index, &["name".into()]))
                .also("first used here", locator.place(nodes, first, &["name".into()]))
                .help("rename one of them, or leave the name out")
        })
    });
    repeated.take(MAX_ERRORS).collect()
}
