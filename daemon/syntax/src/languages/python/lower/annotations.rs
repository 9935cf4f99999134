//! Lowers each Python type annotation to a value of that type.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

/// The longest quoted annotation that is parsed. The limit bounds recursion, and a longer one counts as unknown.
const MAX_QUOTED_BYTES: usize = 300;

/// Splits `A[B, C]` into `A` and its arguments. The grammar parses it as either a subscript or a generic type.
pub(super) fn split_generic(node: Node) -> Option<(Node, Vec<Node>)> {
    match node.kind() {
        "subscript" => Some((node.field("value")?, node.fields("subscript"))),
        "generic_type" => Some((node.first_part()?, node.child_of_kind("type_parameter").parts())),
        "type" => split_generic(node.first_part()?),
        _ => None,
    }
}

impl<'s> Python<'_, 's> {
    pub(super) fn annotation(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "type" | "parenthesized_expression" => self.annotation(node.first_part()),
            "none" => ExprId::NOTHING,
            "union_type" | "binary_operator" | "tuple" => {
                let alternatives = self.annotations_of(&node.parts());
                self.model.union(&alternatives)
            }
            "string" => {
                let text = node.child_of_kind("string_content").map_or("", |content| self.text_of(content));
                self.quoted_annotation(node, text)
            }
            _ if self.is_dotted_name(node) => self.special_name(self.standard_name(node)).unwrap_or_else(|| {
                let named = self.callee(node).0;
                self.model.instance(named, &[])
            }),
            _ => split_generic(node)
                .filter(|(head, _)| self.is_dotted_name(*head))
                .map_or(ExprId::UNKNOWN, |(head, arguments)| self.generic_annotation(head, &arguments)),
        }
    }

    pub(super) fn annotations_of(&mut self, nodes: &[Node<'s>]) -> Vec<ExprId> {
        nodes.iter().map(|node| self.annotation(*node)).collect()
    }

    /// Lowers the names such as `Any`, `Never` and `Self`, which do not stand for an ordinary class.
    fn special_name(&mut self, name: &str) -> Option<ExprId> {
        match name {
            "Any" | "object" | "Callable" | "type" | "Type" => Some(ExprId::UNKNOWN),
            "None" | "NoReturn" | "Never" => Some(ExprId::NOTHING),
            "Self" => self.class.map(|class| self.model.add(Expr::This(class))),
            _ => None,
        }
    }

    fn generic_annotation(&mut self, head: Node<'s>, arguments: &[Node<'s>]) -> ExprId {
        let is_ellipsis = |node: &Node| self.text_of(*node) == "...";
        match (self.standard_name(head), arguments) {
            ("Literal" | "TypeGuard" | "TypeIs", _) => ExprId::FOREIGN,
            ("Callable", &[parameters, result]) => self.function_type(parameters, result),
            ("tuple" | "Tuple", [element, rest]) if is_ellipsis(rest) => {
                let element = self.annotation(*element);
                self.model.builtin("tuple", &[element])
            }
            (name, _) => {
                let arguments = self.annotations_of(arguments);
                self.special_form(name, &arguments).unwrap_or_else(|| {
                    let named = self.callee(head).0;
                    self.model.instance(named, &arguments)
                })
            }
        }
    }

    fn special_form(&mut self, name: &str, arguments: &[ExprId]) -> Option<ExprId> {
        let first = arguments.first().copied();
        match name {
            "Optional" | "Union" => Some(self.model.union(arguments)),
            "Annotated" | "ClassVar" | "Final" | "InitVar" | "Required" | "NotRequired" | "ReadOnly" => first,
            "type" | "Type" => Some(self.model.add(Expr::TypeOf(first?))),
            "tuple" | "Tuple" => Some(self.model.tuple(arguments)),
            _ => None,
        }
    }

    fn function_type(&mut self, parameters: Node<'s>, result: Node<'s>) -> ExprId {
        let list = Some(parameters).filter(|node| node.kind() == "list").or(parameters.child_of_kind("list"));
        let result = self.annotation(result);
        let function = self.define(parameters, None, SymbolKind::Function, result, Flags::OPEN);
        self.inside(function, |this| {
            for parameter in list.parts() {
                let ty = this.annotation(parameter);
                this.define(parameter, None, SymbolKind::Parameter, ty, Flags::NONE);
            }
        });
        self.model.add(Expr::Symbol(function))
    }

    /// Whether an expression is clearly a type, such as the right side of `Carts = list[Cart]`.
    pub(super) fn is_type_expression(&self, node: Node<'s>) -> bool {
        let Some((head, _)) = split_generic(node) else { return false };
        let declared = self.declared.get(&(None, self.text_of(head))).copied();
        declared.is_some_and(|id| self.model[id].kind.is_type())
            || matches!(
                self.standard_name(head),
                "Optional"
                    | "Union"
                    | "Annotated"
                    | "Callable"
                    | "Literal"
                    | "type"
                    | "Type"
                    | "tuple"
                    | "Tuple"
                    | "list"
                    | "List"
                    | "dict"
                    | "Dict"
                    | "set"
                    | "Set"
                    | "frozenset"
                    | "Sequence"
                    | "Mapping"
                    | "Iterable"
                    | "Iterator"
            )
    }

    /// Parses an annotation inside a string, such as `"list[Cart]"`. `text` must be a slice of the file's text.
    fn quoted_annotation(&mut self, string: Node<'s>, text: &'s str) -> ExprId {
        if text.len() > MAX_QUOTED_BYTES {
            return ExprId::UNKNOWN;
        }
        let (text, alternatives) = (text.trim(), split_outside_brackets(text, '|'));
        if alternatives.len() > 1 {
            let alternatives: Vec<_> =
                alternatives.into_iter().map(|part| self.quoted_annotation(string, part)).collect();
            return self.model.union(&alternatives);
        }
        let (head, inside) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')).unwrap_or((text, ""));
        let names: Vec<_> = head.split('.').collect();
        if names.iter().any(|name| name.is_empty() || name.contains(|c: char| !c.is_alphanumeric() && c != '_')) {
            return ExprId::UNKNOWN;
        }
        let parts = split_outside_brackets(inside, ',').into_iter().filter(|part| !part.trim().is_empty());
        let arguments: Vec<_> = parts.map(|part| self.quoted_annotation(string, part)).collect();
        let last = names[names.len() - 1];
        let special = match arguments[..] {
            [element, _] if inside.ends_with("...") && last.eq_ignore_ascii_case("tuple") => {
                Some(self.model.builtin("tuple", &[element]))
            }
            [] => self.special_name(last),
            _ => self.special_form(last, &arguments).or_else(|| self.special_name(last)),
        };
        special.unwrap_or_else(|| {
            let at = (head.as_ptr() as usize).saturating_sub(self.text.as_ptr() as usize).max(string.start_byte());
            let named = match self.locals.get(names[0]) {
                Some(local) => names[1..].iter().fold(local, |earlier, name| self.model.member(earlier, name)),
                None => self.path_at(at as u32, &names)[names.len() - 1],
            };
            // Imports are not resolved in every string, so an imported name that did not resolve may still be a
            // repository type.
            let is_traced = !matches!(self.model[named], Expr::Global(_)) || !self.imported.contains_key(last);
            if is_traced { self.model.instance(named, &arguments) } else { ExprId::UNKNOWN }
        })
    }
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == separator && depth == 0
    };
    text.split(is_separator).collect()
}
