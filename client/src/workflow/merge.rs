//! `nexus task finish --merge`.
//!
//! The base is merged into the task's branch and checked there, in the task's own checkout. The base then only moves
//! forward, to a commit with exactly the files that were checked. Each pass of the loop looks at git afresh and takes
//! one step, so it also goes on after an interruption, or after someone else has moved the base.

use nexus_api::Problem;
use nexus_api::workflow::{BranchOrders, MergeQuery, RecordMerge};

use super::finish::{Progress, Task};
use super::git::Checkout;
use super::records::require_local_base;
use crate::outcome::Result;
use crate::request::Request;
use crate::session::Session;

/// A merge takes up to eight steps, and three more whenever the base moves meanwhile.
const MAX_STEPS: usize = 30;

/// Merges a task's branch into the base. The caller must hold the repository's lock.
pub fn merge(session: &mut Session, task: &Task) -> Result<Progress> {
    for _ in 0..MAX_STEPS {
        let orders = task.orders(session)?;
        match take_a_step(session, task, &orders)? {
            Progress::Continuing => {}
            progress => return Ok(progress),
        }
    }
    Err(Problem::new(409, "base-keeps-moving", "the branches kept moving while the gates ran; nothing was merged")
        .hint("run this command again"))
}

fn take_a_step(session: &mut Session, task: &Task, orders: &BranchOrders) -> Result<Progress> {
    let (state, branch) = (&orders.checkout, orders.branch.as_deref().unwrap_or_default());
    if orders.is_merged {
        return Ok(Progress::Finished);
    }
    let here = Checkout(&state.root);
    require_local_base(state)?;
    here.require_movable(&state.base)?;
    let Some(own) = orders.worktree.as_deref().map(Checkout) else {
        merge_the_base_in(session, orders)?;
        session.switch(state, branch, None)?;
        return Ok(Progress::Continuing);
    };
    own.require_idle()?;
    let base = here.tip_of(&state.base)?;
    if session.commit_records_in_the_way(own, state, &base, true)? || merge_the_base_in(session, orders)? {
        return Ok(Progress::Continuing);
    }
    let Some(checked) = &orders.checked_commit else { return task.run_gates(session, own) };

    // The other records wait until now, so that a merge that is refused leaves them and the base as they were.
    if task.commit_records(session, orders, |_| true)? {
        return Ok(Progress::Continuing);
    }
    if let Some(dir) = &state.base_worktree
        && session.commit_records(Checkout(dir), &state.records, "Update the plan", |_| true)?
    {
        return Ok(Progress::Continuing);
    }
    if !here.contains(checked, &base)? {
        return Ok(Progress::Continuing);
    }
    let message = format!("[{}] Merge: {}", orders.task, orders.title);
    let merged = here.commit_tree(&format!("{checked}^{{tree}}"), &[&base, checked], &message)?;
    Ok(if here.fast_forward(&state.base, &base, &merged)? { Progress::Finished } else { Progress::Continuing })
}

/// Returns false if the task's branch has all of the base already.
fn merge_the_base_in(session: &mut Session, orders: &BranchOrders) -> Result<bool> {
    let (here, base_name) = (Checkout(&orders.checkout.root), &orders.checkout.base);
    let branch = orders.branch.as_deref().unwrap_or_default();
    let (base, tip) = (here.tip_of(base_name)?, here.tip_of(branch)?);
    if here.contains(&tip, &base)? {
        return Ok(false);
    }
    let mut trial = here.try_merge(&tip, &base)?;
    if !trial.conflicts.is_empty() {
        // Git treats edits of neighbouring lines as a conflict, which often happens to the task statuses in a plan.
        let query = MergeQuery { into: base.clone(), from: tip.clone(), carry: false };
        let RecordMerge { mut edits, .. } = session.consult(Request::get("/plan/merge").with(&query))?;
        edits.retain(|edit| trial.conflicts.contains(&edit.path));
        trial.conflicts.retain(|path| edits.iter().all(|edit| edit.path != *path));
        if !trial.conflicts.is_empty() {
            let files = trial.conflicts.join(", ");
            let place = orders.worktree.as_deref().map_or(format!("on {branch}"), |dir| format!("in {dir}"));
            let detail = format!("{branch} conflicts with {base_name} in {files}; nothing was merged");
            return Err(Problem::new(409, "merge-conflict", detail).hint(format!(
                "run `git merge {base_name}` {place} and resolve that; `nexus next` then says what must be checked again"
            )));
        }
        trial.tree = here.tree_with(&trial.tree, &edits)?;
    }
    let merged =
        here.commit_tree(&trial.tree, &[&tip, &base], &format!("[{}] Update from {base_name}", orders.task))?;
    here.fast_forward(branch, &tip, &merged)?;
    Ok(true)
}
