//! What a file declares, at any depth.

use std::num::NonZeroU32;
use std::ops::{BitOr, BitOrAssign, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{ExprId, List, NameId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymbolId(NonZeroU32);

impl SymbolId {
    pub(super) fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(super) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    /// Empty for a closure, an object literal and the like.
    pub name: NameId,
    pub kind: SymbolKind,
    pub flags: Flags,
    pub owner: Option<SymbolId>,
    /// The line of its name.
    pub line: u32,
    pub(super) first_line: u32,
    pub(super) last_line: u32,
    /// What this means depends on the [`SymbolKind`].
    pub ty: ExprId,
    /// The types that it extends, implements or embeds, in the order of lookup; or the bounds of a type parameter.
    pub supertypes: List,
}

impl Symbol {
    /// All of its declaration.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.first_line..=self.last_line
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    /// A class, struct, enum or object literal. If its type parameters are declared elsewhere, `ty` is a tuple of them.
    Class,
    /// An interface, trait, protocol or type literal. For a literal in an intersection, `ty` is a union of the other parts.
    Interface,
    /// A block that adds members to the type `ty`, and bears that type's name: an `impl`, or a Go method's receiver.
    /// It has no name if it is for every type with some bound.
    Extension,
    /// An inline module, whose children are reached as its members.
    Namespace,
    /// Another name for the type `ty`, or an associated type.
    Alias,
    /// `ty` is its default.
    TypeParameter,
    /// A function, method, closure or function type. `ty` is its result, and `self` is none of its parameters.
    Function,
    Constructor,
    /// A variable, field or property of the type `ty`.
    Variable,
    /// A value of the type `ty`, or if it has parameters, a function that makes one.
    Variant,
    Parameter,
}

impl SymbolKind {
    pub fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Extension)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Alias | Self::TypeParameter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    /// A member that is reached without an instance.
    pub const STATIC: Self = Self(1);
    /// A member that every concrete subtype must provide, or a class that cannot be instantiated.
    pub const ABSTRACT: Self = Self(1 << 1);
    /// Only the code of its own type can name it, or in Rust that of its own module.
    pub const PRIVATE: Self = Self(1 << 2);
    /// A parameter or a member that may be left out.
    pub const OPTIONAL: Self = Self(1 << 3);
    /// A parameter that takes all further positional arguments. Its `ty` is that of one of them.
    pub const VARIADIC: Self = Self(1 << 4);
    /// A parameter that is given only by name. If it is variadic too, it takes all further names.
    pub const KEYWORD_ONLY: Self = Self(1 << 5);
    /// A member that the compiler or a library writes, such as a record's accessor.
    pub const GENERATED: Self = Self(1 << 6);
    /// A type that may have members which it does not list, or a function that may take other arguments than it lists.
    pub const OPEN: Self = Self(1 << 7);
    /// An interface that any type with its members fulfils.
    pub const STRUCTURAL: Self = Self(1 << 8);
    /// Only the code of its own type and of subtypes can name it, and if it is confined too, that of its package.
    pub const PROTECTED: Self = Self(1 << 9);
    /// Only the code of its own package or crate can name it.
    pub const CONFINED: Self = Self(1 << 10);
    /// A member that the compiler accepts only if a supertype has it too.
    pub const OVERRIDES: Self = Self(1 << 11);
    /// A class that extends no other, so that its supertypes are all interfaces.
    pub const BASELESS: Self = Self(1 << 15);
    /// A field that only an assignment to `this` declares. Where a supertype has one of its name, it is that one.
    pub const ASSIGNED: Self = Self(1 << 12);
    /// A parameter that states no type, so that its value is an [`Expr::Passed`](super::Expr::Passed).
    pub const UNTYPED: Self = Self(1 << 13);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// These flags if the condition holds, and otherwise none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
