//! Provides the builder that each language uses to write a file's [`Model`](super::Model).

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Expr, ExprId, Flags, LISTING, List, NameId, Reference, Symbol, SymbolId, SymbolKind};
use crate::lines::Lines;
use crate::{Item, Name};

/// Columns are counted in characters up to this many bytes into a line. Beyond that, as in minified code, they are
/// counted in bytes, which is faster.
const MAX_COUNTED_COLUMN: usize = 1_000;
/// The most alternatives that a union lists. Any further ones are replaced by "unknown".
const MAX_ALTERNATIVES: usize = 64;

pub(crate) struct Builder<'s> {
    text: &'s str,
    lines: &'s Lines,
    pub(super) names: Vec<Name>,
    name_ids: FxHashMap<Name, NameId>,
    pub(super) symbols: Vec<Symbol>,
    pub(super) exprs: Vec<Expr>,
    expr_ids: FxHashMap<Expr, ExprId>,
    pub(super) lists: Vec<ExprId>,
    lists_by_hash: FxHashMap<u64, List>,
    /// Until the model is finished, the `column` of each reference holds the byte offset of its name.
    pub(super) references: Vec<Reference>,
}

impl<'s> Builder<'s> {
    pub fn new(text: &'s str, lines: &'s Lines) -> Self {
        let (names, name_ids, symbols, exprs, expr_ids, lists, lists_by_hash, references) = Default::default();
        let mut builder =
            Self { text, lines, names, name_ids, symbols, exprs, expr_ids, lists, lists_by_hash, references };
        // Reserving space up front is faster than letting these tables grow.
        builder.name_ids.reserve(text.len() / 128);
        builder.expr_ids.reserve(text.len() / 32);
        for constant in Expr::CONSTANTS {
            builder.add(constant);
        }
        builder
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        if let Some(&known) = self.name_ids.get(name) {
            return known;
        }
        let id = NameId(self.names.len() as u32);
        self.names.push(name.into());
        self.name_ids.insert(name.into(), id);
        id
    }

    /// Adds an expression. Equal expressions share one id, so each is evaluated only once.
    pub fn add(&mut self, expr: Expr) -> ExprId {
        let exprs = &mut self.exprs;
        *self.expr_ids.entry(expr).or_insert_with(|| {
            exprs.push(expr);
            ExprId(exprs.len() as u32 - 1)
        })
    }

    pub fn list(&mut self, exprs: &[ExprId]) -> List {
        if exprs.is_empty() {
            return List::default();
        }
        let known = self.lists_by_hash.entry(FxBuildHasher.hash_one(exprs)).or_default();
        if self.lists[known.range()] != *exprs {
            *known = List { start: self.lists.len() as u32, length: exprs.len() as u32 };
            self.lists.extend(exprs);
        }
        *known
    }

    /// Reserves an id for a name that is used before it is declared. Its value is unknown until [`Self::fill`] sets it.
    pub fn reserve(&mut self) -> ExprId {
        self.exprs.push(Expr::Unknown);
        ExprId(self.exprs.len() as u32 - 1)
    }

    pub fn fill(&mut self, reserved: ExprId, value: ExprId) {
        self.exprs[reserved.index()] = match self[value] {
            // `value` is itself reserved and may be filled later, so point to it instead of copying it.
            Expr::Unknown if value != ExprId::UNKNOWN => Expr::Union(self.list(&[value])),
            expr => expr,
        };
    }

    /// Declares a symbol of unknown type. `name_at` and `span` are offsets in the text.
    pub fn declare(
        &mut self,
        name: &str,
        kind: SymbolKind,
        owner: Option<SymbolId>,
        name_at: u32,
        span: Range<u32>,
    ) -> SymbolId {
        let name = self.intern(name);
        let [line, first_line, last_line] =
            [name_at, span.start, span.end.max(span.start + 1) - 1].map(|at| self.lines.at(at));
        let (flags, ty, supertypes) = (Flags::NONE, ExprId::UNKNOWN, List::default());
        self.symbols.push(Symbol { name, kind, flags, owner, line, first_line, last_line, ty, supertypes });
        SymbolId::at(self.symbols.len() - 1)
    }

    pub fn symbol(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.index()]
    }

    /// Records that the code uses `name` at the offset `at`. `expr` is the named thing, or a call of it.
    pub fn add_reference(&mut self, name: &str, at: u32, expr: ExprId) {
        let name = self.intern(name);
        self.references.push(Reference { name, expr, line: self.lines.at(at), column: at });
    }

    /// Records that the code lists these members of the type of `value`, as a literal or `match` does. See [`LISTING`].
    pub fn add_listing(&mut self, at: u32, value: ExprId, members: &[ExprId]) {
        let listing = self.tuple(&[&[value], members].concat());
        self.add_reference(LISTING, at, listing);
    }

    pub(super) fn column(&self, reference: &Reference) -> u32 {
        let before =
            self.text.get(self.lines.start_of(reference.line) as usize..reference.column as usize).unwrap_or_default();
        1 + if before.len() > MAX_COUNTED_COLUMN { before.len() } else { before.chars().count() } as u32
    }

    /// Returns the value of each prefix of a path such as `a.b.c`. `item` stands for the first `covered` names.
    pub fn path(&mut self, item: Item, covered: usize, names: &[&str]) -> Vec<ExprId> {
        let mut values = Vec::with_capacity(names.len());
        for (position, spelled) in names.iter().enumerate() {
            let name = self.intern(spelled);
            let value = match values.last() {
                None => self.add(Expr::Item { item, name, following: covered.saturating_sub(1) as u8 }),
                Some(&earlier) if position >= covered => self.add(Expr::Member(earlier, name)),
                Some(&earlier) => {
                    let alternatives =
                        [Expr::ItemNamed { item, name }, Expr::Member(earlier, name)].map(|expr| self.add(expr));
                    self.first_of(&alternatives)
                }
            };
            values.push(value);
        }
        values
    }

    pub fn global(&mut self, name: &str) -> ExprId {
        let name = self.intern(name);
        self.add(Expr::Global(name))
    }

    /// Returns a value of the type `named`, with these type arguments.
    pub fn instance(&mut self, named: ExprId, arguments: &[ExprId]) -> ExprId {
        let applied = self.apply(named, arguments);
        self.add(Expr::Instance(applied))
    }

    /// Returns a value of a built-in type, such as `Array` or `String`.
    pub fn builtin(&mut self, name: &str, arguments: &[ExprId]) -> ExprId {
        let named = self.global(name);
        self.instance(named, arguments)
    }

    pub fn apply(&mut self, generic: ExprId, arguments: &[ExprId]) -> ExprId {
        if arguments.is_empty() {
            return generic;
        }
        let arguments = self.list(arguments);
        self.add(Expr::Apply(generic, arguments))
    }

    pub fn member(&mut self, receiver: ExprId, name: &str) -> ExprId {
        let name = self.intern(name);
        self.add(Expr::Member(receiver, name))
    }

    pub fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> ExprId {
        let arguments = self.list(arguments);
        self.add(Expr::Call(callee, arguments))
    }

    /// Returns the type that `callee` expects for the argument that follows `earlier`, or for the one named `keyword`.
    /// `result` is the type that the call itself is expected to have.
    pub fn expected_argument(
        &mut self,
        callee: ExprId,
        earlier: &[ExprId],
        keyword: Option<&str>,
        result: ExprId,
    ) -> ExprId {
        if earlier.len() > MAX_ALTERNATIVES {
            return ExprId::UNKNOWN;
        }
        let next = keyword.map_or(ExprId::UNKNOWN, |keyword| self.keyword(keyword, ExprId::UNKNOWN));
        let call = self.call(callee, &[earlier, &[next]].concat());
        self.add(Expr::Expected { call, result })
    }

    /// Marks a parameter as untyped and returns its value: whatever callers pass, or its default.
    pub fn untyped_parameter(&mut self, parameter: SymbolId, default: Option<ExprId>) -> ExprId {
        self.symbol(parameter).flags |= Flags::UNTYPED;
        let passed = self.add(Expr::Passed(parameter));
        self.union(&[default.unwrap_or(ExprId::NOTHING), passed])
    }

    pub fn keyword(&mut self, name: &str, value: ExprId) -> ExprId {
        let name = self.intern(name);
        self.add(Expr::Keyword(name, value))
    }

    pub fn tuple(&mut self, parts: &[ExprId]) -> ExprId {
        let parts = self.list(parts);
        self.add(Expr::Tuple(parts))
    }

    pub fn union(&mut self, alternatives: &[ExprId]) -> ExprId {
        let mut distinct = Vec::new();
        for &alternative in alternatives {
            if distinct.len() == MAX_ALTERNATIVES {
                distinct.push(ExprId::UNKNOWN);
                break;
            } else if alternative != ExprId::NOTHING && !distinct.contains(&alternative) {
                distinct.push(alternative);
            }
        }
        match distinct[..] {
            [] => ExprId::NOTHING,
            [only] => only,
            _ => {
                let distinct = self.list(&distinct);
                self.add(Expr::Union(distinct))
            }
        }
    }

    pub fn first_of(&mut self, alternatives: &[ExprId]) -> ExprId {
        if let [only] = alternatives {
            return *only;
        }
        let alternatives = self.list(alternatives);
        self.add(Expr::First(alternatives))
    }
}

impl std::ops::Index<SymbolId> for Builder<'_> {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl std::ops::Index<List> for Builder<'_> {
    type Output = [ExprId];

    fn index(&self, list: List) -> &[ExprId] {
        &self.lists[list.range()]
    }
}

impl std::ops::Index<ExprId> for Builder<'_> {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}
