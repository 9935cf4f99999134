//! Reads the signature of a Rust item: the parts that its users depend on.

use tree_sitter::Node;

use super::imports::INERT_ATTRIBUTES;
use crate::query::{SignatureRules, Span, children, parameters};

/// Attributes that affect code generation or warnings, but not whether users compile.
const ADVISORY_ATTRIBUTES: [&str; 5] = ["#[inline", "#[cold]", "#[must_use", "#[track_caller]", "#[deprecated"];

pub(super) fn read(node: Node, text: &str, rules: &mut SignatureRules) {
    let written = |node: Node| Span::of(node).text(text);
    match node.kind() {
        "parameter" | "self_parameter" => {
            rules.ignore(node.child(0).filter(|first| first.kind() == "mutable_specifier"))
        }
        "function_modifiers" if let Some(word) = children(node).find(|child| child.kind() == "const") => {
            rules.ignore([word]);
            rules.add_optional(word);
        }
        "attribute_item" if written(node).starts_with("#[derive(") => {
            rules.ignore([node]);
            let derives = node.named_child(0).and_then(|attribute| attribute.child_by_field_name("arguments"));
            for derive in derives.into_iter().flat_map(children).filter(Node::is_named) {
                rules.add_optional(derive);
            }
        }
        "attribute_item"
            if INERT_ATTRIBUTES.iter().chain(&ADVISORY_ATTRIBUTES).any(|prefix| written(node).starts_with(prefix)) =>
        {
            rules.ignore([node]);
        }
        kind if kind.ends_with("_item") => {
            // Visibility is left out here, because the fingerprint stores it separately.
            rules.ignore(node.child(0).filter(|first| matches!(written(*first), "pub" | "pub(crate)")));
            rules.add_positional_names(
                node,
                parameters(node).filter_map(|parameter| parameter.child_by_field_name("pattern")),
            );
        }
        _ => {}
    }
}
