//! Decides whether a task's branch may be merged, pushed, kept or discarded, and records what became of it.

use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};

use super::view::Board;
use super::{Planner, refusal, some_of};
use crate::Result;
use crate::ledger::Entry;
use crate::plan::Mark;
use crate::progress::Evidence;
use crate::templates::section;

impl Board {
    /// The task that was named, or else the one whose branch is at hand. It is never one that has not started.
    fn task_to_finish(&self, query: &FinishQuery) -> Result<usize> {
        if let Some(typed) = &query.task {
            return self.named(typed);
        }
        // A command that was interrupted has left its task merged or discarded, but not yet recorded or deleted.
        let is_left_over = |&at: &usize| match (query.disposition, &self.standings[at]) {
            (Disposition::Merged, standing) => {
                standing.status == TaskStatus::Merged && standing.disposition.is_none() && standing.branch.is_some()
            }
            (Disposition::Discarded, standing) => {
                standing.status == TaskStatus::Discarded && standing.branch.is_some() && standing.elsewhere.is_none()
            }
            _ => false,
        };
        let here = self.standings.iter().position(|standing| standing.is_here);
        let task = here.or_else(|| (0..self.standings.len()).find(is_left_over)).or(self.situation().focus());
        task.filter(|&task| self.tips[task].is_some()).ok_or_else(|| {
            Problem::bad_input("no-current-task", "no task is under way").hint("name one, or see `nexus next`")
        })
    }

    /// A stacked task would take its parent's commits along, so the parent goes first.
    fn require_parent_delivered(&self, at: usize, parent: &str, disposition: Disposition) -> Result<()> {
        let Some(below) = self.standings.iter().position(|standing| standing.branch.as_deref() == Some(parent)) else {
            return Ok(());
        };
        let (id, other, standing) = (&self.task(at).id, &self.task(below).id, &self.standings[below]);
        let (outcome, option) = match disposition {
            Disposition::Merged => ("merged", "--merge"),
            _ if standing.status == TaskStatus::Done && standing.disposition == Some(disposition) => return Ok(()),
            _ => ("pushed", "--pr"),
        };
        let detail = format!("{id} is stacked on {other}, which would be {outcome} with it");
        Err(refusal("unmerged-dependency", detail, format!("run `nexus task finish {other} {option}` first")))
    }

    /// Gates that lack a result are no reason to refuse, since the client is about to run them.
    fn require_done(&self, at: usize, evidence: &Evidence, is_delivered: bool) -> Result<()> {
        let (records, id) = (&self.records, &self.task(at).id);
        let is_done = self.standings[at].status == TaskStatus::Done;
        let was_reviewed = records.entry(at).is_some_and(|entry| entry.done.is_some());
        let is_checked_out = self.standings[at].is_here || self.standings[at].elsewhere.is_some();
        let objections = match (is_delivered && was_reviewed, is_checked_out) {
            (false, _) if is_done => Vec::new(),
            // The branch may have another version of the plan, so it is judged once it is checked out.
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
        Err(refusal("not-done", format!("{id} is not done: {}", some_of(&objections)), hint))
    }
}

impl Planner<'_> {
    pub fn finish_orders(&mut self, query: &FinishQuery) -> Result<BranchOrders> {
        self.repo.compare_stats()?;
        let board = self.board()?;
        let at = board.task_to_finish(query)?;
        let (id, standing, orders) = (&board.task(at).id, &board.standings[at], self.orders(&board, at)?);
        let is_delivered = matches!(query.disposition, Disposition::Merged | Disposition::PrPending);
        match (standing.status, query.disposition) {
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
        if needs_a_checkout && board.home != **self.repo.root() {
            let hint = format!("run this command in {}", board.home.display());
            return Err(refusal("task-worktree", format!("this is another task's work tree, and {id} has none"), hint));
        } else if standing.is_here || needs_a_checkout {
            self.require_clean(&board, "")?;
        }
        if query.disposition == Disposition::Discarded {
            return Ok(orders);
        }
        board.require_one_plan(self.repository()?, at)?;
        let evidence = self.evidence(&board, at)?;
        if !is_delivered {
            return board.require_done(at, &evidence, false).map(|()| orders);
        }
        if let Some(given_up) = &evidence.given_up {
            let hint = format!("take them off with `{}`; `nexus next` goes on from there", given_up.remedy);
            return Err(refusal("given-up-work", &given_up.story, hint));
        } else if let (Some(dir), [_, ..]) = (&standing.elsewhere, &evidence.scope.uncommitted[..]) {
            let detail = format!("there are uncommitted changes in {dir}: {}", some_of(&evidence.scope.uncommitted));
            return Err(refusal("uncommitted-changes", detail, "commit or stash them"));
        }
        board.require_done(at, &evidence, true)?;
        board.require_parent_delivered(at, &orders.parent, query.disposition)?;
        let is_checked = !needs_a_checkout && (evidence.gates.holds || evidence.gates.gates.is_empty());
        let checked_commit = board.tips[at].filter(|_| is_checked).map(|tip| tip.to_string());
        let description =
            (query.disposition == Disposition::PrPending).then(|| self.pull_request_text(&board, at, &evidence));
        Ok(BranchOrders { description: description.transpose()?, checked_commit, ..orders })
    }

    fn pull_request_text(&mut self, board: &Board, at: usize, evidence: &Evidence) -> Result<String> {
        let (task, change) = (board.task(at), self.committed_change(board, at)?);
        let risk = [format!("Risk {}", change.level.as_str())].into_iter().chain(change.reasons);
        let gates =
            evidence.gates.gates.iter().map(|gate| format!("{}: {} ({})", gate.gate, gate.label(), gate.reason));
        let parts = [
            format!("{} of the plan {}.\n", task.id, board.plan().name),
            section("Acceptance criteria", task.criteria.iter().map(|criterion| criterion.text.clone())),
            section("Gates", gates),
            section("Reviews", self.handoff_summaries(board, at).iter().map(ToString::to_string)),
            section("Blast radius", risk),
        ];
        Ok(secrets::redact(&parts.concat()).into_owned())
    }

    /// Records what the client has done with a task's branch.
    pub fn task_finished(&mut self, query: &FinishQuery) -> Result<Receipt> {
        let desk = self.desk()?;
        let board = self.board()?;
        let at = board.task_to_finish(query)?;
        let (task, status, disposition) = (board.task(at), board.standings[at].status, query.disposition);
        let summary = match (disposition, status) {
            (Disposition::Merged, TaskStatus::Merged) => format!("Merged {} into {}.", task.id, board.base.name),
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
        desk.record_step(&board, at, Entry { disposition: Some(disposition), ..board.entry_or_adopted(at) })?;
        let details = if disposition == Disposition::Discarded { self.note_discarded(&desk, at)? } else { Vec::new() };
        let mark = match disposition {
            Disposition::Merged => Some(Mark::Done),
            Disposition::Discarded => Some(Mark::Open),
            _ => None,
        };
        let files =
            mark.filter(|mark| *mark != task.mark).map(|mark| desk.mark(&board.home, &board, at, mark)).transpose()?;
        self.receipt(&desk, None, summary, details, files.unwrap_or_default())
    }
}
