//! The one extractor for every language but JS/TS, driven by each language's query file.
//!
//! The crate's README.md lists the captures that a query can use.

mod captures;
mod collector;
mod extras;
mod form;
mod grammar;
mod lowering;
mod marks;
mod nodes;
mod outliner;
mod paths;
mod scopes;
mod signature;
mod structure;
mod tokens;

use std::borrow::Cow;

use tree_sitter::{Node, Tree};

pub(crate) use self::captures::Capture;
pub(crate) use self::form::{Annotation, Form, Piece, children, parameters};
use self::grammar::MAX_QUERY_DEPTH;
pub(crate) use self::grammar::{Grammar, Reparser, parse};
pub(crate) use self::lowering::{Lowering, LoweringScopes, deref_to_lowering};
use self::marks::Marks;
pub(crate) use self::marks::{Span, Statement};
pub(crate) use self::nodes::NodeExt;
use self::structure::Structure;
use crate::{Facts, Flaw, LanguageId, Outline};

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
        let tree = grammar.parse(&text).ok_or(Flaw::TooCostly)?;
        let expanded = (language.expand)(&text, &tree, grammar);
        let (text, tree) = expanded.map_or((text, tree), |(text, tree)| (Cow::Owned(text), tree));
        let mut marks = Marks::read(&text, &tree, grammar, language).ok_or(Flaw::TooCostly)?;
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
