//! Collects the [`LanguageFacts`] of a file from the results of its query.

use xxhash_rust::xxh3::xxh3_64;

use super::Source;
use super::capture_kind::Zone;
use super::spans::Span;
use crate::{DeclarationKind, ImportKind, LanguageFacts, Name};

/// `declaration_indices` gives the index in the facts of each top-level declaration.
pub(super) fn read(source: &Source, declaration_indices: &[u32]) -> LanguageFacts {
    let Source { captured, language, text, .. } = source;
    let mut language_facts = LanguageFacts {
        export_list: (language.read_export_list)(&source.tree, text),
        generator_hashes: captured[Zone::GeneratesNames]
            .0
            .iter()
            .map(|span| xxh3_64(span.text(text).as_bytes()))
            .collect(),
        build_conditions: build_conditions(source),
        has_doctests: (language.has_doctests)(text),
        ..LanguageFacts::default()
    };
    for (declaration, &owner) in source.structure.top_level.iter().zip(declaration_indices) {
        if language.lists_members_of.contains(&declaration.kind) {
            let named = declaration.members.iter().filter(|member| {
                member.nested_in.is_empty()
                    && (!member.private
                        || captured[Zone::Required].covers(member.name)
                        || captured[Zone::Ordered].covers(member.name))
            });
            language_facts.members.extend(named.map(|member| (member.name.text(text).into(), owner)));
        }
        let head = Span { end: declaration.local.map_or(declaration.name_at, |name| name.end), ..declaration.span };
        // An annotation on a member, such as Lombok's `@Getter`, also adds members to the class.
        let marked = if declaration.kind == DeclarationKind::Class && !language.qualifies_names {
            declaration.span
        } else {
            head
        };
        if !captured[Zone::UnlistedMembers].inside(marked).is_empty() {
            language_facts.with_unlisted_members.push(owner);
        }
    }
    language_facts.members.sort_unstable();
    language_facts.members.dedup();
    language_facts.members.shrink_to_fit();
    language_facts.with_unlisted_members.sort_unstable();
    language_facts
}

fn build_conditions(source: &Source) -> Vec<(Option<u32>, Name)> {
    let Source { captured, language, text, .. } = source;
    let mut build_conditions = Vec::new();
    for (statement, index) in
        captured.statements.iter().zip(0..).filter(|(statement, _)| statement.kind == ImportKind::Submodule)
    {
        let wanted = statement.attributes.as_deref().map(language.read_build_conditions).unwrap_or_default();
        build_conditions.extend(wanted.into_iter().map(|name| (Some(index), name)));
    }
    // A condition guards all tests if it is on the whole file or on a declaration that contains them all. Conditions on
    // imports do not count.
    let tests = &captured[Zone::Test].0;
    let all_tests = tests.first().zip(tests.last()).map(|(first, last)| Span { end: last.end, ..*first });
    let first = captured
        .declared
        .iter()
        .find(|declared| declared.kind.is_some())
        .map_or(u32::MAX, |declared| declared.span.start);
    let on_file = captured[Zone::Condition].inside(Span { start: 0, end: first }).iter();
    let around_tests = source
        .structure
        .top_level
        .iter()
        .filter(|declaration| all_tests.is_some_and(|all| declaration.span.contains(all)));
    let on_tests = around_tests
        .flat_map(|declaration| captured[Zone::Condition].inside(Span { end: declaration.head, ..declaration.span }));
    for condition in on_file.filter(|span| !captured.imports.covers(**span)).chain(on_tests) {
        build_conditions
            .extend((language.read_build_conditions)(condition.text(text)).into_iter().map(|name| (None, name)));
    }
    build_conditions
}
