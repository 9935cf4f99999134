//! What a caller sees of a Go declaration: the types of parameters and results in their order, and no names or tags.

use tree_sitter::Node;

use crate::query::{Form, Piece, Span, children, parameters};

pub(super) fn read(node: Node, _: &str, form: &mut Form) {
    match node.kind() {
        "field_declaration" => form.pass_over(node.child_by_field_name("tag")),
        "function_declaration" | "method_declaration" | "method_elem" => {
            let of = node.child_by_field_name("name").map(Span::of).unwrap_or_default();
            form.label(node, parameters(node).flat_map(children).filter(|it| it.kind() == "identifier"));
            for (field, list) in ["receiver", "parameters", "result"].into_iter().zip(0..) {
                let Some(written) = node.child_by_field_name(field) else { continue };
                form.pass_over([written]);
                for ((span, is_variadic), position) in types_in(written).into_iter().zip(0..) {
                    // Whoever implements an interface must take a variadic parameter too.
                    let is_demanded = !is_variadic || node.kind() == "method_elem";
                    let place = (list << 32) + (position << 1) + u64::from(is_variadic);
                    form.pieces.push(Piece { span, of, place, is_demanded });
                }
            }
        }
        _ => {}
    }
}

/// One for each parameter, with whether it is variadic.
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
