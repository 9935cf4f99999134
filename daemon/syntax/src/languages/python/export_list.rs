//! Reads `__all__`, the list of names that `from module import *` takes.

use tree_sitter::{Node, Tree};

use crate::Name;
use crate::query::Span;

pub(super) const VARIABLE: &str = "__all__";

/// The most mentions of `__all__` that are examined. Finding the node of each can cost as much as reading the file.
const MAX_MENTIONS: usize = 64;

/// Returns the sorted names, or `None` unless `__all__` is only ever assigned or extended with string literals. An
/// empty list also gives `None`, because a decorator probably fills it.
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
        let assignment = variable.parent().filter(|parent| parent.child_by_field_name("left") == Some(variable))?;
        assignment.parent()?.parent().filter(|scope| scope.kind() == "module")?;
        match assignment.child_by_field_name("operator") {
            None => names.clear(),
            Some(operator) if operator.kind() == "+=" => {}
            Some(_) => return None,
        }
        let list = assignment.child_by_field_name("right").filter(|value| matches!(value.kind(), "list" | "tuple"))?;
        for element in list.named_children(&mut list.walk()).filter(|child| !child.is_extra()) {
            names.push(plain_string(element, text)?);
        }
    }
    names.sort_unstable();
    (!names.is_empty()).then_some(names)
}

fn plain_string(node: Node, text: &str) -> Option<Name> {
    let content =
        node.named_child(1).filter(|child| child.kind() == "string_content" && node.named_child_count() == 3)?;
    Some(Span::of(content).text(text).into())
}
