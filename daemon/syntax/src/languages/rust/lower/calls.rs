//! Lowers Rust function and method calls.

use tree_sitter::Node;

use super::Rust;
use crate::model::{Expr, ExprId};
use crate::query::NodeExt;

impl Rust<'_, '_> {
    /// Lowers a call. `context` is the type that its result is expected to have.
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
            // The expected type decides which `default` is called.
            "scoped_identifier" if self.text_of(function) == "Default::default" => {
                name = function.field("name");
                let owner = self.model.add(Expr::TypeOf(context));
                self.model.member(owner, "default")
            }
            "identifier" | "scoped_identifier" => {
                let path = self.lower_path(function);
                name = path.name;
                path.value
            }
            _ => self.expression(function),
        };
        let callee = if whole == function {
            callee
        } else {
            self.with_collected_item(callee, |this| this.with_type_arguments(callee, whole))
        };
        let mut arguments = Vec::new();
        for argument in node.field("arguments").parts() {
            let inner =
                argument.field("value").filter(|_| argument.kind() == "reference_expression").unwrap_or(argument);
            let has_context = inner.kind() == "closure_expression" || self.text_of(inner) == "Default::default()";
            let expected = if has_context {
                self.model.expected_argument(callee, &arguments, None, ExprId::UNKNOWN)
            } else {
                ExprId::UNKNOWN
            };
            // An attribute such as `#[cfg(..)]` may remove the next argument, so the argument count is unknown.
            arguments.push(if argument.kind() == "attribute_item" {
                ExprId::SPREAD
            } else {
                self.value(Some(argument), expected)
            });
        }
        let call = self.reference_call(callee, name, &arguments);
        match (receiver, name.map(|name| self.text_of(name)), &arguments[..]) {
            // These methods return the receiver's type for every type, so the built-in declarations do not repeat them.
            (Some(receiver), Some("clone" | "to_owned"), []) => receiver,
            (Some(receiver), Some("push"), &[value]) => {
                self.record_insertion(receiver, value);
                call
            }
            (None, ..) if matches!(self.text_of(whole), "Vec::new" | "Vec::with_capacity") => {
                self.empty_collection("Vec", &[])
            }
            _ => call,
        }
    }

    /// Runs `lower` with `_` standing for the iterator's item if `callee` is `collect`, as in `collect::<Vec<_>>()`.
    pub(super) fn with_collected_item(&mut self, callee: ExprId, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let collect = self.model.intern("collect");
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
