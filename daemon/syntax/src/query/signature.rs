//! Decides which parts of a declaration are its signature, and which of those users are required to supply.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::Source;
use super::capture_kind::Zone;
use super::signature_rules::{Annotation, Element, SignatureRules};
use super::spans::{Span, SpanSet};
use super::structure::{Member, TopLevelDeclaration};
use super::tokens::Tokens;
use crate::signature_attributes::{TypeHint, Visibility};
use crate::{DeclarationKind, Fingerprint, SignaturePart, UserGroup};

/// The signature part that says a class can be constructed without arguments.
const NO_ARGUMENT_CONSTRUCTOR: SignaturePart = SignaturePart::new(0, false);

pub(super) struct SignatureBuilder<'s> {
    source: &'s Source<'s>,
    tokens: &'s Tokens,
    ignored: SpanSet,
    /// The elements, positional names and annotations are each sorted by offset.
    elements: Vec<Element>,
    positional_names: Vec<Element>,
    annotations: Vec<Annotation>,
}

/// Code that gets one signature: a member, or a declaration without its members.
struct Unit {
    span: Span,
    excluded: SpanSet,
    required: bool,
    /// For a field of a dataclass, its position among the constructor's parameters, or 0 if it is passed by name.
    field: Option<u64>,
}

impl<'s> SignatureBuilder<'s> {
    pub fn new(source: &'s Source, tokens: &'s Tokens, rules: SignatureRules) -> Self {
        let SignatureRules { mut ignored, mut elements, mut positional_names, mut annotations } = rules;
        // A decorator such as `@dataclass` decides how the class is constructed, so it is never ignored.
        ignored.retain(|span| !source.captured[Zone::Record].covers(*span));
        elements.sort_by_key(|element| element.span.start);
        positional_names.sort_by_key(|parameter| parameter.span.start);
        annotations.sort_by_key(|annotation| annotation.name.start);
        Self { source, tokens, ignored: SpanSet::new(ignored), elements, positional_names, annotations }
    }

    /// Adds the signature of a declaration, leaving out the `excluded` spans. It returns each member's share of the
    /// signature.
    pub fn add_declaration(
        &self,
        declaration: &TopLevelDeclaration,
        mut excluded: Vec<Span>,
        fingerprint: &mut Fingerprint,
    ) -> Vec<Fingerprint> {
        let (captured, text) = (&self.source.captured, &*self.source.text);
        excluded.extend(declaration.members.iter().map(|member| member.span));
        let own = self.add(
            &Unit { span: declaration.span, excluded: SpanSet::new(excluded), required: true, field: None },
            fingerprint,
        );

        // The fields of a dataclass or similar record are the parameters of its constructor.
        let head = Span {
            end: declaration.members.first().map_or(declaration.span.end, |member| member.span.start),
            ..declaration.span
        };
        let record = captured[Zone::Record].inside(head).first().map(|marker| marker.text(text));
        let (mut position, mut shares) = (0, Vec::new());
        for member in &declaration.members {
            let mut share = Fingerprint::default();
            let unit = Unit {
                span: member.span,
                excluded: SpanSet::new(member.nested_spans.clone()),
                required: captured[Zone::Required].covers(member.name),
                field: None,
            };
            // A pydantic model takes its fields by name, and does not take private fields.
            let is_field = |record: &&str| {
                captured[Zone::Field].covers(member.name) && !(member.private && record.ends_with("Model"))
            };
            let record = record.filter(is_field).filter(|_| member.nested_in.is_empty());
            if let Some(record) = record {
                position += u64::from(!record.contains("kw_only") && !record.ends_with("Model"));
                let hash = self.add(&Unit { field: Some(position), ..unit }, &mut share);
                if !self.has_default(member) {
                    share.signature.push(requirement(own, hash));
                }
            } else {
                self.add(&unit, &mut share);
            }
            if record.is_some() || !member.private || captured[Zone::Required].covers(member.name) {
                fingerprint.add_parts_of(&share);
            }
            shares.push(share);
        }

        let marked = |zone| {
            declaration
                .members
                .iter()
                .filter(move |member| member.nested_in.is_empty() && captured[zone].covers(member.name))
        };
        let ordered = marked(Zone::Ordered).filter(|member| !member.private);
        fingerprint.order.extend(ordered.map(|member| xxh3_64(member.name.text(text).as_bytes())));
        let takes_no_arguments =
            |member: &Member| !member.private && text[member.name.end as usize..].trim_start().starts_with("()");
        let has_no_argument_constructor =
            marked(Zone::Constructor).next().is_none() || marked(Zone::Constructor).any(takes_no_arguments);
        if declaration.kind == DeclarationKind::Class && has_no_argument_constructor {
            fingerprint.signature.push(NO_ARGUMENT_CONSTRUCTOR);
        }
        fingerprint.attributes.visibility =
            fingerprint.attributes.visibility.max(match (declaration.private, declaration.package_private) {
                (true, _) => Visibility::Private,
                (_, true) => Visibility::Package,
                _ => Visibility::Public,
            });
        shares
    }

    /// Adds the signature of one unit, and returns the hash of its head.
    fn add(&self, unit: &Unit, fingerprint: &mut Fingerprint) -> u64 {
        let (captured, text, span) = (&self.source.captured, &*self.source.text, unit.span);
        let (bodies, optional) = (captured[Zone::Body].inside(span), captured[Zone::Optional].inside(span));
        let holes = SpanSet::new([&unit.excluded.0, bodies, optional, self.ignored.inside(span)].concat());
        let head = self.tokens.hash_span(span, &holes, false) ^ unit.field.unwrap_or(0);
        fingerprint.signature.push(SignaturePart::new(head, unit.required));

        let hash_of = |span| self.tokens.hash_span(span, &SpanSet::default(), false);
        let is_own = |span| !unit.excluded.covers(span) && !captured[Zone::Body].covers(span);
        let optional =
            optional.iter().zip(1..).map(|(&span, position)| Element { span, position, ..Element::default() });
        let elements = starting_in(&self.elements, span, |element| element.span).iter().copied().chain(optional);
        for element in elements.filter(|element| is_own(element.span)) {
            let hash = hash_of(element.span)
                ^ FxBuildHasher.hash_one((head, element.function_name.text(text), element.position));
            fingerprint.signature.push(SignaturePart::new(hash, false));
            if element.is_required {
                fingerprint.signature.push(requirement(head, hash));
            }
        }
        for parameter in starting_in(&self.positional_names, span, |parameter| parameter.span)
            .iter()
            .filter(|parameter| is_own(parameter.span))
        {
            let name = FxBuildHasher.hash_one((head, parameter.function_name.text(text), parameter.span.text(text)));
            if parameter.span.text(text) != "_" {
                fingerprint.parameters.push((name, parameter.position));
            }
        }

        // A changed annotation is harmless if the body is unchanged. That cannot be checked without a body, and does
        // not hold for a dataclass field, so there the annotation itself stands in for the code.
        let code = std::cell::LazyCell::new(|| {
            (unit.field.is_none() && !bodies.is_empty())
                .then(|| bodies.iter().map(|&body| hash_of(body)).fold(0, u64::wrapping_add))
        });
        for annotation in starting_in(&self.annotations, span, |annotation| annotation.name)
            .iter()
            .filter(|annotation| is_own(annotation.name))
        {
            let subject =
                FxBuildHasher.hash_one((head, annotation.function_name.text(text), annotation.name.text(text)));
            let allowed = annotation.allowed.iter().map(|ty| xxh3_64(ty.as_bytes()));
            fingerprint.attributes.type_hints.extend(allowed.map(|hash| TypeHint {
                subject,
                allowed: hash,
                code: code.unwrap_or(hash),
            }));
        }
        head
    }

    /// Whether a field has a default value. `field(repr=False)` and `Field(...)` only configure the field, and give no
    /// default.
    fn has_default(&self, field: &Member) -> bool {
        let compact = |span: &Span| span.text(&self.source.text).split_whitespace().collect::<String>();
        let gives_a_value = |value: String| match value.split_once('(') {
            Some((callee, arguments)) if matches!(callee.rsplit('.').next(), Some("field" | "Field")) => {
                let first = arguments.split([',', ')']).next().unwrap_or_default();
                !matches!(first, "" | "...") && !first.contains('=')
            }
            _ => true,
        };
        let written = compact(&field.span).replace("default=...", "");
        ["default=", "factory=", "init=False"].iter().any(|word| written.contains(word))
            || self.source.captured[Zone::Body].inside(field.span).first().map(compact).is_some_and(gives_a_value)
    }
}

/// Returns the part that says users of `within` must supply `hash`. Adding it breaks them, and removing it does not.
fn requirement(within: u64, hash: u64) -> SignaturePart {
    SignaturePart {
        hash: !hash,
        within: Some(within),
        adding_breaks: UserGroup::Both,
        removing_breaks: UserGroup::Nobody,
    }
}

fn starting_in<T>(sorted: &[T], outer: Span, span: impl Fn(&T) -> Span) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| span(item).start < outer.start)..];
    &rest[..rest.partition_point(|item| span(item).start < outer.end)]
}
