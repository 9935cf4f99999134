//! Patterns, which take a value apart and bind its parts.

use tree_sitter::Node;

use super::types::Path;
use super::{Rust, fields_of, is_capitalized};
use crate::model::{Expr, ExprId};
use crate::query::{Nodes, children};

impl Rust<'_, '_> {
    pub(super) fn pattern(&mut self, node: Option<Node>, value: ExprId) {
        let Some(node) = node else { return };
        match node.kind() {
            "identifier" if !is_capitalized(self.text_of(node)) => self.bind(node, value),
            "identifier" | "scoped_identifier" => _ = self.expression(node),
            "tuple_pattern" if node.part(",").is_none() => self.pattern(node.first_part(), value),
            "tuple_pattern" => self.positions(node, |this, position| this.model.member(value, &position.to_string())),
            "tuple_struct_pattern" => {
                let Some(Path { value: named, name: Some(name), .. }) = node.field("type").map(|it| self.named(it))
                else {
                    return;
                };
                self.refer(name, named);
                // Only the value knows the type arguments of its variant.
                let alternatives = [self.member(value, name), named];
                let variant = self.model.first(&alternatives);
                self.positions(node, |this, position| this.model.add(Expr::Parameter(variant, position)));
            }
            "struct_pattern" => self.struct_pattern(node, value),
            "slice_pattern" => {
                let element = self.element(value);
                for part in node.parts() {
                    self.pattern(
                        Some(part),
                        if part.part("remaining_field_pattern").is_some() { value } else { element },
                    );
                }
            }
            "macro_invocation" | "const_block" => _ = self.expression(node),
            _ => node.parts().into_iter().for_each(|part| self.pattern(Some(part), value)),
        }
    }

    /// After `..`, the position of a part is not known.
    fn positions(&mut self, node: Node, part_at: impl Fn(&mut Self, u32) -> ExprId) {
        let parts = children(node).skip_while(|it| it.kind() != "(").filter(|it| !matches!(it.kind(), "(" | "," | ")"));
        let mut is_counted = true;
        for (part, position) in parts.zip(0..) {
            is_counted &= part.kind() != "remaining_field_pattern";
            let value = if is_counted { part_at(self, position) } else { ExprId::UNKNOWN };
            self.pattern(Some(part), value);
        }
    }

    fn struct_pattern(&mut self, node: Node, value: ExprId) {
        let Some(path) = node.field("type").map(|it| self.named(it)) else { return };
        let (_, stated) = self.braced(path);
        let of_value = path.name.filter(|_| path.owner.is_some()).map(|name| fields_of(self.text_of(name)));
        let of_value = of_value.map_or(value, |member| self.model.member(value, &member));
        for field in node.parts().into_iter().filter(|it| it.kind() == "field_pattern") {
            let Some(name) = field.field("name") else { continue };
            let alternatives = [self.field(of_value, name), self.use_field(stated, name)];
            let part = self.model.first(&alternatives);
            match field.field("pattern") {
                Some(inner) => self.pattern(Some(inner), part),
                None => self.bind(name, part),
            }
        }
    }

    /// For the path before some braces, the value that they make, and what has the fields in them.
    pub(super) fn braced(&mut self, path: Path) -> (ExprId, ExprId) {
        let (Some(owner), Some(name)) = (path.owner, path.name) else {
            let instance = self.model.instance(path.value, &[]);
            return (instance, instance);
        };
        self.refer(name, path.value);
        let member = fields_of(self.text_of(name));
        (self.model.instance(owner, &[]), self.model.member(owner, &member))
    }
}
