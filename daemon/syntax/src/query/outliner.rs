//! Decides what in each declaration is signature, which users depend on, and what is body.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Source;
use super::marks::{Cover, Span, Zone};
use super::structure::Part;
use super::tokens::Tokens;
use crate::lines::Lines;
use crate::{Entry, Fingerprint, Member, Outline, SignaturePart};

const MAX_SIGNATURE_CHARS: usize = 140;

pub(super) fn outline(source: &Source) -> Outline {
    let (tokens, lines, marks) = (Tokens::of(source), Lines::new(&source.text), &source.marks);
    let line_range = |span: Span| lines.at(span.start)..=lines.at(span.end.saturating_sub(1).max(span.start));
    let (mut outline, mut positions) = (Outline::default(), FxHashMap::default());
    for part in &source.structure.parts {
        let position = *positions.entry(&part.name).or_insert_with(|| {
            outline.entries.push(Entry {
                name: part.name.clone(),
                spans: Vec::new(),
                signature: head(source, part),
                members: Vec::new(),
                fingerprint: Fingerprint::default(),
            });
            outline.entries.len() - 1
        });
        let entry = &mut outline.entries[position];
        entry.spans.push(line_range(part.span));
        let members = part.members.iter();
        entry
            .members
            .extend(members.map(|it| Member { name: it.name.text(&source.text).into(), span: line_range(it.span) }));
        let apart = [&part.holds, marks.imports.inside(part.span)].concat();
        let whole = tokens.digest(part.span, &Cover::new(apart.clone()), true);
        entry.fingerprint.whole = xxh3_64_with_seed(&whole.to_le_bytes(), entry.fingerprint.whole);

        let mut sign = |span: Span, mut holes: Vec<Span>, required| {
            let optional = marks[Zone::Optional].inside(span);
            holes.extend(marks[Zone::Body].inside(span));
            let hidden = Cover::new(holes.clone());
            holes.extend(optional);
            let hash = tokens.digest(span, &Cover::new(holes), false);
            entry.fingerprint.signature.push(SignaturePart { hash, required });
            for (&parameter, place) in optional.iter().filter(|it| !hidden.holds(**it)).zip(1..) {
                let hash = tokens.digest(parameter, &Cover::default(), false) ^ hash.wrapping_add(place);
                entry.fingerprint.signature.push(SignaturePart { hash, required: false });
            }
        };
        sign(part.span, apart.into_iter().chain(part.members.iter().map(|it| it.span)).collect(), true);
        for member in &part.members {
            let required = marks[Zone::Required].holds(member.name);
            if required || !member.private {
                sign(member.span, Vec::new(), required);
            }
        }
    }
    outline.entries.iter_mut().for_each(|entry| entry.fingerprint.signature.sort_unstable());
    let declared = source.structure.parts.iter().map(|part| part.span);
    let elsewhere = declared.chain([&marks.imports, &marks[Zone::Wrapper]].into_iter().flat_map(|it| &it.0).copied());
    let all = Span { start: 0, end: source.text.len() as u32 };
    outline.module_code = tokens.digest(all, &Cover::new(elsewhere.collect()), false);
    outline
}

/// The declaration up to its body, on one line.
fn head(source: &Source, part: &Part) -> String {
    let from_name = Span { start: part.name_at, end: part.span.end };
    let inner = part.members.iter().map(|it| it.span).chain(part.holds.iter().copied());
    let inner = inner.chain(source.marks[Zone::Body].inside(from_name).iter().copied()).map(|it| it.start);
    let end = inner.filter(|&start| start > part.name_at).min().unwrap_or(part.span.end);
    let before_name = Span { start: part.head, end: part.name_at }.text(&source.text);
    let start = part.head + before_name.rfind('\n').map_or(0, |at| at as u32 + 1);
    let written = Span { start, end }.text(&source.text);
    let written = written.split_once("{\n").or_else(|| written.split_once(":\n")).map_or(written, |(head, _)| head);
    let words: Vec<_> = written.split_whitespace().take(MAX_SIGNATURE_CHARS).collect();
    let line = words.join(" ").replace("( ", "(").replace(", )", ")");
    line.trim_end_matches([' ', '{', ':', '=', ';']).chars().take(MAX_SIGNATURE_CHARS).collect()
}
