//! Gives each declaration its lines, its head and its fingerprint.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use super::captures::Zone;
use super::form::Form;
use super::marks::{Cover, Marks, Span};
use super::scopes::{Nest, each_path};
use super::signature::Signer;
use super::structure::Part;
use super::tokens::Tokens;
use crate::lines::Lines;
use crate::outline::on_one_line;
use crate::{Entry, Fingerprint, ImportKind, Member, Outline};

pub(super) fn outline(source: &Source) -> Outline {
    let mut form = Form::default();
    let tokens = Tokens::of(source, |node| (source.language.read_form)(node, &source.text, &mut form));
    let (signer, lines, marks) = (Signer::new(source, &tokens, form), Lines::new(&source.text), &source.marks);
    let line_range = |span: Span| lines.at(span.start)..=lines.at(span.end.saturating_sub(1).max(span.start));
    let (mut outline, mut positions) = (Outline::default(), FxHashMap::default());
    let (mut attributes, mut counter) = (attributes_of_imports(source), Counter::default());
    for (at, part) in source.structure.parts.iter().enumerate() {
        let position = *positions.entry(&part.name).or_insert_with(|| {
            outline.entries.push(Entry {
                name: part.name.clone(),
                spans: Vec::new(),
                signature: head(source, part),
                members: Vec::new(),
                fingerprint: Fingerprint::default(),
                frame: 0,
                inputs: Vec::new(),
            });
            outline.entries.len() - 1
        });
        let entry = &mut outline.entries[position];
        entry.spans.push(line_range(part.span));
        let apart = [&part.holds, marks.imports.inside(part.span)].concat();
        let whole = tokens.digest(part.span, &Cover::new(apart.clone()), true);
        let whole = whole ^ attributes.remove(&Some(at)).unwrap_or(0) ^ counter.place_of(part, marks);
        entry.fingerprint.whole = xxh3_64_with_seed(&whole.to_le_bytes(), entry.fingerprint.whole);
        let members = part.members.iter().map(|it| it.span);
        let frame = tokens.digest(part.span, &Cover::new(members.chain(apart.iter().copied()).collect()), false);
        entry.frame = xxh3_64_with_seed(&frame.to_le_bytes(), entry.frame);
        let shares = signer.sign(part, apart, &mut entry.fingerprint);
        entry.members.extend(part.members.iter().zip(shares).map(|(member, share)| Member {
            name: member.name.text(&source.text).into(),
            nested_in: member.nested_in.clone(),
            span: line_range(member.span),
            signature: head_of(
                source,
                member.span.start,
                Span { start: member.name.start, ..member.span },
                member.holds.iter().copied(),
            ),
            fingerprint: Fingerprint {
                whole: tokens.digest(member.span, &Cover::new(member.holds.clone()), true),
                ..share
            },
        }));
    }
    for Entry { fingerprint, .. } in &mut outline.entries {
        fingerprint.signature.sort_unstable();
        // One `impl` that is split in two has the head that it had.
        fingerprint.signature.dedup();
        fingerprint.parameters.sort_unstable();
        fingerprint.terms.hints.sort_unstable();
    }
    let declared = source.structure.parts.iter().map(|part| part.span);
    let elsewhere = declared.chain([&marks.imports, &marks[Zone::Wrapper]].into_iter().flat_map(|it| &it.0).copied());
    let all = Span { start: 0, end: source.text.len() as u32 };
    let has_star_list = (source.language.read_star_list)(&source.tree, &source.text).is_some();
    outline.module_code = tokens.digest(all, &Cover::new(elsewhere.collect()), false)
        ^ attributes.remove(&None).unwrap_or(0)
        ^ u64::from(has_star_list);
    // Formatters sort imports, so their hashes are added up.
    let stated = marks
        .statements
        .iter()
        .map(|it| FxBuildHasher.hash_one((&it.path, it.kind, &it.local, it.private, marks[Zone::Types].holds(it.at))));
    let imports = stated.chain(tokens.words_in(&marks.imports, &source.text));
    outline.all_code = imports.fold(tokens.digest(all, &marks.imports, false), u64::wrapping_add);
    outline
}

/// A hash of the attributes of imports, for each part that they bear on, and for top-level code. Those of a private
/// import bear only on the parts that name it. Order does not count, since formatters sort imports.
fn attributes_of_imports(source: &Source) -> FxHashMap<Option<usize>, u64> {
    let parts = Nest::new(source.structure.parts.iter().map(|part| part.span).collect());
    let (mut hashes, mut named) = (FxHashMap::<_, u64>::default(), FxHashMap::<&str, (u64, Span)>::default());
    let mut add = |at: Span, hash: u64| {
        let sum = hashes.entry(parts.positions(at).next()).or_default();
        *sum = sum.wrapping_add(hash);
    };
    for statement in &source.marks.statements {
        let Some(attributes) = &statement.attributes else { continue };
        let hash = xxh3_64_with_seed(attributes.as_bytes(), xxh3_64(statement.path.as_bytes()));
        match statement.local.as_deref().filter(|_| statement.private && statement.kind == ImportKind::Named) {
            Some(local) => {
                let (sum, _) = named.entry(local).or_insert((0, statement.at));
                *sum = sum.wrapping_add(hash);
            }
            None => add(statement.at, hash),
        }
    }
    let mut used = FxHashSet::default();
    each_path(source, |path, at, _| {
        if let Some((&name, &(hash, _))) = named.get_key_value(path[0]) {
            used.insert(name);
            add(at, hash);
        }
    });
    named.iter().filter(|(name, _)| !used.contains(*name)).for_each(|(_, &(hash, at))| add(at, hash));
    hashes
}

/// Counts the declarations of one group, as Go's `iota` does.
#[derive(Default)]
struct Counter {
    group: Option<Span>,
    last: Span,
    count: u64,
}

impl Counter {
    /// The place of the next part in its group, if its value depends on that, or else 0.
    fn place_of(&mut self, part: &Part, marks: &Marks) -> u64 {
        let group = marks[Zone::Wrapper].around(part.span);
        self.count =
            if group.is_some() && group == self.group { self.count + u64::from(part.span != self.last) } else { 0 };
        (self.group, self.last) = (group, part.span);
        if marks[Zone::Counted].inside(part.span).is_empty() { 0 } else { self.count }
    }
}

/// The declaration up to its body, on one line.
fn head(source: &Source, part: &Part) -> String {
    let from_name = Span { start: part.name_at, end: part.span.end };
    let inner = part.members.iter().map(|it| it.span).chain(part.holds.iter().copied());
    head_of(source, part.head, from_name, inner)
}

/// From the line of a name, though not from before `first`, to its body or the first of `inner`.
fn head_of(source: &Source, first: u32, from_name: Span, inner: impl IntoIterator<Item = Span>) -> String {
    let inner = inner.into_iter().chain(source.marks[Zone::Body].inside(from_name).iter().copied()).map(|it| it.start);
    let end = inner.filter(|&start| start > from_name.start).min().unwrap_or(from_name.end);
    let before_name = Span { start: first, end: from_name.start }.text(&source.text);
    let start = first + before_name.rfind('\n').map_or(0, |at| at as u32 + 1);
    let written = Span { start, end }.text(&source.text);
    let written = written.split_once("{\n").or_else(|| written.split_once(":\n")).map_or(written, |(head, _)| head);
    on_one_line(written)
}
