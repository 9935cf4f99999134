//! Hashes code by its tokens and the structure of its tree, so that formatting and comments do not change the hash.

use tree_sitter::Node;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use super::capture_kind::Zone;
use super::spans::{Span, SpanSet};
use crate::Language;

struct Token {
    span: Span,
    depth: u32,
    hash: u64,
    is_leaf: bool,
}

/// The node whose children are being read.
#[derive(Default)]
struct Parent<'t> {
    kind: &'t str,
    /// The depth of the node's children.
    depth: u32,
    is_implied: bool,
    has_comma: bool,
}

impl Parent<'_> {
    /// Whether a child only repeats what the tree's structure already says, as parentheses and most commas do.
    fn implies(&mut self, node: Node, language: &Language) -> bool {
        let is_punctuated = || language.significant_punctuation.contains(&self.kind);
        match node.kind() {
            kind if node.is_named() => {
                kind == "parenthesized_expression" || (language.is_optional_wrapper)(node, self.kind)
            }
            "," if language.tuple_kinds.contains(&self.kind) => std::mem::replace(&mut self.has_comma, true),
            "," | ";" => !is_punctuated(),
            "{" | "}" => self.is_implied,
            kind => matches!(kind, "(" | ")" | "\n"),
        }
    }
}

/// Every node that affects the hash, each listed before its children.
pub(super) struct Tokens(Vec<Token>);

impl Tokens {
    /// Collects the tokens of a file. It also calls `visit` for each named node outside comments and bodies.
    pub fn of(source: &Source, mut visit: impl FnMut(Node)) -> Self {
        let (mut tokens, mut cursor) = (Vec::new(), source.tree.walk());
        let (mut parent, mut above) = (Parent::default(), Vec::new());
        loop {
            let (node, depth) = (cursor.node(), parent.depth);
            let (span, kind) = (Span::of(node), node.kind());
            let text = span.text(&source.text);
            let is_comment = kind.ends_with("comment") && !source.captured[Zone::Keep].covers(span)
                || kind == "line_continuation"
                || source.captured[Zone::Comment].covers(span);
            if node.is_named() && !is_comment && !source.captured[Zone::Body].covers(span) {
                visit(node);
            }
            let synonym = (source.language.synonym)(kind, text);
            // A string counts as a leaf, because some grammars give nodes to its escapes but not to the rest of its
            // text.
            let is_leaf =
                synonym.is_some() || node.child_count() == 0 || kind.ends_with("_content") || kind == "string_value";
            let is_implied = parent.implies(node, source.language);
            // A trailing comma is dropped, because formatters add and remove it.
            if matches!(kind, ")" | "]" | "}") && source.language.significant_punctuation.contains(&parent.kind) {
                tokens.pop_if(|last: &mut Token| last.depth == depth && last.span.text(&source.text) == ",");
            }
            if !is_comment && !is_implied {
                let content = match kind {
                    "string_start" | "string_end" => text.trim_matches(['"', '\'']),
                    _ if is_leaf => text,
                    _ => "",
                };
                let content = if content.contains('\r') { &content.replace('\r', "") } else { content };
                let hash = match synonym {
                    Some(word) => xxh3_64(word.as_bytes()),
                    None => xxh3_64_with_seed(content.as_bytes(), node.kind_id().into()),
                };
                tokens.push(Token { span, depth, hash, is_leaf });
            }
            if !is_comment && !is_leaf && cursor.goto_first_child() {
                let inner = Parent { kind, depth: depth + u32::from(!is_implied), is_implied, has_comma: false };
                above.push(std::mem::replace(&mut parent, inner));
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(outer) = above.pop() else { return Self(tokens) };
                cursor.goto_parent();
                parent = outer;
            }
        }
    }

    /// Returns the hash of each word, as opposed to punctuation, inside the given spans.
    pub fn words_in(&self, cover: &SpanSet, text: &str) -> impl Iterator<Item = u64> {
        let leaves = self.0.iter().filter(|token| token.is_leaf && cover.covers(token.span));
        leaves.filter(|token| token.span.text(text).contains(char::is_alphanumeric)).map(|token| token.hash)
    }

    /// Hashes the code in `span`, leaving out the `holes`. If `inner_nodes` is false, only leaves are hashed.
    pub fn hash_span(&self, span: Span, holes: &SpanSet, inner_nodes: bool) -> u64 {
        let from = &self.0[self.0.partition_point(|token| token.span.start < span.start)..];
        let inside =
            from.iter().take_while(|token| token.span.start < span.end).filter(|token| span.contains(token.span));
        let (mut base, mut bytes) = (None, Vec::new());
        for token in inside.filter(|token| (inner_nodes || token.is_leaf) && !holes.covers(token.span)) {
            // Depth is counted from the first leaf, because a list with one child has that child's span and would add a
            // level.
            if token.is_leaf || base.is_some() {
                let depth = token.depth.wrapping_sub(*base.get_or_insert(token.depth));
                bytes.extend((token.hash ^ u64::from(depth)).to_le_bytes());
            }
        }
        xxh3_64(&bytes)
    }
}
