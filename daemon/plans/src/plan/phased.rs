//! Reads and edits a plan in the layout `plans/NAME/`, in which each phase is a task.

use super::read::{blocks, task_of};
use super::{Mark, Plan, Task, finding, without_zeros};
use crate::markdown::{Block, Kind, front_matter, front_value, split_at_fence};
use crate::records::Files;
use crate::text::{appended, plain, slug, spliced};

pub const PHASED: &str = "plans";

/// Returns the status in a plan.md, or `None` if the file is not the main file of a phased plan.
pub fn phased_status(source: &str, has_phases: bool) -> Option<String> {
    let is_plan =
        has_phases || front_value(source, "entity").is_some_and(|(entity, _)| entity.eq_ignore_ascii_case("plan"));
    is_plan.then(|| front_value(source, "status").map_or("active".into(), |(status, _)| status.to_lowercase()))
}

pub fn with_phased_status(source: &str, status: &str, today: &str) -> String {
    let splices = [("status", status), ("updated", today)]
        .map(|(key, value)| Some((front_value(source, key)?.1, value.to_owned())));
    match splices[0] {
        None if front_matter(source) == 0 => format!("---\nstatus: {status}\n---\n{source}"),
        None => source.replacen('\n', &format!("\nstatus: {status}\n"), 1),
        Some(_) => spliced(source, splices.into_iter().flatten().collect()),
    }
}

/// Returns the number, the title cell and the status cell of each row in the table of phases.
fn phase_rows(blocks: &[Block], source: &str) -> Vec<(String, Block, Option<Block>)> {
    let (mut columns, mut rows) = (Vec::new(), Vec::new());
    for block in blocks {
        let cells = block.cells(source);
        match block.kind {
            Kind::Row { is_head: true, .. } => columns = cells.iter().map(|cell| slug(&cell.text)).collect(),
            Kind::Row { .. } if columns.first().is_some_and(|first| first == "phase") && cells.len() > 1 => {
                let status = columns.iter().position(|column| column == "status").and_then(|at| cells.get(at));
                let number = pattern!(r"[0-9]+(?:\.[0-9]+)*").find(&cells[0].text);
                rows.extend(
                    number.map(|number| (without_zeros(number.as_str()).to_owned(), cells[1].clone(), status.cloned())),
                );
            }
            _ => {}
        }
    }
    rows
}

fn parse_phase(number: &str, file: &str, source: &str) -> Task {
    let blocks = blocks(source);
    let titled = blocks.first().and_then(|first| task_of("phase", first, file));
    let mut task = Task { id: format!("phase-{number}"), file: file.into(), line: 1, ..titled.unwrap_or_default() };
    task.read_fields(&blocks, file, source);
    if let Some((status, range)) = front_value(source, "status") {
        (task.mark, task.places.status) = (Mark::of(status), Some(range));
    }
    task.settle_mark();
    task
}

impl Plan {
    pub fn read_phased(files: &mut impl Files, name: &str) -> Option<Self> {
        let folder = format!("{PHASED}/{name}");
        let file = format!("{folder}/plan.md");
        let source = files.read(&file)?;
        let blocks = blocks(&source);
        let mut plan = Self { name: name.into(), file, ..Self::default() };
        plan.read_frame(&blocks.iter().collect::<Vec<_>>(), &source);
        plan.read_stamps(&blocks, &source);
        for name in files.list(&format!("{folder}/phases")) {
            let Some(parts) = pattern!(r"(?i-u)^phase-([0-9]+(?:\.[0-9]+)*)(?:-(?u:.)*)?\.md$").captures(&name) else {
                continue;
            };
            let file = format!("{folder}/phases/{name}");
            let Some(text) = files.read(&file) else { continue };
            let task = parse_phase(without_zeros(&parts[1]), &file, &text);
            let implementation = format!("{folder}/implementation/phase-{}-impl.md", &parts[1]);
            let fill =
                |task: &mut Task| _ = files.read(&implementation).map(|text| task.read_file(&implementation, &text));
            if !plan.add(task, fill) {
                break;
            }
        }
        for (number, title, status) in phase_rows(&blocks, &source) {
            if plan.positions.contains_key(&number) {
                continue;
            }
            let (mark, line, title) =
                (status.map_or(Mark::Open, |cell| Mark::of(&cell.text)), title.line, plain(&title.text));
            let (id, file) = (format!("phase-{number}"), plan.file.clone());
            if !plan
                .add(Task { id, slug: slug(title), title: title.into(), file, line, mark, ..Task::default() }, |_| {})
            {
                break;
            }
            plan.problems.push(finding(&plan.file, line, format!("phase {number} has no file in {folder}/phases")));
        }
        plan.tasks.sort_by_cached_key(|task| {
            task.number().split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u64>>()
        });
        // Phases always run in order. Each depends on the one before it, and never on a later one.
        plan.positions.clear();
        let mut previous = None;
        for (at, task) in plan.tasks.iter_mut().enumerate() {
            task.depends_on.retain(|id| plan.positions.contains_key(id.trim_start_matches("phase-")));
            task.depends_on.extend(previous.replace(task.id.clone()).filter(|id| !task.depends_on.contains(id)));
            plan.positions.insert(task.number().into(), at);
        }
        plan.folder = Some(folder);
        Some(plan)
    }
}

pub type Edit = Box<dyn Fn(&str) -> String>;

/// Returns the edits that give a phase a new status in the plan, in the phase's file and in the todo list.
pub fn phased_edits(plan: &Plan, task: &Task, status: &'static str, today: &str) -> Vec<(String, Edit)> {
    let mut edits: Vec<(String, Edit)> = Vec::new();
    let entry = format!("- Phase {}: {}", task.number(), status.replace('_', " "));
    let (number, day, logged) = (task.number().to_owned(), today.to_owned(), entry.clone());
    let head = move |source: &str| {
        let row = phase_rows(&blocks(source), source).into_iter().find(|row| row.0 == number);
        // A row that ends early has no status cell to write in.
        let cell = row.and_then(|row| row.2).filter(|cell| source[..cell.range.start].ends_with('|'));
        let source = spliced(source, Vec::from_iter(cell.map(|cell| (cell.range, format!(" {status} ")))));
        with_changelog(&with_phased_status(&source, "active", &day), &logged, &day)
    };
    edits.push((plan.file.clone(), Box::new(head)));
    if task.file != plan.file {
        let day = today.to_owned();
        let phase = move |source: &str| {
            let source = with_phased_status(source, status, &day);
            parse_phase("", "", &source).marked(&source, status, Mark::of(status))
        };
        edits.push((task.file.clone(), Box::new(phase)));
    }
    let (task, day) = (task.clone(), today.to_owned());
    let todo = move |source: &str| with_changelog(&with_todo(source, &task, status, &day), &entry, &day);
    edits.extend(plan.folder.as_ref().map(|folder| (format!("{folder}/todo.md"), Box::new(todo) as Edit)));
    edits
}

fn with_changelog(source: &str, entry: &str, today: &str) -> String {
    let last_heading =
        |level: &str| source.lines().rfind(|line| line.starts_with(level)).unwrap_or_default().to_lowercase();
    match (last_heading("## ").contains("changelog"), last_heading("### ").contains(today)) {
        _ if source.trim_end().ends_with(entry) => source.into(),
        (true, true) => format!("{}\n{entry}\n", source.trim_end()),
        (true, false) => appended(source, &format!("### {today}\n{entry}")),
        (false, _) => appended(source, &format!("## Changelog\n\n### {today}\n{entry}")),
    }
}

/// Updates the todo list. A phase that starts becomes active and its steps are listed, and at its end they are ticked.
fn with_todo(source: &str, task: &Task, status: &str, today: &str) -> String {
    let blocks = blocks(source);
    let active = blocks
        .iter()
        .position(|block| block.heading_level().is_some() && slug(&block.text).starts_with("active-phase"));
    let is_active = active.is_some_and(|at| {
        pattern!(r"[0-9][0-9.]*").find(&blocks[at].text).is_some_and(|number| number.as_str() == task.number())
    });
    let line_start = |block: &Block| source[..block.range.start].rfind('\n').map_or(0, |at| at + 1);
    match (active, status) {
        (Some(at), "completed") if is_active => {
            let section =
                blocks[at + 1..].iter().take_while(|block| block.heading_level().is_none_or(|level| level > 2));
            let open = section.filter(|block| {
                block.checkbox.is_some_and(|(is_checked, _)| !is_checked)
                    && !source[block.range.clone()].contains("blocked:")
            });
            spliced(source, open.filter_map(|block| block.checkbox).map(|(_, at)| (at..at + 1, "x".into())).collect())
        }
        (_, "in_progress") if !is_active => {
            let mut items: Vec<_> = task.steps.iter().filter(|step| split_at_fence(step).is_none()).collect();
            if items.is_empty() {
                items.extend(task.criteria.iter().map(|criterion| &criterion.text));
            }
            let items: String = items.iter().map(|item| format!("- [ ] {item} <!-- added: {today} -->\n")).collect();
            let section = format!("## Active Phase: {} - {}\n\n### Pending\n{items}", task.number(), task.title);
            let Some(heading) = active.map(|at| &blocks[at]) else { return appended(source, section.trim_end()) };
            let earlier = pattern!(r"(?i-u)active +").replace(&heading.text, "");
            spliced(source, vec![(line_start(heading)..heading.range.end, format!("{section}\n## {earlier}"))])
        }
        _ => source.into(),
    }
}
