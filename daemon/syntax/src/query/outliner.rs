//! Builds the outline of a file: the lines, head and fingerprint of each declaration.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use super::capture_kind::Zone;
use super::captured::Captured;
use super::scopes::each_path;
use super::signature::SignatureBuilder;
use super::signature_rules::SignatureRules;
use super::spans::{Span, SpanSet, SpanTree};
use super::structure::TopLevelDeclaration;
use super::tokens::Tokens;
use crate::lines::Lines;
use crate::outline::on_one_line;
use crate::{Entry, Fingerprint, ImportKind, Member, Outline};

pub(super) fn outline(source: &Source) -> Outline {
    let mut rules = SignatureRules::default();
    let tokens = Tokens::of(source, |node| (source.language.read_signature)(node, &source.text, &mut rules));
    let (signatures, lines, captured) =
        (SignatureBuilder::new(source, &tokens, rules), Lines::new(&source.text), &source.captured);
    let line_range = |span: Span| lines.at(span.start)..=lines.at(span.end.saturating_sub(1).max(span.start));
    let (mut outline, mut positions) = (Outline::default(), FxHashMap::default());
    let (mut attributes, mut counter) = (attributes_of_imports(source), GroupCounter::default());
    for (at, declaration) in source.structure.top_level.iter().enumerate() {
        let position = *positions.entry(&declaration.name).or_insert_with(|| {
            outline.entries.push(Entry {
                name: declaration.name.clone(),
                spans: Vec::new(),
                signature: head(source, declaration),
                members: Vec::new(),
                fingerprint: Fingerprint::default(),
                hash_without_members: 0,
                inputs: Vec::new(),
            });
            outline.entries.len() - 1
        });
        let entry = &mut outline.entries[position];
        entry.spans.push(line_range(declaration.span));
        let excluded = [&declaration.nested_spans, captured.imports.inside(declaration.span)].concat();
        let whole = tokens.hash_span(declaration.span, &SpanSet::new(excluded.clone()), true);
        let whole = whole ^ attributes.remove(&Some(at)).unwrap_or(0) ^ counter.position_of(declaration, captured);
        entry.fingerprint.whole = xxh3_64_with_seed(&whole.to_le_bytes(), entry.fingerprint.whole);
        let members = declaration.members.iter().map(|member| member.span);
        let hash_without_members =
            tokens.hash_span(declaration.span, &SpanSet::new(members.chain(excluded.iter().copied()).collect()), false);
        entry.hash_without_members = xxh3_64_with_seed(&hash_without_members.to_le_bytes(), entry.hash_without_members);
        let shares = signatures.add_declaration(declaration, excluded, &mut entry.fingerprint);
        entry.members.extend(declaration.members.iter().zip(shares).map(|(member, share)| Member {
            name: member.name.text(&source.text).into(),
            nested_in: member.nested_in.clone(),
            span: line_range(member.span),
            signature: head_of(
                source,
                member.span.start,
                Span { start: member.name.start, ..member.span },
                member.nested_spans.iter().copied(),
            ),
            fingerprint: Fingerprint {
                whole: tokens.hash_span(member.span, &SpanSet::new(member.nested_spans.clone()), true),
                ..share
            },
        }));
    }
    for Entry { fingerprint, .. } in &mut outline.entries {
        fingerprint.signature.sort_unstable();
        // Duplicates are dropped, so that splitting one `impl` into two does not change the signature.
        fingerprint.signature.dedup();
        fingerprint.parameters.sort_unstable();
        fingerprint.attributes.type_hints.sort_unstable();
    }
    let declared = source.structure.top_level.iter().map(|declaration| declaration.span);
    let elsewhere =
        declared.chain([&captured.imports, &captured[Zone::Wrapper]].into_iter().flat_map(|set| &set.0).copied());
    let all = Span { start: 0, end: source.text.len() as u32 };
    let has_star_list = (source.language.read_export_list)(&source.tree, &source.text).is_some();
    outline.module_code = tokens.hash_span(all, &SpanSet::new(elsewhere.collect()), false)
        ^ attributes.remove(&None).unwrap_or(0)
        ^ u64::from(has_star_list);
    // The hashes of imports are summed, so that a formatter can reorder them.
    let stated = captured.statements.iter().map(|import| {
        FxBuildHasher.hash_one((
            &import.path,
            import.kind,
            &import.local,
            import.private,
            captured[Zone::TypeOnly].covers(import.at),
        ))
    });
    let imports = stated.chain(tokens.words_in(&captured.imports, &source.text));
    outline.all_code = imports.fold(tokens.hash_span(all, &captured.imports, false), u64::wrapping_add);
    outline
}

/// Hashes the attributes on imports, such as `#[cfg(..)]`, for each declaration that they affect (`None` is top-level
/// code).
///
/// The attributes of a private import affect only the declarations that use its name. Hashes are summed, so that a
/// formatter can reorder imports.
fn attributes_of_imports(source: &Source) -> FxHashMap<Option<usize>, u64> {
    let top_level = SpanTree::new(source.structure.top_level.iter().map(|declaration| declaration.span).collect());
    let (mut hashes, mut named) = (FxHashMap::<_, u64>::default(), FxHashMap::<&str, (u64, Span)>::default());
    let mut add = |at: Span, hash: u64| {
        let sum = hashes.entry(top_level.indices_around(at).next()).or_default();
        *sum = sum.wrapping_add(hash);
    };
    for statement in &source.captured.statements {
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
    for (_, &(hash, at)) in named.iter().filter(|(name, _)| !used.contains(*name)) {
        add(at, hash);
    }
    hashes
}

/// Counts the declarations in a group such as `const ( .. )`, as Go's `iota` does.
#[derive(Default)]
struct GroupCounter {
    group: Option<Span>,
    last: Span,
    count: u64,
}

impl GroupCounter {
    /// Returns the declaration's position in its group if its value depends on that, and otherwise 0.
    fn position_of(&mut self, declaration: &TopLevelDeclaration, captured: &Captured) -> u64 {
        let group = captured[Zone::Wrapper].around(declaration.span);
        self.count = if group.is_some() && group == self.group {
            self.count + u64::from(declaration.span != self.last)
        } else {
            0
        };
        (self.group, self.last) = (group, declaration.span);
        if captured[Zone::AutoNumbered].inside(declaration.span).is_empty() { 0 } else { self.count }
    }
}

/// Returns the text of a declaration up to its body, on one line.
fn head(source: &Source, declaration: &TopLevelDeclaration) -> String {
    let from_name = Span { start: declaration.name_at, end: declaration.span.end };
    let inner = declaration.members.iter().map(|member| member.span).chain(declaration.nested_spans.iter().copied());
    head_of(source, declaration.head, from_name, inner)
}

/// Returns the head of a declaration or member. It starts on the name's line, but not before `first`, and ends at the
/// body or at the first span in `inner`.
fn head_of(source: &Source, first: u32, from_name: Span, inner: impl IntoIterator<Item = Span>) -> String {
    let inner =
        inner.into_iter().chain(source.captured[Zone::Body].inside(from_name).iter().copied()).map(|span| span.start);
    let end = inner.filter(|&start| start > from_name.start).min().unwrap_or(from_name.end);
    let before_name = Span { start: first, end: from_name.start }.text(&source.text);
    let start = first + before_name.rfind('\n').map_or(0, |at| at as u32 + 1);
    let written = Span { start, end }.text(&source.text);
    let written = written.split_once("{\n").or_else(|| written.split_once(":\n")).map_or(written, |(head, _)| head);
    on_one_line(written)
}
