//! Lowers each Rust expression to its value, and records a reference for each member in it.

use tree_sitter::Node;

use super::types::Path;
use super::{Rust, is_capitalized};
use crate::model::{Expr, ExprId, STRUCT_UPDATE};
use crate::query::{LoweringScopes, NodeExt};

impl Rust<'_, '_> {
    pub(super) fn expression<'t>(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        self.value(node.into(), ExprId::UNKNOWN)
    }

    /// Lowers an expression. `context` is its expected type, which gives a closure its parameter types.
    pub(super) fn value(&mut self, node: Option<Node>, context: ExprId) -> ExprId {
        let Some(node) = node else { return ExprId::UNKNOWN };
        match node.kind() {
            "identifier" | "self" | "scoped_identifier" | "generic_function" => {
                let path = self.lower_path(node);
                self.path_value(path)
            }

            "field_expression" => {
                let receiver = self.expression(node.field("value"));
                node.field("field").map_or(ExprId::UNKNOWN, |name| self.reference_field(receiver, name))
            }
            "call_expression" => self.call(node, context),
            "macro_invocation" => self.macro_invocation(node),
            "macro_definition" => {
                for body in node.parts().into_iter().filter_map(|rule| rule.field("right")) {
                    self.scan_tokens(body);
                }
                ExprId::FOREIGN
            }
            "string_literal" | "raw_string_literal" => self.model.builtin("str", &[]),
            "integer_literal" | "float_literal" | "char_literal" | "boolean_literal" | "unit_expression"
            | "attribute_item" => ExprId::FOREIGN,
            "block" => self.scoped(|this| this.items(node)),
            "expression_statement"
            | "parenthesized_expression"
            | "unsafe_block"
            | "const_block"
            | "else_clause"
            | "unary_expression" => self.value(node.first_part(), context),
            "reference_expression" => self.value(node.field("value"), context),
            "let_declaration" | "let_condition" => self.let_binding(node),
            "closure_expression" => self.closure(node, context),
            "try_expression" => {
                let operand = self.expression(node.first_part());
                self.implicit_call(operand, "unwrap", &[])
            }
            "await_expression" => {
                let future = self.expression(node.first_part());
                let output = self.model.member(future, "Output");
                self.model.instance(output, &[])
            }
            "async_block" => {
                let output = self.expression(node.first_part());
                self.future_of(output)
            }
            "type_cast_expression" => {
                self.expression(node.field("value"));
                self.ty(node.field("type"))
            }
            "return_expression" | "break_expression" | "continue_expression" => {
                let value =
                    node.parts().pop().filter(|child| child.kind() != "label").map(|operand| self.expression(operand));
                if node.kind() == "return_expression" {
                    self.results.extend(value);
                }
                ExprId::NOTHING
            }
            "if_expression" | "while_expression" => {
                let then = self.scoped(|this| {
                    this.expression(node.field("condition"));
                    this.expression(node.field("consequence").or(node.field("body")))
                });
                let otherwise = node.field("alternative").map_or(ExprId::NOTHING, |branch| self.expression(branch));

                self.branch_type(&[then, otherwise])
            }
            "match_expression" => self.match_expression(node),
            "for_expression" => self.scoped(|this| {
                let iterable = this.expression(node.field("value"));
                let element = this.element(iterable);
                this.pattern(node.field("pattern"), element);
                this.expression(node.field("body"));
                ExprId::FOREIGN
            }),
            "struct_expression" => self.struct_expression(node),
            _ => self.operation(node),
        }
    }

    /// Lowers an expression whose value follows from its operands alone: a tuple, array, index, range or operator.
    fn operation(&mut self, node: Node) -> ExprId {
        let parts = node.parts();
        let values: Vec<_> = parts.iter().map(|part| self.expression(*part)).collect();
        match (node.kind(), &values[..]) {
            ("tuple_expression", _) => self.model.tuple(&values),
            ("array_expression", _) => {
                self.model.builtin("__Slice", &[values.first().copied().unwrap_or(ExprId::UNKNOWN)])
            }
            ("index_expression", &[container, _]) if parts[1].kind() == "range_expression" => container,
            ("index_expression", &[container, index]) => self.implicit_call(container, "index", &[index]),
            ("range_expression", _) => self.model.builtin("__Iter", &[ExprId::FOREIGN]),
            ("binary_expression", &[left, right]) => {
                match node.field("operator").map_or("", |operator| operator.kind()) {
                    _ if left == ExprId::FOREIGN && right == ExprId::FOREIGN => left,
                    "+" => self.implicit_call(left, "add", &[right]),
                    "-" => self.implicit_call(left, "sub", &[right]),
                    "*" => self.implicit_call(left, "mul", &[right]),
                    "/" => self.implicit_call(left, "div", &[right]),
                    "|" => self.implicit_call(left, "bitor", &[right]),
                    "&" => self.implicit_call(left, "bitand", &[right]),
                    "^" | "%" | "<<" | ">>" => ExprId::UNKNOWN,
                    _ => ExprId::FOREIGN,
                }
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// Returns a field of `receiver`. A named field is stored as `.name`, so that it cannot clash with a method.
    pub(super) fn field(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let (prefix, name) = (if name.kind() == "integer_literal" { "" } else { "." }, self.text_of(name));
        self.model.member(receiver, &format!("{prefix}{name}"))
    }

    pub(super) fn reference_field(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let field = self.field(receiver, name);
        self.add_reference(name, field);
        field
    }

    /// Returns the value of a path that is not being called, and records a reference to it.
    pub(super) fn path_value(&mut self, Path { value, name, owner }: Path) -> ExprId {
        let Some(name) = name else { return value };
        let spelled = self.text_of(name);
        if owner.is_some() || matches!(self.model[value], Expr::Item { .. } | Expr::First(_)) {
            self.add_reference(name, value);
        }
        match self.model[value] {
            // An unresolved lower-case name is most likely a variable that a macro bound.
            Expr::Global(_) if !is_capitalized(spelled) => ExprId::UNKNOWN,
            _ if spelled == "None" && owner.is_none() => ExprId::NOTHING,
            _ if owner.is_none() && is_capitalized(spelled) && spelled.contains(char::is_lowercase) => {
                let alternatives = [self.model.member(value, "__unit"), value];
                self.model.first_of(&alternatives)
            }
            _ => value,
        }
    }

    /// Returns the type of an `if` or `match`. All branches have the same type, so branches of unknown type are
    /// ignored.
    fn branch_type(&mut self, branches: &[ExprId]) -> ExprId {
        let known: Vec<_> = branches.iter().copied().filter(|branch| *branch != ExprId::UNKNOWN).collect();
        match self.model.union(&known) {
            ExprId::NOTHING if known.len() < branches.len() => ExprId::UNKNOWN,
            union => union,
        }
    }

    pub(super) fn element(&mut self, iterable: ExprId) -> ExprId {
        ["into_iter", "next", "unwrap"]
            .into_iter()
            .fold(iterable, |value, method| self.implicit_call(value, method, &[]))
    }

    fn let_binding(&mut self, node: Node) -> ExprId {
        let (ty, value) = (node.field("type"), node.field("value"));
        let mut declared_type = ty.map(|ty| self.ty(ty));
        let value = self.value(value, declared_type.unwrap_or(ExprId::UNKNOWN));
        if let Some(ty) = ty.filter(|ty| self.text_of(*ty).contains('_'))
            && let Expr::Call(callee, _) = self.model[value]
        {
            declared_type = Some(self.with_collected_item(callee, |this| this.ty(ty)));
        }
        self.expression(node.field("alternative"));
        self.pattern(node.field("pattern"), declared_type.unwrap_or(value));
        ExprId::FOREIGN
    }

    fn match_expression(&mut self, node: Node) -> ExprId {
        let subject = self.expression(node.field("value"));
        self.add_variant_listing(node);
        let arm = |arm: Node| {
            self.scoped(|this| {
                let (pattern, guard) = (
                    arm.field("pattern").and_then(|pattern| pattern.child(0)),
                    arm.field("pattern").field("condition"),
                );
                this.pattern(pattern, subject);
                this.expression(guard);
                this.expression(arm.field("value"))
            })
        };
        let values: Vec<_> = node.field("body").parts().into_iter().map(arm).collect();
        self.branch_type(&values)
    }

    fn struct_expression(&mut self, node: Node) -> ExprId {
        let Some(path) = node.field("name").map(|name| self.lower_path(name)) else { return ExprId::UNKNOWN };
        let (value, holder) = self.struct_path(path);
        let mut listed = Vec::new();
        for field in node.field("body").parts() {
            let shorthand = field.child_of_kind("identifier").filter(|_| field.kind() == "shorthand_field_initializer");
            match field.field("field").or(shorthand) {
                Some(name) => {
                    let expected = self.reference_field(holder, name);
                    listed.push(expected);
                    self.value(field.field("value"), expected);
                }
                None => _ = self.value(field.first_part().filter(|_| field.kind() == "base_field_initializer"), value),
            }
        }
        match node.field("body").child_of_kind("base_field_initializer") {
            Some(base) => self.model.add_reference(STRUCT_UPDATE, base.start_byte() as u32, holder),
            None => self.model.add_listing(node.start_byte() as u32, holder, &listed),
        }
        value
    }
}
