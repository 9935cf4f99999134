//! What a language's lowering into the [model](crate::model) is given.

use std::ops::{DerefMut, Range};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::Statement;
use crate::Item;
use crate::lines::Lines;
use crate::model::{Builder, Expr, ExprId, Flags, Locals, SymbolId, SymbolKind};

/// A top-level or imported thing that a path in the code starts with.
#[derive(Clone, Copy)]
pub(crate) struct NamedItem {
    /// The offset of the path.
    pub at: u32,
    pub item: Item,
    /// How many names of the path the item covers.
    pub covered: usize,
}

pub(crate) struct Lowering<'s> {
    pub text: &'s str,
    pub model: Builder<'s>,
    pub locals: Locals<'s>,
    /// The symbol whose body is being lowered, which owns what is declared there.
    pub owner: Option<SymbolId>,
    /// What the function that is being lowered returns.
    pub results: Vec<ExprId>,
    /// For each collection that starts empty, its element, and what has been put into it.
    collections: FxHashMap<ExprId, (ExprId, Vec<ExprId>)>,
    /// By offset.
    items: &'s [NamedItem],
    /// The offsets of the paths that start with a local, in order.
    locals_at: &'s [u32],
    /// The position of each is also that of its binding.
    statements: &'s [Statement],
}

/// A language's own state, around the [`Lowering`] that it writes to.
pub(crate) trait Lowers<'s>: DerefMut<Target = Lowering<'s>> + Sized {
    /// The locals that `lower` binds end with it.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.locals.enter();
        let lowered = lower(self);
        self.locals.leave(scope);
        lowered
    }

    /// Lowers the inside of a symbol in a scope of its own, and gives all that is returned there.
    fn inside(&mut self, symbol: SymbolId, lower: impl FnOnce(&mut Self)) -> ExprId {
        let outer = (self.owner.replace(symbol), std::mem::take(&mut self.results));
        self.scoped(lower);
        self.owner = outer.0;
        let results = std::mem::replace(&mut self.results, outer.1);
        self.model.union(&results)
    }
}

impl<'s, T: DerefMut<Target = Lowering<'s>>> Lowers<'s> for T {}

/// Lets a language's state, which has the [`Lowering`] in a field named `file`, be used as that.
macro_rules! lowers_into_file {
    ($language:ident) => {
        impl<'s> std::ops::Deref for $language<'_, 's> {
            type Target = $crate::query::Lowering<'s>;

            fn deref(&self) -> &Self::Target {
                self.file
            }
        }

        impl std::ops::DerefMut for $language<'_, '_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                self.file
            }
        }
    };
}
pub(crate) use lowers_into_file;

impl<'s> Lowering<'s> {
    pub(super) fn new(
        text: &'s str,
        lines: &'s Lines,
        items: &'s [NamedItem],
        locals_at: &'s [u32],
        statements: &'s [Statement],
    ) -> Self {
        let (locals, owner, results, collections) = Default::default();
        Self {
            text,
            model: Builder::new(text, lines),
            locals,
            owner,
            results,
            collections,
            items,
            locals_at,
            statements,
        }
    }

    pub fn text_of(&self, node: Node) -> &'s str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Declares what `node` is. Without a node for its name, it has none.
    pub fn declare(&mut self, node: Node, name: Option<Node>, kind: SymbolKind, owner: Option<SymbolId>) -> SymbolId {
        let spelled = name.map_or("", |name| self.text_of(name));
        self.model.declare(spelled, kind, owner, name.unwrap_or(node).start_byte() as u32, span_of(node))
    }

    /// Declares a symbol of the present owner, with its type.
    pub fn define(&mut self, node: Node, name: Option<Node>, kind: SymbolKind, ty: ExprId, flags: Flags) -> SymbolId {
        let id = self.declare(node, name, kind, self.owner);
        self.describe(id, ty, flags)
    }

    /// Declares a symbol of the present owner that the source does not spell.
    pub fn generate(&mut self, node: Node, name: &str, kind: SymbolKind, ty: ExprId, flags: Flags) -> SymbolId {
        let id = self.model.declare(name, kind, self.owner, node.start_byte() as u32, span_of(node));
        self.describe(id, ty, flags)
    }

    fn describe(&mut self, id: SymbolId, ty: ExprId, flags: Flags) -> SymbolId {
        let symbol = self.model.symbol(id);
        (symbol.ty, symbol.flags) = (ty, flags);
        id
    }

    pub fn set_supertypes(&mut self, id: SymbolId, supertypes: &[ExprId]) {
        self.model.symbol(id).supertypes = self.model.list(supertypes);
    }

    pub fn bind(&mut self, name: Node, value: ExprId) {
        self.locals.bind(self.text_of(name), value);
    }

    /// Lets a name mean a symbol until the present scope ends.
    pub fn bind_symbol(&mut self, name: Node, id: SymbolId) {
        let value = self.model.add(Expr::Symbol(id));
        self.bind(name, value);
    }

    /// A value of a type that this file declares.
    pub fn instance_of(&mut self, id: SymbolId) -> ExprId {
        let named = self.model.add(Expr::Symbol(id));
        self.model.instance(named, &[])
    }

    /// One of the prelude's collections, whose last type argument is learnt from what is [put](Self::put) into it.
    pub fn empty_collection(&mut self, name: &str, keys: &[ExprId]) -> ExprId {
        let element = self.model.reserve();
        let collection = self.model.builtin(name, &[keys, &[element]].concat());
        self.collections.insert(collection, (element, Vec::new()));
        collection
    }

    /// Does nothing unless the collection started empty.
    pub fn put(&mut self, collection: ExprId, value: ExprId) {
        const MAX_VALUES: usize = 16;
        if let Some((element, values)) =
            self.collections.get_mut(&collection).filter(|(_, values)| values.len() < MAX_VALUES)
        {
            values.push(value);
            // Code that is not seen here may put in more.
            let any = self.model.union(&[&values[..], &[ExprId::UNKNOWN]].concat());
            self.model.fill(*element, any);
        }
    }

    /// The result of calling a method that the code does not spell, as an operator does.
    pub fn invoke(&mut self, receiver: ExprId, method: &str, arguments: &[ExprId]) -> ExprId {
        if receiver == ExprId::UNKNOWN {
            return receiver;
        }
        let callee = self.model.member(receiver, method);
        self.model.call(callee, arguments)
    }

    /// A member that the code spells at a node, without a reference to it.
    pub fn member(&mut self, receiver: ExprId, name: Node) -> ExprId {
        self.model.member(receiver, self.text_of(name))
    }

    /// The same, with a reference.
    pub fn use_member(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let member = self.member(receiver, name);
        self.refer(name, member);
        member
    }

    /// A call, with a reference at the name of what is called, if it has one.
    pub fn use_call(&mut self, callee: ExprId, name: Option<Node>, arguments: &[ExprId]) -> ExprId {
        let call = self.model.call(callee, arguments);
        name.into_iter().for_each(|name| self.refer(name, call));
        call
    }

    /// The value of a path that may start with a local. Each name between the first and the last is a reference.
    pub fn use_path(&mut self, names: &[Node]) -> ExprId {
        let Some(first) = names.first() else { return ExprId::UNKNOWN };
        let values = match self.locals.get(self.text_of(*first)) {
            Some(local) => self.members_from(local, &names[1..]),
            None => self.path(names),
        };
        names.iter().zip(&values).take(names.len() - 1).skip(1).for_each(|(name, value)| self.refer(*name, *value));
        values[names.len() - 1]
    }

    /// What an import statement takes under the name at a node.
    pub fn imported_by(&mut self, statement: Node, name: Node) -> ExprId {
        let (span, name) = (span_of(statement), self.model.name(self.text_of(name)));
        let next = self.statements.partition_point(|it| it.at.start < span.start);
        let index = self.statements.get(next).filter(|it| span.contains(&it.at.start)).map(|_| next);
        index.map_or(ExprId::UNKNOWN, |at| {
            self.model.add(Expr::Item { item: Item::Binding(at as u32), name, following: 0 })
        })
    }

    /// A value, and then each member along a path from it.
    pub fn members_from(&mut self, first: ExprId, names: &[Node]) -> Vec<ExprId> {
        let mut values = vec![first];
        for (earlier, name) in names.iter().enumerate() {
            values.push(self.member(values[earlier], *name));
        }
        values
    }

    /// Notes that the code names something at this node. `expr` is that thing, or the call of it.
    pub fn refer(&mut self, name: Node, expr: ExprId) {
        self.model.refer(self.text_of(name), name.start_byte() as u32, expr);
    }

    /// The value of each name in a path such as `a.b.c`, whose first name is no local. It makes no references.
    pub fn path(&mut self, names: &[Node]) -> Vec<ExprId> {
        let Some(at) = names.first().map(|first| first.start_byte() as u32) else { return Vec::new() };
        let spelled: Vec<_> = names.iter().map(|name| self.text_of(*name)).collect();
        self.path_at(at, &spelled)
    }

    /// The same for a path that starts at an offset.
    pub fn path_at(&mut self, at: u32, spelled: &[&str]) -> Vec<ExprId> {
        let items =
            self.items[self.items.partition_point(|named| named.at < at)..].iter().take_while(|named| named.at == at);
        let readings: Vec<_> = items.map(|named| self.model.path(named.item, named.covered, spelled)).collect();
        let mut values = Vec::with_capacity(spelled.len());
        for (position, name) in spelled.iter().enumerate() {
            let alternatives: Vec<_> = readings.iter().map(|reading| reading[position]).collect();
            values.push(match values.last() {
                _ if !alternatives.is_empty() => self.model.first(&alternatives),
                Some(&earlier) => self.model.member(earlier, name),
                // The lowering has not come to the statement that binds it.
                None if self.locals_at.binary_search(&at).is_ok() => ExprId::UNKNOWN,
                None => self.model.global(name),
            });
        }
        values
    }
}

fn span_of(node: Node) -> Range<u32> {
    node.start_byte() as u32..node.end_byte() as u32
}
