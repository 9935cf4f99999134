//! Lowers Java statements and patterns, which bind locals.

use tree_sitter::Node;

use super::Java;
use super::declarations::is_type_declaration;
use crate::model::{Expr, ExprId};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Java<'_, 's> {
    pub(super) fn statement(&mut self, node: Node<'s>) {
        match node.kind() {
            "expression_statement" => _ = self.expression(node.first_part()),
            "block" | "constructor_body" | "for_statement" | "try_with_resources_statement" | "catch_clause" => {
                self.in_type_scope(|this| this.scoped(|this| this.statements(node)));
            }
            // These statements open no scope, because `c` stays in scope after `if (!(x instanceof Cart c)) return;`.
            "if_statement"
            | "while_statement"
            | "do_statement"
            | "try_statement"
            | "finally_clause"
            | "static_initializer"
            | "synchronized_statement"
            | "resource_specification"
            | "throw_statement"
            | "assert_statement"
            | "ERROR" => self.statements(node),
            "labeled_statement" => {
                for inner in node.parts().into_iter().skip(1) {
                    self.statement(inner);
                }
            }
            "break_statement" | "continue_statement" => {}
            "local_variable_declaration" => {
                self.annotations(node);
                for declarator in node.fields("declarator") {
                    self.local(node.field("type"), declarator);
                }
            }
            "resource" if node.field("name").is_some() => self.local(node.field("type"), node),
            "catch_formal_parameter" => {
                let caught: Vec<_> =
                    node.child_of_kind("catch_type").parts().into_iter().map(|ty| self.ty(ty)).collect();
                let caught = self.model.union(&caught);
                if let Some(name) = node.field("name") {
                    self.bind(name, caught);
                }
            }
            "enhanced_for_statement" => self.scoped(|this| {
                let iterable = this.expression(node.field("value"));
                let element = this.declared_type(node.field("type"), node).unwrap_or_else(|| {
                    let iterator = this.implicit_call(iterable, "iterator", &[]);
                    this.implicit_call(iterator, "next", &[])
                });
                if let Some(name) = node.field("name") {
                    this.bind(name, element);
                }
                if let Some(body) = node.field("body") {
                    this.statement(body);
                }
            }),
            "return_statement" => {
                let value = self.value(node.first_part(), self.result);
                self.results.push(value);
            }
            "yield_statement" => {
                let value = self.expression(node.first_part());
                self.yielded.push(value);
            }
            "explicit_constructor_invocation" => self.constructor_invocation(node),
            _ if is_type_declaration(node) => {
                let id = self.declare_type(node);
                self.type_declaration(node, id);
            }
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node<'s>) {
        for part in node.parts() {
            self.statement(part);
        }
    }

    /// Returns the declared type of a variable, or `None` if it is declared with `var` or Lombok's `val`.
    fn declared_type(&mut self, ty: Option<Node<'s>>, declarator: Node<'s>) -> Option<ExprId> {
        let ty = ty.filter(|ty| self.text_of(*ty) != "var" && !(self.uses_lombok && self.text_of(*ty) == "val"))?;
        let ty = self.ty(ty);
        Some(self.array_of(ty, declarator.field("dimensions")))
    }

    fn local(&mut self, ty: Option<Node<'s>>, declarator: Node<'s>) {
        let stated = self.declared_type(ty, declarator);
        let value = self.value(declarator.field("value"), stated.unwrap_or(ExprId::UNKNOWN));
        if let Some(name) = declarator.field("name") {
            self.bind(name, stated.unwrap_or(value));
        }
    }

    fn constructor_invocation(&mut self, node: Node<'s>) {
        let (Some(keyword), Some(class)) = (node.field("constructor"), self.classes.last()) else { return };
        let named = match (keyword.kind(), class.superclass) {
            ("this", _) => self.file.model.add(Expr::Symbol(class.symbol)),
            (_, Some(superclass)) => self.named_type(superclass),
            _ => return,
        };
        self.expression(node.field("object"));
        let arguments = self.arguments(named, node.field("arguments"));
        self.reference_constructor(named, keyword, &arguments);
    }

    pub(super) fn switch(&mut self, node: Node<'s>) -> ExprId {
        let (subject, outer) = (self.expression(node.field("condition")), std::mem::take(&mut self.yielded));
        self.add_label_listing(node, subject);
        self.scoped(|this| {
            for case in node.field("body").parts() {
                for part in case.parts() {
                    match part.kind() {
                        "switch_label" => {
                            for label in part.parts() {
                                this.label(label, subject);
                            }
                        }
                        "expression_statement" if case.kind() == "switch_rule" => {
                            let value = this.expression(part.first_part());
                            this.yielded.push(value);
                        }
                        _ => this.statement(part),
                    }
                }
            }
        });
        let yielded = std::mem::replace(&mut self.yielded, outer);
        self.model.union(&yielded)
    }

    /// Records the enum constants of a `switch` that has no `default`. The list is marked as uncertain, because only a
    /// `switch` that yields a value must cover every constant.
    fn add_label_listing(&mut self, switch: Node<'s>, subject: ExprId) {
        let parts = switch.field("body").parts().into_iter().flat_map(|case| case.parts());
        let labels: Vec<_> = parts.filter(|part| part.kind() == "switch_label").collect();
        let names: Vec<_> = labels.iter().flat_map(|label| label.parts()).collect();
        if labels.iter().all(|label| label.child_of_kind("case").is_some())
            && names.iter().all(|name| name.kind() == "identifier")
        {
            let mut constants: Vec<_> = names.into_iter().map(|name| self.member(subject, name)).collect();
            constants.push(ExprId::UNKNOWN);
            self.model.add_listing(switch.start_byte() as u32, subject, &constants);
        }
    }

    /// Lowers a `case` label. A bare name is a constant of the enum being switched on, or else a constant in scope.
    fn label(&mut self, node: Node<'s>, subject: ExprId) {
        match node.kind() {
            "identifier" if self.locals.get(self.text_of(node)).is_none() => {
                let alternatives = [self.member(subject, node), self.non_local_name(node, super::Namespace::Variable)];
                let constant = self.model.first_of(&alternatives);
                self.add_reference(node, constant);
            }
            "pattern" => {
                if let Some(pattern) = node.first_part() {
                    self.pattern(pattern);
                }
            }
            _ => _ = self.expression(node),
        }
    }

    pub(super) fn pattern(&mut self, node: Node<'s>) {
        match (node.kind(), &node.parts()[..]) {
            ("record_pattern", [.., body]) => {
                for component in body.parts() {
                    self.pattern(component);
                }
            }
            (_, &[.., ty, name]) => {
                let value = self.declared_type(Some(ty), node).unwrap_or(ExprId::UNKNOWN);
                self.bind(name, value);
            }
            _ => {}
        }
    }
}
