//! Reads the items that a macro merely wraps, as in `cfg_if! { .. }` or `feature! { pub mod a; }`.

use tree_sitter::{Node, Tree};

use crate::query::{Grammar, Span};

/// How many wrappers inside one another are taken off.
const MAX_LAYERS: usize = 3;

const ITEM_STARTS: [&str; 12] =
    ["#", "pub", "mod", "use", "fn", "impl", "struct", "enum", "trait", "async", "unsafe", "macro_rules"];

/// The text with such wrappers blanked.
pub(super) fn unwrap_items(text: &str, tree: &Tree, grammar: &Grammar) -> Option<(String, Tree)> {
    let mut unwrapped = unwrap_once(text, tree, grammar)?;
    for _ in 1..MAX_LAYERS {
        let Some(further) = unwrap_once(&unwrapped.0, &unwrapped.1, grammar) else { break };
        unwrapped = further;
    }
    Some(unwrapped)
}

fn unwrap_once(text: &str, tree: &Tree, grammar: &Grammar) -> Option<(String, Tree)> {
    let mut blanked: Option<Vec<u8>> = None;
    let mut pending = vec![tree.root_node()];
    while let Some(list) = pending.pop() {
        for item in list.children(&mut list.walk()) {
            if item.kind() == "mod_item" {
                pending.extend(item.child_by_field_name("body"));
            }
            let Some(kept) = wrapped(item, text) else { continue };
            if kept.iter().all(|span| grammar.parse(span.text(text)).is_some_and(|it| !it.root_node().has_error())) {
                let bytes = blanked.get_or_insert_with(|| text.into());
                bytes[item.byte_range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                for span in kept {
                    bytes[span.start as usize..span.end as usize].copy_from_slice(span.text(text).as_bytes());
                }
            }
        }
    }
    let text = String::from_utf8(blanked?).ok()?;
    let tree = grammar.parse(&text)?;
    Some((text, tree))
}

/// What is between the braces of a macro call, or of each branch of `cfg_if!`, if it may be items.
fn wrapped(call: Node, text: &str) -> Option<Vec<Span>> {
    let is_braced =
        |node: &Node| node.kind() == "token_tree" && !node.has_error() && text[node.start_byte()..].starts_with('{');
    let inside = |node: Node| Span { start: node.start_byte() as u32 + 1, end: node.end_byte() as u32 - 1 };
    let body = (call.kind() == "macro_invocation").then(|| call.children(&mut call.walk()).find(is_braced))??;
    let mut cursor = body.walk();
    let first = Span::of(body.children(&mut cursor).skip(1).find(|it| !it.is_extra())?).text(text);
    match first {
        "if" => Some(body.children(&mut cursor).filter(is_braced).map(inside).collect()),
        _ => ITEM_STARTS.contains(&first).then(|| vec![inside(body)]),
    }
}
