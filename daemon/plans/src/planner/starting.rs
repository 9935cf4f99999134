//! Decides what the client is to do in git to start a task, or refuses.

use nexus_api::workflow::*;
use nexus_git::Git;

use super::archive::{ARCHIVE, ARCHIVED_LEDGER};
use super::reader::Reader;
use super::view::Board;
use super::{Planner, refusal, some_of};
use crate::Result;
use crate::ledger::{HANDOFFS, Ledger};
use crate::records::Files;

impl Planner<'_> {
    pub(super) fn checkout(&self, board: &Board) -> Result<Checkout> {
        self.repository()?;
        if board.base.versions.is_empty() {
            let detail = format!("there is no branch {} with a commit for tasks to start from", board.base.name);
            return Err(refusal("no-base", detail, "commit, or name the base with `nexus plan set --base BRANCH`"));
        }
        let root = self.repo.root().display().to_string();
        Ok(Checkout {
            base_worktree: board
                .sibling_on(&board.base.name)
                .or((board.branch.as_ref() == Some(&board.base.name)).then(|| root.clone())),
            root,
            home: board.home.display().to_string(),
            branch: board.branch.clone(),
            is_task_branch: board.standings.iter().any(|it| it.is_here),
            base: board.base.name.clone(),
            records: board.plan().record_folders(),
            is_plan_shared: board.base.has_plan(),
        })
    }

    pub(super) fn orders(&self, board: &Board, at: usize) -> Result<BranchOrders> {
        let (task, standing, checkout) = (board.task(at), &board.standings[at], self.checkout(board)?);
        let parent = board
            .parent(at)
            .map(|(name, _)| name)
            .filter(|name| board.base.versions.iter().all(|(base, _)| base != name));
        Ok(BranchOrders {
            task: task.id.clone(),
            title: task.title.clone(),
            branch: standing.branch.clone(),
            parent: parent.unwrap_or(&board.base.name).into(),
            start_point: None,
            worktree: standing.elsewhere.clone().or(standing.is_here.then(|| checkout.root.clone())),
            is_stacked: board.records.policy == Some(BranchPolicy::Stacked),
            description: None,
            checked_commit: None,
            is_merged: standing.status == TaskStatus::Merged,
            checkout,
        })
    }

    pub(super) fn require_clean(&mut self, board: &Board, or_else: &str) -> Result<()> {
        match self.loose_changes(board)? {
            files if files.is_empty() => Ok(()),
            files => Err(refusal(
                "uncommitted-changes",
                format!("there are uncommitted changes: {}", some_of(&files)),
                format!("commit or stash them{or_else}"),
            )),
        }
    }

    pub fn start_orders(&mut self, query: &StartQuery) -> Result<BranchOrders> {
        let board = self.board()?;
        let open = || {
            board
                .meant(None)
                .ok()
                .filter(|&task| board.standings[task].status.is_open())
                .or(board.tasks_that(TaskStatus::is_open).first().copied())
        };
        let at = query.task.is_none().then(open).flatten().map_or_else(|| board.meant(query.task.as_deref()), Ok)?;
        let (task, standing, mut orders) = (board.task(at), &board.standings[at], self.orders(&board, at)?);
        let id = &task.id;
        if task.is_placeholder() {
            return Err(refusal(
                "unwritten-task",
                format!("{id} is still the placeholder"),
                format!("write it in {}", task.file),
            ));
        }
        let is_resumed =
            standing.branch.is_some() && (standing.status.is_under_way() || standing.status == TaskStatus::Done);
        if !is_resumed && !standing.status.is_open() && standing.status != TaskStatus::Discarded {
            return Err(refusal(
                "task-over",
                format!("{id} is {}", standing.status),
                "`nexus next` gives the next step",
            ));
        }
        if !(query.force || query.worktree.is_some() || is_resumed && orders.worktree.is_some()) {
            self.require_clean(&board, ", or make them part of the task with --force")?;
        }
        if is_resumed {
            return Ok(orders);
        }
        let names =
            |tasks: &[usize]| tasks.iter().map(|&task| board.task(task).id.as_str()).collect::<Vec<_>>().join(", ");
        let (awaited, needed, drifted) =
            (board.situation().awaited(at), board.situation().unmerged(at), self.drifted(&board, at)?);
        if !awaited.is_empty() && !query.force {
            return Err(refusal(
                "open-dependency",
                format!("{id} depends on {}, which is not done", names(&awaited)),
                "finish that first, or pass --force",
            ));
        } else if !drifted.is_empty() && !query.force {
            return Err(refusal(
                "drifted",
                format!("the code that {id} cites has changed: {}", some_of(&drifted)),
                "run `nexus reconcile --fix`, or pass --force",
            ));
        }
        let git = self.repository()?;
        let candidates = match () {
            () if orders.is_stacked || query.stack && needed.is_empty() => {
                (0..board.tips.len()).filter(|&task| board.standings[task].is_unmerged()).collect()
            }
            () if query.stack => needed.clone(),
            () => Vec::new(),
        };
        let holds = |top: usize, task: &usize| {
            board.tips[top].zip(board.tips[*task]).is_some_and(|(top, tip)| git.contains(top, tip))
        };
        let fitting = candidates.iter().copied().filter(|&top| needed.iter().all(|task| holds(top, task)));
        let below = fitting.max_by_key(|&top| candidates.iter().filter(|task| holds(top, task)).count());
        if below.is_none() && !needed.is_empty() && !query.force {
            let stack = if candidates.is_empty() { ", or start from its branch with --stack" } else { "" };
            let hint = format!("merge it with `nexus task finish {} --merge`{stack}", board.task(needed[0]).id);
            return Err(refusal(
                "unmerged-dependency",
                format!("{id} needs {}, which is not on {}", names(&needed), board.base.name),
                hint,
            ));
        }
        let stacked_on = below.and_then(|below| board.standings[below].branch.clone());
        orders.parent = stacked_on.clone().unwrap_or_else(|| board.base.name.clone());
        let (branch, earlier) = free_branch(&board, git, at, query.worktree.as_deref());
        orders.start_point =
            earlier.unwrap_or_else(|| stacked_on.or(board.base.versions.first().map(|(name, _)| name.clone())));
        Ok(BranchOrders { worktree: board.sibling_on(&branch), branch: Some(branch), ..orders })
    }
}

fn is_of_an_ended_plan(board: &Board, branch: &str) -> bool {
    let (mut files, folder) = (Reader::new(&board.home), format!("{HANDOFFS}/{ARCHIVE}"));
    files.list(&folder).iter().any(|plan| {
        let text = files.read(&format!("{folder}/{plan}/{ARCHIVED_LEDGER}")).unwrap_or_default();
        serde_json::from_str::<Ledger>(&text)
            .is_ok_and(|ledger| ledger.tasks.values().any(|task| task.branch == branch))
    })
}

/// A name for a task's branch. If earlier work on the task has it already, also where that is:
/// on the remote, or here, where no branch need be made.
fn free_branch(board: &Board, git: &Git, at: usize, worktree: Option<&str>) -> (String, Option<Option<String>>) {
    let usual = board.task(at).usual_branch();
    let tips =
        |name: &str| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")].map(|it| git.tip(&it));
    let is_given_up = board.standings[at].status == TaskStatus::Discarded || is_of_an_ended_plan(board, &usual);
    let is_live = |tip: nexus_git::Oid| !is_given_up && !board.base.contains(git, tip);
    // A start that was interrupted leaves a branch with no commit of its own, and perhaps its work tree.
    let wanted = worktree.and_then(|dir| std::fs::canonicalize(dir).ok());
    let is_in_place = board.sibling_on(&usual).zip(wanted).is_some_and(|(dir, wanted)| wanted == *dir);
    let is_unused = |tip| is_in_place || board.base.tips().any(|base| base == tip);
    match tips(&usual) {
        [Some(tip), _] if (is_live(tip) || is_unused(tip)) && usual != board.base.name => (usual, Some(None)),
        [None, Some(tip)] if is_live(tip) => (usual.clone(), Some(Some(format!("origin/{usual}")))),
        [None, None] => (usual, None),
        _ => (
            (2..).map(|number| format!("{usual}-{number}")).find(|name| tips(name) == [None, None]).unwrap_or_default(),
            None,
        ),
    }
}
