//! `__all__`.

use tree_sitter::{Node, Tree};

use crate::Name;
use crate::query::Span;

pub(super) const VARIABLE: &str = "__all__";

/// Finding the node of one costs up to the size of the file.
const MAX_MENTIONS: usize = 64;

/// `None` unless the file only ever sets it to, or adds to it, plain strings. An empty one waits for a decorator.
pub(super) fn read(tree: &Tree, text: &str) -> Option<Vec<Name>> {
    let mut names = Vec::new();
    for (count, (at, _)) in text.match_indices(VARIABLE).enumerate() {
        if count == MAX_MENTIONS {
            return None;
        }
        let variable = tree.root_node().descendant_for_byte_range(at, at + VARIABLE.len())?;
        if variable.kind() != "identifier" {
            continue;
        }
        let assignment = variable.parent().filter(|it| it.child_by_field_name("left") == Some(variable))?;
        assignment.parent()?.parent().filter(|it| it.kind() == "module")?;
        match assignment.child_by_field_name("operator") {
            None => names.clear(),
            Some(operator) if operator.kind() == "+=" => {}
            Some(_) => return None,
        }
        let list = assignment.child_by_field_name("right").filter(|it| matches!(it.kind(), "list" | "tuple"))?;
        for element in list.named_children(&mut list.walk()).filter(|it| !it.is_extra()) {
            names.push(plain_string(element, text)?);
        }
    }
    names.sort_unstable();
    (!names.is_empty()).then_some(names)
}

fn plain_string(node: Node, text: &str) -> Option<Name> {
    let content = node.named_child(1).filter(|it| it.kind() == "string_content" && node.named_child_count() == 3)?;
    Some(Span::of(content).text(text).into())
}
