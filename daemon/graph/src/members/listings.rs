//! Which required members a literal, a pattern or a `match` leaves out.

use nexus_syntax::model::{Expr, ExprId, Flags, Model, Reference, SymbolId, SymbolKind};

use super::faults::member;
use super::types::{Def, Home, Type};
use super::{Member, Members};
use crate::{File, FileId};

/// The members that a [`LISTING`](nexus_syntax::model::LISTING) names, and whether it must name all that are required.
pub(crate) fn listed_names<'m>(model: &'m Model, listing: &Reference) -> (Vec<&'m str>, bool) {
    let Expr::Tuple(parts) = model[listing.expr] else { return (Vec::new(), false) };
    let members = &model[parts][1..];
    let name = |&id: &ExprId| match model[id] {
        Expr::Key(_, name) => Some(model.name(name)),
        _ => Some(model.spelling(id)?.trim_start_matches('.')),
    };
    let names: Vec<_> = members.iter().filter_map(name).collect();
    let must_be_complete = names.len() == members.len();
    (names, must_be_complete)
}

/// Whether a listing of the members of a type must name this one.
pub(crate) fn is_required(file: &File, id: SymbolId) -> bool {
    let model = &file.facts().model;
    let symbol = &model[id];
    let is_of_a_listed_kind = match (file.language.map(|language| language.linking), symbol.kind) {
        (None, _) => symbol.flags.has(Flags::ABSTRACT),
        (Some(nexus_syntax::Linking::Rust), SymbolKind::Variable) => !symbol.flags.has(Flags::STATIC),
        (_, kind) => kind == SymbolKind::Variant,
    };
    is_of_a_listed_kind && model.is_member(id) && !symbol.flags.has(Flags::OPTIONAL | Flags::GENERATED)
}

impl Members<'_> {
    /// The required members that a listing leaves out, for each type that it may be of.
    pub(crate) fn omitted_by(&self, file: FileId, listing: &Reference) -> Vec<Vec<Member>> {
        let Some(evaluator) = self.evaluator(file) else { return Vec::new() };
        let (home, model) = (Home::File(file), evaluator.model(Home::File(file)));
        let Expr::Tuple(parts) = model[listing.expr] else { return Vec::new() };
        let (value, (names, must_be_complete)) = (model[parts][0], listed_names(model, listing));
        evaluator.start_afresh();
        let ty = match evaluator.resolve_value(home, value).found.first() {
            Some(found) if evaluator.symbol(found.def).kind == SymbolKind::Variant => {
                evaluator.declared_type(found.def)
            }
            _ => evaluator.evaluate(home, value),
        };
        let omitted = |ty: &Type| {
            // A mapped type of the prelude, such as `Partial<Cart>`, changes which members are required.
            let (Type::Instance(def, _) | Type::This(def)) = *ty else { return None };
            let owners =
                evaluator.ancestry(&evaluator.this(def)).ancestors.into_iter().map(|ancestor| ancestor.bound.def);
            let owners = owners.take_while(|owner: &Def| owner.home != Home::Prelude);
            let members: Vec<_> = owners.flat_map(|owner| evaluator.children(owner)).filter_map(member).collect();
            let name = |it: Member| evaluator.name_of(Def { home: Home::File(it.file), symbol: it.symbol });
            let is_required = |it: &Member| is_required(&evaluator.graph[it.file], it.symbol);
            // A constant in a pattern may stand for any variant.
            let is_known = |listed: &&str| members.iter().any(|it| name(*it) == *listed && is_required(it));
            let omitted = members.iter().copied().filter(|it| is_required(it) && !names.contains(&name(*it)));
            (!must_be_complete || names.iter().all(is_known)).then(|| omitted.collect())
        };
        ty.alternatives().iter().filter_map(omitted).collect()
    }
}
