//! Recognises the words that mark a task as done or dropped. The same words inside a sentence do not count.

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

/// Returns where a status ends, and a remark or an unknown field begins.
pub(super) fn end(status: &str) -> usize {
    pattern!(r" *(?:\n|[|·•;,(]|<!--|\. | [–—-] )").find(status).map_or(status.len(), |remark| remark.start())
}

/// Parses a status, or returns `None` if the words are not one.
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

/// Whether the text after `State` may be a description, such as `completed orders are hidden`, and not a status.
pub(super) fn may_be_a_sentence(state: &str) -> bool {
    read(state).is_none() && !matches!(slug(state).split('-').next(), Some("done" | "merged"))
}

/// Whether a status starts with a word that closes a task and then qualifies it, as `done if it passes` does.
pub(super) fn is_unclear(status: &str) -> bool {
    Mark::of(status) == Mark::Open && first_word_mark(status).is_some_and(|mark| mark != Mark::Open)
}

impl Mark {
    /// Parses words that are known to be a status. The first word decides, unless a condition follows it.
    pub(super) fn of(status: &str) -> Self {
        let is_hedged = pattern!(r"(?i-u)\b(?:when|if|once|not|except|pending)\b|\?").is_match(&status[..end(status)]);
        read(status).or_else(|| first_word_mark(status).filter(|_| !is_hedged)).unwrap_or_default()
    }
}

/// Finds the marks of a finished task in a heading. A tick in the middle of the title is just part of the title.
pub(super) fn ticks(title: &str) -> impl Iterator<Item = Range<usize>> {
    let done = pattern!(
        r"[✅✓✔☑]\u{fe0f}?(?: *(?i-u:done|completed?|merged)(?-u:\b))?|\[[xX]\]|(?i-u:[(\[](?:done|completed?|merged)[)\]])|[–—-] *(?:DONE|COMPLETED?)$"
    );
    let has_a_remark = pattern!(
        r"^(?:[✅✓✔☑]\u{fe0f}? *(?:[A-Z]|(?:done|complete|[a-z]+ed)(?: *$| *[(,]| (?:in|into|on|at|by|via|to|with|and) | [^ ]*[0-9]))|[(\[](?:DONE|COMPLETED?|MERGED)|[^ ]+ (?:in|on|at|via) (?:PR |commit )?[^ ]*[0-9])"
    );
    let first_word = title.find(char::is_alphabetic).unwrap_or(title.len());
    done.find_iter(title).map(|tick| tick.range()).filter(move |tick| {
        let after = &title[tick.end..];
        let is_a_word = after.trim_start().starts_with(char::is_alphabetic);
        !after.starts_with('`')
            && (tick.start <= first_word || !is_a_word || has_a_remark.is_match(&title[tick.start..]))
    })
}
