//! Decides whether a task's branch may be merged, pushed, kept or discarded, and records what became of it.

use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};

use super::view::PlanView;
use super::{Planner, first_few, refusal};
use crate::Result;
use crate::ledger::Entry;
use crate::plan::Mark;
use crate::progress::Evidence;
use crate::templates::section;

impl PlanView {
    /// Returns the named task, or else the one whose branch is checked out or is next. That one must have been started.
    fn task_to_finish(&self, query: &FinishQuery) -> Result<usize> {
        if let Some(input) = &query.task {
            return self.named(input);
        }
        // An interrupted command can leave a task merged but not recorded, or discarded with its branch not yet
        // deleted.
        let is_left_over = |&at: &usize| match (query.disposition, &self.task_states[at]) {
            (Disposition::Merged, task_state) => {
                task_state.status == TaskStatus::Merged
                    && task_state.disposition.is_none()
                    && task_state.branch.is_some()
            }
            (Disposition::Discarded, task_state) => {
                task_state.status == TaskStatus::Discarded
                    && task_state.branch.is_some()
                    && task_state.elsewhere.is_none()
            }
            _ => false,
        };
        let here = self.task_states.iter().position(|task_state| task_state.is_here);
        let task = here.or_else(|| (0..self.task_states.len()).find(is_left_over)).or(self.situation().focus());
        task.filter(|&task| self.tips[task].is_some()).ok_or_else(|| {
            Problem::bad_input("no-current-task", "no task is under way").hint("name one, or see `nexus next`")
        })
    }

    /// Refuses to deliver a stacked task before its parent, since it would take the parent's commits along.
    fn require_parent_delivered(&self, at: usize, parent: &str, disposition: Disposition) -> Result<()> {
        let Some(below) = self.task_states.iter().position(|task_state| task_state.branch.as_deref() == Some(parent))
        else {
            return Ok(());
        };
        let (id, other, task_state) = (&self.task(at).id, &self.task(below).id, &self.task_states[below]);
        let (outcome, option) = match disposition {
            Disposition::Merged => ("merged", "--merge"),
            _ if task_state.status == TaskStatus::Done && task_state.disposition == Some(disposition) => return Ok(()),
            _ => ("pushed", "--pr"),
        };
        let detail = format!("{id} is stacked on {other}, which would be {outcome} with it");
        Err(refusal("unmerged-dependency", detail, format!("run `nexus task finish {other} {option}` first")))
    }

    /// Refuses a task that is not done. Gates without a result are accepted, since the client is about to run them.
    fn require_done(&self, at: usize, evidence: &Evidence, is_delivered: bool) -> Result<()> {
        let (records, id) = (&self.records, &self.task(at).id);
        let is_done = self.task_states[at].status == TaskStatus::Done;
        let was_reviewed = records.entry(at).is_some_and(|entry| entry.done.is_some());
        let is_checked_out = self.task_states[at].is_here || self.task_states[at].elsewhere.is_some();
        let objections = match (is_delivered && was_reviewed, is_checked_out) {
            (false, _) if is_done => Vec::new(),
            // The branch may have another version of the plan, so the task is judged once it is checked out.
            (true, false) => Vec::new(),
            (true, true) if is_done || !evidence.gates.holds => {
                [records.objections_to_the_change(at, evidence), records.missing_approvals(at, evidence)].concat()
            }
            _ => match records.objections(at, evidence) {
                none if none.is_empty() => vec!["it is not marked done".into()],
                objections => objections,
            },
        };
        if objections.is_empty() {
            return Ok(());
        }
        let hint = format!("`nexus next {id}` gives the next step, and `nexus task done {id}` must pass");
        Err(refusal("not-done", format!("{id} is not done: {}", first_few(&objections)), hint))
    }
}

impl Planner<'_> {
    pub fn finish_orders(&mut self, query: &FinishQuery) -> Result<BranchOrders> {
        self.repo.compare_stats()?;
        let view = self.view()?;
        let at = view.task_to_finish(query)?;
        let (id, task_state, orders) = (&view.task(at).id, &view.task_states[at], self.orders(&view, at)?);
        let is_delivered = matches!(query.disposition, Disposition::Merged | Disposition::PrPending);
        match (task_state.status, query.disposition) {
            (TaskStatus::Merged, Disposition::Merged) => return Ok(orders),
            (TaskStatus::Discarded, Disposition::Discarded) => {}
            (status @ (TaskStatus::Merged | TaskStatus::Retired | TaskStatus::Discarded), _) => {
                return Err(refusal(
                    "task-over",
                    format!("{id} is {status} already"),
                    "`nexus next` gives the next step",
                ));
            }
            _ => {}
        }
        let needs_a_checkout = is_delivered && orders.worktree.is_none();
        if needs_a_checkout && view.home != **self.repo.root() {
            let hint = format!("run this command in {}", view.home.display());
            return Err(refusal("task-worktree", format!("this is another task's work tree, and {id} has none"), hint));
        } else if task_state.is_here || needs_a_checkout {
            self.require_clean(&view, "")?;
        }
        if query.disposition == Disposition::Discarded {
            return Ok(orders);
        }
        view.require_one_plan(self.repository()?, at)?;
        let evidence = self.evidence(&view, at)?;
        if !is_delivered {
            return view.require_done(at, &evidence, false).map(|()| orders);
        }
        if let Some(given_up) = &evidence.given_up {
            let hint = format!("take them off with `{}`; `nexus next` goes on from there", given_up.fix_command);
            return Err(refusal("given-up-work", &given_up.story, hint));
        } else if let (Some(dir), [_, ..]) = (&task_state.elsewhere, &evidence.scope.uncommitted[..]) {
            let detail = format!("there are uncommitted changes in {dir}: {}", first_few(&evidence.scope.uncommitted));
            return Err(refusal("uncommitted-changes", detail, "commit or stash them"));
        }
        view.require_done(at, &evidence, true)?;
        view.require_parent_delivered(at, &orders.parent, query.disposition)?;
        let is_checked = !needs_a_checkout && (evidence.gates.holds || evidence.gates.gates.is_empty());
        let checked_commit = view.tips[at].filter(|_| is_checked).map(|tip| tip.to_string());
        let description =
            (query.disposition == Disposition::PrPending).then(|| self.pull_request_text(&view, at, &evidence));
        Ok(BranchOrders { description: description.transpose()?, checked_commit, ..orders })
    }

    fn pull_request_text(&mut self, view: &PlanView, at: usize, evidence: &Evidence) -> Result<String> {
        let (task, change) = (view.task(at), self.committed_change(view, at)?);
        let risk = [format!("Risk {}", change.level.as_str())].into_iter().chain(change.reasons);
        let gates =
            evidence.gates.gates.iter().map(|gate| format!("{}: {} ({})", gate.gate, gate.label(), gate.reason));
        let parts = [
            format!("{} of the plan {}.\n", task.id, view.plan().name),
            section("Acceptance criteria", task.criteria.iter().map(|criterion| criterion.text.clone())),
            section("Gates", gates),
            section("Reviews", self.handoff_summaries(view, at).iter().map(ToString::to_string)),
            section("Blast radius", risk),
        ];
        Ok(secrets::redact(&parts.concat()).into_owned())
    }

    /// Records what the client has done with a task's branch.
    pub fn task_finished(&mut self, query: &FinishQuery) -> Result<Receipt> {
        let locked = self.lock_records()?;
        let view = self.view()?;
        let at = view.task_to_finish(query)?;
        let (task, status, disposition) = (view.task(at), view.task_states[at].status, query.disposition);
        let summary = match (disposition, status) {
            (Disposition::Merged, TaskStatus::Merged) => format!("Merged {} into {}.", task.id, view.base.name),
            (Disposition::PrPending, TaskStatus::Done) => format!("{} waits for its pull request.", task.id),
            (Disposition::Kept, TaskStatus::Done) => format!("Kept the branch of {}.", task.id),
            (Disposition::Discarded, _) if status != TaskStatus::Merged => format!("Discarded {}.", task.id),
            _ => {
                return Err(refusal(
                    "wrong-disposition",
                    format!("{} is {status}, so it cannot be recorded as {disposition}", task.id),
                    "use `nexus task finish`",
                ));
            }
        };
        locked.record_step(&view, at, Entry { disposition: Some(disposition), ..view.entry_or_adopted(at) })?;
        let details =
            if disposition == Disposition::Discarded { self.note_discarded(&locked, at)? } else { Vec::new() };
        let mark = match disposition {
            Disposition::Merged => Some(Mark::Done),
            Disposition::Discarded => Some(Mark::Open),
            _ => None,
        };
        let files =
            mark.filter(|mark| *mark != task.mark).map(|mark| locked.mark(&view.home, &view, at, mark)).transpose()?;
        self.receipt(&locked, None, summary, details, files.unwrap_or_default())
    }
}
