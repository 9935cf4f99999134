//! Hashes code by its tokens and the shape of its tree, so that no formatter or comment moves the hash.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use super::marks::{Cover, Span, Zone};

struct Token {
    span: Span,
    depth: u32,
    hash: u64,
    is_leaf: bool,
}

/// Every node that matters, each before those inside it.
pub(super) struct Tokens(Vec<Token>);

impl Tokens {
    pub fn of(source: &Source) -> Self {
        let (mut tokens, mut cursor) = (Vec::new(), source.tree.walk());
        // How deep the children of each open node are.
        let mut depths = vec![0];
        loop {
            let (node, depth) = (cursor.node(), depths[depths.len() - 1]);
            let (span, kind) = (Span::of(node), node.kind());
            let text = span.text(&source.text);
            let is_comment = kind.ends_with("comment") && !source.marks[Zone::Keep].holds(span)
                || kind == "line_continuation"
                || source.marks[Zone::Comment].holds(span);
            // Some grammars give a string's text no nodes of its own beside its escapes.
            let is_leaf = node.child_count() == 0 || kind.ends_with("_content") || kind == "string_value";
            // The tree already says what these do.
            let is_implied =
                kind == "parenthesized_expression" || !node.is_named() && matches!(kind, "," | ";" | "(" | ")" | "\n");
            if !is_comment && !is_implied {
                let content = match kind {
                    "string_start" | "string_end" => text.trim_matches(['"', '\'']),
                    _ if is_leaf => text,
                    _ => "",
                };
                let content = if content.contains('\r') { &content.replace('\r', "") } else { content };
                tokens.push(Token {
                    span,
                    depth,
                    hash: xxh3_64_with_seed(content.as_bytes(), node.kind_id().into()),
                    is_leaf,
                });
            }
            if !is_comment && !is_leaf && cursor.goto_first_child() {
                depths.push(depth + u32::from(!is_implied));
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Self(tokens);
                }
                depths.pop();
            }
        }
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
