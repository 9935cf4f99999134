//! Defines the symbols that a file declares, at any depth.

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
    /// The name, which is empty for a closure, an object literal and the like.
    pub name: NameId,
    pub kind: SymbolKind,
    pub flags: Flags,
    pub owner: Option<SymbolId>,
    /// The line of the symbol's name.
    pub line: u32,
    pub(super) first_line: u32,
    pub(super) last_line: u32,
    /// The symbol's type. Each [`SymbolKind`] says what this means for that kind.
    pub ty: ExprId,
    /// The types that the symbol extends, implements or embeds, in lookup order. For a type parameter, these are its
    /// bounds.
    pub supertypes: List,
}

impl Symbol {
    /// Returns the lines of the whole declaration.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.first_line..=self.last_line
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    /// A class, struct, enum or object literal. If its type parameters are declared outside it, as with Python's
    /// `TypeVar`, `ty` is a tuple of them.
    Class,
    /// An interface, trait, protocol or type literal. For the literal in `A & { .. }`, `ty` is a union of the other
    /// parts.
    Interface,
    /// A block that adds members to a type that is declared elsewhere: a Rust `impl`, or a Go method's receiver.
    /// [`Symbol::ty`] is that type, and the symbol has the type's name. A blanket `impl<T: Bound>` has no name.
    Extension,
    /// An inline module, whose children are reached as its members.
    Namespace,
    /// Another name for the type `ty`, or an associated type.
    Alias,
    /// A type parameter. `ty` is its default.
    TypeParameter,
    /// A function, method, closure or function type. `ty` is its return type, and `self` is not among its parameters.
    Function,
    Constructor,
    /// A variable, field or property of the type `ty`.
    Variable,
    /// An enum variant of the type `ty`. If the variant has parameters, it is a function that returns that type.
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
    /// A member that only its own type can name, or in Rust only its own module.
    pub const PRIVATE: Self = Self(1 << 2);
    /// A parameter or a member that may be left out.
    pub const OPTIONAL: Self = Self(1 << 3);
    /// A parameter that takes all remaining positional arguments. Its `ty` is the type of one argument.
    pub const VARIADIC: Self = Self(1 << 4);
    /// A parameter that can only be passed by name. If it is also variadic, it is Python's `**kwargs`.
    pub const KEYWORD_ONLY: Self = Self(1 << 5);
    /// A member that the compiler or a library generates, such as an enum's `values()` in Java.
    pub const GENERATED: Self = Self(1 << 6);
    /// A type that may have more members than it lists, or a function that may take other arguments than it lists.
    pub const OPEN: Self = Self(1 << 7);
    /// An interface that a type satisfies just by having its members, as in Go and TypeScript.
    pub const STRUCTURAL: Self = Self(1 << 8);
    /// A member that only its own type and subtypes can name. With [`Self::PACKAGE_PRIVATE`], its package can name it too.
    pub const PROTECTED: Self = Self(1 << 9);
    /// A member that only its own package or crate can name.
    pub const PACKAGE_PRIVATE: Self = Self(1 << 10);
    /// A member that compiles only if a supertype also has it, such as a method marked `@Override`.
    pub const OVERRIDES: Self = Self(1 << 11);
    /// A class without a superclass, whose supertypes are therefore all interfaces.
    pub const NO_SUPERCLASS: Self = Self(1 << 15);
    /// A field that is declared only by an assignment such as `this.a = 1`. If a supertype has a field of that name,
    /// both are the same field.
    pub const ASSIGNED: Self = Self(1 << 12);
    /// A parameter without a declared type, whose value is therefore an [`Expr::Passed`](super::Expr::Passed).
    pub const UNTYPED: Self = Self(1 << 13);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// Returns these flags if the condition is true, and no flags otherwise.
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
