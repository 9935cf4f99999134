//! Lowers Rust types, paths and bounds.

use tree_sitter::Node;

use super::{Rust, is_capitalized};
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

/// A lowered path such as `shop::Cart::new`.
#[derive(Clone, Copy)]
pub(super) struct Path<'t> {
    pub value: ExprId,
    pub name: Option<Node<'t>>,
    /// The type that the last name is a member of, or `None` if the name stands alone or follows a module.
    pub owner: Option<ExprId>,
}

impl Rust<'_, '_> {
    /// Returns a value of the type at `node`.
    pub(super) fn ty<'t>(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "reference_type" | "pointer_type" | "higher_ranked_trait_bound" => self.ty(node.field("type")),
            "dynamic_type" | "abstract_type" => self.ty(node.field("trait")),
            "never_type" | "lifetime" | "use_bounds" | "removed_trait_bound" => ExprId::NOTHING,
            "unit_type" => ExprId::FOREIGN,
            "array_type" => {
                let element = self.ty(node.field("element"));
                self.model.builtin("__Slice", &[element])
            }
            "bounded_type" => {
                let bounds = self.bounds(Some(node));
                self.model.union(&bounds)
            }
            "tuple_type" => match self.types(node.parts())[..] {
                [only] if node.child_of_kind(",").is_none() => only,
                ref parts => self.model.tuple(parts),
            },
            "function_type" => self.function_type(node),
            "type_identifier" if self.text_of(node) == "_" => self.inferred,
            "type_identifier" if self.text_of(node) == "Self" => self.this,
            _ => {
                let named = self.lower_path(node).value;
                self.model.instance(named, &[])
            }
        }
    }

    fn types(&mut self, nodes: Vec<Node>) -> Vec<ExprId> {
        nodes.into_iter().map(|node| self.ty(node)).collect()
    }

    pub(super) fn bounds(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let mut bounds = self.types(list.parts());
        bounds.retain(|bound| *bound != ExprId::NOTHING);
        bounds
    }

    fn function_type(&mut self, node: Node) -> ExprId {
        let result = node.field("return_type").map_or(ExprId::FOREIGN, |ty| self.ty(ty));
        let function = self.define(node, None, SymbolKind::Function, result, Flags::NONE);
        self.inside(function, |this| {
            for parameter in node.field("parameters").parts() {
                let ty =
                    this.ty(if parameter.kind() == "parameter" { parameter.field("type") } else { Some(parameter) });
                this.define(parameter, None, SymbolKind::Parameter, ty, Flags::NONE);
            }
        });
        self.model.add(Expr::Symbol(function))
    }

    /// Lowers a path without recording any reference.
    pub(super) fn lower_path<'t>(&mut self, node: Node<'t>) -> Path<'t> {
        let (mut names, mut head) = (Vec::new(), Some(node));
        while let Some(scoped) = head.filter(|path| path.kind().starts_with("scoped_")) {
            names.extend(scoped.field("name"));
            head = scoped.field("path");
        }
        let start = match head {
            Some(generic) if generic.kind().starts_with("generic_") => {
                let inner = generic.first_part().map(|inner| self.lower_path(inner));
                let value = self.with_type_arguments(inner.map_or(ExprId::UNKNOWN, |path| path.value), generic);
                if let Some(inner) = inner.filter(|_| names.is_empty()) {
                    return Path { value, ..inner };
                }
                Some(value)
            }
            // In `<T as Trait>::name`, the member is looked up on `T`.
            Some(bracketed) if bracketed.kind() == "bracketed_type" => {
                let inner = bracketed.first_part();
                let instance = self.ty(inner.filter(|child| child.kind() == "qualified_type").field("type").or(inner));
                Some(self.model.add(Expr::TypeOf(instance)))
            }
            Some(other)
                if other.named_child_count() > 0
                    || other.kind() == "metavariable" && self.text_of(other) != "$crate" =>
            {
                Some(ExprId::UNKNOWN)
            }
            _ => {
                names.extend(head);
                None
            }
        };
        names.reverse();
        self.path_from_names(start, &names)
    }

    /// Lowers a sequence of names as a path. If `start` is given, the first name is a member of it.
    pub(super) fn path_from_names<'t>(&mut self, mut start: Option<ExprId>, names: &[Node<'t>]) -> Path<'t> {
        let (first, mut rest) = (names.first().map_or("", |first| self.text_of(*first)), names);
        if start.is_none() {
            start = match first {
                "Self" => Some(self.file.model.add(Expr::TypeOf(self.this))),
                // In `a::b`, `a` is a module even if a variable `a` is in scope.
                _ => self.locals.get(first).filter(|_| names.len() == 1 || is_capitalized(first)),
            };
            rest = &names[usize::from(start.is_some())..];
        }
        let mut values = match start {
            Some(start) => self.members_from(start, rest),
            None => self.path(names),
        };
        let value = values.pop().unwrap_or(ExprId::UNKNOWN);
        let follows_a_type = start.is_some() || matches!(names, [.., owner, _] if is_capitalized(self.text_of(*owner)));
        Path { value, name: names.last().copied(), owner: values.pop().filter(|_| follows_a_type) }
    }

    pub(super) fn with_type_arguments(&mut self, generic: ExprId, node: Node) -> ExprId {
        let mut arguments = Vec::new();
        for argument in node.field("type_arguments").parts().into_iter().filter(|child| child.kind() != "lifetime") {
            arguments.push(match argument.field("name").filter(|_| argument.kind() == "type_binding") {
                Some(name) => {
                    let (name, ty) = (self.text_of(name), self.ty(argument.field("type")));
                    self.model.keyword(name, ty)
                }
                None => self.ty(argument),
            });
        }
        self.model.apply(generic, &arguments)
    }

    /// Declares the type parameters of `owner`, and returns a value of each. All are declared before any bound is
    /// lowered, because a bound may name a later one.
    pub(super) fn type_parameters(&mut self, owner: Node) -> Vec<ExprId> {
        let mut declared = Vec::new();
        for parameter in owner.field("type_parameters").parts() {
            if let ("type_parameter" | "const_parameter", Some(name)) = (parameter.kind(), parameter.field("name")) {
                let id = self.define(parameter, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
                self.bind_symbol(name, id);
                declared.push((id, parameter));
            }
        }
        for &(id, parameter) in &declared {
            let bounds = self.bounds(parameter.field("bounds"));
            self.set_supertypes(id, &bounds);
            self.model.symbol(id).ty = self.ty(parameter.field("default_type"));
        }
        for predicate in owner.child_of_kind("where_clause").parts() {
            let bounded = predicate.field("left").and_then(|left| self.locals.get(self.text_of(left)));
            if let Some(Expr::Symbol(id)) = bounded.map(|value| self.model[value])
                && self.model[id].kind == SymbolKind::TypeParameter
            {
                let mut bounds = self.model[self.model[id].supertypes].to_vec();
                let further = self.bounds(predicate.field("bounds"));
                bounds.extend(further.into_iter().take(MAX_BOUNDS.saturating_sub(bounds.len())));
                self.set_supertypes(id, &bounds);
            }
        }
        declared.into_iter().map(|(id, _)| self.instance_of(id)).collect()
    }
}

/// The most bounds kept for a type parameter. Each `where` clause copies them, so without a limit the cost is
/// quadratic.
const MAX_BOUNDS: usize = 64;
