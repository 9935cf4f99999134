//! Lowers each Go expression to its value, and records a reference for each member and call in it.

use tree_sitter::Node;

use super::Go;
use crate::model::{Expr, ExprId, Flags};
use crate::query::NodeExt;

impl<'s> Go<'_, 's> {
    pub(super) fn expression(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "identifier" => self.reference_path(&[node]),
            "selector_expression" => {
                let (member, name) = self.callee(node);
                if let Some(name) = name {
                    self.add_reference(name, member);
                }
                member
            }
            "call_expression" => self.call(node),
            "nil" => ExprId::NOTHING,
            "interpreted_string_literal"
            | "raw_string_literal"
            | "int_literal"
            | "float_literal"
            | "rune_literal"
            | "true"
            | "false"
            | "iota" => ExprId::FOREIGN,
            "parenthesized_expression" | "expression_statement" => self.expression(node.first_part()),
            "unary_expression" => {
                let operand = self.expression(node.field("operand"));
                if self.text_of(node).starts_with("<-") { self.model.member(operand, "__key") } else { operand }
            }
            "binary_expression" => {
                let [left, right] = ["left", "right"].map(|side| self.expression(node.field(side)));
                match node.field("operator").map_or("", |operator| operator.kind()) {
                    "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => ExprId::FOREIGN,
                    _ if left == ExprId::FOREIGN => right,
                    _ => left,
                }
            }
            "index_expression" => {
                let [operand, _] = ["operand", "index"].map(|field| self.expression(node.field(field)));
                self.model.member(operand, "__element")
            }
            "slice_expression" => {
                let values: Vec<_> = node.parts().into_iter().map(|part| self.expression(part)).collect();
                values.first().copied().unwrap_or(ExprId::UNKNOWN)
            }
            "type_conversion_expression"
                if let Some(generic) = node.field("type").filter(|ty| ty.kind() == "generic_type") =>
            {
                self.indexed_call(generic, node.field("operand"))
            }
            "type_assertion_expression" | "type_conversion_expression" => {
                self.expression(node.field("operand"));
                self.ty(node.field("type"))
            }
            "composite_literal" => {
                let ty = self.ty(node.field("type"));
                let has_fields = !node.field("type").is_some_and(|written| {
                    written.kind().ends_with("array_type") || matches!(written.kind(), "map_type" | "slice_type")
                });
                self.literal(node.field("body"), ty, has_fields);
                ty
            }
            "func_literal" => {
                let function = self.function(node, Flags::NONE);
                self.model.add(Expr::Symbol(function))
            }
            kind if kind.ends_with("_type") => {
                let instance = self.ty(node);
                self.model.add(Expr::TypeOf(instance))
            }
            _ => {
                for part in node.parts() {
                    self.expression(part);
                }
                ExprId::UNKNOWN
            }
        }
    }

    /// Returns the value of an expression such as `a.b.c`, and its last name. The caller records the reference to that
    /// name.
    pub(super) fn callee(&mut self, node: Node<'s>) -> (ExprId, Option<Node<'s>>) {
        let (mut names, mut head) = (Vec::new(), node);
        while let ("selector_expression", Some(operand), Some(name)) =
            (head.kind(), head.field("operand"), head.field("field"))
        {
            names.push(name);
            head = operand;
        }
        let last = names.first().copied();
        match head.kind() {
            "identifier" | "type_identifier" | "qualified_type" => {
                names.extend(if head.kind() == "qualified_type" { head.parts() } else { vec![head] }.into_iter().rev());
                names.reverse();
                (self.reference_path(&names), names.last().copied())
            }
            "selector_expression" => (ExprId::UNKNOWN, None),
            _ => {
                let receiver = self.expression(head);
                let receiver =
                    names.iter().skip(1).rev().fold(receiver, |receiver, name| self.reference_member(receiver, *name));
                (last.map_or(receiver, |name| self.member(receiver, name)), last)
            }
        }
    }

    fn call(&mut self, node: Node<'s>) -> ExprId {
        let (Some(function), nodes) = (node.field("function"), node.field("arguments").parts()) else {
            return ExprId::UNKNOWN;
        };
        let builtin = Some(self.text_of(function))
            .filter(|name| matches!(*name, "make" | "new" | "append") && self.locals.get(name).is_none());
        if let (Some(builtin), [first, rest @ ..]) = (builtin, &nodes[..]) {
            for argument in rest.iter() {
                self.expression(*argument);
            }
            return if builtin == "append" { self.expression(*first) } else { self.ty(*first) };
        }
        let (callee, name) = self.callee(function);
        let callee = self.with_type_arguments(callee, node.field("type_arguments").parts());
        let argument = |node: Node<'s>| {
            let value = self.expression(node);
            if node.kind() == "variadic_argument" { ExprId::SPREAD } else { value }
        };
        let arguments: Vec<_> = nodes.into_iter().map(argument).collect();
        self.reference_call(callee, name, &arguments)
    }

    /// Lowers `a[b](c)`, which may call a generic function, convert to a generic type, or call an element of `a`. The
    /// grammar cannot tell these apart.
    fn indexed_call(&mut self, generic: Node<'s>, operand: Option<Node<'s>>) -> ExprId {
        let (head, name) = generic.first_part().map_or((ExprId::UNKNOWN, None), |head| self.callee(head));
        if let Some(name) = name {
            self.add_reference(name, head);
        }
        let arguments = generic.field("type_arguments").parts();
        for index in arguments.iter().filter_map(|argument| argument.child_of_kind("qualified_type")) {
            let (member, name) = self.callee(index);
            if let Some(name) = name {
                self.add_reference(name, member);
            }
        }
        let alternatives = [self.model.member(head, "__element"), self.with_type_arguments(head, arguments)];
        let (callee, argument) = (self.model.first_of(&alternatives), self.expression(operand));
        self.model.call(callee, &[argument])
    }

    /// Lowers the body of a composite literal. `has_fields` is false for a map, slice or array, whose keys are not
    /// field names.
    fn literal(&mut self, body: Option<Node<'s>>, ty: ExprId, has_fields: bool) {
        for element in body.parts() {
            let (key, value) =
                (element.field("key").first_part(), element.field("value").unwrap_or(element).first_part());
            let field = key.filter(|name| has_fields && name.kind() == "identifier");
            let wanted = match field {
                Some(name) => self.reference_member(ty, name),
                None => {
                    self.element(key, ty, "__key");
                    self.model.member(ty, "__element")
                }
            };
            let given = self.element(value, ty, "__element");
            self.record_conversion(element, given, wanted);
        }
    }

    /// Lowers a key or element of a container literal, which may leave out its type, as in `[]Point{{1, 2}}`.
    fn element(&mut self, node: Option<Node<'s>>, container: ExprId, role: &str) -> ExprId {
        if node.is_none_or(|element| element.kind() != "literal_value") {
            return self.expression(node);
        }
        let ty = self.model.member(container, role);
        self.literal(node, ty, true);
        ty
    }
}
