//! Going to a definition, finding uses, and renaming, across the files that share their names.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::{Location, Range, TextDocumentPositionParams, TextEdit, WorkspaceEdit};

use super::document::{self, OpenDocument, path_of, range, uri_of};
use super::index::{Occurrence, OccurrenceKind, SymbolIndex};
use crate::files::{Files, Source, find, normalize};
use crate::scene::expand::CONSTANTS;
use crate::scene::expr::Expr;
use crate::scene::schema::SymbolKind;

/// An occurrence, with the number of its file.
type Found<'a> = (usize, &'a Occurrence);

pub struct SymbolQuery {
    /// The one with the cursor comes first.
    files: Vec<SymbolIndex>,
    wanted: Occurrence,
}

impl SymbolQuery {
    pub fn new(pages: &BTreeMap<PathBuf, OpenDocument>, place: &TextDocumentPositionParams) -> Option<Self> {
        let own = &pages.get(&path_of(&place.text_document.uri))?.source;
        let mut files = vec![SymbolIndex::new(own.clone())];
        let wanted = files[0].at(document::offset(own, place.position))?.clone();
        // An open scene that includes this file uses its names too.
        for (project, _) in pages.values().filter_map(|page| page.loader.latest.as_ref()) {
            let members: Vec<_> = project.members(0).into_iter().rev().map(|member| &project.files[member]).collect();
            for member in members.iter().filter(|_| members.iter().any(|member| normalize(&member.path) == own.path)) {
                let path = normalize(&member.path);
                if files.iter().all(|file| file.source.path != path) {
                    let on_disk = || Arc::new(Source::new(path.clone(), member.document.source.text.clone()));
                    files.push(SymbolIndex::new(pages.get(&path).map_or_else(on_disk, |page| page.source.clone())));
                }
            }
        }
        Some(Self { files, wanted })
    }

    fn all(&self, symbol_kind: SymbolKind, name: &str) -> Vec<Found<'_>> {
        let everything = self
            .files
            .iter()
            .enumerate()
            .flat_map(|(file, index)| index.occurrences.iter().map(move |own| (file, own)));
        everything.filter(|(_, own)| own.symbol_kind == symbol_kind && own.name == name).collect()
    }

    /// The definitions that an occurrence may mean, out of all with its name.
    fn meanings<'a>((file, own): Found<'a>, namesakes: &[Found<'a>]) -> Vec<Found<'a>> {
        let list = |found: &Found| match &found.1.role {
            OccurrenceKind::Definition(list) | OccurrenceKind::Namesake(list) => Some(list.clone()),
            _ => None,
        };
        let mut all: Vec<Found> = namesakes.iter().copied().filter(|found| list(found).is_some()).collect();
        if own.symbol_kind == SymbolKind::Entity {
            all.sort_by_key(|found| matches!(found.1.role, OccurrenceKind::Namesake(_)));
            let around = all
                .iter()
                .filter(|found| found.0 == file && list(found).is_some_and(|list| list.contains(&own.span.start)));
            match own.role {
                OccurrenceKind::Reference => {
                    return around
                        .min_by_key(|found| list(found).map(|list| list.len()))
                        .map_or(all.clone(), |nearest| vec![*nearest]);
                }
                OccurrenceKind::Definition(_) => return vec![(file, own)],
                _ => {}
            }
        }
        all
    }

    fn location(&self, (file, own): Found) -> Option<Location> {
        let source = &self.files[file].source;
        Some(Location::new(uri_of(&source.path)?, range(source, own.span.clone())))
    }

    pub fn definitions(&self) -> Vec<Location> {
        let Occurrence { symbol_kind, name, .. } = &self.wanted;
        let mut found = Self::meanings((0, &self.wanted), &self.all(*symbol_kind, name));
        found.truncate(if *symbol_kind == SymbolKind::Entity { 50 } else { 1 });
        let may_be_file = found.is_empty()
            && !matches!(symbol_kind, SymbolKind::Entity | SymbolKind::Var | SymbolKind::Prefab | SymbolKind::Material);
        let file = may_be_file.then(|| find::typed(&Files::default(), &self.files[0].source.path, name).ok()).flatten();
        let file = file.and_then(|path| Some(Location::new(uri_of(&path)?, Range::default())));
        found.into_iter().filter_map(|found| self.location(found)).chain(file).collect()
    }

    /// All that means what the cursor's name does, and whether any of that might mean something else.
    fn kin(&self) -> (Vec<Found<'_>>, bool) {
        let mut all = self.all(self.wanted.symbol_kind, &self.wanted.name);
        if self.wanted.symbol_kind != SymbolKind::Entity {
            return (all, false);
        }
        let is_same = |a: &Found, b: &Found| (a.0, &a.1.span) == (b.0, &b.1.span);
        let definitions: Vec<Found> = all
            .iter()
            .copied()
            .filter(|found| !matches!(found.1.role, OccurrenceKind::Use | OccurrenceKind::Reference))
            .collect();
        let meant = Self::meanings((0, &self.wanted), &definitions);
        let mut is_unsure = meant.len() > 1;
        all.retain(|&found| {
            let its = if let OccurrenceKind::Namesake(_) = found.1.role {
                vec![found]
            } else {
                Self::meanings(found, &definitions)
            };
            let is_kin = its.iter().any(|a| meant.iter().any(|b| is_same(a, b)));
            is_unsure |= is_kin && its.len() > 1;
            is_kin
        });
        (all, is_unsure)
    }

    pub fn references(&self, with_definitions: bool) -> Vec<Location> {
        let wanted =
            self.kin().0.into_iter().filter(|(_, own)| {
                with_definitions || matches!(own.role, OccurrenceKind::Use | OccurrenceKind::Reference)
            });
        wanted.filter_map(|found| self.location(found)).collect()
    }

    pub fn rename(&self, new: &str) -> Result<WorkspaceEdit, String> {
        let Occurrence { symbol_kind, name, .. } = &self.wanted;
        let is_definition = |found: &Found| matches!(found.1.role, OccurrenceKind::Definition(_));
        let (mut kin, is_unsure) = self.kin();
        let is_word = matches!(Expr::parse(new, 0), Ok(Expr::Name(word, _)) if word == new)
            && super::hover::built_in(new).is_none()
            && !CONSTANTS.iter().any(|(own, _)| *own == new);
        let is_plain = !new.is_empty() && !new.contains(|c: char| c.is_control() || "\"\\/[]#".contains(c));
        if !kin.iter().any(is_definition) {
            return Err(format!("`{name}` is not a name that this scene gives"));
        } else if !self.files.iter().all(|file| file.is_sound) {
            return Err("a syntax error may hide some of its uses, so mend that first".into());
        } else if is_unsure {
            return Err(format!("several entities are named `{name}`, and a path could mean any of them"));
        } else if !is_plain || *symbol_kind == SymbolKind::Var && !is_word {
            return Err(format!("no {} can be named `{new}`", symbol_kind.word()));
        } else if !self.all(*symbol_kind, new).is_empty() {
            return Err(format!("another {} is named `{new}`", symbol_kind.word()));
        }
        // Entities without a name are called after their model or prefab, so references to them follow.
        let entities = self.all(SymbolKind::Entity, name);
        let is_renamed = |found: &Found| kin.iter().any(|own| (own.0, &own.1.span) == (found.0, &found.1.span));
        let follows = |found: &&Found| {
            let is_use = *symbol_kind != SymbolKind::Entity
                && matches!(found.1.role, OccurrenceKind::Use | OccurrenceKind::Reference);
            is_use && Self::meanings(**found, &entities).first().is_some_and(is_renamed)
        };
        let followers: Vec<Found> = entities.iter().filter(follows).copied().collect();
        kin.extend(followers);
        let mut edit = WorkspaceEdit::default();
        for Location { uri, range } in kin.into_iter().filter_map(|found| self.location(found)) {
            edit.changes.get_or_insert_default().entry(uri).or_default().push(TextEdit::new(range, new.to_owned()));
        }
        Ok(edit)
    }
}
