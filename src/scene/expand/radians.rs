//! Warnings for angles that seem to be in radians.

use super::{Project, SymbolTable};
use crate::diagnostic::Diagnostic;
use crate::scene::AngleTerm;
use crate::scene::expr::Expr;

const MAX_WARNINGS: usize = 20;
/// How many vars are followed, one into the next, in search of π.
const MAX_DEPTH: u32 = 3;

pub fn radians(project: &Project) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for scene in project.scenes() {
        let symbols = std::cell::LazyCell::new(|| SymbolTable::new(project, scene));
        for member in project.members(scene) {
            let document = &project.files[member].document;
            let in_head =
                project.files[member].head.angle_terms.iter().map(|term| (term, document.head_span(&term.span)));
            let slices = if member == scene { &document.slices[..] } else { &[] };
            let in_list = slices.iter().flat_map(|slice| {
                let in_file = |term: &AngleTerm| slice.span.start + term.span.start..slice.span.start + term.span.end;
                slice.entity.composition().angle_terms.iter().map(move |term| (term, in_file(term)))
            });
            let found = in_head.chain(in_list).filter(|(term, _)| holds_pi(&term.expr, &symbols, MAX_DEPTH));
            for (_, span) in found.take(MAX_WARNINGS) {
                let warning =
                    Diagnostic::warning("this looks like radians, but angles are in degrees, for `sin` and `cos` too");
                warnings.push(warning.help("a whole turn is `360`, not `2 * pi`").at(document.source.place(span)));
            }
        }
    }
    warnings
}

fn holds_pi(term: &Expr, symbols: &SymbolTable, depth: u32) -> bool {
    let Expr::Name(name, _) = term else { return true };
    let Some(var) = symbols.vars.get(name.as_str()) else { return name == "pi" };
    let mut found = false;
    if depth > 0 {
        var.expr.angle_terms(true, &mut |inner| found = found || holds_pi(inner, symbols, depth - 1));
    }
    found
}
