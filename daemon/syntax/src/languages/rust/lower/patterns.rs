//! Lowers Rust patterns, which take a value apart and bind its parts.

use tree_sitter::Node;

use super::types::Path;
use super::{Rust, is_capitalized, variant_fields_member};
use crate::model::{Expr, ExprId};
use crate::query::{NodeExt, children};

impl Rust<'_, '_> {
    pub(super) fn pattern(&mut self, node: Option<Node>, value: ExprId) {
        let Some(node) = node else { return };
        match node.kind() {
            "identifier" if !is_capitalized(self.text_of(node)) => self.bind(node, value),
            "identifier" | "scoped_identifier" => _ = self.expression(node),
            "tuple_pattern" if node.child_of_kind(",").is_none() => self.pattern(node.first_part(), value),
            "tuple_pattern" => {
                self.tuple_pattern(node, |this, position| this.model.member(value, &position.to_string()))
            }
            "tuple_struct_pattern" => {
                let Some(Path { value: named, name: Some(name), .. }) =
                    node.field("type").map(|path| self.lower_path(path))
                else {
                    return;
                };
                self.add_reference(name, named);
                // The variant is looked up on the matched value first, because only that knows the `T` in `Some(x)`.
                let alternatives = [self.member(value, name), named];
                let variant = self.model.first_of(&alternatives);
                self.tuple_pattern(node, |this, position| this.model.add(Expr::Parameter(variant, position)));
            }
            "struct_pattern" => self.struct_pattern(node, value),
            "slice_pattern" => {
                let element = self.element(value);
                for part in node.parts() {
                    self.pattern(
                        Some(part),
                        if part.child_of_kind("remaining_field_pattern").is_some() { value } else { element },
                    );
                }
            }
            "macro_invocation" | "const_block" => _ = self.expression(node),
            _ => {
                for part in node.parts() {
                    self.pattern(Some(part), value);
                }
            }
        }
    }

    /// Lowers the parts of a tuple pattern. The parts after `..` have unknown positions, and so unknown types.
    fn tuple_pattern(&mut self, node: Node, part_at: impl Fn(&mut Self, u32) -> ExprId) {
        let parts = children(node)
            .skip_while(|child| child.kind() != "(")
            .filter(|child| !matches!(child.kind(), "(" | "," | ")"));
        let mut has_known_position = true;
        for (part, position) in parts.zip(0..) {
            has_known_position &= part.kind() != "remaining_field_pattern";
            let value = if has_known_position { part_at(self, position) } else { ExprId::UNKNOWN };
            self.pattern(Some(part), value);
        }
    }

    fn struct_pattern(&mut self, node: Node, value: ExprId) {
        let Some(path) = node.field("type").map(|path| self.lower_path(path)) else { return };
        let (_, declared_type) = self.struct_path(path);
        let of_value = path.name.filter(|_| path.owner.is_some()).map(|name| variant_fields_member(self.text_of(name)));
        let of_value = of_value.map_or(value, |member| self.model.member(value, &member));
        let mut listed = Vec::new();
        for field in node.parts().into_iter().filter(|child| child.kind() == "field_pattern") {
            let Some(name) = field.field("name") else { continue };
            let alternatives = [self.field(of_value, name), self.reference_field(declared_type, name)];
            listed.push(alternatives[1]);
            let part = self.model.first_of(&alternatives);
            match field.field("pattern") {
                Some(inner) => self.pattern(Some(inner), part),
                None => self.bind(name, part),
            }
        }
        if node.child_of_kind("remaining_field_pattern").is_none() {
            self.model.add_listing(node.start_byte() as u32, declared_type, &listed);
        }
    }

    /// Records the variants that a `match` lists, so that a missing one can be found. A `match` with a catch-all arm
    /// records nothing.
    pub(super) fn add_variant_listing(&mut self, node: Node) {
        let arms = node.field("body").parts().into_iter().filter_map(|arm| arm.field("pattern"));
        let unguarded = arms.filter(|pattern| pattern.field("condition").is_none());
        let mut pending: Vec<_> = unguarded.filter_map(|pattern| Some((pattern.child(0)?, false))).collect();
        // Variants are grouped: one list for the outermost patterns, and one for each enum in nested patterns.
        let mut listings = Vec::<((Option<ExprId>, bool), Vec<ExprId>)>::new();
        while let Some((pattern, is_nested)) = pending.pop() {
            let path = match pattern.kind() {
                "identifier" | "scoped_identifier" => Some(pattern),
                "tuple_struct_pattern" | "struct_pattern" => pattern.field("type"),
                "_" | "macro_invocation" | "ref_pattern" | "mut_pattern" if !is_nested => return,
                _ => None,
            };
            let is_transparent = matches!(pattern.kind(), "or_pattern" | "reference_pattern" | "captured_pattern");
            let inner = children(pattern).skip(usize::from(path.is_some() || pattern.kind() == "captured_pattern"));
            if pattern.kind() != "scoped_identifier" {
                pending.extend(inner.map(|part| (part, is_nested || !is_transparent)));
            }
            let Some(path) = path else { continue };
            if path.kind() == "identifier" && !is_capitalized(self.text_of(path)) {
                if is_nested { continue } else { return }
            }
            let Path { value, owner, .. } = self.lower_path(path);
            let group = (owner.filter(|_| is_nested), is_nested);
            match listings.iter_mut().find(|(known, _)| *known == group) {
                Some((_, variants)) => variants.push(value),
                None if is_nested && owner.is_none() => {}
                // Another arm may cover a nested enum's other variants. With `UNKNOWN` in the list, a missing variant
                // is only a possible break.
                None if is_nested => listings.push((group, vec![value, ExprId::UNKNOWN])),
                None => listings.push((group, vec![value])),
            }
        }
        for (_, variants) in listings {
            self.model.add_listing(node.start_byte() as u32, variants[0], &variants);
        }
    }

    /// For the path in `Path { .. }`, returns the value that is built and the type that owns the fields. The two differ
    /// for an enum variant.
    pub(super) fn struct_path(&mut self, path: Path) -> (ExprId, ExprId) {
        let (Some(owner), Some(name)) = (path.owner, path.name) else {
            let instance = self.model.instance(path.value, &[]);
            return (instance, instance);
        };
        self.add_reference(name, path.value);
        let member = variant_fields_member(self.text_of(name));
        (self.model.instance(owner, &[]), self.model.member(owner, &member))
    }
}
