//! Statements, which bind locals or, at the top, declare what the package has.

use tree_sitter::Node;

use super::Go;
use crate::model::{CONVERSION, Expr, ExprId, Flags, SymbolKind};
use crate::query::{Lowers, Nodes};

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
                // A bare constant repeats the one before it.
                node.parts().into_iter().fold(ExprId::UNKNOWN, |earlier, constant| self.variables(constant, earlier));
            }
            "var_spec" => _ = self.variables(node, ExprId::UNKNOWN),
            "short_var_declaration" | "receive_statement" => {
                let names = node.field("left").parts();
                let values = self.values(node.field("right"), names.len());
                self.targets(node, &names, &values);
            }
            "range_clause" => {
                let range = self.expression(node.field("right"));
                let values = [("__key", 0), ("__element", 1)].map(|(name, position)| {
                    let callback = self.model.add(Expr::Parameter(range, 0));
                    let alternatives =
                        [self.model.member(range, name), self.model.add(Expr::Parameter(callback, position))];
                    self.model.first(&alternatives)
                });
                self.targets(node, &node.field("left").parts(), &values);
            }
            "assignment_statement" if node.part("=").is_some() => {
                let targets = node.field("left").parts();
                let values = self.values(node.field("right"), targets.len());
                for (target, value) in targets.into_iter().zip(values) {
                    let wanted = self.expression(target);
                    self.convert(target, value, wanted);
                }
            }
            "return_statement" => self.results(node.first_part().parts()),
            "type_switch_statement" => self.scoped(|this| this.type_switch(node)),
            _ => _ = self.expression(node),
        }
    }

    fn statements(&mut self, node: Node<'s>) {
        node.parts().into_iter().for_each(|part| self.statement(part));
    }

    /// Only `:=` declares them.
    fn targets(&mut self, statement: Node<'s>, names: &[Node<'s>], values: &[ExprId]) {
        let declares = statement.kind() == "short_var_declaration" || statement.part(":=").is_some();
        for (&name, &value) in names.iter().zip(values) {
            if declares {
                self.bind(name, value);
            } else {
                self.expression(name);
            }
        }
    }

    /// The values for some names, which one call, index, assertion or receipt may give together.
    fn values(&mut self, list: Option<Node<'s>>, count: usize) -> Vec<ExprId> {
        let nodes = list.filter(|it| it.kind() != "expression_list").map_or_else(|| list.parts(), |only| vec![only]);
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

    /// Gives the type of the last one.
    fn variables(&mut self, node: Node<'s>, mut last: ExprId) -> ExprId {
        let (names, stated) = (node.fields("name"), node.field("type").map(|ty| self.ty(ty)));
        let values = self.values(node.field("value"), names.len());
        for (name, value) in names.into_iter().zip(values) {
            stated.into_iter().for_each(|wanted| self.convert(name, value, wanted));
            last = stated.unwrap_or(if node.field("value").is_some() { value } else { last });
            match self.owner {
                Some(_) => self.bind(name, last),
                None => _ = self.define(node, Some(name), SymbolKind::Variable, last, Flags::NONE),
            }
        }
        last
    }

    fn results(&mut self, nodes: Vec<Node<'s>>) {
        let stated = self.owner.map_or(ExprId::UNKNOWN, |function| self.model[function].ty);
        let wanted = if let Expr::Tuple(all) = self.model[stated] { self.model[all].to_vec() } else { vec![stated] };
        let values: Vec<_> = nodes.iter().map(|node| self.expression(*node)).collect();
        // One call may give all of them.
        if values.len() == wanted.len() {
            for ((node, value), wanted) in nodes.into_iter().zip(values).zip(wanted) {
                self.convert(node, value, wanted);
            }
        }
    }

    /// Notes that a value is given where a type is wanted, which is all that ties a type to an interface.
    pub(super) fn convert(&mut self, at: Node<'s>, value: ExprId, wanted: ExprId) {
        if !matches!(value, ExprId::UNKNOWN | ExprId::FOREIGN | ExprId::NOTHING) && value != wanted {
            let pair = self.model.tuple(&[value, wanted]);
            self.model.refer(CONVERSION, at.start_byte() as u32, pair);
        }
    }

    fn type_switch(&mut self, node: Node<'s>) {
        node.field("initializer").into_iter().for_each(|initializer| self.statement(initializer));
        let subject = self.expression(node.field("value"));
        for case in node.parts().into_iter().filter(|it| it.kind().ends_with("_case")) {
            self.scoped(|this| {
                let value = if let [only] = case.fields("type")[..] { this.ty(only) } else { subject };
                node.field("alias").first_part().into_iter().for_each(|name| this.bind(name, value));
                case.part("statement_list").into_iter().for_each(|body| this.statement(body));
            });
        }
    }
}
