//! Answers questions about a plan as a whole.

use std::collections::BTreeSet;

use nexus_api::workflow::*;
use nexus_files::KNOWLEDGE;

use super::Planner;
use super::view::PlanView;
use crate::Result;
use crate::plan::{Task, Triage, finding};
use crate::progress::TaskState;
use crate::scope::{ScopeMatch, ScopePath, patterns};
use crate::waves::Footprint;

pub fn blast_file(task: &Task, extension: &str) -> String {
    format!("{KNOWLEDGE}/blast/task-{}.{extension}", task.id.trim_start_matches("task-"))
}

pub struct Blast {
    /// The code that uses the task's files directly.
    pub users: Vec<String>,
    /// The path of the blast report.
    pub file: String,
}

impl Planner<'_> {
    fn files_in(&self, scope: &[ScopePath]) -> Vec<String> {
        let selected: BTreeSet<_> = scope.iter().flat_map(|entry| entry.select_in(self.repo.graph())).collect();
        selected.into_iter().map(str::to_owned).collect()
    }

    /// Lists the existing files that a task may change.
    pub(super) fn scope_files(&self, task: &Task) -> Vec<String> {
        let mut files = self.files_in(&task.scope);
        files.retain(|file| task.scope_match(file, |_| false) == ScopeMatch::Inside);
        files
    }

    fn indexed(&self, files: &[String]) -> Vec<String> {
        files.iter().filter(|file| self.repo.graph().find(file).is_some()).cloned().collect()
    }

    /// Lists the code that uses some files directly.
    fn users_of(&mut self, files: &[String]) -> Vec<String> {
        if let Some(known) = self.derived().users.get(files) {
            return known.clone();
        }
        let indexed = self.indexed(files);
        let users = if indexed.is_empty() { Vec::new() } else { self.repo.direct_users(&indexed).unwrap_or_default() };
        self.derived().users.entry(files.into()).or_insert(users).clone()
    }

    pub(super) fn write_blast(&mut self, task: &Task) -> Result<Option<Blast>> {
        let files = self.scope_files(task);
        let indexed = self.indexed(&files);
        if indexed.is_empty() {
            return Ok(None);
        }
        let records_root = self.records_root();
        let file = self.repo.write_blast_report(&records_root, &task.id, &indexed)?;
        Ok(Some(Blast { file, users: self.users_of(&files) }))
    }

    pub fn plan_report(&mut self, task: Option<&str>) -> Result<PlanReport> {
        let view = self.view()?;
        let (plan, records) = (view.plan(), &view.records);
        let tasks =
            task.map_or_else(|| Ok(view.tasks_that(|_| true)), |input| view.named(input).map(|task| vec![task]))?;
        let row = |finding: &Triage| TriageRow {
            id: finding.id.clone(),
            finding: finding.finding.clone(),
            evidence: finding.evidence.iter().flat_map(|citation| citation.spellings()).collect(),
            retired: finding.is_retired,
        };
        Ok(PlanReport {
            name: plan.name.clone(),
            file: plan.file.clone(),
            phased: plan.folder.is_some(),
            goal: plan.goal.clone(),
            non_goals: plan.non_goals.clone(),
            commit: plan.commit.clone(),
            base: Some(view.base.name.clone()).filter(|_| !view.base.versions.is_empty()),
            branch_policy: records.policy,
            execution_mode: records.mode,
            baseline: plan.baseline.iter().map(|(command, _)| command.clone()).collect(),
            tasks: tasks.into_iter().map(|task| self.task_report(&view, task)).collect(),
            findings: plan.findings.iter().map(row).collect(),
            problems: plan.problems.clone(),
        })
    }

    pub fn lint_plan(&mut self) -> Result<PlanLint> {
        let view = self.view()?;
        let mut lint =
            view.plan().lint(&self.repo.root().to_string_lossy(), |task| view.task_states[task].status.is_open());
        let drift = self.repo.git().is_ok().then(|| self.drift(&view)).transpose()?;
        for anchor in drift
            .iter()
            .flat_map(|drift| &drift.anchors)
            .filter(|anchor| !anchor.own && anchor.state > AnchorState::Moved)
        {
            let list = if anchor.state == AnchorState::Gone { &mut lint.problems } else { &mut lint.warnings };
            list.push(finding(
                &anchor.cited_in.path,
                anchor.cited_in.line.unwrap_or(1),
                format!("the evidence {}", anchor.story()),
            ));
        }
        let to_come: Vec<_> =
            view.plan().tasks.iter().flat_map(|task| &task.scope).filter(|entry| entry.is_new).collect();
        for task in view.tasks_that(TaskStatus::is_open).into_iter().map(|task| view.task(task)) {
            let mut warn =
                |message: String| lint.warnings.push(finding(&task.file, task.line, format!("{} {message}", task.id)));
            let is_absent = |entry: &&ScopePath| {
                to_come.iter().all(|new| !new.matches(&entry.pattern))
                    && self.files_in(std::slice::from_ref(entry)).is_empty()
            };
            for absent in task.scope.iter().filter(is_absent) {
                warn(format!(
                    "has {} in its scope, which does not exist; write (new) after it if the task creates it",
                    absent.pattern
                ));
            }
        }
        for list in [&mut lint.problems, &mut lint.warnings] {
            list.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        }
        Ok(lint)
    }

    pub fn waves(&mut self) -> Result<Waves> {
        let view = self.view()?;
        let footprint = |(task, task_state): (&Task, &TaskState)| {
            let files = task_state.status.is_open().then(|| self.scope_files(task))?;
            let users = self.users_of(&files).into_iter().collect();
            // A file that does not exist yet counts for every task whose scope would contain it.
            let named = view.plan().tasks.iter().flat_map(|other| patterns(&other.scope));
            let named =
                named.filter(|path| task.scope.iter().any(|entry| entry.pattern == *path || entry.matches(path)));
            Some(Footprint { files: files.into_iter().chain(named).collect(), users })
        };
        Ok(view.plan().waves(&view.plan().tasks.iter().zip(&view.task_states).map(footprint).collect::<Vec<_>>()))
    }

    pub(super) fn task_report(&mut self, view: &PlanView, at: usize) -> TaskReport {
        let (task, task_state) = (view.task(at), &view.task_states[at]);
        TaskReport {
            id: task.id.clone(),
            title: task.title.clone(),
            slug: task.slug.clone(),
            status: task_state.status,
            branch: task_state.branch.clone(),
            disposition: task_state.disposition,
            file: task.file.clone(),
            line: task.line,
            effort: task.effort.clone(),
            confidence: task.confidence.clone(),
            risk: task.risk.clone(),
            depends_on: task.depends_on.clone(),
            evidence: task.evidence.clone(),
            scope: patterns(&task.scope),
            out_of_scope: patterns(&task.out_of_scope),
            scope_remarks: task.scope_remarks.clone(),
            related_callers: patterns(&task.callers),
            criteria: task.criteria.clone(),
            gates: task.gates.clone(),
            stop_conditions: task.stop_conditions.clone(),
            steps: task.steps.clone(),
            failed_reviews: view.records.entry(at).map_or(0, |entry| entry.failed_reviews),
            handoffs: self.handoff_summaries(view, at),
        }
    }
}
