//! Checks that a type has the members that its interfaces, traits and abstract base classes require.

use nexus_syntax::model::{CONVERSION, Expr, ExprId, Flags, Reference, SymbolKind};

use super::evaluate::Evaluator;
use super::types::{BoundDef, Def, Source, Type};
use super::validity::member;
use super::{Member, Members};
use crate::FileId;
use crate::check::Breach;

/// One way in which a type fails to conform to a supertype.
pub(crate) struct Violation {
    pub line: u32,
    /// The type that does not conform, or `None` if it is declared outside the repository.
    pub ty: Option<Member>,
    /// The required member, or the type's own member if that overrides nothing.
    pub member: Member,
    pub breach: Breach,
    /// False if an external base type may supply or declare the member.
    pub is_certain: bool,
}

/// The direct and indirect supertypes that a type declares.
#[derive(Default)]
struct Bases {
    in_repo: Vec<Def>,
    /// Whether some base is external or computed, like `Partial<Cart>`, and so may declare any member.
    may_declare_more: bool,
    /// Whether such a base may be a class, and so may also implement any member.
    may_supply_more: bool,
}

impl Members<'_> {
    /// Checks each type that `file` declares against the supertypes that it names.
    pub(crate) fn violations_in_types(&self, file: FileId) -> Vec<Violation> {
        let Some(evaluator) = self.evaluator(file).filter(|evaluator| !evaluator.rules.has_implicit_interfaces) else {
            return Vec::new();
        };
        let (source, model) = (Source::File(file), evaluator.model(Source::File(file)));
        let subtypes = model.symbols().filter(|&id| model[id].kind.has_members()).map(|symbol| Def { source, symbol });
        subtypes.flat_map(|subtype| evaluator.violations_of(subtype)).collect()
    }

    /// Checks the values that a Go file uses as interfaces: in assignments and conversions, and as arguments to
    /// `callees`.
    pub(crate) fn violations_in_conversions(&self, file: FileId, callees: &[&str]) -> Vec<Violation> {
        let Some(evaluator) = self.evaluator(file).filter(|evaluator| evaluator.rules.has_implicit_interfaces) else {
            return Vec::new();
        };
        let (source, model) = (Source::File(file), evaluator.model(Source::File(file)));
        let mut found = Vec::new();
        for reference in callees.iter().chain([&CONVERSION]).flat_map(|name| model.references_named(name)) {
            for (value, wanted) in evaluator.conversions(source, reference) {
                found.extend(evaluator.interface_violations(source, value, &wanted, reference.line));
            }
        }
        found
    }
}

impl<'g> Evaluator<'g> {
    fn violations_of(&self, subtype: Def) -> Vec<Violation> {
        self.reset_step_budget();
        let (symbol, bases) = (self.symbol(subtype), self.bases_of(subtype));
        let is_impl = symbol.kind == SymbolKind::Extension;
        let same_name = |owners: &[Def], of: Def| -> Vec<Def> {
            let members = owners.iter().flat_map(|&owner| self.members_of(owner));
            members.filter(|&def| self.name_of(def) == self.name_of(of)).collect()
        };
        let is_required = |def: &Def| self.symbol(*def).flags.has(Flags::ABSTRACT);
        let is_open = |def: &Def| self.symbol(*def).flags.has(Flags::OPEN);
        let suppliers = if is_impl { vec![subtype] } else { [&[subtype][..], &bases.in_repo].concat() };
        let is_concrete = symbol.kind != SymbolKind::Interface && !symbol.flags.has(Flags::ABSTRACT);
        let is_all_there = !bases.may_supply_more && !suppliers.iter().any(is_open) && !self.is_merged(subtype);
        let are_bases_known = !bases.may_declare_more && !bases.in_repo.iter().any(is_open);
        let mut found = Vec::new();
        let mut add = |line, def, breach| {
            let is_certain = if breach == Breach::Stray { are_bases_known } else { is_all_there };
            let ty = member(subtype);
            found.extend(member(def).map(|member| Violation { line, ty, member, breach, is_certain }));
        };

        let mut differing = Vec::new();
        let required = bases.in_repo.iter().flat_map(|&base| self.members_of(base)).filter(is_required);
        for required in required.filter(|&def| !self.is_on_root_type(self.name_of(def))) {
            let supplied: Vec<_> =
                same_name(&suppliers, required).into_iter().filter(|def| !is_required(def)).collect();
            if supplied.iter().any(|&own| self.can_implement(subtype, own, required)) {
                continue;
            }
            // An overload without an override marker may be unrelated to the required method.
            let is_meant = |&own: &Def| !self.rules.has_overloads || self.overrides_nothing(subtype, own, &bases);
            match supplied.into_iter().filter(|&own| self.owner_of(own) == Some(subtype)).find(is_meant) {
                Some(own) => {
                    differing.push(own);
                    add(self.symbol(own).line, required, Breach::Differs);
                }
                None if is_concrete => add(symbol.line, required, Breach::Lacks),
                None => {}
            }
        }
        if are_bases_known || !bases.in_repo.is_empty() {
            let invalid_overrides = self
                .members_of(subtype)
                .filter(|own| !differing.contains(own) && self.overrides_nothing(subtype, *own, &bases));
            invalid_overrides.for_each(|own| add(self.symbol(own).line, own, Breach::Stray));
        }
        found
    }

    /// Returns the members and associated types of `owner`, without the synthetic `__` members.
    fn members_of(&self, owner: Def) -> impl Iterator<Item = Def> {
        let is_associated = move |def: Def| self.rules.has_extensions && self.symbol(def).kind == SymbolKind::Alias;
        let is_synthetic =
            |def: Def| self.symbol(def).flags.has(Flags::GENERATED) && self.name_of(def).starts_with("__");
        self.children(owner).filter(move |&def| {
            self.model(def.source).is_member(def.symbol) && !is_synthetic(def) || is_associated(def)
        })
    }

    /// Whether `own` is marked as an override although no supertype has such a member.
    fn overrides_nothing(&self, subtype: Def, own: Def, bases: &Bases) -> bool {
        let is_overridden = |base: Def| {
            self.name_of(base) == self.name_of(own)
                && (!self.rules.has_overloads || self.can_implement(subtype, own, base))
        };
        self.symbol(own).flags.has(Flags::OVERRIDES)
            && !self.is_on_root_type(self.name_of(own))
            && !bases.in_repo.iter().flat_map(|&base| self.members_of(base)).any(is_overridden)
    }

    /// Whether `own` may implement `base`. False means that the parameters certainly do not fit.
    fn can_implement(&self, subtype: Def, own: Def, base: Def) -> bool {
        let is_plain =
            |def: Def| self.symbol(def).kind == SymbolKind::Function && !self.symbol(def).flags.has(Flags::OPEN);
        if !is_plain(own) || !is_plain(base) {
            return !self.rules.has_overloads || self.symbol(own).kind == self.symbol(base).kind;
        }
        let flags =
            |def| self.children_of_kind(def, SymbolKind::Parameter).map(|parameter| self.symbol(parameter).flags);
        if self.rules.has_overloads {
            let env = self.owner_of(base).and_then(|owner| self.as_supertype(&self.this(subtype), owner));
            env.is_none_or(|env| self.has_the_parameters_of(own, &BoundDef { def: base, env }))
        } else if self.rules.checks_arity {
            flags(own).count() == flags(base).count()
        } else {
            // Python does not check overrides. TypeScript lets an override require fewer parameters.
            let demanded = flags(own).filter(|flags| !flags.has(Flags::OPTIONAL | Flags::VARIADIC)).count();
            self.rules.language.is_some()
                || flags(base).any(|flags| flags.has(Flags::VARIADIC))
                || demanded <= flags(base).count()
        }
    }

    /// Whether a TypeScript interface of the same name merges its members into this class.
    fn is_merged(&self, def: Def) -> bool {
        let (model, symbol) = (self.model(def.source), self.symbol(def));
        let mut siblings = model.children(symbol.owner).filter(|&id| id != def.symbol && model[id].name == symbol.name);
        self.rules.language.is_none() && siblings.any(|id| model[id].kind == SymbolKind::Interface)
    }

    /// Whether every external supertype of a class is an interface. Interfaces supply almost no code.
    pub(super) fn inherits_only_repo_code(&self, class: Def) -> bool {
        let bases = self.bases_of(class);
        let is_open = |def: &Def| self.symbol(*def).flags.has(Flags::OPEN);
        self.rules.has_one_base
            && class.source != Source::Prelude
            && self.symbol(class).kind == SymbolKind::Class
            && !bases.may_supply_more
            && !self.is_merged(class)
            && !bases.in_repo.iter().chain([&class]).any(is_open)
    }

    fn bases_of(&self, subtype: Def) -> Bases {
        let (mut bases, mut pending) = (Bases::default(), vec![subtype]);
        while let Some(def) = pending.pop() {
            let (model, symbol) = (self.model(def.source), self.symbol(def));
            for (position, &supertype) in model[symbol.supertypes].iter().enumerate() {
                match self.resolve(def.source, model.head(supertype), true).found[..] {
                    [BoundDef { def: base, .. }]
                        if base.source == Source::Prelude && self.name_of(base) == self.rules.root_type => {}
                    [BoundDef { def: base, .. }]
                        if base.source != Source::Prelude && self.symbol(base).kind.has_members() =>
                    {
                        if base != subtype && !bases.in_repo.contains(&base) {
                            bases.in_repo.push(base);
                            // In Rust each supertrait has its own `impl`, which is checked separately.
                            if !self.rules.has_extensions {
                                pending.push(base);
                            }
                        }
                    }
                    _ => {
                        bases.may_declare_more = true;
                        bases.may_supply_more |= symbol.kind == SymbolKind::Class
                            && !symbol.flags.has(Flags::NO_SUPERCLASS)
                            && (position == 0 || !self.rules.has_one_base);
                    }
                }
            }
        }
        bases
    }

    /// Returns the values that a call or conversion passes, each with the type that is expected for it.
    fn conversions(&self, source: Source, reference: &Reference) -> Vec<(ExprId, Type<'g>)> {
        let model = self.model(source);
        if let Expr::Tuple(match_arguments) = model[reference.expr] {
            self.reset_step_budget();
            return vec![(model[match_arguments][0], self.evaluate(source, model[match_arguments][1]))];
        }
        let (resolution, Some(call)) = self.resolve_reference(source, reference) else { return Vec::new() };
        let [callee] = &resolution.found[..] else { return Vec::new() };
        let (pairs, _) = self.match_arguments(callee.def, &call);
        pairs.into_iter().map(|(value, parameter)| (value, self.declared_type(parameter))).collect()
    }

    /// Checks a value against the interface `wanted`. Returns the first certain violation, or else all possible ones.
    fn interface_violations(&self, source: Source, value: ExprId, wanted: &Type<'g>, line: u32) -> Vec<Violation> {
        let Type::Instance(interface, env) = wanted else { return Vec::new() };
        if self.symbol(*interface).kind != SymbolKind::Interface || !env.is_empty() {
            return Vec::new();
        }
        let given = self.evaluate(source, value);
        let ty = match given {
            Type::Instance(ty, _) | Type::This(ty) if ty.source != Source::Prelude => member(ty),
            Type::External(..) => None,
            _ => return Vec::new(),
        };
        let violations = |required: BoundDef<'g>| {
            let own = self.look_up(&given, self.name_of(required.def));
            let is_other = |own: &BoundDef<'g>| {
                !self.has_the_parameters_of(own.def, &required) || !self.has_the_result_of(own.def, &required)
            };
            let breach = if own.found.is_empty() { Breach::Lacks } else { Breach::Differs };
            let is_certain = !own.found.is_empty() || own.is_absent() && !own.is_uncertain;
            let member = member(required.def).filter(|_| own.found.iter().all(is_other))?;
            Some(Violation { line, ty, member, breach, is_certain })
        };
        let mut found: Vec<_> = self.required_members(*interface).into_iter().filter_map(violations).collect();
        match found.iter().position(|violation| violation.is_certain) {
            Some(at) => vec![found.swap_remove(at)],
            None => found,
        }
    }
}
