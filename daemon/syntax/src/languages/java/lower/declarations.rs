//! Lowers Java classes and their members.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::{CONSTRUCTOR, Class, Java};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

pub(super) fn is_type_declaration(node: Node) -> bool {
    matches!(
        node.kind(),
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

pub(super) fn modifiers(node: Node) -> Flags {
    let Some(modifiers) = node.child(0).filter(|child| child.kind() == "modifiers") else { return Flags::NONE };
    let flag = |modifier: Node| match modifier.kind() {
        "static" => Flags::STATIC,
        "abstract" => Flags::ABSTRACT,
        "private" => Flags::PRIVATE,
        "protected" => Flags::PROTECTED,
        _ => Flags::NONE,
    };
    modifiers.children(&mut modifiers.walk()).map(flag).fold(Flags::NONE, |all, flag| all | flag)
}

impl<'s> Java<'_, 's> {
    /// Declares a class and brings it into scope. This happens before any body is lowered, so that sibling classes can
    /// name each other.
    pub(super) fn declare_type(&mut self, node: Node<'s>) -> SymbolId {
        let is_interface = matches!(node.kind(), "interface_declaration" | "annotation_type_declaration");
        let kind = if is_interface { SymbolKind::Interface } else { SymbolKind::Class };
        let has_no_superclass = node.kind() != "enum_declaration" && node.field("superclass").is_none();
        let flags = modifiers(node) | Flags::NO_SUPERCLASS.when(has_no_superclass);
        let id = self.define(node, node.field("name"), kind, ExprId::UNKNOWN, flags);
        self.bind_type(node.field("name"), id);
        id
    }

    pub(super) fn type_declaration(&mut self, node: Node<'s>, id: SymbolId) {
        self.annotations(node);
        self.in_type_scope(|this| {
            this.inside(id, |this| {
                this.type_parameters(node);
                let lists = [node.field("interfaces"), node.child_of_kind("extends_interfaces")]
                    .map(|clause| clause.first_part().parts());
                let listed = node.field("superclass").into_iter().chain(lists.into_iter().flatten());
                let mut supertypes: Vec<_> = listed.map(|ty| this.ty(ty)).collect();
                if node.kind() == "enum_declaration" {
                    supertypes.push(this.model.builtin("Enum", &[]));
                }
                this.class_body(id, node, node.field("body"), supertypes);
            })
        });
    }

    pub(super) fn anonymous_class(&mut self, body: Node<'s>, base: ExprId) -> ExprId {
        let id = self.define(body, None, SymbolKind::Class, ExprId::UNKNOWN, Flags::NONE);
        self.in_type_scope(|this| this.inside(id, |this| this.class_body(id, body, Some(body), vec![base])));
        self.instance_of(id)
    }

    fn class_body(&mut self, symbol: SymbolId, node: Node<'s>, body: Option<Node<'s>>, supertypes: Vec<ExprId>) {
        let object = self.model.builtin("Object", &[]);
        self.set_supertypes(symbol, &[&supertypes[..], &[object]].concat());
        let mut members = body.parts();
        if let Some(rest) = members.pop_if(|last| last.kind() == "enum_body_declarations") {
            members.extend(rest.parts());
        }
        let (fields, methods) = Default::default();
        let name = node.field("name").map_or("", |name| self.text_of(name));
        let superclass = node.field("superclass").first_part();
        let mut class =
            Class { symbol, name, superclass, fields, methods, inherits: !supertypes.is_empty() || self.uses_lombok };
        let mut nested = FxHashMap::default();
        for &member in &members {
            match member.kind() {
                "method_declaration" => class.methods.extend(member.field("name").map(|name| self.text_of(name))),
                "field_declaration" | "constant_declaration" => {
                    let names =
                        member.fields("declarator").into_iter().filter_map(|declarator| declarator.field("name"));
                    class.fields.extend(names.map(|name| self.text_of(name)));
                }
                "enum_constant" => class.fields.extend(member.field("name").map(|name| self.text_of(name))),
                _ if is_type_declaration(member) => _ = nested.insert(member.id(), self.declare_type(member)),
                _ => {}
            }
        }
        for component in node.field("parameters").parts().into_iter().filter_map(parameter_name) {
            class.fields.insert(self.text_of(component));
            class.methods.insert(self.text_of(component));
        }
        if node.kind() == "enum_declaration" {
            class.methods.extend(["values", "valueOf"]);
        }
        // In a local or anonymous class, a field shadows a variable of the enclosing method.
        let this = self.model.add(Expr::This(symbol));
        for &name in class.fields.iter().filter(|name| self.file.locals.get(name).is_some()).collect::<Vec<_>>() {
            let field = self.model.member(this, name);
            self.locals.bind(name, field);
        }
        self.classes.push(class);
        for &member in &members {
            match nested.get(&member.id()) {
                Some(&id) => self.type_declaration(member, id),
                None => self.class_member(member, node, symbol),
            }
        }
        self.generated_members(symbol, node, &members);
        self.classes.pop();
    }

    fn class_member(&mut self, node: Node<'s>, class: Node<'s>, symbol: SymbolId) {
        let in_interface = self.model.symbol(symbol).kind == SymbolKind::Interface;
        let is_public = in_interface || node.child_of_kind("modifiers").child_of_kind("public").is_some();
        let flags = modifiers(node) | Flags::PACKAGE_PRIVATE.when(!is_public);
        match node.kind() {
            "method_declaration" | "annotation_type_element_declaration" => {
                let is_abstract = in_interface && node.field("body").is_none() && node.field("value").is_none();
                // In a record, `@Override` may also mark a component's accessor, which overrides nothing.
                let overrides =
                    class.kind() != "record_declaration" && self.annotation_names(node).contains(&"Override");
                let flags = flags | Flags::ABSTRACT.when(is_abstract) | Flags::OVERRIDES.when(overrides);
                let id = self.define(node, node.field("name"), SymbolKind::Function, ExprId::UNKNOWN, flags);
                self.function(id, node, node.field("parameters"));
            }
            "constructor_declaration" | "compact_constructor_declaration" => {
                let id = self.define(node, node.field("name"), SymbolKind::Constructor, ExprId::UNKNOWN, flags);
                self.model.symbol(id).name = self.model.intern(CONSTRUCTOR);
                self.function(id, node, node.field("parameters").or(class.field("parameters")));
            }
            "field_declaration" | "constant_declaration" => {
                self.annotations(node);
                let (stated, flags) = (self.ty(node.field("type")), flags | Flags::STATIC.when(in_interface));
                for declarator in node.fields("declarator") {
                    let ty = self.array_of(stated, declarator.field("dimensions"));
                    let id = self.define(node, declarator.field("name"), SymbolKind::Variable, ty, flags);
                    self.inside(id, |this| _ = this.value(declarator.field("value"), ty));
                }
            }
            "enum_constant" => {
                self.annotations(node);
                let (named, instance) = (self.model.add(Expr::Symbol(symbol)), self.instance_of(symbol));
                let id = self.define(node, node.field("name"), SymbolKind::Variant, instance, Flags::STATIC);
                self.inside(id, |this| {
                    let arguments = this.arguments(named, node.field("arguments"));
                    this.reference_constructor(named, node.field("name").unwrap_or(node), &arguments);
                    if let Some(body) = node.field("body") {
                        this.anonymous_class(body, instance);
                    }
                });
            }
            _ => {
                // An initialiser block gets an anonymous owner, so that its declarations do not become members of the
                // class.
                let id = self.define(node, None, SymbolKind::Function, ExprId::NOTHING, Flags::NONE);
                self.inside(id, |this| this.statement(node));
            }
        }
    }

    /// Records a constructor call that does not name the class, such as `super(..)` or an enum constant.
    pub(super) fn reference_constructor(&mut self, class: ExprId, at: Node<'s>, arguments: &[ExprId]) {
        let call = self.model.call(class, arguments);
        self.model.add_reference(CONSTRUCTOR, at.start_byte() as u32, call);
    }

    pub(super) fn function(&mut self, id: SymbolId, node: Node<'s>, parameters: Option<Node<'s>>) {
        self.annotations(node);
        self.in_type_scope(|this| {
            this.inside(id, |this| {
                this.type_parameters(node);
                let result = this.ty(node.field("type"));
                let result = this.array_of(result, node.field("dimensions"));
                this.model.symbol(id).ty = result;
                for parameter in node.field("parameters").parts() {
                    this.annotations(parameter);
                }
                for parameter in parameters.parts() {
                    this.parameter(parameter);
                }
                let outer = std::mem::replace(&mut this.result, result);
                if let Some(body) = node.field("body") {
                    this.statement(body);
                }
                this.expression(node.field("value"));
                this.result = outer;
            })
        });
    }

    pub(super) fn parameter(&mut self, node: Node<'s>) {
        let Some(name) = parameter_name(node) else { return };
        let (ty, value) = self.parameter_types(node);
        self.define(
            node,
            Some(name),
            SymbolKind::Parameter,
            ty,
            Flags::VARIADIC.when(node.kind() == "spread_parameter"),
        );
        self.bind(name, value);
    }

    /// Returns the type of one argument and the type of the parameter inside the body. They differ for `T... rest`.
    pub(super) fn parameter_types(&mut self, node: Node<'s>) -> (ExprId, ExprId) {
        if node.kind() == "spread_parameter" {
            let ty = self.ty(node.parts().into_iter().find(|child| child.kind() != "modifiers"));
            return (ty, self.model.builtin("__Array", &[ty]));
        }
        let ty = self.ty(node.field("type"));
        let ty = self.array_of(ty, node.field("dimensions"));
        (ty, ty)
    }

    pub(super) fn annotations(&mut self, declaration: Node<'s>) {
        for modifier in declaration.child(0).filter(|child| child.kind() == "modifiers").parts() {
            self.expression(modifier);
        }
    }
}

pub(super) fn parameter_name(node: Node) -> Option<Node> {
    node.field("name").or_else(|| node.child_of_kind("variable_declarator").field("name"))
}
