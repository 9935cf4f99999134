//! Merges two versions of a plan's file line by line. Git would also call changes of neighbouring lines a conflict.

use similar::{Algorithm, DiffTag, capture_diff_slices};

type Line<'t> = &'t [u8];

/// How far on the new form of a line is looked for.
const REACH: usize = 200;

/// What one side did at a line of the earlier version.
#[derive(Clone, Default)]
struct Edit<'t> {
    added_before: Vec<Line<'t>>,
    /// Absent if it was removed.
    line: Option<Line<'t>>,
}

fn lines(text: &[u8]) -> Vec<Line<'_>> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect()
}

/// How many bytes two lines share at their ends.
fn likeness(a: Line, b: Line) -> usize {
    let same = |(a, b): &(&u8, &u8)| a == b;
    a.iter().zip(b).take_while(same).count() + a.iter().rev().zip(b.iter().rev()).take_while(same).count()
}

/// One for each earlier line, and one for the end.
fn edits<'t>(earlier: &[Line], later: &[Line<'t>]) -> Vec<Edit<'t>> {
    let mut edits = vec![Edit::default(); earlier.len() + 1];
    let mut at = 0;
    for change in capture_diff_slices(Algorithm::Patience, earlier, later) {
        let mut new = &later[change.new_range()];
        for old in &earlier[change.old_range()] {
            let nearby = 0..new.len().min(if change.tag() == DiffTag::Equal { 1 } else { REACH });
            let best = nearby.rev().max_by_key(|&it| likeness(old, new[it]));
            if let Some(best) = best.filter(|&it| new.len() == 1 || likeness(old, new[it]) * 3 >= old.len()) {
                edits[at].added_before.extend(&new[..best]);
                (edits[at].line, new) = (Some(new[best]), &new[best + 1..]);
            }
            at += 1;
        }
        edits[at].added_before.extend(new);
    }
    edits
}

/// The text with the changes of both sides, and the task's lines that had to give way to the base's.
pub fn merge(earlier: Option<&[u8]>, base: &[u8], task: &[u8]) -> (Vec<u8>, Vec<String>) {
    let [ours, theirs] = [base, task].map(lines);
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    match earlier.map(lines) {
        None => (kept, dropped) = (ours.clone(), theirs.into_iter().filter(|line| !ours.contains(line)).collect()),
        Some(earlier) => {
            let (ours, theirs) = (edits(&earlier, &ours), edits(&earlier, &theirs));
            let is_removed = |at: usize| at < earlier.len() && ours[at].line.is_none();
            for (at, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
                let holds =
                    |one: &Edit, other: &Edit| other.added_before.iter().all(|it| one.added_before.contains(it));
                match () {
                    () if holds(ours, theirs) => kept.extend(&ours.added_before),
                    // A line from within a task that is gone would fall to the task before it.
                    () if is_removed(at) && at.checked_sub(1).is_some_and(is_removed) => {
                        kept.extend(&ours.added_before);
                        dropped.extend(&theirs.added_before);
                    }
                    () if holds(theirs, ours) => kept.extend(&theirs.added_before),
                    () => kept.extend(ours.added_before.iter().chain(&theirs.added_before)),
                }
                let old = earlier.get(at).copied();
                kept.extend(if ours.line == old { theirs.line } else { ours.line });
                dropped.extend(theirs.line.filter(|_| ours.line != old && ![old, ours.line].contains(&theirs.line)));
            }
        }
    }
    let text = kept.into_iter().flat_map(|line| [line, b"\n"]).flatten().copied().collect();
    let dropped = dropped.into_iter().map(|line| String::from_utf8_lossy(line).trim_end().to_owned());
    (text, dropped.filter(|line| !line.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_that_both_changed_gives_way() {
        let cases = [
            [
                "Effort: S\n",
                "Effort: M\n",
                "A note\nEffort: L\n## Task 3\n",
                "A note\nEffort: M\n## Task 3\n",
                "Effort: L",
            ],
            ["a: 1\nb: 1", "a: 2\nb: 1\n", "a: 1\nb: 2", "a: 2\nb: 2\n", ""],
            ["a\r\n", "a\r\nb\r\n", "a\r\nc\r\n", "a\r\nb\r\nc\r\n", ""],
            ["# 1\n# 2\nb\n", "# 1\n", "# 1\n# 2\nStatus: done\nb\n# 3\n", "# 1\n# 3\n", "Status: done"],
        ];
        for [earlier, base, task, merged, dropped] in cases {
            let (text, lines) = super::merge(Some(earlier.as_bytes()), base.as_bytes(), task.as_bytes());
            assert_eq!([String::from_utf8(text).unwrap(), lines.concat()], [merged, dropped]);
        }
    }
}
