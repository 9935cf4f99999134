//! Lessons, notes and concepts.

use std::collections::BTreeSet;

use nexus_api::memory::{LessonKind, NewLesson, Note, NoteKind};
use nexus_api::secrets;
use nexus_files::text::normalised;
use nexus_memory::concepts::{self, Record};
use nexus_memory::lessons::{self, Entry, Origin, split};
use nexus_memory::search::Index;
use nexus_memory::{notes, tidy};

use crate::{parts, resaved};

fn entries(bytes: &[u8]) -> Vec<String> {
    let text = normalised(bytes);
    split(&text).into_iter().map(|span| text[span.bytes].trim_end_matches(['-', '\n']).into()).collect()
}

/// Removing a lesson from LESSONS.md leaves the others as they were.
pub fn lessons(data: &[u8]) {
    let text = normalised(data);
    let (spans, before) = (split(&text), entries(data));
    assert!(spans.windows(2).all(|pair| pair[0].lines.end <= pair[1].lines.start));
    assert_eq!(spans.iter().map(|span| &span.id).collect::<BTreeSet<_>>().len(), spans.len());
    let hashes: Vec<_> = spans.iter().map(|span| span.hash).collect();
    Index::default().update(&hashes, |at| Entry::at(&text, &spans[at]).into_document());
    Entry::of_file(&text).into_document();

    if let Some(at) = data.len().checked_rem(spans.len()) {
        assert!(!lessons::is_interleaved(&text, &spans[at]) || text.contains("<!--"), "it was taken to be woven");
        let Some(left) = lessons::without(data, &spans, at).as_deref().map(entries) else {
            return assert!(["```", "~~~", "<!--"].iter().any(|opening| text.contains(opening)), "it was refused");
        };
        let (mut rest, others) = (left.iter(), [&before[..at], &before[at + 1..]].concat());
        assert!(others.iter().all(|other| rest.any(|entry| entry == other)), "{others:?} became {left:?}");
        let copies = |entries: &[String]| entries.iter().filter(|entry| **entry == before[at]).count();
        // The title of a section that is now empty may count as an entry.
        assert!(copies(&left) < copies(&before) || !before[at].contains('\n'), "{left:?}");
    }
}

/// Whatever is given as a lesson is read back from its file, and sets no field.
pub fn new_lesson(data: &[u8]) {
    let [text, title, when] = parts(data).map(|part| tidy(&part));
    secrets::find(&text);
    if text.is_empty() {
        return;
    }
    let lesson = NewLesson {
        text,
        title: Some(title),
        when: Some(when),
        kind: Some(LessonKind::Gotcha),
        ..NewLesson::default()
    };
    let file = lessons::render(&lesson, &Origin { date: "2026-05-04 11:40".into(), ..Origin::default() });
    let entry = Entry::of_file(&normalised(file.as_bytes()));
    assert!(entry.kind == lesson.kind && entry.groups.is_empty(), "{file}");
    let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
    assert!(letters(&entry.text).starts_with(&letters(&lesson.text)), "{:?} is read from:\n{file}", entry.text);
}

/// A note is read back as it was given, after those that were there.
pub fn notes(data: &[u8]) {
    let said =
        |bytes: &[u8]| notes::parse(bytes).into_iter().map(|Note { kind, text, .. }| (kind, text)).collect::<Vec<_>>();
    let mut expected = said(data);
    resaved(&normalised(data)).iter().for_each(|bytes| assert_eq!(said(bytes), expected));
    let Some((_, text)) = expected.first().filter(|(_, text)| !text.is_empty()).cloned() else { return };
    // At the start of a file, these would be a byte-order mark.
    if !normalised(data).contains(['\u{feff}', '\u{fffd}']) {
        expected.retain(|(_, other)| *other != text);
        expected.push((NoteKind::Constraint, text.clone()));
        assert_eq!(said(&notes::with(data, NoteKind::Constraint, &text)), expected);
    }
}

/// A concept is read back as it was written, whether it came from a file or from a command.
pub fn concept(data: &[u8]) {
    let text = normalised(data);
    let read = concepts::parse("billing", &text).unwrap_or_default();
    let name = nexus_api::memory::one_line(&tidy(text.lines().next().unwrap_or_default()));
    let given = Record::new(name, nexus_api::memory::ConceptKind::Module, tidy(&text));
    for record in read.into_iter().chain([given]) {
        let (id, file) = (concepts::slug(&record.name), concepts::render_over(&text, &record));
        assert!(!id.contains(['/', '.']) && id.len() < 250, "{id}");
        record.document();
        assert_eq!(concepts::parse(&id, &normalised(file.as_bytes())), Ok(vec![record]), "{file}");
    }
}
