//! Putting things after what they depend on, and telling of those that depend on themselves.

use std::hash::Hash;

use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Place};

const MAX_CYCLES: usize = 10;

/// All that `roots` lead to, each after what it leads to; and the cycles on the way.
pub fn sorted<K: Copy + Eq + Hash, I: IntoIterator<Item = K>>(
    roots: impl IntoIterator<Item = K>,
    mut leads_to: impl FnMut(K) -> I,
) -> (Vec<K>, Vec<Vec<K>>) {
    let (mut order, mut cycles) = (Vec::new(), Vec::new());
    let mut is_done: HashMap<K, bool> = HashMap::default();
    let mut trail: Vec<(K, I::IntoIter)> = Vec::new();
    let mut roots = roots.into_iter();
    loop {
        let next = trail.last_mut().map_or_else(|| roots.next(), |(_, rest)| rest.next());
        match next.map(|next| (next, is_done.get(&next))) {
            Some((next, None)) => {
                is_done.insert(next, false);
                trail.push((next, leads_to(next).into_iter()));
            }
            Some((next, Some(false))) if cycles.len() < MAX_CYCLES => {
                cycles.push(trail.iter().map(|(key, _)| *key).skip_while(|&key| key != next).collect());
            }
            Some(_) => {}
            None => {
                let Some((done, _)) = trail.pop() else { return (order, cycles) };
                is_done.insert(done, true);
                order.push(done);
            }
        }
    }
}

/// The error for a cycle of `what`. `link` gives a member's name, and the place where it names the next.
pub fn cycle_error<K: Copy>(what: &str, ring: &[K], link: impl Fn(K, K) -> (String, Place)) -> Diagnostic {
    let links: Vec<_> = (0..ring.len().min(12)).map(|at| link(ring[at], ring[(at + 1) % ring.len()])).collect();
    let cut = (ring.len() > links.len()).then_some("…");
    let names: Vec<&str> = links.iter().map(|(name, _)| name.as_str()).chain(cut).chain([&*links[0].0]).collect();
    let error = Diagnostic::error(format!("{what} form a cycle: {}", names.join(" → "))).at(links[0].1.clone());
    let others = links.iter().enumerate().skip(1).take(4);
    others.fold(error, |error, (at, (name, place))| {
        error.also(format!("`{name}` leads to `{}`", names[at + 1]), place.clone())
    })
}
