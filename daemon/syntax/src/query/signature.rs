//! Decides what in a declaration is signature, which users depend on, and what of that they must all supply.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::Source;
use super::captures::Zone;
use super::form::{Annotation, Form, Piece};
use super::marks::{Cover, Span};
use super::structure::{Member, Part};
use super::tokens::Tokens;
use crate::terms::{Hint, Sight};
use crate::{DeclarationKind, Fingerprint, Party, SignaturePart};

/// A class can be made without arguments.
const BARE_CONSTRUCTOR: SignaturePart = SignaturePart::new(0, false);

pub(super) struct Signer<'s> {
    source: &'s Source<'s>,
    tokens: &'s Tokens,
    details: Cover,
    /// Each by where they start.
    pieces: Vec<Piece>,
    labels: Vec<Piece>,
    annotations: Vec<Annotation>,
}

/// What is signed as one: a member, or a declaration less its members.
struct Unit {
    span: Span,
    apart: Cover,
    required: bool,
    /// For the field of a record: its position among the constructor's parameters, or 0 if it is passed by name.
    field: Option<u64>,
}

impl<'s> Signer<'s> {
    pub fn new(source: &'s Source, tokens: &'s Tokens, form: Form) -> Self {
        let Form { mut details, mut pieces, mut labels, mut annotations } = form;
        // A record's mark decides how it is built.
        details.retain(|detail| !source.marks[Zone::Record].holds(*detail));
        pieces.sort_by_key(|piece| piece.span.start);
        labels.sort_by_key(|label| label.span.start);
        annotations.sort_by_key(|annotation| annotation.name.start);
        Self { source, tokens, details: Cover::new(details), pieces, labels, annotations }
    }

    /// Adds the signature of `part`, less what lies `apart`. Returns the share of each of its members.
    pub fn sign(&self, part: &Part, mut apart: Vec<Span>, fingerprint: &mut Fingerprint) -> Vec<Fingerprint> {
        let (marks, text) = (&self.source.marks, &*self.source.text);
        apart.extend(part.members.iter().map(|it| it.span));
        let own =
            self.add(&Unit { span: part.span, apart: Cover::new(apart), required: true, field: None }, fingerprint);

        // The fields of a record are the parameters of its constructor.
        let head = Span { end: part.members.first().map_or(part.span.end, |it| it.span.start), ..part.span };
        let record = marks[Zone::Record].inside(head).first().map(|mark| mark.text(text));
        let (mut position, mut shares) = (0, Vec::new());
        for member in &part.members {
            let mut share = Fingerprint::default();
            let unit = Unit {
                span: member.span,
                apart: Cover::new(member.holds.clone()),
                required: marks[Zone::Required].holds(member.name),
                field: None,
            };
            // A model of pydantic takes its fields by name, and no private one.
            let is_field =
                |record: &&str| marks[Zone::Field].holds(member.name) && !(member.private && record.ends_with("Model"));
            let record = record.filter(is_field).filter(|_| member.nested_in.is_empty());
            if let Some(record) = record {
                position += u64::from(!record.contains("kw_only") && !record.ends_with("Model"));
                let hash = self.add(&Unit { field: Some(position), ..unit }, &mut share);
                share.signature.extend((!self.has_default(member)).then(|| demand(own, hash)));
            } else {
                self.add(&unit, &mut share);
            }
            if record.is_some() || !member.private || marks[Zone::Required].holds(member.name) {
                fingerprint.absorb(&share);
            }
            shares.push(share);
        }

        let marked = |zone| part.members.iter().filter(move |it| it.nested_in.is_empty() && marks[zone].holds(it.name));
        let ordered = marked(Zone::Ordered).filter(|it| !it.private);
        fingerprint.order.extend(ordered.map(|it| xxh3_64(it.name.text(text).as_bytes())));
        let is_bare = |it: &Member| !it.private && text[it.name.end as usize..].trim_start().starts_with("()");
        let has_bare_constructor = marked(Zone::Constructor).next().is_none() || marked(Zone::Constructor).any(is_bare);
        if part.kind == DeclarationKind::Class && has_bare_constructor {
            fingerprint.signature.push(BARE_CONSTRUCTOR);
        }
        fingerprint.terms.sight = fingerprint.terms.sight.max(match (part.private, part.confined) {
            (true, _) => Sight::Private,
            (_, true) => Sight::Confined,
            _ => Sight::Public,
        });
        shares
    }

    /// Returns the hash of its head.
    fn add(&self, unit: &Unit, fingerprint: &mut Fingerprint) -> u64 {
        let (marks, text, span) = (&self.source.marks, &*self.source.text, unit.span);
        let (bodies, optional) = (marks[Zone::Body].inside(span), marks[Zone::Optional].inside(span));
        let holes = Cover::new([&unit.apart.0, bodies, optional, self.details.inside(span)].concat());
        let head = self.tokens.digest(span, &holes, false) ^ unit.field.unwrap_or(0);
        fingerprint.signature.push(SignaturePart::new(head, unit.required));

        let digest = |span| self.tokens.digest(span, &Cover::default(), false);
        let is_own = |span| !unit.apart.holds(span) && !marks[Zone::Body].holds(span);
        let optional = optional.iter().zip(1..).map(|(&span, place)| Piece { span, place, ..Piece::default() });
        let pieces = starting_in(&self.pieces, span, |it| it.span).iter().copied().chain(optional);
        for piece in pieces.filter(|it| is_own(it.span)) {
            let hash = digest(piece.span) ^ FxBuildHasher.hash_one((head, piece.of.text(text), piece.place));
            fingerprint.signature.push(SignaturePart::new(hash, false));
            fingerprint.signature.extend(piece.is_demanded.then(|| demand(head, hash)));
        }
        for label in starting_in(&self.labels, span, |it| it.span).iter().filter(|it| is_own(it.span)) {
            let name = FxBuildHasher.hash_one((head, label.of.text(text), label.span.text(text)));
            fingerprint.parameters.extend((label.span.text(text) != "_").then_some((name, label.place)));
        }

        // Where no code stands behind an annotation, or a record acts on it, it is all that users go by.
        let code = std::cell::LazyCell::new(|| {
            (unit.field.is_none() && !bodies.is_empty())
                .then(|| bodies.iter().map(|&body| digest(body)).fold(0, u64::wrapping_add))
        });
        for annotation in starting_in(&self.annotations, span, |it| it.name).iter().filter(|it| is_own(it.name)) {
            let subject = FxBuildHasher.hash_one((head, annotation.of.text(text), annotation.name.text(text)));
            let allowed = annotation.allowed.iter().map(|it| xxh3_64(it.as_bytes()));
            fingerprint.terms.hints.extend(allowed.map(|it| Hint { subject, allowed: it, code: code.unwrap_or(it) }));
        }
        head
    }

    /// A value such as `field(repr=False)` or `Field(...)` only describes its field.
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
            || self.source.marks[Zone::Body].inside(field.span).first().map(compact).is_some_and(gives_a_value)
    }
}

/// That users of the part `within` must supply something, which may come to be optional.
fn demand(within: u64, hash: u64) -> SignaturePart {
    SignaturePart { hash: !hash, within: Some(within), coming_breaks: Party::Both, going_breaks: Party::Nobody }
}

fn starting_in<T>(sorted: &[T], outer: Span, span: impl Fn(&T) -> Span) -> &[T] {
    let rest = &sorted[sorted.partition_point(|it| span(it).start < outer.start)..];
    &rest[..rest.partition_point(|it| span(it).start < outer.end)]
}
