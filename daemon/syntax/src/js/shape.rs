//! Decides what in a declaration is signature, which users depend on, and what is body.
//!
//! Decorators, `implements` and `override` change no type, and so are body.

use std::ops::RangeInclusive;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::digest::{Digester, combine};
use super::loaders::first_argument;
use super::outliner::one_line;
use super::signature::{Callable, Place, Signature, key};
use super::toplevel::{Declared, Node, key_name};
use crate::lines::Lines;
use crate::{Fingerprint, Member, Party};

/// Functions whose result is used as their first argument would be.
const WRAPPERS: [&str; 6] = ["memo", "observer", "cache", "memoize", "once", "freeze"];
/// The same, but with a difference that users can notice.
const ADAPTERS: [&str; 3] = ["forwardRef", "debounce", "throttle"];

pub(super) struct Shape<'s> {
    program: &'s Program<'s>,
    digester: &'s Digester,
    lines: &'s Lines,
    pub signature: Signature<'s>,
    pub members: Vec<Member>,
    /// Where each of the members is written.
    pub member_spans: Vec<Span>,
}

impl<'s> Shape<'s> {
    pub fn new(program: &'s Program<'s>, digester: &'s Digester, lines: &'s Lines) -> Self {
        let signature = Signature::new(digester);
        Self { program, digester, lines, signature, members: Vec::new(), member_spans: Vec::new() }
    }

    /// Gathers the signature, and returns where the head of the declaration ends.
    pub fn declared(&mut self, declared: &Declared) -> u32 {
        let span = declared.span;
        let head_end = match declared.node {
            Node::Function(function) => {
                self.signature.callable(Place::VALUE, &Callable::function(function));
                function.body.as_ref().map(|body| body.span.start)
            }
            Node::Class(class) => Some(self.class(class)),
            Node::Interface(interface) => {
                self.signature.generics(Place::TYPE, interface.type_parameters.as_deref());
                self.object_type(interface.extends.iter().map(|it| it.span), &interface.body.body);
                Some(interface.body.span.start)
            }
            Node::Enum(variants) => {
                let place = self.signature.part(Place::VALUE, key("enum", variants.r#const), Party::Both);
                for variant in &variants.body.members {
                    let share = self.share_of(|shape| shape.signature.whole(place, variant.span, Party::Nobody));
                    self.add_member(Some(&variant.id.static_name()), variant.span, variant.span, share);
                }
                Some(variants.body.span.start)
            }
            Node::Other(Declaration::TSTypeAliasDeclaration(alias)) => self.type_alias(alias),
            Node::Extension(Expression::AssignmentExpression(assignment)) => {
                self.extension(assignment);
                None
            }
            Node::Variable(VariableDeclarator { init: Some(value), type_annotation, .. }) => {
                self.value(value, type_annotation.as_deref()).or(Some(value.get_inner_expression().span().start))
            }
            Node::Value(value) => self.value(value, None),
            _ => {
                self.signature.whole(Place::VALUE, span, Party::Both);
                None
            }
        };
        head_end.unwrap_or(span.end)
    }

    /// Returns where the body begins, if it is a function or a class.
    fn value(&mut self, written: &Expression, annotation: Option<&TSTypeAnnotation>) -> Option<u32> {
        let (place, value) = (Place::VALUE, unwrapped(written));
        self.signature.stated(place, annotation);
        let body = match value {
            Expression::ClassExpression(class) => return Some(self.class(class)),
            Expression::FunctionExpression(function) => function.body.as_ref()?.span,
            Expression::ArrowFunctionExpression(arrow) => arrow.body.span(),
            _ => {
                self.signature.offer(place, key("value", false));
                if annotation.is_some() {
                    // A stated type says how the value is used, whatever it holds.
                    for (name, property) in named_properties(value) {
                        self.add_member(Some(name), property.span, head_of_property(property), Fingerprint::default());
                    }
                } else {
                    self.object_members(value, Some(place));
                    if !matches!(value, Expression::ObjectExpression(_)) {
                        self.methods(place, value);
                    }
                }
                return None;
            }
        };
        if let Some(TSType::TSTypeReference(named)) = annotation.map(|it| &it.type_annotation) {
            self.signature.takes(place, named.type_name.span());
            self.props(named.type_arguments.as_deref());
        }
        layers(written).for_each(|layer| self.wrapping(layer));
        self.methods(place, value);
        Some(body.start)
    }

    /// What a call or a cast around a function adds to its signature.
    fn wrapping(&mut self, layer: &Expression) {
        let types = match layer {
            Expression::CallExpression(call) => {
                if let Some(name) = call.callee_name().filter(|name| ADAPTERS.contains(name)) {
                    self.signature.part(Place::VALUE, key(name, false), Party::Both);
                }
                self.props(call.type_arguments.as_deref());
                call.type_arguments.as_ref().map(|it| it.span)
            }
            Expression::TSAsExpression(cast) => Some(cast.type_annotation.span()),
            Expression::TSSatisfiesExpression(cast) => Some(cast.type_annotation.span()),
            Expression::TSTypeAssertion(cast) => Some(cast.type_annotation.span()),
            _ => None,
        };
        types.inspect(|&span| self.signature.whole(Place::VALUE, span, Party::Both));
    }

    /// The types in `FC<Props>`, `forwardRef<Ref, Props>` and `extends Component<Props>` are for users to write.
    fn props(&mut self, arguments: Option<&TSTypeParameterInstantiation>) {
        arguments.inspect(|it| self.signature.takes(Place::VALUE.reversed(), it.span));
    }

    fn class(&mut self, class: &Class) -> u32 {
        let place = self.signature.part(Place::VALUE, key("class", class.r#abstract), Party::Both);
        self.signature.generics(place, class.type_parameters.as_deref());
        if let Some(ClassHeritage { expression, type_arguments }) = &class.heritage {
            let span = type_arguments.as_ref().map_or(expression.span(), |it| it.span.merge(expression.span()));
            self.signature.whole(place, span, Party::Both);
            self.props(type_arguments.as_deref());
        }
        let mut has_constructor = false;
        for element in &class.body.body {
            let share = self.share_of(|shape| match element {
                ClassElement::MethodDefinition(method) if method.kind.is_constructor() => {
                    has_constructor = true;
                    shape.parameter_properties(place, &method.value.params);
                    if let Some(place) = shape.constructor(place, method.accessibility) {
                        shape.signature.callable(place, &Callable::function(&method.value));
                    }
                }
                _ => _ = shape.class_element(place, element),
            });
            self.add_member(element.property_key().and_then(key_name), element.span(), head_of(element), share);
        }
        // A subclass has the constructor of its parent instead, which is not known here.
        if !has_constructor
            && class.heritage.is_none()
            && let Some(place) = self.constructor(place, None)
        {
            self.signature.bare_function(place, 0);
        }
        class.body.span.start
    }

    fn constructor(&mut self, class: Place, access: Option<TSAccessibility>) -> Option<Place> {
        let place = self.signature.part(class, key("constructor", false), Party::Both);
        self.visible(place, key("new", false), access)
    }

    /// `constructor(public a)` declares a property too.
    fn parameter_properties(&mut self, class: Place, params: &FormalParameters) {
        for parameter in params.items.iter().filter(|it| it.has_modifier()) {
            let Some(id) = parameter.pattern.get_binding_identifier() else { continue };
            if let Some(place) = self.visible(class, key(&id.name, false), parameter.accessibility) {
                self.property(place, parameter.optional, parameter.type_annotation.as_deref());
            }
        }
    }

    fn class_element(&mut self, class: Place, element: &ClassElement) -> Option<()> {
        if let ClassElement::TSIndexSignature(index) = element {
            self.signature.whole(class, index.span, Party::Nobody);
        }
        let name = element.property_key().filter(|it| !it.is_private_identifier())?;
        let name = match key_name(name) {
            Some(name) => key(name, element.r#static()),
            None => combine(self.signature.digest(name.span()), element.r#static().into()),
        };
        let place = self.visible(class, name, element.accessibility())?;
        if element.is_abstract() {
            // Subclasses are the users who must supply it.
            self.signature.demand(class.reversed(), name);
        }
        match element {
            ClassElement::MethodDefinition(method) => {
                let place =
                    self.signature.offer(place, key("method", method.kind as u64 * 2 + u64::from(method.optional)));
                self.signature.callable(place, &Callable::function(&method.value));
            }
            ClassElement::PropertyDefinition(it) => {
                self.property(place, it.optional, it.type_annotation.as_deref());
                it.value.as_ref().and_then(Callable::of).inspect(|function| self.signature.callable(place, function));
            }
            ClassElement::AccessorProperty(it) => self.property(place, false, it.type_annotation.as_deref()),
            _ => {}
        }
        Some(())
    }

    /// The place inside a member of a class, unless it is private.
    fn visible(&mut self, class: Place, name: u64, access: Option<TSAccessibility>) -> Option<Place> {
        let place = (access != Some(TSAccessibility::Private)).then(|| self.signature.offer(class, name))?;
        if access != Some(TSAccessibility::Protected) {
            self.signature.offer(place, key("public", false));
        }
        Some(place)
    }

    fn property(&mut self, member: Place, is_optional: bool, annotation: Option<&TSTypeAnnotation>) {
        let place = self.signature.offer(member, key("property", is_optional));
        self.signature.stated(place.assignable(), annotation);
    }

    fn type_alias(&mut self, alias: &TSTypeAliasDeclaration) -> Option<u32> {
        self.signature.generics(Place::TYPE, alias.type_parameters.as_deref());
        let aliased = &alias.type_annotation;
        match aliased {
            // A named union grows as an enum does.
            TSType::TSUnionType(union) if union.types.len() > 1 => {
                self.signature.alternatives(Place::TYPE, union, Party::Nobody);
            }
            _ if has_a_literal(aliased) => self.composed_type(aliased),
            _ => self.signature.of_type(Place::TYPE, aliased),
        }
        matches!(aliased, TSType::TSTypeLiteral(_)).then_some(aliased.span().start)
    }

    /// The members of each literal in it are the type's own.
    fn composed_type(&mut self, written: &TSType) {
        match without_readonly(written) {
            TSType::TSTypeLiteral(object) => self.object_type([], &object.members),
            TSType::TSIntersectionType(all) => all.types.iter().for_each(|part| self.composed_type(part)),
            base => self.object_type([base.span()], &[]),
        }
    }

    fn object_type(&mut self, bases: impl IntoIterator<Item = Span>, members: &[TSSignature]) {
        let place = self.signature.object_head(Place::TYPE, bases);
        for member in members {
            let share = self.share_of(|shape| shape.signature.object_member(place, member));
            self.add_member(name_of(member), member.span(), member.span(), share);
        }
    }

    /// The keys of an object are what its users name. With a place, its methods are signed there.
    fn object_members(&mut self, value: &Expression, place: Option<Place>) {
        for (name, property) in named_properties(value) {
            let share = self.share_of(|shape| {
                shape.signature.offer(Place::VALUE, key(name, true));
                place.inspect(|place| shape.methods(place.under(key(name, false)), &property.value));
            });
            self.add_member(Some(name), property.span, head_of_property(property), share);
        }
    }

    /// The signature of a function, or of each one in an object at any depth.
    fn methods(&mut self, place: Place, value: &Expression) {
        let value = unwrapped(value);
        if let Expression::Identifier(id) = value {
            self.signature.input(place, &id.name);
        }
        Callable::of(value).inspect(|function| self.signature.callable(place, function));
        for (name, property) in named_properties(value) {
            self.methods(place.under(key(name, false)), &property.value);
        }
    }

    /// `Reply.prototype.send = ..` is a member of `Reply`.
    fn extension(&mut self, assignment: &AssignmentExpression) {
        let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return };
        match target.property.name.as_str() {
            "prototype" => self.object_members(&assignment.right, None),
            name => self.member(Some(name), assignment.span),
        }
        self.methods(Place::VALUE.under(self.signature.digest(target.span)), &assignment.right);
    }

    fn member(&mut self, name: Option<&str>, span: Span) {
        self.add_member(name, span, span, Fingerprint::default());
    }

    /// What `sign` adds to the signature.
    fn share_of(&mut self, sign: impl FnOnce(&mut Self)) -> Fingerprint {
        let (first_part, first_parameter) = (self.signature.parts.len(), self.signature.parameters.len());
        sign(self);
        Fingerprint {
            signature: self.signature.parts[first_part..].to_vec(),
            parameters: self.signature.parameters[first_parameter..].to_vec(),
            ..Fingerprint::default()
        }
    }

    fn add_member(&mut self, name: Option<&str>, span: Span, head: Span, fingerprint: Fingerprint) {
        let Some(name) = name else { return };
        self.member_spans.push(span);
        self.members.push(Member {
            nested_in: Default::default(),
            name: name.into(),
            span: self.line_range(span),
            signature: one_line(head, self.program),
            fingerprint: Fingerprint { whole: self.digester.digest(span, &[]), ..fingerprint },
        });
    }

    pub fn line_range(&self, span: Span) -> RangeInclusive<u32> {
        self.lines.at(span.start)..=self.lines.at(span.end)
    }
}

fn has_a_literal(written: &TSType) -> bool {
    match without_readonly(written) {
        TSType::TSIntersectionType(all) => all.types.iter().any(has_a_literal),
        other => matches!(other, TSType::TSTypeLiteral(_)),
    }
}

fn without_readonly<'t, 'a>(written: &'t TSType<'a>) -> &'t TSType<'a> {
    match written {
        TSType::TSTypeReference(named)
            if matches!(&named.type_name, TSTypeName::IdentifierReference(id) if id.name == "Readonly")
                && let Some([inner]) = named.type_arguments.as_ref().map(|it| &it.params[..]) =>
        {
            inner
        }
        _ => written,
    }
}

fn name_of<'a>(member: &TSSignature<'a>) -> Option<&'a str> {
    match member {
        TSSignature::TSPropertySignature(property) => key_name(&property.key),
        TSSignature::TSMethodSignature(method) => key_name(&method.key),
        _ => None,
    }
}

/// A member of a class, between its decorators and its code.
fn head_of(element: &ClassElement) -> Span {
    let code_of = |value: &Expression| match value {
        Expression::ArrowFunctionExpression(arrow) => arrow.body.span(),
        _ => value.span(),
    };
    let (decorators, code) = match element {
        ClassElement::MethodDefinition(it) => (&it.decorators[..], it.value.body.as_ref().map(|body| body.span)),
        ClassElement::PropertyDefinition(it) => (&it.decorators[..], it.value.as_ref().map(code_of)),
        _ => (&[][..], None),
    };
    let span = element.span();
    Span::new(decorators.last().map_or(span.start, |last| last.span.end), code.map_or(span.end, |code| code.start))
}

fn head_of_property(property: &ObjectProperty) -> Span {
    let end = match &property.value {
        Expression::FunctionExpression(function) => function.body.as_ref().map(|body| body.span.start),
        Expression::ArrowFunctionExpression(arrow) => Some(arrow.body.span().start),
        _ => None,
    };
    Span::new(property.span.start, end.unwrap_or(property.span.end))
}

fn named_properties<'e, 'a>(value: &'e Expression<'a>) -> impl Iterator<Item = (&'a str, &'e ObjectProperty<'a>)> {
    let properties = if let Expression::ObjectExpression(object) = value { &object.properties[..] } else { &[] };
    properties.iter().filter_map(ObjectPropertyKind::as_property).filter_map(|it| Some((key_name(&it.key)?, it)))
}

/// `value`, and then what each cast or wrapper holds.
fn layers<'e, 'a>(value: &'e Expression<'a>) -> impl Iterator<Item = &'e Expression<'a>> {
    std::iter::successors(Some(value), |layer| match layer {
        Expression::CallExpression(call) => {
            call.callee_name().filter(|name| WRAPPERS.contains(name) || ADAPTERS.contains(name))?;
            first_argument(&call.arguments)
        }
        other => Some(other.get_inner_expression()).filter(|inner| !std::ptr::eq(*inner, *other)),
    })
}

fn unwrapped<'e, 'a>(value: &'e Expression<'a>) -> &'e Expression<'a> {
    layers(value).last().unwrap_or(value)
}
