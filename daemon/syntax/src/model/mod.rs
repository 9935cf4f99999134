//! One model of a file's symbols, types and references, into which every language is lowered.
//!
//! It depends on the file's bytes alone, so nothing in it is resolved or inferred. An [`Expr`] says how a type could be
//! worked out, and the graph does that only for the references that a question is about.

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

/// The name of the references at which a value is given where a type is wanted. Their expression is a tuple of the two.
pub const CONVERSION: &str = "__conversion";

/// The name of the references at which code must list every required member of a type, as a literal or a `match` does.
/// Their expression is a tuple of a value of that type and the members that are listed. [`ExprId::UNKNOWN`] among these says
/// that the code may do without the others.
pub const LISTING: &str = "__listing";

/// A position in a model's own table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameId(u32);

/// A place where the code names a member, or calls a function or constructor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub name: NameId,
    /// What is named, or the [`Expr::Call`] of that.
    pub expr: ExprId,
    /// Of the name, both counted from 1.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// All names, one after the other in the order of their hashes.
    text: Box<str>,
    /// The hash of each name, and where it ends in the text.
    names: Box<[(u32, u32)]>,
    /// The top-level symbols come first. Those of one owner are neighbours, in the order of the source.
    symbols: Box<[Symbol]>,
    exprs: Box<[Expr]>,
    lists: Box<[ExprId]>,
    /// By name, and then by position.
    references: Box<[Reference]>,
}

/// A name with its hash, to be looked for in many models.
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

    /// `None` if the file does not spell the name.
    pub fn find_name(&self, key: NameKey) -> Option<NameId> {
        let first = self.names.partition_point(|(hash, _)| *hash < key.hash);
        let alike = (first..self.names.len()).take_while(|&at| self.names[at].0 == key.hash);
        alike.map(|at| NameId(at as u32)).find(|&id| self.name(id) == key.name)
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> + use<> {
        ids(0..self.symbols.len())
    }

    /// The members, parameters and type parameters of a symbol, or with none the top-level symbols.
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

    /// The references that spell a name.
    pub fn references_named(&self, name: &str) -> &[Reference] {
        self.find_name(NameKey::new(name)).map_or(&[], |name| self.references_to(name))
    }

    /// What a type is named by, without its arguments.
    pub fn head(&self, ty: ExprId) -> ExprId {
        if let Expr::Instance(inner) | Expr::Apply(inner, _) = self[ty] { self.head(inner) } else { ty }
    }

    /// The last name in which a type is written, such as `Cart` for `shop.Cart<T>`.
    pub fn spelling(&self, ty: ExprId) -> Option<&str> {
        match self[self.head(ty)] {
            Expr::Item { name, .. } | Expr::ItemNamed { name, .. } | Expr::Global(name) | Expr::Member(_, name) => {
                Some(self.name(name))
            }
            Expr::Symbol(symbol) => Some(self.name(self[symbol].name)),
            Expr::First(readings) => self[readings].iter().find_map(|&reading| self.spelling(reading)),
            _ => None,
        }
    }

    /// The names in which the supertypes of a type are written.
    pub fn bases(&self, id: SymbolId) -> impl Iterator<Item = &str> {
        let supertypes = if self[id].kind.has_members() { &self[self[id].supertypes] } else { &[] };
        supertypes.iter().filter_map(|&ty| self.spelling(ty))
    }

    /// A symbol, and then each of its owners.
    pub fn lineage(&self, id: SymbolId) -> impl Iterator<Item = SymbolId> {
        std::iter::successors(Some(id), |&id| self[id].owner)
    }

    /// Such as `Cart.add`. What has no name, as a closure or an object literal has not, is left out.
    pub fn full_name(&self, id: SymbolId) -> String {
        let mut names: Vec<_> = self.lineage(id).map(|id| self.name(self[id].name)).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(".")
    }

    /// The nearest of a symbol and its owners that has a name, as the alias around a type literal has.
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

    /// The innermost member whose declaration covers a line. Of several on it, one that the source spells comes first.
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
