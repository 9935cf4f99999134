//! Where the members of a file's model lie among its lines and its top-level declarations.
//!
//! A file whose language is not lowered has an empty model. Nothing here then finds a member, so a question about one
//! widens to its type.

use std::ops::RangeInclusive;

use nexus_syntax::model::{Expr, Model, SymbolId, SymbolKind};
use nexus_syntax::{DeclarationKind, Facts};

/// What the code in a line belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Enclosure {
    Member(SymbolId),
    Declaration(u32),
    TopLevel,
}

/// Whether a member has a full name by which it can be asked for, as one of a local class has not.
pub fn has_a_full_name(model: &Model, member: SymbolId) -> bool {
    let is_a_holder = |id: SymbolId| model[id].kind.has_members() || model[id].kind == SymbolKind::Namespace;
    let is_named = |id: SymbolId| !model.name(model[id].name).is_empty();
    // A literal goes by the name of the alias that it is written in, or of the variable whose whole value it is.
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

/// The members that have a full name, in the order of the source.
pub fn named_members(model: &Model) -> Vec<SymbolId> {
    let mut members: Vec<_> = model.symbols().filter(|&id| has_a_full_name(model, id)).collect();
    members.sort_by_key(|&id| model[id].line);
    members
}

/// The children of a symbol that have code in some lines. The Go methods of one type share an owner, wherever they lie.
fn overlapping(model: &Model, owner: Option<SymbolId>, lines: RangeInclusive<u32>) -> impl Iterator<Item = SymbolId> {
    let (first, last) = lines.into_inner();
    let overlaps = move |id: SymbolId| *model[id].lines().start() <= last && first <= *model[id].lines().end();
    let extends = move |id: SymbolId| model[id].kind == SymbolKind::Extension && model.children(Some(id)).any(overlaps);
    model.children(owner).filter(move |&id| overlaps(id) || extends(id))
}

/// The members of this name that some lines declare. Overloads are several. The name has no leading `#`.
pub fn members_in(model: &Model, name: &str, lines: &RangeInclusive<u32>) -> Vec<SymbolId> {
    let covering = |owner| overlapping(model, owner, lines.clone());
    let mut level: Vec<_> = covering(None).collect();
    while !level.is_empty() {
        let is_it =
            |&id: &SymbolId| model.name(model[id].name).trim_start_matches('#') == name && has_a_full_name(model, id);
        if level.iter().any(is_it) {
            level.retain(is_it);
            break;
        }
        level = level.into_iter().flat_map(|id| covering(Some(id))).collect();
    }
    level
}

/// The member that a top-level declaration is, as a method of Go or Rust is.
pub fn method_of(facts: &Facts, index: u32) -> Option<SymbolId> {
    let declaration = &facts.declarations[index as usize];
    let lines = (declaration.kind == DeclarationKind::Method).then_some(declaration.line..=declaration.line)?;
    members_in(&facts.model, last_name(&declaration.name), &lines).first().copied()
}

/// The member that someone means by a line: the one that it declares, or else the one whose code it is.
pub fn member_meant_by(facts: &Facts, line: u32) -> Option<SymbolId> {
    let model = &facts.model;
    if facts.declarations.iter().any(|it| it.line == line && it.kind != DeclarationKind::Method) {
        return None;
    }
    // A key of a literal in a function is that function's code.
    let is_code = |id: SymbolId| {
        let is_a_key = model[id].owner.is_some_and(|it| model[it].kind == SymbolKind::Class);
        is_a_key
            && model[id].kind == SymbolKind::Variable
            && model.lineage(id).any(|it| matches!(model[it].kind, SymbolKind::Function | SymbolKind::Constructor))
    };
    let declared = model.member_at(line).filter(|&id| model[id].line == line && !is_code(id));
    declared.or_else(|| outermost(model, line).into_iter().find(|&id| has_a_full_name(model, id)))
}

/// The symbols around a line that no more than types and modules hold.
fn outermost(model: &Model, line: u32) -> Vec<SymbolId> {
    let covering = |owner| overlapping(model, owner, line..=line);
    let (mut pending, mut found): (Vec<_>, _) = (covering(None).collect(), Vec::new());
    while let Some(id) = pending.pop() {
        let is_a_holder = model[id].kind.has_members() || model[id].kind == SymbolKind::Namespace;
        let mut inner: Vec<_> = covering(Some(id)).filter(|_| is_a_holder).collect();
        // A field may be declared by an assignment in a method.
        let runs = |&id: &SymbolId| matches!(model[id].kind, SymbolKind::Function | SymbolKind::Constructor);
        if inner.iter().any(runs) {
            inner.retain(runs);
        }
        if inner.is_empty() { found.push(id) } else { pending.extend(inner) }
    }
    found.sort_unstable();
    found
}

/// Several, where they share the line.
pub(crate) fn enclosures(facts: &Facts, line: u32) -> Vec<Enclosure> {
    let model = &facts.model;
    // A constructor shapes every instance, whoever made it.
    let enclosure = |id: SymbolId| match has_a_full_name(model, id) && model[id].kind != SymbolKind::Constructor {
        true => Enclosure::Member(id),
        false => declaration_around(facts, id),
    };
    let mut all: Vec<_> = outermost(model, line).into_iter().map(enclosure).collect();
    // A callback that a top-level statement passes is a symbol of no declaration, and so is one in an initialiser.
    if all.iter().any(|it| *it != Enclosure::TopLevel) {
        all.retain(|it| *it != Enclosure::TopLevel);
    } else {
        all = vec![Enclosure::TopLevel];
    }
    all
}

/// The nearest top-level declaration that is a symbol or holds it.
pub(super) fn declaration_around(facts: &Facts, symbol: SymbolId) -> Enclosure {
    let (model, declarations) = (&facts.model, || facts.declarations.iter().zip(0..));
    let declared = model.lineage(symbol).find_map(|id| {
        let (name, lines, is_top) = (model.name(model[id].name), model[id].lines(), model[id].owner.is_none());
        let within = || declarations().filter(|(it, _)| lines.contains(&it.line));
        let (_, index) = within()
            .find(|(it, _)| last_name(&it.name) == name)
            // A later overload lies apart from its declaration's line, and a default export may have no name.
            .or_else(|| declarations().find(|(it, _)| is_top && it.name == name))
            .or_else(|| within().find(|_| is_top))?;
        Some(index)
    });
    declared.map_or(Enclosure::TopLevel, Enclosure::Declaration)
}

/// `add` of `Cart.add` and of `Cart::add`.
pub fn last_name(symbol: &str) -> &str {
    symbol.rsplit(['.', ':']).next().unwrap_or(symbol)
}
