//! Extracts facts and outlines from every language except JS/TS, driven by each language's tree-sitter query file.

mod capture_kind;
mod captured;
mod collector;
mod grammar;
mod language_facts;
mod lowering;
mod nodes;
mod outliner;
mod paths;
mod scopes;
mod signature;
mod signature_rules;
mod spans;
mod structure;
mod tokens;

use std::borrow::Cow;

use tree_sitter::{Node, Tree};

pub(crate) use self::capture_kind::Capture;
use self::captured::Captured;
pub(crate) use self::captured::ImportStatement;
use self::grammar::MAX_QUERY_DEPTH;
pub(crate) use self::grammar::{Grammar, Reparser, parse};
pub(crate) use self::lowering::{Lowering, LoweringScopes, deref_to_lowering};
pub(crate) use self::nodes::NodeExt;
pub(crate) use self::signature_rules::{Annotation, Element, SignatureRules, children, parameters};
pub(crate) use self::spans::Span;
use self::structure::Structure;
use crate::{Facts, Flaw, LanguageId, Outline};

/// One parsed file, with the results of its language's query.
struct Source<'t> {
    text: Cow<'t, str>,
    tree: Tree,
    captured: Captured,
    structure: Structure,
    language: &'static crate::Language,
}

impl<'t> Source<'t> {
    fn read(text: &'t str, id: LanguageId) -> Result<Self, Flaw> {
        let (language, grammar) = (id.language(), id.grammar());
        // A final newline is added, because some grammars end a statement only at a line break.
        let text = if text.ends_with('\n') { Cow::Borrowed(text) } else { Cow::Owned(format!("{text}\n")) };
        let tree = grammar.parse(&text).ok_or(Flaw::TooCostly)?;
        let expanded = (language.rewrite)(&text, &tree, grammar);
        let (text, tree) = expanded.map_or((text, tree), |(text, tree)| (Cow::Owned(text), tree));
        let mut captured = Captured::read(&text, &tree, grammar, language).ok_or(Flaw::TooCostly)?;
        let structure = Structure::of(&text, &mut captured, language);
        Ok(Self { text, tree, captured, structure, language })
    }

    /// Returns the flaw in the parse, if any. A syntax error counts only in an exact language, because the other
    /// grammars also reject valid code, such as macros.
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
    let Some(text) = (id.language().prefilter)(text) else { return Facts::default() };
    Source::read(&text, id).map_or_else(Facts::flawed, |source| collector::collect(&source))
}

pub(crate) fn outline(text: &str, id: LanguageId) -> Option<Outline> {
    if text.contains('\0') {
        return None;
    }
    let source = Source::read(text, id).ok()?;
    if source.flaw().is_some() {
        return None;
    }
    Some(outliner::outline(&source))
}
