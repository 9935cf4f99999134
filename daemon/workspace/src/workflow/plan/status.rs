//! The words by which a plan says that a task is done or dropped. The same words in a sentence say nothing.

use std::ops::Range;

use super::Mark;
use crate::workflow::text::slug;

fn word_mark(word: &str) -> Option<Mark> {
    Some(match word {
        "done" | "complete" | "completed" | "merged" | "finished" | "verified" | "x" => Mark::Done,
        "reopened" | "regressed" => Mark::Reopened,
        "retired" | "skipped" | "rejected" | "dropped" | "cancelled" | "canceled" | "fixed" => Mark::Retired,
        "todo" | "open" | "pending" | "planned" | "ready" | "active" | "blocked" | "wip" => Mark::Open,
        _ => return None,
    })
}

/// Where a status ends, and a remark or a field that Nexus does not know begins.
pub(super) fn end(status: &str) -> usize {
    pattern!(r" *(?:\n|[|·•;,(]|<!--|\. | [–—-] )").find(status).map_or(status.len(), |remark| remark.start())
}

/// `None` for words that are no status.
pub(super) fn read(status: &str) -> Option<Mark> {
    let words = status.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '\n');
    let head = words[..end(words)].split([':', '–', '—']).next().unwrap_or_default();
    let goes_on = |word: &str| {
        matches!(word, "in" | "on" | "at" | "by" | "as" | "via" | "and" | "because" | "since" | "successfully")
            || word.starts_with(|c: char| c.is_ascii_digit())
            || word_mark(word) == Some(Mark::Done)
    };
    match slug(head).split('-').collect::<Vec<_>>()[..] {
        _ if head.contains('?') => None,
        [""] => status.contains(['✅', '✓', '✔']).then_some(Mark::Done),
        ["in", "progress" | "review"] | ["not", "started"] | ["to", "do"] => Some(Mark::Open),
        [word] => word_mark(word),
        [word, next, ..] if goes_on(next) => word_mark(word),
        _ => None,
    }
}

/// It starts like one that ends a task, and then says something else.
pub(super) fn is_unclear(status: &str) -> bool {
    read(status).is_none() && slug(status).split('-').next().and_then(word_mark).is_some_and(|it| it != Mark::Open)
}

impl Mark {
    pub(super) fn of(status: &str) -> Self {
        read(status).unwrap_or_default()
    }
}

/// The marks of a finished task in a heading's text. One in the middle of its words is one of them.
pub(super) fn ticks(title: &str) -> impl Iterator<Item = Range<usize>> {
    let done = pattern!(
        r"[✅✓✔☑]\u{fe0f}?(?: *(?i-u:done|completed?|merged)(?-u:\b))?|\[[xX]\]|(?i-u:[(\[](?:done|completed?|merged)[)\]])|[–—-] *(?:DONE|COMPLETED?)$"
    );
    let first_word = title.find(char::is_alphabetic).unwrap_or(title.len());
    done.find_iter(title).map(|it| it.range()).filter(move |tick| {
        let after = &title[tick.end..];
        !after.starts_with('`') && (tick.start <= first_word || !after.trim_start().starts_with(char::is_alphabetic))
    })
}
