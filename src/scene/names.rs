//! Paths, and the references that mean them.

use compact_str::format_compact;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Entity, Name};
use crate::files::sniff::is_model_name;

/// The last part of each entity's path, given the entities in the order of the text and a key that
/// siblings share.
pub fn labels<'a, K: Copy + Eq + std::hash::Hash>(
    entities: impl Iterator<Item = (K, &'a Entity)> + Clone,
) -> Vec<Name> {
    let named = entities.clone().filter_map(|(siblings, entity)| Some(((siblings, entity.name.as_deref()?), 1)));
    let mut taken: HashMap<(K, &str), u32> = named.collect();
    let label = |(siblings, entity): (K, &'a Entity)| {
        entity.name.clone().unwrap_or_else(|| {
            let base = entity.model.as_deref().map_or("entity", short_name);
            let count = taken.entry((siblings, base)).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { base.into() } else { format_compact!("{base}#{count}") }
        })
    };
    entities.map(label).collect()
}

/// A model given by its path lends an entity only its file's stem.
fn short_name(model: &str) -> &str {
    let file = model.rsplit(['/', '\\']).next().unwrap_or(model);
    file.rsplit_once('.').filter(|_| is_model_name(file)).map_or(file, |(stem, _)| stem)
}

/// The path of an entity, from the labels of all and the parent of each.
pub fn path(labels: &[Name], entity: usize, parent: impl Fn(usize) -> Option<usize>) -> String {
    let upward = std::iter::successors(Some(entity), |&entity| parent(entity));
    let mut parts: Vec<&str> = upward.map(|entity| labels[entity].as_str()).collect();
    parts.reverse();
    parts.join("/")
}

pub type Matches = SmallVec<[usize; 1]>;

/// Finds entities, which are numbered, by reference.
#[derive(Default)]
pub struct Directory {
    by_label: HashMap<Name, Matches>,
    by_parent: HashMap<(Option<usize>, Name), Matches>,
}

impl Directory {
    pub fn add(&mut self, entity: usize, label: &Name) {
        self.by_label.entry(label.clone()).or_default().push(entity);
    }

    /// Lets an entity be found under a parent, or at the top. It may be filed under several.
    pub fn file(&mut self, entity: usize, label: &Name, parent: Option<usize>) {
        let filed = self.by_parent.entry((parent, label.clone())).or_default();
        if !filed.contains(&entity) {
            filed.push(entity);
        }
    }

    /// What a reference means under the first of `scopes` where it means anything, else anywhere.
    /// `asker` itself never matches.
    pub fn find(&self, reference: &str, scopes: impl Iterator<Item = Option<usize>>, asker: Option<usize>) -> Matches {
        let (first, rest) = reference.split_once('/').map_or((reference, None), |(a, b)| (a, Some(b)));
        let below = |heads: Option<&Matches>| {
            let mut found = heads.cloned().unwrap_or_default();
            for label in rest.into_iter().flat_map(|rest| rest.split('/')) {
                let children = |&parent: &usize| self.by_parent.get(&(Some(parent), label.into()));
                found = found.iter().filter_map(children).flatten().copied().collect();
            }
            found.retain(|entity| Some(*entity) != asker);
            found
        };
        let mut scoped = scopes.map(|scope| below(self.by_parent.get(&(scope, first.into()))));
        scoped.find(|found| !found.is_empty()).unwrap_or_else(|| below(self.by_label.get(first)))
    }
}
