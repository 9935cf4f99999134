//! Writes a task that `nexus task add` was given into a plan.

use nexus_api::render::markdown_code;
use nexus_api::workflow::NewTask;

use super::markdown::{Kind, blocks};
use super::plan::{Plan, Task};
use super::templates::paragraph;
use super::text::{appended, one_line, slug, spliced};

/// What the repository says about the places that a new task names.
pub struct RepositoryFacts<'s> {
    /// The commit that the evidence is about, if that is not the plan's.
    pub pin: Option<&'s str>,
    pub exists: &'s dyn Fn(&str) -> bool,
}

/// Formats the fields of a new task as a Markdown list.
pub fn fields(new: &NewTask, facts: &RepositoryFacts) -> String {
    let list = |label: &str, entries: Vec<String>| {
        format!("- {label}:\n{}", entries.iter().map(|entry| format!("  - {entry}\n")).collect::<String>())
    };
    let each = |entries: &[String], write: &dyn Fn(&str) -> String| {
        entries.iter().map(|entry| write(entry.trim())).collect::<Vec<_>>()
    };
    // A path may be typed in backticks, as the plan writes it.
    let each_path =
        |paths: &[String], write: &dyn Fn(&str) -> String| each(paths, &|path| write(path.trim_matches('`')));
    let pin = facts.pin.map(|commit| format!(" (at {commit})")).unwrap_or_default();
    let path = |path: &str| markdown_code(path) + if (facts.exists)(path) { "" } else { " (new)" };
    let dependencies = if new.depends_on.is_empty() { "none".into() } else { new.depends_on.join(", ") };
    [
        new.effort.as_ref().map(|effort| format!("- Effort: {}\n", one_line(effort))).unwrap_or_default(),
        format!("- Depends on: {dependencies}\n"),
        list("Evidence", each_path(&new.evidence, &|place| markdown_code(place) + &pin)),
        list("Scope", vec![format!("In: {}", each_path(&new.scope, &path).join(", ")).trim_end().into()]),
        list("Acceptance criteria", each(&new.criteria, &|criterion| format!("[ ] {}", paragraph(criterion)))),
        list("Verification gates", each(&new.gates, &markdown_code)),
        list("STOP conditions", each(&new.stop_conditions, &paragraph)),
    ]
    .concat()
}

impl Plan {
    /// Returns the range of the placeholder task, if it is the only task and is still as `nexus plan new` wrote it.
    fn untouched_placeholder(&self, source: &str) -> Option<std::ops::Range<usize>> {
        let (_, from_task) = include_str!("templates/PLAN.md").split_once("\n### ")?;
        let written = format!("### {}", from_task.split_once("\n## ")?.0);
        let start = source.find(&written).filter(|_| self.tasks.len() == 1)?;
        Some(start..start + written.len())
    }

    pub fn next_number(&self, source: &str) -> u64 {
        if self.untouched_placeholder(source).is_some() {
            return 1;
        }
        let number = |task: &Task| task.number().split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok();
        self.tasks.iter().filter_map(number).max().unwrap_or(0).saturating_add(1)
    }

    /// Adds a task after the last one in the text of PLAN.md. The plan must have been read from `source`.
    pub fn with_task(&self, source: &str, title: &str, fields: &str) -> String {
        let task = |level: usize| {
            format!("{} Task {}: {}\n{fields}", "#".repeat(level), self.next_number(source), one_line(title))
        };
        if let Some(placeholder) = self.untouched_placeholder(source) {
            return spliced(source, vec![(placeholder, task(3))]);
        }
        let blocks = blocks(source, |_| false);
        let last_line = self.tasks.last().map_or(0, |task| task.line);
        let mut headings = blocks
            .iter()
            .filter(|block| block.line >= last_line)
            .filter_map(|block| Some((block, block.heading_level()?)));
        let level = headings.next().map_or(3, |(_, level)| level);
        let Some((next, _)) = headings.find(|(_, other)| *other <= level) else {
            return appended(source, task(level).trim_end());
        };
        let start = source[..next.range.start].rfind('\n').map_or(0, |end| end + 1);
        format!("{}\n{}", appended(&source[..start], task(level).trim_end()), &source[start..])
    }
}

/// Renders the file of a new phase.
pub fn phase_file(plan: &Plan, number: u64, title: &str, fields: &str) -> String {
    let front = format!("type: planning\nentity: phase\nplan: \"{}\"\nphase: {number}\nstatus: pending", plan.name);
    format!("---\n{front}\n---\n# Phase {number}: {}\n\n{fields}", one_line(title))
}

/// Adds a row for a new phase to the text of plan.md, if that has a table of phases.
pub fn with_phase_row(source: &str, number: u64, title: &str) -> String {
    let blocks = blocks(source, |_| false);
    let columns = |at: usize| blocks[at].cells(source).iter().map(|cell| slug(&cell.text)).collect::<Vec<_>>();
    let is_head = |&at: &usize| {
        matches!(blocks[at].kind, Kind::Row { is_head: true, .. }) && columns(at).starts_with(&["phase".into()])
    };
    let Some(head) = (0..blocks.len()).find(is_head) else { return source.into() };
    let rows = blocks[head + 1..].iter().take_while(|block| matches!(block.kind, Kind::Row { is_head: false, .. }));
    let Some(last) = rows.last() else { return source.into() };
    let cell = |(at, column): (usize, &String)| match column.as_str() {
        "phase" => number.to_string(),
        "status" => "pending".into(),
        "detail" => format!("[phase {number}](phases/phase-{number}.md)"),
        _ if at == 1 => one_line(title).replace('|', "\\|"),
        _ => String::new(),
    };
    let end = source[last.range.start..].find('\n').map_or(source.len(), |length| last.range.start + length);
    let cells: Vec<_> = columns(head).iter().enumerate().map(cell).collect();
    spliced(source, vec![(end..end, format!("\n| {} |", cells.join(" | ")))])
}

/// Whether a task was parsed as it was given. It is not if Markdown or the plan's parser took some text for structure.
pub fn reads_back(new: &NewTask, task: &Task) -> bool {
    let commands = task.gates.iter().map(|gate| gate.command.as_deref());
    commands.eq(new.gates.iter().map(|command| Some(command.trim())))
        && task.mark == super::plan::Mark::Open
        && (task.scope.len(), task.criteria.len()) == (new.scope.len(), new.criteria.len())
}
