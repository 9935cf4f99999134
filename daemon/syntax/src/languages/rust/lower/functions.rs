//! Lowers Rust functions and closures.

use tree_sitter::Node;

use super::Rust;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

fn is_self(parameter: Node) -> bool {
    parameter.kind() == "self_parameter" || parameter.field("pattern").is_some_and(|pattern| pattern.kind() == "self")
}

pub(super) fn takes_self(function: Node) -> bool {
    function.field("parameters").parts().into_iter().any(is_self)
}

impl Rust<'_, '_> {
    pub(super) fn function(&mut self, node: Node, id: SymbolId) {
        let result = node.field("return_type").map_or(ExprId::FOREIGN, |ty| self.ty(ty));
        let is_async = node.child_of_kind("function_modifiers").child_of_kind("async").is_some();
        self.model.symbol(id).ty = if is_async { self.future_of(result) } else { result };
        let mut is_conditional = false;
        for parameter in node.field("parameters").parts() {
            if parameter.kind() == "attribute_item" {
                is_conditional |= self.text_of(parameter).starts_with("#[cfg(");
            } else if is_self(parameter) {
                let receiver = parameter.field("type").map_or(self.this, |ty| self.ty(ty));
                self.locals.bind("self", receiver);
            } else {
                let ty = self.ty(parameter.field("type"));
                self.parameter(parameter, parameter.field("pattern"), ty);
            }
        }
        self.model.symbol(id).flags |= Flags::OPEN.when(is_conditional);
        self.value(node.field("body"), result);
    }

    fn parameter(&mut self, node: Node, pattern: Option<Node>, ty: ExprId) {
        let flags = Flags::VARIADIC.when(node.kind() == "variadic_parameter");
        self.define(node, pattern.filter(|pattern| pattern.kind() == "identifier"), SymbolKind::Parameter, ty, flags);
        self.pattern(pattern, ty);
    }

    pub(super) fn future_of(&mut self, output: ExprId) -> ExprId {
        let output = self.model.keyword("Output", output);
        self.model.builtin("Future", &[output])
    }

    /// Lowers a closure. `context` is its expected type, which gives it its parameter types.
    pub(super) fn closure(&mut self, node: Node, context: ExprId) -> ExprId {
        let function = self.define(node, None, SymbolKind::Function, ExprId::UNKNOWN, Flags::NONE);
        let returned = self.inside(function, |this| {
            let list = node.field("parameters");
            let parameters =
                list.into_iter().flat_map(crate::query::children).filter(|child| !matches!(child.kind(), "|" | ","));
            for (parameter, position) in parameters.zip(0..) {
                if parameter.kind() == "parameter" {
                    let ty = this.ty(parameter.field("type"));
                    this.parameter(parameter, parameter.field("pattern"), ty);
                } else {
                    let ty = this.model.add(Expr::Parameter(context, position));
                    this.parameter(parameter, Some(parameter), ty);
                }
            }
            let value = this.expression(node.field("body"));
            this.results.push(value);
        });
        self.model.symbol(function).ty = node.field("return_type").map_or(returned, |ty| self.ty(ty));
        self.model.add(Expr::Symbol(function))
    }
}
