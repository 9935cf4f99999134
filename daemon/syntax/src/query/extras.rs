//! Gathers the [`Extras`] of a file.

use xxhash_rust::xxh3::xxh3_64;

use super::Source;
use super::captures::Zone;
use super::marks::Span;
use crate::{DeclarationKind, Extras, ImportKind, Name};

/// `owners` has the declaration of each part.
pub(super) fn read(source: &Source, owners: &[u32]) -> Extras {
    let Source { marks, language, text, .. } = source;
    let mut extras = Extras {
        star_list: (language.read_star_list)(&source.tree, text),
        generators: marks[Zone::Open].0.iter().map(|it| xxh3_64(it.text(text).as_bytes())).collect(),
        switches: switches(source),
        has_doctests: (language.has_doctests)(text),
        ..Extras::default()
    };
    for (part, &owner) in source.structure.parts.iter().zip(owners) {
        if language.lists_members_of.contains(&part.kind) {
            let named = part.members.iter().filter(|it| {
                it.nested_in.is_empty()
                    && (!it.private || marks[Zone::Required].holds(it.name) || marks[Zone::Ordered].holds(it.name))
            });
            extras.members.extend(named.map(|it| (it.name.text(text).into(), owner)));
        }
        let head = Span { end: part.local.map_or(part.name_at, |name| name.end), ..part.span };
        // A mark on a member of a class adds to the class.
        let marked = if part.kind == DeclarationKind::Class && !language.qualifies { part.span } else { head };
        extras.unlisted.extend((!marks[Zone::Unlisted].inside(marked).is_empty()).then_some(owner));
    }
    extras.members.sort_unstable();
    extras.members.dedup();
    extras.members.shrink_to_fit();
    extras.unlisted.sort_unstable();
    extras
}

fn switches(source: &Source) -> Vec<(Option<u32>, Name)> {
    let Source { marks, language, text, .. } = source;
    let mut switches = Vec::new();
    for (statement, index) in marks.statements.iter().zip(0..).filter(|(it, _)| it.kind == ImportKind::Submodule) {
        let wanted = statement.attributes.as_deref().map(language.switches).unwrap_or_default();
        switches.extend(wanted.into_iter().map(|name| (Some(index), name)));
    }
    // A condition stands on the whole file, on a declaration, or on an import.
    let tests = &marks[Zone::Test].0;
    let all_tests = tests.first().zip(tests.last()).map(|(first, last)| Span { end: last.end, ..*first });
    let first = marks.declared.iter().find(|it| it.kind.is_some()).map_or(u32::MAX, |it| it.span.start);
    let on_file = marks[Zone::Condition].inside(Span { start: 0, end: first }).iter();
    let around_tests = source.structure.parts.iter().filter(|it| all_tests.is_some_and(|all| it.span.contains(all)));
    let on_tests = around_tests.flat_map(|part| marks[Zone::Condition].inside(Span { end: part.head, ..part.span }));
    for condition in on_file.filter(|it| !marks.imports.holds(**it)).chain(on_tests) {
        switches.extend((language.switches)(condition.text(text)).into_iter().map(|name| (None, name)));
    }
    switches
}
