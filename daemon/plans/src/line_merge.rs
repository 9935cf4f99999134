//! Merges two versions of a plan's file line by line. Unlike git, it accepts changes to neighbouring lines.

use similar::{Algorithm, DiffTag, capture_diff_slices};

type Line<'t> = &'t [u8];

/// How many lines ahead the edited form of a line is looked for.
const REACH: usize = 200;

/// What one side did at a line of the earlier version.
#[derive(Clone, Default)]
struct Edit<'t> {
    added_before: Vec<Line<'t>>,
    /// The line as this side has it, or `None` if it was removed.
    line: Option<Line<'t>>,
}

fn lines(text: &[u8]) -> Vec<Line<'_>> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect()
}

/// Counts the bytes that two lines share at their starts and at their ends.
fn likeness(a: Line, b: Line) -> usize {
    let same = |(a, b): &(&u8, &u8)| a == b;
    a.iter().zip(b).take_while(same).count() + a.iter().rev().zip(b.iter().rev()).take_while(same).count()
}

/// Returns one edit for each earlier line, and one more for the end of the text.
fn edits<'t>(earlier: &[Line], later: &[Line<'t>]) -> Vec<Edit<'t>> {
    let mut edits = vec![Edit::default(); earlier.len() + 1];
    let mut at = 0;
    for change in capture_diff_slices(Algorithm::Patience, earlier, later) {
        let mut new = &later[change.new_range()];
        for old in &earlier[change.old_range()] {
            let nearby = 0..new.len().min(if change.tag() == DiffTag::Equal { 1 } else { REACH });
            let best = nearby.rev().max_by_key(|&line| likeness(old, new[line]));
            if let Some(best) = best.filter(|&line| new.len() == 1 || likeness(old, new[line]) * 3 >= old.len()) {
                edits[at].added_before.extend(&new[..best]);
                (edits[at].line, new) = (Some(new[best]), &new[best + 1..]);
            }
            at += 1;
        }
        edits[at].added_before.extend(new);
    }
    edits
}

/// Merges the changes of both sides, or returns `None` if a line of either would be lost.
pub fn merge(earlier: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let earlier = lines(earlier);
    let sides = [ours, theirs].map(|side| edits(&earlier, &lines(side)));
    let mut kept = Vec::<Line>::new();
    for (at, (ours, theirs)) in sides[0].iter().zip(&sides[1]).enumerate() {
        let has_all_of =
            |one: &Edit, other: &Edit| other.added_before.iter().all(|line| one.added_before.contains(line));
        // Adding a line inside a task that the other side removes is a conflict, since it would join the task before.
        let is_within_a_removal =
            |side: &[Edit]| at > 0 && at < earlier.len() && side[at - 1].line.or(side[at].line).is_none();
        if is_within_a_removal(&sides[0]) && !has_all_of(ours, theirs)
            || is_within_a_removal(&sides[1]) && !has_all_of(theirs, ours)
        {
            return None;
        } else if has_all_of(ours, theirs) {
            kept.extend(&ours.added_before);
        } else if has_all_of(theirs, ours) {
            kept.extend(&theirs.added_before);
        } else {
            kept.extend(ours.added_before.iter().chain(&theirs.added_before));
        }
        let old = earlier.get(at).copied();
        if ours.line != old && theirs.line != old && ours.line != theirs.line {
            return None;
        }
        kept.extend(if ours.line == old { theirs.line } else { ours.line });
    }
    Some(kept.into_iter().flat_map(|line| [line, b"\n"]).flatten().copied().collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbouring_edits_merge_and_edits_of_one_line_conflict() {
        let cases = [
            (["Effort: S\n", "Effort: M\n", "A note\nEffort: S\n## Task 3\n"], Some("A note\nEffort: M\n## Task 3\n")),
            (["a: 1\nb: 1", "a: 2\nb: 1\n", "a: 1\nb: 2"], Some("a: 2\nb: 2\n")),
            (["a\r\n", "a\r\nb\r\n", "a\r\nc\r\n"], Some("a\r\nb\r\nc\r\n")),
            (["Effort: S\n", "Effort: M\n", "A note\nEffort: L\n## Task 3\n"], None),
            (["# 1\n# 2\nb\n", "# 1\n", "# 1\n# 2\nStatus: done\nb\n# 3\n"], None),
            (["# 1\n# 2\nb\n", "# 1\n# 2\nStatus: done\nb\n# 3\n", "# 1\n"], None),
        ];
        for ([earlier, ours, theirs], expected) in cases {
            let merged = super::merge(earlier.as_bytes(), ours.as_bytes(), theirs.as_bytes());
            assert_eq!(merged.map(|text| String::from_utf8(text).unwrap()).as_deref(), expected, "{theirs:?}");
        }
    }
}
