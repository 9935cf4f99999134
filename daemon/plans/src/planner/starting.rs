//! Decides what the client is to do in git to start a task, or refuses.

use nexus_api::workflow::*;
use nexus_git::Git;

use super::archive::{ARCHIVE, ARCHIVED_LEDGER};
use super::reader::Reader;
use super::view::PlanView;
use super::{Planner, first_few, refusal};
use crate::Result;
use crate::ledger::{HANDOFFS, Ledger};
use crate::records::Files;

impl Planner<'_> {
    pub(super) fn checkout(&self, view: &PlanView) -> Result<Checkout> {
        self.repository()?;
        if view.base.versions.is_empty() {
            let detail = format!("there is no branch {} with a commit for tasks to start from", view.base.name);
            return Err(refusal("no-base", detail, "commit, or name the base with `nexus plan set --base BRANCH`"));
        }
        let root = self.repo.root().display().to_string();
        let is_on_base = view.branch.as_ref() == Some(&view.base.name);
        let base_worktree = view.sibling_on(&view.base.name).or(is_on_base.then(|| root.clone()));
        let home = view.home.display().to_string();
        let is_task_branch = view.task_states.iter().any(|state| state.is_here);
        Ok(Checkout {
            must_return_to_base: is_task_branch && root == home && base_worktree.is_none(),
            base_worktree,
            root,
            home,
            branch: view.branch.clone(),
            is_task_branch,
            base: view.base.name.clone(),
            records: view.plan().record_folders(),
            is_plan_shared: view.base.has_plan(),
        })
    }

    pub(super) fn orders(&self, view: &PlanView, at: usize) -> Result<BranchOrders> {
        let (task, task_state, checkout) = (view.task(at), &view.task_states[at], self.checkout(view)?);
        let parent = view
            .parent(at)
            .map(|(name, _)| name)
            .filter(|name| view.base.versions.iter().all(|(base, _)| base != name));
        Ok(BranchOrders {
            task: task.id.clone(),
            title: task.title.clone(),
            branch: task_state.branch.clone(),
            parent: parent.unwrap_or(&view.base.name).into(),
            start_point: None,
            worktree: task_state.elsewhere.clone().or(task_state.is_here.then(|| checkout.root.clone())),
            is_stacked: view.records.policy == Some(BranchPolicy::Stacked),
            description: None,
            checked_commit: None,
            is_merged: task_state.status == TaskStatus::Merged,
            can_leave: task_state.branch == checkout.branch && checkout.must_return_to_base,
            checkout,
        })
    }

    pub(super) fn require_clean(&mut self, view: &PlanView, or_else: &str) -> Result<()> {
        match self.uncommitted_changes(view)? {
            files if files.is_empty() => Ok(()),
            files => Err(refusal(
                "uncommitted-changes",
                format!("there are uncommitted changes: {}", first_few(&files)),
                format!("commit or stash them{or_else}"),
            )),
        }
    }

    pub fn start_orders(&mut self, query: &StartQuery) -> Result<BranchOrders> {
        let view = self.view()?;
        let open = || {
            view.named_or_current(None)
                .ok()
                .filter(|&task| view.task_states[task].status.is_open())
                .or(view.tasks_that(TaskStatus::is_open).first().copied())
        };
        let at = query
            .task
            .is_none()
            .then(open)
            .flatten()
            .map_or_else(|| view.named_or_current(query.task.as_deref()), Ok)?;
        let (task, task_state, mut orders) = (view.task(at), &view.task_states[at], self.orders(&view, at)?);
        let id = &task.id;
        if task.is_placeholder() {
            return Err(refusal(
                "unwritten-task",
                format!("{id} is still the placeholder"),
                format!("write it in {}", task.file),
            ));
        }
        let is_resumed =
            task_state.branch.is_some() && (task_state.status.is_under_way() || task_state.status == TaskStatus::Done);
        if !is_resumed && !task_state.status.is_open() && task_state.status != TaskStatus::Discarded {
            return Err(refusal(
                "task-over",
                format!("{id} is {}", task_state.status),
                "`nexus next` gives the next step",
            ));
        }
        if !(query.force || query.worktree.is_some() || is_resumed && orders.worktree.is_some()) {
            self.require_clean(&view, ", or make them part of the task with --force")?;
        }
        if is_resumed {
            return Ok(orders);
        }
        let names =
            |tasks: &[usize]| tasks.iter().map(|&task| view.task(task).id.as_str()).collect::<Vec<_>>().join(", ");
        let (awaited, needed, drifted) =
            (view.situation().awaited(at), view.situation().unmerged(at), self.drifted(&view, at)?);
        if !awaited.is_empty() && !query.force {
            return Err(refusal(
                "open-dependency",
                format!("{id} depends on {}, which is not done", names(&awaited)),
                "finish that first, or pass --force",
            ));
        } else if !drifted.is_empty() && !query.force {
            return Err(refusal(
                "drifted",
                format!("the code that {id} cites has changed: {}", first_few(&drifted)),
                "run `nexus reconcile --fix`, or pass --force",
            ));
        }
        let git = self.repository()?;
        let candidates = if orders.is_stacked || query.stack && needed.is_empty() {
            (0..view.tips.len()).filter(|&task| view.task_states[task].is_unmerged()).collect()
        } else if query.stack {
            needed.clone()
        } else {
            Vec::new()
        };
        let holds = |top: usize, task: &usize| {
            view.tips[top].zip(view.tips[*task]).is_some_and(|(top, tip)| git.contains(top, tip))
        };
        let fitting = candidates.iter().copied().filter(|&top| needed.iter().all(|task| holds(top, task)));
        let below = fitting.max_by_key(|&top| candidates.iter().filter(|task| holds(top, task)).count());
        if below.is_none() && !needed.is_empty() && !query.force {
            let stack = if candidates.is_empty() { ", or start from its branch with --stack" } else { "" };
            let hint = format!("merge it with `nexus task finish {} --merge`{stack}", view.task(needed[0]).id);
            return Err(refusal(
                "unmerged-dependency",
                format!("{id} needs {}, which is not on {}", names(&needed), view.base.name),
                hint,
            ));
        }
        let stacked_on = below.and_then(|below| view.task_states[below].branch.clone());
        orders.parent = stacked_on.clone().unwrap_or_else(|| view.base.name.clone());
        let (branch, earlier) = free_branch(&view, git, at, query.worktree.as_deref());
        orders.start_point =
            earlier.unwrap_or_else(|| stacked_on.or(view.base.versions.first().map(|(name, _)| name.clone())));
        Ok(BranchOrders { worktree: view.sibling_on(&branch), branch: Some(branch), ..orders })
    }
}

fn is_of_an_ended_plan(view: &PlanView, branch: &str) -> bool {
    let (mut files, folder) = (Reader::new(&view.home), format!("{HANDOFFS}/{ARCHIVE}"));
    files.list(&folder).iter().any(|plan| {
        let text = files.read(&format!("{folder}/{plan}/{ARCHIVED_LEDGER}")).unwrap_or_default();
        serde_json::from_str::<Ledger>(&text)
            .is_ok_and(|ledger| ledger.tasks.values().any(|task| task.branch == branch))
    })
}

/// Chooses the name of a task's branch.
///
/// The second value is `Some` if a branch with earlier work on the task is reused. It then holds the remote branch to
/// start from, or `None` if the branch exists here.
fn free_branch(view: &PlanView, git: &Git, at: usize, worktree: Option<&str>) -> (String, Option<Option<String>>) {
    let usual = view.task(at).usual_branch();
    let tips = |name: &str| {
        [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")].map(|reference| git.tip(&reference))
    };
    let is_given_up = view.task_states[at].status == TaskStatus::Discarded || is_of_an_ended_plan(view, &usual);
    let is_live = |tip: nexus_git::Oid| !is_given_up && !view.base.contains(git, tip);
    // An interrupted start leaves a branch with no commit of its own, and perhaps its work tree. Both are reused.
    let wanted = worktree.and_then(|dir| std::fs::canonicalize(dir).ok());
    let is_in_place = view.sibling_on(&usual).zip(wanted).is_some_and(|(dir, wanted)| wanted == *dir);
    let is_unused = |tip| is_in_place || view.base.tips().any(|base| base == tip);
    match tips(&usual) {
        [Some(tip), _] if (is_live(tip) || is_unused(tip)) && usual != view.base.name => (usual, Some(None)),
        [None, Some(tip)] if is_live(tip) => (usual.clone(), Some(Some(format!("origin/{usual}")))),
        [None, None] => (usual, None),
        _ => (
            (2..).map(|number| format!("{usual}-{number}")).find(|name| tips(name) == [None, None]).unwrap_or_default(),
            None,
        ),
    }
}
