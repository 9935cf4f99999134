//! Lowers each Java type to a value of that type.

use tree_sitter::Node;

use super::{Java, Namespace};
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::NodeExt;

impl<'s> Java<'_, 's> {
    pub(super) fn ty(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        match node.kind() {
            "void_type" => ExprId::NOTHING,
            "integral_type" | "floating_point_type" | "boolean_type" => {
                self.file.model.builtin(self.file.text_of(node), &[])
            }
            "array_type" => {
                let element = self.ty(node.field("element"));
                self.array_of(element, node.field("dimensions"))
            }
            "annotated_type" | "superclass" => self.ty(node.parts().pop()),
            // A wildcard is treated as its bound. For example, a `Consumer<? super T>` is called with a `T`.
            "wildcard" => self.ty(node.parts().pop().filter(|bound| !bound.kind().ends_with("annotation"))),
            _ => {
                let named = self.named_type(node);
                self.model.instance(named, &[])
            }
        }
    }

    pub(super) fn array_of(&mut self, element: ExprId, dimensions: Option<Node>) -> ExprId {
        let depth = dimensions.map_or(0, |brackets| self.text_of(brackets).matches('[').count().min(MAX_DIMENSIONS));
        (0..depth).fold(element, |element, _| self.model.builtin("__Array", &[element]))
    }

    /// Returns the type itself, whereas [`Self::ty`] returns an instance of it.
    pub(super) fn named_type(&mut self, node: Node<'s>) -> ExprId {
        match node.kind() {
            "type_identifier" | "identifier" => self.non_local_name(node, Namespace::Type),
            "generic_type" => {
                let generic = node.first_part().map_or(ExprId::UNKNOWN, |head| self.named_type(head));
                self.with_type_arguments(generic, node.child_of_kind("type_arguments"))
            }
            "scoped_type_identifier" | "scoped_identifier" => {
                let (mut names, mut head) = (Vec::new(), node);
                while let (true, [first, .., last]) = (head.kind().starts_with("scoped"), &head.parts()[..]) {
                    names.push(*last);
                    head = *first;
                }
                names.push(head);
                names.reverse();
                if self.looks_like_package(head) {
                    return self.path(&names)[names.len() - 1];
                }
                let first = if head == node { ExprId::UNKNOWN } else { self.named_type(head) };
                names[1..].iter().fold(first, |outer, name| self.member(outer, *name))
            }
            "array_type" | "integral_type" | "floating_point_type" | "boolean_type" => {
                let instance = self.ty(node);
                self.model.add(Expr::TypeOf(instance))
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// Whether the first name of a path looks like a package: it is in lower case and is not a type in scope.
    pub(super) fn looks_like_package(&self, first: Node) -> bool {
        let name = self.text_of(first);
        first.child_count() == 0
            && name.starts_with(char::is_lowercase)
            && self.types.get(name).is_none_or(Vec::is_empty)
    }

    pub(super) fn with_type_arguments(&mut self, generic: ExprId, arguments: Option<Node<'s>>) -> ExprId {
        let arguments: Vec<_> = arguments.parts().into_iter().map(|argument| self.ty(argument)).collect();
        self.model.apply(generic, &arguments)
    }

    /// Declares the type parameters of `owner`. All are declared before any bound is lowered, because a bound may name
    /// a later one.
    pub(super) fn type_parameters(&mut self, owner: Node<'s>) {
        let declare = |parameter: Node<'s>| {
            let name = parameter.child_of_kind("type_identifier");
            let id = self.define(parameter, name, SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
            self.bind_type(name, id);
            (id, parameter.child_of_kind("type_bound").parts())
        };
        for (id, bounds) in owner.field("type_parameters").parts().into_iter().map(declare).collect::<Vec<_>>() {
            let mut bounds: Vec<_> = bounds.into_iter().map(|bound| self.ty(bound)).collect();
            if bounds.is_empty() {
                bounds.push(self.model.builtin("Object", &[]));
            }
            self.set_supertypes(id, &bounds);
        }
    }
}

/// The most array dimensions that the JVM allows.
const MAX_DIMENSIONS: usize = 255;
