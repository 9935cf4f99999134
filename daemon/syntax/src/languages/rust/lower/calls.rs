//! Calls of functions and methods.

use tree_sitter::Node;

use super::Rust;
use crate::model::{Expr, ExprId};
use crate::query::Nodes;

impl Rust<'_, '_> {
    /// `context` is the type that the result is expected to have.
    pub(super) fn call(&mut self, node: Node, context: ExprId) -> ExprId {
        let Some(whole) = node.field("function") else { return ExprId::UNKNOWN };
        let function = whole.field("function").filter(|_| whole.kind() == "generic_function").unwrap_or(whole);
        let (mut receiver, mut name) = (None, None);
        let callee = match function.kind() {
            "field_expression" => {
                let value = *receiver.insert(self.expression(function.field("value")));
                name = function.field("field");
                name.map_or(ExprId::UNKNOWN, |name| self.member(value, name))
            }
            // The context says whose it is.
            "scoped_identifier" if self.text_of(function) == "Default::default" => {
                name = function.field("name");
                let owner = self.model.add(Expr::TypeOf(context));
                self.model.member(owner, "default")
            }
            "identifier" | "scoped_identifier" => {
                let path = self.named(function);
                name = path.name;
                path.value
            }
            _ => self.expression(function),
        };
        let callee = if whole == function {
            callee
        } else {
            self.collecting(callee, |this| this.with_type_arguments(callee, whole))
        };
        let mut arguments = Vec::new();
        for argument in node.field("arguments").parts() {
            let inner =
                argument.field("value").filter(|_| argument.kind() == "reference_expression").unwrap_or(argument);
            let has_context = inner.kind() == "closure_expression" || self.text_of(inner) == "Default::default()";
            let expected = if has_context {
                self.model.expected(callee, &arguments, None, ExprId::UNKNOWN)
            } else {
                ExprId::UNKNOWN
            };
            // An attribute may leave the next argument out.
            arguments.push(if argument.kind() == "attribute_item" {
                ExprId::SPREAD
            } else {
                self.value(Some(argument), expected)
            });
        }
        let call = self.use_call(callee, name, &arguments);
        match (receiver, name.map(|name| self.text_of(name)), &arguments[..]) {
            // These are the same for every type that has them, and the prelude does not list them for each.
            (Some(receiver), Some("clone" | "to_owned"), []) => receiver,
            (Some(receiver), Some("push"), &[value]) => {
                self.put(receiver, value);
                call
            }
            (None, ..) if matches!(self.text_of(whole), "Vec::new" | "Vec::with_capacity") => {
                self.empty_collection("Vec", &[])
            }
            _ => call,
        }
    }

    /// In the type that `collect` is to make, `_` is what the iterator gives.
    pub(super) fn collecting(&mut self, callee: ExprId, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let collect = self.model.name("collect");
        if let Expr::Member(iterator, name) = self.model[callee]
            && name == collect
        {
            self.inferred = self.element(iterator);
        }
        let lowered = lower(self);
        self.inferred = ExprId::UNKNOWN;
        lowered
    }
}
