//! The one extractor for every language but JS/TS, driven by each language's query file.
//!
//! tree-sitter parses any text without recursion, so this is also the way in for JS/TS that oxc
//! gives up on. docs/languages.md lists the captures that a query can use.

mod collector;
mod marks;
mod outliner;
mod scopes;
mod structure;
mod tokens;

use std::borrow::Cow;
use std::ops::ControlFlow;

use tree_sitter::{Language, Node, ParseOptions, Parser, Query, QueryCursor, StreamingIterator, Tree};

use self::marks::{Capture, Marks};
pub(crate) use self::marks::{Span, Statement};
use self::structure::Structure;
use crate::{Facts, Flaw, Import, LanguageId, Outline};

/// Error recovery is quadratic on some garbage. The budget counts the parser's progress reports
/// rather than seconds, so that the same bytes always give the same facts.
const PROGRESS_BUDGET: usize = 50_000;

/// A query visits each open ancestor at every node, so it stops looking this far down.
const MAX_QUERY_DEPTH: u32 = 400;

/// One file, parsed and marked.
struct Source<'t> {
    text: Cow<'t, str>,
    tree: Tree,
    marks: Marks,
    structure: Structure,
    language: &'static crate::Language,
}

impl<'t> Source<'t> {
    fn read(text: &'t str, id: LanguageId) -> Result<Self, Flaw> {
        let (language, grammar) = (id.language(), id.grammar());
        // Some grammars end a statement only at a line break.
        let text = if text.ends_with('\n') { Cow::Borrowed(text) } else { Cow::Owned(format!("{text}\n")) };
        let tree = grammar.parse(&text).ok_or(Flaw::Unreadable)?;
        let expanded = (language.expand)(&text, &tree, grammar);
        let (text, tree) = expanded.map_or((text, tree), |(text, tree)| (Cow::Owned(text), tree));
        let mut marks = Marks::read(&text, &tree, grammar, language);
        let structure = Structure::of(&text, &mut marks, language);
        Ok(Self { text, tree, marks, structure, language })
    }

    /// Macros and dialects trip the grammars of the other languages on valid code, so there an error says nothing.
    fn flaw(&self) -> Option<Flaw> {
        let root = self.tree.root_node();
        if is_too_deep(root) {
            return Some(Flaw::TooDeep);
        }
        let path = std::iter::successors(Some(root), |node| node.children(&mut node.walk()).find(Node::has_error));
        let innermost = path.last().filter(|_| self.language.is_exact && root.has_error())?;
        Some(Flaw::Syntax { line: innermost.start_position().row as u32 + 1 })
    }
}

fn is_too_deep(root: Node) -> bool {
    let (mut cursor, mut pending) = (root.walk(), vec![(root, MAX_QUERY_DEPTH as usize)]);
    while let Some((node, room)) = pending.pop() {
        if room == 0 {
            return true;
        }
        let large = node.children(&mut cursor).filter(|child| child.descendant_count() >= room);
        pending.extend(large.map(|child| (child, room - 1)));
    }
    false
}

pub(crate) fn extract(text: &str, id: LanguageId) -> Facts {
    if text.contains('\0') {
        return Facts::flawed(Flaw::Binary);
    }
    let Some(text) = (id.language().sift)(text) else { return Facts::default() };
    Source::read(&text, id).map_or_else(Facts::flawed, |source| collector::collect(&source))
}

pub(crate) fn outline(text: &str, id: LanguageId) -> Option<Outline> {
    let source = (!text.contains('\0')).then(|| Source::read(text, id).ok()).flatten();
    source.filter(|source| source.flaw().is_none()).map(|source| outliner::outline(&source))
}

pub(crate) struct Grammar {
    language: Language,
    query: Query,
    /// What each capture of the query means.
    captures: Vec<Capture>,
}

impl Grammar {
    pub fn new(language: impl Into<Language>, query: &str) -> Self {
        let language = language.into();
        let query = Query::new(&language, query).expect("the bundled query fits its grammar");
        let captures = query.capture_names().iter().map(|name| Capture::named(name)).collect();
        Self { language, query, captures }
    }

    /// Only the quoted specifiers that the query captures as `@static`, `@require` or `@dynamic`.
    pub fn imports(&self, text: &str, flaw: Flaw) -> Facts {
        let Some(tree) = self.parse(text) else {
            return Facts::flawed(Flaw::Unreadable);
        };
        let mut found = Vec::new();
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_QUERY_DEPTH));
        let mut matches = cursor.matches(&self.query, tree.root_node(), text.as_bytes());
        while let Some(matched) = matches.next() {
            for capture in matched.captures() {
                let Capture::Import(kind) = self.captures[capture.index as usize] else { continue };
                let specifier = text[capture.node.byte_range()].trim_matches(['"', '\'', '`']);
                let line = capture.node.start_position().row as u32 + 1;
                found.push((capture.node.start_byte(), Import::new(specifier, line, kind)));
            }
        }
        found.sort_by_key(|(at, _)| *at);
        found.dedup_by_key(|(at, _)| *at);
        let mut facts = Facts::flawed(flaw);
        for (_, import) in found {
            facts.push_opaque_import(Import { optional: true, ..import });
        }
        facts
    }

    pub fn parse(&self, text: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.language).ok()?;
        let mut reports = 0;
        let mut within_budget = |_: &_| {
            reports += 1;
            if reports < PROGRESS_BUDGET + text.len() / 32 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut within_budget);
        parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
    }
}
