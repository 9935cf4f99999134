//! Which blocks extend a type, and which members implement which.

use nexus_syntax::model::{Flags, SymbolKind};
use rustc_hash::FxHashMap;

use super::ancestry::Ancestry;
use super::evaluate::Evaluator;
use super::languages::Order;
use super::types::{Bound, Def, Env, Home, Type};

/// How a member stands to one of the same name that a reference is bound to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kinship {
    /// It overrides or implements that one.
    Implements,
    /// Its type has the shape of that one's interface, in a language in which that does not show that it is ever used so.
    HasTheShape,
    Unrelated,
}

impl<'g> Evaluator<'g> {
    fn extensions_named(&self, name: &str) -> &[Def] {
        let index = || {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for home in self.files().map(|(file, _)| Home::File(file)).chain([Home::Prelude]) {
                let model = self.model(home);
                for symbol in model.symbols().filter(|&symbol| model[symbol].kind == SymbolKind::Extension) {
                    index.entry(model.name(model[symbol].name)).or_default().push(Def { home, symbol });
                }
            }
            // A type's own methods hide those of its traits.
            index.values_mut().for_each(|all| all.sort_by_key(|&def| self.implements_a_trait(def)));
            index
        };
        self.extensions.get_or_init(index).get(name).map_or(&[], Vec::as_slice)
    }

    /// Adds the extensions of a type that bears `name`, and for the receiver itself those that are for any type with some bound.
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
            // An outside trait adds nothing of ours, and does not make the type's own members uncertain.
            let bases = (ancestry.has_outside_base, ancestry.has_unknown_base);
            self.add_ancestor(this, Bound { def, env: Env::default().with(env) }, ty, distance, ancestry);
            (ancestry.has_outside_base, ancestry.has_unknown_base) = bases;
        };
        for &def in self.extensions_named(name).iter().filter(|_| !name.is_empty()) {
            let extended = self.declared_type(def);
            if extended.alternatives().iter().any(|it| self.is_same_nominal_type(it, ty))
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

    /// Whether a type plainly meets the bounds of a parameter. Those from outside, such as `Send`, are mostly met without a
    /// word, so they count only where there are no others.
    fn meets_bounds(&self, ty: &Type<'g>, ancestry: &Ancestry<'g>, parameter: Def) -> bool {
        let bounds_of = |def: Def| self.supertypes(def);
        let (outside, others): (Vec<_>, Vec<_>) = bounds_of(parameter).partition(|it| matches!(it, Type::Outside(..)));
        let owners = || ancestry.ancestors.iter().map(|ancestor| ancestor.bound.def);
        let is_stated = |wanted: &Type<'g>| {
            let own = if let Type::Parameter(def) = ty { Some(*def) } else { None };
            owners().chain(own).flat_map(bounds_of).any(|stated| self.is_same_nominal_type(&stated, wanted))
        };
        let is_met = |bound: &Type| matches!(bound, Type::Instance(wanted, _) if owners().any(|def| def == *wanted));
        if others.is_empty() { outside.is_empty() || outside.iter().any(is_stated) } else { others.iter().all(is_met) }
    }

    /// `impl<S: Sink> Sink for Box<S>` is not for a box of any other type, whose own methods it would hide.
    fn may_meet_bounds(&self, extended: &Type<'g>, ty: &Type<'g>) -> bool {
        let (Type::Instance(Def { home: Home::Prelude, .. }, wanted), Type::Instance(_, given)) = (extended, ty) else {
            return true;
        };
        wanted.arguments().iter().all(|(key, wanted)| match (wanted, given.get(*key)) {
            (Type::Parameter(parameter), Some(given @ Type::Instance(..))) => {
                self.supertypes(*parameter).all(|bound| match bound {
                    Type::Instance(bound, _) if bound.home != Home::Prelude => {
                        self.as_supertype(given, bound).is_some()
                    }
                    _ => true,
                })
            }
            (Type::Instance(wanted, _), _) if self.symbol(*wanted).kind == SymbolKind::Interface => true,
            (_, given) => given.is_none_or(|given| may_be_the_same(wanted, given)),
        })
    }

    /// Whether the repository gives a member of this name to a type from outside, which is often known by no name.
    pub fn is_added_to_outside_types(&self, name: &str) -> bool {
        let symbols_near = |name| {
            let homes = self.files_spelling(name).into_iter().map(|(file, _)| Home::File(file));
            homes.flat_map(|home| self.model(home).symbols().map(move |symbol| Def { home, symbol }))
        };
        let is_added = |owner: Def| {
            let is_of_the_trait =
                |block| self.supertypes(block).any(|ty| matches!(ty, Type::Instance(def, _) if def == owner));
            let is_for_outside = |block| {
                let extended = self.declared_type(block);
                matches!(
                    extended,
                    Type::Outside(..) | Type::Parameter(_) | Type::Instance(Def { home: Home::Prelude, .. }, _)
                )
            };
            // A block that knows the trait by another name may still spell the member's.
            let mut blocks = symbols_near(self.name_of(owner)).chain(symbols_near(name));
            blocks.any(|block| self.implements_a_trait(block) && is_of_the_trait(block) && is_for_outside(block))
        };
        let owners =
            || symbols_near(name).filter(|&def| self.name_of(def) == name).filter_map(|def| self.owner_of(def));
        self.rules.has_extensions
            && owners().filter(|&def| self.symbol(def).kind == SymbolKind::Interface).any(is_added)
    }

    fn is_same_nominal_type(&self, one: &Type, other: &Type) -> bool {
        match (one, other) {
            (Type::Instance(one, _), Type::Instance(other, _) | Type::This(other)) => one == other,
            (Type::Outside(one, _), Type::Outside(other, _)) => one == other,
            _ => false,
        }
    }

    /// The instance of `wanted` that a value of `ty` is, with its type arguments.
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

    pub fn kinship(&self, member: Def, other: Def) -> Kinship {
        self.remember(&self.memory.kinships, (member, other), || self.work_out_kinship(member, other))
    }

    fn work_out_kinship(&self, member: Def, other: Def) -> Kinship {
        let (Some(owner), Some(base)) = (self.owner_of(member), self.owner_of(other)) else {
            return Kinship::Unrelated;
        };
        let [own, others] = [member, other].map(|def| self.symbol(def));
        let is_virtual =
            |flags: Flags| !flags.has(Flags::PRIVATE) && (!flags.has(Flags::STATIC) || self.rules.overrides_statics);
        // In Java and Go a field overrides nothing.
        let are_methods = !self.rules.has_overloads && !self.rules.implements_by_shape
            || [own, others].iter().all(|it| it.kind == SymbolKind::Function);
        let is_apart = self.is_marked_field(member) || self.symbol(base).kind == SymbolKind::Extension;
        if owner == base || is_apart || !are_methods || own.kind == SymbolKind::Constructor || !is_virtual(others.flags)
        {
            return Kinship::Unrelated;
        }
        if self.symbol(owner).kind == SymbolKind::Extension
            && self.rules.order == Order::NearestFirst
            && !self.rules.implements_by_shape
        {
            // Only the block that names a trait implements its methods.
            let mut traits = self.supertypes(owner);
            return if traits.any(|ty| matches!(ty, Type::Instance(def, _) if def == base)) {
                Kinship::Implements
            } else {
                Kinship::Unrelated
            };
        }
        let this = self.this(owner);
        if self.rules.implements_by_shape {
            if self.symbol(base).kind != SymbolKind::Interface || !self.has_the_shape(&this, base) {
                return Kinship::Unrelated;
            }
            // What it embeds from outside may or may not bring the rest.
            let is_found = |required: &Bound| !self.look_up(&this, self.name_of(required.def)).found.is_empty();
            return if self.required_members(base).iter().all(is_found) {
                Kinship::Implements
            } else {
                Kinship::HasTheShape
            };
        }
        match self.as_supertype(&this, base) {
            Some(env)
                if !self.rules.has_overloads
                    || self.has_the_parameters_of(member, &Bound { def: other, env: env.clone() }) =>
            {
                Kinship::Implements
            }
            None if self.symbol(base).flags.has(Flags::STRUCTURAL)
                && !own.flags.has(Flags::PRIVATE)
                && self.has_the_shape(&this, base)
                && self.has_the_shape_of_a_partner(&this, base) =>
            {
                Kinship::HasTheShape
            }
            _ => Kinship::Unrelated,
        }
    }

    /// Whether a type has every member that an interface requires.
    pub fn has_the_shape(&self, ty: &Type<'g>, interface: Def) -> bool {
        self.required_members(interface).iter().all(|required| {
            let found = self.look_up(ty, self.name_of(required.def));
            let fits = |own: &Bound| {
                !self.rules.implements_by_shape
                    || self.has_the_parameters_of(own.def, required) && self.has_the_result_of(own.def, required)
            };
            found.found.iter().any(fits) || found.found.is_empty() && found.may_inherit
        })
    }

    /// A value of `Shape & { kind: "circle" }` needs more than a `kind`. One partner is enough, as they may be a union.
    fn has_the_shape_of_a_partner(&self, ty: &Type<'g>, interface: Def) -> bool {
        self.declared_type(interface).alternatives().iter().any(|partner| match partner {
            Type::Instance(def @ Def { home: Home::File(_), .. }, _) => self.has_the_shape(ty, *def),
            _ => true,
        })
    }

    pub fn required_members(&self, interface: Def) -> Vec<Bound<'g>> {
        let mut required = Vec::new();
        for ancestor in self.ancestry(&Type::This(interface)).ancestors {
            let Bound { def: owner, env } = ancestor.bound;
            let is_required = |def: &Def| self.is_member(*def) && !self.symbol(*def).flags.has(Flags::OPTIONAL);
            required.extend(self.children(owner).filter(is_required).map(|def| Bound { def, env: env.clone() }));
        }
        required
    }

    pub fn has_the_parameters_of(&self, function: Def, other: &Bound<'g>) -> bool {
        let [own, others] = [function, other.def].map(|def| self.parameters(def));
        let is_alike = |(own, theirs)| {
            may_be_the_same(&self.declared_type(own), &self.substitute(&self.declared_type(theirs), &other.env))
        };
        own.clone().count() == others.clone().count() && own.zip(others).all(is_alike)
    }

    pub fn has_the_result_of(&self, function: Def, other: &Bound<'g>) -> bool {
        may_be_the_same(&self.declared_type(function), &self.substitute(&self.declared_type(other.def), &other.env))
    }
}

/// An extension of every type with some bound is tried after all that the type has by name.
const BLANKET_DISTANCE: u32 = 100;

/// False only if two declared types certainly differ, type arguments aside.
fn may_be_the_same(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Instance(one, _), Type::Instance(other, _)) => one == other,
        (Type::Outside(one, _), Type::Outside(other, _)) => one == other || one.is_empty() || other.is_empty(),
        (Type::Tuple(one), Type::Tuple(other)) => {
            one.len() == other.len() && one.iter().zip(other.iter()).all(|(one, other)| may_be_the_same(one, other))
        }
        (
            Type::Instance(..) | Type::Outside(..) | Type::Tuple(_) | Type::Nothing,
            Type::Instance(..) | Type::Outside(..) | Type::Tuple(_) | Type::Nothing,
        ) => one == other,
        _ => true,
    }
}
