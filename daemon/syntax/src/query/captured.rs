//! Runs a language's query once, and groups what it captured by meaning and position.

use std::rc::Rc;

use tree_sitter::{Node, Tree};

use super::Grammar;
use super::capture_kind::{Binder, Capture, ZONE_COUNT, Zone};
use super::spans::{Span, SpanSet};
use crate::{DeclarationKind, ImportKind, Language, Name};

/// One imported item. `use a::{b, c};` gives two.
pub(crate) struct ImportStatement {
    pub path: Name,
    pub kind: ImportKind,
    /// The name that the item has in this file.
    pub local: Option<Name>,
    pub at: Span,
    pub private: bool,
    pub package_private: bool,
    /// The attributes that can change the import's effect, such as `#[cfg(..)]`, without white space.
    pub attributes: Option<Rc<str>>,
}

/// A declaration at any depth. If `kind` is `None`, it is a namespace.
pub(super) struct CapturedDeclaration {
    pub kind: Option<DeclarationKind>,
    /// The span of the declaration, including its attributes.
    pub span: Span,
    /// The offset where the declaration starts after its attributes.
    pub head: u32,
    pub name: Span,
    /// The `Type` and the `Trait` in `impl Trait for Type`, in that order. A Go method has only its receiver's type.
    pub extends: [Option<Span>; 2],
}

/// Everything that the query captured in one file.
#[derive(Default)]
pub(super) struct Captured {
    /// Each name in the code, with whether it can start a path.
    pub names: Vec<(Span, bool)>,
    pub scopes: Vec<Span>,
    /// Spans that do not see the names of their scope, such as `xs` in `[x for x in xs]`. Only the first in each scope
    /// counts.
    pub outside: Vec<Span>,
    /// Each bound name, with how it is bound and the offset where it becomes visible.
    pub binders: Vec<(Span, Binder, u32)>,
    pub declared: Vec<CapturedDeclaration>,
    pub statements: Vec<ImportStatement>,
    /// The spans of whole import statements.
    pub imports: SpanSet,
    zones: [SpanSet; ZONE_COUNT],
}

impl std::ops::Index<Zone> for Captured {
    type Output = SpanSet;

    fn index(&self, zone: Zone) -> &SpanSet {
        &self.zones[zone as usize]
    }
}

impl Captured {
    pub fn read(text: &str, tree: &Tree, grammar: &Grammar, language: &Language) -> Option<Self> {
        let mut captured = Self::default();
        let is_complete = grammar.query(tree, text, |captures| {
            let in_same_match =
                |wanted| captures.iter().find(|(capture, _)| *capture == wanted).map(|(_, node)| Span::of(*node));
            for &(capture, node) in captures.iter() {
                captured.add(capture, node, &in_same_match, text, language);
            }
        });
        let class = |name: Span| CapturedDeclaration {
            kind: Some(DeclarationKind::Class),
            span: name,
            head: name.start,
            name,
            extends: [None; 2],
        };
        captured.declared.extend((language.missed_classes)(text).into_iter().map(class));
        // If two names overlap, only the outer one is kept.
        captured.names.sort_unstable_by_key(|(span, starts)| (span.order(), *starts));
        captured.names.dedup_by(|inner, outer| outer.0.contains(inner.0));
        captured.scopes.sort_unstable_by_key(|span| span.order());
        captured.statements.sort_by_key(|statement| statement.at.start);
        captured.statements.dedup_by(|a, b| (a.at, a.kind, &a.path) == (b.at, b.kind, &b.path));
        // If a declaration is captured both with and without its decorators, the wider capture is kept.
        captured.declared.sort_by_key(|declared| (declared.name.start, declared.span.order()));
        captured.declared.dedup_by_key(|declared| declared.name);
        captured.declared.sort_by_key(|declared| declared.span.order());
        for cover in captured.zones.iter_mut().chain([&mut captured.imports]) {
            *cover = SpanSet::new(std::mem::take(&mut cover.0));
        }
        is_complete.then_some(captured)
    }

    fn add(
        &mut self,
        capture: Capture,
        node: Node,
        in_same_match: &dyn Fn(Capture) -> Option<Span>,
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
                self.binders.push((span, binder, in_same_match(Capture::After).map_or(span.start, |after| after.end)));
            }
            Capture::Declares(_) | Capture::Namespace => {
                let extends = [in_same_match(Capture::Receiver), in_same_match(Capture::Trait)];
                let Some(name) = in_same_match(Capture::Declared).or(extends[0]) else { return };
                let kind = if let Capture::Declares(kind) = capture { Some(kind) } else { None };
                self.declared.push(CapturedDeclaration {
                    kind,
                    span: language.with_attributes(node),
                    head: span.start,
                    name,
                    extends,
                });
            }
            Capture::Package => {
                let rest = Span { start: span.end, end: text.len() as u32 };
                self.declared.push(CapturedDeclaration {
                    kind: None,
                    span: rest,
                    head: span.start,
                    name: span,
                    extends: [None; 2],
                });
            }
            Capture::Import(kind) => {
                let word = |capture| in_same_match(capture).map(|span: Span| span.text(text));
                let statement = language.statement(kind, span.text(text), word(Capture::Item), word(Capture::Alias));
                let at = in_same_match(Capture::Item).unwrap_or(span);
                self.statements.extend(statement.map(|(path, local)| ImportStatement {
                    path,
                    kind,
                    local,
                    at,
                    private: true,
                    package_private: false,
                    attributes: None,
                }));
            }
            Capture::ImportStatement => self.imports.0.push(span),
            Capture::ImportTree => {
                self.imports.0.push(language.with_attributes(node));
                (language.read_import_tree)(node, text, &mut self.statements);
            }
            Capture::Zone(zone) => self.zones[zone as usize].0.push(span),
            _ => {}
        }
    }

    /// Records the words in a string as names. In a format string, only placeholders count, such as `name` and `width`
    /// in `{name:width$}`.
    fn add_words(&mut self, string: Span, text: &str, is_format: bool) {
        let mut start = string.start;
        for piece in string.text(text).split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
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
