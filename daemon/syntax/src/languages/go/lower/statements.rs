//! Lowers Go statements, which bind locals or, at the top level, declare the package's symbols.

use tree_sitter::Node;

use super::Go;
use crate::model::{CONVERSION, Expr, ExprId, Flags, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Go<'_, 's> {
    pub(super) fn statement(&mut self, node: Node<'s>) {
        match node.kind() {
            "package_clause" | "import_declaration" => {}
            "function_declaration" => _ = self.function(node, Flags::NONE),
            "method_declaration" => self.method(node),
            "type_spec" | "type_alias" => self.type_declaration(node),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "select_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => self.scoped(|this| this.statements(node)),
            "statement_list" | "type_declaration" | "var_declaration" | "var_spec_list" | "for_clause"
            | "labeled_statement" | "ERROR" => self.statements(node),
            "const_declaration" => {
                // In a `const ( .. )` group, a constant without a value repeats the type of the one before it.
                node.parts().into_iter().fold(ExprId::UNKNOWN, |earlier, constant| self.variables(constant, earlier));
            }
            "var_spec" => _ = self.variables(node, ExprId::UNKNOWN),
            "short_var_declaration" | "receive_statement" => {
                let names = node.field("left").parts();
                let values = self.values(node.field("right"), names.len());
                self.left_side(node, &names, &values);
            }
            "range_clause" => {
                let range = self.expression(node.field("right"));
                let values = [("__key", 0), ("__element", 1)].map(|(name, position)| {
                    let callback = self.model.add(Expr::Parameter(range, 0));
                    let alternatives =
                        [self.model.member(range, name), self.model.add(Expr::Parameter(callback, position))];
                    self.model.first_of(&alternatives)
                });
                self.left_side(node, &node.field("left").parts(), &values);
            }
            "assignment_statement" if node.child_of_kind("=").is_some() => {
                let targets = node.field("left").parts();
                let values = self.values(node.field("right"), targets.len());
                for (target, value) in targets.into_iter().zip(values) {
                    let wanted = self.expression(target);
                    self.record_conversion(target, value, wanted);
                }
            }
            "return_statement" => self.return_values(node.first_part().parts()),
            "type_switch_statement" => self.scoped(|this| this.type_switch(node)),
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node<'s>) {
        for part in node.parts() {
            self.statement(part);
        }
    }

    /// Lowers the names on the left of a statement. `:=` declares them, whereas `=` only uses them.
    fn left_side(&mut self, statement: Node<'s>, names: &[Node<'s>], values: &[ExprId]) {
        let declares = statement.kind() == "short_var_declaration" || statement.child_of_kind(":=").is_some();
        for (&name, &value) in names.iter().zip(values) {
            if declares {
                self.bind(name, value);
            } else {
                self.expression(name);
            }
        }
    }

    /// Returns the values for `count` names. One expression can supply several, as in `a, err := f()` or
    /// `v, ok := m[k]`.
    fn values(&mut self, list: Option<Node<'s>>, count: usize) -> Vec<ExprId> {
        let nodes =
            list.filter(|node| node.kind() != "expression_list").map_or_else(|| list.parts(), |only| vec![only]);
        let mut values: Vec<_> = nodes.iter().map(|node| self.expression(*node)).collect();
        match (&nodes[..], count) {
            ([call], 2..) if matches!(call.kind(), "call_expression" | "type_conversion_expression") => {
                (0..count).map(|position| self.model.member(values[0], &position.to_string())).collect()
            }
            _ => {
                values.resize(count, if nodes.is_empty() { ExprId::UNKNOWN } else { ExprId::FOREIGN });
                values
            }
        }
    }

    /// Declares the names of one `var` or `const` line, and returns the type of the last name. `last` is the type to
    /// use if the line has neither a type nor a value.
    fn variables(&mut self, node: Node<'s>, mut last: ExprId) -> ExprId {
        let (names, stated) = (node.fields("name"), node.field("type").map(|ty| self.ty(ty)));
        let values = self.values(node.field("value"), names.len());
        for (name, value) in names.into_iter().zip(values) {
            if let Some(wanted) = stated {
                self.record_conversion(name, value, wanted);
            }
            last = stated.unwrap_or(if node.field("value").is_some() { value } else { last });
            match self.owner {
                Some(_) => self.bind(name, last),
                None => _ = self.define(node, Some(name), SymbolKind::Variable, last, Flags::NONE),
            }
        }
        last
    }

    fn return_values(&mut self, nodes: Vec<Node<'s>>) {
        let stated = self.owner.map_or(ExprId::UNKNOWN, |function| self.model[function].ty);
        let wanted = if let Expr::Tuple(all) = self.model[stated] { self.model[all].to_vec() } else { vec![stated] };
        let values: Vec<_> = nodes.iter().map(|node| self.expression(*node)).collect();
        // The counts differ in `return f()`, where one call supplies all results. No conversion is recorded then.
        if values.len() == wanted.len() {
            for ((node, value), wanted) in nodes.into_iter().zip(values).zip(wanted) {
                self.record_conversion(node, value, wanted);
            }
        }
    }

    /// Records that a value is used where the type `wanted` is required. In Go, only such uses show that a type must
    /// implement an interface.
    pub(super) fn record_conversion(&mut self, at: Node<'s>, value: ExprId, wanted: ExprId) {
        if !matches!(value, ExprId::UNKNOWN | ExprId::FOREIGN | ExprId::NOTHING) && value != wanted {
            let pair = self.model.tuple(&[value, wanted]);
            self.model.add_reference(CONVERSION, at.start_byte() as u32, pair);
        }
    }

    fn type_switch(&mut self, node: Node<'s>) {
        if let Some(initializer) = node.field("initializer") {
            self.statement(initializer);
        }
        let subject = self.expression(node.field("value"));
        for case in node.parts().into_iter().filter(|child| child.kind().ends_with("_case")) {
            self.scoped(|this| {
                let value = if let [only] = case.fields("type")[..] { this.ty(only) } else { subject };
                if let Some(name) = node.field("alias").first_part() {
                    this.bind(name, value);
                }
                if let Some(body) = case.child_of_kind("statement_list") {
                    this.statement(body);
                }
            });
        }
    }
}
