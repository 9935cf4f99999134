//! Provides the state and helpers that the tree-sitter languages share to build a file's [model](crate::model).

use std::ops::{DerefMut, Range};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::ImportStatement;
use crate::Item;
use crate::lines::Lines;
use crate::model::{Builder, Expr, ExprId, Flags, Locals, SymbolId, SymbolKind};

/// The declaration or import binding that a path in the code starts with.
#[derive(Clone, Copy)]
pub(crate) struct NamedItem {
    /// The byte offset of the path.
    pub at: u32,
    pub item: Item,
    /// How many names of the path the item stands for.
    pub covered: usize,
}

/// The language-independent state for lowering one file.
pub(crate) struct Lowering<'s> {
    pub text: &'s str,
    pub model: Builder<'s>,
    pub locals: Locals<'s>,
    /// The symbol whose body is being lowered. It owns whatever is declared there.
    pub owner: Option<SymbolId>,
    /// The values that the current function has returned so far.
    pub results: Vec<ExprId>,
    /// For each collection that starts empty: its reserved element type, and the values inserted so far.
    collections: FxHashMap<ExprId, (ExprId, Vec<ExprId>)>,
    /// The items that paths in the code start with, sorted by offset.
    items: &'s [NamedItem],
    /// The sorted offsets of the paths that start with a local variable.
    locals_at: &'s [u32],
    /// The import statements. The index of a statement is also the index of its binding.
    statements: &'s [ImportStatement],
}

/// Scope helpers for any language's state that dereferences to a [`Lowering`].
pub(crate) trait LoweringScopes<'s>: DerefMut<Target = Lowering<'s>> + Sized {
    /// Runs `lower` in a new scope, so that the locals it binds are dropped afterwards.
    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.locals.enter();
        let lowered = lower(self);
        self.locals.leave(scope);
        lowered
    }

    /// Runs `lower` in a new scope with `symbol` as the owner, and returns the union of the values returned there.
    fn inside(&mut self, symbol: SymbolId, lower: impl FnOnce(&mut Self)) -> ExprId {
        let outer_owner = self.owner.replace(symbol);
        let outer_results = std::mem::take(&mut self.results);
        self.scoped(lower);
        self.owner = outer_owner;
        let results = std::mem::replace(&mut self.results, outer_results);
        self.model.union(&results)
    }
}

impl<'s, T: DerefMut<Target = Lowering<'s>>> LoweringScopes<'s> for T {}

/// Implements `Deref` and `DerefMut` for a language's state, which must keep its [`Lowering`] in a field named `file`.
macro_rules! deref_to_lowering {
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
pub(crate) use deref_to_lowering;

impl<'s> Lowering<'s> {
    pub(super) fn new(
        text: &'s str,
        lines: &'s Lines,
        items: &'s [NamedItem],
        locals_at: &'s [u32],
        statements: &'s [ImportStatement],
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

    /// Declares a symbol that spans `node`. The symbol is anonymous if `name` is `None`.
    pub fn declare(&mut self, node: Node, name: Option<Node>, kind: SymbolKind, owner: Option<SymbolId>) -> SymbolId {
        let spelled = name.map_or("", |name| self.text_of(name));
        self.model.declare(spelled, kind, owner, name.unwrap_or(node).start_byte() as u32, span_of(node))
    }

    /// Declares a symbol in the current owner, with its type and flags.
    pub fn define(&mut self, node: Node, name: Option<Node>, kind: SymbolKind, ty: ExprId, flags: Flags) -> SymbolId {
        let id = self.declare(node, name, kind, self.owner);
        self.set_type_and_flags(id, ty, flags)
    }

    /// Declares a symbol in the current owner whose name does not appear in the source, such as a derived `clone`.
    pub fn define_generated(&mut self, node: Node, name: &str, kind: SymbolKind, ty: ExprId, flags: Flags) -> SymbolId {
        let id = self.model.declare(name, kind, self.owner, node.start_byte() as u32, span_of(node));
        self.set_type_and_flags(id, ty, flags)
    }

    fn set_type_and_flags(&mut self, id: SymbolId, ty: ExprId, flags: Flags) -> SymbolId {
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

    /// Binds a name to a symbol until the current scope ends.
    pub fn bind_symbol(&mut self, name: Node, id: SymbolId) {
        let value = self.model.add(Expr::Symbol(id));
        self.bind(name, value);
    }

    /// Returns a value of a type that this file declares.
    pub fn instance_of(&mut self, id: SymbolId) -> ExprId {
        let named = self.model.add(Expr::Symbol(id));
        self.model.instance(named, &[])
    }

    /// Returns an empty built-in collection, such as `[]`. Its element type is learnt from [`Self::record_insertion`].
    pub fn empty_collection(&mut self, name: &str, keys: &[ExprId]) -> ExprId {
        let element = self.model.reserve();
        let collection = self.model.builtin(name, &[keys, &[element]].concat());
        self.collections.insert(collection, (element, Vec::new()));
        collection
    }

    /// Records that `value` is inserted into a collection. This has an effect only if the collection started empty.
    pub fn record_insertion(&mut self, collection: ExprId, value: ExprId) {
        const MAX_VALUES: usize = 16;
        if let Some((element, values)) =
            self.collections.get_mut(&collection).filter(|(_, values)| values.len() < MAX_VALUES)
        {
            values.push(value);
            // Code elsewhere may insert other values, so the element type also includes "unknown".
            let any = self.model.union(&[&values[..], &[ExprId::UNKNOWN]].concat());
            self.model.fill(*element, any);
        }
    }

    /// Returns the result of a method call that the source only implies, as `a + b` implies `a.add(b)`.
    pub fn implicit_call(&mut self, receiver: ExprId, method: &str, arguments: &[ExprId]) -> ExprId {
        if receiver == ExprId::UNKNOWN {
            return receiver;
        }
        let callee = self.model.member(receiver, method);
        self.model.call(callee, arguments)
    }

    /// Returns the member `name` of `receiver`, without recording a reference.
    pub fn member(&mut self, receiver: ExprId, name: Node) -> ExprId {
        self.model.member(receiver, self.text_of(name))
    }

    /// Returns the member `name` of `receiver`, and records a reference to it.
    pub fn reference_member(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let member = self.member(receiver, name);
        self.add_reference(name, member);
        member
    }

    /// Returns the result of a call, and records a reference at the callee's name if there is one.
    pub fn reference_call(&mut self, callee: ExprId, name: Option<Node>, arguments: &[ExprId]) -> ExprId {
        let call = self.model.call(callee, arguments);
        if let Some(name) = name {
            self.add_reference(name, call);
        }
        call
    }

    /// Returns the value of a path such as `a.b.c`, which may start with a local. It records a reference for each name
    /// except the first and the last.
    pub fn reference_path(&mut self, names: &[Node]) -> ExprId {
        let Some(first) = names.first() else { return ExprId::UNKNOWN };
        let values = match self.locals.get(self.text_of(*first)) {
            Some(local) => self.members_from(local, &names[1..]),
            None => self.path(names),
        };
        for (name, value) in names.iter().zip(&values).take(names.len() - 1).skip(1) {
            self.add_reference(*name, *value);
        }
        values[names.len() - 1]
    }

    /// Returns the item that an import statement binds to `name`.
    pub fn imported_by(&mut self, statement: Node, name: Node) -> ExprId {
        let (span, name) = (span_of(statement), self.model.intern(self.text_of(name)));
        let next = self.statements.partition_point(|import| import.at.start < span.start);
        let index = self.statements.get(next).filter(|import| span.contains(&import.at.start)).map(|_| next);
        index.map_or(ExprId::UNKNOWN, |at| {
            self.model.add(Expr::Item { item: Item::Binding(at as u32), name, following: 0 })
        })
    }

    /// Returns `first` and then each member along a path from it: `first`, `first.a`, `first.a.b`.
    pub fn members_from(&mut self, first: ExprId, names: &[Node]) -> Vec<ExprId> {
        let mut values = vec![first];
        for (earlier, name) in names.iter().enumerate() {
            values.push(self.member(values[earlier], *name));
        }
        values
    }

    /// Records a reference at the node `name`. `expr` is the named thing, or a call of it.
    pub fn add_reference(&mut self, name: Node, expr: ExprId) {
        self.model.add_reference(self.text_of(name), name.start_byte() as u32, expr);
    }

    /// Returns the value of each prefix of a path such as `a.b.c`, which must not start with a local. It records no
    /// references.
    pub fn path(&mut self, names: &[Node]) -> Vec<ExprId> {
        let Some(at) = names.first().map(|first| first.start_byte() as u32) else { return Vec::new() };
        let spelled: Vec<_> = names.iter().map(|name| self.text_of(*name)).collect();
        self.path_at(at, &spelled)
    }

    /// Works like [`Self::path`], for names that are given as text and start at the offset `at`.
    pub fn path_at(&mut self, at: u32, spelled: &[&str]) -> Vec<ExprId> {
        let items =
            self.items[self.items.partition_point(|named| named.at < at)..].iter().take_while(|named| named.at == at);
        let readings: Vec<_> = items.map(|named| self.model.path(named.item, named.covered, spelled)).collect();
        let mut values = Vec::with_capacity(spelled.len());
        for (position, name) in spelled.iter().enumerate() {
            let alternatives: Vec<_> = readings.iter().map(|reading| reading[position]).collect();
            values.push(match values.last() {
                _ if !alternatives.is_empty() => self.model.first_of(&alternatives),
                Some(&earlier) => self.model.member(earlier, name),
                // The name is a local whose binding statement has not been lowered yet.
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
