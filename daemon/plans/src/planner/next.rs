//! Gathers the facts for the next step, and summarises the plan for whoever continues the work.

use nexus_api::workflow::{
    AnchorReport, AnchorState, Briefing, DriftLevel, Gate, NextStep, Step, TaskBrief, TaskStatus,
};

use super::Planner;
use super::view::PlanView;
use crate::Result;
use crate::next::{Facts, step, without_plan};
use crate::scope::patterns;

impl Planner<'_> {
    pub fn next_step(&mut self, task: Option<&str>) -> Result<NextStep> {
        match self.view_if_any()? {
            Ok(view) => self.next_of(&view, view.focus(task)?),
            Err(cause) => Ok(without_plan(&cause)),
        }
    }

    fn next_of(&mut self, view: &PlanView, focus: Option<usize>) -> Result<NextStep> {
        if let Some(step) = self.prerequisite(view)? {
            return Ok(step);
        }
        let Some(task) = focus else { return Ok(view.situation().next(None, &Facts::default())) };
        let task_state = &view.task_states[task];
        let is_examined = task_state.status == TaskStatus::InProgress
            || task_state.is_unmerged() && (task_state.is_here || task_state.elsewhere.is_some());
        let evidence = match is_examined.then(|| self.evidence(view, task)).transpose() {
            Err(problem) if problem.is_bad_input() => {
                return Ok(step(Step::FixPlan, problem.detail, "nexus plan set --base BRANCH"));
            }
            evidence => evidence?,
        };
        let facts = Facts {
            evidence: evidence.as_deref(),
            drifted: self.drifted(view, task)?,
            uncommitted: self.uncommitted_changes(view)?,
        };
        Ok(view.situation().next(focus, &facts))
    }

    /// Returns the step that must come first if git lacks something that every task needs.
    fn prerequisite(&self, view: &PlanView) -> Result<Option<NextStep>> {
        Ok(Some(match self.repo.git() {
            Err(problem) if problem.is_bad_input() => step(Step::Commit, "Tasks need a git repository.", "git init"),
            Err(problem) => return Err(problem.clone()),
            Ok(_) if view.head.is_none() => {
                step(Step::Commit, "Tasks need a commit to start from.", "git add -A && git commit -m Start")
            }
            Ok(_) if view.base.versions.is_empty() => {
                let summary = format!("There is no branch {} for tasks to start from. Name the base.", view.base.name);
                step(Step::FixPlan, summary, "nexus plan set --base BRANCH")
            }
            Ok(_) => return Ok(None),
        }))
    }

    /// Summarises the plan and the named or current task. Returns `None` if there is no plan.
    pub fn briefing(&mut self, task: Option<&str>) -> Result<Option<Briefing>> {
        self.view_if_any()?.ok().map(|view| self.briefing_of(&view, task)).transpose()
    }

    pub(super) fn briefing_of(&mut self, view: &PlanView, task: Option<&str>) -> Result<Briefing> {
        let (plan, focus) = (view.plan(), view.focus(task)?);
        let drift = self.drift(view);
        let brief = |at: usize| {
            let (task, task_state) = (view.task(at), &view.task_states[at]);
            let open = task.criteria.iter().filter(|criterion| !criterion.checked && !task_state.status.is_finished());
            let anchors = drift.iter().flat_map(|drift| &drift.anchors);
            let moved =
                anchors.filter(|anchor| anchor.task.as_ref() == Some(&task.id) && anchor.state != AnchorState::Same);
            TaskBrief {
                id: task.id.clone(),
                title: task.title.clone(),
                status: task_state.status,
                branch: task_state.branch.clone(),
                scope: patterns(&task.scope),
                out_of_scope: patterns(&task.out_of_scope),
                open_criteria: open.map(|criterion| criterion.text.clone()).collect(),
                stop_conditions: task.stop_conditions.clone(),
                goal: task.goal.clone(),
                scope_remarks: task.scope_remarks.clone(),
                has_unreadable_scope: task.has_unreadable_scope,
                evidence: task.evidence.iter().cloned().chain(moved.map(AnchorReport::story)).collect(),
                gates: task.gates.iter().map(Gate::described).collect(),
                steps: task.steps.clone(),
            }
        };
        let started = focus.filter(|&task| view.tips[task].is_some());
        let finished = view.tasks_that(TaskStatus::is_finished).len();
        let (drift_level, drift_reason) = match &drift {
            Ok(drift) => (drift.level, drift.reasons.first().cloned()),
            Err(problem) => (DriftLevel::Unknown, Some(problem.detail.clone())),
        };
        Ok(Briefing {
            plan: plan.name.clone(),
            file: plan.file.clone(),
            objective: view.records.objective.clone().or(plan.goal.clone()),
            blockers: view.records.blockers.clone(),
            finished,
            total: plan.tasks.len(),
            task: focus.map(brief),
            next: self.next_of(view, focus)?,
            gates: started.and_then(|task| self.evidence(view, task).ok()).map(|evidence| evidence.gates.tally()),
            drift: drift_level.with_reason(drift_reason.as_ref()),
            drift_level,
            drift_reason,
            last_reconcile: plan.reconciled.clone(),
            non_goals: plan.non_goals.clone(),
            handover: view.records.handover.as_ref().map(|handover| handover.still_current(finished)),
        })
    }
}

impl PlanView {
    fn focus(&self, input: Option<&str>) -> Result<Option<usize>> {
        input.map_or_else(|| Ok(self.situation().focus()), |input| self.named(input).map(Some))
    }
}
