//! The model of a plan, which is the same for both layouts of its files.

mod baseline;
mod dependencies;
mod edit;
mod fields;
mod gates;
mod labels;
mod nesting;
mod phased;
mod read;
mod status;

use nexus_api::Finding;
use nexus_api::workflow::{BaselineCommand, Criterion, Gate};
pub use nexus_files::{PLANS, TASKS};
use rustc_hash::FxHashMap;

pub use self::edit::{with_finding_retired, with_mark};
pub use self::phased::{Edit, PHASED, phased_edits, phased_status, with_phased_status};
pub use self::read::{BRIEF_BEGIN, BRIEF_END};
use super::citation::Citation;
use super::scope::ScopePath;

pub const PLAN_FILE: &str = ".opencode/plans/PLAN.md";

const MAX_TASKS: usize = 1_000;

#[derive(Clone, Default)]
pub struct Plan {
    /// The plan's name, which is safe to use as a file name.
    pub name: String,
    pub file: String,
    /// The folder of a phased plan.
    pub folder: Option<String>,
    pub goal: Option<String>,
    pub non_goals: Vec<String>,
    /// The commit that the plan was written against, as the plan spells it.
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub baseline: Vec<(BaselineCommand, u32)>,
    /// The baseline's items that are more than a command, and so are left to a reviewer.
    manual_baseline: Vec<Gate>,
    /// Whether the plan states its own baseline, even if only that there is none.
    states_baseline: bool,
    pub evidence: Vec<Citation>,
    pub findings: Vec<Triage>,
    pub tasks: Vec<Task>,
    /// The last line that a reconcile appended to the plan.
    pub reconciled: Option<String>,
    pub problems: Vec<Finding>,
    /// The warnings about items that look like baseline commands but are not run.
    pub warnings: Vec<Finding>,
    /// The position of each task, by its number.
    positions: FxHashMap<String, usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    /// The id, such as `task-3.2` or `phase-1`.
    pub id: String,
    pub title: String,
    pub slug: String,
    pub file: String,
    pub line: u32,
    pub mark: Mark,
    pub goal: Option<String>,
    pub effort: Option<String>,
    pub confidence: Option<String>,
    pub risk: Option<String>,
    pub branch: Option<String>,
    pub depends_on: Vec<String>,
    /// The entries of the evidence, as they are written. A code fence is one entry of several lines.
    pub evidence: Vec<String>,
    /// The citations in the evidence and the STOP conditions.
    pub citations: Vec<Citation>,
    pub scope: Vec<ScopePath>,
    pub out_of_scope: Vec<ScopePath>,
    /// The entries of the scope that say more than their paths, each whole and with its label.
    pub scope_remarks: Vec<String>,
    /// Whether `In` has text but no path that can be read. No file is then inside the scope.
    pub has_unreadable_scope: bool,
    pub callers: Vec<ScopePath>,
    pub criteria: Vec<Criterion>,
    pub gates: Vec<Gate>,
    pub stop_conditions: Vec<String>,
    /// The implementation steps. A code fence is one entry of several lines.
    pub steps: Vec<String>,
    /// The warnings about text that seems meant for Nexus but is not read.
    pub warnings: Vec<Finding>,
    /// The dependencies that are given by name. They become ids once all tasks have been read.
    named_dependencies: Vec<dependencies::Named>,
    places: fields::Places,
}

/// The status that the plan's text gives a task.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mark {
    #[default]
    Open,
    Done,
    /// The task was done, but its work has since been lost.
    Reopened,
    Retired,
}

#[derive(Clone, Debug)]
pub struct Triage {
    pub id: String,
    pub finding: String,
    pub evidence: Vec<Citation>,
    pub is_retired: bool,
    /// Where the text of the finding ends.
    end: usize,
}

impl Plan {
    /// Finds a task by its number, id or slug.
    pub fn position(&self, input: &str) -> Option<usize> {
        let input = input.trim().to_lowercase();
        let number =
            input.trim_start_matches("task").trim_start_matches("phase").trim_start_matches(['-', ' ', '_', '#']);
        let by_number = self.positions.get(without_zeros(number)).copied();
        by_number.or_else(|| self.tasks.iter().position(|task| task.slug == input))
    }

    /// Returns the positions of the tasks that one depends on. Unknown tasks are left out.
    pub fn dependencies(&self, task: usize) -> impl Iterator<Item = usize> {
        self.tasks[task].depends_on.iter().filter_map(|id| self.position_of_id(id))
    }

    pub(super) fn position_of_id(&self, id: &str) -> Option<usize> {
        self.positions.get(id.split_once('-')?.1).copied()
    }

    /// Adds a task unless its id is taken, and lets `fill` read the rest of it. Returns false if the plan is full.
    fn add(&mut self, mut task: Task, fill: impl FnOnce(&mut Task)) -> bool {
        let has_room = self.tasks.len() < MAX_TASKS;
        let fault = match self.position_of_id(&task.id).map(|at| &self.tasks[at]) {
            _ if !has_room => format!("a plan has at most {MAX_TASKS} tasks; the rest is not read"),
            Some(first) if first.file == task.file => {
                format!("{} is already at line {}; this one is not read", task.id, first.line)
            }
            Some(first) => format!("{} is already in {}; this one is not read", task.id, first.file),
            None => {
                fill(&mut task);
                self.positions.insert(task.number().into(), self.tasks.len());
                self.tasks.push(task);
                return true;
            }
        };
        self.problems.push(finding(&task.file, task.line, fault));
        has_room
    }

    /// Returns the gates of the baseline, or `None` if the plan leaves the baseline to be detected.
    pub fn baseline_gates(&self) -> Option<Vec<Gate>> {
        let gate = |(baseline, line): &(BaselineCommand, u32)| Gate {
            file: self.file.clone(),
            line: *line,
            ..baseline_gate(baseline)
        };
        self.states_baseline.then(|| self.baseline.iter().map(gate).chain(self.manual_baseline.clone()).collect())
    }
}

pub fn baseline_gate(baseline: &BaselineCommand) -> Gate {
    Gate { command: Some(baseline.command.clone()), expected: "exit 0".into(), ..Gate::default() }
}

impl Task {
    pub fn number(&self) -> &str {
        self.id.split_once('-').map_or(&self.id, |(_, number)| number)
    }

    pub fn usual_branch(&self) -> String {
        self.branch.clone().unwrap_or_else(|| format!("feature/{}-{}", self.id, self.slug).trim_end_matches('-').into())
    }

    /// Whether the task still has the title that `nexus plan new` gave it.
    pub fn is_placeholder(&self) -> bool {
        self.title == super::templates::PLACEHOLDER_TITLE
    }

    pub fn brief_file(&self) -> String {
        format!("{TASKS}/{}.md", self.id)
    }
}

pub(super) fn without_zeros(number: &str) -> &str {
    let rest = number.trim_start_matches('0');
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        rest
    } else {
        &number[(number.len() - rest.len()).saturating_sub(1)..]
    }
}

pub fn finding(file: &str, line: u32, message: impl ToString) -> Finding {
    Finding { file: file.into(), line, message: message.to_string() }
}
