//! Defines the model of a file's symbols, types and references. Every language is lowered (translated) into it.
//!
//! A model depends only on the file's bytes, so nothing in it is resolved or inferred. An [`Expr`] says how a type
//! could be worked out, and the graph does that only for the references that a question is about.

mod builder;
mod compact;
mod expr;
mod locals;
mod symbol;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use self::builder::Builder;
pub use self::expr::{Expr, ExprId, List};
pub(crate) use self::locals::Locals;
pub use self::symbol::{Flags, Symbol, SymbolId, SymbolKind};

/// The reserved name for references that record an implicit conversion, as in Go's `var w Writer = file`. The
/// expression of such a reference is the tuple `(value, wanted type)`.
pub const CONVERSION: &str = "__conversion";

/// The reserved name for references where code must list every required member of a type, as a struct literal or a
/// `match` does. The expression of such a reference is a tuple of a value of that type and the listed members. An
/// [`ExprId::UNKNOWN`] among the members means that the code may be valid without the others.
pub const LISTING: &str = "__listing";

/// The name of the reference that Rust's `Type { ..base }` makes, which uses every field of the type.
pub const STRUCT_UPDATE: &str = "__update";

/// The name by which [`Expr::Indexed`] stands for the result of calling a type, as in TypeScript's `ReturnType<T>`.
pub const CALL_RESULT: &str = "__result";

/// An index into a model's table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameId(u32);

/// A place where the code names a member, or calls a function or constructor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub name: NameId,
    /// The named thing, or an [`Expr::Call`] of it.
    pub expr: ExprId,
    /// The line of the name. Lines and columns are counted from 1.
    pub line: u32,
    pub column: u32,
}

/// The symbols, expressions and references of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// All names, concatenated in the order of their hashes.
    text: Box<str>,
    /// The hash of each name, and the offset in `text` where the name ends.
    names: Box<[(u32, u32)]>,
    /// The symbols, sorted by owner, with the top-level ones first. The symbols of one owner are in source order.
    symbols: Box<[Symbol]>,
    exprs: Box<[Expr]>,
    lists: Box<[ExprId]>,
    /// The references, sorted by name and then by position.
    references: Box<[Reference]>,
}

/// A name with its precomputed hash, for looking the name up in many models.
#[derive(Clone, Copy)]
pub struct NameKey<'n> {
    name: &'n str,
    hash: u32,
}

impl<'n> NameKey<'n> {
    pub fn new(name: &'n str) -> Self {
        Self { name, hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32 }
    }
}

impl Model {
    pub fn name(&self, NameId(at): NameId) -> &str {
        let start = at.checked_sub(1).map_or(0, |previous| self.names[previous as usize].1);
        &self.text[start as usize..self.names[at as usize].1 as usize]
    }

    /// Looks up a name, and returns `None` if the model does not contain it.
    pub fn find_name(&self, key: NameKey) -> Option<NameId> {
        let first = self.names.partition_point(|(hash, _)| *hash < key.hash);
        let alike = (first..self.names.len()).take_while(|&at| self.names[at].0 == key.hash);
        alike.map(|at| NameId(at as u32)).find(|&id| self.name(id) == key.name)
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> + use<> {
        ids(0..self.symbols.len())
    }

    /// Returns the members, parameters and type parameters of `owner`, or the top-level symbols if `owner` is `None`.
    pub fn children(&self, owner: Option<SymbolId>) -> impl ExactSizeIterator<Item = SymbolId> + Clone + use<> {
        let first = self.symbols.partition_point(|symbol| symbol.owner < owner);
        ids(first..first + self.symbols[first..].partition_point(|symbol| symbol.owner == owner))
    }

    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    pub fn references_to(&self, name: NameId) -> &[Reference] {
        let rest = &self.references[self.references.partition_point(|reference| reference.name < name)..];
        &rest[..rest.partition_point(|reference| reference.name == name)]
    }

    /// Returns the references that use this name.
    pub fn references_named(&self, name: &str) -> &[Reference] {
        self.find_name(NameKey::new(name)).map_or(&[], |name| self.references_to(name))
    }

    /// Strips a type down to the expression that names it: `List<Cart>` gives `List`.
    pub fn head(&self, ty: ExprId) -> ExprId {
        if let Expr::Instance(inner) | Expr::Apply(inner, _) = self[ty] { self.head(inner) } else { ty }
    }

    /// Returns the last name in a written type, such as `Cart` for `shop.Cart<T>`.
    pub fn written_name(&self, ty: ExprId) -> Option<&str> {
        match self[self.head(ty)] {
            Expr::Item { name, .. } | Expr::ItemNamed { name, .. } | Expr::Global(name) | Expr::Member(_, name) => {
                Some(self.name(name))
            }
            Expr::Symbol(symbol) => Some(self.name(self[symbol].name)),
            Expr::First(readings) => self[readings].iter().find_map(|&reading| self.written_name(reading)),
            _ => None,
        }
    }

    /// Returns the names of a type's supertypes, as the source writes them.
    pub fn bases(&self, id: SymbolId) -> impl Iterator<Item = &str> {
        let supertypes = if self[id].kind.has_members() { &self[self[id].supertypes] } else { &[] };
        supertypes.iter().filter_map(|&ty| self.written_name(ty))
    }

    /// Returns a symbol and then each of its owners, from the innermost outwards.
    pub fn lineage(&self, id: SymbolId) -> impl Iterator<Item = SymbolId> {
        std::iter::successors(Some(id), |&id| self[id].owner)
    }

    /// Returns a symbol's qualified name, such as `Cart.add`. Anonymous owners, such as closures, are left out.
    pub fn full_name(&self, id: SymbolId) -> String {
        let mut names: Vec<_> = self.lineage(id).map(|id| self.name(self[id].name)).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(".")
    }

    /// Returns the symbol if it has a name, or else its nearest named owner, such as the alias around a type literal.
    pub fn nearest_named(&self, id: SymbolId) -> SymbolId {
        self.lineage(id).find(|&id| !self.name(self[id].name).is_empty()).unwrap_or(id)
    }

    /// Whether a symbol is a method, constructor, field or variant of some type.
    pub fn is_member(&self, id: SymbolId) -> bool {
        use SymbolKind::{Constructor, Function, Variable, Variant};
        let is_named = !self.name(self[id].name).is_empty();
        let has_a_type = self[id].owner.is_some_and(|owner| self[owner].kind.has_members());
        is_named && has_a_type && matches!(self[id].kind, Function | Constructor | Variable | Variant)
    }

    /// Returns the innermost member whose declaration covers `line`. If several are named on that line, a written
    /// member is preferred to a generated one.
    pub fn member_at(&self, line: u32) -> Option<SymbolId> {
        let covering = self.symbols().filter(|&id| self[id].lines().contains(&line) && self.is_member(id));
        covering.min_by_key(|&id| {
            let symbol = &self[id];
            let depth = self.lineage(id).count();
            (
                symbol.line != line,
                symbol.flags.has(Flags::GENERATED),
                if symbol.line == line { depth } else { usize::MAX - depth },
            )
        })
    }
}

fn ids(range: Range<usize>) -> impl ExactSizeIterator<Item = SymbolId> + Clone {
    range.map(SymbolId::at)
}

impl std::ops::Index<SymbolId> for Model {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl std::ops::Index<ExprId> for Model {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}

impl std::ops::Index<List> for Model {
    type Output = [ExprId];

    fn index(&self, list: List) -> &[ExprId] {
        &self.lists[list.range()]
    }
}
