//! Decides what in a declaration is signature, which users depend on, and what is body.

use std::ops::RangeInclusive;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::digest::{Digester, combine};
use super::loaders::first_argument;
use super::toplevel::{Declared, Node, key_name};
use crate::lines::Lines;
use crate::{Member, Name, SignaturePart};

/// Functions whose result is used as their first argument would be.
const WRAPPERS: [&str; 9] =
    ["memo", "forwardRef", "observer", "cache", "memoize", "debounce", "throttle", "once", "freeze"];

pub(super) struct Shape<'s> {
    digester: &'s Digester,
    lines: &'s Lines,
    pub parts: Vec<SignaturePart>,
    pub members: Vec<Member>,
    pub inputs: Vec<Name>,
}

impl<'s> Shape<'s> {
    pub fn new(digester: &'s Digester, lines: &'s Lines) -> Self {
        Self { digester, lines, parts: Vec::new(), members: Vec::new(), inputs: Vec::new() }
    }

    /// Gathers the signature, and returns where the head of the declaration ends.
    pub fn declared(&mut self, declared: &Declared) -> u32 {
        let (span, value) = (declared.span, declared.node.value().map(unwrapped));
        let annotation = match declared.node {
            Node::Variable(variable) => variable.type_annotation.as_ref().map(|it| it.span),
            _ => None,
        };
        // Up to a wrapped function lie the types that it is given, as in `FC<Props>` and `forwardRef<Ref, Props>`.
        let mut up_to = |function: Span| {
            self.takes(Span::new(span.start, function.start));
            // The other arguments of a wrapper are its own business.
            let is_wrapped = !declared.node.value().is_some_and(Expression::is_function);
            if is_wrapped { Span::new(span.start, function.end) } else { span }
        };
        match (declared.node, value) {
            (Node::Function(function), _) => self.function(span, function, 0, true),
            (Node::Class(class), _) => self.class(span, class),
            (Node::Interface(interface), _) => {
                self.takes(span);
                let extended = interface.extends.iter().map(|it| it.span);
                self.object_type(interface.type_parameters.as_deref(), extended, &interface.body.body);
                interface.body.span.start
            }
            (Node::Enum(variants), _) => {
                for variant in &variants.body.members {
                    self.member(Some(&variant.id.static_name()), variant.span);
                    self.part(variant.span, &[], 0, false);
                }
                self.head(span, variants.body.span)
            }
            (Node::Other(Declaration::TSTypeAliasDeclaration(alias)), _) => {
                self.takes(span);
                self.type_alias(span, alias)
            }
            (Node::Extension(Expression::AssignmentExpression(assignment)), _) => {
                self.extension(assignment);
                span.end
            }
            (_, Some(Expression::FunctionExpression(function))) => {
                let span = up_to(function.span);
                self.function(span, function, 0, true)
            }
            (_, Some(Expression::ClassExpression(class))) => self.class(span, class),
            (_, Some(Expression::ArrowFunctionExpression(arrow))) => {
                let span = up_to(arrow.span);
                self.callable(span, &arrow.params, Some(arrow.body.span()), 0, true)
            }
            (Node::Variable(_), Some(value)) => {
                self.object_members(value);
                // A stated type says how the value is used, whatever it holds.
                if annotation.is_none() {
                    self.methods(value, 1);
                }
                self.part(annotation.unwrap_or_default(), &[], 0, true);
                declared.node.value().unwrap_or(value).span().start
            }
            (_, Some(value)) => {
                self.object_members(value);
                self.methods(value, 1);
                span.end
            }
            _ => {
                self.part(span, &[], 0, true);
                span.end
            }
        }
    }

    fn part(&mut self, span: Span, holes: &[Span], seed: u64, required: bool) -> u64 {
        let hash = combine(seed, self.digester.digest(span, holes));
        self.parts.push(SignaturePart { hash, required });
        hash
    }

    fn takes(&mut self, span: Span) {
        self.inputs.extend(self.digester.types_in(span));
    }

    fn head(&mut self, span: Span, body: Span) -> u32 {
        self.part(span, &[body], 0, true);
        body.start
    }

    fn function(&mut self, span: Span, function: &Function, seed: u64, required: bool) -> u32 {
        self.callable(span, &function.params, function.body.as_ref().map(|body| body.span), seed, required)
    }

    fn callable(
        &mut self,
        span: Span,
        params: &FormalParameters,
        body: Option<Span>,
        seed: u64,
        required: bool,
    ) -> u32 {
        let holes: Vec<Span> = std::iter::once(params.span).chain(body).collect();
        let head = self.part(span, &holes, seed, required);
        self.takes(params.span);
        // A parameter's name and default value are the callee's own business.
        let mut arity = 0;
        for (parameter, position) in params.items.iter().zip(0..) {
            let is_optional = parameter.optional || parameter.initializer.is_some();
            arity += u64::from(!is_optional);
            let seed = combine(head, position);
            match (&parameter.type_annotation, &parameter.pattern) {
                (Some(annotation), _) if let TSType::TSTypeLiteral(object) = &annotation.type_annotation => {
                    object
                        .members
                        .iter()
                        .for_each(|it| _ = self.part(it.span(), &[], seed, required && !is_optional_member(it)));
                }
                (Some(annotation), _) => _ = self.part(annotation.span, &[], seed, false),
                (None, BindingPattern::ObjectPattern(object)) => {
                    object.properties.iter().for_each(|it| _ = self.part(it.key.span(), &[], seed, false));
                }
                (None, _) => _ = self.part(Span::empty(0), &[], seed, false),
            }
        }
        self.part(Span::empty(0), &[], combine(!head, arity), required);
        if let Some(rest) = &params.rest {
            self.part(rest.span, &[], head, false);
        }
        body.map_or(span.end, |body| body.start)
    }

    fn class(&mut self, span: Span, class: &Class) -> u32 {
        if let Some(arguments) = class.heritage.as_ref().and_then(|it| it.type_arguments.as_ref()) {
            self.takes(arguments.span);
        }
        for element in &class.body.body {
            let key = element.property_key();
            self.member(key.and_then(key_name), element.span());
            let is_private = key.is_some_and(PropertyKey::is_private_identifier)
                || element.accessibility() == Some(TSAccessibility::Private);
            match element {
                _ if is_private => {}
                ClassElement::StaticBlock(_) => {}
                ClassElement::MethodDefinition(method) => {
                    self.function(method.span, &method.value, 1, element.is_abstract() || method.kind.is_constructor());
                }
                ClassElement::PropertyDefinition(property) => match &property.value {
                    Some(Expression::ArrowFunctionExpression(arrow)) => {
                        self.callable(property.span, &arrow.params, Some(arrow.body.span()), 1, false);
                    }
                    _ => {
                        let modifiers = u64::from(property.r#static) | u64::from(property.optional) << 1;
                        let key = self.part(property.key.span(), &[], modifiers, element.is_abstract());
                        let annotation = property.type_annotation.as_ref().map_or(Span::empty(0), |it| it.span);
                        self.part(annotation, &[], key, false);
                    }
                },
                other => _ = self.part(other.span(), &[], 1, false),
            }
        }
        self.head(span, class.body.span)
    }

    fn type_alias(&mut self, span: Span, alias: &TSTypeAliasDeclaration) -> u32 {
        let aliased = &alias.type_annotation;
        match aliased {
            TSType::TSTypeLiteral(object) => {
                self.object_type(alias.type_parameters.as_deref(), std::iter::empty(), &object.members);
                return object.span.start;
            }
            TSType::TSUnionType(union) => union.types.iter().for_each(|it| _ = self.part(it.span(), &[], 2, false)),
            TSType::TSIntersectionType(all) => {
                for part in &all.types {
                    match part {
                        TSType::TSTypeLiteral(object) => self.type_members(&object.members),
                        other => _ = self.part(other.span(), &[], 3, true),
                    }
                }
            }
            other => _ = self.part(other.span(), &[], 2, true),
        }
        self.head(span, aliased.span());
        span.end
    }

    /// An interface and an alias with the same members are alike to their users.
    fn object_type(
        &mut self,
        parameters: Option<&TSTypeParameterDeclaration>,
        extended: impl Iterator<Item = Span>,
        members: &[TSSignature],
    ) {
        self.type_members(members);
        let parameters = self.digester.digest(parameters.map_or(Span::empty(0), |it| it.span), &[]);
        let hash = extended.fold(parameters, |hash, base| combine(hash, self.digester.digest(base, &[])));
        self.parts.push(SignaturePart { hash, required: true });
    }

    fn type_members(&mut self, members: &[TSSignature]) {
        for member in members {
            let key = match member {
                TSSignature::TSPropertySignature(property) => key_name(&property.key),
                TSSignature::TSMethodSignature(method) => key_name(&method.key),
                _ => None,
            };
            self.member(key, member.span());
            let TSSignature::TSPropertySignature(property) = member else {
                self.part(member.span(), &[], 1, !is_optional_member(member));
                continue;
            };
            // That it must be given is a part of its own, which can go while the property stays.
            let seed = combine(self.digester.digest(property.key.span(), &[]), property.readonly.into());
            let annotation = property.type_annotation.as_ref().map_or(Span::empty(0), |it| it.span);
            let hash = self.part(annotation, &[], seed, false);
            self.parts.extend((!property.optional).then_some(SignaturePart { hash, required: true }));
        }
    }

    /// The keys of an object are what its users name.
    fn object_members(&mut self, value: &Expression) {
        let Expression::ObjectExpression(object) = value else { return };
        for property in object.properties.iter().filter_map(ObjectPropertyKind::as_property) {
            if let Some(name) = key_name(&property.key) {
                self.member(Some(name), property.span);
                self.parts.push(SignaturePart { hash: xxh3_64_with_seed(name.as_bytes(), 0), required: false });
            }
        }
    }

    /// The signature of a function, or of each one in an object at any depth, whichever way it is written.
    fn methods(&mut self, value: &Expression, seed: u64) {
        let (params, returned, is_async) = match unwrapped(value) {
            Expression::FunctionExpression(it) => (&it.params, &it.return_type, it.r#async),
            Expression::ArrowFunctionExpression(it) => (&it.params, &it.return_type, it.r#async),
            Expression::Identifier(id) => return self.inputs.push(id.name.as_str().into()),
            Expression::ObjectExpression(object) => {
                let properties = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
                for (name, value) in properties.filter_map(|it| Some((key_name(&it.key)?, &it.value))) {
                    self.methods(value, xxh3_64_with_seed(name.as_bytes(), seed));
                }
                return;
            }
            _ => return,
        };
        let returned = returned.as_ref().map_or(Span::empty(0), |it| it.span);
        self.callable(returned, params, None, combine(seed, is_async.into()), false);
    }

    /// `Reply.prototype.send = ..` is a member of `Reply`.
    fn extension(&mut self, assignment: &AssignmentExpression) {
        let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return };
        match target.property.name.as_str() {
            "prototype" => self.object_members(&assignment.right),
            name => self.member(Some(name), assignment.span),
        }
        self.methods(&assignment.right, self.digester.digest(target.span, &[]));
    }

    fn member(&mut self, name: Option<&str>, span: Span) {
        let span = self.line_range(span);
        self.members.extend(name.map(|name| Member { name: name.into(), span }));
    }

    pub fn line_range(&self, span: Span) -> RangeInclusive<u32> {
        self.lines.at(span.start)..=self.lines.at(span.end)
    }
}

fn unwrapped<'e, 'a>(value: &'e Expression<'a>) -> &'e Expression<'a> {
    match value.get_inner_expression() {
        Expression::CallExpression(call)
            if call.callee_name().is_some_and(|name| WRAPPERS.contains(&name))
                && let Some(wrapped) = first_argument(&call.arguments) =>
        {
            unwrapped(wrapped)
        }
        other => other,
    }
}

fn is_optional_member(member: &TSSignature) -> bool {
    match member {
        TSSignature::TSPropertySignature(property) => property.optional,
        TSSignature::TSMethodSignature(method) => method.optional,
        _ => false,
    }
}
