//! Finds a member of a type: in the type itself, in its extensions, and then in its supertypes.

use std::rc::Rc;

use nexus_syntax::model::{Flags, NameKey, SymbolKind};

use super::ancestry::{Ancestor, Ancestry};
use super::evaluate::Evaluator;
use super::types::{BoundDef, Def, Env, Source, Step, Type};

/// The most Rust `Deref` steps that are followed when a member is looked up.
const MAX_DEREFERENCES: usize = 6;

/// The result of resolving a name.
#[derive(Clone, Default)]
pub(super) struct Resolution<'g> {
    /// The definitions that were found. Overloads and the alternatives of a union give several.
    pub found: Vec<BoundDef<'g>>,
    /// The type of the result, where it does not follow from `found` alone.
    pub value_type: Option<Type<'g>>,
    /// Whether the receiver's type is partly or wholly unknown, so that the name may refer to any member that has it.
    pub is_uncertain: bool,
    /// Whether a member that was not found may still exist, because of an external base type or dynamic members.
    pub may_inherit: bool,
    /// The types that were searched and do not have the member.
    pub searched: Vec<Def>,
}

impl<'g> Resolution<'g> {
    pub fn of(found: Vec<BoundDef<'g>>) -> Self {
        Self { found, ..Self::default() }
    }

    pub fn with_type(ty: Type<'g>) -> Self {
        Self {
            is_uncertain: ty.may_be_anything(),
            value_type: Some(ty).filter(|ty| *ty != Type::Absent),
            ..Self::default()
        }
    }

    pub fn unknown() -> Self {
        Self::with_type(Type::Unknown)
    }

    pub fn is_absent(&self) -> bool {
        self.found.is_empty() && self.value_type.is_none() && !self.may_inherit
    }

    /// Whether the lookup found nothing and had no type to search.
    pub fn searched_nothing(&self) -> bool {
        self.is_absent() && self.searched.is_empty()
    }

    pub fn merge(&mut self, mut other: Self) {
        self.found.append(&mut other.found);
        self.searched.append(&mut other.searched);
        self.value_type = Some(Type::union(self.value_type.take().into_iter().chain(other.value_type)))
            .filter(|ty| *ty != Type::Absent);
        self.is_uncertain |= other.is_uncertain;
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
                value => values.push(self.apply_descriptor(found, value)),
            }
        }
        if !functions.is_empty() {
            values.push(Type::Function(functions.into()));
        }
        match (&resolution.value_type, Type::union(values)) {
            (Some(projection @ (Type::Projection(..) | Type::Named(_))), _) => projection.clone(),
            (Some(value_type), found) => Type::union([found, value_type.clone()]),
            (None, Type::Absent) if resolution.may_inherit => Type::Unknown,
            (None, found) => found,
        }
    }

    /// If a field holds a Python descriptor, returns the result type of its getter. The getter's last overload is the
    /// one for instances.
    fn apply_descriptor(&self, field: &BoundDef<'g>, value: Type<'g>) -> Type<'g> {
        let (Some(name), Type::Instance(..)) = (self.rules.descriptor, &value) else { return value };
        if !self.is_member(field.def) {
            return value;
        }
        let getters = self.bounded(|| self.look_up(&value, name).found).unwrap_or_default();
        let result = |getter: &BoundDef<'g>| self.substitute(&self.declared_type(getter.def), &getter.env);
        getters.last().map_or(value, result)
    }

    pub fn look_up(&self, receiver: &Type<'g>, name: &'g str) -> Resolution<'g> {
        self.cached(&self.cache.members, (receiver.clone(), name), || self.look_up_behind_pointers(receiver, name))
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
            Type::UntypedParameter(..) => Resolution::with_type(instance.after(Step::Member(name))),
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
                Resolution::with_type(parts.get(position).cloned().unwrap_or(Type::Unknown))
            }
            Type::Tuple(parts) => self.look_up_directly(&self.sequence_of(Type::union(parts.iter().cloned())), name),
            Type::Union(alternatives) => {
                let mut all = Resolution::default();
                for alternative in alternatives.iter() {
                    let alternative = if is_static { alternative.clone().named() } else { alternative.clone() };
                    all.merge(self.bounded(|| self.look_up(&alternative, name)).unwrap_or_else(Resolution::unknown));
                }
                all
            }
            _ => self.search(instance, &self.ancestry(instance), name, is_static),
        }
    }

    /// Returns the language's list type with the given element type.
    pub fn sequence_of(&self, element: Type<'g>) -> Type<'g> {
        self.prelude_type(self.rules.sequence, element).unwrap_or_else(Type::external)
    }

    fn prelude_type(&self, name: &str, argument: Type<'g>) -> Option<Type<'g>> {
        let def =
            Some(name).filter(|name| !name.is_empty()).and_then(|name| self.in_prelude(name, true).found.pop())?.def;
        let argument = self.type_parameters(def).first().map(|&parameter| (Some(parameter), argument));
        Some(Type::Instance(def, Env::default().with(argument)))
    }

    /// Looks up `super.name` from inside the type `owner`.
    pub fn look_up_in_supertypes(&self, owner: Def, name: &'g str) -> Resolution<'g> {
        let this = self.this(owner);
        let mut ancestry = self.ancestry(&this);
        ancestry.ancestors.retain(|ancestor| ancestor.distance > 0);
        match self.search(&this, &ancestry, name, false) {
            // In a static method, `super` leads to a static member.
            missed if missed.is_absent() && self.rules.separates_statics => self.search(&this, &ancestry, name, true),
            found => found,
        }
    }

    fn search(&self, instance: &Type<'g>, ancestry: &Ancestry<'g>, name: &'g str, is_static: bool) -> Resolution<'g> {
        let field = self.rules.field_prefix.and_then(|mark| name.strip_prefix(mark));
        let (key, mut resolution, mut nearest) = (NameKey::new(field.unwrap_or(name)), Resolution::default(), None);
        let mut assigned = Vec::new();
        for Ancestor { bound, distance } in &ancestry.ancestors {
            let mut members = self.own_members(bound.def, key, is_static);
            members.retain(|&def| self.is_prefixed_field(def) == field.is_some());
            if members.is_empty() {
                resolution.searched.push(bound.def);
                resolution.may_inherit |= self.symbol(bound.def).flags.has(Flags::OPEN);
                continue;
            }
            // The nearest match usually ends the search. But overloads may come from any supertype, and several trait
            // implementations may lie at the same distance.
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
            resolution.found.extend(members.into_iter().map(|def| BoundDef { def, env: env.clone() }));
        }
        let is_generic = matches!(instance, Type::Parameter(_) | Type::Projection(..) | Type::This(_));
        let projection = || Type::Projection(Rc::new(instance.clone()), name);
        if let Some(found) = resolution.found.first() {
            let is_unset =
                self.symbol(found.def).flags.has(Flags::ABSTRACT) && found.env.get(Some(found.def)).is_none();
            let is_associated = self.symbol(found.def).kind == SymbolKind::Alias && is_unset;
            // If the base type does not say what type a field has, use what its subtypes assign to it.
            let is_left_open = !assigned.is_empty() && !self.value_of(found).alternatives().iter().all(Type::is_known);
            let filled = || is_left_open.then(|| Type::union(assigned.iter().map(|field| self.value_of(field))));
            return Resolution {
                value_type: (is_generic && is_associated).then(|| projection().named()).or_else(filled),
                ..Resolution::of(resolution.found)
            };
        }
        if let Some(added) = self.augmentation(instance, ancestry, name) {
            return added;
        }
        if let Some(index) = self.rules.index_member.filter(|_| !name.starts_with("__")) {
            let any = Resolution::of(self.search(instance, ancestry, index, is_static).found);
            // A prelude container has its keys as members only if it is an array or a mapped type such as `Record`.
            let is_keyed = |found: &BoundDef| {
                found.def.source != Source::Prelude
                    || name.parse::<usize>().is_ok()
                    || self.symbol(found.def).flags.has(Flags::GENERATED)
            };
            if any.found.first().is_some_and(is_keyed) {
                // Any object fits `Record<string, any>`, so its members may be those of any type.
                let value = self.type_of(&any);
                let is_uncertain = value.may_be_anything() && name.parse::<usize>().is_err();
                return Resolution {
                    value_type: Some(value),
                    may_inherit: true,
                    is_uncertain,
                    ..Resolution::default()
                };
            }
        }
        if Some(name) == self.rules.index_member
            && let Some(any) = self.any_member(ancestry)
        {
            return Resolution::with_type(any);
        }
        resolution.may_inherit |= ancestry.has_external_base || ancestry.has_unknown_base;
        resolution.is_uncertain = ancestry.has_unknown_base;
        match instance {
            Type::External(..) if instance.may_contain_repo_type() => return Resolution::unknown(),
            Type::External(..) => resolution.value_type = Some(Type::external()),
            Type::Parameter(_) | Type::Projection(..) => {
                resolution.is_uncertain = true;
                resolution.value_type = Some(if is_static { projection().named() } else { projection() });
            }
            // A type such as `Partial<Cart>` has only the members of the repository's type, so the member is absent.
            _ if !self.rules.has_extensions
                && ancestry.ancestors.iter().any(|ancestor| ancestor.bound.def.source != Source::Prelude) => {}
            // The prelude lists only members that return a contained value, so any other member may still exist.
            Type::Instance(def, _) if def.source == Source::Prelude => {
                let is_synthetic =
                    name.starts_with("__") || name.parse::<usize>().is_ok() || Some(name) == self.rules.dereference;
                resolution.may_inherit &= !is_synthetic;
                resolution.value_type = (!is_synthetic)
                    .then(|| if instance.may_contain_repo_type() { Type::Unknown } else { Type::external() });
            }
            _ => {}
        }
        resolution
    }

    /// Whether `def` is a field in a language such as Rust, where fields and methods have separate namespaces.
    pub fn is_prefixed_field(&self, def: Def) -> bool {
        let symbol = self.symbol(def);
        self.rules.field_prefix.is_some()
            && symbol.kind == SymbolKind::Variable
            && !symbol.flags.has(Flags::STATIC | Flags::GENERATED)
    }

    /// Returns the type of `value[key]` for a type without an index signature: the union of all its members.
    fn any_member(&self, ancestry: &Ancestry<'g>) -> Option<Type<'g>> {
        let mut values = Vec::new();
        for Ancestor { bound: BoundDef { def, env }, .. } in &ancestry.ancestors {
            let members = self.children(*def).filter(|&def| self.is_member(def));
            values.extend(members.map(|def| self.value_of(&BoundDef { def, env: env.clone() })));
        }
        // Other code may have added members under computed keys, so the union includes `Unknown`.
        (!values.is_empty()).then(|| Type::union(values.into_iter().chain([Type::Unknown])))
    }

    /// Returns the members called `name` that `owner` itself declares. `is_static` chooses between a static and an
    /// instance member of the same name.
    fn own_members(&self, owner: Def, name: NameKey, is_static: bool) -> Vec<Def> {
        let Some(name) = self.model(owner.source).find_name(name) else { return Vec::new() };
        let has_the_name = |def: &Def| {
            let symbol = self.symbol(*def);
            symbol.name == name
                && !matches!(symbol.kind, SymbolKind::TypeParameter | SymbolKind::Parameter | SymbolKind::Extension)
        };
        let mut members: Vec<_> = self.children(owner).filter(has_the_name).collect();
        let fits = |def: &Def| self.symbol(*def).flags.has(Flags::STATIC) == is_static;
        let is_strict = self.rules.separates_statics && self.symbol(owner).kind == SymbolKind::Class;
        if is_strict || !self.rules.has_overloads && members.iter().any(fits) {
            members.retain(fits);
        }
        members
    }

    pub fn implements_a_trait(&self, def: Def) -> bool {
        let symbol = self.symbol(def);
        symbol.kind == SymbolKind::Extension && !self.model(def.source)[symbol.supertypes].is_empty()
    }

    pub fn associated_type(&self, owner: Def, name: &'g str) -> Option<Def> {
        let instance = Type::Instance(owner, Env::default());
        self.search(&instance, &self.ancestry(&instance), name, true).found.first().map(|found| found.def)
    }
}
