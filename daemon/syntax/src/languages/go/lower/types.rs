//! Lowers Go types and type declarations.

use tree_sitter::Node;

use super::Go;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Go<'_, 's> {
    /// Returns a value of the type at `node`. The grammar may have parsed the type as an expression, as in `new(*T)`.
    pub(super) fn ty(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        let Some(node) = node.into() else { return ExprId::UNKNOWN };
        let container = |this: &mut Self, name, fields: &[&str]| {
            let arguments: Vec<_> = fields.iter().map(|field| this.ty(node.field(field))).collect();
            this.model.builtin(name, &arguments)
        };
        match node.kind() {
            "pointer_type"
            | "parenthesized_type"
            | "negated_type"
            | "unary_expression"
            | "parenthesized_expression" => self.ty(node.first_part()),
            "slice_type" | "array_type" | "implicit_length_array_type" => container(self, "__Slice", &["element"]),
            "map_type" => container(self, "__Map", &["key", "value"]),
            "channel_type" => container(self, "__Channel", &["value"]),
            "type_elem" | "type_constraint" => {
                let alternatives: Vec<_> = node.parts().into_iter().map(|part| self.ty(part)).collect();
                self.model.union(&alternatives)
            }
            "function_type" => {
                let function = self.function(node, Flags::NONE);
                self.model.add(Expr::Symbol(function))
            }
            "interface_type" if node.named_child_count() == 0 => self.model.builtin("any", &[]),
            "struct_type" | "interface_type" => {
                let id = self.define(node, None, kind_of(Some(node)), ExprId::UNKNOWN, Flags::NONE);
                self.inside(id, |this| this.inherit_underlying_type(id, node));
                self.instance_of(id)
            }
            _ => {
                let named = self.named_type(node);
                self.model.instance(named, &[])
            }
        }
    }

    fn named_type(&mut self, node: Node<'s>) -> ExprId {
        match node.kind() {
            "type_identifier" => self.reference_path(&[node]),
            "qualified_type" => self.path(&node.parts()).pop().unwrap_or(ExprId::UNKNOWN),
            "generic_type" | "type_instantiation_expression" => {
                let generic = node.first_part().map_or(ExprId::UNKNOWN, |head| self.named_type(head));
                let arguments = node
                    .field("type_arguments")
                    .map_or_else(|| node.parts().split_off(1.min(node.named_child_count())), Node::parts);
                self.with_type_arguments(generic, arguments)
            }
            "identifier" | "selector_expression" => self.callee(node).0,
            _ => ExprId::UNKNOWN,
        }
    }

    pub(super) fn with_type_arguments(&mut self, generic: ExprId, arguments: Vec<Node<'s>>) -> ExprId {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.ty(argument)).collect();
        self.model.apply(generic, &arguments)
    }

    /// Declares the type parameters of `owner`. All are declared before any bound is lowered, because a bound may name
    /// a later one.
    pub(super) fn type_parameters(&mut self, owner: Node<'s>) {
        let mut declared = Vec::new();
        for group in owner.field("type_parameters").parts() {
            for name in group.fields("name") {
                let id = self.define(name, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
                self.bind_symbol(name, id);
                declared.push((id, group.field("type")));
            }
        }
        for (id, bound) in declared {
            let bound = self.ty(bound);
            self.set_supertypes(id, &[bound]);
        }
    }

    pub(super) fn type_declaration(&mut self, node: Node<'s>) {
        let (name, ty) = (node.field("name"), node.field("type"));
        let kind = if node.kind() == "type_alias" { SymbolKind::Alias } else { kind_of(ty) };
        let id = self.define(node, name, kind, ExprId::UNKNOWN, Flags::NONE);
        if let (Some(name), Some(_)) = (name, self.owner) {
            self.bind_symbol(name, id);
        }
        self.inside(id, |this| {
            this.type_parameters(node);
            match ty {
                Some(ty) if kind != SymbolKind::Alias => this.inherit_underlying_type(id, ty),
                _ => this.model.symbol(id).ty = this.ty(ty),
            }
        });
    }

    /// Gives the type `id` the members of its underlying type, which is the `U` in `type T U`.
    fn inherit_underlying_type(&mut self, id: SymbolId, node: Node<'s>) {
        let mut embedded = Vec::new();
        match node.kind() {
            "struct_type" => {
                for field in node.first_part().parts() {
                    embedded.extend(self.field(field));
                }
            }
            "interface_type" => {
                self.model.symbol(id).flags |= Flags::STRUCTURAL;
                for element in node.parts() {
                    match element.kind() {
                        "method_elem" => _ = self.function(element, Flags::ABSTRACT),
                        _ => embedded.push(self.ty(element)),
                    }
                }
            }
            "function_type" => {
                let function = self.function(node, Flags::GENERATED);
                self.model.symbol(function).name = self.model.intern("__call");
            }
            _ => {
                let ty = self.ty(node);
                // A predeclared type such as `string` has no methods to inherit.
                let is_predeclared = node.kind() == "type_identifier" && is_predeclared_type(self.text_of(node));
                if !is_predeclared {
                    embedded.push(ty);
                }
            }
        }
        self.set_supertypes(id, &embedded);
    }

    /// Declares a struct field, and returns its type if the field is embedded.
    fn field(&mut self, node: Node<'s>) -> Option<ExprId> {
        let (ty, names) = (self.ty(node.field("type")), node.fields("name"));
        for name in names.iter() {
            self.define(node, Some(*name), SymbolKind::Variable, ty, Flags::NONE);
        }
        let embedded = node.field("type").filter(|_| names.is_empty())?;
        let embedded = embedded.field("type").unwrap_or(embedded);
        self.define(node, Some(embedded.field("name").unwrap_or(embedded)), SymbolKind::Variable, ty, Flags::NONE);
        Some(ty)
    }
}

fn kind_of(ty: Option<Node>) -> SymbolKind {
    if ty.is_some_and(|node| node.kind() == "interface_type") { SymbolKind::Interface } else { SymbolKind::Class }
}

fn is_predeclared_type(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(stem, "bool" | "string" | "int" | "uint" | "uintptr" | "byte" | "rune" | "float" | "complex")
}
