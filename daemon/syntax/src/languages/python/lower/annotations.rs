//! From an annotation to a value of the type that it describes.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::{Lowers, Nodes};

/// A quoted annotation that is longer than this is unknown, which bounds the recursion in it.
const MAX_QUOTED_BYTES: usize = 300;

/// What is applied to some arguments, in either way that the grammar reads `A[B]`.
pub(super) fn application(node: Node) -> Option<(Node, Vec<Node>)> {
    match node.kind() {
        "subscript" => Some((node.field("value")?, node.fields("subscript"))),
        "generic_type" => Some((node.first_part()?, node.part("type_parameter").parts())),
        "type" => application(node.first_part()?),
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
                let text = node.part("string_content").map_or("", |content| self.text_of(content));
                self.quoted(node, text)
            }
            _ if self.is_a_path(node) => self.plain(self.standard_name(node)).unwrap_or_else(|| {
                let named = self.callee(node).0;
                self.model.instance(named, &[])
            }),
            _ => application(node)
                .filter(|(head, _)| self.is_a_path(*head))
                .map_or(ExprId::UNKNOWN, |(head, arguments)| self.applied(head, &arguments)),
        }
    }

    pub(super) fn annotations_of(&mut self, nodes: &[Node<'s>]) -> Vec<ExprId> {
        nodes.iter().map(|node| self.annotation(*node)).collect()
    }

    /// The names in `typing` that are no classes.
    fn plain(&mut self, name: &str) -> Option<ExprId> {
        match name {
            "Any" | "object" | "Callable" | "type" | "Type" => Some(ExprId::UNKNOWN),
            "None" | "NoReturn" | "Never" => Some(ExprId::NOTHING),
            "Self" => self.class.map(|class| self.model.add(Expr::This(class))),
            _ => None,
        }
    }

    fn applied(&mut self, head: Node<'s>, arguments: &[Node<'s>]) -> ExprId {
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
        let list = Some(parameters).filter(|it| it.kind() == "list").or(parameters.part("list"));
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

    /// Whether an expression is plainly a type, as the right side of an alias is.
    pub(super) fn is_a_type(&self, node: Node<'s>) -> bool {
        let Some((head, _)) = application(node) else { return false };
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

    /// An annotation in a string, which the grammar does not parse. `text` is a part of the file.
    fn quoted(&mut self, string: Node<'s>, text: &'s str) -> ExprId {
        if text.len() > MAX_QUOTED_BYTES {
            return ExprId::UNKNOWN;
        }
        let (text, alternatives) = (text.trim(), split_outside_brackets(text, '|'));
        if alternatives.len() > 1 {
            let alternatives: Vec<_> = alternatives.into_iter().map(|part| self.quoted(string, part)).collect();
            return self.model.union(&alternatives);
        }
        let (head, inside) = text.strip_suffix(']').and_then(|it| it.split_once('[')).unwrap_or((text, ""));
        let names: Vec<_> = head.split('.').collect();
        if names.iter().any(|name| name.is_empty() || name.contains(|it: char| !it.is_alphanumeric() && it != '_')) {
            return ExprId::UNKNOWN;
        }
        let parts = split_outside_brackets(inside, ',').into_iter().filter(|part| !part.trim().is_empty());
        let arguments: Vec<_> = parts.map(|part| self.quoted(string, part)).collect();
        let last = names[names.len() - 1];
        let special = match arguments[..] {
            [element, _] if inside.ends_with("...") && last.eq_ignore_ascii_case("tuple") => {
                Some(self.model.builtin("tuple", &[element]))
            }
            [] => self.plain(last),
            _ => self.special_form(last, &arguments).or_else(|| self.plain(last)),
        };
        special.unwrap_or_else(|| {
            let at = (head.as_ptr() as usize).saturating_sub(self.text.as_ptr() as usize).max(string.start_byte());
            let named = match self.locals.get(names[0]) {
                Some(local) => names[1..].iter().fold(local, |earlier, name| self.model.member(earlier, name)),
                None => self.path_at(at as u32, &names)[names.len() - 1],
            };
            // Not every string is searched for imported names, so one that is not traced may still be ours.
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
