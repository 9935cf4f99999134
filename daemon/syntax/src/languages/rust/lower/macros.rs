//! Lowers the arguments of macros. The grammar leaves them as tokens, so they are parsed again as expressions or
//! blocks.

use tree_sitter::Node;

use super::Rust;
use crate::model::{Expr, ExprId};
use crate::query::{NodeExt, children};

/// How many nested macro calls are parsed again. Each adds a syntax tree to the recursion, so the limit protects the
/// stack.
const MAX_MACRO_DEPTH: usize = 4;

impl Rust<'_, '_> {
    pub(super) fn macro_invocation(&mut self, node: Node) -> ExprId {
        let name = node.field("macro").map_or("", |path| self.text_of(path.field("name").unwrap_or(path)));
        let Some(tree) = node.child_of_kind("token_tree") else { return ExprId::UNKNOWN };
        let has_code = self.text_of(tree)[1..].contains(['.', '(', ':', '{'])
            && tree.parts().iter().any(|token| token.kind() != "string_literal");
        let value = if has_code || name == "vec" { self.arguments(tree) } else { ExprId::UNKNOWN };
        match name {
            "vec" if tree.named_child_count() == 0 => self.empty_collection("Vec", &[]),
            "vec" => {
                let element = self.element(value);
                self.model.builtin("Vec", &[element])
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => ExprId::NOTHING,
            "format" | "matches" | "concat" | "stringify" | "include_str" | "include_bytes" => ExprId::FOREIGN,
            _ => ExprId::UNKNOWN,
        }
    }

    /// Parses a macro's tokens with their brackets as a tuple, array or block, and returns its value.
    fn arguments(&mut self, tree: Node) -> ExprId {
        let parsed = if self.macro_depth < MAX_MACRO_DEPTH { self.reparser.parse(tree) } else { None };
        let Some(parsed) = parsed else {
            self.scan_tokens(tree);
            return ExprId::UNKNOWN;
        };
        self.macro_depth += 1;
        let value = self.expression(parsed.root_node().first_part());
        self.macro_depth -= 1;
        value
    }

    /// Finds the paths, fields and calls in tokens that do not parse as an expression. Argument counts are left
    /// unknown.
    pub(super) fn scan_tokens(&mut self, tree: Node) {
        let tokens: Vec<_> = children(tree).collect();
        let kind = |at: usize| tokens.get(at).map_or("", Node::kind);
        let is_name =
            |at: usize| matches!(kind(at), "identifier" | "self" | "crate" | "super" | "metavariable" | "default");
        let (mut at, mut value) = (0, ExprId::UNKNOWN);
        while let Some(&token) = tokens.get(at) {
            let start = at;
            at += 1;
            if is_name(start) {
                let mut names = vec![token];
                while kind(at) == "::" && is_name(at + 1) {
                    names.push(tokens[at + 1]);
                    at += 2;
                }
                let is_member = start > 0 && kind(start - 1) == ".";
                let is_unknown = self.text_of(token).starts_with('$') && self.text_of(token) != "$crate"
                    || start > 0 && kind(start - 1) == "::";
                let receiver = if is_member {
                    Some(value)
                } else if is_unknown {
                    Some(ExprId::UNKNOWN)
                } else {
                    None
                };
                let path = self.path_from_names(receiver, &names);
                let is_called = tokens
                    .get(at)
                    .is_some_and(|next| next.kind() == "token_tree" && self.text_of(*next).starts_with('('));
                value = match self.model[path.value] {
                    _ if path.name.is_some_and(|name| name.kind() == "metavariable") => ExprId::UNKNOWN,
                    Expr::Member(..) | Expr::First(_) | Expr::Item { .. } if is_called => {
                        self.reference_call(path.value, path.name, &[ExprId::SPREAD])
                    }
                    _ if is_called => ExprId::UNKNOWN,
                    _ if is_member && kind(at) != "::" => self.reference_field(value, token),
                    _ => self.path_value(path),
                };
                if is_called {
                    self.scan_tokens(tokens[at]);
                    at += 1;
                }
            } else if token.kind() == "?" {
                value = self.implicit_call(value, "unwrap", &[]);
            } else if token.kind() != "." {
                match token.kind() {
                    "token_tree" if self.text_of(token).starts_with('{') && !self.text_of(token).contains('$') => {
                        _ = self.arguments(token)
                    }
                    "token_tree" | "token_repetition" => self.scan_tokens(token),
                    _ => {}
                }
                value = ExprId::UNKNOWN;
            }
        }
    }
}
