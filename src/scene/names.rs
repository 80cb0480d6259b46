//! Paths, and the references that mean them.

use compact_str::format_compact;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::Name;

/// What an entity's label is made from. Siblings have the same `K`.
#[derive(Clone, Copy)]
pub struct LabelKey<'a, K> {
    pub siblings: K,
    pub base: &'a str,
    /// `base` is its `name`, which no namesake can take from it.
    pub is_named: bool,
    /// Stands for the repeat that it is a copy in.
    pub repeat: Option<usize>,
}

/// The last part of each entity's path, without any `[0]`, given the entities in the order of the text.
pub fn labels<'a, K: Copy + Eq + std::hash::Hash>(
    entities: impl Iterator<Item = LabelKey<'a, K>> + Clone,
) -> Vec<Name> {
    let named = entities.clone().filter(|naming| naming.is_named);
    let mut taken: HashMap<(K, &str), (u32, Option<usize>)> = HashMap::default();
    for naming in named {
        _ = taken.insert((naming.siblings, naming.base), (1, None));
    }
    let label = |LabelKey { siblings, base, is_named, repeat }| {
        if is_named {
            return base.into();
        }
        let (count, last) = taken.entry((siblings, base)).or_default();
        *count += u32::from(repeat.is_none() || std::mem::replace(last, repeat) != repeat);
        if *count == 1 { base.into() } else { format_compact!("{base}#{count}") }
    };
    entities.map(label).collect()
}

pub fn with_copy(label: &Name, copy: Option<u32>) -> Name {
    copy.map_or_else(|| label.clone(), |copy| format_compact!("{label}[{copy}]"))
}

/// One part of a path, without any `#2` or `[0]`.
pub fn base_of(label: &str) -> &str {
    label.split(['#', '[']).next().unwrap_or(label)
}

/// The path of an entity, from the label and the parent of each.
pub fn path(entity: usize, label: impl Fn(usize) -> Name, parent: impl Fn(usize) -> Option<usize>) -> String {
    let mut parts: Vec<Name> = std::iter::successors(Some(entity), |&entity| parent(entity)).map(label).collect();
    parts.reverse();
    parts.join("/")
}

pub type Matches = SmallVec<[usize; 1]>;

/// Where a reference starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LookupRoot {
    Top,
    Under(usize),
    Anywhere,
}

impl From<Option<usize>> for LookupRoot {
    fn from(parent: Option<usize>) -> Self {
        parent.map_or(Self::Top, Self::Under)
    }
}

/// Finds entities, which are numbered, by reference.
#[derive(Default)]
pub struct NameIndex(HashMap<(LookupRoot, Name), Matches>);

impl NameIndex {
    /// Lets an entity be found from one more start.
    pub fn file(&mut self, entity: usize, label: Name, start: LookupRoot) {
        self.0.entry((start, label)).or_default().push(entity);
    }

    pub fn find(&self, start: LookupRoot, reference: &str) -> Matches {
        let filed = |start: LookupRoot, label: &str| self.0.get(&(start, label.into())).into_iter().flatten().copied();
        let mut labels = reference.split('/');
        let first = filed(start, labels.next().unwrap_or_default()).collect();
        labels.fold(first, |found: Matches, label| {
            found.iter().flat_map(|&parent| filed(LookupRoot::Under(parent), label)).collect()
        })
    }
}
