//! Whether a type has what its interfaces, traits and abstract bases ask for.

use nexus_syntax::model::{CONVERSION, Expr, ExprId, Flags, Reference, SymbolKind};

use super::evaluate::Evaluator;
use super::faults::member;
use super::types::{Bound, Def, Home, Type};
use super::{Member, Members};
use crate::FileId;
use crate::check::Breach;

pub(crate) struct Unfulfilled {
    pub line: u32,
    /// `None` for a type from outside the repository.
    pub ty: Option<Member>,
    /// The member that is asked for, or the one that overrides nothing.
    pub member: Member,
    pub breach: Breach,
    /// False if a base from outside may supply the member.
    pub is_certain: bool,
}

/// The supertypes that a type names, at any depth.
#[derive(Default)]
struct Bases {
    ours: Vec<Def>,
    /// Some base is from outside or computed, as `Partial<Cart>` is, so it may declare any member.
    may_declare_more: bool,
    /// That base may be a class, and so may supply any member too.
    may_supply_more: bool,
}

impl Members<'_> {
    /// Of the types that a file declares.
    pub(crate) fn unfulfilled_in(&self, file: FileId) -> Vec<Unfulfilled> {
        let Some(evaluator) = self.evaluator(file).filter(|it| !it.rules.implements_by_shape) else {
            return Vec::new();
        };
        let (home, model) = (Home::File(file), evaluator.model(Home::File(file)));
        let heirs = model.symbols().filter(|&id| model[id].kind.has_members()).map(|symbol| Def { home, symbol });
        heirs.flat_map(|heir| evaluator.unfulfilled_by(heir)).collect()
    }

    /// Where a shape is enough: of the values that a file gives as interfaces, directly or in calls of some functions.
    pub(crate) fn unfulfilled_at(&self, file: FileId, callees: &[&str]) -> Vec<Unfulfilled> {
        let Some(evaluator) = self.evaluator(file).filter(|it| it.rules.implements_by_shape) else { return Vec::new() };
        let (home, model) = (Home::File(file), evaluator.model(Home::File(file)));
        let mut found = Vec::new();
        for reference in callees.iter().chain([&CONVERSION]).flat_map(|name| model.references_named(name)) {
            for (value, wanted) in evaluator.conversions(home, reference) {
                found.extend(evaluator.misshapen(home, value, &wanted, reference.line));
            }
        }
        found
    }
}

impl<'g> Evaluator<'g> {
    fn unfulfilled_by(&self, heir: Def) -> Vec<Unfulfilled> {
        self.start_afresh();
        let (symbol, bases) = (self.symbol(heir), self.bases_of(heir));
        let is_impl = symbol.kind == SymbolKind::Extension;
        let namesakes = |owners: &[Def], of: Def| -> Vec<Def> {
            let members = owners.iter().flat_map(|&owner| self.members_of(owner));
            members.filter(|&def| self.name_of(def) == self.name_of(of)).collect()
        };
        let is_required = |def: &Def| self.symbol(*def).flags.has(Flags::ABSTRACT);
        let is_open = |def: &Def| self.symbol(*def).flags.has(Flags::OPEN);
        let suppliers = if is_impl { vec![heir] } else { [&[heir][..], &bases.ours].concat() };
        let is_concrete = symbol.kind != SymbolKind::Interface && !symbol.flags.has(Flags::ABSTRACT);
        let is_all_there = !bases.may_supply_more && !suppliers.iter().any(is_open) && !self.is_merged(heir);
        let are_bases_known = !bases.may_declare_more && !bases.ours.iter().any(is_open);
        let mut found = Vec::new();
        let mut add = |line, def, breach| {
            let is_certain = if breach == Breach::Stray { are_bases_known } else { is_all_there };
            let ty = member(heir);
            found.extend(member(def).map(|member| Unfulfilled { line, ty, member, breach, is_certain }));
        };

        let mut differing = Vec::new();
        let required = bases.ours.iter().flat_map(|&base| self.members_of(base)).filter(is_required);
        for required in required.filter(|&def| !self.is_on_every_value(self.name_of(def))) {
            let supplied: Vec<_> = namesakes(&suppliers, required).into_iter().filter(|it| !is_required(it)).collect();
            if supplied.iter().any(|&own| self.can_stand_for(heir, own, required)) {
                continue;
            }
            // An overload that is not marked as an override may be there for its own sake.
            let is_meant = |&own: &Def| !self.rules.has_overloads || self.is_stray(heir, own, &bases);
            match supplied.into_iter().filter(|&own| self.owner_of(own) == Some(heir)).find(is_meant) {
                Some(own) => {
                    differing.push(own);
                    add(self.symbol(own).line, required, Breach::Differs);
                }
                None if is_concrete => add(symbol.line, required, Breach::Lacks),
                None => {}
            }
        }
        if are_bases_known || !bases.ours.is_empty() {
            let strays =
                self.members_of(heir).filter(|own| !differing.contains(own) && self.is_stray(heir, *own, &bases));
            strays.for_each(|own| add(self.symbol(own).line, own, Breach::Stray));
        }
        found
    }

    /// Its named members and associated types.
    fn members_of(&self, owner: Def) -> impl Iterator<Item = Def> {
        let is_associated = move |def: Def| self.rules.has_extensions && self.symbol(def).kind == SymbolKind::Alias;
        let is_a_lowering_aid =
            |def: Def| self.symbol(def).flags.has(Flags::GENERATED) && self.name_of(def).starts_with("__");
        self.children(owner).filter(move |&def| {
            self.model(def.home).is_member(def.symbol) && !is_a_lowering_aid(def) || is_associated(def)
        })
    }

    fn is_stray(&self, heir: Def, own: Def, bases: &Bases) -> bool {
        let is_overridden = |base: Def| {
            self.name_of(base) == self.name_of(own)
                && (!self.rules.has_overloads || self.can_stand_for(heir, own, base))
        };
        self.symbol(own).flags.has(Flags::OVERRIDES)
            && !self.is_on_every_value(self.name_of(own))
            && !bases.ours.iter().flat_map(|&base| self.members_of(base)).any(is_overridden)
    }

    /// False only if the parameters of `own` certainly do not fit those of `base`.
    fn can_stand_for(&self, heir: Def, own: Def, base: Def) -> bool {
        let is_plain =
            |def: Def| self.symbol(def).kind == SymbolKind::Function && !self.symbol(def).flags.has(Flags::OPEN);
        if !is_plain(own) || !is_plain(base) {
            return !self.rules.has_overloads || self.symbol(own).kind == self.symbol(base).kind;
        }
        let flags = |def| self.children_of_kind(def, SymbolKind::Parameter).map(|it| self.symbol(it).flags);
        if self.rules.has_overloads {
            let env = self.owner_of(base).and_then(|owner| self.as_supertype(&self.this(heir), owner));
            env.is_none_or(|env| self.has_the_parameters_of(own, &Bound { def: base, env }))
        } else if self.rules.checks_arity {
            flags(own).count() == flags(base).count()
        } else {
            // Python does not look, and TypeScript lets a method ask for less than it is given.
            let demanded = flags(own).filter(|it| !it.has(Flags::OPTIONAL | Flags::VARIADIC)).count();
            self.rules.language.is_some()
                || flags(base).any(|it| it.has(Flags::VARIADIC))
                || demanded <= flags(base).count()
        }
    }

    /// In TypeScript, an interface of the same name adds its members to a class.
    fn is_merged(&self, def: Def) -> bool {
        let (model, symbol) = (self.model(def.home), self.symbol(def));
        let mut siblings = model.children(symbol.owner).filter(|&id| id != def.symbol && model[id].name == symbol.name);
        self.rules.language.is_none() && siblings.any(|id| model[id].kind == SymbolKind::Interface)
    }

    /// Whether all that a class has from outside the repository are interfaces, which bring next to no code.
    pub(super) fn inherits_only_our_code(&self, class: Def) -> bool {
        let bases = self.bases_of(class);
        let is_open = |def: &Def| self.symbol(*def).flags.has(Flags::OPEN);
        self.rules.has_one_base
            && class.home != Home::Prelude
            && self.symbol(class).kind == SymbolKind::Class
            && !bases.may_supply_more
            && !self.is_merged(class)
            && !bases.ours.iter().chain([&class]).any(is_open)
    }

    fn bases_of(&self, heir: Def) -> Bases {
        let (mut bases, mut pending) = (Bases::default(), vec![heir]);
        while let Some(def) = pending.pop() {
            let (model, symbol) = (self.model(def.home), self.symbol(def));
            for (position, &supertype) in model[symbol.supertypes].iter().enumerate() {
                match self.resolve(def.home, model.head(supertype), true).found[..] {
                    [Bound { def: base, .. }]
                        if base.home == Home::Prelude && self.name_of(base) == self.rules.top_type => {}
                    [Bound { def: base, .. }] if base.home != Home::Prelude && self.symbol(base).kind.has_members() => {
                        if base != heir && !bases.ours.contains(&base) {
                            bases.ours.push(base);
                            // Each supertrait has an `impl` of its own.
                            pending.extend((!self.rules.has_extensions).then_some(base));
                        }
                    }
                    _ => {
                        bases.may_declare_more = true;
                        bases.may_supply_more |= symbol.kind == SymbolKind::Class
                            && !symbol.flags.has(Flags::BASELESS)
                            && (position == 0 || !self.rules.has_one_base);
                    }
                }
            }
        }
        bases
    }

    /// The values that a reference hands over, each with the type that is wanted of it.
    fn conversions(&self, home: Home, reference: &Reference) -> Vec<(ExprId, Type<'g>)> {
        let model = self.model(home);
        if let Expr::Tuple(pair) = model[reference.expr] {
            self.start_afresh();
            return vec![(model[pair][0], self.evaluate(home, model[pair][1]))];
        }
        let (resolution, Some(call)) = self.meaning_of(home, reference) else { return Vec::new() };
        let [callee] = &resolution.found[..] else { return Vec::new() };
        let (pairs, _) = self.pair(callee.def, &call);
        pairs.into_iter().map(|(value, parameter)| (value, self.declared_type(parameter))).collect()
    }

    /// The first member of the interface `wanted` that a value is certainly without, or else all that it may be without.
    fn misshapen(&self, home: Home, value: ExprId, wanted: &Type<'g>, line: u32) -> Vec<Unfulfilled> {
        let Type::Instance(interface, env) = wanted else { return Vec::new() };
        if self.symbol(*interface).kind != SymbolKind::Interface || !env.is_empty() {
            return Vec::new();
        }
        let given = self.evaluate(home, value);
        let ty = match given {
            Type::Instance(ty, _) | Type::This(ty) if ty.home != Home::Prelude => member(ty),
            Type::Outside(..) => None,
            _ => return Vec::new(),
        };
        let unfulfilled = |required: Bound<'g>| {
            let own = self.look_up(&given, self.name_of(required.def));
            let is_other = |own: &Bound<'g>| {
                !self.has_the_parameters_of(own.def, &required) || !self.has_the_result_of(own.def, &required)
            };
            let breach = if own.found.is_empty() { Breach::Lacks } else { Breach::Differs };
            let is_certain = !own.found.is_empty() || own.is_absent() && !own.is_open;
            let member = member(required.def).filter(|_| own.found.iter().all(is_other))?;
            Some(Unfulfilled { line, ty, member, breach, is_certain })
        };
        let mut found: Vec<_> = self.required_members(*interface).into_iter().filter_map(unfulfilled).collect();
        match found.iter().position(|it| it.is_certain) {
            Some(at) => vec![found.swap_remove(at)],
            None => found,
        }
    }
}
