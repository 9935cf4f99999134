//! Adds the plan and its current task to the context.

use nexus_api::Problem;
use nexus_api::workflow::{Briefing, Handover, NextStep, TaskBrief};

use super::gather::{Subject, unreadable};
use super::{Draft, Topic};
use crate::{Memory, Result};

impl Memory<'_> {
    /// Adds the plan, and returns whether the change in this work tree belongs in the context too.
    ///
    /// If a task is named, the change belongs there only while that task is under way on this branch.
    pub(super) fn add_plan(
        &self,
        briefing: Result<Option<Briefing>>,
        named: Option<&str>,
        draft: &mut Draft,
        subject: &mut Subject,
    ) -> Result<bool> {
        let briefing = match (briefing, named) {
            (Ok(Some(briefing)), _) => briefing,
            (Ok(None), Some(task)) => {
                let no_plan = Problem::not_found("no-plan", format!("there is no plan, and so no task {task}"));
                return Err(no_plan.hint("leave out --task"));
            }
            (Err(problem), Some(_)) => return Err(problem),
            (other, None) => {
                if let Err(problem) = other {
                    unreadable(draft, "The plan", problem);
                }
                return Ok(true);
            }
        };
        let Briefing {
            plan,
            file,
            objective,
            blockers,
            finished,
            total,
            task,
            next,
            gates,
            drift,
            last_reconcile,
            non_goals,
            handover,
            ..
        } = briefing;
        let goal = objective.map(|goal| format!("{goal} ")).unwrap_or_default();
        draft.add(Topic::Plan, [format!("{goal}(plan {plan} in {file}: {finished} of {total} tasks finished)")]);
        draft.add(Topic::NonGoals, non_goals.iter().map(|non_goal| format!("Not a goal: {non_goal}")));
        if let Some(Handover { summary, next_steps, decisions, .. }) = handover {
            draft
                .add(Topic::Handover, summary.into_iter().chain(next_steps.iter().map(|step| format!("Next: {step}"))));
            draft.add(Topic::Decisions, decisions.into_iter().rev());
        }
        draft.add(Topic::Blockers, blockers.map(|blockers| format!("Blocked by: {blockers}")));
        draft.add(Topic::Gates, gates.map(|gates| format!("Gates: {gates}")));
        draft.add(Topic::Drift, [format!("Drift: {drift}")]);
        draft.add(Topic::Reconcile, last_reconcile.filter(|_| named.is_none()));
        if named.is_none() || next.task.as_ref() == task.as_ref().map(|task| &task.id) {
            draft.add(Topic::NextStep, [next_step(&next)]);
            let options = next.options.iter().map(|choice| format!("Option: {}: `{}`", choice.label, choice.command));
            draft.add(Topic::Reasons, next.reasons.iter().map(|reason| format!("Because: {reason}")).chain(options));
        }
        let Some(task) = task else { return Ok(true) };
        let branch = self.repo.head().branch;
        let is_here = task.status.is_under_way() && (task.branch.is_none() || task.branch == branch);
        add_task(task, draft, subject);
        Ok(named.is_none() || is_here)
    }
}

fn next_step(next: &NextStep) -> String {
    let role = next.role.as_ref().map(|role| format!(" [{role}]")).unwrap_or_default();
    let how = if next.ask_user {
        "Ask the user; `nexus next` has the options".into()
    } else {
        format!("Run `{}`", next.command)
    };
    format!("{}{role}. {how}", next.summary.trim_end_matches('.'))
}

fn add_task(task: TaskBrief, draft: &mut Draft, subject: &mut Subject) {
    let TaskBrief {
        id,
        title,
        status,
        branch,
        scope,
        out_of_scope,
        open_criteria,
        stop_conditions,
        goal,
        scope_remarks,
        evidence,
        gates,
        steps,
        ..
    } = task;
    let place = branch.map(|branch| format!(", on {branch}")).unwrap_or_default();
    draft.add(Topic::Task, [format!("{id}: {title} ({}{place})", status.as_str().replace('_', " "))]);
    let listed = |label, paths: &[String]| (!paths.is_empty()).then(|| format!("{label}: {}", paths.join(", ")));
    draft.add(Topic::Scope, [listed("Scope", &scope), listed("Do not touch", &out_of_scope)].into_iter().flatten());
    draft.add(Topic::Scope, scope_remarks);
    draft.add(Topic::Criteria, goal.map(|goal| format!("Goal: {goal}")));
    draft.add(Topic::GateCommands, gates.iter().map(|gate| format!("Gate: {gate}")));
    let labelled = |entry: String| if entry.contains('\n') { entry } else { format!("Evidence: {entry}") };
    draft.add(Topic::Evidence, evidence.into_iter().map(labelled));
    draft.add(Topic::Sketch, steps);
    draft.add(Topic::Criteria, open_criteria.iter().map(|criterion| format!("[ ] {criterion}")));
    let stop = |condition: String| if condition.starts_with("STOP") { condition } else { format!("STOP: {condition}") };
    draft.add(Topic::Stops, stop_conditions.into_iter().map(stop));
    draft.task = id;
    subject.files.extend(scope);
    subject.words = vec![title];
}
