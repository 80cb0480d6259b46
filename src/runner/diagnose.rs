//! Giving each fault of the assets its place in the scene's text.

use foldhash::HashSet;
use glam::Vec3;
use slotmap::SecondaryMap;

use crate::assets::{self, AssetError, ErrorSite, FailurePolicy, ResolvedAssets};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::Files;
use crate::render::{MAX_PUNCTUAL_MAPS, MAX_SUNS};
use crate::scene::expand::{Expansion, Project};
use crate::scene::node::SceneNode;
use crate::scene::references::ResolvedRefs;
use crate::scene::schema::SymbolKind;
use crate::scene::{InstanceProps, LayerKind, Light, Settings, SourceMap};
use crate::world::RenderableId;

/// A script repeats one slip on every line, and a few of them say enough.
const MAX_USES: usize = 20;

/// A name whose definition could not be read has been complained of already.
fn is_excused(project: &Project, fault: &AssetError) -> bool {
    let lacks_a_file = project.files.iter().any(|file| file.lacks_an_include());
    let mut lost = project.files.iter().flat_map(|file| &file.head.lost);
    fault.effect == FailurePolicy::Blocks
        && (lacks_a_file || lost.any(|name| fault.diagnostic.message.ends_with(&format!("`{name}`"))))
}

/// Says so if a model that is unknown is a prefab.
fn with_prefab_hint(project: &Project, diagnostic: Diagnostic) -> Diagnostic {
    let name = diagnostic.message.strip_prefix("no model named `").and_then(|rest| rest.strip_suffix('`'));
    let prefab = name.filter(|name| project.files.iter().any(|file| file.head.prefabs.contains_key(*name)));
    let help = prefab.map(|name| format!("it is a prefab: write `prefab: \"{name}\"`"));
    diagnostic.maybe_help(help)
}

/// The diagnostics, and whether any of them keeps the scene from being shown.
pub fn locate_asset_errors(
    source_map: &SourceMap,
    nodes: &[SceneNode],
    renderable_ids: &[Option<RenderableId>],
    used: &[RenderableId],
    resolved: &ResolvedAssets,
) -> (Vec<Diagnostic>, bool) {
    let project = source_map.project;
    let (mut diagnostics, mut blocks) = (Vec::new(), false);
    let mut report = |fault: &AssetError, node: Option<usize>| {
        let place = match (&fault.site, node) {
            (ErrorSite::Entity(path), Some(node)) => source_map.place(nodes, node, path),
            (ErrorSite::Entity(_), None) => Place::whole(&project.files[0].path),
            (ErrorSite::Settings(path, steps), _) => {
                let file = project.files.iter().find(|file| Some(&file.path) == path.as_ref());
                file.unwrap_or(&project.files[0]).document.head_place(steps)
            }
            (ErrorSite::Elsewhere(place), _) => Place::clone(place),
        };
        blocks |= fault.effect == FailurePolicy::Blocks;
        diagnostics.extend((!is_excused(project, fault)).then(|| match (&fault.diagnostic.place, &fault.site, node) {
            (Some(own), ..) if own.file != place.file && place != Place::whole(&place.file) => {
                fault.diagnostic.clone().also("used here", place)
            }
            (Some(_), ..) => fault.diagnostic.clone(),
            (None, ErrorSite::Entity(path), Some(node)) => {
                source_map.blame(with_prefab_hint(project, fault.diagnostic.clone()), nodes, node, path)
            }
            (None, ..) => fault.diagnostic.clone().at(place),
        }));
    };
    for fault in &resolved.faults {
        report(fault, None);
    }

    let faulty = used.iter().zip(&resolved.renderables).filter(|(_, (_, faults))| !faults.is_empty());
    let mut open: SecondaryMap<RenderableId, Vec<(&AssetError, usize)>> =
        faulty.map(|(&id, (_, faults))| (id, faults.iter().map(|fault| (fault, 0)).collect())).collect();
    let mut seen = HashSet::default();
    // A sound scene is not walked at all.
    let to_search = if open.is_empty() { &[] } else { renderable_ids };
    for (node, renderable) in to_search.iter().enumerate() {
        let faults = renderable.and_then(|renderable| open.get_mut(renderable));
        for (fault, uses) in
            faults.filter(|_| seen.insert((nodes[node].data.template_id(), *renderable))).into_iter().flatten()
        {
            let each_use = matches!(fault.site, ErrorSite::Entity(_))
                && fault.diagnostic.is_error()
                && fault.diagnostic.place.is_none();
            if *uses < if each_use { MAX_USES } else { 1 } && applies(fault, &nodes[node].data.props) {
                *uses += 1;
                report(fault, Some(node));
            }
        }
    }
    // The rest belong to entities made in code, which must not keep the file from loading.
    let unworn = open.values().flatten().filter(|(fault, uses)| *uses == 0 && fault.diagnostic.is_error());
    for (fault, _) in unworn {
        report(
            &AssetError {
                diagnostic: fault.diagnostic.clone().downgraded(),
                effect: FailurePolicy::Shows,
                ..(*fault).clone()
            },
            None,
        );
    }
    (diagnostics, blocks)
}

fn applies(fault: &AssetError, props: &InstanceProps) -> bool {
    match fault.effect {
        FailurePolicy::UnlessScaled => props.scale == Vec3::ONE,
        FailurePolicy::UnlessTilted => (props.orientation.rotation() * Vec3::Z).z > 0.7,
        FailurePolicy::Blocks | FailurePolicy::Shows => true,
    }
}

/// Faults in names that no entity need be using now: those in prefabs, picks and tiles.
pub fn check_unused_refs(files: &Files, project: &Project, settings: &Settings) -> (Vec<Diagnostic>, bool) {
    let (mut diagnostics, mut blocks) = (Vec::new(), false);
    for member in project.members(0) {
        let (file, mut sound) = (&project.files[member], HashSet::default());
        for (offset, mention) in
            file.mentions(member == 0).filter(|(offset, mention)| offset.is_none() || mention.is_optional)
        {
            let key = (mention.symbol_kind, &mention.name);
            if matches!(mention.symbol_kind, SymbolKind::Model | SymbolKind::Material | SymbolKind::Texture)
                && !sound.contains(&key)
                && diagnostics.len() < 100
            {
                match assets::verify(
                    files,
                    (&project.files[0].path, &file.path),
                    settings,
                    mention.symbol_kind,
                    &mention.name,
                ) {
                    Some(fault) if !is_excused(project, &fault) => {
                        blocks |= fault.effect == FailurePolicy::Blocks;
                        diagnostics.push(fault.diagnostic.at(file.place(offset, mention)));
                    }
                    _ => drop(sound.insert(key)),
                }
            }
        }
    }
    (diagnostics, blocks)
}

/// Warnings for entities that draw nothing, do nothing, hold nothing and are not referred to.
pub fn idle(expansion: &Expansion, links: &ResolvedRefs, source_map: &SourceMap) -> Vec<Diagnostic> {
    let Expansion { nodes, idle, .. } = expansion;
    if idle.is_empty() {
        return Vec::new();
    }
    let parents = nodes.iter().filter_map(|node| Some(node.parent? as usize));
    let targets = links.targets.iter().flatten().copied();
    let settled: HashSet<usize> = parents.chain(targets).map(|node| nodes[node].data.template_id()).collect();
    let mut warned = HashSet::default();
    let warning = |node: usize| {
        let is_tile = nodes[node].data.components.cold().sources.iter().any(|source| source.role == LayerKind::Tile);
        let is_idle = !settled.contains(&nodes[node].data.template_id()) && !nodes[node].data.has_effect() && !is_tile;
        let (warning, path) = match nodes[node].data.painted_field() {
            _ if is_idle => {
                let help = "give it a `model`, `light` or `children`; or if it only marks a place, `visible: false`";
                (Diagnostic::warning("this entity does nothing").help(help), Vec::new())
            }
            // A map's own colour is for those of its tiles that have models.
            Some(field) if !is_tile => {
                let help = "children do not inherit it; set it on them, with `override` if they are a prefab's";
                (
                    Diagnostic::warning(format!("`{field}` does nothing without a `model`")).help(help),
                    vec![field.into()],
                )
            }
            _ => return None,
        };
        warned.insert(nodes[node].data.template_id()).then(|| source_map.blame(warning, nodes, node, &path))
    };
    idle.iter().map(|&node| node as usize).filter_map(warning).take(MAX_USES).collect()
}

/// Warnings for the first light past each of the renderer's limits.
pub fn too_many_lights(nodes: &[SceneNode], source_map: &SourceMap) -> Vec<Diagnostic> {
    let lights = nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.data.components.cold().light?)));
    let extra_sun = lights.clone().filter(|(_, light)| matches!(light, Light::Sun(_))).nth(MAX_SUNS);
    let mut maps = 0;
    let extra_shadow = lights.clone().find(|(_, light)| {
        maps += match light {
            Light::Point(point) if point.shadows => 6,
            Light::Spot(spot) if spot.shadows => 1,
            _ => 0,
        };
        maps > MAX_PUNCTUAL_MAPS
    });
    let warnings = [
        (extra_sun, format!("only the {MAX_SUNS} brightest suns give light")),
        (
            extra_shadow,
            format!(
                "only {} point lights, or {MAX_PUNCTUAL_MAPS} spots, in view at once cast shadows",
                MAX_PUNCTUAL_MAPS / 6
            ),
        ),
    ];
    let warning = |(light, message): (Option<(usize, Light)>, String)| {
        Some(Diagnostic::warning(message).at(source_map.place(nodes, light?.0, &["light".into()])))
    };
    warnings.into_iter().filter_map(warning).collect()
}

/// Each diagnostic once: errors first, and the scene's own in the order of its lines.
pub fn sort_and_dedup(diagnostics: &mut Vec<Diagnostic>, scene: &std::path::Path) {
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.message.clone(), diagnostic.place.clone())));
    diagnostics.sort_by_cached_key(|diagnostic| {
        let place =
            diagnostic.place.as_ref().map(|place| (place.file != scene, place.file.clone(), place.line, place.column));
        (!diagnostic.is_error(), place)
    });
}
