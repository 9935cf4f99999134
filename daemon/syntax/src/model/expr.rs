//! How the type of a value can be worked out.
//!
//! Expressions and annotations lower to the same thing. The annotation `List<Cart>` is "an instance of what `List` names,
//! applied to an instance of what `Cart` names". A local is lowered to its annotation or its initialiser, and an operator to
//! a member of the language's prelude, so neither appears here.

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

/// Some expressions, as a range of a model's table of lists.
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
    /// It could be anything, and so any of the repository's types.
    Unknown,
    /// It is certainly none of the repository's types, as a number is not.
    Foreign,
    /// `null`, `None` or the result of a call that never returns. A union leaves it out.
    Nothing,
    /// Among arguments, any number of further ones.
    Spread,
    /// What a top-level or imported name stands for. The item may also cover some `following` names of a path.
    Item {
        item: Item,
        name: NameId,
        following: u8,
    },
    /// A later name of such a path, if it is the one that names the declaration. The names before it are then modules.
    ItemNamed {
        item: Item,
        name: NameId,
    },
    /// A name that the file neither declares nor imports. The language's prelude may have it.
    Global(NameId),
    /// What an import loads, by its position among the imports of the file.
    Module(u32),
    /// What the nearest file that is loaded before this one declares under a name, as `conftest.py` does a fixture.
    Provided(NameId),
    /// A function, a variable's or parameter's value, or a type as the thing that is named.
    Symbol(SymbolId),
    /// The instance that a method of this class or extension is called on.
    This(SymbolId),
    /// The same, with lookup starting at the supertypes.
    Super(SymbolId),
    /// A value of the type that is named.
    Instance(ExprId),
    /// The type of a value, as the thing that is named. It undoes [`Self::Instance`].
    TypeOf(ExprId),
    /// A generic type or function with its type arguments. One that is a [`Self::Keyword`] sets an associated type.
    Apply(ExprId, List),
    /// The members of a tuple are named `0`, `1` and so on.
    Member(ExprId, NameId),
    /// The type of a member, as `T["name"]` states it. That of a type parameter is known once it has its argument.
    Indexed(ExprId, NameId),
    /// A key of a literal, which names a member of the type that is expected of it. If that is unknown, it names nothing.
    Key(ExprId, NameId),
    /// The member of this name where the value has one, and otherwise the value itself, as `await` gives it.
    Unwrapped(ExprId, NameId),
    /// A value where a test of it holds, or where it does not. The test says something only if its result has a member
    /// `__narrowed`, of the type that it looks for.
    Guarded {
        value: ExprId,
        test: ExprId,
        holds: bool,
    },
    /// Only as a reference: a member that is assigned to, where that would make the member if it were not there.
    Assigned(ExprId),
    /// Calling a type constructs it.
    Call(ExprId, List),
    /// Among arguments, one that is given by name.
    Keyword(NameId, ExprId),
    Tuple(List),
    /// Any one of several. An intersection is lowered to this too, since a member may then be found in any part.
    Union(List),
    /// The first alternative that exists. A member that is looked up in vain does not.
    First(List),
    /// The declared type of the parameter that a call's last argument is for. It gives a closure or a literal its context.
    /// The type that is expected of the call's `result` may say what a type parameter in it stands for.
    Expected {
        call: ExprId,
        result: ExprId,
    },
    /// The type of a parameter of a function, by its position.
    Parameter(ExprId, u32),
    /// What callers pass for a parameter that states no type.
    Passed(SymbolId),
}

impl Expr {
    /// The expressions that every model has, at the positions that [`ExprId`] names.
    pub(super) const CONSTANTS: [Self; 4] = [Self::Unknown, Self::Foreign, Self::Nothing, Self::Spread];
}
