//! Lowers each Java expression to its value, and records a reference for each member in it.

use tree_sitter::Node;

use super::{Java, Namespace};
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Java<'_, 's> {
    pub(super) fn expression(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        self.value(node.into(), ExprId::UNKNOWN)
    }

    /// Lowers an expression. `context` is its expected type, which gives a lambda its parameter types.
    pub(super) fn value(&mut self, node: Option<Node<'s>>, context: ExprId) -> ExprId {
        let Some(node) = node else { return ExprId::UNKNOWN };
        if let Some(name) = self.literal_type(node) {
            return self.model.builtin(name, &[]);
        }
        match node.kind() {
            "identifier" => self.locals.get(self.text_of(node)).unwrap_or_else(|| {
                let value = self.non_local_name(node, Namespace::Variable);
                if !matches!(self.model[value], Expr::Symbol(_)) {
                    self.add_reference(node, value);
                }
                value
            }),
            "this" | "super" => self.this_or_super(node, None),
            "null_literal" => ExprId::NOTHING,
            "field_access" => self.field_access(node),
            "method_invocation" => self.invocation(node),
            "object_creation_expression" => self.creation(node),
            "lambda_expression" => self.lambda(node, context),
            "method_reference" => self.method_reference(node),
            "parenthesized_expression" => self.value(node.first_part(), context),
            "cast_expression" => {
                let types: Vec<_> = node.fields("type").into_iter().map(|ty| self.ty(ty)).collect();
                let ty = self.model.union(&types);
                self.value(node.field("value"), ty);
                ty
            }
            "assignment_expression" => {
                let target = self.expression(node.field("left"));
                self.value(node.field("right"), target);
                target
            }
            "ternary_expression" => {
                self.expression(node.field("condition"));
                let values = ["consequence", "alternative"].map(|branch| self.value(node.field(branch), context));
                self.model.union(&values)
            }
            "binary_expression" => self.binary(node),
            "unary_expression" | "update_expression" => self.expression(node.first_part()),
            "instanceof_expression" => {
                self.expression(node.field("left"));
                if let Some(name) = node.field("name") {
                    let ty = self.ty(node.field("right"));
                    self.bind(name, ty);
                }
                if let Some(pattern) = node.field("pattern") {
                    self.pattern(pattern);
                }
                self.model.builtin("boolean", &[])
            }
            "array_access" => {
                let array = self.expression(node.field("array"));
                self.expression(node.field("index"));
                self.model.member(array, "__element")
            }
            "array_creation_expression" => {
                let mut ty = self.ty(node.field("type"));
                for dimensions in node.fields("dimensions") {
                    self.expression(dimensions.first_part());
                    ty = if dimensions.kind() == "dimensions" {
                        self.array_of(ty, Some(dimensions))
                    } else {
                        self.model.builtin("__Array", &[ty])
                    };
                }
                self.expression(node.field("value"));
                ty
            }
            "class_literal" => {
                let ty = self.ty(node.first_part());
                self.model.builtin("Class", &[ty])
            }
            "switch_expression" => self.switch(node),
            "annotation" => self.annotation(node),
            "marker_annotation" => ExprId::UNKNOWN,
            _ => {
                for part in node.parts() {
                    self.expression(part);
                }
                ExprId::UNKNOWN
            }
        }
    }

    fn literal_type(&self, node: Node) -> Option<&'static str> {
        let has_suffix = |suffixes: [char; 2]| self.text_of(node).ends_with(suffixes);
        match node.kind() {
            "string_literal" => Some("String"),
            "character_literal" => Some("char"),
            "true" | "false" => Some("boolean"),
            kind if kind.ends_with("integer_literal") => Some(if has_suffix(['l', 'L']) { "long" } else { "int" }),
            kind if kind.ends_with("point_literal") => Some(if has_suffix(['f', 'F']) { "float" } else { "double" }),
            _ => None,
        }
    }

    fn binary(&mut self, node: Node<'s>) -> ExprId {
        let operands = ["left", "right"].map(|side| self.expression(node.field(side)));
        let text = self.model.builtin("String", &[]);
        match node.field("operator").map_or("", |operator| operator.kind()) {
            "+" if operands.contains(&text) => text,
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => self.model.builtin("boolean", &[]),
            "<<" | ">>" | ">>>" => operands[0],
            // The result has the wider of the two operand types, so it fits a parameter only if both operands do.
            _ => self.model.union(&operands),
        }
    }

    /// Lowers `this` or `super`, which may be qualified, as in `Outer.this` or `SomeInterface.super`.
    fn this_or_super(&mut self, keyword: Node<'s>, qualifier: Option<Node<'s>>) -> ExprId {
        let name = qualifier.map(|path| self.text_of(path.field("field").unwrap_or(path)));
        match (self.classes.iter().rfind(|class| name.is_none_or(|name| class.name == name)), qualifier) {
            (Some(class), _) => {
                let symbol = class.symbol;
                self.model.add(if keyword.kind() == "this" { Expr::This(symbol) } else { Expr::Super(symbol) })
            }
            (None, interface) => self.ty(interface),
        }
    }

    /// Lowers the expression before the dot of a field access or method call.
    fn receiver(&mut self, node: Node<'s>) -> ExprId {
        let object = node.field("object");
        match object.and_then(|object| object.next_named_sibling()).filter(|next| next.kind() == "super") {
            Some(keyword) => self.this_or_super(keyword, object),
            None => self.expression(object),
        }
    }

    fn field_access(&mut self, node: Node<'s>) -> ExprId {
        let Some(field) = node.field("field") else { return ExprId::UNKNOWN };
        if field.kind() == "this" {
            return self.this_or_super(field, node.field("object"));
        }
        // In `com.shop.Cart`, the names before `Cart` may be packages rather than values.
        if self.text_of(field).starts_with(char::is_uppercase) {
            let (mut names, mut head) = (Vec::new(), node);
            while let (Some(name), Some(object)) = (head.field("field"), head.field("object")) {
                names.push(name);
                head = object;
            }
            names.push(head);
            names.reverse();
            let is_variable =
                |name| self.locals.get(name).is_some() || self.classes.iter().any(|class| class.fields.contains(name));
            let are_packages = names[..names.len() - 1].iter().all(|name| self.looks_like_package(*name));
            if head.kind() == "identifier" && are_packages && !is_variable(self.text_of(head)) {
                let qualified = self.path(&names)[names.len() - 1];
                let receiver = self.receiver(node);
                let alternatives = [qualified, self.member(receiver, field)];
                let value = self.model.first_of(&alternatives);
                self.add_reference(field, value);
                return value;
            }
        }
        let receiver = self.receiver(node);
        self.reference_member(receiver, field)
    }

    fn invocation(&mut self, node: Node<'s>) -> ExprId {
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let method = match node.field("object") {
            Some(_) => {
                let receiver = self.receiver(node);
                self.member(receiver, name)
            }
            None => self.non_local_name(name, Namespace::Method),
        };
        let callee = self.with_type_arguments(method, node.field("type_arguments"));
        let arguments = self.arguments(callee, node.field("arguments"));
        self.reference_call(callee, Some(name), &arguments)
    }

    pub(super) fn arguments(&mut self, callee: ExprId, list: Option<Node<'s>>) -> Vec<ExprId> {
        let mut arguments = Vec::new();
        for node in list.parts() {
            let is_lambda = node.kind() == "lambda_expression";
            let context = if is_lambda {
                self.model.expected_argument(callee, &arguments, None, ExprId::UNKNOWN)
            } else {
                ExprId::UNKNOWN
            };
            arguments.push(self.value(Some(node), context));
        }
        arguments
    }

    fn creation(&mut self, node: Node<'s>) -> ExprId {
        let Some(ty) = node.field("type") else { return ExprId::UNKNOWN };
        let mut name = ty;
        while let Some(inner) = if name.kind() == "generic_type" { name.first_part() } else { name.parts().pop() } {
            name = inner;
        }
        let named = match node.child(0).filter(|first| first.is_named()) {
            Some(outer) => {
                let outer = self.expression(outer);
                self.member(outer, name)
            }
            None => self.named_type(ty),
        };
        let arguments = self.arguments(named, node.field("arguments"));
        let made = self.reference_call(named, Some(name), &arguments);
        // Constructor arguments determine the type arguments only with the diamond, as in `new Box<>(cart)`.
        let instance = self.model.instance(named, &[]);
        let is_inferred = ty.child_of_kind("type_arguments").is_some_and(|list| list.named_child_count() == 0);
        let made = if is_inferred { made } else { instance };
        node.child_of_kind("class_body").map_or(made, |body| self.anonymous_class(body, instance))
    }

    fn lambda(&mut self, node: Node<'s>, context: ExprId) -> ExprId {
        let function = self.define(node, None, SymbolKind::Function, ExprId::UNKNOWN, Flags::NONE);
        let expected = self.model.call(context, &[ExprId::SPREAD]);
        let outer = std::mem::replace(&mut self.result, expected);
        let result = self.inside(function, |this| {
            let list = node.field("parameters");
            let parameters =
                list.filter(|node| node.kind() == "identifier").map_or_else(|| list.parts(), |only| vec![only]);
            for (parameter, position) in parameters.into_iter().zip(0..) {
                if parameter.field("type").is_some_and(|ty| this.text_of(ty) != "var") {
                    this.parameter(parameter);
                } else {
                    let (name, ty) = (
                        parameter.field("name").unwrap_or(parameter),
                        this.model.add(Expr::Parameter(context, position)),
                    );
                    this.define(parameter, Some(name), SymbolKind::Parameter, ty, Flags::NONE);
                    this.bind(name, ty);
                }
            }
            match node.field("body") {
                Some(body) if body.kind() == "block" => this.statement(body),
                body => {
                    let value = this.value(body, expected);
                    this.results.push(value);
                }
            }
        });
        self.result = outer;
        self.model.symbol(function).ty = result;
        self.model.add(Expr::Symbol(function))
    }

    /// Lowers `Cart::add` as a function that forwards any arguments to the method.
    fn method_reference(&mut self, node: Node<'s>) -> ExprId {
        let (Some(head), Some(name)) = (node.first_part(), node.child(node.child_count().saturating_sub(1) as _))
        else {
            return ExprId::UNKNOWN;
        };
        let receiver = if head.kind().contains("type") { self.named_type(head) } else { self.expression(head) };
        let result = if name.kind() == "new" {
            self.reference_constructor(receiver, name, &[ExprId::SPREAD]);
            self.model.instance(receiver, &[])
        } else {
            let method = self.member(receiver, name);
            self.reference_call(method, Some(name), &[ExprId::SPREAD])
        };
        let function = self.define(node, None, SymbolKind::Function, result, Flags::OPEN);
        self.model.add(Expr::Symbol(function))
    }

    /// Lowers an annotation. Each argument refers to one of its elements, and an unnamed argument to `value`.
    fn annotation(&mut self, node: Node<'s>) -> ExprId {
        let instance = self.ty(node.field("name"));
        for argument in node.field("arguments").parts() {
            if let Some(key) = argument.field("key") {
                let element = self.member(instance, key);
                self.reference_call(element, Some(key), &[]);
            } else {
                let element = self.implicit_call(instance, "value", &[]);
                self.model.add_reference("value", argument.start_byte() as u32, element);
            }
            self.expression(argument.field("key").and(argument.field("value")).unwrap_or(argument));
        }
        instance
    }
}
