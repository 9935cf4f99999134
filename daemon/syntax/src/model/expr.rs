//! Defines expressions that describe how to work out the type of a value.
//!
//! Source expressions and type annotations both lower to [`Expr`]. The annotation `List<Cart>` becomes "an instance of
//! `List`, applied to an instance of `Cart`". Locals and operators have no variant: a local is replaced by its
//! annotation or initialiser, and an operator by a member of a built-in type.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{NameId, SymbolId};
use crate::Item;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExprId(pub(super) u32);

impl ExprId {
    pub const UNKNOWN: Self = Self(0);
    pub const FOREIGN: Self = Self(1);
    pub const NOTHING: Self = Self(2);
    pub const SPREAD: Self = Self(3);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A list of expressions, stored as a range of the model's list table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct List {
    pub(super) start: u32,
    pub(super) length: u32,
}

impl List {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// A value that could have any type, including any of the repository's types.
    Unknown,
    /// A value, such as a number, whose type is certainly not declared in the repository.
    Foreign,
    /// The absence of a value: `null`, `None`, or the result of a call that never returns. A union drops it.
    Nothing,
    /// A spread argument such as `...rest`, which stands for any number of arguments.
    Spread,
    /// A top-level or imported name. If the name starts a path such as `a.b.c`, `item` may also stand for the next
    /// `following` names.
    Item {
        item: Item,
        name: NameId,
        following: u8,
    },
    /// A later name in a path that `item` stands for, such as `Cart` in `shop.Cart`. It resolves only if the item's
    /// declaration has this name, in which case the earlier names are modules.
    ItemNamed {
        item: Item,
        name: NameId,
    },
    /// A name that the file neither declares nor imports. It may be a built-in of the language.
    Global(NameId),
    /// The module that an import loads, given by its index in the file's imports.
    Module(u32),
    /// A name supplied by the nearest file that is loaded implicitly before this one, such as a fixture in
    /// `conftest.py`.
    Provided(NameId),
    /// A symbol of this file: a function, the value of a variable or parameter, or a type itself (not an instance).
    Symbol(SymbolId),
    /// `this` or `self` in a method of the given class or extension.
    This(SymbolId),
    /// `super` in a method of the given class: like [`Self::This`], but member lookup starts at the supertypes.
    Super(SymbolId),
    /// A value of the given type.
    Instance(ExprId),
    /// The type of the given value. This is the inverse of [`Self::Instance`].
    TypeOf(ExprId),
    /// A generic type or function with its type arguments. A [`Self::Keyword`] argument sets an associated type, as in
    /// `Future<Output = T>`.
    Apply(ExprId, List),
    /// A member access, `value.name`. The members of a tuple are named `0`, `1` and so on.
    Member(ExprId, NameId),
    /// The type of a member, as in `T["name"]`. If `T` is a type parameter, the lookup waits until `T` has an argument.
    Indexed(ExprId, NameId),
    /// A key in a literal, such as `a` in `{ a: 1 }`. It names a member of the literal's expected type, and names
    /// nothing if that type is unknown.
    Key(ExprId, NameId),
    /// The named member if the value has it, and otherwise the value itself. `await` unwraps a promise this way.
    Unwrapped(ExprId, NameId),
    /// A value narrowed by a test, in the branch where the test is true (`holds`) or false. The test narrows only if
    /// its result has a member `__narrowed`, whose type is the one tested for.
    Guarded {
        value: ExprId,
        test: ExprId,
        holds: bool,
    },
    /// A member that is assigned to, in a language where assigning creates a missing member. It occurs only as the
    /// expression of a reference.
    Assigned(ExprId),
    /// A call with its arguments. Calling a type constructs an instance of it.
    Call(ExprId, List),
    /// An argument that is passed by name, as in `f(size=1)`.
    Keyword(NameId, ExprId),
    Tuple(List),
    /// A value of any one of several types. An intersection is lowered to this too, because a member may come from any
    /// part.
    Union(List),
    /// The first of several alternatives that resolves. A member that the receiver lacks is skipped.
    First(List),
    /// The declared type of the parameter that receives the last argument of `call`. A closure or literal passed there
    /// takes its types from it. `result` is the type expected of the call, which may determine a type parameter.
    Expected {
        call: ExprId,
        result: ExprId,
    },
    /// The type of a function's parameter at the given position.
    Parameter(ExprId, u32),
    /// The values that callers pass for a parameter without a declared type.
    Passed(SymbolId),
}

impl Expr {
    /// The expressions that every model starts with, in the order of the constants on [`ExprId`].
    pub(super) const CONSTANTS: [Self; 4] = [Self::Unknown, Self::Foreign, Self::Nothing, Self::Spread];
}
