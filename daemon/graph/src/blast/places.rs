//! Maps between a file's lines, its top-level declarations and the members in its model.
//!
//! Some languages have no model. No member is found in their files, so a query about a member falls back to its type.

use std::ops::RangeInclusive;

use nexus_syntax::model::{Expr, Model, SymbolId, SymbolKind};
use nexus_syntax::{DeclarationKind, Facts};

/// The member or declaration that contains a line of code.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Enclosure {
    Member(SymbolId),
    Declaration(u32),
    TopLevel,
}

/// Whether a member has a name such as `Cart.add` by which a user can ask for it. A member of a local class has none.
pub fn has_a_full_name(model: &Model, member: SymbolId) -> bool {
    let is_a_holder = |id: SymbolId| model[id].kind.has_members() || model[id].kind == SymbolKind::Namespace;
    let is_named = |id: SymbolId| !model.name(model[id].name).is_empty();
    // A literal takes the name of the type alias that contains it, or of the variable that it initialises.
    let is_named_by = |holder: SymbolId, literal: SymbolId| match model[holder].kind {
        SymbolKind::Alias => model[literal].kind == SymbolKind::Interface,
        SymbolKind::Variable => {
            model[holder].owner.is_none() && model[model.head(model[holder].ty)] == Expr::Symbol(literal)
        }
        _ => false,
    };
    let Some(owner) = model[member].owner.filter(|_| model.is_member(member)) else { return false };
    let borrows_a_name = !is_named(owner) && model[owner].owner.is_some_and(|holder| is_named_by(holder, owner));
    model.lineage(owner).skip(if borrows_a_name { 2 } else { 0 }).all(|id| is_a_holder(id) && is_named(id))
}

/// Returns the members that have a full name, in source order.
pub fn named_members(model: &Model) -> Vec<SymbolId> {
    let mut members: Vec<_> = model.symbols().filter(|&id| has_a_full_name(model, id)).collect();
    members.sort_by_key(|&id| model[id].line);
    members
}

/// Returns the children of `owner` that overlap `lines`. An extension counts if any of its members overlaps, because
/// the Go methods of a type share one extension wherever they are declared.
fn overlapping(model: &Model, owner: Option<SymbolId>, lines: RangeInclusive<u32>) -> impl Iterator<Item = SymbolId> {
    let (first, last) = lines.into_inner();
    let overlaps = move |id: SymbolId| *model[id].lines().start() <= last && first <= *model[id].lines().end();
    let extends = move |id: SymbolId| model[id].kind == SymbolKind::Extension && model.children(Some(id)).any(overlaps);
    model.children(owner).filter(move |&id| overlaps(id) || extends(id))
}

/// Returns the members called `name` that are declared in `lines`, one for each overload. Pass the name without `#`.
pub fn members_in(model: &Model, name: &str, lines: &RangeInclusive<u32>) -> Vec<SymbolId> {
    let covering = |owner| overlapping(model, owner, lines.clone());
    let mut level: Vec<_> = covering(None).collect();
    while !level.is_empty() {
        let is_match =
            |&id: &SymbolId| model.name(model[id].name).trim_start_matches('#') == name && has_a_full_name(model, id);
        if level.iter().any(is_match) {
            level.retain(is_match);
            break;
        }
        level = level.into_iter().flat_map(|id| covering(Some(id))).collect();
    }
    level
}

/// If a top-level declaration is a Go or Rust method, returns its symbol in the model.
pub fn method_of(facts: &Facts, index: u32) -> Option<SymbolId> {
    let declaration = &facts.declarations[index as usize];
    let lines = (declaration.kind == DeclarationKind::Method).then_some(declaration.line..=declaration.line)?;
    members_in(&facts.model, last_name(&declaration.name), &lines).first().copied()
}

/// Returns the member that a user means by a line number: the one declared on it, or else the one that contains it.
pub fn member_meant_by(facts: &Facts, line: u32) -> Option<SymbolId> {
    let model = &facts.model;
    if facts
        .declarations
        .iter()
        .any(|declaration| declaration.line == line && declaration.kind != DeclarationKind::Method)
    {
        return None;
    }
    // A key of an object literal inside a function counts as part of that function.
    let is_code = |id: SymbolId| {
        let is_a_key = model[id].owner.is_some_and(|owner| model[owner].kind == SymbolKind::Class);
        is_a_key
            && model[id].kind == SymbolKind::Variable
            && model
                .lineage(id)
                .any(|outer| matches!(model[outer].kind, SymbolKind::Function | SymbolKind::Constructor))
    };
    let declared = model.member_at(line).filter(|&id| model[id].line == line && !is_code(id));
    declared.or_else(|| outermost(model, line).into_iter().find(|&id| has_a_full_name(model, id)))
}

/// Returns the symbols that contain `line`, descending through types and namespaces but not into functions.
fn outermost(model: &Model, line: u32) -> Vec<SymbolId> {
    let covering = |owner| overlapping(model, owner, line..=line);
    let (mut pending, mut found): (Vec<_>, _) = (covering(None).collect(), Vec::new());
    while let Some(id) = pending.pop() {
        let is_a_holder = model[id].kind.has_members() || model[id].kind == SymbolKind::Namespace;
        let mut inner: Vec<_> = covering(Some(id)).filter(|_| is_a_holder).collect();
        // Prefer the method to a field that is declared by an assignment inside it.
        let runs = |&id: &SymbolId| matches!(model[id].kind, SymbolKind::Function | SymbolKind::Constructor);
        if inner.iter().any(runs) {
            inner.retain(runs);
        }
        if inner.is_empty() { found.push(id) } else { pending.extend(inner) }
    }
    found.sort_unstable();
    found
}

/// Returns the members or declarations that contain `line`. There are several if they share the line.
pub(crate) fn enclosures(facts: &Facts, line: u32) -> Vec<Enclosure> {
    let model = &facts.model;
    // A constructor affects every instance, so code in it counts as part of the whole type.
    let enclosure = |id: SymbolId| match has_a_full_name(model, id) && model[id].kind != SymbolKind::Constructor {
        true => Enclosure::Member(id),
        false => declaration_around(facts, id),
    };
    let mut all: Vec<_> = outermost(model, line).into_iter().map(enclosure).collect();
    // A callback in an initialiser can show up as top-level code. Prefer any declaration on the same line.
    if all.iter().any(|enclosure| *enclosure != Enclosure::TopLevel) {
        all.retain(|enclosure| *enclosure != Enclosure::TopLevel);
    } else {
        all = vec![Enclosure::TopLevel];
    }
    all
}

/// Returns the nearest top-level declaration that is `symbol` or contains it.
pub(super) fn declaration_around(facts: &Facts, symbol: SymbolId) -> Enclosure {
    let (model, declarations) = (&facts.model, || facts.declarations.iter().zip(0..));
    let declared = model.lineage(symbol).find_map(|id| {
        let (name, lines, is_top) = (model.name(model[id].name), model[id].lines(), model[id].owner.is_none());
        let within = || declarations().filter(|(declaration, _)| lines.contains(&declaration.line));
        let (_, index) = within()
            .find(|(declaration, _)| last_name(&declaration.name) == name)
            // A later overload does not include its declaration's line, and a default export may have no name.
            .or_else(|| declarations().find(|(declaration, _)| is_top && declaration.name == name))
            .or_else(|| within().find(|_| is_top))?;
        Some(index)
    });
    declared.map_or(Enclosure::TopLevel, Enclosure::Declaration)
}

/// Returns the unqualified name: `add` for both `Cart.add` and `Cart::add`.
pub fn last_name(symbol: &str) -> &str {
    symbol.rsplit(['.', ':']).next().unwrap_or(symbol)
}
