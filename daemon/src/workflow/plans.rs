//! Questions about a plan as a whole.

use std::collections::BTreeSet;

use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_api::{DiffQuery, Level, TargetQuery};
use nexus_graph::testing::Role;
use nexus_workspace::files::KNOWLEDGE;
use nexus_workspace::workflow::handoff::Handoff;
use nexus_workspace::workflow::plan::{Task, Triage, finding};
use nexus_workspace::workflow::progress::Standing;
use nexus_workspace::workflow::scope::{Placing, ScopePath, patterns};
use nexus_workspace::workflow::waves::Footprint;

use super::board::Board;
use super::some_of;
use crate::Result;
use crate::tree::WorkTree;

pub fn blast_file(task: &Task, extension: &str) -> String {
    format!("{KNOWLEDGE}/blast/task-{}.{extension}", task.id.trim_start_matches("task-"))
}

/// The blast radius of some files, in short.
#[derive(Clone)]
pub struct Blast {
    pub level: Level,
    pub line: String,
    /// The code that uses them directly.
    pub users: Vec<String>,
    /// The report, if one was written.
    pub file: String,
}

impl WorkTree {
    fn files_in(&self, scope: &[ScopePath]) -> Vec<String> {
        let selected: BTreeSet<_> = scope.iter().flat_map(|entry| entry.select_in(&self.graph)).collect();
        selected.into_iter().map(str::to_owned).collect()
    }

    /// The files that exist and that a task may change.
    pub(super) fn scope_files(&self, task: &Task) -> Vec<String> {
        let mut files = self.files_in(&task.scope);
        files.retain(|file| task.placing(file, |_| false) == Placing::Inside);
        files
    }

    fn targets(&self, files: &[String]) -> Option<TargetQuery> {
        let present = files.iter().filter(|file| self.graph.find(file).is_some());
        let target: Vec<_> = present.map(|file| self.root.join(file).display().to_string()).collect();
        (!target.is_empty()).then(|| TargetQuery { target, ..TargetQuery::default() })
    }

    pub(super) fn blast_of(&mut self, files: &[String]) -> Option<Blast> {
        let key = (files.to_vec(), self.default_scope().ok()?.depth);
        if let Some(known) = self.derived().blasts.get(&key) {
            return known.clone();
        }
        let blast = self.measure_blast(files);
        self.derived().blasts.entry(key).or_insert(blast).clone()
    }

    fn measure_blast(&mut self, files: &[String]) -> Option<Blast> {
        let outcome = self.outcome(&self.targets(files)?, &DiffQuery::default()).ok()?;
        let (reach, level) = (&outcome.radius.reach, crate::blast::level(outcome.verdict.level));
        let direct = reach
            .impacts
            .iter()
            .filter(|it| it.depth == 1 && it.role == Role::Code && outcome.files.binary_search(&it.file).is_err());
        let users: Vec<_> = direct.map(|it| it.file.to_string()).collect();
        let line =
            format!("{}, score {}, {}", level.as_str(), reach.tally().score, counted(users.len(), "direct caller"));
        Some(Blast { level, line, users, file: String::new() })
    }

    pub(super) fn write_blast(&mut self, task: &Task) -> Result<Option<Blast>> {
        let files = self.scope_files(task);
        let Some((targets, blast)) = self.targets(&files).zip(self.blast_of(&files)) else { return Ok(None) };
        let (_, written) = self.write_task_report(&task.id, &targets, &DiffQuery::default())?;
        Ok(Some(Blast { file: written.files.into_iter().next().unwrap_or_default(), ..blast }))
    }

    pub fn plan_report(&mut self, task: Option<&str>) -> Result<PlanReport> {
        let board = self.board()?;
        let (plan, records) = (board.plan(), &board.records);
        let tasks =
            task.map_or_else(|| Ok(board.tasks_that(|_| true)), |typed| board.named(typed).map(|task| vec![task]))?;
        let row = |it: &Triage| TriageRow {
            id: it.id.clone(),
            finding: it.finding.clone(),
            evidence: it.evidence.iter().flat_map(|citation| citation.spellings()).collect(),
            retired: it.is_retired,
        };
        Ok(PlanReport {
            name: plan.name.clone(),
            file: plan.file.clone(),
            phased: plan.folder.is_some(),
            goal: plan.goal.clone(),
            non_goals: plan.non_goals.clone(),
            commit: plan.commit.clone(),
            base: Some(board.base.name.clone()).filter(|_| !board.base.versions.is_empty()),
            branch_policy: records.policy,
            execution_mode: records.mode,
            baseline: plan.baseline.iter().map(|(command, _)| command.clone()).collect(),
            tasks: tasks.into_iter().map(|task| board.task_report(task)).collect(),
            findings: plan.findings.iter().map(row).collect(),
            problems: plan.problems.clone(),
        })
    }

    pub(super) fn lint_plan(&mut self) -> Result<PlanLint> {
        let board = self.board()?;
        let mut lint = board.plan().lint(&self.root.to_string_lossy(), |task| board.standings[task].status.is_open());
        let drift = self.git.is_ok().then(|| self.drift(&board)).transpose()?;
        for anchor in
            drift.iter().flat_map(|drift| &drift.anchors).filter(|it| !it.own && it.state > AnchorState::Moved)
        {
            let list = if anchor.state == AnchorState::Gone { &mut lint.problems } else { &mut lint.warnings };
            list.push(finding(
                &anchor.cited_in.path,
                anchor.cited_in.line.unwrap_or(1),
                format!("the evidence {}", anchor.story()),
            ));
        }
        let to_come: Vec<_> = board.plan().tasks.iter().flat_map(|task| &task.scope).filter(|it| it.is_new).collect();
        for task in board.tasks_that(TaskStatus::is_open).into_iter().map(|task| board.task(task)) {
            let mut warn =
                |message: String| lint.warnings.push(finding(&task.file, task.line, format!("{} {message}", task.id)));
            let is_absent = |it: &&ScopePath| {
                to_come.iter().all(|new| !new.matches(&it.pattern))
                    && self.files_in(std::slice::from_ref(it)).is_empty()
            };
            for absent in task.scope.iter().filter(is_absent) {
                warn(format!(
                    "has {} in its scope, which does not exist; write (new) after it if the task creates it",
                    absent.pattern
                ));
            }
            let named = self.files_in(&[&task.callers[..], &task.out_of_scope].concat());
            let mut callers = self.blast_of(&self.scope_files(task)).map(|blast| blast.users).unwrap_or_default();
            callers.retain(|caller| named.binary_search(caller).is_err());
            if !callers.is_empty() {
                warn(format!(
                    "has {} outside its scope and its related callers: {}",
                    counted(callers.len(), "caller"),
                    some_of(&callers)
                ));
            }
        }
        for list in [&mut lint.problems, &mut lint.warnings] {
            list.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        }
        Ok(lint)
    }

    pub(super) fn waves(&mut self) -> Result<Waves> {
        let board = self.board()?;
        let footprint = |(task, standing): (&Task, &Standing)| {
            let files = standing.status.is_open().then(|| self.scope_files(task))?;
            let users = self.blast_of(&files).into_iter().flat_map(|blast| blast.users).collect();
            // A file that is yet to be made is shared with any task whose scope would hold it.
            let named = board.plan().tasks.iter().flat_map(|other| patterns(&other.scope));
            let named = named.filter(|path| task.scope.iter().any(|it| it.pattern == *path || it.matches(path)));
            Some(Footprint { files: files.into_iter().chain(named).collect(), users })
        };
        Ok(board.plan().waves(&board.plan().tasks.iter().zip(&board.standings).map(footprint).collect::<Vec<_>>()))
    }
}

impl Board {
    fn task_report(&self, at: usize) -> TaskReport {
        let (task, standing) = (self.task(at), &self.standings[at]);
        let summary = |it: &Handoff| HandoffSummary {
            role: it.role,
            file: it.file.clone(),
            result: it.result,
            remarks: it.remarks(),
        };
        TaskReport {
            id: task.id.clone(),
            title: task.title.clone(),
            slug: task.slug.clone(),
            status: standing.status,
            branch: standing.branch.clone(),
            disposition: standing.disposition,
            file: task.file.clone(),
            line: task.line,
            effort: task.effort.clone(),
            confidence: task.confidence.clone(),
            risk: task.risk.clone(),
            depends_on: task.depends_on.clone(),
            evidence: task.evidence.clone(),
            scope: patterns(&task.scope),
            out_of_scope: patterns(&task.out_of_scope),
            related_callers: patterns(&task.callers),
            criteria: task.criteria.clone(),
            gates: task.gates.clone(),
            stop_conditions: task.stop_conditions.clone(),
            steps: task.steps.clone(),
            failed_reviews: self.records.entry(at).map_or(0, |entry| entry.failed_reviews),
            handoffs: self.records.handoffs[at].iter().map(summary).collect(),
        }
    }
}
