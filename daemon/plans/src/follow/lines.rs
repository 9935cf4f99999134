//! Compares ranges of lines as plain text, in any language.

use nexus_files::text::diff;
use rustc_hash::FxHashMap;
use similar::DiffTag;

use super::Source;
use crate::citation::Lines;

/// Lines that replaced others count as an edit of them only if they are at least this similar.
const EDIT_SIMILARITY: f64 = 0.3;

/// The place of some lines in the later version, according to a diff.
pub(super) struct Trace {
    pub lines: Lines,
    pub is_intact: bool,
    /// Whether some of the lines are left, or lines like them.
    pub has_remains: bool,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

/// Whether a line is blank, or is a comment in most languages.
pub(super) fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim();
    matches!(line, "" | "*" | "#") || ["//", "/*", "* ", "*/", "# "].iter().any(|start| line.starts_with(start))
}

/// Returns the share of their words that two texts have in common.
pub(super) fn similarity(a: &str, b: &str) -> f64 {
    let mut unmatched = FxHashMap::<&str, usize>::default();
    let (mut total, mut shared) = (0, 0);
    for word in words(a) {
        *unmatched.entry(word).or_default() += 1;
        total += 1;
    }
    for word in words(b) {
        total += 1;
        if let Some(count) = unmatched.get_mut(word).filter(|count| **count > 0) {
            *count -= 1;
            shared += 2;
        }
    }
    f64::from(shared) / f64::from(total.max(1))
}

impl Source {
    pub(super) fn all(&self) -> Lines {
        1..=self.lines.len() as u32
    }

    /// Returns some lines, without their indentation.
    pub(super) fn slice(&self, lines: &Lines) -> Vec<&str> {
        let range = (*lines.start() as usize).saturating_sub(1)..self.lines.len().min(*lines.end() as usize);
        self.lines.get(range).unwrap_or_default().iter().map(|line| line.trim()).collect()
    }

    pub(super) fn find(&self, text: &[&str]) -> Vec<Lines> {
        let all = self.slice(&self.all());
        let starts = all.windows(text.len().max(1)).zip(1..).filter(|(window, _)| *window == text);
        starts.map(|(_, start)| start..=start + text.len() as u32 - 1).collect()
    }

    /// Extends a line to the whole block that it opens.
    pub(super) fn block_at(&self, line: u32) -> Lines {
        let mut members = self.entries().iter().flat_map(|entry| &entry.members);
        if let Some(member) = members.find(|member| *member.span.start() == line) {
            return member.span.clone();
        }
        let indent = |text: &str| text.len() - text.trim_start().len();
        let (head, mut end) = (&self.lines[line as usize - 1], line);
        let rest = self.lines.iter().zip(1..).skip(line as usize).filter(|(text, _)| !text.trim().is_empty());
        for (text, number) in rest.take_while(|_| !is_blank_or_comment(head)) {
            let closes = end > line && indent(text) == indent(head) && text.trim_start().starts_with([')', '}', ']']);
            if indent(text) <= indent(head) && !closes {
                break;
            }
            end = number;
        }
        line..=end
    }

    /// Follows `lines` through a diff of `part` of this file with `new_part` of `new`.
    pub(super) fn trace(&self, lines: &Lines, part: &Lines, new: &Self, new_part: &Lines) -> Trace {
        let (before, after) = (self.slice(part), new.slice(new_part));
        let wanted =
            (lines.start() - part.start()) as usize..before.len().min((lines.end() + 1 - part.start()) as usize);
        let (mut kept, mut edited, mut gap) = (Vec::new(), Vec::new(), 0);
        for op in diff(&before, &after) {
            let (tag, old, now) = op.as_tag_tuple();
            for (at, was) in before.iter().enumerate().take(old.end.min(wanted.end)).skip(old.start.max(wanted.start)) {
                gap = if at == wanted.start { now.start } else { gap };
                if tag == DiffTag::Equal {
                    kept.push((at, now.start + at - old.start));
                } else {
                    let nearest = now
                        .clone()
                        .take(MAX_CANDIDATES)
                        .map(|line| (similarity(was, after[line]), line))
                        .rev()
                        .max_by(|a, b| a.0.total_cmp(&b.0));
                    let is_swap = old.len() == now.len();
                    edited.extend(
                        nearest
                            .filter(|best| best.0 >= EDIT_SIMILARITY)
                            .map(|best| best.1)
                            .or(is_swap.then(|| now.start + at - old.start)),
                    );
                }
            }
        }
        let found = || kept.iter().map(|(_, line)| *line).chain(edited.iter().copied());
        let last = after.len().saturating_sub(1);
        let (start, end) = (found().min().unwrap_or(gap).min(last), found().max().unwrap_or(gap).min(last));
        let is_filled = |line: &&&str| !line.is_empty();
        let is_intact = kept.first().is_some_and(|(at, _)| *at == wanted.start || before[wanted.start].is_empty())
            && before[wanted].iter().filter(is_filled).eq(after[start..=end].iter().filter(is_filled));
        Trace {
            lines: new_part.start() + start as u32..=new_part.start() + end as u32,
            is_intact,
            has_remains: !edited.is_empty() || kept.iter().any(|(at, _)| words(before[*at]).next().is_some()),
        }
    }
}

/// The most lines that are compared in the search for what an edited line became.
const MAX_CANDIDATES: usize = 200;
