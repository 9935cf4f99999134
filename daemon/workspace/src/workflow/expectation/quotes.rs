//! Text that the output must have, or must lack.

use super::{Findings, STRUCK, Trial, without_denied_faults};
use crate::workflow::plan::is_a_check;

#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Wanted,
    Denied,
    Unclear,
}

/// What the words since the last quote ask of this one, and how much of them is left once a denial is struck out.
fn wish(before: &str, follows_denied: bool) -> (Wish, usize) {
    let denial = pattern!(
        r"(?i-u)(?:\b(?:(?:does|do|must|should|will) ?)?(?:no|not|n(?u:['’])t|never|without|neither|lacks?|instead of|rather than))(?: (?:longer|any|the|an?|word|text|string|lines?|message|of|with|more|(?:contain|print|show|includ|mention|ha[sv]|output|say|report|match|emit|log)[a-z]*))*:? *$"
    );
    let clause = pattern!(r"(?i-u)[,;.]| and | but ").split(before).last().unwrap_or_default();
    let is_negative = pattern!(r"(?i-u)\b(?:no|not|never|none|nothing|without|unless|absence)\b|n(?u:['’])t\b");
    match denial.find(before) {
        Some(denial) => (Wish::Denied, denial.start()),
        None if follows_denied && pattern!(r"(?i-u)^,? *n?or *$").is_match(before) => (Wish::Denied, 0),
        None if follows_denied && pattern!(r"(?i-u)^,? *(?:and *)?$").is_match(before) => (Wish::Unclear, 0),
        None if is_negative.is_match(&without_denied_faults(clause)) => (Wish::Unclear, before.len()),
        None => (Wish::Wanted, before.len()),
    }
}

/// Unlike `valid` in `invalid`, `ok` in `not ok` and `3` in `30`.
fn stands_by_itself(quoted: &str, output: &str) -> bool {
    output.match_indices(quoted).any(|(at, _)| {
        let (before, after) = (&output[..at], &output[at + quoted.len()..]);
        !(quoted.starts_with(char::is_alphanumeric) && before.ends_with(char::is_alphanumeric)
            || quoted.ends_with(char::is_numeric) && after.starts_with(char::is_numeric)
            || before.ends_with("not "))
    })
}

impl Trial<'_> {
    /// `OK` or `PASS` is the exit code of a check, but of any other command it may be what that prints.
    pub(super) fn lacks_its_verdict(&self) -> bool {
        let word = self.expected.trim_end_matches('.').to_lowercase();
        matches!(&*word, "ok" | "pass" | "success")
            && !is_a_check(self.command)
            && !self.output.trim().is_empty()
            && !stands_by_itself(&word, &self.output.to_lowercase())
    }

    /// Returns the expectation without the quotes that were judged.
    pub(super) fn judge_quotes(&self, found: &mut Findings) -> String {
        let form = pattern!(r#""([^"]+)"|“([^”]+)”|`([^`]+)`|(?:^| )'([^']+)'"#);
        let denied_after = pattern!(
            r"(?i-u)^ (?:(?:(?:does|must|should|is) ?n(?u:[o'’])t|never|(?:is )?no longer)(?: be)? (?:appears?|printed|shown|present|in)|is (?:absent|gone)(?: from)?)\b"
        );
        let doubted_after = pattern!(
            r"(?i-u)^ (?:[a-z]+ )?(?:not|never|no longer|absent|gone|removed|missing|disappears|[a-z]+n(?u:['’])t)\b"
        );
        let (expected, output) = (self.expected, self.output);
        let quotes = form.captures_iter(expected).filter_map(|it| {
            Some((it.get(0)?.range(), it.iter().skip(1).flatten().next()?.as_str(), it.get(3).is_some()))
        });
        let quotes: Vec<_> = quotes.collect();
        let has_any = quotes.iter().any(|(_, quoted, _)| output.contains(quoted));
        let (mut rest, mut end, mut follows_denied, mut follows_output) = (String::new(), 0, false, false);
        for (range, quoted, is_code) in quotes {
            let (before, after) = (&expected[end.min(range.start)..range.start], &expected[range.end..]);
            let (mut wish, kept) = wish(before, follows_denied);
            end = range.end;
            // Backticks also name things, as in "`total` is covered", and hold clauses, as in `exit 0`.
            let is_printed = pattern!(r"(?i-u)(?:print|output|contain|show|say|include)[a-z]*:? +$").is_match(before);
            let is_output = is_printed
                || follows_output && matches!(before.trim_matches([' ', ',']), "" | "and")
                || range.start == 0 && matches!(after, "" | ".");
            let is_clause = is_code
                && (pattern!(r"(?i-u)^(?:[0-9]+ pass|0$)").is_match(quoted)
                    || pattern!(r"(?i-u)^exit[a-z ]* [0-9]").is_match(quoted) && !is_printed);
            let is_count = quoted.parse::<u64>().is_ok() && self.numbers().is_some();
            if is_clause || wish != Wish::Denied && (is_count || is_code && !is_output) {
                rest.extend([before, quoted]);
                (follows_denied, follows_output) = (false, false);
                continue;
            }
            (follows_denied, follows_output) = (wish == Wish::Denied || wish == Wish::Unclear && follows_denied, true);
            let is_a_choice = before.trim() == "or" || after.starts_with(" or ");
            match denied_after.find(after).filter(|_| wish == Wish::Wanted) {
                Some(denial) => (wish, end) = (Wish::Denied, end + denial.end()),
                None if doubted_after.is_match(after) || wish == Wish::Wanted && is_a_choice && has_any => {
                    wish = Wish::Unclear
                }
                None => {}
            }
            rest.extend([&before[..kept], STRUCK]);
            let (is_there, is_denied) = (output.contains(quoted), wish == Wish::Denied);
            if wish == Wish::Unclear || is_there && !stands_by_itself(quoted, output) {
                found.leave_to_a_reader();
            } else if !is_there && self.run.truncated {
                found.unjudged.push("the output was too long to search".into());
            } else {
                let [has, lacks] = ["has", "lacks"].map(|verb| format!("the output {verb} {quoted:?}"));
                let (met, unmet) = if is_denied { (lacks, has) } else { (has, lacks) };
                found.note(is_there != is_denied, met, unmet);
            }
        }
        rest + &expected[end..]
    }
}
