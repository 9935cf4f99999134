//! Recognises the syntax that rustfmt adds and removes, other than white space and trailing commas.

use tree_sitter::Node;

/// Whether a node is an optional wrapper: the braces in `1 => { a() }` or `|| { a() }`, or the statement in
/// `{ return; }`.
pub(super) fn is_optional_wrapper(node: Node, parent: &str) -> bool {
    match node.kind() {
        "block" if matches!(parent, "match_arm" | "closure_expression") => {
            node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).count() == 1
        }
        "expression_statement" => {
            let jumps = ["return_expression", "break_expression", "continue_expression"];
            node.child_count() == 1 || node.child(0).is_some_and(|first| jumps.contains(&first.kind()))
        }
        _ => false,
    }
}
