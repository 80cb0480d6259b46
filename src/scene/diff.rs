//! Which entities of a new version of a scene are which of the old.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use smallvec::SmallVec;

use super::node::{EntityData, SceneNode};

/// For each new node, the old one that it carries on.
///
/// Named entities pair by name. Unnamed ones pair by content first, so that an inserted line is one
/// new entity, and then in order with those of the same model, so that an edited line is the same one.
pub fn pair(old: &[SceneNode], new: &[SceneNode]) -> Vec<Option<u32>> {
    let untouched = |(a, b): &(&SceneNode, &SceneNode)| match (a.data.copy, b.data.copy) {
        (None, None) => Arc::ptr_eq(&a.data.components, &b.data.components) || a.data == b.data,
        _ => {
            a.data.copy == b.data.copy
                && a.data.components.base() == b.data.components.base()
                && (a.data.components.name.is_some() || a.data == b.data || old.len() == new.len())
        }
    };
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
    let by_content = |node: &SceneNode| match &node.data.components.name {
        Some(name) => hasher.hash_one((name, &node.data.components.cold().parent, node.data.copy)),
        None => {
            let SceneNode { data: EntityData { components, props, .. }, .. } = node;
            let numbers = (props.position.to_array(), props.orientation.rotation().to_array(), props.scale.to_array());
            let bits = (numbers.0.map(f64::to_bits), numbers.1.map(f32::to_bits), numbers.2.map(f32::to_bits));
            hasher.hash_one((
                components.base(),
                &components.texture,
                props.color.map(|color| color.0.map(f32::to_bits)),
                bits,
                node.data.copy,
            ))
        }
    };
    let by_kind = |node: &SceneNode| {
        hasher.hash_one((node.data.components.name.is_some(), node.data.components.base(), node.data.copy))
    };

    // Containers pair before what they hold, since only siblings can be one another.
    let mut taken = vec![false; old.len()];
    let (old_levels, new_levels) = (levels(old, head, old_end), levels(new, head, new_end));
    for (olds, news) in old_levels.iter().zip(&new_levels) {
        for key in [&by_content as &dyn Fn(&SceneNode) -> u64, &by_kind] {
            let mut waiting: HashMap<_, SmallVec<[u32; 2]>> = HashMap::new();
            for &index in olds.iter().rev().filter(|&&index| !taken[index]) {
                waiting.entry((old[index].container, key(&old[index]))).or_default().push(index as u32);
            }
            for &index in news {
                let container = new[index].container.map(|container| paired[container as usize]);
                if paired[index].is_some() || container == Some(None) {
                    continue;
                }
                let queue = waiting.get_mut(&(container.flatten(), key(&new[index])));
                if let Some(found) = queue.and_then(SmallVec::pop) {
                    (paired[index], taken[found as usize]) = (Some(found), true);
                }
            }
        }
    }
    paired
}

/// The nodes from `start` to `end`, grouped by how deeply they are nested.
fn levels(nodes: &[SceneNode], start: usize, end: usize) -> Vec<Vec<usize>> {
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for index in start..end {
        let depth = std::iter::successors(nodes[index].container, |&outer| nodes[outer as usize].container).count();
        levels.resize(levels.len().max(depth + 1), Vec::new());
        levels[depth].push(index);
    }
    levels
}
