//! The words by which a plan says that a task is done or dropped. The same words in a sentence say nothing.

use std::ops::Range;

use super::Mark;
use crate::text::slug;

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

fn first_word_mark(status: &str) -> Option<Mark> {
    slug(status).split('-').next().and_then(word_mark)
}

/// `State` may also label a description, such as `completed orders are hidden`.
pub(super) fn may_be_a_sentence(state: &str) -> bool {
    read(state).is_none() && !matches!(slug(state).split('-').next(), Some("done" | "merged"))
}

/// It starts like one that ends a task, and then takes that back.
pub(super) fn is_unclear(status: &str) -> bool {
    Mark::of(status) == Mark::Open && first_word_mark(status).is_some_and(|it| it != Mark::Open)
}

impl Mark {
    /// Of words that are known to be a status. The first decides, unless a condition follows it.
    pub(super) fn of(status: &str) -> Self {
        let is_hedged = pattern!(r"(?i-u)\b(?:when|if|once|not|except|pending)\b|\?").is_match(&status[..end(status)]);
        read(status).or_else(|| first_word_mark(status).filter(|_| !is_hedged)).unwrap_or_default()
    }
}

/// The marks of a finished task in a heading's text. One in the middle of its words is one of them.
pub(super) fn ticks(title: &str) -> impl Iterator<Item = Range<usize>> {
    let done = pattern!(
        r"[✅✓✔☑]\u{fe0f}?(?: *(?i-u:done|completed?|merged)(?-u:\b))?|\[[xX]\]|(?i-u:[(\[](?:done|completed?|merged)[)\]])|[–—-] *(?:DONE|COMPLETED?)$"
    );
    let has_a_remark = pattern!(
        r"^(?:[✅✓✔☑]\u{fe0f}? *(?:[A-Z]|(?:done|complete|[a-z]+ed)(?: *$| *[(,]| (?:in|into|on|at|by|via|to|with|and) | [^ ]*[0-9]))|[(\[](?:DONE|COMPLETED?|MERGED)|[^ ]+ (?:in|on|at|via) (?:PR |commit )?[^ ]*[0-9])"
    );
    let first_word = title.find(char::is_alphabetic).unwrap_or(title.len());
    done.find_iter(title).map(|it| it.range()).filter(move |tick| {
        let after = &title[tick.end..];
        let is_a_word = after.trim_start().starts_with(char::is_alphabetic);
        !after.starts_with('`')
            && (tick.start <= first_word || !is_a_word || has_a_remark.is_match(&title[tick.start..]))
    })
}
