//! Turns a [`Builder`] into a compact [`Model`] by dropping the expressions and closures that nothing refers to.

use super::{Builder, Expr, ExprId, List, Model, NameId, NameKey, Reference, Symbol, SymbolId};

/// Visits each id inside an expression or symbol, and replaces the id with the result.
trait Visitor {
    fn name(&mut self, id: NameId) -> NameId;
    fn symbol(&mut self, id: SymbolId) -> SymbolId;
    fn expr(&mut self, id: ExprId) -> ExprId;
    fn list(&mut self, list: List) -> List;

    fn in_expr(&mut self, expr: Expr) -> Expr {
        match expr {
            Expr::Unknown | Expr::Foreign | Expr::Nothing | Expr::Spread | Expr::Module(_) => expr,
            Expr::Item { item, name, following } => Expr::Item { item, name: self.name(name), following },
            Expr::ItemNamed { item, name } => Expr::ItemNamed { item, name: self.name(name) },
            Expr::Global(name) => Expr::Global(self.name(name)),
            Expr::Provided(name) => Expr::Provided(self.name(name)),
            Expr::Symbol(symbol) => Expr::Symbol(self.symbol(symbol)),
            Expr::Passed(symbol) => Expr::Passed(self.symbol(symbol)),
            Expr::This(symbol) => Expr::This(self.symbol(symbol)),
            Expr::Super(symbol) => Expr::Super(self.symbol(symbol)),
            Expr::Instance(inner) => Expr::Instance(self.expr(inner)),
            Expr::TypeOf(inner) => Expr::TypeOf(self.expr(inner)),
            Expr::Apply(inner, list) => Expr::Apply(self.expr(inner), self.list(list)),
            Expr::Member(inner, name) => Expr::Member(self.expr(inner), self.name(name)),
            Expr::Indexed(inner, name) => Expr::Indexed(self.expr(inner), self.name(name)),
            Expr::Key(inner, name) => Expr::Key(self.expr(inner), self.name(name)),
            Expr::Unwrapped(inner, name) => Expr::Unwrapped(self.expr(inner), self.name(name)),
            Expr::Guarded { value, test, holds } => {
                Expr::Guarded { value: self.expr(value), test: self.expr(test), holds }
            }
            Expr::Assigned(inner) => Expr::Assigned(self.expr(inner)),
            Expr::Call(inner, list) => Expr::Call(self.expr(inner), self.list(list)),
            Expr::Keyword(name, inner) => Expr::Keyword(self.name(name), self.expr(inner)),
            Expr::Tuple(list) => Expr::Tuple(self.list(list)),
            Expr::Union(list) => Expr::Union(self.list(list)),
            Expr::First(list) => Expr::First(self.list(list)),
            Expr::Expected { call, result } => Expr::Expected { call: self.expr(call), result: self.expr(result) },
            Expr::Parameter(inner, position) => Expr::Parameter(self.expr(inner), position),
        }
    }

    fn in_symbol(&mut self, symbol: Symbol) -> Symbol {
        let (name, owner) = (self.name(symbol.name), symbol.owner.map(|owner| self.symbol(owner)));
        Symbol { name, owner, ty: self.expr(symbol.ty), supertypes: self.list(symbol.supertypes), ..symbol }
    }
}

/// Marks the names, symbols and expressions that are reachable.
struct Marker<'b> {
    lists: &'b [ExprId],
    names: Vec<bool>,
    symbols: Vec<bool>,
    exprs: Vec<bool>,
    pending_symbols: Vec<SymbolId>,
    pending_exprs: Vec<ExprId>,
}

impl Visitor for Marker<'_> {
    fn name(&mut self, id: NameId) -> NameId {
        self.names[id.0 as usize] = true;
        id
    }

    fn symbol(&mut self, id: SymbolId) -> SymbolId {
        if !std::mem::replace(&mut self.symbols[id.index()], true) {
            self.pending_symbols.push(id);
        }
        id
    }

    fn expr(&mut self, id: ExprId) -> ExprId {
        if !std::mem::replace(&mut self.exprs[id.index()], true) {
            self.pending_exprs.push(id);
        }
        id
    }

    fn list(&mut self, list: List) -> List {
        for &id in self.lists[list.range()].iter() {
            self.expr(id);
        }
        list
    }
}

/// Maps each id that is kept to its position in the compacted tables.
struct Renumberer<'b> {
    old_lists: &'b [ExprId],
    lists: Vec<ExprId>,
    /// The new start of each list that has been moved, indexed by its old start.
    list_starts: Vec<Option<u32>>,
    names: Vec<u32>,
    symbols: Vec<u32>,
    exprs: Vec<u32>,
}

impl Visitor for Renumberer<'_> {
    fn name(&mut self, id: NameId) -> NameId {
        NameId(self.names[id.0 as usize])
    }

    fn symbol(&mut self, id: SymbolId) -> SymbolId {
        SymbolId::at(self.symbols[id.index()] as usize)
    }

    fn expr(&mut self, id: ExprId) -> ExprId {
        ExprId(self.exprs[id.index()])
    }

    fn list(&mut self, list: List) -> List {
        if list.length == 0 {
            return list;
        }
        let start = self.list_starts[list.start as usize].get_or_insert_with(|| {
            self.lists.extend(self.old_lists[list.range()].iter().map(|id| ExprId(self.exprs[id.index()])));
            self.lists.len() as u32 - list.length
        });
        List { start: *start, ..list }
    }
}

/// Inverts `order`: the result maps each old position to its new one.
fn positions(order: &[usize], count: usize) -> Vec<u32> {
    let mut positions = vec![0; count];
    for (&old, new) in order.iter().zip(0..) {
        positions[old] = new;
    }
    positions
}

fn marked(is_marked: &[bool]) -> Vec<usize> {
    (0..is_marked.len()).filter(|&at| is_marked[at]).collect()
}

/// An index of the symbols by owner. The symbols of one owner stay in declaration order.
struct SymbolsByOwner<'b> {
    symbols: &'b [Symbol],
    sorted: Vec<usize>,
}

impl SymbolsByOwner<'_> {
    fn children(&self, owner: Option<SymbolId>) -> &[usize] {
        let rest = &self.sorted[self.sorted.partition_point(|&at| self.symbols[at].owner < owner)..];
        &rest[..rest.partition_point(|&at| self.symbols[at].owner == owner)]
    }
}

impl Builder<'_> {
    pub fn finish(self) -> Model {
        let mut by_owner = SymbolsByOwner { symbols: &self.symbols, sorted: (0..self.symbols.len()).collect() };
        by_owner.sorted.sort_by_key(|&at| self.symbols[at].owner);
        let needed = self.mark(&by_owner);

        let mut names: Vec<_> =
            marked(&needed.names).into_iter().map(|at| (NameKey::new(&self.names[at]).hash, at)).collect();
        names.sort_unstable();
        // A breadth-first walk leaves the symbols sorted by the new ids of their owners.
        let (mut symbols, mut owner, mut next) = (Vec::<usize>::new(), None, 0);
        loop {
            symbols.extend(by_owner.children(owner).iter().filter(|&&at| needed.symbols[at]));
            let Some(&at) = symbols.get(next) else { break };
            (owner, next) = (Some(SymbolId::at(at)), next + 1);
        }
        let exprs = marked(&needed.exprs);
        let mut renumberer = Renumberer {
            old_lists: &self.lists,
            lists: Vec::new(),
            list_starts: vec![None; self.lists.len()],
            names: positions(&Vec::from_iter(names.iter().map(|(_, at)| *at)), self.names.len()),
            symbols: positions(&symbols, self.symbols.len()),
            exprs: positions(&exprs, self.exprs.len()),
        };

        let moved = |old: &Reference| Reference {
            name: renumberer.name(old.name),
            expr: renumberer.expr(old.expr),
            column: self.column(old),
            ..*old
        };
        let mut references: Vec<_> = self.references.iter().map(moved).collect();
        references.sort_unstable_by_key(|reference| (reference.name, reference.line, reference.column, reference.expr));
        references.dedup();
        let mut text = String::new();
        let placed = |&(hash, at): &(u32, usize)| {
            text += &self.names[at];
            (hash, text.len() as u32)
        };
        Model {
            names: names.iter().map(placed).collect(),
            text: text.into(),
            symbols: symbols.iter().map(|&at| renumberer.in_symbol(self.symbols[at])).collect(),
            exprs: exprs.iter().map(|&at| renumberer.in_expr(self.exprs[at])).collect(),
            lists: renumberer.lists.into(),
            references: references.into(),
        }
    }

    /// Marks everything to keep. A named symbol is kept if its owner is; an anonymous one only if an expression refers
    /// to it.
    fn mark(&self, by_owner: &SymbolsByOwner) -> Marker<'_> {
        let mut marker = Marker {
            lists: &self.lists,
            names: vec![false; self.names.len()],
            symbols: vec![false; self.symbols.len()],
            exprs: vec![false; self.exprs.len()],
            pending_symbols: Vec::new(),
            pending_exprs: Vec::new(),
        };
        marker.exprs[..Expr::CONSTANTS.len()].fill(true);
        for reference in &self.references {
            marker.name(reference.name);
            marker.expr(reference.expr);
        }
        let is_kept = |at: &&usize| {
            let symbol = &self.symbols[**at];
            let is_anonymous = matches!(
                symbol.kind,
                super::SymbolKind::Function | super::SymbolKind::Class | super::SymbolKind::Interface
            ) && self.names[symbol.name.0 as usize].is_empty();
            !is_anonymous
        };
        // Every subtype is kept, even an anonymous one, because it may override members of its supertype.
        let subtypes = (0..self.symbols.len())
            .filter(|&at| self.symbols[at].kind.has_members() && self.symbols[at].supertypes.length > 0);
        for at in by_owner.children(None).iter().filter(is_kept).copied().chain(subtypes) {
            marker.symbol(SymbolId::at(at));
        }
        loop {
            if let Some(id) = marker.pending_exprs.pop() {
                marker.in_expr(self.exprs[id.index()]);
            } else if let Some(id) = marker.pending_symbols.pop() {
                marker.in_symbol(self.symbols[id.index()]);
                for &at in by_owner.children(Some(id)).iter().filter(is_kept) {
                    marker.symbol(SymbolId::at(at));
                }
            } else {
                return marker;
            }
        }
    }
}
