//! Decides what in each declaration is signature, which users depend on, and what is body.

use std::ops::RangeInclusive;

use oxc_ast::ast::*;
use oxc_parser::ParserReturn;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use super::digest::{Digester, combine};
use super::toplevel::{self, Declared, Node, Part, key_name};
use crate::lines::Lines;
use crate::{Entry, Fingerprint, Member, Outline, SignaturePart};

const MAX_SIGNATURE_CHARS: usize = 140;

pub(super) fn outline<'a>(parsed: &'a ParserReturn<'a>) -> Outline {
    let program = &parsed.program;
    let (digester, lines) = (Digester::new(program, &parsed.tokens), Lines::new(program.source_text));
    let mut outline = Outline::default();
    let mut module_code: Vec<Span> = program.directives.iter().map(GetSpan::span).collect();
    let mut positions = FxHashMap::default();
    for part in toplevel::split(program) {
        let declared = match part {
            Part::Declares(declared) => declared,
            Part::Code(statement) => {
                module_code.push(statement.span());
                continue;
            }
            _ => continue,
        };
        let mut shape = Shape { digester: &digester, lines: &lines, parts: Vec::new(), members: Vec::new() };
        let head_end = shape.declared(&declared);
        let position = *positions.entry(declared.name).or_insert_with(|| {
            outline.entries.push(Entry {
                name: declared.name.into(),
                spans: Vec::new(),
                signature: one_line(Span::new(declared.span.start, head_end), program),
                members: Vec::new(),
                fingerprint: Fingerprint::default(),
            });
            outline.entries.len() - 1
        });
        let entry = &mut outline.entries[position];
        entry.spans.push(shape.line_range(declared.span));
        entry.members.append(&mut shape.members);
        entry.fingerprint.signature.append(&mut shape.parts);
        entry.fingerprint.whole = combine(entry.fingerprint.whole, digester.digest(declared.span, &[]));
    }
    outline.entries.iter_mut().for_each(|entry| entry.fingerprint.signature.sort_unstable());
    outline.module_code = module_code.into_iter().fold(0, |hash, span| combine(hash, digester.digest(span, &[])));
    outline
}

struct Shape<'s> {
    digester: &'s Digester,
    lines: &'s Lines,
    parts: Vec<SignaturePart>,
    members: Vec<Member>,
}

impl Shape<'_> {
    /// Gathers the signature, and returns where the head of the declaration ends.
    fn declared(&mut self, declared: &Declared) -> u32 {
        let span = declared.span;
        match (declared.node, declared.node.value()) {
            (Node::Function(function), _) => self.function(span, function, 0, true),
            (Node::Class(class), _) => self.class(span, class),
            (Node::Interface(interface), _) => self.object_type(span, interface.body.span, &interface.body.body),
            (Node::Enum(variants), _) => {
                for variant in &variants.body.members {
                    self.member(Some(&variant.id.static_name()), variant.span);
                    self.part(variant.span, &[], 0, false);
                }
                self.head(span, variants.body.span)
            }
            (Node::Other(Declaration::TSTypeAliasDeclaration(alias)), _) => {
                self.type_alias(span, &alias.type_annotation)
            }
            (Node::Extension(_), _) => span.end,
            (_, Some(Expression::FunctionExpression(function))) => self.function(span, function, 0, true),
            (_, Some(Expression::ClassExpression(class))) => self.class(span, class),
            (_, Some(Expression::ArrowFunctionExpression(arrow))) => {
                self.callable(span, &arrow.params, Some(arrow.body.span()), 0, true)
            }
            (Node::Variable(variable), Some(value)) => {
                self.object_members(value);
                let annotation = variable.type_annotation.as_ref().map_or(Span::empty(0), |it| it.span);
                self.part(annotation, &[], 0, true);
                value.span().start
            }
            (_, Some(value)) => {
                self.object_members(value);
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

    fn type_alias(&mut self, span: Span, aliased: &TSType) -> u32 {
        match aliased {
            TSType::TSTypeLiteral(object) => return self.object_type(span, object.span, &object.members),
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

    fn object_type(&mut self, span: Span, body: Span, members: &[TSSignature]) -> u32 {
        self.type_members(members);
        self.head(span, body)
    }

    fn type_members(&mut self, members: &[TSSignature]) {
        for member in members {
            let key = match member {
                TSSignature::TSPropertySignature(property) => key_name(&property.key),
                TSSignature::TSMethodSignature(method) => key_name(&method.key),
                _ => None,
            };
            self.member(key, member.span());
            self.part(member.span(), &[], 1, !is_optional_member(member));
        }
    }

    /// The keys of an object are what its users name.
    fn object_members(&mut self, value: &Expression) {
        let Expression::ObjectExpression(object) = value else { return };
        for property in object.properties.iter().filter_map(ObjectPropertyKind::as_property) {
            if let Some(name) = key_name(&property.key) {
                self.member(Some(name), property.span);
                self.parts.push(SignaturePart { hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()), required: false });
            }
        }
    }

    fn member(&mut self, name: Option<&str>, span: Span) {
        let span = self.line_range(span);
        self.members.extend(name.map(|name| Member { name: name.into(), span }));
    }

    fn line_range(&self, span: Span) -> RangeInclusive<u32> {
        self.lines.at(span.start)..=self.lines.at(span.end)
    }
}

fn is_optional_member(member: &TSSignature) -> bool {
    match member {
        TSSignature::TSPropertySignature(property) => property.optional,
        TSSignature::TSMethodSignature(method) => method.optional,
        _ => false,
    }
}

/// The source of `span` without its comments and line breaks, cut to a readable length.
fn one_line(span: Span, program: &Program) -> String {
    let (mut text, mut start) = (String::new(), span.start);
    let first_comment = program.comments.partition_point(|comment| comment.span.start < span.start);
    for comment in program.comments[first_comment..].iter().take_while(|comment| comment.span.end <= span.end) {
        text.push_str(Span::new(start, comment.span.start).source_text(program.source_text));
        start = comment.span.end;
    }
    text.push_str(Span::new(start, span.end).source_text(program.source_text));
    let words: Vec<&str> = text.split_whitespace().take(MAX_SIGNATURE_CHARS).collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([' ', '(', ';']).trim_end_matches("=>").trim_end_matches([' ', '=']);
    match line.char_indices().nth(MAX_SIGNATURE_CHARS) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line.to_owned(),
    }
}
