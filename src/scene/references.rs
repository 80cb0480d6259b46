//! What the references between entities mean: `parent`, `on`, `beside`, `look_at` and `avoid`.

use foldhash::{HashMap, HashSet};

use super::expand::Expansion;
use super::names::{self, LookupRoot, Matches, NameIndex};
use super::node::SceneNode;
use super::toposort::{cycle_error, sorted};
use super::{Name, Relations, SourceMap};
use crate::diagnostic::{Diagnostic, suggest};
use crate::syntax::Step;

/// Suggestions and places take time in the size of the scene, so there is an end to them.
const MAX_ERRORS: usize = 100;

/// What the relations of a scene refer to.
#[derive(Default)]
pub struct ResolvedRefs {
    /// Each is one node, or the copies of one repeat.
    pub targets: Vec<Matches>,
    /// Each placed node, with its targets in the order of [`Relations::FIELDS`].
    pub ties: Vec<(u32, [Option<u32>; 3])>,
    /// For each scatter that avoids anything, the targets that it does.
    pub avoided: Vec<Vec<u32>>,
}

impl ResolvedRefs {
    /// What each of a node's relations refers to: one node, or the first copy of a repeat.
    pub fn of(&self, node: usize) -> [Option<usize>; 3] {
        let tie = self.ties.binary_search_by_key(&(node as u32), |(own, _)| *own);
        tie.map_or([None; 3], |tie| self.ties[tie].1.map(|target| Some(self.targets[target? as usize][0])))
    }
}

/// Resolves references, and reports cycles of parents and namesakes.
pub fn link(expansion: &mut Expansion, source_map: &SourceMap) -> (ResolvedRefs, Vec<Diagnostic>) {
    let Expansion { nodes, scatters, empty, has_gaps, .. } = expansion;
    let refers = |node: &SceneNode| {
        node.data.components.cold.as_ref().is_some_and(|cold| cold.parent.is_some() || cold.relations.any())
    };
    let askers: Vec<usize> = (0..nodes.len()).filter(|&node| refers(&nodes[node])).collect();
    let mut references: HashSet<&Name> = scatters.iter().flat_map(|pending| &pending.scatter.avoid).collect();
    for components in askers.iter().map(|&node| &nodes[node].data.components) {
        references
            .extend(components.cold().relations.references().into_iter().flatten().chain(&components.cold().parent));
    }
    let mut linker = Resolver::new(nodes, &references, source_map);
    (linker.empty, linker.has_gaps) = (empty, *has_gaps);
    linker.find_parents(nodes, &askers);
    for &node in askers.iter().filter(|&&node| nodes[node].data.components.cold().relations.any()) {
        let references = nodes[node].data.components.cold().relations.references();
        let target = |which: usize| {
            linker.target(nodes, node, references[which]?, &[Relations::FIELDS[which].into(), "of".into()])
        };
        let targets = [0, 1, 2].map(target);
        linker.links.ties.push((node as u32, targets));
    }
    for pending in scatters.iter() {
        let mut avoided = Vec::new();
        for (index, reference) in pending.scatter.avoid.iter().enumerate() {
            let (asker, path) = (pending.copies[0] as usize, ["repeat".into(), "avoid".into(), Step::Index(index)]);
            let found = linker.search(nodes, asker, reference);
            if found.is_none() && !linker.is_empty(reference) {
                linker.fail(nodes, asker, reference, &path, &[]);
            }
            for node in found.map_or_else(Matches::new, |found| linker.links.targets[found as usize].clone()) {
                avoided.push(linker.intern([node].into()));
            }
        }
        linker.links.avoided.push(avoided);
    }
    let Resolver { links, mut errors, .. } = linker;
    errors.extend(namesakes(nodes, source_map));
    (links, errors)
}

struct Resolver<'a> {
    source_map: &'a SourceMap<'a>,
    empty: &'a [Name],
    has_gaps: bool,
    directory: NameIndex,
    /// Of the nodes that any reference could mean: a label, and the same with the number of the copy.
    labels: HashMap<usize, Vec<Name>>,
    found: HashMap<(LookupRoot, Name), u32>,
    links: ResolvedRefs,
    errors: Vec<Diagnostic>,
    reported: HashSet<(usize, Name)>,
}

impl<'a> Resolver<'a> {
    fn new(nodes: &[SceneNode], references: &HashSet<&Name>, source_map: &'a SourceMap<'a>) -> Self {
        let bases: HashSet<&str> =
            references.iter().flat_map(|reference| reference.split('/')).map(names::base_of).collect();
        let names_copies = references.iter().any(|reference| reference.contains('['));
        let all = if bases.is_empty() { &[][..] } else { nodes };
        let wanted: Vec<usize> =
            (0..all.len()).filter(|&node| bases.contains(nodes[node].data.components.base())).collect();
        let naming = |&node: &usize| {
            nodes[node].data.naming((nodes[node].container, nodes[node].data.components.cold().parent.as_deref()))
        };
        let (mut directory, mut labels) = (NameIndex::default(), HashMap::default());
        for (&node, label) in wanted.iter().zip(names::labels(wanted.iter().map(naming))) {
            let numbered =
                nodes[node].data.copy.filter(|_| names_copies).map(|copy| names::with_copy(&label, Some(copy)));
            for label in numbered.into_iter().chain([label]) {
                directory.file(node, label.clone(), LookupRoot::Anywhere);
                directory.file(node, label.clone(), nodes[node].container.map(|outer| outer as usize).into());
                if nodes[node].data.components.cold().parent.is_some() {
                    labels.entry(node).or_insert_with(Vec::new).push(label);
                }
            }
        }
        let (found, links, errors, reported) = Default::default();
        Self { source_map, empty: &[], has_gaps: false, directory, labels, found, links, errors, reported }
    }

    fn is_empty(&self, reference: &str) -> bool {
        reference.split('/').any(|label| self.empty.iter().any(|empty| empty == label))
    }

    fn intern(&mut self, nodes: Matches) -> u32 {
        self.links.targets.push(nodes);
        self.links.targets.len() as u32 - 1
    }

    /// What a reference means among the asker's siblings, else outward, else anywhere. It never means the asker.
    fn search(&mut self, nodes: &[SceneNode], asker: usize, reference: &Name) -> Option<u32> {
        let outer = |node: usize| nodes[node].container.map(|outer| outer as usize);
        let outward = std::iter::successors(Some(outer(asker)), |scope| Some(outer((*scope)?)));
        let is_own = |node: usize| {
            node == asker
                || (outer(node), nodes[node].data.template_id()) == (outer(asker), nodes[asker].data.template_id())
        };
        for start in outward.map(LookupRoot::from).chain([LookupRoot::Anywhere]) {
            let key = (start, reference.clone());
            let known = self.found.get(&key).copied().or_else(|| {
                let matches = Some(self.directory.find(start, reference)).filter(|matches| !matches.is_empty())?;
                let target = self.intern(matches);
                self.found.insert(key, target);
                Some(target)
            });
            let Some(target) = known else { continue };
            let matches = &self.links.targets[target as usize];
            let ends = [matches[0], matches[matches.len() - 1]];
            match ends.map(is_own) {
                [true, true] => {}
                _ if matches.len() < 64 && matches.iter().any(|&node| is_own(node)) => {
                    return Some(self.intern(matches.iter().copied().filter(|&node| !is_own(node)).collect()));
                }
                _ => return Some(target),
            }
        }
        None
    }

    /// The one entity, or the copies of the one repeat, that a relation names.
    fn target(&mut self, nodes: &[SceneNode], asker: usize, reference: &Name, path: &[Step]) -> Option<u32> {
        let found = self.search(nodes, asker, reference);
        let matches = found.map_or(&[][..], |found| &self.links.targets[found as usize]);
        match *matches {
            [_] => return found,
            [first, .., last] if nodes[first].data.copy.is_some() && nodes[first].parent == nodes[last].parent => {
                return found;
            }
            [first, .., last] => self.fail(nodes, asker, reference, path, &[first, last]),
            _ => self.fail(nodes, asker, reference, path, &[]),
        }
        None
    }

    fn find_parents(&mut self, nodes: &mut [SceneNode], askers: &[usize]) {
        let with_parent: Vec<usize> =
            askers.iter().copied().filter(|&node| nodes[node].data.components.cold().parent.is_some()).collect();
        let reference =
            |nodes: &[SceneNode], node: usize| nodes[node].data.components.cold().parent.clone().unwrap_or_default();
        // A path may lead through entities whose own parents are still to be found, so go round until
        // nothing more resolves. Each round sees the same directory, so the order of the text is no matter.
        let mut open = with_parent.clone();
        loop {
            let mut resolved = Vec::new();
            open.retain(|&node| {
                let found =
                    self.search(nodes, node, &reference(nodes, node)).map(|found| &self.links.targets[found as usize]);
                let only = found.filter(|found| found.len() == 1).map(|found| found[0]);
                resolved.extend(only.map(|parent| (node, parent)));
                only.is_none()
            });
            if resolved.is_empty() {
                break;
            }
            for (node, parent) in resolved {
                nodes[node].parent = Some(parent as u32);
                let labels = self.labels.remove(&node).filter(|_| nodes[node].parent != nodes[node].container);
                for label in labels.into_iter().flatten() {
                    self.directory.file(node, label, LookupRoot::Under(parent));
                }
            }
            self.found.clear();
        }
        for node in open {
            let found = self.search(nodes, node, &reference(nodes, node));
            let two: Vec<usize> =
                found.iter().flat_map(|&found| &self.links.targets[found as usize]).take(2).copied().collect();
            self.fail(nodes, node, &reference(nodes, node), &["parent".into()], &two);
        }
        let (_, cycles) = sorted(with_parent, |node| nodes[node].parent.map(|parent| parent as usize));
        for ring in cycles {
            let link = |node: usize, _| {
                (nodes[node].data.components.base().to_owned(), self.source_map.place(nodes, node, &["parent".into()]))
            };
            self.errors.push(cycle_error("parents", &ring, link).help("remove one of the `parent` fields"));
            nodes[ring[0]].parent = None;
        }
    }

    fn fail(&mut self, nodes: &[SceneNode], asker: usize, reference: &Name, path: &[Step], matches: &[usize]) {
        let last = names::base_of(reference.rsplit('/').next().unwrap_or(reference));
        let is_new = self.errors.len() < MAX_ERRORS
            && self.reported.insert((nodes[asker].data.template_id(), reference.clone()));
        if !is_new || matches.is_empty() && (self.has_gaps || self.source_map.may_be_in_broken_text(last)) {
            return;
        }
        let own = nodes[asker].data.components.base();
        let is_in_repeat = |node: usize| {
            std::iter::successors(Some(node), |&node| Some(nodes[node].container? as usize))
                .any(|node| nodes[node].data.copy.is_some())
        };
        let ambiguous = Diagnostic::error(format!("`{reference}` could mean more than one entity"));
        let error = match *matches {
            [first, second]
                if nodes[first].data.template_id() == nodes[second].data.template_id() && !is_in_repeat(first) =>
            {
                let outer =
                    nodes[first].container.map_or("table", |outer| nodes[outer as usize].data.components.base());
                ambiguous.help(format!("write more of its path, as in `{outer}/{last}`"))
            }
            [first, second] if nodes[first].data.template_id() == nodes[second].data.template_id() => ambiguous.help(
                "name one copy, as in `table[0]`; or write this among its `children`, for every copy to have one",
            ),
            [first, second] => ambiguous
                .also("this one", self.source_map.place(nodes, first, &["name".into()]))
                .also("or this one", self.source_map.place(nodes, second, &["name".into()]))
                .help("write more of its path, as in `table/top`"),
            _ if self.is_empty(reference) => {
                Diagnostic::error(format!("`{reference}` has no copies")).help("its repeat has a `count` of 0")
            }
            _ if own == reference && path[0] == "parent".into() => {
                Diagnostic::error("an entity cannot be its own parent")
            }
            _ if own == reference => Diagnostic::error("an entity cannot be placed by itself"),
            _ => {
                let others = nodes.iter().map(|node| node.data.components.base()).filter(|&base| base != own);
                let others: std::collections::BTreeSet<&str> = others.collect();
                let elsewhere = others.contains(last).then(|| {
                    match nodes
                        .iter()
                        .filter(|node| node.data.components.base() == last)
                        .filter_map(|node| node.data.copy)
                        .max()
                    {
                        Some(most) if reference.ends_with(']') => {
                            format!("its copies run from `{last}[0]` to `{last}[{most}]`")
                        }
                        _ => format!("there is a `{last}`, but not at this path"),
                    }
                });
                Diagnostic::error(format!("no entity named `{reference}`"))
                    .maybe_help(elsewhere.or_else(|| suggest(last, others)))
            }
        };
        self.errors.push(self.source_map.blame(error, nodes, asker, path));
    }
}

fn namesakes(nodes: &[SceneNode], source_map: &SourceMap) -> Vec<Diagnostic> {
    let mut first_with = HashMap::default();
    let named = nodes
        .iter()
        .enumerate()
        .filter_map(|(index, node)| Some((index, node.parent, node.data.components.name.as_ref()?)));
    let repeated = named.filter_map(|(index, parent, name)| {
        let first = *first_with.entry((parent, name)).or_insert(index);
        let identity = |node: usize| (nodes[node].container, nodes[node].data.template_id());
        (first != index && identity(first) != identity(index)).then(|| {
            let error = Diagnostic::error(format!("two siblings are named `{name}`"))
                .also("first used here", source_map.place(nodes, first, &["name".into()]))
                .help("rename one of them, or leave the name out");
            source_map.blame(error, nodes, index, &["name".into()])
        })
    });
    repeated.take(MAX_ERRORS).collect()
}
