//! Reads imports with a tree-sitter grammar and a query file.
//!
//! tree-sitter parses any text without recursion, so this is the way in for code that a stricter
//! parser gives up on. A query captures the quoted specifier as `@static`, `@require` or `@dynamic`.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, Parser, Query, QueryCursor, StreamingIterator};

use crate::{Facts, Flaw, Import, ImportKind};

/// Error recovery is quadratic on some garbage. The budget counts the parser's progress reports
/// rather than seconds, so that the same bytes always give the same facts.
const PROGRESS_BUDGET: usize = 50_000;

/// A query visits each open ancestor at every node, so it stops looking this far down.
const MAX_QUERY_DEPTH: u32 = 200;

pub(crate) struct Grammar {
    language: Language,
    query: Query,
}

impl Grammar {
    pub fn new(language: impl Into<Language>, query: &str) -> Self {
        let language = language.into();
        let query = Query::new(&language, query).expect("the bundled query fits its grammar");
        Self { language, query }
    }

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
                let kind = match self.query.capture_names()[capture.index as usize] {
                    "static" => ImportKind::Static,
                    "require" => ImportKind::Require,
                    "dynamic" => ImportKind::Dynamic,
                    _ => continue,
                };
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

    fn parse(&self, text: &str) -> Option<tree_sitter::Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.language).ok()?;
        let mut reports = 0;
        let mut within_budget = |_: &_| {
            reports += 1;
            if reports < PROGRESS_BUDGET { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut within_budget);
        parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
    }
}
