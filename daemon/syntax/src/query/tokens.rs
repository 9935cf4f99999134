//! Hashes code by its tokens and the shape of its tree, so that no formatter or comment moves the hash.

use tree_sitter::Node;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use super::captures::Zone;
use super::marks::{Cover, Span};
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
    /// Of its children.
    depth: u32,
    is_implied: bool,
    has_comma: bool,
}

impl Parent<'_> {
    /// Whether the tree already says what the next child does.
    fn implies(&mut self, node: Node, language: &Language) -> bool {
        let is_punctuated = || language.punctuated.contains(&self.kind);
        match node.kind() {
            kind if node.is_named() => kind == "parenthesized_expression" || (language.is_padding)(node, self.kind),
            "," if language.tuples.contains(&self.kind) => std::mem::replace(&mut self.has_comma, true),
            "," | ";" => !is_punctuated(),
            "{" | "}" => self.is_implied,
            kind => matches!(kind, "(" | ")" | "\n"),
        }
    }
}

/// Every node that matters, each before those inside it.
pub(super) struct Tokens(Vec<Token>);

impl Tokens {
    /// Also visits each named node outside comments and bodies.
    pub fn of(source: &Source, mut visit: impl FnMut(Node)) -> Self {
        let (mut tokens, mut cursor) = (Vec::new(), source.tree.walk());
        let (mut parent, mut above) = (Parent::default(), Vec::new());
        loop {
            let (node, depth) = (cursor.node(), parent.depth);
            let (span, kind) = (Span::of(node), node.kind());
            let text = span.text(&source.text);
            let is_comment = kind.ends_with("comment") && !source.marks[Zone::Keep].holds(span)
                || kind == "line_continuation"
                || source.marks[Zone::Comment].holds(span);
            if node.is_named() && !is_comment && !source.marks[Zone::Body].holds(span) {
                visit(node);
            }
            let synonym = (source.language.synonym)(kind, text);
            // Some grammars give a string's text no nodes of its own beside its escapes.
            let is_leaf =
                synonym.is_some() || node.child_count() == 0 || kind.ends_with("_content") || kind == "string_value";
            let is_implied = parent.implies(node, source.language);
            // A comma that ends a list is a formatter's.
            if matches!(kind, ")" | "]" | "}") && source.language.punctuated.contains(&parent.kind) {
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

    /// The hash of each leaf in `cover` that is more than punctuation.
    pub fn words_in(&self, cover: &Cover, text: &str) -> impl Iterator<Item = u64> {
        let leaves = self.0.iter().filter(|token| token.is_leaf && cover.holds(token.span));
        leaves.filter(|token| token.span.text(text).contains(char::is_alphanumeric)).map(|token| token.hash)
    }

    /// A hash of what lies in `span` and in none of the `holes`. Without `inner_nodes`, of its leaves alone.
    pub fn digest(&self, span: Span, holes: &Cover, inner_nodes: bool) -> u64 {
        let from = &self.0[self.0.partition_point(|token| token.span.start < span.start)..];
        let inside = from.iter().take_while(|token| token.span.start < span.end).filter(|it| span.contains(it.span));
        let (mut base, mut bytes) = (None, Vec::new());
        for token in inside.filter(|token| (inner_nodes || token.is_leaf) && !holes.holds(token.span)) {
            // A list of one child has the span of that child, so depth is counted from the first leaf.
            if token.is_leaf || base.is_some() {
                let depth = token.depth.wrapping_sub(*base.get_or_insert(token.depth));
                bytes.extend((token.hash ^ u64::from(depth)).to_le_bytes());
            }
        }
        xxh3_64(&bytes)
    }
}
