//! What can be told of a project without expanding it: unknown names, cycles, and what nothing uses.

use foldhash::{HashMap, HashSet};

use super::scope::{CONSTANTS, INDICES};
use super::{MAX_DEPTH, MAX_ENTITIES, Project, SymbolTable, too_many};
use crate::diagnostic::{Diagnostic, Place, suggest};
use crate::files::display_path;
use crate::scene::schema::SymbolKind;
use crate::scene::toposort::{cycle_error, sorted};
use crate::scene::{Color, NameRef};

const MAX_ERRORS: usize = 200;

/// Cycles, and chains too long to follow. A project with any cannot be expanded.
pub fn find_cycles(project: &Project, kits: &HashMap<usize, SymbolTable>) -> Vec<Diagnostic> {
    let include = |from: usize, to: usize| {
        let file = &project.files[from];
        let mention =
            file.head.mentioned(SymbolKind::Include).find(|mention| file.leads.get(&mention.name) == Some(&to));
        (
            display_path(&file.path),
            mention.map_or_else(|| Place::whole(&file.path), |mention| file.place(None, mention)),
        )
    };
    let cycles = sorted(0..project.files.len(), |file| project.files[file].includes()).1;
    let help = "move what they share to a file that both include";
    let mut errors: Vec<_> = cycles.iter().map(|ring| cycle_error("includes", ring, include).help(help)).collect();
    for symbols in kits.values() {
        let place = |name: &str| {
            project.files[symbols.owners[&(SymbolKind::Var, name)]].document.head_place(&SymbolKind::Var.entry(name))
        };
        let (order, cycles) = sorted(symbols.names(SymbolKind::Var), |name| symbols.uses_of(name));
        let link = |name: &str, _: &str| (name.to_owned(), place(name));
        errors
            .extend(cycles.iter().map(|ring| cycle_error("vars", ring, link).help("give one of them a plain number")));
        let mut depths: HashMap<&str, usize> = HashMap::default();
        for name in order {
            let depth =
                symbols.uses_of(name).iter().filter_map(|used| depths.get(used)).max().map_or(0, |deepest| deepest + 1);
            if depth == MAX_VAR_DEPTH {
                errors.push(
                    Diagnostic::error(format!("this ends a chain of {MAX_VAR_DEPTH} vars, which is the limit"))
                        .at(place(name)),
                );
            }
            depths.insert(name, depth);
        }
    }
    errors.extend(nesting(project, kits));
    errors
}

const MAX_VAR_DEPTH: usize = 100;

/// A scene's file, and one of the prefabs that it can name, or else its own entities.
type Definition<'p> = (usize, Option<&'p str>);

/// Follows prefabs and scenes into each other, counting what they would come to before any is made.
fn nesting<'p>(project: &'p Project, kits: &HashMap<usize, SymbolTable<'p>>) -> Vec<Diagnostic> {
    let uses = |(scene, prefab): Definition<'p>| -> Vec<(Definition<'p>, usize, Option<usize>, &'p NameRef)> {
        let symbols = &kits[&scene];
        let (file, mentions): (usize, Vec<_>) = match prefab.map(|name| symbols.prefabs[name]) {
            Some((file, template)) => {
                (file, template.composition().mentions.iter().map(|mention| (None, mention)).collect())
            }
            None => (
                scene,
                project.files[scene].listed_mentions().map(|(offset, mention)| (Some(offset), mention)).collect(),
            ),
        };
        let unit = |mention: &'p NameRef| match mention.symbol_kind {
            SymbolKind::Prefab => symbols.prefabs.contains_key(&*mention.name).then_some((scene, Some(&*mention.name))),
            SymbolKind::Scene => project.files[file].leads.get(&mention.name).map(|&inner| (inner, None)),
            _ => None,
        };
        mentions.into_iter().filter_map(|(offset, mention)| Some((unit(mention)?, file, offset, mention))).collect()
    };
    let link = |from: Definition<'p>, to: Definition<'p>| {
        let name = from.1.map_or_else(|| display_path(&project.files[from.0].path), str::to_owned);
        let used = uses(from).into_iter().find(|(unit, ..)| *unit == to);
        let whole = || Place::whole(&project.files[from.0].path);
        (name, used.map_or_else(whole, |(_, file, offset, mention)| project.files[file].place(offset, mention)))
    };
    let roots =
        [(0, None)].into_iter().chain(kits[&0].names(SymbolKind::Prefab).into_iter().map(|name| (0, Some(name))));
    let (order, cycles) = sorted(roots, |unit| uses(unit).into_iter().map(|(used, ..)| used));
    if !cycles.is_empty() {
        let what = |ring: &[Definition]| if ring.iter().all(|unit| unit.1.is_some()) { "prefabs" } else { "scenes" };
        return cycles.iter().map(|ring| cycle_error(what(ring), ring, link).help("nothing can hold itself")).collect();
    }
    let mut sizes: HashMap<Definition, (u64, usize)> = HashMap::default();
    for unit in order {
        let (mut size, mut depth) = (1, 0);
        for (used, _, _, mention) in uses(unit) {
            let (inner_size, inner_depth) = sizes[&used];
            (size, depth) = (size + if mention.is_optional { 0 } else { inner_size }, depth.max(inner_depth + 1));
            // A use and its prefab are one entity, so this count can be double the true one.
            if size > 2 * MAX_ENTITIES || depth > MAX_DEPTH {
                return vec![too_many(depth > MAX_DEPTH).at(link(unit, used).1)];
            }
        }
        sizes.insert(unit, (size, depth));
    }
    Vec::new()
}

/// Vars and prefabs that are named but not defined.
pub fn unknown_names(project: &Project, symbols: &SymbolTable) -> Vec<Diagnostic> {
    let is_lost = |name: &str| {
        symbols.members.iter().any(|&member| project.files[member].head.lost.iter().any(|lost| lost == name))
    };
    let is_built_in =
        |name: &str| name == "t" || INDICES.contains(&name) || CONSTANTS.iter().any(|(own, _)| *own == name);
    let mut errors = Vec::new();
    for &member in symbols.members.iter().filter(|_| !symbols.has_gaps) {
        let file = &project.files[member];
        for (offset, mention) in file.mentions(member == symbols.file) {
            let NameRef { symbol_kind, name, is_optional, .. } = mention;
            // What `with` sets may be another scene's, which only its use can tell.
            let is_due = *symbol_kind == SymbolKind::Prefab
                || *symbol_kind == SymbolKind::Var && !is_optional && !is_built_in(name);
            if is_due
                && !symbols.owners.contains_key(&(*symbol_kind, name.as_str()))
                && !is_lost(name)
                && errors.len() < MAX_ERRORS
            {
                errors.push(unknown(symbols, *symbol_kind, name).at(file.place(offset, mention)));
            }
        }
        for (name, value) in &file.head.vars {
            if let Some(index) =
                value.names().into_iter().find(|used| INDICES.contains(used) && !symbols.vars.contains_key(used))
            {
                let error =
                    Diagnostic::error(format!("a var cannot use `{index}`, which belongs to one copy of a repeat"));
                let help =
                    format!("give it a number here, and set it for each copy: `with: {{\"{name}\": \"{index}\"}}`");
                errors.push(error.help(help).at(file.document.head_place(&value.path)));
            }
        }
    }
    for (name, value) in project.sets.iter().filter(|_| symbols.file == 0 && !symbols.has_gaps) {
        let used = value.names().into_iter().filter(|used| !is_built_in(used));
        for missing in used.chain([name.as_str()]).filter(|name| !symbols.vars.contains_key(name) && !is_lost(name)) {
            let error = unknown(symbols, SymbolKind::Var, missing);
            let message = format!("cannot set `{name}`: there is {}", error.message);
            errors.push(Diagnostic { message, ..error }.at(Place::whole(&project.files[0].path)));
        }
    }
    errors
}

pub fn unknown(symbols: &SymbolTable, symbol_kind: SymbolKind, name: &str) -> Diagnostic {
    let near = crate::diagnostic::nearest(name, symbols.names(symbol_kind));
    let other = match (symbol_kind, name) {
        _ if near.is_some() => None,
        (SymbolKind::Prefab, _) if symbols.owners.contains_key(&(SymbolKind::Model, name)) => {
            Some(format!("it is a model: write `model: \"{name}\"`"))
        }
        (SymbolKind::Prefab, _) if name.ends_with(".ron") => Some(format!("for a file, write `scene: \"{name}\"`")),
        (SymbolKind::Var, "time") => Some("did you mean `t`?".to_owned()),
        (SymbolKind::Var, "index") => Some("did you mean `i`?".to_owned()),
        (SymbolKind::Var, "PI") => Some("did you mean `pi`?".to_owned()),
        (SymbolKind::Var, "x" | "y") => {
            Some("only a terrain's `z` has `x` and `y`; a grid has `ix` and `iy`".to_owned())
        }
        (SymbolKind::Var, "random") => Some("write `random(0, 1)`".to_owned()),
        (SymbolKind::Var, _) if name.len() > 2 && name.parse::<Color>().is_ok() => {
            Some("a var is a number; name a colour in `materials`".to_owned())
        }
        _ => None,
    };
    let help = other
        .or_else(|| suggest(name, symbols.names(symbol_kind)))
        .unwrap_or_else(|| format!("define it in `{}s`", symbol_kind.word()));
    Diagnostic::error(format!("no {} named `{name}`", symbol_kind.word())).help(help)
}

/// Warnings for the scene's own definitions that nothing names. `renderable_ids` is what its plain entities do.
pub fn unused<'a>(
    project: &'a Project,
    renderable_ids: impl Iterator<Item = (SymbolKind, &'a str)>,
) -> Vec<Diagnostic> {
    let root = &project.files[0];
    // A file without entities is there to be included.
    if root.document.slices.is_empty() {
        return Vec::new();
    }
    let members = project.members(0);
    let mentions = members.iter().flat_map(|&member| project.files[member].mentions(member == 0));
    let mut used: HashSet<(SymbolKind, &str)> =
        mentions.map(|(_, mention)| (mention.symbol_kind, mention.name.as_str())).collect();
    used.extend(renderable_ids);
    let defined = SymbolKind::DEFINED
        .into_iter()
        .flat_map(|symbol_kind| root.head.names(symbol_kind).into_iter().map(move |name| (symbol_kind, name.as_str())));
    let warning = |(symbol_kind, name): (SymbolKind, &str)| {
        let warning = Diagnostic::warning(format!("nothing uses the {} `{name}`", symbol_kind.word()))
            .help("use it, or remove it");
        warning.at(root.document.key_place(&symbol_kind.entry(name)))
    };
    defined.filter(|defined| !used.contains(defined)).take(MAX_ERRORS).map(warning).collect()
}
