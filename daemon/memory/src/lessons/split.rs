//! Finds where each entry of LESSONS.md starts and ends. All text except titles and comments belongs to an entry.

use std::ops::Range;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{dated, heading, is_rule, own_id};
use crate::markdown::Verbatim;
use crate::text::{bullet, is_conflict_marker, labelled, short_id};

/// The headings that introduce many lessons, and are not lessons themselves.
const SECTIONS: [&str; 8] =
    ["lessons", "lessons learned", "lessons learnt", "learnings", "gotchas", "patterns", "notes", "outcome memory"];

/// A list with one of these labels holds the fields of one lesson, not several lessons.
const FIELDS: [&str; 12] = [
    "type",
    "applicable when",
    "applies to",
    "files",
    "recommendation",
    "lesson",
    "problem",
    "cause",
    "root cause",
    "fix",
    "solution",
    "why",
];

/// This comment marks a section whose last lesson was removed, so that its title is not read as a lesson.
pub(super) const EMPTIED: &str = "<!-- no lessons -->";

#[derive(Default)]
pub struct Span {
    pub id: String,
    pub hash: u64,
    pub bytes: Range<usize>,
    /// The lines of the entry, counted from 0, including the horizontal rule and the blank lines after it.
    pub lines: Range<usize>,
    /// The bytes of the heading above the entry, if the entry is an item of a list about one topic.
    pub topic: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Nothing,
    /// A horizontal rule has just ended an entry.
    Ruled,
    Headed {
        level: usize,
        is_dated: bool,
    },
    Item,
    Paragraph,
}

pub fn split(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for block in blocks(text) {
        match items(text, &block) {
            Some(items) => spans.extend(items),
            None => spans.push(block),
        }
    }
    name(text, &mut spans);
    spans
}

/// Splits a block into one entry for each item, if it is an undated heading with nothing but a list below it.
fn items(text: &str, block: &Span) -> Option<Vec<Span>> {
    let (first, body) = text[block.bytes.clone()].split_once('\n')?;
    let (_, title) = heading(first)?;
    if dated(title).is_some() || own_id(first).is_some() || body.lines().any(|line| heading(line).is_some()) {
        return None;
    }
    let is_field = |item| labelled(item).is_some_and(|(label, _)| FIELDS.contains(&label.as_str()));
    let (start, line) = (block.bytes.end - body.len(), block.lines.start + 1);
    let placed = |item: Span| {
        bullet(&body[item.bytes.clone()]).filter(|item| !is_field(item))?;
        let bytes = start + item.bytes.start..start + item.bytes.end;
        let lines = line + item.lines.start..line + item.lines.end;
        Some(Span { bytes, lines, topic: block.bytes.start..start - 1, ..item })
    };
    blocks(body).into_iter().map(placed).collect::<Option<Vec<_>>>().filter(|items| !items.is_empty())
}

/// Finds the code blocks and comments. A dated heading ends one that a half-written entry left open.
fn verbatim(text: &str) -> Verbatim {
    let (mut verbatim, mut start, mut offset) = (Verbatim::default(), 0, 0);
    for line in text.split_inclusive('\n') {
        if heading(line.trim_end()).is_some_and(|(_, title)| dated(title).is_some()) {
            verbatim.add(text, start..offset);
            start = offset;
        }
        offset += line.len();
    }
    verbatim.add(text, start..offset);
    verbatim
}

fn blocks(text: &str) -> Vec<Span> {
    let verbatim = verbatim(text);
    let mut spans: Vec<Span> = Vec::new();
    let (mut open, mut comment_end, mut offset) = (Open::Nothing, 0, 0);
    let (mut last_text, mut follows_blank) = ("", true);
    // Whether a blank line, and a rule, came before the entry. If not, those after it must stay when it is removed.
    let mut is_set_off = (true, true);
    for (at, whole) in text.split_inclusive('\n').enumerate() {
        let (start, line) = (offset, whole.trim_end());
        offset += whole.len();
        let title = heading(line).map(|(level, title)| (level, title, dated(title).is_some()));
        let block = verbatim.around(start);
        // The first line of a block may start an entry, unless it is a fence, which belongs to the text above it.
        let is_verbatim = block.is_some_and(|block| block.start < start || !line.starts_with('<'));
        let is_title = |span: &mut Span| !text[span.bytes.clone()].contains('\n');
        if line == EMPTIED && matches!(open, Open::Headed { is_dated: false, .. }) && spans.pop_if(is_title).is_some() {
            open = Open::Nothing;
        }
        let is_outside = matches!(open, Open::Nothing | Open::Ruled);
        let is_between = is_outside || follows_blank && !is_verbatim && !matches!(open, Open::Headed { .. });
        if is_between && line.starts_with("<!--") {
            comment_end = block.map_or(offset, |comment| comment.end);
        }
        if start < comment_end {
            open = Open::Nothing;
            continue;
        }
        if line.is_empty() || !is_verbatim && (is_rule(line) || is_conflict_marker(line)) {
            let is_own = if line.is_empty() { is_set_off.0 } else { is_set_off.1 && is_rule(line) };
            if let Some(span) = spans.last_mut().filter(|span| span.lines.end == at && is_own) {
                span.lines.end += 1;
            }
            let is_underline = !follows_blank && open == Open::Paragraph && !last_text.ends_with('.');
            if is_rule(line) && !is_underline {
                (open, last_text) = (Open::Ruled, line);
            }
            follows_blank = true;
            continue;
        }
        let starts = match (title.filter(|_| !is_verbatim), open) {
            (Some((level, _, false)), Open::Headed { level: outer, is_dated })
                if level > outer && (is_dated || level > 3) =>
            {
                None
            }
            (Some((level, title, false)), _) if is_section(level, title, last_text.is_empty()) => Some(Open::Nothing),
            (Some((level, _, is_dated)), _) => {
                // A heading that is directly followed by a deeper one is the title of a section, not a lesson.
                if matches!(open, Open::Headed { level: outer, is_dated: false } if outer < level) {
                    spans.pop_if(is_title);
                }
                Some(Open::Headed { level, is_dated })
            }
            (None, Open::Headed { .. }) => None,
            (None, _) if is_outside => Some(if bullet(line).is_some() { Open::Item } else { Open::Paragraph }),
            (None, _) if is_verbatim || line.starts_with([' ', '\t']) => None,
            (None, Open::Paragraph) if !follows_blank || last_text.ends_with(':') => None,
            (None, _) if bullet(line).is_some() => Some(Open::Item),
            (None, _) => follows_blank.then_some(Open::Paragraph),
        };
        open = starts.unwrap_or(open);
        if starts.is_some_and(|block| block != Open::Nothing) {
            is_set_off = (follows_blank, is_outside);
            spans.push(Span { bytes: start..start, lines: at..at, ..Span::default() });
        }
        if let Some(span) = spans.last_mut().filter(|_| open != Open::Nothing) {
            (span.bytes.end, span.lines.end) = (start + line.len(), at + 1);
        }
        (last_text, follows_blank) = (line, false);
    }
    spans
}

fn is_section(level: usize, title: &str, is_first: bool) -> bool {
    level == 1 && is_first || SECTIONS.iter().any(|name| title.trim_end_matches(':').eq_ignore_ascii_case(name))
}

/// Gives each entry its id and hash. An entry without a stored id gets one from its first line, so the rest can be
/// edited.
fn name(text: &str, spans: &mut [Span]) {
    let mut taken = FxHashSet::default();
    for span in spans {
        let entry = &text[span.bytes.clone()];
        let first = entry.lines().next().unwrap_or_default().trim();
        span.hash = xxh3_64_with_seed(entry.as_bytes(), xxh3_64(text[span.topic.clone()].as_bytes()));
        let own = own_id(first).map_or_else(|| short_id(first), str::to_owned);
        let others = (0..).map(|attempt| short_id(&format!("{entry}{}", attempt * span.lines.start)));
        span.id = [own].into_iter().chain(others).find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    fn first_lines(text: &str) -> Vec<&str> {
        super::split(text).into_iter().filter_map(|span| text[span.bytes].lines().next()).collect()
    }

    #[test]
    fn a_heading_in_a_code_block_or_a_comment_starts_no_lesson() {
        let blocks = ["````md\n```\n## Not one\n````", "~~~\n```\n## Not one\n~~~", "<!--\n## Not one\n-->"];
        for block in blocks {
            assert_eq!(first_lines(&format!("## One\nText.\n\n{block}\n\n## Two\nText.\n")), ["## One", "## Two"]);
        }
    }

    #[test]
    fn a_dated_heading_ends_a_block_that_was_left_open() {
        for opening in ["```", "<!--"] {
            let text = format!("## One\n{opening}\n\n## [2026-01-02] Two\nText.\n\n## Three\nText.\n");
            assert_eq!(first_lines(&text), ["## One", "## [2026-01-02] Two", "## Three"]);
        }
    }
}
