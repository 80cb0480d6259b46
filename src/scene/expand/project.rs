//! A scene's files, and what each can name.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Place};
use crate::scene::expr::mix;
use crate::scene::schema::SymbolKind;
use crate::scene::toposort::sorted;
use crate::scene::{Document, Header, Hole, Name, NameRef, SettingExpr, Settings, Template};

pub struct ProjectFile {
    pub document: Arc<Document>,
    pub head: Arc<Header>,
    pub path: Arc<Path>,
    /// Stands for its path and its head.
    pub digest: u64,
    /// The file that each path in its `include` and `scene` fields leads to.
    pub leads: HashMap<Name, usize>,
}

/// The scene's own file comes first.
pub struct Project {
    pub files: Vec<ProjectFile>,
    /// From `--set`.
    pub sets: Arc<[(Name, Hole)]>,
}

impl ProjectFile {
    pub fn includes(&self) -> impl Iterator<Item = usize> {
        self.head.settings.include.iter().filter_map(|path| self.leads.get(path).copied())
    }

    pub fn lacks_an_include(&self) -> bool {
        self.head.has_lost_includes || self.includes().count() < self.head.settings.include.len()
    }

    /// What its entities mention, each with the offset of its slice.
    pub fn listed_mentions(&self) -> impl Iterator<Item = (usize, &NameRef)> {
        self.document
            .slices
            .iter()
            .flat_map(|slice| slice.entity.composition().mentions.iter().map(|mention| (slice.span.start, mention)))
    }

    /// The place of a mention in the slice at this offset, or with none, in its head.
    pub fn place(&self, offset: Option<usize>, mention: &NameRef) -> Place {
        let in_slice = |offset| offset + mention.span.start..offset + mention.span.end;
        self.document.source.place(offset.map_or_else(|| self.document.head_span(&mention.span), in_slice))
    }

    /// What its head mentions, and with `listed`, its entities too.
    pub fn mentions(&self, listed: bool) -> impl Iterator<Item = (Option<usize>, &NameRef)> {
        let in_list = listed.then(|| self.listed_mentions().map(|(offset, mention)| (Some(offset), mention)));
        self.head.mentions.iter().map(|mention| (None, mention)).chain(in_list.into_iter().flatten())
    }
}

impl Project {
    pub fn root(&self) -> &Arc<Document> {
        &self.files[0].document
    }

    /// Whether an entity of the list would expand to the same in both.
    pub fn defines_the_same(&self, other: &Self) -> bool {
        let (own, others) = (self.files[1..].iter(), other.files[1..].iter());
        Arc::ptr_eq(&self.files[0].head, &other.files[0].head)
            && own.map(|file| Arc::as_ptr(&file.document)).eq(others.map(|file| Arc::as_ptr(&file.document)))
    }

    /// A file and all that it includes, each after its own includes.
    pub fn members(&self, file: usize) -> Vec<usize> {
        sorted([file], |file| self.files[file].includes()).0
    }

    /// The files whose entities are in the scene.
    pub fn scenes(&self) -> Vec<usize> {
        let inner = |scene: usize| {
            let of_member = |member: usize| {
                let file = &self.files[member];
                let scenes =
                    file.mentions(member == scene).filter(|(_, mention)| mention.symbol_kind == SymbolKind::Scene);
                scenes.filter_map(|(_, mention)| file.leads.get(&mention.name).copied())
            };
            self.members(scene).into_iter().flat_map(of_member).collect::<Vec<_>>()
        };
        if self.files.len() == 1 { vec![0] } else { sorted([0], inner).0 }
    }
}

/// What one scene file can name: its own definitions, over those that it includes.
pub struct SymbolTable<'p> {
    pub file: usize,
    pub members: Vec<usize>,
    /// The file that each name is from.
    pub owners: HashMap<(SymbolKind, &'p str), usize>,
    pub vars: HashMap<&'p str, &'p Hole>,
    pub prefabs: HashMap<&'p str, (usize, &'p Template)>,
    /// With samples for what is computed.
    pub settings: Settings,
    pub computed: Vec<(usize, &'p SettingExpr)>,
    /// The vars that its models, textures and materials depend on.
    pub shaping: HashSet<&'p str>,
    /// Some of its definitions could not be read, so a name that it lacks may be no mistake.
    pub has_gaps: bool,
    pub digest: u64,
}

impl<'p> SymbolTable<'p> {
    pub fn new(project: &'p Project, file: usize) -> Self {
        let (owners, vars, prefabs, computed, shaping) = Default::default();
        let (members, settings) = (project.members(file), project.files[file].head.settings.clone());
        let mut symbols =
            Self { file, members, owners, vars, prefabs, settings, computed, shaping, has_gaps: false, digest: 0 };
        for member in symbols.members.clone() {
            symbols.take_in(&project.files[member], member);
        }
        let is_current = |&(member, computed): &(usize, &SettingExpr)| match computed.defines() {
            Some(defined) => symbols.owners.get(&defined) == Some(&member),
            None => member == 0 && file == 0,
        };
        let computed = symbols
            .members
            .iter()
            .flat_map(|&member| project.files[member].head.computed.iter().map(move |own| (member, own)));
        symbols.computed = computed.filter(is_current).collect();
        for (name, value) in project.sets.iter().filter(|_| file == 0) {
            symbols.vars.entry(name).and_modify(|var| *var = value);
        }
        let definitions = symbols.computed.iter().filter(|(_, computed)| computed.defines().is_some());
        let direct = definitions.flat_map(|(_, computed)| &computed.formula.holes).flat_map(Hole::names);
        symbols.shaping = sorted(direct, |name| symbols.uses_of(name)).0.into_iter().collect();
        symbols
    }

    fn take_in(&mut self, file: &'p ProjectFile, member: usize) {
        let head = &*file.head;
        for symbol_kind in SymbolKind::DEFINED {
            self.owners.extend(head.names(symbol_kind).into_iter().map(|name| ((symbol_kind, name.as_str()), member)));
        }
        self.vars.extend(head.vars.iter().map(|(name, value)| (name.as_str(), value)));
        self.prefabs.extend(head.prefabs.iter().map(|(name, prefab)| (name.as_str(), (member, prefab))));
        self.settings.define(&head.settings, (member > 0).then_some(&file.path));
        self.has_gaps |= file.lacks_an_include();
        self.digest = mix(self.digest, file.digest);
    }

    /// What a var comes to at time 0, unless it is part of a cycle or has no value.
    pub fn value_of(&'p self, var: &'p str) -> Option<f64> {
        let (used, cycles) = sorted([var], |name| self.uses_of(name));
        let value = self.vars.get(var).filter(|_| cycles.is_empty() && used.len() < 100)?;
        Some(Scope::new(self, Default::default()).bind(value, Default::default()).ok()?.at(&[]))
    }

    /// The names in a var's expression.
    pub fn uses_of(&self, var: &str) -> Vec<&'p str> {
        self.vars.get(var).map_or(Vec::new(), |value| value.names())
    }

    pub fn names(&self, symbol_kind: SymbolKind) -> Vec<&'p str> {
        let mut names: Vec<&str> =
            self.owners.keys().filter(|(own, _)| *own == symbol_kind).map(|(_, name)| *name).collect();
        names.sort_unstable();
        names
    }

    /// Warnings for names that two includes define differently, with no file above both to settle it.
    pub fn clashes(&self, project: &Project) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (member, symbol_kind) in
            self.members.iter().flat_map(|&member| SymbolKind::DEFINED.map(|symbol_kind| (member, symbol_kind)))
        {
            for name in project.files[member].head.names(symbol_kind) {
                let winner = self.owners[&(symbol_kind, name.as_str())];
                if winner == member
                    || winner == self.file
                    || warnings.len() >= 20
                    || project.members(winner).contains(&member)
                {
                    continue;
                }
                let [won, lost] = [winner, member].map(|file| &project.files[file].document);
                let [won_text, lost_text] = [won, lost].map(|document| {
                    let (text, tree) = document.head_tree();
                    &text[tree.find(text, &symbol_kind.entry(name)).span.clone()]
                });
                if won_text != lost_text {
                    let warning = Diagnostic::warning(format!(
                        "two included files define the {} `{name}`, and this one wins",
                        symbol_kind.word()
                    ));
                    let warning = warning
                        .at(won.key_place(&symbol_kind.entry(name)))
                        .also("the other", lost.key_place(&symbol_kind.entry(name)));
                    warnings.push(warning.help("rename one, or define it in the file that includes both"));
                }
            }
        }
        warnings
    }
}
