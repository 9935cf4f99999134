//! Runs a language's query once, and sorts what it captured by meaning and position.

use std::rc::Rc;

use tree_sitter::{Node, Tree};

use super::Grammar;
use super::captures::{Binder, Capture, ZONES, Zone};
use crate::{DeclarationKind, ImportKind, Language, Name};

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(node: Node) -> Self {
        Self { start: node.start_byte() as u32, end: node.end_byte() as u32 }
    }

    pub fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    pub fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// Sorts a span before those inside it.
    pub fn order(self) -> (u32, u32) {
        (self.start, !self.end)
    }
}

/// Spans that do not overlap, in order.
#[derive(Default)]
pub(super) struct Cover(pub Vec<Span>);

impl Cover {
    /// Keeps the outermost ones.
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_unstable_by_key(|span| span.order());
        spans.dedup_by(|inner, outer| outer.contains(*inner));
        Self(spans)
    }

    pub fn holds(&self, span: Span) -> bool {
        self.around(span).is_some()
    }

    pub fn around(&self, span: Span) -> Option<Span> {
        self.0[..self.0.partition_point(|it| it.start <= span.start)].last().copied().filter(|it| it.contains(span))
    }

    pub fn inside(&self, outer: Span) -> &[Span] {
        let rest = &self.0[self.0.partition_point(|it| it.start < outer.start)..];
        &rest[..rest.partition_point(|it| it.end <= outer.end)]
    }
}

/// One thing that an import statement brings in.
pub(crate) struct Statement {
    pub path: Name,
    pub kind: ImportKind,
    /// The name that it gets in the file.
    pub local: Option<Name>,
    pub at: Span,
    pub private: bool,
    pub confined: bool,
    /// Those that can change what it does, without white space.
    pub attributes: Option<Rc<str>>,
}

/// A declaration at any depth, or a namespace if it has no kind.
pub(super) struct Declared {
    pub kind: Option<DeclarationKind>,
    /// With its attributes.
    pub span: Span,
    /// Where it starts without them.
    pub head: u32,
    pub name: Span,
    /// The type that it adds to, and the trait that it implements.
    pub extends: [Option<Span>; 2],
}

#[derive(Default)]
pub(super) struct Marks {
    /// Each with whether it can start a path.
    pub names: Vec<(Span, bool)>,
    pub scopes: Vec<Span>,
    /// The first of these in a scope does not see what that scope binds.
    pub outside: Vec<Span>,
    /// Each with where it becomes visible.
    pub binders: Vec<(Span, Binder, u32)>,
    pub declared: Vec<Declared>,
    pub statements: Vec<Statement>,
    /// The import statements as wholes.
    pub imports: Cover,
    zones: [Cover; ZONES],
}

impl std::ops::Index<Zone> for Marks {
    type Output = Cover;

    fn index(&self, zone: Zone) -> &Cover {
        &self.zones[zone as usize]
    }
}

impl Marks {
    pub fn read(text: &str, tree: &Tree, grammar: &Grammar, language: &Language) -> Option<Self> {
        let mut marks = Self::default();
        let is_whole = grammar.query(tree, text, |captures| {
            let beside = |wanted| captures.iter().find(|it| it.0 == wanted).map(|it| Span::of(it.1));
            captures.iter().for_each(|&(capture, node)| marks.add(capture, node, &beside, text, language));
        });
        let class = |name: Span| Declared {
            kind: Some(DeclarationKind::Class),
            span: name,
            head: name.start,
            name,
            extends: [None; 2],
        };
        marks.declared.extend((language.overlooked)(text).into_iter().map(class));
        // Of names that overlap, the outer one counts.
        marks.names.sort_unstable_by_key(|(span, starts)| (span.order(), *starts));
        marks.names.dedup_by(|inner, outer| outer.0.contains(inner.0));
        marks.scopes.sort_unstable_by_key(|span| span.order());
        marks.statements.sort_by_key(|statement| statement.at.start);
        marks.statements.dedup_by(|a, b| (a.at, a.kind, &a.path) == (b.at, b.kind, &b.path));
        // A declaration that is captured with and without its decorators is the wider one.
        marks.declared.sort_by_key(|it| (it.name.start, it.span.order()));
        marks.declared.dedup_by_key(|it| it.name);
        marks.declared.sort_by_key(|it| it.span.order());
        for cover in marks.zones.iter_mut().chain([&mut marks.imports]) {
            *cover = Cover::new(std::mem::take(&mut cover.0));
        }
        is_whole.then_some(marks)
    }

    fn add(
        &mut self,
        capture: Capture,
        node: Node,
        beside: &dyn Fn(Capture) -> Option<Span>,
        text: &str,
        language: &Language,
    ) {
        let span = Span::of(node);
        match capture {
            Capture::Name | Capture::Member => self.names.push((span, capture == Capture::Name)),
            Capture::Words | Capture::Placeholders => self.add_words(span, text, capture == Capture::Placeholders),
            Capture::Scope => self.scopes.push(span),
            Capture::Outside => self.outside.push(span),
            Capture::Binds(binder) => {
                self.binders.push((span, binder, beside(Capture::After).map_or(span.start, |after| after.end)));
            }
            Capture::Declares(_) | Capture::Namespace => {
                let extends = [beside(Capture::Receiver), beside(Capture::Trait)];
                let Some(name) = beside(Capture::Declared).or(extends[0]) else { return };
                let kind = if let Capture::Declares(kind) = capture { Some(kind) } else { None };
                self.declared.push(Declared {
                    kind,
                    span: language.with_attributes(node),
                    head: span.start,
                    name,
                    extends,
                });
            }
            Capture::Package => {
                let rest = Span { start: span.end, end: text.len() as u32 };
                self.declared.push(Declared {
                    kind: None,
                    span: rest,
                    head: span.start,
                    name: span,
                    extends: [None; 2],
                });
            }
            Capture::Import(kind) => {
                let word = |capture| beside(capture).map(|span: Span| span.text(text));
                let statement = language.statement(kind, span.text(text), word(Capture::Item), word(Capture::Alias));
                let at = beside(Capture::Item).unwrap_or(span);
                self.statements.extend(statement.map(|(path, local)| Statement {
                    path,
                    kind,
                    local,
                    at,
                    private: true,
                    confined: false,
                    attributes: None,
                }));
            }
            Capture::Statement => self.imports.0.push(span),
            Capture::Tree => {
                self.imports.0.push(language.with_attributes(node));
                (language.read_tree)(node, text, &mut self.statements);
            }
            Capture::Zone(zone) => self.zones[zone as usize].0.push(span),
            _ => {}
        }
    }

    /// The names inside a string: all of them, or those that a format takes, as in `{name:width$}`.
    fn add_words(&mut self, string: Span, text: &str, is_format: bool) {
        let mut start = string.start;
        for piece in string.text(text).split_inclusive(|it: char| !it.is_alphanumeric() && it != '_') {
            let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric() && it != '_');
            let (before, end) = (&text[..start as usize], start + word.len() as u32);
            let is_width = piece.ends_with('$') && before.ends_with([':', '.', '<', '^', '>', '+', '#']);
            let name = if is_width { word.trim_start_matches('0') } else { word };
            if !name.is_empty() && (!is_format || is_width || before.ends_with('{')) {
                self.names.push((Span { start: end - name.len() as u32, end }, true));
            }
            start += piece.len() as u32;
        }
    }
}
