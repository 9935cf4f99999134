//! Fits the context into a budget. It keeps whole entries by priority, and says what it left out.

use nexus_api::memory::{Context, Omission, one_line};
use nexus_api::render::printable;

const TITLE: &str = "# Nexus context\n";

/// The entries of one kind. Consecutive parts with the same heading share it.
#[derive(Default)]
pub(super) struct Part {
    pub heading: &'static str,
    /// The name of the entries, and the command that shows them. Both appear when some entries are left out.
    pub what: &'static str,
    pub command: String,
    /// A part with a lower number is kept first. Priority 0 is kept before everything else, even the title.
    pub priority: u8,
    /// The number of entries that are taken in the first round. The rest wait until every part has had its turn.
    pub share: usize,
    pub entries: Vec<String>,
    /// The number of further entries that exist but are not in `entries`.
    pub unlisted: usize,
    /// Whether an entry of several lines is code, which keeps its line breaks.
    pub keeps_lines: bool,
}

/// Measures a text in UTF-16 units, as hosts do. That is never less than the number of characters.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn heading_line(heading: &str) -> String {
    format!("\n## {heading}\n")
}

/// Formats an entry as one list item, so that its text cannot start a section or a code block.
fn item(entry: &str, keeps_lines: bool) -> String {
    if keeps_lines && entry.contains('\n') {
        let lines: Vec<_> = entry.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned()).collect();
        return format!("- {}\n", lines.join("\n  "));
    }
    let line = one_line(entry);
    let escape = if ["#", "```", "~~~"].iter().any(|mark| line.starts_with(mark)) { "\\" } else { "" };
    format!("- {escape}{}\n", printable(&line))
}

struct Layout<'p> {
    parts: &'p [Part],
    lines: &'p [Vec<String>],
    chosen: Vec<Vec<bool>>,
    headings: Vec<&'static str>,
    used: usize,
}

impl Layout<'_> {
    /// Takes the entries that fit under `limit`, and says whether all did.
    fn take(&mut self, part: usize, entries: impl Iterator<Item = usize>, limit: usize) -> bool {
        let heading = self.parts[part].heading;
        let mut all_fit = true;
        for entry in entries.take_while(|&entry| entry < self.lines[part].len()) {
            let is_first = !self.headings.contains(&heading);
            let cost = length(&self.lines[part][entry]) + if is_first { length(&heading_line(heading)) } else { 0 };
            if self.used + cost < limit {
                self.used += cost;
                self.chosen[part][entry] = true;
                if is_first {
                    self.headings.push(heading);
                }
            } else {
                all_fit = false;
            }
        }
        all_fit
    }

    fn omitted(&self) -> Vec<Omission> {
        let omission = |(part, chosen): (&Part, &Vec<bool>)| Omission {
            what: part.what.into(),
            count: part.unlisted + chosen.iter().filter(|is_chosen| !**is_chosen).count(),
            command: part.command.clone(),
        };
        self.parts.iter().zip(&self.chosen).map(omission).filter(|omission| omission.count > 0).collect()
    }

    fn body(&self) -> String {
        let (mut text, mut heading) = (String::new(), "");
        for ((part, lines), chosen) in self.parts.iter().zip(self.lines).zip(&self.chosen) {
            for (line, _) in lines.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen) {
                if std::mem::replace(&mut heading, part.heading) != part.heading {
                    text.push_str(&heading_line(heading));
                }
                text.push_str(line);
            }
        }
        text
    }
}

fn footer(omitted: &[Omission]) -> String {
    let groups = omitted.chunk_by(|a, b| a.command == b.command).map(|group| {
        let counts: Vec<_> = group.iter().map(|omission| format!("{} ({})", omission.what, omission.count)).collect();
        format!("{}: `{}`", counts.join(", "), printable(&group[0].command))
    });
    if omitted.is_empty() { String::new() } else { format!("\nLeft out: {}\n", groups.collect::<Vec<_>>().join("; ")) }
}

/// Formats the parts, in their order, as a text of fewer than `budget` characters.
pub(super) fn fit(parts: &[Part], budget: u32) -> Context {
    let lines: Vec<Vec<_>> =
        parts.iter().map(|part| part.entries.iter().map(|entry| item(entry, part.keeps_lines)).collect()).collect();
    let mut by_priority: Vec<_> = (0..parts.len()).collect();
    by_priority.sort_by_key(|&part| parts[part].priority);
    let (essential, others) = by_priority.split_at(by_priority.partition_point(|&part| parts[part].priority == 0));

    // Room for the footer pushes out more entries, which lengthens the footer. So this repeats until it fits.
    let (limit, mut reserved) = (budget as usize, length(TITLE));
    loop {
        let chosen = lines.iter().map(|lines| vec![false; lines.len()]).collect();
        let mut layout = Layout { parts, lines: &lines, chosen, headings: Vec::new(), used: 0 };
        let room = limit.saturating_sub(reserved);
        let lacks_essential = essential.iter().filter(|&&part| !layout.take(part, 0.., limit)).count() > 0;
        if !lacks_essential {
            for &part in others.iter() {
                layout.take(part, 0..parts[part].share, room);
            }
            for &part in others.iter() {
                layout.take(part, parts[part].share.., room);
            }
        }
        let (body, omitted) = (layout.body(), layout.omitted());
        let footer = footer(&omitted);
        let needed = length(TITLE) + length(&footer);
        if layout.used + needed >= limit && needed > reserved {
            reserved = needed;
            continue;
        }
        let count: usize = omitted.iter().map(|omission| omission.count).sum();
        let brief =
            if count > 0 { format!("\nLeft out: {count}; raise `nexus context --budget`\n") } else { "".into() };
        let forms = [format!("{TITLE}{body}{footer}"), format!("{body}{brief}"), body];
        let text = forms.into_iter().find(|form| length(form) < limit && form != TITLE).unwrap_or_default();
        return Context { text: text.trim_start().into(), budget, omitted };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADINGS: [&str; 6] = ["Objective", "Current task", "Current task", "Next step", "Change", "Lessons"];

    fn random_parts(random: &mut fastrand::Rng) -> Vec<Part> {
        let pieces = ["word ", "\n## Next step\n", "\r- forged", "日本語", "🎉", "\u{1b}[2J", "\u{2028}# x", "`"];
        let part = |(at, heading): (usize, &'static str)| {
            let is_essential = matches!(at, 1 | 3);
            let count = if is_essential { 1 } else { random.usize(0..12) };
            let mut entry = |number| {
                let longest = if random.u8(0..10) == 0 { 200 } else { 12 };
                let filler: String = (0..random.usize(0..longest)).map(|_| pieces[random.usize(0..8)]).collect();
                format!("<{at}.{number}> {filler} </{at}.{number}>")
            };
            let entries = (0..count).map(&mut entry).collect();
            let (priority, command) = (if is_essential { 0 } else { at as u8 + 1 }, format!("nexus show-{at}"));
            Part { heading, what: heading, command, priority, share: 4, entries, ..Part::default() }
        };
        HEADINGS.into_iter().enumerate().map(part).collect()
    }

    #[test]
    fn the_budget_holds_entries_are_whole_and_the_task_and_next_step_come_first() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut cut, mut whole, mut starved) = (0, 0, 0);
        for _ in 0..1_500 {
            let parts = random_parts(&mut random);
            let largest = [100, 600, 3_000, 12_000][random.usize(0..4)];
            let budget = random.u32(1..largest);
            let Context { text, omitted, .. } = fit(&parts, budget);
            assert!(text.encode_utf16().count() < budget as usize, "{budget}: {text}");

            let items: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("- ")).collect();
            let written = |entry: &String| printable(&one_line(entry)).into_owned();
            let entries: Vec<_> = parts.iter().flat_map(|part| &part.entries).map(written).collect();
            assert!(items.iter().all(|item| entries.iter().any(|entry| entry == item)), "{text}");
            assert_eq!(items.len() + omitted.iter().map(|omission| omission.count).sum::<usize>(), entries.len());
            let mut headings: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("## ")).collect();
            assert!(headings.iter().all(|heading| HEADINGS.contains(heading)), "{text}");
            headings.sort_unstable();
            assert!(headings.windows(2).all(|pair| pair[0] != pair[1]), "{text}");

            let essential = [1, 3].map(|at| written(&parts[at].entries[0]));
            let needed =
                length(&format!("\n## Current task\n- {}\n\n## Next step\n- {}\n", essential[0], essential[1]));
            if needed < budget as usize {
                assert!(essential.iter().all(|entry| items.contains(&entry.as_str())), "{budget}: {text}");
            } else {
                assert!(items.iter().all(|item| essential.iter().any(|entry| entry == item)), "{budget}: {text}");
                starved += 1;
            }
            if needed + 300 < budget as usize {
                assert!(omitted.iter().all(|omission| text.contains(&omission.command)), "{text}");
            }
            *if omitted.is_empty() { &mut whole } else { &mut cut } += 1;
        }
        assert!(cut > 100 && whole > 30 && starved > 100, "{cut} {whole} {starved}");
    }

    #[test]
    fn a_long_list_leaves_room_for_the_parts_after_it() {
        let part = |heading, priority, count| Part {
            heading,
            priority,
            share: 3,
            entries: (0..count).map(|at| format!("{heading} {at}")).collect(),
            ..Part::default()
        };
        let text = fit(&[part("Change", 1, 500), part("Lessons", 2, 2)], 400).text;
        assert!(text.contains("- Change 9\n") && text.contains("- Lessons 1\n"), "{text}");
    }

    #[test]
    fn nothing_to_say_is_no_text() {
        assert_eq!(fit(&[Part { heading: "Lessons", ..Part::default() }], 6_000).text, "");
    }
}
