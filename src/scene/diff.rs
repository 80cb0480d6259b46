//! Which entities of a new version of a scene are which of the old.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::Entity;
use super::graph::Node;

/// For each new node, the old one that it carries on.
///
/// Named entities pair by name. Unnamed ones pair by content first, so that an inserted line is one
/// new entity, and then in order with those of the same model, so that an edited line is the same one.
pub fn pair(old: &[Node], new: &[Node]) -> Vec<Option<u32>> {
    let untouched = |(a, b): &(&Node, &Node)| Arc::ptr_eq(&a.entity, &b.entity);
    let head = old.iter().zip(new).take_while(untouched).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(untouched).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut paired: Vec<Option<u32>> = (0..head as u32).map(Some).collect();
    paired.resize(new_end, None);
    paired.extend((old_end as u32..old.len() as u32).map(Some));
    if head == old_end {
        return paired;
    }

    let hasher = foldhash::fast::FixedState::default();
    let by_content = |entity: &Entity| match &entity.name {
        Some(name) => hasher.hash_one((name, &entity.parent)),
        None => {
            let numbers =
                (entity.position.to_array(), entity.orientation.rotation().to_array(), entity.scale.to_array());
            let bits = (numbers.0.map(f32::to_bits), numbers.1.map(f32::to_bits), numbers.2.map(f32::to_bits));
            hasher.hash_one((&entity.model, &entity.texture, entity.color.map(|color| color.0.map(f32::to_bits)), bits))
        }
    };
    let by_kind = |entity: &Entity| hasher.hash_one((&entity.name, &entity.model));

    // Containers pair before what they hold, since only siblings can be one another.
    let mut taken = vec![false; old.len()];
    let (old_levels, new_levels) = (levels(old, head, old_end), levels(new, head, new_end));
    for (olds, news) in old_levels.iter().zip(&new_levels) {
        for key in [&by_content as &dyn Fn(&Entity) -> u64, &by_kind] {
            let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
            for &index in olds.iter().filter(|&&index| !taken[index]) {
                waiting.entry((old[index].container, key(&old[index].entity))).or_default().push_back(index);
            }
            for &index in news {
                let container = new[index].container.map(|container| paired[container as usize]);
                if paired[index].is_some() || container == Some(None) {
                    continue;
                }
                let queue = waiting.get_mut(&(container.flatten(), key(&new[index].entity)));
                if let Some(found) = queue.and_then(VecDeque::pop_front) {
                    (paired[index], taken[found]) = (Some(found as u32), true);
                }
            }
        }
    }
    paired
}

/// The nodes from `start` to `end`, grouped by how deeply they are nested.
fn levels(nodes: &[Node], start: usize, end: usize) -> Vec<Vec<usize>> {
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for index in start..end {
        let depth = std::iter::successors(nodes[index].container, |&outer| nodes[outer as usize].container).count();
        levels.resize(levels.len().max(depth + 1), Vec::new());
        levels[depth].push(index);
    }
    levels
}
