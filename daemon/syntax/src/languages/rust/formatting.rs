//! What rustfmt adds and removes beside white space and trailing commas.

use tree_sitter::Node;

/// The braces in `1 => { a() }` and `|| { a() }`, and the semicolon that then follows a `return`.
pub(super) fn is_padding(node: Node, parent: &str) -> bool {
    match node.kind() {
        "block" if matches!(parent, "match_arm" | "closure_expression") => {
            node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).count() == 1
        }
        "expression_statement" => {
            let jumps = ["return_expression", "break_expression", "continue_expression"];
            node.child_count() == 1 || node.child(0).is_some_and(|it| jumps.contains(&it.kind()))
        }
        _ => false,
    }
}
