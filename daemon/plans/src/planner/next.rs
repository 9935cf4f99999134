//! Gathers the facts for the next step, and sums the plan up for whoever picks the work up.

use nexus_api::workflow::{
    AnchorReport, AnchorState, Briefing, DriftLevel, Gate, NextStep, Step, TaskBrief, TaskStatus,
};

use super::Planner;
use super::view::Board;
use crate::Result;
use crate::next::{Facts, step, without_plan};
use crate::scope::patterns;

impl Planner<'_> {
    pub fn next_step(&mut self, task: Option<&str>) -> Result<NextStep> {
        match self.board_if_any()? {
            Ok(board) => self.next_of(&board, board.focus(task)?),
            Err(cause) => Ok(without_plan(&cause)),
        }
    }

    fn next_of(&mut self, board: &Board, focus: Option<usize>) -> Result<NextStep> {
        if let Some(step) = self.prerequisite(board)? {
            return Ok(step);
        }
        let Some(task) = focus else { return Ok(board.situation().next(None, &Facts::default())) };
        let standing = &board.standings[task];
        let is_examined = standing.status == TaskStatus::InProgress
            || standing.is_unmerged() && (standing.is_here || standing.elsewhere.is_some());
        let evidence = match is_examined.then(|| self.evidence(board, task)).transpose() {
            Err(problem) if problem.is_bad_input() => {
                return Ok(step(Step::FixPlan, problem.detail, "nexus plan set --base BRANCH"));
            }
            evidence => evidence?,
        };
        let facts = Facts {
            evidence: evidence.as_deref(),
            drifted: self.drifted(board, task)?,
            uncommitted: self.loose_changes(board)?,
        };
        Ok(board.situation().next(focus, &facts))
    }

    /// What git lacks for any task to start.
    fn prerequisite(&self, board: &Board) -> Result<Option<NextStep>> {
        Ok(Some(match self.repo.git() {
            Err(problem) if problem.is_bad_input() => step(Step::Commit, "Tasks need a git repository.", "git init"),
            Err(problem) => return Err(problem.clone()),
            Ok(_) if board.head.is_none() => {
                step(Step::Commit, "Tasks need a commit to start from.", "git add -A && git commit -m Start")
            }
            Ok(_) if board.base.versions.is_empty() => {
                let summary = format!("There is no branch {} for tasks to start from. Name the base.", board.base.name);
                step(Step::FixPlan, summary, "nexus plan set --base BRANCH")
            }
            Ok(_) => return Ok(None),
        }))
    }

    /// Where the plan stands, or `None` without one. It is about the named task, or else the current one.
    pub fn briefing(&mut self, task: Option<&str>) -> Result<Option<Briefing>> {
        self.board_if_any()?.ok().map(|board| self.briefing_of(&board, task)).transpose()
    }

    pub(super) fn briefing_of(&mut self, board: &Board, task: Option<&str>) -> Result<Briefing> {
        let (plan, focus) = (board.plan(), board.focus(task)?);
        let drift = self.drift(board);
        let brief = |at: usize| {
            let (task, standing) = (board.task(at), &board.standings[at]);
            let open = task.criteria.iter().filter(|it| !it.checked && !standing.status.is_finished());
            let anchors = drift.iter().flat_map(|drift| &drift.anchors);
            let moved = anchors.filter(|it| it.task.as_ref() == Some(&task.id) && it.state != AnchorState::Same);
            TaskBrief {
                id: task.id.clone(),
                title: task.title.clone(),
                status: standing.status,
                branch: standing.branch.clone(),
                scope: patterns(&task.scope),
                out_of_scope: patterns(&task.out_of_scope),
                open_criteria: open.map(|it| it.text.clone()).collect(),
                stop_conditions: task.stop_conditions.clone(),
                goal: task.goal.clone(),
                scope_remarks: task.scope_remarks.clone(),
                has_unreadable_scope: task.has_unreadable_scope,
                evidence: task.evidence.iter().cloned().chain(moved.map(AnchorReport::story)).collect(),
                gates: task.gates.iter().map(Gate::described).collect(),
                steps: task.steps.clone(),
            }
        };
        let started = focus.filter(|&task| board.tips[task].is_some());
        let finished = board.tasks_that(TaskStatus::is_finished).len();
        let (drift_level, drift_reason) = match &drift {
            Ok(drift) => (drift.level, drift.reasons.first().cloned()),
            Err(problem) => (DriftLevel::Unknown, Some(problem.detail.clone())),
        };
        Ok(Briefing {
            plan: plan.name.clone(),
            file: plan.file.clone(),
            objective: board.records.objective.clone().or(plan.goal.clone()),
            blockers: board.records.blockers.clone(),
            finished,
            total: plan.tasks.len(),
            task: focus.map(brief),
            next: self.next_of(board, focus)?,
            gates: started.and_then(|task| self.evidence(board, task).ok()).map(|evidence| evidence.gates.tally()),
            drift: drift_level.with_reason(drift_reason.as_ref()),
            drift_level,
            drift_reason,
            last_reconcile: plan.reconciled.clone(),
            non_goals: plan.non_goals.clone(),
            handover: board.records.handover.as_ref().map(|handover| handover.still_current(finished)),
        })
    }
}

impl Board {
    fn focus(&self, typed: Option<&str>) -> Result<Option<usize>> {
        typed.map_or_else(|| Ok(self.situation().focus()), |typed| self.named(typed).map(Some))
    }
}
