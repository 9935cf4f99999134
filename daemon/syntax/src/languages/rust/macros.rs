//! Exposes the items that a macro only wraps, as in `cfg_if! { .. }` or `feature! { pub mod a; }`.

use tree_sitter::{Node, Tree};

use crate::query::{Grammar, Span};

/// How many nested wrapper macros are removed.
const MAX_LAYERS: usize = 3;

const ITEM_STARTS: [&str; 12] =
    ["#", "pub", "mod", "use", "fn", "impl", "struct", "enum", "trait", "async", "unsafe", "macro_rules"];

/// Returns the text with the wrapper macros blanked out, and its tree, or `None` if there are no such macros.
pub(super) fn unwrap_items(text: &str, tree: &Tree, grammar: &Grammar) -> Option<(String, Tree)> {
    let mut unwrapped = unwrap_once(text, tree, grammar)?;
    for _ in 1..MAX_LAYERS {
        let Some(further) = unwrap_once(&unwrapped.0, &unwrapped.1, grammar) else { break };
        unwrapped = further;
    }
    Some(unwrapped)
}

fn unwrap_once(text: &str, tree: &Tree, grammar: &Grammar) -> Option<(String, Tree)> {
    let mut blanked: Option<String> = None;
    let mut pending = vec![tree.root_node()];
    while let Some(list) = pending.pop() {
        for item in list.children(&mut list.walk()) {
            if item.kind() == "mod_item" {
                pending.extend(item.child_by_field_name("body"));
            }
            let Some(kept) = wrapped(item, text) else { continue };
            if kept
                .iter()
                .all(|span| grammar.parse(span.text(text)).is_some_and(|parsed| !parsed.root_node().has_error()))
            {
                let mut replacement: String =
                    text[item.byte_range()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
                for span in kept {
                    let start = span.start as usize - item.start_byte();
                    replacement.replace_range(start..start + span.text(text).len(), span.text(text));
                }
                blanked.get_or_insert_with(|| text.into()).replace_range(item.byte_range(), &replacement);
            }
        }
    }
    let text = blanked?;
    let tree = grammar.parse(&text)?;
    Some((text, tree))
}

/// Returns the spans inside a macro call's braces, or inside each branch of `cfg_if!`, if they look like items.
fn wrapped(call: Node, text: &str) -> Option<Vec<Span>> {
    let is_braced =
        |node: &Node| node.kind() == "token_tree" && !node.has_error() && text[node.start_byte()..].starts_with('{');
    let inside = |node: Node| Span { start: node.start_byte() as u32 + 1, end: node.end_byte() as u32 - 1 };
    if call.kind() != "macro_invocation" {
        return None;
    }
    let body = call.children(&mut call.walk()).find(is_braced)?;
    let mut cursor = body.walk();
    let first = Span::of(body.children(&mut cursor).skip(1).find(|token| !token.is_extra())?).text(text);
    match first {
        "if" => Some(body.children(&mut cursor).filter(is_braced).map(inside).collect()),
        _ => ITEM_STARTS.contains(&first).then(|| vec![inside(body)]),
    }
}
