//! The types that expressions evaluate to.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use nexus_syntax::model::SymbolId;

use super::calls::Call;
use crate::FileId;

/// A symbol of a file, or of the language's prelude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Def {
    pub home: Home,
    pub symbol: SymbolId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Home {
    File(FileId),
    Prelude,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type<'g> {
    Unknown,
    /// There is no such thing: a member was looked up in vain, or a name is not the one that an import leads to.
    Absent,
    Nothing,
    /// A type from outside the repository that the prelude does not describe, with its name and type arguments.
    Outside(&'g str, Rc<[Type<'g>]>),
    Module(FileId),
    /// An instance of a class or interface, or of an alias that has yet to be given its arguments.
    Instance(Def, Env<'g>),
    /// A type as the thing that is named.
    Named(Rc<Type<'g>>),
    /// A function, or its overloads.
    Function(Rc<[Bound<'g>]>),
    /// A type parameter that has no argument here.
    Parameter(Def),
    /// The instance of this type, or of a subtype, that a method is called on.
    This(Def),
    /// A member of a type that is not known until a parameter has its argument.
    Projection(Rc<Type<'g>>, &'g str),
    /// Where some steps lead from a parameter that states no type. It is unknown until [callers](super::callers) show it.
    Passed(Def, Rc<[Step<'g>]>),
    Tuple(Rc<[Type<'g>]>),
    Union(Rc<[Type<'g>]>),
}

/// What code does with a value to get another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step<'g> {
    Member(&'g str),
    /// As in [`Expr::Unwrapped`](nexus_syntax::model::Expr::Unwrapped).
    Unwrap(&'g str),
    Call(Call<'g>),
}

/// A symbol, with the arguments of the type parameters around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound<'g> {
    pub def: Def,
    pub env: Env<'g>,
}

/// What type parameters and associated types stand for. The key `None` is the type of `this`.
#[derive(Clone, Debug, Default, Eq)]
pub(super) struct Env<'g>(Option<Rc<[Argument<'g>]>>);

pub(super) type Argument<'g> = (Option<Def>, Type<'g>);

impl PartialEq for Env<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.arguments(), other.arguments()) || self.arguments() == other.arguments()
    }
}

/// Types share their parts, so one that is spelled out can be huge. Only the heads of the arguments are hashed.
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
    pub fn arguments(&self) -> &[Argument<'g>] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: Option<Def>) -> Option<&Type<'g>> {
        self.arguments().iter().find(|(known, _)| *known == key).map(|(_, ty)| ty)
    }

    /// The new arguments take the place of any that it has for the same parameters.
    pub fn with(&self, new: impl IntoIterator<Item = Argument<'g>>) -> Self {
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

/// A union of more types than this is as good as unknown.
const MAX_ALTERNATIVES: usize = 64;
/// So is a value that lies more steps than this from a parameter.
const MAX_STEPS: usize = 8;

impl<'g> Type<'g> {
    pub fn foreign() -> Self {
        Self::Outside("", Rc::new([]))
    }

    pub fn named(self) -> Self {
        match self {
            Self::Unknown | Self::Absent => self,
            Self::Passed(..) => Self::Unknown,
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

    /// What is named and is not there could be anything.
    pub fn or_unknown(self) -> Self {
        if matches!(self, Self::Absent) { Self::Unknown } else { self }
    }

    /// Where one more step leads from a value that is not known.
    pub fn after(&self, step: Step<'g>) -> Self {
        match self {
            Self::Passed(parameter, steps) if steps.len() < MAX_STEPS => {
                Self::Passed(*parameter, steps.iter().copied().chain([step]).collect())
            }
            _ => Self::Unknown,
        }
    }

    pub fn may_be_anything(&self) -> bool {
        matches!(self, Self::Unknown | Self::Passed(..))
    }

    pub fn is_known(&self) -> bool {
        !self.may_be_anything() && !matches!(self, Self::Absent | Self::Nothing)
    }

    /// Whether a value of this type may be, hold or give one of the repository's types.
    pub fn may_hold_ours(&self) -> bool {
        match self {
            Self::Absent | Self::Nothing => false,
            Self::Outside(_, types) | Self::Tuple(types) | Self::Union(types) => types.iter().any(Self::may_hold_ours),
            Self::Instance(def, env) if def.home == Home::Prelude => {
                env.arguments().iter().any(|(_, ty)| ty.may_hold_ours())
            }
            Self::Named(inner) => inner.may_hold_ours(),
            _ => true,
        }
    }
}
