//! Reads PLAN.md and the task files beside it.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::labels::{
    expected_value, field_of, is_a_stamp, is_reconcile_stamp, is_stop_condition, is_tests_label, label,
};
use super::{Mark, Plan, Task, Triage, baseline, finding, status, without_zeros};
use crate::citation::Citation;
use crate::markdown::{self, Block, Kind};
use crate::templates::NO_MARKUP;
use crate::text::{plain, slug, spliced};

/// These markers enclose the part of a task file that was copied from the plan. That part is not read back.
pub const BRIEF_BEGIN: &str = "<!-- nexus:begin";
pub const BRIEF_END: &str = "<!-- nexus:end -->";

pub(super) fn blocks(source: &str) -> Vec<Block> {
    // A line that starts with a lower-case `stop when` is the rest of a wrapped sentence, not a STOP condition.
    let starts_line = |line: &str| {
        is_a_stamp(line)
            || expected_value(line).is_some()
            || is_stop_condition(line) && !line.starts_with('s')
            || is_tests_label(line)
            || line.contains(':') && baseline::is_label(line)
    };
    markdown::blocks(source, |line| {
        field_of(line).is_some_and(|(_, length)| line[..length].contains([':', '*'])) || starts_line(line)
    })
}

/// Parses a heading such as `Task 3.2 ✅ — Title (slug: s)` into the task that it starts.
pub(super) fn task_of(kind: &str, heading: &Block, file: &str) -> Option<Task> {
    let form = pattern!(
        r"(?i-u)^((?u:[^A-Za-z])*?(?:\[x\](?u:[^A-Za-z])*?)?)(task|phase)[ _#-]*([0-9]+(?:\.[0-9]+)*[a-z]?)(?:\b|_)((?u:.)*)$"
    );
    let parts = form
        .captures(&heading.text)
        .filter(|parts| heading.heading_level().is_some() && parts[2].eq_ignore_ascii_case(kind))?;
    let stated_slug = pattern!(r"(?i-u)\(slug:((?u:[^)])*)\)");
    let title = stated_slug.replace(&parts[4], "");
    let ticks: Vec<_> = status::ticks(&title).map(|tick| (tick, String::new())).collect();
    let is_done = !ticks.is_empty() || status::ticks(&parts[1]).next().is_some() || parts[1].contains("~~");
    let title = spliced(&title, ticks);
    let title = title
        .trim_start_matches([' ', ':', '：', '.', '—', '–', '-', '*', '`'])
        .trim_end_matches([' ', '*', '~', '—', '–', '-']);
    let title = title
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'))
        .filter(|inner| !inner.contains(')'))
        .unwrap_or(title);
    let title = title.replace('`', "");
    let mut task = Task {
        id: format!("{kind}-{}", without_zeros(&parts[3]).to_lowercase()),
        slug: slug(stated_slug.captures(&parts[4]).as_ref().map_or(&title, |stated| &stated[1])),
        title,
        file: file.into(),
        line: heading.line,
        mark: if is_done { Mark::Done } else { Mark::Open },
        ..Task::default()
    };
    (task.places.heading_end, task.places.is_in_list) = (heading.heading_end, heading.depth > 0);
    Some(task)
}

/// Replaces the part of a task file between its markers with spaces, so that the rest keeps its positions.
fn without_copied_part(source: &str) -> Option<String> {
    let start = source.find(BRIEF_BEGIN)?;
    let end = source[start..].rfind(BRIEF_END).map_or(source.len(), |at| start + at + BRIEF_END.len());
    let blanks = source[start..end].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    Some(spliced(source, vec![(start..end, blanks.collect())]))
}

impl Plan {
    /// Parses PLAN.md. Returns `None` for a text without task headings, which is not a plan that Nexus knows.
    pub fn parse(file: &str, source: &str) -> Option<Self> {
        let blocks = blocks(source);
        let mut plan = Self { file: file.into(), ..Self::default() };
        let (mut outside, mut at) = (Vec::new(), 0);
        let starts = |block: &Block| task_of("task", block, file);
        while let Some(block) = blocks.get(at) {
            at += 1;
            let Some(task) = starts(block) else {
                outside.push(block);
                continue;
            };
            let ends = |next: &Block| match next.heading_level() {
                Some(_) if starts(next).is_some() => true,
                level => level.is_some() && level <= block.heading_level(),
            };
            let body = &blocks[at..at + blocks[at..].iter().position(ends).unwrap_or(blocks.len() - at)];
            at += body.len();
            let fill = |task: &mut Task| {
                task.read_fields(body, file, source);
                task.settle_mark();
            };
            if !plan.add(task, fill) {
                break;
            }
        }
        plan.settle_dependencies();
        plan.read_frame(&outside, source);
        plan.read_stamps(&blocks, source);
        Some(plan).filter(|plan| !plan.tasks.is_empty())
    }

    /// Reads what can stand in any section: the plan's commit and branch, the last reconcile, and broken Markdown.
    pub(super) fn read_stamps(&mut self, blocks: &[Block], source: &str) {
        let header = &source[..self
            .tasks
            .first()
            .filter(|task| task.file == self.file)
            .map_or(source.len(), |task| task.places.heading_end)];
        let stamp = pattern!(
            r"(?i-u)(?:against commit|plan[_ ]commit|planned at)[ :*`]*(?:commit )?`?([0-9a-f]{7,64})\b`?(?: *\(`?([0-9a-f]{40,64})\b)?"
        );
        self.commit = stamp
            .captures(header)
            .and_then(|found| found.get(2).or(found.get(1)))
            .map(|digits| digits.as_str().to_lowercase());
        let branch = pattern!(r"(?i-u)against commit(?u:.)*? on branch `?((?u:[^ `\n])+)").captures(header);
        self.branch = branch.map(|found| found[1].into());
        self.reconciled = blocks.iter().rfind(|block| is_reconcile_stamp(&block.text)).map(|stamp| stamp.text.clone());
        for block in blocks {
            if matches!(block.kind, Kind::Fence { is_closed: false, .. }) {
                self.problems.push(finding(
                    &self.file,
                    block.line,
                    "this code fence is never closed, so it hides what follows",
                ));
            } else if block.heading_level().is_some()
                && pattern!(r"(?i-u)^task *(?:[a-z]\b|[ivx]+\b)? *:").is_match(&block.text)
            {
                self.problems.push(finding(&self.file, block.line, "this task has no number, and is not read"));
            } else if block.kind == Kind::Paragraph && block.text.starts_with("<<<<<<< ")
                || source[block.range.clone()].contains("\n<<<<<<< ")
            {
                self.problems.push(finding(&self.file, block.line, "git left a conflict here"));
            }
        }
    }

    /// Reads the blocks that are in no task.
    pub(super) fn read_frame(&mut self, blocks: &[&Block], source: &str) {
        self.read_baseline(blocks, source);
        let (mut section, mut columns) = (String::new(), Vec::new());
        for block in blocks.iter().filter(|block| !block.is_fence()) {
            let is_in = |names: &[&str]| names.iter().any(|name| section.starts_with(name));
            if let Some(level) = block.heading_level() {
                section = slug(block.text.trim_start_matches(|c: char| !c.is_alphabetic()));
                if level == 1 && self.name.is_empty() {
                    self.name = slug(&pattern!(r"(?i-u)^(?:implementation )?plan *(?::|(?u:[–—-]))|(?u:[ –—(-])+[0-9]{4}-[0-9]{2}-[0-9]{2}(?u:.)*$").replace_all(&block.text, ""));
                }
            } else if let Kind::Row { is_head, .. } = block.kind {
                let cells = block.cells(source);
                if is_head {
                    columns = cells.iter().map(|cell| slug(&cell.text)).collect();
                } else if is_in(&["finding", "triage"]) {
                    self.read_triage(block, &cells, &columns, source);
                }
            } else if is_in(&["non-goal", "out-of-scope"]) {
                self.non_goals.extend(Some(block.text.clone()).filter(|text| !text.is_empty()));
            } else if !self.read_tick(block) && !block.text.is_empty() {
                if is_in(&["goal", "objective", "target-outcome"]) {
                    self.goal = self.goal.take().or_else(|| Some(block.text.trim_start_matches(NO_MARKUP).into()));
                } else if is_in(&["context", "evidence", "problem"]) {
                    self.evidence.extend(
                        Citation::with_links(block, &self.file, source).into_iter().filter(Citation::is_precise),
                    );
                } else if let Some((_, length)) = label(&block.text).filter(|(name, _)| name == "goal") {
                    self.goal = Some(block.text[length..].into());
                }
            }
        }
        if self.name.is_empty() {
            self.name = "plan".into();
        }
    }

    /// Marks a task as done if the block is a ticked item such as `- [x] Task 2`, and returns whether it did.
    fn read_tick(&mut self, block: &Block) -> bool {
        let named = pattern!(r"(?i-u)^[*_`]*task[ _-]*([0-9]+(?:\.[0-9]+)*[a-z]?)\b").captures(&block.text);
        let task = named
            .filter(|_| block.checkbox.is_some_and(|(is_checked, _)| is_checked))
            .and_then(|found| self.position(&found[1]));
        task.filter(|&task| self.tasks[task].places.status.is_none())
            .map(|task| self.tasks[task].mark = Mark::Done)
            .is_some()
    }

    fn read_triage(&mut self, row: &Block, cells: &[Block], columns: &[String], source: &str) {
        let cell = |name: &str| cells.get(columns.iter().position(|column| column.starts_with(name))?);
        let Some(text) = cell("finding").or(cells.get(1)).filter(|cell| !cell.text.is_empty()) else { return };
        self.findings.push(Triage {
            id: plain(&cells[0].text).into(),
            finding: text.text.clone(),
            evidence: Citation::with_links(cell("evidence").unwrap_or(row), &self.file, source),
            is_retired: pattern!(r"(?i-u)fixed in `?[0-9a-f]{7}").is_match(&row.text),
            end: text.range.start + source[text.range.clone()].trim_end().len(),
        });
    }
}

impl Task {
    pub(super) fn settle_mark(&mut self) {
        let is_ticked = !self.criteria.is_empty() && self.criteria.iter().all(|criterion| criterion.checked);
        if is_ticked && self.places.status.is_none() {
            self.mark = Mark::Done;
        }
    }

    /// Adds the fields in the task's own file. Returns false if that file is about another task.
    pub fn read_file(&mut self, file: &str, source: &str) -> bool {
        let own_text = without_copied_part(source);
        let source = own_text.as_deref().unwrap_or(source);
        let blocks = blocks(source);
        let titled = blocks.first().and_then(|first| task_of("task", first, file));
        let shares_a_word = |title: &str| {
            let own = slug(&self.title) + "-" + &self.slug;
            slug(title).split('-').any(|word| word.len() > 2 && own.contains(word))
        };
        let is_other = |other: &Task| {
            !other.title.is_empty()
                && !self.title.is_empty()
                && other.title != self.title
                && !shares_a_word(&other.title)
        };
        if own_text.is_none() && titled.as_ref().is_some_and(is_other) {
            return false;
        }
        let mut more = Self { id: self.id.clone(), ..Self::default() };
        more.read_fields(&blocks, file, source);
        self.absorb(more);
        true
    }

    /// Merges the fields of a task file into the task. Lists of paths and commands are joined, and otherwise the plan
    /// wins.
    fn absorb(&mut self, more: Self) {
        fn fill<T>(own: &mut Vec<T>, more: Vec<T>) {
            if own.is_empty() {
                *own = more;
            }
        }
        fn join<T, K: Eq + Hash>(own: &mut Vec<T>, mut more: Vec<T>, key: impl Fn(&T) -> &K) {
            let known: FxHashSet<_> = own.iter().map(&key).collect();
            more.retain(|new| !known.contains(key(new)));
            own.append(&mut more);
        }
        let values = [
            (&mut self.goal, more.goal),
            (&mut self.effort, more.effort),
            (&mut self.confidence, more.confidence),
            (&mut self.risk, more.risk),
            (&mut self.branch, more.branch),
        ];
        for (own, more) in values {
            *own = own.take().or(more);
        }
        fill(&mut self.criteria, more.criteria);
        fill(&mut self.evidence, more.evidence);
        fill(&mut self.stop_conditions, more.stop_conditions);
        fill(&mut self.steps, more.steps);
        join(&mut self.depends_on, more.depends_on, |id| id);
        join(&mut self.gates, more.gates, |gate| gate.command.as_ref().unwrap_or(&gate.expected));
        join(&mut self.scope_remarks, more.scope_remarks, |remark| remark);
        for (own, more) in [
            (&mut self.scope, more.scope),
            (&mut self.out_of_scope, more.out_of_scope),
            (&mut self.callers, more.callers),
        ] {
            join(own, more, |path| &path.pattern);
        }
        self.has_unreadable_scope = (self.has_unreadable_scope || more.has_unreadable_scope) && self.scope.is_empty();
        self.citations.extend(more.citations);
        self.named_dependencies.extend(more.named_dependencies);
        self.warnings.extend(more.warnings);
    }
}
