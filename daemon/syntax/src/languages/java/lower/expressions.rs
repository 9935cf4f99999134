//! From an expression to its value, with a reference for each member in it.

use tree_sitter::Node;

use super::{Java, Namespace};
use crate::model::{Expr, ExprId, Flags, SymbolKind};
use crate::query::{Lowers, Nodes};

impl<'s> Java<'_, 's> {
    pub(super) fn expression(&mut self, node: impl Into<Option<Node<'s>>>) -> ExprId {
        self.value(node.into(), ExprId::UNKNOWN)
    }

    /// `context` is the type that it is expected to have, from which a lambda takes its parameters.
    pub(super) fn value(&mut self, node: Option<Node<'s>>, context: ExprId) -> ExprId {
        let Some(node) = node else { return ExprId::UNKNOWN };
        if let Some(name) = self.literal_type(node) {
            return self.model.builtin(name, &[]);
        }
        match node.kind() {
            "identifier" => self.locals.get(self.text_of(node)).unwrap_or_else(|| {
                let value = self.outer_name(node, Namespace::Variable);
                if !matches!(self.model[value], Expr::Symbol(_)) {
                    self.refer(node, value);
                }
                value
            }),
            "this" | "super" => self.own_instance(node, None),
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
                node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern));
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
                node.parts().into_iter().for_each(|part| _ = self.expression(part));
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
            // Only a parameter that takes both operands takes the result.
            _ => self.model.union(&operands),
        }
    }

    /// `this` or `super`, which the name of an outer class or of an interface may come before.
    fn own_instance(&mut self, keyword: Node<'s>, qualifier: Option<Node<'s>>) -> ExprId {
        let name = qualifier.map(|it| self.text_of(it.field("field").unwrap_or(it)));
        match (self.classes.iter().rfind(|class| name.is_none_or(|name| class.name == name)), qualifier) {
            (Some(class), _) => {
                let symbol = class.symbol;
                self.model.add(if keyword.kind() == "this" { Expr::This(symbol) } else { Expr::Super(symbol) })
            }
            (None, interface) => self.ty(interface),
        }
    }

    /// What comes before the dot of a field or method.
    fn receiver(&mut self, node: Node<'s>) -> ExprId {
        let object = node.field("object");
        match object.and_then(|it| it.next_named_sibling()).filter(|it| it.kind() == "super") {
            Some(keyword) => self.own_instance(keyword, object),
            None => self.expression(object),
        }
    }

    fn field_access(&mut self, node: Node<'s>) -> ExprId {
        let Some(field) = node.field("field") else { return ExprId::UNKNOWN };
        if field.kind() == "this" {
            return self.own_instance(field, node.field("object"));
        }
        // In `com.shop.Cart`, the names before the type's are no values.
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
            let are_packages = names[..names.len() - 1].iter().all(|name| self.is_a_package(*name));
            if head.kind() == "identifier" && are_packages && !is_variable(self.text_of(head)) {
                let qualified = self.path(&names)[names.len() - 1];
                let receiver = self.receiver(node);
                let alternatives = [qualified, self.member(receiver, field)];
                let value = self.model.first(&alternatives);
                self.refer(field, value);
                return value;
            }
        }
        let receiver = self.receiver(node);
        self.use_member(receiver, field)
    }

    fn invocation(&mut self, node: Node<'s>) -> ExprId {
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let method = match node.field("object") {
            Some(_) => {
                let receiver = self.receiver(node);
                self.member(receiver, name)
            }
            None => self.outer_name(name, Namespace::Method),
        };
        let callee = self.with_type_arguments(method, node.field("type_arguments"));
        let arguments = self.arguments(callee, node.field("arguments"));
        self.use_call(callee, Some(name), &arguments)
    }

    pub(super) fn arguments(&mut self, callee: ExprId, list: Option<Node<'s>>) -> Vec<ExprId> {
        let mut arguments = Vec::new();
        for node in list.parts() {
            let is_lambda = node.kind() == "lambda_expression";
            let context = if is_lambda {
                self.model.expected(callee, &arguments, None, ExprId::UNKNOWN)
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
        let made = self.use_call(named, Some(name), &arguments);
        // Only `<>` leaves something for the arguments to say, and only a class of ours or of the prelude hears it.
        let instance = self.model.instance(named, &[]);
        let is_inferred = ty.part("type_arguments").is_some_and(|it| it.named_child_count() == 0);
        let made = if is_inferred { made } else { instance };
        node.part("class_body").map_or(made, |body| self.anonymous_class(body, instance))
    }

    fn lambda(&mut self, node: Node<'s>, context: ExprId) -> ExprId {
        let function = self.define(node, None, SymbolKind::Function, ExprId::UNKNOWN, Flags::NONE);
        let expected = self.model.call(context, &[ExprId::SPREAD]);
        let outer = std::mem::replace(&mut self.result, expected);
        let result = self.inside(function, |this| {
            let list = node.field("parameters");
            let parameters =
                list.filter(|it| it.kind() == "identifier").map_or_else(|| list.parts(), |only| vec![only]);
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

    /// It is a function that passes on whatever it is given.
    fn method_reference(&mut self, node: Node<'s>) -> ExprId {
        let (Some(head), Some(name)) = (node.first_part(), node.child(node.child_count().saturating_sub(1) as _))
        else {
            return ExprId::UNKNOWN;
        };
        let receiver = if head.kind().contains("type") { self.named_type(head) } else { self.expression(head) };
        let result = if name.kind() == "new" {
            self.use_constructor(receiver, name, &[ExprId::SPREAD]);
            self.model.instance(receiver, &[])
        } else {
            let method = self.member(receiver, name);
            self.use_call(method, Some(name), &[ExprId::SPREAD])
        };
        let function = self.define(node, None, SymbolKind::Function, result, Flags::OPEN);
        self.model.add(Expr::Symbol(function))
    }

    /// Each of its arguments names one of the annotation's elements.
    fn annotation(&mut self, node: Node<'s>) -> ExprId {
        let instance = self.ty(node.field("name"));
        for argument in node.field("arguments").parts() {
            if let Some(key) = argument.field("key") {
                let element = self.member(instance, key);
                self.use_call(element, Some(key), &[]);
            } else {
                let element = self.invoke(instance, "value", &[]);
                self.model.refer("value", argument.start_byte() as u32, element);
            }
            self.expression(argument.field("key").and(argument.field("value")).unwrap_or(argument));
        }
        instance
    }
}
