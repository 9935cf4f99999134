//! What a language's lowering into the [model](crate::model) is given.

use std::ops::Range;

use tree_sitter::Node;

use crate::Item;
use crate::model::{Builder, ExprId, Locals, SymbolId, SymbolKind};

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
    /// By offset.
    pub(super) items: &'s [NamedItem],
}

impl<'s> Lowering<'s> {
    pub fn text_of(&self, node: Node) -> &'s str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Declares what `node` is. Without a node for its name, it has none.
    pub fn declare(&mut self, node: Node, name: Option<Node>, kind: SymbolKind, owner: Option<SymbolId>) -> SymbolId {
        let spelled = name.map_or("", |name| self.text_of(name));
        self.model.declare(spelled, kind, owner, name.unwrap_or(node).start_byte() as u32, span_of(node))
    }

    /// Notes that the code names something at this node. `expr` is that thing, or the call of it.
    pub fn refer(&mut self, name: Node, expr: ExprId) {
        self.model.refer(self.text_of(name), name.start_byte() as u32, expr);
    }

    /// The value of each name in a path such as `a.b.c`, whose first name is no local. It makes no references.
    pub fn path(&mut self, names: &[Node]) -> Vec<ExprId> {
        let Some(at) = names.first().map(|first| first.start_byte() as u32) else { return Vec::new() };
        let spelled: Vec<_> = names.iter().map(|name| self.text_of(*name)).collect();
        let items =
            self.items[self.items.partition_point(|named| named.at < at)..].iter().take_while(|named| named.at == at);
        let readings: Vec<_> = items.map(|named| self.model.path(named.item, named.covered, &spelled)).collect();
        let mut values = Vec::with_capacity(names.len());
        for (position, name) in spelled.iter().enumerate() {
            let alternatives: Vec<_> = readings.iter().map(|reading| reading[position]).collect();
            values.push(match values.last() {
                _ if !alternatives.is_empty() => self.model.first(&alternatives),
                Some(&earlier) => self.model.member(earlier, name),
                None => self.model.global(name),
            });
        }
        values
    }
}

pub(crate) fn span_of(node: Node) -> Range<u32> {
    node.start_byte() as u32..node.end_byte() as u32
}
