//! Finds the extension blocks of a type, and decides which members override or implement which.

use nexus_syntax::model::{Flags, SymbolKind};
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::evaluate::Evaluator;
use super::languages::Order;
use super::types::{BoundDef, Def, Env, Source, Type};

/// How a member relates to another member of the same name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    /// The member overrides or implements the other.
    Implements,
    /// The member's type has all members of the other's interface, but nothing shows that it is ever used as one.
    MatchesStructurally,
    Unrelated,
}

impl<'g> Evaluator<'g> {
    fn extensions_named(&self, name: &str) -> &[Def] {
        let index = || {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for source in self.files().map(|(file, _)| Source::File(file)).chain([Source::Prelude]) {
                let model = self.model(source);
                for symbol in model.symbols().filter(|&symbol| model[symbol].kind == SymbolKind::Extension) {
                    index.entry(model.name(model[symbol].name)).or_default().push(Def { source, symbol });
                }
            }
            // A type's own methods hide those of its traits.
            index.values_mut().for_each(|all| all.sort_by_key(|&def| self.implements_a_trait(def)));
            index
        };
        self.extensions.get_or_init(index).get(name).map_or(&[], Vec::as_slice)
    }

    /// Adds the extension blocks of the type `name` to `ancestry`. At distance 0 it also adds the blanket
    /// implementations, such as `impl<T: Display> Trait for T`.
    pub fn add_extensions(
        &self,
        this: &Type<'g>,
        ty: &Type<'g>,
        name: &str,
        distance: u32,
        ancestry: &mut Ancestry<'g>,
    ) {
        if !self.rules.has_extensions {
            return;
        }
        let add = |def: Def, distance, ancestry: &mut Ancestry<'g>| {
            let mut env = Vec::new();
            match self.declared_type(def) {
                Type::Parameter(any) => env.push((Some(any), ty.clone())),
                extended => self.unify(&extended, ty, &mut env),
            }
            // An external trait adds none of the repository's members, so it must not make the lookup uncertain.
            let bases = (ancestry.has_external_base, ancestry.has_unknown_base);
            self.add_ancestor(this, BoundDef { def, env: Env::default().with(env) }, ty, distance, ancestry);
            (ancestry.has_external_base, ancestry.has_unknown_base) = bases;
        };
        for &def in self.extensions_named(name).iter().filter(|_| !name.is_empty()) {
            let extended = self.declared_type(def);
            if extended.alternatives().iter().any(|candidate| self.is_same_nominal_type(candidate, ty))
                && self.may_meet_bounds(&extended, ty)
            {
                add(def, distance, ancestry);
            }
        }
        if distance > 0 {
            return;
        }
        for &def in self.extensions_named("") {
            let Type::Parameter(parameter) = self.declared_type(def) else { continue };
            if self.meets_bounds(ty, ancestry, parameter) {
                add(def, BLANKET_DISTANCE, ancestry);
            }
        }
    }

    /// Whether a type is known to meet the bounds of a type parameter. External bounds such as `Send` are mostly met
    /// implicitly, so they are checked only if there are no other bounds.
    fn meets_bounds(&self, ty: &Type<'g>, ancestry: &Ancestry<'g>, parameter: Def) -> bool {
        let bounds_of = |def: Def| self.supertypes(def);
        let (outside, others): (Vec<_>, Vec<_>) =
            bounds_of(parameter).partition(|bound| matches!(bound, Type::External(..)));
        let owners = || ancestry.ancestors.iter().map(|ancestor| ancestor.bound.def);
        let is_stated = |wanted: &Type<'g>| {
            let own = if let Type::Parameter(def) = ty { Some(*def) } else { None };
            owners().chain(own).flat_map(bounds_of).any(|stated| self.is_same_nominal_type(&stated, wanted))
        };
        let is_met = |bound: &Type| matches!(bound, Type::Instance(wanted, _) if owners().any(|def| def == *wanted));
        if others.is_empty() { outside.is_empty() || outside.iter().any(is_stated) } else { others.iter().all(is_met) }
    }

    /// Whether an `impl` for a standard container may apply to `ty`. For example, `impl<S: Sink> Sink for Box<S>` must
    /// not apply to a box of another type, whose own methods it would hide.
    fn may_meet_bounds(&self, extended: &Type<'g>, ty: &Type<'g>) -> bool {
        let (Type::Instance(Def { source: Source::Prelude, .. }, wanted), Type::Instance(_, given)) = (extended, ty)
        else {
            return true;
        };
        wanted.arguments().iter().all(|(key, wanted)| match (wanted, given.get(*key)) {
            (Type::Parameter(parameter), Some(given @ Type::Instance(..))) => {
                self.supertypes(*parameter).all(|bound| match bound {
                    Type::Instance(bound, _) if bound.source != Source::Prelude => {
                        self.as_supertype(given, bound).is_some()
                    }
                    _ => true,
                })
            }
            (Type::Instance(wanted, _), _) if self.symbol(*wanted).kind == SymbolKind::Interface => true,
            (_, given) => given.is_none_or(|given| may_be_the_same(wanted, given)),
        })
    }

    /// Whether a trait with a member `name` is implemented for an external type. A receiver of such a type often has no
    /// known type name, so lookup cannot find the `impl`.
    pub fn is_added_to_external_types(&self, name: &str) -> bool {
        let symbols_near = |name| {
            let sources = self.files_mentioning(name).into_iter().map(|(file, _)| Source::File(file));
            sources.flat_map(|source| self.model(source).symbols().map(move |symbol| Def { source, symbol }))
        };
        let is_added = |owner: Def| {
            let is_of_the_trait =
                |block| self.supertypes(block).any(|ty| matches!(ty, Type::Instance(def, _) if def == owner));
            let is_for_external_type = |block| {
                let extended = self.declared_type(block);
                matches!(
                    extended,
                    Type::External(..) | Type::Parameter(_) | Type::Instance(Def { source: Source::Prelude, .. }, _)
                )
            };
            // An `impl` that imports the trait under another name still mentions the member's name.
            let mut blocks = symbols_near(self.name_of(owner)).chain(symbols_near(name));
            blocks.any(|block| self.implements_a_trait(block) && is_of_the_trait(block) && is_for_external_type(block))
        };
        let owners =
            || symbols_near(name).filter(|&def| self.name_of(def) == name).filter_map(|def| self.owner_of(def));
        self.rules.has_extensions
            && owners().filter(|&def| self.symbol(def).kind == SymbolKind::Interface).any(is_added)
    }

    fn is_same_nominal_type(&self, one: &Type, other: &Type) -> bool {
        match (one, other) {
            (Type::Instance(one, _), Type::Instance(other, _) | Type::This(other)) => one == other,
            (Type::External(one, _), Type::External(other, _)) => one == other,
            _ => false,
        }
    }

    /// If `ty` is `wanted` or a subtype of it, returns the type arguments that it gives to `wanted`.
    pub fn as_supertype(&self, ty: &Type<'g>, wanted: Def) -> Option<Env<'g>> {
        match ty {
            Type::Instance(def, env) if *def == wanted => Some(env.clone()),
            _ => self
                .ancestry(ty)
                .ancestors
                .into_iter()
                .find(|ancestor| ancestor.bound.def == wanted)
                .map(|found| found.bound.env),
        }
    }

    pub fn relation(&self, member: Def, other: Def) -> Relation {
        self.cached(&self.cache.relations, (member, other), || self.compute_relation(member, other))
    }

    fn compute_relation(&self, member: Def, other: Def) -> Relation {
        let (Some(owner), Some(base)) = (self.owner_of(member), self.owner_of(other)) else {
            return Relation::Unrelated;
        };
        let [own, others] = [member, other].map(|def| self.symbol(def));
        let is_virtual =
            |flags: Flags| !flags.has(Flags::PRIVATE) && (!flags.has(Flags::STATIC) || self.rules.overrides_statics);
        // In Java and Go a field overrides nothing.
        let are_methods = !self.rules.has_overloads && !self.rules.has_implicit_interfaces
            || [own, others].iter().all(|symbol| symbol.kind == SymbolKind::Function);
        let is_separate = self.is_prefixed_field(member) || self.symbol(base).kind == SymbolKind::Extension;
        if owner == base
            || is_separate
            || !are_methods
            || own.kind == SymbolKind::Constructor
            || !is_virtual(others.flags)
        {
            return Relation::Unrelated;
        }
        if self.symbol(owner).kind == SymbolKind::Extension
            && self.rules.order == Order::NearestFirst
            && !self.rules.has_implicit_interfaces
        {
            // A method implements a trait's method only if its own `impl` block names that trait.
            let mut traits = self.supertypes(owner);
            return if traits.any(|ty| matches!(ty, Type::Instance(def, _) if def == base)) {
                Relation::Implements
            } else {
                Relation::Unrelated
            };
        }
        let this = self.this(owner);
        if self.rules.has_implicit_interfaces {
            if self.symbol(base).kind != SymbolKind::Interface || !self.matches_structurally(&this, base) {
                return Relation::Unrelated;
            }
            // An embedded external type may or may not supply the methods that were not found.
            let is_found = |required: &BoundDef| !self.look_up(&this, self.name_of(required.def)).found.is_empty();
            return if self.required_members(base).iter().all(is_found) {
                Relation::Implements
            } else {
                Relation::MatchesStructurally
            };
        }
        match self.as_supertype(&this, base) {
            Some(env)
                if !self.rules.has_overloads
                    || self.has_the_parameters_of(member, &BoundDef { def: other, env: env.clone() }) =>
            {
                Relation::Implements
            }
            None if self.symbol(base).flags.has(Flags::STRUCTURAL)
                && !own.flags.has(Flags::PRIVATE)
                && self.matches_structurally(&this, base)
                && self.matches_rest_of_intersection(&this, base) =>
            {
                Relation::MatchesStructurally
            }
            _ => Relation::Unrelated,
        }
    }

    /// Whether a type has every member that an interface requires.
    pub fn matches_structurally(&self, ty: &Type<'g>, interface: Def) -> bool {
        self.required_members(interface).iter().all(|required| {
            let found = self.look_up(ty, self.name_of(required.def));
            let fits = |own: &BoundDef| {
                !self.rules.has_implicit_interfaces
                    || self.has_the_parameters_of(own.def, required) && self.has_the_result_of(own.def, required)
            };
            found.found.iter().any(fits) || found.found.is_empty() && found.may_inherit
        })
    }

    /// Whether `ty` also matches another part of the intersection that `interface` is written in. A value of
    /// `Shape & { kind: "circle" }` needs more than a `kind`. One part is enough, as the parts may form a union.
    fn matches_rest_of_intersection(&self, ty: &Type<'g>, interface: Def) -> bool {
        self.declared_type(interface).alternatives().iter().any(|part| match part {
            Type::Instance(def @ Def { source: Source::File(_), .. }, _) => self.matches_structurally(ty, *def),
            _ => true,
        })
    }

    pub fn required_members(&self, interface: Def) -> Vec<BoundDef<'g>> {
        let mut required = Vec::new();
        for ancestor in self.ancestry(&Type::This(interface)).ancestors {
            let BoundDef { def: owner, env } = ancestor.bound;
            let is_required = |def: &Def| self.is_member(*def) && !self.symbol(*def).flags.has(Flags::OPTIONAL);
            required.extend(self.children(owner).filter(is_required).map(|def| BoundDef { def, env: env.clone() }));
        }
        required
    }

    pub fn has_the_parameters_of(&self, function: Def, other: &BoundDef<'g>) -> bool {
        let [own, others] = [function, other.def].map(|def| self.parameters(def));
        let is_alike = |(own, theirs)| {
            may_be_the_same(&self.declared_type(own), &self.substitute(&self.declared_type(theirs), &other.env))
        };
        own.clone().count() == others.clone().count() && own.zip(others).all(is_alike)
    }

    pub fn has_the_result_of(&self, function: Def, other: &BoundDef<'g>) -> bool {
        may_be_the_same(&self.declared_type(function), &self.substitute(&self.declared_type(other.def), &other.env))
    }
}

/// The distance given to a blanket implementation, so that it is searched after all of the type's own members.
const BLANKET_DISTANCE: u32 = 100;

/// Whether two declared types may be the same, ignoring type arguments. False means that they certainly differ.
fn may_be_the_same(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Instance(one, _), Type::Instance(other, _)) => one == other,
        (Type::External(one, _), Type::External(other, _)) => one == other || one.is_empty() || other.is_empty(),
        (Type::Tuple(one), Type::Tuple(other)) => {
            one.len() == other.len() && one.iter().zip(other.iter()).all(|(one, other)| may_be_the_same(one, other))
        }
        (
            Type::Instance(..) | Type::External(..) | Type::Tuple(_) | Type::Nothing,
            Type::Instance(..) | Type::External(..) | Type::Tuple(_) | Type::Nothing,
        ) => one == other,
        _ => true,
    }
}
