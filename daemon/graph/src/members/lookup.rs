//! Finds a member of a type: in the type itself, in its extensions, and then in its supertypes.

use std::rc::Rc;

use nexus_syntax::model::{Flags, NameKey, SymbolKind};

use super::ancestry::{Ancestor, Ancestry};
use super::evaluate::Evaluator;
use super::types::{Bound, Def, Env, Home, Step, Type};

/// A receiver is dereferenced at most this often.
const MAX_DEREFERENCES: usize = 6;

/// What a name was found to mean.
#[derive(Clone, Default)]
pub(super) struct Resolution<'g> {
    /// Several for overloads, and for the alternatives of a union.
    pub found: Vec<Bound<'g>>,
    /// Its value, if that is not just what was found.
    pub deferred: Option<Type<'g>>,
    /// The receiver is not known, or not all of it, so this may be any member of that name.
    pub is_open: bool,
    /// The receiver has a base from outside, or makes up members, so a member that was not found may still exist.
    pub may_inherit: bool,
    /// The types in which the member was looked for in vain.
    pub searched: Vec<Def>,
}

impl<'g> Resolution<'g> {
    pub fn of(found: Vec<Bound<'g>>) -> Self {
        Self { found, ..Self::default() }
    }

    pub fn valued(ty: Type<'g>) -> Self {
        Self { is_open: ty.may_be_anything(), deferred: Some(ty).filter(|ty| *ty != Type::Absent), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self::valued(Type::Unknown)
    }

    pub fn is_absent(&self) -> bool {
        self.found.is_empty() && self.deferred.is_none() && !self.may_inherit
    }

    /// Nothing was found, and nothing was searched either.
    pub fn is_void(&self) -> bool {
        self.is_absent() && self.searched.is_empty()
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.found.append(&mut other.found);
        self.searched.append(&mut other.searched);
        self.deferred =
            Some(Type::union(self.deferred.take().into_iter().chain(other.deferred))).filter(|ty| *ty != Type::Absent);
        self.is_open |= other.is_open;
        self.may_inherit |= other.may_inherit;
    }
}

impl<'g> Evaluator<'g> {
    pub fn type_of(&self, resolution: &Resolution<'g>) -> Type<'g> {
        let (mut functions, mut values) = (Vec::new(), Vec::new());
        for found in &resolution.found {
            match self.value_of(found) {
                Type::Function(_) if self.symbol(found.def).kind != SymbolKind::Variable => {
                    functions.push(found.clone())
                }
                value => values.push(self.described(found, value)),
            }
        }
        values.extend((!functions.is_empty()).then(|| Type::Function(functions.into())));
        match (&resolution.deferred, Type::union(values)) {
            (Some(projection @ (Type::Projection(..) | Type::Named(_))), _) => projection.clone(),
            (Some(deferred), found) => Type::union([found, deferred.clone()]),
            (None, Type::Absent) if resolution.may_inherit => Type::Unknown,
            (None, found) => found,
        }
    }

    /// What reading a field gives if its value is a descriptor. The last overload is the one that sees instances.
    fn described(&self, field: &Bound<'g>, value: Type<'g>) -> Type<'g> {
        let (Some(name), Type::Instance(..)) = (self.rules.descriptor, &value) else { return value };
        if !self.is_member(field.def) {
            return value;
        }
        let getters = self.bounded(|| self.look_up(&value, name).found).unwrap_or_default();
        let result = |getter: &Bound<'g>| self.substitute(&self.declared_type(getter.def), &getter.env);
        getters.last().map_or(value, result)
    }

    pub fn look_up(&self, receiver: &Type<'g>, name: &'g str) -> Resolution<'g> {
        self.remember(&self.memory.members, (receiver.clone(), name), || self.look_up_behind_pointers(receiver, name))
    }

    fn look_up_behind_pointers(&self, receiver: &Type<'g>, name: &'g str) -> Resolution<'g> {
        let mut resolution = self.look_up_directly(receiver, name);
        let Some(target) = self.rules.dereference else { return resolution };
        let mut receiver = receiver.clone();
        for _ in 0..MAX_DEREFERENCES {
            if !resolution.found.is_empty()
                || name == target
                || matches!(receiver, Type::Named(_))
                || self.look_up_directly(&receiver, target).found.is_empty()
            {
                break;
            }
            receiver = self.bounded(|| self.project(&receiver, target)).unwrap_or(Type::Unknown);
            let searched = resolution.searched;
            resolution = self.look_up_directly(&receiver, name);
            resolution.searched.extend(searched);
        }
        resolution
    }

    fn look_up_directly(&self, receiver: &Type<'g>, name: &'g str) -> Resolution<'g> {
        let (instance, is_static) = match receiver {
            Type::Named(inner) if matches!(**inner, Type::Instance(..)) => (&self.instance_of(receiver.clone()), true),
            Type::Named(inner) => (&**inner, true),
            _ => (receiver, false),
        };
        match instance {
            Type::Unknown | Type::Absent | Type::Nothing | Type::Named(_) => Resolution::unknown(),
            Type::Passed(..) => Resolution::valued(instance.after(Step::Member(name))),
            Type::Module(module) => {
                let origin = self.symbols.origin(*module, nexus_syntax::Access::named(name));
                let crate::symbols::Origin::Declaration(file, index) = origin else { return Resolution::unknown() };
                self.declaration(file, index, false)
            }
            Type::Function(_) if let Some(function) = self.prelude_type(self.rules.function_type, instance.clone()) => {
                Resolution { may_inherit: true, ..self.look_up_directly(&function, name) }
            }
            Type::Function(_) => Resolution { may_inherit: true, ..Resolution::default() },
            Type::Tuple(parts) if let Ok(position) = name.parse::<usize>() => {
                Resolution::valued(parts.get(position).cloned().unwrap_or(Type::Unknown))
            }
            Type::Tuple(parts) => self.look_up_directly(&self.sequence_of(Type::union(parts.iter().cloned())), name),
            Type::Union(alternatives) => {
                let mut all = Resolution::default();
                for alternative in alternatives.iter() {
                    let alternative = if is_static { alternative.clone().named() } else { alternative.clone() };
                    all.absorb(self.bounded(|| self.look_up(&alternative, name)).unwrap_or_else(Resolution::unknown));
                }
                all
            }
            _ => self.search(instance, &self.ancestry(instance), name, is_static),
        }
    }

    /// The prelude's list of such elements.
    pub fn sequence_of(&self, element: Type<'g>) -> Type<'g> {
        self.prelude_type(self.rules.sequence, element).unwrap_or_else(Type::foreign)
    }

    fn prelude_type(&self, name: &str, argument: Type<'g>) -> Option<Type<'g>> {
        let def =
            Some(name).filter(|name| !name.is_empty()).and_then(|name| self.in_prelude(name, true).found.pop())?.def;
        let argument = self.type_parameters(def).first().map(|&parameter| (Some(parameter), argument));
        Some(Type::Instance(def, Env::default().with(argument)))
    }

    /// The member that `super` leads to.
    pub fn look_up_above(&self, owner: Def, name: &'g str) -> Resolution<'g> {
        let this = self.this(owner);
        let mut ancestry = self.ancestry(&this);
        ancestry.ancestors.retain(|ancestor| ancestor.distance > 0);
        match self.search(&this, &ancestry, name, false) {
            // In a static method, it leads to a static member.
            missed if missed.is_absent() && self.rules.separates_statics => self.search(&this, &ancestry, name, true),
            found => found,
        }
    }

    fn search(&self, instance: &Type<'g>, ancestry: &Ancestry<'g>, name: &'g str, is_static: bool) -> Resolution<'g> {
        let field = self.rules.field_mark.and_then(|mark| name.strip_prefix(mark));
        let (key, mut resolution, mut nearest) = (NameKey::new(field.unwrap_or(name)), Resolution::default(), None);
        let mut assigned = Vec::new();
        for Ancestor { bound, distance } in &ancestry.ancestors {
            let mut members = self.own_members(bound.def, key, is_static);
            members.retain(|&def| self.is_marked_field(def) == field.is_some());
            if members.is_empty() {
                resolution.searched.push(bound.def);
                resolution.may_inherit |= self.symbol(bound.def).flags.has(Flags::OPEN);
                continue;
            }
            // Overloads may lie at any distance, and several extensions at one.
            let is_method = |def: Def| self.symbol(def).kind == SymbolKind::Function;
            if self.rules.has_overloads && resolution.found.iter().any(|nearer| !is_method(nearer.def)) {
                members.retain(|&def| is_method(def));
            }
            let is_another_overload = self.rules.has_overloads;
            let is_another_extension = nearest == Some((*distance, true)) && self.implements_a_trait(bound.def);
            if resolution.found.first().is_some_and(|nearer| self.symbol(nearer.def).flags.has(Flags::ASSIGNED)) {
                assigned.append(&mut resolution.found);
            } else if nearest.is_some() && !is_another_overload && !is_another_extension {
                break;
            }
            nearest.get_or_insert((*distance, self.implements_a_trait(bound.def)));
            let env = bound.env.with([(None, instance.clone())]);
            resolution.found.extend(members.into_iter().map(|def| Bound { def, env: env.clone() }));
        }
        let is_generic = matches!(instance, Type::Parameter(_) | Type::Projection(..) | Type::This(_));
        let projection = || Type::Projection(Rc::new(instance.clone()), name);
        if let Some(found) = resolution.found.first() {
            let is_unset =
                self.symbol(found.def).flags.has(Flags::ABSTRACT) && found.env.get(Some(found.def)).is_none();
            let is_associated = self.symbol(found.def).kind == SymbolKind::Alias && is_unset;
            // A base may leave open what its subtypes assign to a field.
            let is_left_open = !assigned.is_empty() && !self.value_of(found).alternatives().iter().all(Type::is_known);
            let filled = || is_left_open.then(|| Type::union(assigned.iter().map(|field| self.value_of(field))));
            return Resolution {
                deferred: (is_generic && is_associated).then(|| projection().named()).or_else(filled),
                ..Resolution::of(resolution.found)
            };
        }
        if let Some(added) = self.augmentation(instance, ancestry, name) {
            return added;
        }
        if let Some(index) = self.rules.index_member.filter(|_| !name.starts_with("__")) {
            let any = Resolution::of(self.search(instance, ancestry, index, is_static).found);
            // Among the containers of the prelude, only one that is made of its keys has them as members.
            let is_keyed = |found: &Bound| {
                found.def.home != Home::Prelude
                    || name.parse::<usize>().is_ok()
                    || self.symbol(found.def).flags.has(Flags::GENERATED)
            };
            if any.found.first().is_some_and(is_keyed) {
                // Any object fits `Record<string, any>`, so its members may be those of any type.
                let value = self.type_of(&any);
                let is_open = value.may_be_anything() && name.parse::<usize>().is_err();
                return Resolution { deferred: Some(value), may_inherit: true, is_open, ..Resolution::default() };
            }
        }
        if Some(name) == self.rules.index_member
            && let Some(any) = self.any_member(ancestry)
        {
            return Resolution::valued(any);
        }
        resolution.may_inherit |= ancestry.has_outside_base || ancestry.has_unknown_base;
        resolution.is_open = ancestry.has_unknown_base;
        match instance {
            Type::Outside(..) if instance.may_hold_ours() => return Resolution::unknown(),
            Type::Outside(..) => resolution.deferred = Some(Type::foreign()),
            Type::Parameter(_) | Type::Projection(..) => {
                resolution.is_open = true;
                resolution.deferred = Some(if is_static { projection().named() } else { projection() });
            }
            // Such as `Partial<Cart>`, which has no members but those of ours.
            _ if !self.rules.has_extensions
                && ancestry.ancestors.iter().any(|it| it.bound.def.home != Home::Prelude) => {}
            // The prelude lists only the members that hand a value on.
            Type::Instance(def, _) if def.home == Home::Prelude => {
                let is_a_lowering_aid =
                    name.starts_with("__") || name.parse::<usize>().is_ok() || Some(name) == self.rules.dereference;
                resolution.may_inherit &= !is_a_lowering_aid;
                resolution.deferred = (!is_a_lowering_aid)
                    .then(|| if instance.may_hold_ours() { Type::Unknown } else { Type::foreign() });
            }
            _ => {}
        }
        resolution
    }

    pub fn is_marked_field(&self, def: Def) -> bool {
        let symbol = self.symbol(def);
        self.rules.field_mark.is_some()
            && symbol.kind == SymbolKind::Variable
            && !symbol.flags.has(Flags::STATIC | Flags::GENERATED)
    }

    /// What a computed key gives where a type has no member for that: any of those that it lists.
    fn any_member(&self, ancestry: &Ancestry<'g>) -> Option<Type<'g>> {
        let mut values = Vec::new();
        for Ancestor { bound: Bound { def, env }, .. } in &ancestry.ancestors {
            let members = self.children(*def).filter(|&def| self.is_member(def));
            values.extend(members.map(|def| self.value_of(&Bound { def, env: env.clone() })));
        }
        // Code may have added more under computed keys.
        (!values.is_empty()).then(|| Type::union(values.into_iter().chain([Type::Unknown])))
    }

    /// Where a type has a static member and another of the same name, the receiver decides.
    fn own_members(&self, owner: Def, name: NameKey, is_static: bool) -> Vec<Def> {
        let Some(name) = self.model(owner.home).find_name(name) else { return Vec::new() };
        let is_it = |def: &Def| {
            let symbol = self.symbol(*def);
            symbol.name == name
                && !matches!(symbol.kind, SymbolKind::TypeParameter | SymbolKind::Parameter | SymbolKind::Extension)
        };
        let mut members: Vec<_> = self.children(owner).filter(is_it).collect();
        let fits = |def: &Def| self.symbol(*def).flags.has(Flags::STATIC) == is_static;
        let is_strict = self.rules.separates_statics && self.symbol(owner).kind == SymbolKind::Class;
        if is_strict || !self.rules.has_overloads && members.iter().any(fits) {
            members.retain(fits);
        }
        members
    }

    pub fn implements_a_trait(&self, def: Def) -> bool {
        let symbol = self.symbol(def);
        symbol.kind == SymbolKind::Extension && !self.model(def.home)[symbol.supertypes].is_empty()
    }

    pub fn associated_type(&self, owner: Def, name: &'g str) -> Option<Def> {
        let instance = Type::Instance(owner, Env::default());
        self.search(&instance, &self.ancestry(&instance), name, true).found.first().map(|found| found.def)
    }
}
