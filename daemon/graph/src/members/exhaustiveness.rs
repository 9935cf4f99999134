//! Finds the required members that a listing leaves out.
//!
//! A listing is code that names the members of a type one by one: a literal, a pattern or a `match`.

use nexus_syntax::model::{Expr, ExprId, Flags, Model, Reference, SymbolId, SymbolKind};

use super::types::{Def, Source, Type};
use super::validity::member;
use super::{Member, Members};
use crate::{File, FileId};

/// Returns the member names in a [`LISTING`](nexus_syntax::model::LISTING), and whether it must be exhaustive.
pub(crate) fn listed_names<'m>(model: &'m Model, listing: &Reference) -> (Vec<&'m str>, bool) {
    let Expr::Tuple(parts) = model[listing.expr] else { return (Vec::new(), false) };
    let members = &model[parts][1..];
    let name = |&id: &ExprId| match model[id] {
        Expr::Key(_, name) => Some(model.name(name)),
        _ => Some(model.written_name(id)?.trim_start_matches('.')),
    };
    let names: Vec<_> = members.iter().filter_map(name).collect();
    let must_be_complete = names.len() == members.len();
    (names, must_be_complete)
}

/// Whether an exhaustive literal, pattern or `match` must name this member.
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
    /// Returns the required members that a listing leaves out, with one list for each type that its value may have.
    pub(crate) fn omitted_by(&self, file: FileId, listing: &Reference) -> Vec<Vec<Member>> {
        let Some(evaluator) = self.evaluator(file) else { return Vec::new() };
        let (source, model) = (Source::File(file), evaluator.model(Source::File(file)));
        let Expr::Tuple(parts) = model[listing.expr] else { return Vec::new() };
        let (value, (names, must_be_complete)) = (model[parts][0], listed_names(model, listing));
        evaluator.reset_step_budget();
        let ty = match evaluator.resolve_value(source, value).found.first() {
            Some(found) if evaluator.symbol(found.def).kind == SymbolKind::Variant => {
                evaluator.declared_type(found.def)
            }
            _ => evaluator.evaluate(source, value),
        };
        let omitted = |ty: &Type| {
            // A mapped type of the prelude, such as `Partial<Cart>`, changes which members are required.
            let (Type::Instance(def, _) | Type::This(def)) = *ty else { return None };
            let owners =
                evaluator.ancestry(&evaluator.this(def)).ancestors.into_iter().map(|ancestor| ancestor.bound.def);
            let owners = owners.take_while(|owner: &Def| owner.source != Source::Prelude);
            let members: Vec<_> = owners.flat_map(|owner| evaluator.children(owner)).filter_map(member).collect();
            let name =
                |member: Member| evaluator.name_of(Def { source: Source::File(member.file), symbol: member.symbol });
            let is_required = |member: &Member| is_required(&evaluator.graph[member.file], member.symbol);
            // An unknown name in a pattern may be a constant, which can stand for any variant.
            let is_known = |listed: &&str| members.iter().any(|member| name(*member) == *listed && is_required(member));
            let omitted =
                members.iter().copied().filter(|member| is_required(member) && !names.contains(&name(*member)));
            (!must_be_complete || names.iter().all(is_known)).then(|| omitted.collect())
        };
        ty.alternatives().iter().filter_map(omitted).collect()
    }
}
