//! Decides what the client is to do in git for a task, or refuses.

use std::collections::{BTreeMap, BTreeSet};

use nexus_api::workflow::*;
use nexus_workspace::workflow::plan::{Mark, with_mark};
use nexus_workspace::workflow::records::Files;
use nexus_workspace::workflow::templates::section;

use super::board::Board;
use super::reader::Committed;
use super::{refusal, some_of};
use crate::Result;
use crate::git::Git;
use crate::tree::WorkTree;

impl WorkTree {
    pub(super) fn checkout(&self, board: &Board) -> Result<Checkout> {
        self.repository()?;
        if board.base.versions.is_empty() {
            let detail = format!("there is no branch {} with a commit for tasks to start from", board.base.name);
            return Err(refusal("no-base", detail, "commit, or name the base with `nexus plan set --base BRANCH`"));
        }
        let root = self.root.display().to_string();
        Ok(Checkout {
            base_worktree: board
                .sibling_on(&board.base.name)
                .or((board.branch.as_ref() == Some(&board.base.name)).then(|| root.clone())),
            root,
            branch: board.branch.clone(),
            is_task_branch: board.standings.iter().any(|it| it.is_here),
            base: board.base.name.clone(),
            records: board.records.shared_paths(),
            is_plan_shared: board.base.has_plan(),
        })
    }

    fn orders(&self, board: &Board, at: usize) -> Result<BranchOrders> {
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
            gates: None,
            unedited: Default::default(),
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

    pub(super) fn start_orders(&mut self, query: &StartQuery) -> Result<BranchOrders> {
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
        if !(query.force || query.apart || is_resumed && orders.worktree.is_some()) {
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
        let (branch, earlier) = free_branch(&board, git, at);
        orders.start_point =
            earlier.unwrap_or_else(|| stacked_on.or(board.base.versions.first().map(|(name, _)| name.clone())));
        Ok(BranchOrders { worktree: board.sibling_on(&branch), branch: Some(branch), ..orders })
    }

    pub(super) fn finish_orders(&mut self, query: &FinishQuery) -> Result<BranchOrders> {
        self.compare_stats()?;
        let board = self.board()?;
        let at = board.meant(query.task.as_deref())?;
        let (id, standing, orders) = (&board.task(at).id, &board.standings[at], self.orders(&board, at)?);
        if matches!(standing.status, TaskStatus::Merged | TaskStatus::Retired) {
            return Err(refusal(
                "task-over",
                format!("{id} is {} already", standing.status),
                "`nexus next` gives the next step",
            ));
        }
        if standing.is_here || query.disposition == Disposition::Merged && board.sibling_on(&board.base.name).is_none()
        {
            self.require_clean(&board, "")?;
        }
        if query.disposition == Disposition::Discarded {
            return Ok(orders);
        }
        board.require_one_plan(self.repository()?, at)?;
        let evidence = self.evidence(&board, at)?;
        if standing.status != TaskStatus::Done {
            let objections = board.records.objections(at, &evidence);
            let detail = if objections.is_empty() {
                format!("{id} is not marked done")
            } else {
                format!("{id} is not done: {}", some_of(&objections))
            };
            return Err(refusal("not-done", detail, format!("`nexus task done {id}` must pass first")));
        }
        if let Some(given_up) = evidence.given_up.as_ref().filter(|_| query.disposition != Disposition::Kept) {
            let hint = format!("take them off with `{}`; `nexus next` goes on from there", given_up.remedy);
            return Err(refusal("given-up-work", &given_up.story, hint));
        }
        let below = board.standings.iter().position(|it| it.branch.as_ref() == Some(&orders.parent));
        if let Some(other) =
            below.filter(|_| query.disposition == Disposition::Merged).map(|below| &board.task(below).id)
        {
            let detail = format!("{id} is stacked on {other}, which would be merged with it");
            return Err(refusal(
                "unmerged-dependency",
                detail,
                format!("run `nexus task finish {other} --merge` first"),
            ));
        }
        if query.disposition == Disposition::Merged && board.has_base_moved(self.repository()?, at)? {
            let gates = Some(self.orders_to_run(Some(&board), Some(at))?).filter(|it| !it.gates.is_empty());
            return Ok(BranchOrders { gates, ..orders });
        }
        let task = board.task(at);
        let blast = self.blast_of(&evidence.scope.files).map(|blast| blast.line);
        let gates = evidence.gates.gates.iter().map(|it| format!("{}: {} ({})", it.gate, it.state, it.reason));
        let description = [
            format!("{} of the plan {}.\n", task.id, board.plan().name),
            section("Acceptance criteria", task.criteria.iter().map(|it| it.text.clone())),
            section("Gates", gates),
            section("Reviews", board.records.handoffs[at].iter().map(|it| format!("{}: {}", it.role, it.result))),
            section("Blast radius", blast),
        ];
        let unedited = board.unedited(self.repository()?, at);
        Ok(BranchOrders { description: Some(description.concat()), unedited, ..orders })
    }
}

impl Board {
    /// The files that hold tasks, as a task's branch would have them if nothing but its mark had been written.
    fn unedited(&self, git: &Git, at: usize) -> BTreeMap<String, String> {
        let (plan, task) = (self.plan(), self.task(at));
        let Some(fork) = self.fork(git, at).filter(|_| self.base.has_plan()) else { return BTreeMap::new() };
        // The marks of a phase are dated, and so cannot be told from edits.
        let is_marked = |file: &str| plan.folder.is_some() && (file == task.file || file == plan.file);
        let implementations = plan.folder.iter().flat_map(|it| git.files_at(fork, &format!("{it}/implementation")));
        let files =
            plan.tasks.iter().map(|it| it.file.clone()).chain(implementations.map(|(path, _)| path.to_string()));
        let text = |file: String| {
            let text = Committed(git, fork).read(&file).filter(|_| !is_marked(&file))?;
            Some((file, if plan.folder.is_some() { text } else { with_mark(&text, &task.id, Mark::Done) }))
        };
        files.collect::<BTreeSet<_>>().into_iter().filter_map(text).collect()
    }

    /// Whether merging a task would give other code than its branch has.
    fn has_base_moved(&self, git: &Git, at: usize) -> Result<bool> {
        let base = git.tip(&format!("refs/heads/{}", self.base.name)).or(self.base.tips().next());
        let parted = base.zip(self.tips[at]).and_then(|(base, tip)| git.fork(tip, &[base]));
        base.zip(parted).map_or(Ok(false), |(base, parted)| Ok(!self.has_same_code(git, parted, base)?))
    }
}

/// A name for a task's branch. If earlier work on the task has it already, also where that is:
/// on the remote, or here, where no branch need be made.
fn free_branch(board: &Board, git: &Git, at: usize) -> (String, Option<Option<String>>) {
    let usual = board.task(at).usual_branch();
    let tips =
        |name: &str| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")].map(|it| git.tip(&it));
    let is_live =
        |tip: git2::Oid| board.standings[at].status != TaskStatus::Discarded && !board.base.contains(git, tip);
    match tips(&usual) {
        [Some(tip), _] if is_live(tip) && usual != board.base.name => (usual, Some(None)),
        [None, Some(tip)] if is_live(tip) => (usual.clone(), Some(Some(format!("origin/{usual}")))),
        [None, None] => (usual, None),
        _ => (
            (2..).map(|number| format!("{usual}-{number}")).find(|name| tips(name) == [None, None]).unwrap_or_default(),
            None,
        ),
    }
}
