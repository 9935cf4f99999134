//! Decides what in a declaration is signature, which users depend on, and what of that they must all supply.

use xxhash_rust::xxh3::xxh3_64;

use super::Source;
use super::captures::Zone;
use super::marks::{Cover, Span};
use super::structure::{Member, Part};
use super::tokens::Tokens;
use crate::{DeclarationKind, Fingerprint, SignaturePart};

/// A class can be made without arguments.
const BARE_CONSTRUCTOR: SignaturePart = SignaturePart::new(0, false);

/// Adds the signature of `part`, less what lies `apart`.
pub(super) fn sign(source: &Source, tokens: &Tokens, part: &Part, apart: Vec<Span>, fingerprint: &mut Fingerprint) {
    let (marks, text) = (&source.marks, &*source.text);
    let mut add = |span: Span, mut holes: Vec<Span>, required, position: u64| {
        let optional = marks[Zone::Optional].inside(span);
        holes.extend(marks[Zone::Body].inside(span));
        let hidden = Cover::new(holes.clone());
        holes.extend(optional);
        let hash = tokens.digest(span, &Cover::new(holes), false) ^ position;
        fingerprint.signature.push(SignaturePart::new(hash, required));
        for (&parameter, place) in optional.iter().filter(|it| !hidden.holds(**it)).zip(1..) {
            let hash = tokens.digest(parameter, &Cover::default(), false) ^ hash.wrapping_add(place);
            fingerprint.signature.push(SignaturePart::new(hash, false));
        }
    };
    add(part.span, apart.into_iter().chain(part.members.iter().map(|it| it.span)).collect(), true, 0);

    // The fields of a record are the parameters of its constructor.
    let head = Span { end: part.members.first().map_or(part.span.end, |it| it.span.start), ..part.span };
    let record = marks[Zone::Record].inside(head).first().map(|mark| mark.text(text));
    let mut position = 0;
    for member in &part.members {
        if let Some(record) = record.filter(|_| marks[Zone::Field].holds(member.name)) {
            position += u64::from(!record.contains("kw_only"));
            add(member.span, Vec::new(), !has_default(source, member), position);
        } else if marks[Zone::Required].holds(member.name) {
            add(member.span, Vec::new(), true, 0);
        } else if !member.private {
            add(member.span, Vec::new(), false, 0);
        }
    }

    let marked = |zone| part.members.iter().filter(move |it| marks[zone].holds(it.name));
    let ordered = marked(Zone::Ordered).filter(|it| !it.private);
    fingerprint.order.extend(ordered.map(|it| xxh3_64(it.name.text(text).as_bytes())));
    let is_bare = |it: &Member| !it.private && text[it.name.end as usize..].trim_start().starts_with("()");
    let has_bare_constructor = marked(Zone::Constructor).next().is_none() || marked(Zone::Constructor).any(is_bare);
    if part.kind == DeclarationKind::Class && has_bare_constructor {
        fingerprint.signature.push(BARE_CONSTRUCTOR);
    }
}

/// A value such as `field(repr=False)` only describes its field.
fn has_default(source: &Source, field: &Member) -> bool {
    let value = source.marks[Zone::Body].inside(field.span).first().map(|it| it.text(&source.text));
    value.is_some_and(|value| {
        let callee = value.split_once('(').and_then(|(callee, _)| callee.rsplit('.').next());
        callee != Some("field") || ["default", "factory", "init"].iter().any(|word| value.contains(word))
    })
}
