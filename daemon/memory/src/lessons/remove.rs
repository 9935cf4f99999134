//! Removes an entry from LESSONS.md without changing the others.
//!
//! Where an entry ends depends on the entry after it. If a removal would join two entries, a horizontal rule is written
//! between them.

use nexus_files::text::{normalised, with_text, without_lines};
use rustc_hash::FxHashMap;

use super::split::EMPTIED;
use super::{Span, heading, own_id, split, tag};

const RULE: &str = "\n---\n";

/// Whether a merge has left lines of another lesson inside an entry.
///
/// An entry may repeat its id in comments down to its last line. It then reaches from its heading to the last of those
/// comments, wherever a merge has put that. A merge may also have dropped its heading.
pub fn is_interleaved(text: &str, span: &Span) -> bool {
    let own = own_id(&text[span.bytes.clone()]);
    let mut headings = FxHashMap::default();
    for (at, line) in text.lines().enumerate() {
        let Some((id, _)) = tag(line) else { continue };
        if heading(line).is_some() {
            headings.insert(id, at);
            continue;
        }
        let is_foreign = span.lines.contains(&at) && Some(id) != own;
        let reaches_over = at >= span.lines.start && headings.get(id).is_some_and(|&start| start < span.lines.start);
        if is_foreign || reaches_over {
            return true;
        }
    }
    false
}

/// Returns the file without one of its `spans`, or `None` if an unclosed fence or comment would then hide other
/// entries.
pub fn without(saved: &[u8], spans: &[Span], removed: usize) -> Option<Vec<u8>> {
    let (text, lines) = (normalised(saved), &spans[removed].lines);
    let keeps_the_others = |edited: &Vec<u8>| {
        let edited = normalised(edited);
        let mut left = split(&edited).into_iter().map(|span| unruled(&edited[span.bytes]));
        let mut others = spans[..removed].iter().chain(&spans[removed + 1..]);
        others.all(|other| left.any(|entry| entry == unruled(&text[other.bytes.clone()])))
    };
    let replaced_by = |mark: &str| {
        let mut all: Vec<_> = text.split_inclusive('\n').collect();
        all.splice(lines.clone(), [mark]);
        Some(with_text(saved, &all.concat())).filter(keeps_the_others)
    };
    let adds_none = |edited: &Vec<u8>| split(&normalised(edited)).len() < spans.len();
    match Some(without_lines(saved, |line| lines.contains(&line))).filter(keeps_the_others) {
        Some(edited) if adds_none(&edited) => Some(edited),
        Some(edited) => replaced_by(&format!("{EMPTIED}\n\n")).filter(adds_none).or(Some(edited)),
        None => replaced_by(RULE),
    }
}

/// Strips a final horizontal rule, which counts as part of an entry that has an unclosed fence.
fn unruled(entry: &str) -> &str {
    entry.trim_end_matches(['-', '\n'])
}

#[cfg(test)]
mod tests {
    use super::{split, without};

    #[test]
    fn the_title_of_an_emptied_section_stays_and_is_no_lesson() {
        let text = "# Lessons\n\n## Database\n\n### Seeds\nThey are slow.\n\n## Never mock the clock\n";
        let left = without(text.as_bytes(), &split(text), 0).unwrap();
        let left = String::from_utf8(left).unwrap();
        let firsts: Vec<_> = split(&left).into_iter().filter_map(|span| left[span.bytes].lines().next()).collect();
        assert_eq!((firsts, left.contains("## Database")), (vec!["## Never mock the clock"], true));
    }
}
