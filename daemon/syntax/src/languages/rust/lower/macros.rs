//! The arguments of macros, which the grammar leaves as tokens. Most are expressions or blocks, and are parsed again as such.

use tree_sitter::Node;

use super::Rust;
use crate::model::{Expr, ExprId};
use crate::query::{Nodes, children};

/// Each tree that is parsed again may be as deep as a file's, and the lowering recurses through all of them.
const MAX_MACRO_DEPTH: usize = 4;

impl Rust<'_, '_> {
    pub(super) fn macro_invocation(&mut self, node: Node) -> ExprId {
        let name = node.field("macro").map_or("", |path| self.text_of(path.field("name").unwrap_or(path)));
        let Some(tree) = node.part("token_tree") else { return ExprId::UNKNOWN };
        let has_code = self.text_of(tree)[1..].contains(['.', '(', ':', '{'])
            && tree.parts().iter().any(|it| it.kind() != "string_literal");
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

    /// The value that some tokens have with their brackets, as a tuple, an array or a block.
    fn arguments(&mut self, tree: Node) -> ExprId {
        let Some(parsed) = (self.macro_depth < MAX_MACRO_DEPTH).then(|| self.reparser.parse(tree)).flatten() else {
            self.tokens(tree);
            return ExprId::UNKNOWN;
        };
        self.macro_depth += 1;
        let value = self.expression(parsed.root_node().first_part());
        self.macro_depth -= 1;
        value
    }

    /// Finds the paths, fields and calls among tokens that are no expression. It does not count arguments.
    pub(super) fn tokens(&mut self, tree: Node) {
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
                let path = self.along(is_member.then_some(value).or(is_unknown.then_some(ExprId::UNKNOWN)), &names);
                let is_called = tokens
                    .get(at)
                    .is_some_and(|next| next.kind() == "token_tree" && self.text_of(*next).starts_with('('));
                value = match self.model[path.value] {
                    _ if path.name.is_some_and(|name| name.kind() == "metavariable") => ExprId::UNKNOWN,
                    Expr::Member(..) | Expr::First(_) | Expr::Item { .. } if is_called => {
                        self.use_call(path.value, path.name, &[ExprId::SPREAD])
                    }
                    _ if is_called => ExprId::UNKNOWN,
                    _ if is_member && kind(at) != "::" => self.use_field(value, token),
                    _ => self.path_value(path),
                };
                if is_called {
                    self.tokens(tokens[at]);
                    at += 1;
                }
            } else if token.kind() == "?" {
                value = self.invoke(value, "unwrap", &[]);
            } else if token.kind() != "." {
                match token.kind() {
                    "token_tree" if self.text_of(token).starts_with('{') && !self.text_of(token).contains('$') => {
                        _ = self.arguments(token)
                    }
                    "token_tree" | "token_repetition" => self.tokens(token),
                    _ => {}
                }
                value = ExprId::UNKNOWN;
            }
        }
    }
}
