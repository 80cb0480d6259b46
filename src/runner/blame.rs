//! Giving each fault of the assets its place in the scene's text.

use foldhash::HashSet;
use glam::Vec3;
use slotmap::SecondaryMap;

use crate::assets::{Blame, Dressed, Effect, Fault};
use crate::diagnostic::{Diagnostic, Place};
use crate::render::{MAX_LAMP_MAPS, MAX_SUNS};
use crate::scene::graph::{Locator, Node};
use crate::scene::{Document, Entity, Light};
use crate::world::LookId;

/// A script repeats one slip on every line, and a few of them say enough.
const MAX_USES: usize = 20;

/// The diagnostics, and whether any of them keeps the scene from being shown.
pub fn place(
    document: &Document,
    nodes: &[Node],
    worn: &[Option<LookId>],
    used: &[LookId],
    dressed: &Dressed,
) -> (Vec<Diagnostic>, bool) {
    let (locator, in_settings) = (Locator::new(document), document.settings_places());
    let (mut diagnostics, mut blocks) = (Vec::new(), false);
    let mut report = |fault: &Fault, node: Option<usize>| {
        let place = match (&fault.blame, node) {
            (Blame::Entity(path), Some(node)) => locator.place(nodes, node, path),
            (Blame::Entity(_), None) => Place::whole(&document.source.path),
            (Blame::Settings(path), _) => in_settings(path),
            (Blame::Elsewhere(place), _) => Place::clone(place),
        };
        blocks |= fault.effect == Effect::Blocks;
        diagnostics.push(match &fault.diagnostic.place {
            Some(own) if own.file != place.file && place != Place::whole(&place.file) => {
                fault.diagnostic.clone().also("used here", place)
            }
            Some(_) => fault.diagnostic.clone(),
            None => fault.diagnostic.clone().at(place),
        });
    };
    dressed.faults.iter().for_each(|fault| report(fault, None));

    let faulty = used.iter().zip(&dressed.looks).filter(|(_, (_, faults))| !faults.is_empty());
    let mut open: SecondaryMap<LookId, Vec<(&Fault, usize)>> =
        faulty.map(|(&id, (_, faults))| (id, faults.iter().map(|fault| (fault, 0)).collect())).collect();
    for (node, look) in worn.iter().enumerate().take(if open.is_empty() { 0 } else { usize::MAX }) {
        for (fault, uses) in look.and_then(|look| open.get_mut(look)).into_iter().flatten() {
            let each_use = matches!(fault.blame, Blame::Entity(_))
                && fault.diagnostic.is_error()
                && fault.diagnostic.place.is_none();
            if *uses < if each_use { MAX_USES } else { 1 } && applies(fault, &nodes[node].entity) {
                *uses += 1;
                report(fault, Some(node));
            }
        }
    }
    // The rest belong to entities made in code, which must not keep the file from loading.
    let unworn = open.values().flatten().filter(|(fault, uses)| *uses == 0 && fault.diagnostic.is_error());
    for (fault, _) in unworn {
        report(
            &Fault { diagnostic: fault.diagnostic.clone().downgraded(), effect: Effect::Shows, ..(*fault).clone() },
            None,
        );
    }
    (diagnostics, blocks)
}

fn applies(fault: &Fault, entity: &Entity) -> bool {
    match fault.effect {
        Effect::UnlessScaled => entity.scale == Vec3::ONE,
        Effect::UnlessTilted => (entity.orientation.rotation() * Vec3::Z).z > 0.7,
        Effect::Blocks | Effect::Shows => true,
    }
}

/// Warnings for the first light past each of the renderer's limits.
pub fn too_many_lights(nodes: &[Node], locator: &Locator) -> Vec<Diagnostic> {
    let lights = nodes.iter().enumerate().filter_map(|(node, Node { entity, .. })| Some((node, entity.light?)));
    let extra_sun = lights.clone().filter(|(_, light)| matches!(light, Light::Sun(_))).nth(MAX_SUNS);
    let mut maps = 0;
    let extra_shadow = lights.clone().find(|(_, light)| {
        maps += match light {
            Light::Point(point) if point.shadows => 6,
            Light::Spot(spot) if spot.shadows => 1,
            _ => 0,
        };
        maps > MAX_LAMP_MAPS
    });
    let warnings = [
        (extra_sun, format!("only the {MAX_SUNS} brightest suns give light")),
        (
            extra_shadow,
            format!("only {} point lights, or {MAX_LAMP_MAPS} spots, in view at once cast shadows", MAX_LAMP_MAPS / 6),
        ),
    ];
    let warning = |(light, message): (Option<(usize, Light)>, String)| {
        Some(Diagnostic::warning(message).at(locator.place(nodes, light?.0, &["light".into()])))
    };
    warnings.into_iter().filter_map(warning).collect()
}

/// Each diagnostic once: errors first, and the scene's own in the order of its lines.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>, scene: &std::path::Path) {
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    diagnostics.sort_by_cached_key(|diagnostic| {
        let place =
            diagnostic.place.as_ref().map(|place| (place.file != scene, place.file.clone(), place.line, place.column));
        (!diagnostic.is_error(), place)
    });
}
