//! From an expression to its value, with a reference for each member in it.

use tree_sitter::Node;

use super::types::Path;
use super::{Rust, is_capitalized};
use crate::model::{Expr, ExprId};
use crate::query::{Lowers, Nodes};

impl Rust<'_, '_> {
    pub(super) fn expression<'t>(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        self.value(node.into(), ExprId::UNKNOWN)
    }

    /// `context` is the type that it is expected to have, from which a closure takes its parameters.
    pub(super) fn value(&mut self, node: Option<Node>, context: ExprId) -> ExprId {
        let Some(node) = node else { return ExprId::UNKNOWN };
        match node.kind() {
            "identifier" | "self" | "scoped_identifier" | "generic_function" => {
                let path = self.named(node);
                self.path_value(path)
            }

            "field_expression" => {
                let receiver = self.expression(node.field("value"));
                node.field("field").map_or(ExprId::UNKNOWN, |name| self.use_field(receiver, name))
            }
            "call_expression" => self.call(node, context),
            "macro_invocation" => self.macro_invocation(node),
            "macro_definition" => {
                node.parts().into_iter().filter_map(|rule| rule.field("right")).for_each(|body| self.tokens(body));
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
            "let_declaration" | "let_condition" => self.binding(node),
            "closure_expression" => self.closure(node, context),
            "try_expression" => {
                let operand = self.expression(node.first_part());
                self.invoke(operand, "unwrap", &[])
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
                let value = node.parts().pop().filter(|it| it.kind() != "label").map(|it| self.expression(it));
                self.results.extend(value.filter(|_| node.kind() == "return_expression"));
                ExprId::NOTHING
            }
            "if_expression" | "while_expression" => {
                let then = self.scoped(|this| {
                    this.expression(node.field("condition"));
                    this.expression(node.field("consequence").or(node.field("body")))
                });
                let otherwise = node.field("alternative").map_or(ExprId::NOTHING, |it| self.expression(it));

                self.either(&[then, otherwise])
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

    /// What has no more to it than the values of its parts.
    fn operation(&mut self, node: Node) -> ExprId {
        let parts = node.parts();
        let values: Vec<_> = parts.iter().map(|part| self.expression(*part)).collect();
        match (node.kind(), &values[..]) {
            ("tuple_expression", _) => self.model.tuple(&values),
            ("array_expression", _) => {
                self.model.builtin("__Slice", &[values.first().copied().unwrap_or(ExprId::UNKNOWN)])
            }
            ("index_expression", &[container, _]) if parts[1].kind() == "range_expression" => container,
            ("index_expression", &[container, index]) => self.invoke(container, "index", &[index]),
            ("range_expression", _) => self.model.builtin("__Iter", &[ExprId::FOREIGN]),
            ("binary_expression", &[left, right]) => {
                match node.field("operator").map_or("", |operator| operator.kind()) {
                    _ if left == ExprId::FOREIGN && right == ExprId::FOREIGN => left,
                    "+" => self.invoke(left, "add", &[right]),
                    "-" => self.invoke(left, "sub", &[right]),
                    "*" => self.invoke(left, "mul", &[right]),
                    "/" => self.invoke(left, "div", &[right]),
                    "|" => self.invoke(left, "bitor", &[right]),
                    "&" => self.invoke(left, "bitand", &[right]),
                    "^" | "%" | "<<" | ">>" => ExprId::UNKNOWN,
                    _ => ExprId::FOREIGN,
                }
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// A dot before its name keeps a field apart from a method. Those of a tuple need none.
    pub(super) fn field(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let (mark, name) = (if name.kind() == "integer_literal" { "" } else { "." }, self.text_of(name));
        self.model.member(receiver, &format!("{mark}{name}"))
    }

    pub(super) fn use_field(&mut self, receiver: ExprId, name: Node) -> ExprId {
        let field = self.field(receiver, name);
        self.refer(name, field);
        field
    }

    /// The value of a path that is not called.
    pub(super) fn path_value(&mut self, Path { value, name, owner }: Path) -> ExprId {
        let Some(name) = name else { return value };
        let spelled = self.text_of(name);
        if owner.is_some() || matches!(self.model[value], Expr::Item { .. } | Expr::First(_)) {
            self.refer(name, value);
        }
        match self.model[value] {
            // A macro has bound it.
            Expr::Global(_) if !is_capitalized(spelled) => ExprId::UNKNOWN,
            _ if spelled == "None" && owner.is_none() => ExprId::NOTHING,
            _ if owner.is_none() && is_capitalized(spelled) && spelled.contains(char::is_lowercase) => {
                let alternatives = [self.model.member(value, "__unit"), value];
                self.model.first(&alternatives)
            }
            _ => value,
        }
    }

    /// The branches have one type, of which each may tell a part.
    fn either(&mut self, branches: &[ExprId]) -> ExprId {
        let known: Vec<_> = branches.iter().copied().filter(|branch| *branch != ExprId::UNKNOWN).collect();
        match self.model.union(&known) {
            ExprId::NOTHING if known.len() < branches.len() => ExprId::UNKNOWN,
            union => union,
        }
    }

    pub(super) fn element(&mut self, iterable: ExprId) -> ExprId {
        ["into_iter", "next", "unwrap"].into_iter().fold(iterable, |value, method| self.invoke(value, method, &[]))
    }

    fn binding(&mut self, node: Node) -> ExprId {
        let (ty, value) = (node.field("type"), node.field("value"));
        let mut stated = ty.map(|ty| self.ty(ty));
        let value = self.value(value, stated.unwrap_or(ExprId::UNKNOWN));
        if let Some(ty) = ty.filter(|ty| self.text_of(*ty).contains('_'))
            && let Expr::Call(callee, _) = self.model[value]
        {
            stated = Some(self.collecting(callee, |this| this.ty(ty)));
        }
        self.expression(node.field("alternative"));
        self.pattern(node.field("pattern"), stated.unwrap_or(value));
        ExprId::FOREIGN
    }

    fn match_expression(&mut self, node: Node) -> ExprId {
        let subject = self.expression(node.field("value"));
        self.list_variants(node);
        let arm = |arm: Node| {
            self.scoped(|this| {
                let (pattern, guard) =
                    (arm.field("pattern").and_then(|it| it.child(0)), arm.field("pattern").field("condition"));
                this.pattern(pattern, subject);
                this.expression(guard);
                this.expression(arm.field("value"))
            })
        };
        let values: Vec<_> = node.field("body").parts().into_iter().map(arm).collect();
        self.either(&values)
    }

    fn struct_expression(&mut self, node: Node) -> ExprId {
        let Some(path) = node.field("name").map(|name| self.named(name)) else { return ExprId::UNKNOWN };
        let (value, holder) = self.braced(path);
        let mut listed = Vec::new();
        for field in node.field("body").parts() {
            let shorthand = field.part("identifier").filter(|_| field.kind() == "shorthand_field_initializer");
            match field.field("field").or(shorthand) {
                Some(name) => {
                    let expected = self.use_field(holder, name);
                    listed.push(expected);
                    self.value(field.field("value"), expected);
                }
                None => _ = self.value(field.first_part().filter(|_| field.kind() == "base_field_initializer"), value),
            }
        }
        if node.field("body").part("base_field_initializer").is_none() {
            self.model.list_members(node.start_byte() as u32, holder, &listed);
        }
        value
    }
}
