//! Defines the types that the evaluator gives to expressions.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use nexus_syntax::model::SymbolId;

use super::calls::Call;
use crate::FileId;

/// A definition: one symbol in a file or in the language's prelude, which describes the standard library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Def {
    pub source: Source,
    pub symbol: SymbolId,
}

/// The place whose model holds a definition or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    File(FileId),
    Prelude,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type<'g> {
    /// The type could not be inferred, so it may be any type.
    Unknown,
    /// The name or member that was looked up does not exist.
    Absent,
    /// The type of `null`, `None` or a call that never returns. A union leaves it out.
    Nothing,
    /// A type from outside the repository that the prelude does not describe, with its name and type arguments.
    External(&'g str, Rc<[Type<'g>]>),
    Module(FileId),
    /// An instance of a class or interface, with its type arguments. It can also be an alias that is not expanded yet.
    Instance(Def, Env<'g>),
    /// A type that is used as a value, like `Cart` in `Cart.empty()`.
    Named(Rc<Type<'g>>),
    /// A function, with one entry for each overload.
    Function(Rc<[BoundDef<'g>]>),
    /// A type parameter for which no type argument is known.
    Parameter(Def),
    /// The type of `this` or `self` in a method of the given type. The value may be an instance of a subtype.
    This(Def),
    /// A member of a generic type, such as `T::Item`. It is resolved once the type argument is known.
    Projection(Rc<Type<'g>>, &'g str),
    /// A parameter without a type annotation, followed by the steps that the code takes from it, as in `cart.items()`.
    /// Its type is unknown until it is inferred from the function's [callers](super::callers).
    UntypedParameter(Def, Rc<[Step<'g>]>),
    Tuple(Rc<[Type<'g>]>),
    Union(Rc<[Type<'g>]>),
}

/// One operation that leads from a value to another value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step<'g> {
    Member(&'g str),
    /// Reads the named member if the value has it, and otherwise keeps the value. This is how `await` is modelled.
    Unwrap(&'g str),
    Call(Call<'g>),
}

/// A definition, together with the type arguments of the type parameters in its scope.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BoundDef<'g> {
    pub def: Def,
    pub env: Env<'g>,
}

/// Maps type parameters and associated types to their type arguments. The key `None` holds the type of `this`.
#[derive(Clone, Debug, Default, Eq)]
pub(super) struct Env<'g>(Option<Rc<[TypeArgument<'g>]>>);

pub(super) type TypeArgument<'g> = (Option<Def>, Type<'g>);

impl PartialEq for Env<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.arguments(), other.arguments()) || self.arguments() == other.arguments()
    }
}

/// The hash covers only the outermost part of each argument, because types share subtrees and can be huge when walked.
impl Hash for Env<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (_, ty) in self.arguments() {
            match ty {
                Type::Instance(def, _) | Type::Parameter(def) | Type::This(def) => def.hash(state),
                _ => std::mem::discriminant(ty).hash(state),
            }
        }
    }
}

impl<'g> Env<'g> {
    pub fn arguments(&self) -> &[TypeArgument<'g>] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: Option<Def>) -> Option<&Type<'g>> {
        self.arguments().iter().find(|(known, _)| *known == key).map(|(_, ty)| ty)
    }

    /// Returns a copy with the `new` arguments added. They replace any old arguments for the same parameters.
    pub fn with(&self, new: impl IntoIterator<Item = TypeArgument<'g>>) -> Self {
        let mut all: Vec<_> = new.into_iter().collect();
        if all.is_empty() {
            return self.clone();
        }
        let count = all.len();
        for old in self.arguments() {
            if all[..count].iter().all(|(key, _)| *key != old.0) {
                all.push(old.clone());
            }
        }
        Self(Some(all.into()))
    }
}

/// A union of more types than this is treated as unknown.
const MAX_ALTERNATIVES: usize = 64;
/// A value that is more steps than this from an untyped parameter is treated as unknown.
const MAX_STEPS: usize = 8;

impl<'g> Type<'g> {
    /// Returns a type of which we only know that the repository does not declare it.
    pub fn external() -> Self {
        Self::External("", Rc::new([]))
    }

    /// Turns the type of an instance into the type used as a value. See [`Self::Named`].
    pub fn named(self) -> Self {
        match self {
            Self::Unknown | Self::Absent => self,
            Self::UntypedParameter(..) => Self::Unknown,
            _ => Self::Named(Rc::new(self)),
        }
    }

    pub fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let (mut distinct, mut none) = (Vec::new(), Self::Absent);
        for ty in types {
            for alternative in ty.alternatives() {
                match alternative {
                    Self::Absent => {}
                    Self::Nothing => none = Self::Nothing,
                    _ if distinct.contains(alternative) => {}
                    _ => distinct.push(alternative.clone()),
                }
            }
        }
        match distinct.len() {
            0 => none,
            1 => distinct.remove(0),
            2..=MAX_ALTERNATIVES => Self::Union(distinct.into()),
            _ => Self::Unknown,
        }
    }

    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Union(alternatives) => alternatives,
            only => std::slice::from_ref(only),
        }
    }

    /// Turns `Absent` into `Unknown`, since a name that cannot be found may have any type.
    pub fn or_unknown(self) -> Self {
        if matches!(self, Self::Absent) { Self::Unknown } else { self }
    }

    /// Returns the type that results from applying `step` to a value whose own type is not known yet.
    pub fn after(&self, step: Step<'g>) -> Self {
        match self {
            Self::UntypedParameter(parameter, steps) if steps.len() < MAX_STEPS => {
                Self::UntypedParameter(*parameter, steps.iter().copied().chain([step]).collect())
            }
            _ => Self::Unknown,
        }
    }

    pub fn may_be_anything(&self) -> bool {
        matches!(self, Self::Unknown | Self::UntypedParameter(..))
    }

    pub fn is_known(&self) -> bool {
        !self.may_be_anything() && !matches!(self, Self::Absent | Self::Nothing)
    }

    /// Whether a value of this type may be, contain or return an instance of a type that the repository declares.
    pub fn may_contain_repo_type(&self) -> bool {
        match self {
            Self::Absent | Self::Nothing => false,
            Self::External(_, types) | Self::Tuple(types) | Self::Union(types) => {
                types.iter().any(Self::may_contain_repo_type)
            }
            Self::Instance(def, env) if def.source == Source::Prelude => {
                env.arguments().iter().any(|(_, ty)| ty.may_contain_repo_type())
            }
            Self::Named(inner) => inner.may_contain_repo_type(),
            _ => true,
        }
    }
}
