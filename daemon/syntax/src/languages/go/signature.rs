//! Reads the signature of a Go declaration: the types of its parameters and results in order, without names or tags.

use tree_sitter::Node;

use crate::query::{Element, SignatureRules, Span, children, parameters};

pub(super) fn read(node: Node, _: &str, rules: &mut SignatureRules) {
    match node.kind() {
        "field_declaration" => rules.ignore(node.child_by_field_name("tag")),
        "function_declaration" | "method_declaration" | "method_elem" => {
            let function_name = node.child_by_field_name("name").map(Span::of).unwrap_or_default();
            rules.add_positional_names(
                node,
                parameters(node).flat_map(children).filter(|child| child.kind() == "identifier"),
            );
            for (field, list) in ["receiver", "parameters", "result"].into_iter().zip(0..) {
                let Some(written) = node.child_by_field_name(field) else { continue };
                rules.ignore([written]);
                for ((span, is_variadic), index) in types_in(written).into_iter().zip(0..) {
                    // A variadic parameter is optional for callers, but an interface's implementations must still
                    // declare it.
                    let is_required = !is_variadic || node.kind() == "method_elem";
                    let position = (list << 32) + (index << 1) + u64::from(is_variadic);
                    rules.elements.push(Element { span, function_name, position, is_required });
                }
            }
        }
        _ => {}
    }
}

/// Returns the type of each parameter, with whether it is variadic.
fn types_in(list: Node) -> Vec<(Span, bool)> {
    if list.kind() != "parameter_list" {
        return vec![(Span::of(list), false)];
    }
    let typed = children(list).filter_map(|group| {
        let names = group.children_by_field_name("name", &mut group.walk()).count();
        let each = (Span::of(group.child_by_field_name("type")?), group.kind() == "variadic_parameter_declaration");
        Some(std::iter::repeat_n(each, names.max(1)))
    });
    typed.flatten().collect()
}
