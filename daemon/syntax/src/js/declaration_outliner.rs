//! Splits a declaration into its signature, which users depend on, and its body, and lists its members.
//!
//! Decorators, `implements` and `override` do not change a type, so they count as body.

use std::ops::RangeInclusive;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::code_hash::{CodeHasher, combine};
use super::loaders::first_argument;
use super::outliner::one_line;
use super::signature::{Callable, Context, Signature, key, key_with};
use super::toplevel::{Declared, Node, key_name};
use crate::lines::Lines;
use crate::{Fingerprint, Member, UserGroup};

/// Wrapper functions, such as `memo(f)`, whose result is used just like their first argument.
const WRAPPERS: [&str; 6] = ["memo", "observer", "cache", "memoize", "once", "freeze"];
/// Wrapper functions that change how their first argument behaves, so that adding or removing one changes the
/// signature.
const ADAPTERS: [&str; 3] = ["forwardRef", "debounce", "throttle"];

pub(super) struct DeclarationOutliner<'s> {
    program: &'s Program<'s>,
    hasher: &'s CodeHasher,
    lines: &'s Lines,
    pub signature: Signature<'s>,
    pub members: Vec<Member>,
    /// The span of each entry in `members`.
    pub member_spans: Vec<Span>,
}

impl<'s> DeclarationOutliner<'s> {
    pub fn new(program: &'s Program<'s>, hasher: &'s CodeHasher, lines: &'s Lines) -> Self {
        let signature = Signature::new(hasher);
        Self { program, hasher, lines, signature, members: Vec::new(), member_spans: Vec::new() }
    }

    /// Collects the signature and members of a declaration, and returns the offset where its head ends.
    pub fn declared(&mut self, declared: &Declared) -> u32 {
        let span = declared.span;
        let head_end = match declared.node {
            Node::Function(function) => {
                self.signature.callable(Context::VALUE, &Callable::function(function));
                function.body.as_ref().map(|body| body.span.start)
            }
            Node::Class(class) => Some(self.class(class)),
            Node::Interface(interface) => {
                self.signature.generics(Context::TYPE, interface.type_parameters.as_deref());
                self.object_type(interface.extends.iter().map(|base| base.span), &interface.body.body);
                Some(interface.body.span.start)
            }
            Node::Enum(variants) => {
                let context =
                    self.signature.add_part(Context::VALUE, key_with("enum", variants.r#const), UserGroup::Both);
                for variant in &variants.body.members {
                    let share = self.parts_added_by(|outliner| {
                        outliner.signature.add_unsplit(context, variant.span, UserGroup::Nobody)
                    });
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
                self.signature.add_unsplit(Context::VALUE, span, UserGroup::Both);
                None
            }
        };
        head_end.unwrap_or(span.end)
    }

    /// Collects the signature of a variable's value. For a function or class, it returns the offset where the body
    /// starts.
    fn value(&mut self, written: &Expression, annotation: Option<&TSTypeAnnotation>) -> Option<u32> {
        let (context, value) = (Context::VALUE, unwrapped(written));
        self.signature.add_annotation(context, annotation);
        let body = match value {
            Expression::ClassExpression(class) => return Some(self.class(class)),
            Expression::FunctionExpression(function) => function.body.as_ref()?.span,
            Expression::ArrowFunctionExpression(arrow) => arrow.body.span(),
            _ => {
                self.signature.add_optional(context, key("value"));
                if annotation.is_some() {
                    // With a type annotation, users depend on that type alone, so the properties add nothing to the
                    // signature.
                    for (name, property) in named_properties(value) {
                        self.add_member(Some(name), property.span, head_of_property(property), Fingerprint::default());
                    }
                } else {
                    self.object_members(value, Some(context));
                    if !matches!(value, Expression::ObjectExpression(_)) {
                        self.methods(context, value);
                    }
                }
                return None;
            }
        };
        if let Some(TSType::TSTypeReference(named)) = annotation.map(|annotation| &annotation.type_annotation) {
            self.signature.add_inputs_in(context, named.type_name.span());
            self.props(named.type_arguments.as_deref());
        }
        for layer in layers(written) {
            self.add_wrapper(layer);
        }
        self.methods(context, value);
        Some(body.start)
    }

    /// Adds the effect of a wrapper call or cast, such as `forwardRef<A, B>(f)` or `f as T`, to the signature.
    fn add_wrapper(&mut self, layer: &Expression) {
        let types = match layer {
            Expression::CallExpression(call) => {
                if let Some(name) = call.callee_name().filter(|name| ADAPTERS.contains(name)) {
                    self.signature.add_part(Context::VALUE, key(name), UserGroup::Both);
                }
                self.props(call.type_arguments.as_deref());
                call.type_arguments.as_ref().map(|arguments| arguments.span)
            }
            Expression::TSAsExpression(cast) => Some(cast.type_annotation.span()),
            Expression::TSSatisfiesExpression(cast) => Some(cast.type_annotation.span()),
            Expression::TSTypeAssertion(cast) => Some(cast.type_annotation.span()),
            _ => None,
        };
        if let Some(span) = types {
            self.signature.add_unsplit(Context::VALUE, span, UserGroup::Both);
        }
    }

    /// Records `Props` in `FC<Props>`, `forwardRef<Ref, Props>` or `extends Component<Props>` as a type that users must
    /// supply.
    fn props(&mut self, arguments: Option<&TSTypeParameterInstantiation>) {
        if let Some(arguments) = arguments {
            self.signature.add_inputs_in(Context::VALUE.for_parameters(), arguments.span);
        }
    }

    fn class(&mut self, class: &Class) -> u32 {
        let context = self.signature.add_part(Context::VALUE, key_with("class", class.r#abstract), UserGroup::Both);
        self.signature.generics(context, class.type_parameters.as_deref());
        if let Some(ClassHeritage { expression, type_arguments }) = &class.heritage {
            let span =
                type_arguments.as_ref().map_or(expression.span(), |arguments| arguments.span.merge(expression.span()));
            self.signature.add_unsplit(context, span, UserGroup::Both);
            self.props(type_arguments.as_deref());
        }
        let mut has_constructor = false;
        for element in &class.body.body {
            let share = self.parts_added_by(|outliner| match element {
                ClassElement::MethodDefinition(method) if method.kind.is_constructor() => {
                    has_constructor = true;
                    outliner.parameter_properties(context, &method.value.params);
                    if let Some(context) = outliner.constructor(context, method.accessibility) {
                        outliner.signature.callable(context, &Callable::function(&method.value));
                    }
                }
                _ => _ = outliner.class_element(context, element),
            });
            self.add_member(element.property_key().and_then(key_name), element.span(), head_of(element), share);
        }
        // A class without a constructor has an implicit empty one. A subclass inherits its parent's, which is unknown
        // here.
        if !has_constructor
            && class.heritage.is_none()
            && let Some(context) = self.constructor(context, None)
        {
            self.signature.bare_function(context, 0);
        }
        class.body.span.start
    }

    fn constructor(&mut self, class: Context, access: Option<TSAccessibility>) -> Option<Context> {
        let context = self.signature.add_part(class, key("constructor"), UserGroup::Both);
        self.add_visible_member(context, key("new"), access)
    }

    /// Adds the properties that parameters declare, as in `constructor(public a)`.
    fn parameter_properties(&mut self, class: Context, params: &FormalParameters) {
        for parameter in params.items.iter().filter(|parameter| parameter.has_modifier()) {
            let Some(id) = parameter.pattern.get_binding_identifier() else { continue };
            if let Some(context) = self.add_visible_member(class, key(&id.name), parameter.accessibility) {
                self.property(context, parameter.optional, parameter.type_annotation.as_deref());
            }
        }
    }

    fn class_element(&mut self, class: Context, element: &ClassElement) -> Option<()> {
        if let ClassElement::TSIndexSignature(index) = element {
            self.signature.add_unsplit(class, index.span, UserGroup::Nobody);
        }
        let name = element.property_key().filter(|key| !key.is_private_identifier())?;
        let name = match key_name(name) {
            Some(name) => key_with(name, element.r#static()),
            None => combine(self.signature.hash_span(name.span()), element.r#static().into()),
        };
        let context = self.add_visible_member(class, name, element.accessibility())?;
        if element.is_abstract() {
            // An abstract member is something that subclasses must supply.
            self.signature.add_requirement(class.for_parameters(), name);
        }
        match element {
            ClassElement::MethodDefinition(method) => {
                let context = self
                    .signature
                    .add_optional(context, key_with("method", method.kind as u64 * 2 + u64::from(method.optional)));
                self.signature.callable(context, &Callable::function(&method.value));
            }
            ClassElement::PropertyDefinition(node) => {
                self.property(context, node.optional, node.type_annotation.as_deref());
                if let Some(function) = node.value.as_ref().and_then(Callable::of) {
                    self.signature.callable(context, &function);
                }
            }
            ClassElement::AccessorProperty(node) => self.property(context, false, node.type_annotation.as_deref()),
            _ => {}
        }
        Some(())
    }

    /// Adds a class member with its visibility, and returns the context inside it. A private member adds nothing.
    fn add_visible_member(&mut self, class: Context, name: u64, access: Option<TSAccessibility>) -> Option<Context> {
        let context = (access != Some(TSAccessibility::Private)).then(|| self.signature.add_optional(class, name))?;
        if access != Some(TSAccessibility::Protected) {
            self.signature.add_optional(context, key("public"));
        }
        Some(context)
    }

    fn property(&mut self, member: Context, is_optional: bool, annotation: Option<&TSTypeAnnotation>) {
        let context = self.signature.add_optional(member, key_with("property", is_optional));
        self.signature.add_annotation(context.assignable(), annotation);
    }

    fn type_alias(&mut self, alias: &TSTypeAliasDeclaration) -> Option<u32> {
        self.signature.generics(Context::TYPE, alias.type_parameters.as_deref());
        let aliased = &alias.type_annotation;
        match aliased {
            // As with an enum, adding an alternative to a named union does not count as breaking.
            TSType::TSUnionType(union) if union.types.len() > 1 => {
                self.signature.alternatives(Context::TYPE, union, UserGroup::Nobody);
            }
            _ if has_type_literal(aliased) => self.composed_type(aliased),
            _ => self.signature.add_type(Context::TYPE, aliased),
        }
        matches!(aliased, TSType::TSTypeLiteral(_)).then_some(aliased.span().start)
    }

    /// Handles an alias such as `A & { b: B }`. The members of each type literal count as members of the alias.
    fn composed_type(&mut self, written: &TSType) {
        match without_readonly(written) {
            TSType::TSTypeLiteral(object) => self.object_type([], &object.members),
            TSType::TSIntersectionType(all) => {
                for part in all.types.iter() {
                    self.composed_type(part);
                }
            }
            base => self.object_type([base.span()], &[]),
        }
    }

    fn object_type(&mut self, bases: impl IntoIterator<Item = Span>, members: &[TSSignature]) {
        let context = self.signature.object_head(Context::TYPE, bases);
        for member in members {
            let share = self.parts_added_by(|outliner| outliner.signature.object_member(context, member));
            self.add_member(name_of(member), member.span(), member.span(), share);
        }
    }

    /// Adds each key of an object literal as a member. If `context` is given, the signatures of its methods are added
    /// too.
    fn object_members(&mut self, value: &Expression, context: Option<Context>) {
        for (name, property) in named_properties(value) {
            let share = self.parts_added_by(|outliner| {
                outliner.signature.add_optional(Context::VALUE, key_with(name, true));
                if let Some(context) = context {
                    outliner.methods(context.nested_under(key(name)), &property.value);
                }
            });
            self.add_member(Some(name), property.span, head_of_property(property), share);
        }
    }

    /// Adds the signature of a function, or of every function nested in an object literal.
    fn methods(&mut self, context: Context, value: &Expression) {
        let value = unwrapped(value);
        if let Expression::Identifier(id) = value {
            self.signature.add_input(context, &id.name);
        }
        if let Some(function) = Callable::of(value) {
            self.signature.callable(context, &function);
        }
        for (name, property) in named_properties(value) {
            self.methods(context.nested_under(key(name)), &property.value);
        }
    }

    /// Adds an assignment such as `Reply.prototype.send = ..` as a member of `Reply`.
    fn extension(&mut self, assignment: &AssignmentExpression) {
        let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return };
        match target.property.name.as_str() {
            "prototype" => self.object_members(&assignment.right, None),
            name => self.member(Some(name), assignment.span),
        }
        self.methods(Context::VALUE.nested_under(self.signature.hash_span(target.span)), &assignment.right);
    }

    fn member(&mut self, name: Option<&str>, span: Span) {
        self.add_member(name, span, span, Fingerprint::default());
    }

    /// Runs `add_parts`, and returns the signature parts that it added.
    fn parts_added_by(&mut self, add_parts: impl FnOnce(&mut Self)) -> Fingerprint {
        let (first_part, first_parameter) = (self.signature.parts.len(), self.signature.parameters.len());
        add_parts(self);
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
            fingerprint: Fingerprint { whole: self.hasher.hash_span(span, &[]), ..fingerprint },
        });
    }

    pub fn line_range(&self, span: Span) -> RangeInclusive<u32> {
        self.lines.at(span.start)..=self.lines.at(span.end)
    }
}

fn has_type_literal(written: &TSType) -> bool {
    match without_readonly(written) {
        TSType::TSIntersectionType(all) => all.types.iter().any(has_type_literal),
        other => matches!(other, TSType::TSTypeLiteral(_)),
    }
}

fn without_readonly<'t, 'a>(written: &'t TSType<'a>) -> &'t TSType<'a> {
    match written {
        TSType::TSTypeReference(named)
            if matches!(&named.type_name, TSTypeName::IdentifierReference(id) if id.name == "Readonly")
                && let Some([inner]) = named.type_arguments.as_ref().map(|arguments| &arguments.params[..]) =>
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

/// Returns the head of a class member: the span after its decorators and before its body or value.
fn head_of(element: &ClassElement) -> Span {
    let code_of = |value: &Expression| match value {
        Expression::ArrowFunctionExpression(arrow) => arrow.body.span(),
        _ => value.span(),
    };
    let (decorators, code) = match element {
        ClassElement::MethodDefinition(node) => (&node.decorators[..], node.value.body.as_ref().map(|body| body.span)),
        ClassElement::PropertyDefinition(node) => (&node.decorators[..], node.value.as_ref().map(code_of)),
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
    properties
        .iter()
        .filter_map(ObjectPropertyKind::as_property)
        .filter_map(|property| Some((key_name(&property.key)?, property)))
}

/// Returns `value` and then the expression inside each cast or wrapper call, from the outside in.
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
