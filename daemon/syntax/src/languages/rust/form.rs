//! What a caller sees of a Rust item.

use tree_sitter::Node;

use super::trees::INERT_ATTRIBUTES;
use crate::query::{Form, Span, children, parameters};

/// Attributes that change what is built or warned of, but not what compiles.
const ADVICE: [&str; 5] = ["#[inline", "#[cold]", "#[must_use", "#[track_caller]", "#[deprecated"];

pub(super) fn read(node: Node, text: &str, form: &mut Form) {
    let written = |node: Node| Span::of(node).text(text);
    match node.kind() {
        "parameter" | "self_parameter" => form.pass_over(node.child(0).filter(|it| it.kind() == "mutable_specifier")),
        "function_modifiers" if let Some(word) = children(node).find(|it| it.kind() == "const") => {
            form.pass_over([word]);
            form.offer(word);
        }
        "attribute_item" if written(node).starts_with("#[derive(") => {
            form.pass_over([node]);
            let derives = node.named_child(0).and_then(|it| it.child_by_field_name("arguments"));
            derives.into_iter().flat_map(children).filter(Node::is_named).for_each(|it| form.offer(it));
        }
        "attribute_item" if INERT_ATTRIBUTES.iter().chain(&ADVICE).any(|it| written(node).starts_with(it)) => {
            form.pass_over([node]);
        }
        kind if kind.ends_with("_item") => {
            // The fingerprint has these as the item's sight.
            form.pass_over(node.child(0).filter(|it| matches!(written(*it), "pub" | "pub(crate)")));
            form.label(node, parameters(node).filter_map(|it| it.child_by_field_name("pattern")));
        }
        _ => {}
    }
}
