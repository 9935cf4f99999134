//! A task's own change: its files, its digest, and what in it does not belong.

use std::sync::Arc;

use nexus_api::workflow::{ForeignCommit, ScopeBreach, ScopeReport, TaskStatus, short};
use nexus_git::{Difference, Git, Oid, Snapshot, SnapshotFiles};
use xxhash_rust::xxh3::Xxh3;

use super::own_work::is_by;
use super::view::Board;
use super::{Planner, refusal};
use crate::Result;
use crate::progress::Evidence;
use crate::scope::Placing;
use crate::text::digest_edit;

impl Planner<'_> {
    pub(super) fn evidence(&mut self, board: &Board, at: usize) -> Result<Arc<Evidence>> {
        let afar = self.files_afar(board, at)?;
        if let Some((_, known)) = self.derived().evidence.get(&at).filter(|(seen, _)| *seen == afar) {
            return Ok(Arc::clone(known));
        }
        let (task, standing) = (board.task(at), &board.standings[at]);
        let unstarted = || {
            refusal("not-started", format!("{} has no branch", task.id), format!("run `nexus task start {}`", task.id))
        };
        let (tip, version) = (board.tips[at].ok_or_else(unstarted)?, self.version_of(board, Some(at))?);
        let gates = self.gates_report(Some(board), Some(at))?;
        let git = self.repository_of(Some((board, at)))?;
        let fork = board.fork(git, at).ok_or_else(|| {
            let detail = format!("the branch of {} shares no history with {}", task.id, board.base.name);
            refusal("no-merge-base", detail, "set the base with `nexus plan set --base BRANCH`, or deepen the clone")
        })?;
        let (start, committed) = (git.snapshot_at(Some(fork))?, git.snapshot_at(Some(tip))?);
        let entry = board.records.entry(at);
        let is_stray = |it: &Difference| {
            entry.is_some_and(|entry| entry.strays.contains(&*it.path) || entry.generated.contains(&*it.path))
                && git.blob_at(&committed, &it.path).is_none()
        };
        let code = |from: &Snapshot, to: &Snapshot| {
            let mut all = board.code_changes(git, from, to)?;
            all.retain(|it| !is_stray(it));
            Result::<_>::Ok(all)
        };
        let paths = |all: &[Difference]| all.iter().map(|it| it.path.to_string()).collect::<Vec<_>>();
        let changes = code(&start, &version)?;
        let (mut bumps, pinned) = (git.submodule_commits(&committed), git.submodule_commits(&start));
        bumps.retain(|it| !pinned.contains(it));
        let mut files = paths(&changes);
        files.extend(bumps.iter().map(|(path, _)| path.clone()));
        files.sort_unstable();

        let mut behind = None;
        if let Some((parent, parent_tip)) = board.parent(at).filter(|(_, parent_tip)| !git.contains(tip, *parent_tip)) {
            let parted = git.snapshot_at(git.fork(tip, &[parent_tip]))?;
            let mut theirs = paths(&code(&parted, &git.snapshot_at(Some(parent_tip))?)?);
            theirs.retain(|path| files.binary_search(path).is_ok() || task.citations.iter().any(|it| it.path == *path));
            behind = (!theirs.is_empty()).then(|| (parent.to_owned(), theirs));
        }
        let range = if standing.is_here || standing.elsewhere.is_some() {
            short(&fork.to_string()).to_owned()
        } else {
            format!("{} {}", short(&fork.to_string()), short(&tip.to_string()))
        };
        let scope = ScopeReport {
            task: task.id.clone(),
            branch: standing.branch.clone(),
            diff_command: format!("git{} diff {range}", standing.place()),
            has_scope: !task.scope.is_empty() || task.has_unreadable_scope,
            uncommitted: paths(&code(&committed, &version)?),
            outside: files.iter().filter_map(|file| self.breach(board, at, file)).collect(),
            foreign_commits: foreign_commits(board, git, at, fork, tip)?,
            files,
        };
        let diff = digest(&changes, &bumps, SnapshotFiles(git, &start), SnapshotFiles(git, &version));
        let mut evidence = Evidence { scope, gates, diff, behind, given_up: board.given_up_in(git, at)? };
        board.records.show_sign_offs(at, &mut evidence);
        let evidence = Arc::new(evidence);
        self.derived().evidence.insert(at, (afar, Arc::clone(&evidence)));
        Ok(evidence)
    }

    /// The files of a task's work tree, if that is another one.
    fn files_afar(&mut self, board: &Board, at: usize) -> Result<Option<Snapshot>> {
        let others = &mut self.state.others;
        others.retain(|dir, _| board.standings.iter().any(|it| it.other_worktree() == Some(dir)));
        let Some(dir) = board.standings[at].other_worktree() else { return Ok(None) };
        let mut other = others.remove(dir).map_or_else(|| self.repo.open_worktree(dir), Ok)?;
        let files = other.snapshot()?;
        others.insert(dir.clone(), other);
        Ok(Some(files))
    }

    /// The one that reads the files of `version_of`.
    pub(super) fn repository_of(&self, task: Option<(&Board, usize)>) -> Result<&Git> {
        let other = task.and_then(|(board, at)| self.state.others.get(board.standings[at].other_worktree()?));
        other.map_or_else(|| self.repository(), |other| Ok(other.git()))
    }

    /// The files that a task is judged by: those of its work tree or its branch, or else those here.
    pub(super) fn version_of(&mut self, board: &Board, task: Option<usize>) -> Result<Snapshot> {
        if let Some(files) = task.map(|at| self.files_afar(board, at)).transpose()?.flatten() {
            return Ok(files);
        }
        let is_away =
            |&task: &usize| !board.standings[task].is_here && board.standings[task].status != TaskStatus::Merged;
        match task.filter(is_away).and_then(|task| board.tips[task]) {
            Some(tip) => self.repository()?.snapshot_at(Some(tip)),
            None => self.work_snapshot(),
        }
    }

    fn breach(&self, board: &Board, at: usize, file: &str) -> Option<ScopeBreach> {
        let placing = board.task(at).placing(file, |path| self.repo.graph().find(path).is_some());
        let breach = || ScopeBreach {
            task: board.task(at).id.clone(),
            file: file.into(),
            forbidden: placing == Placing::Forbidden,
        };
        (placing != Placing::Inside && !board.is_record(file)).then(breach)
    }

    /// What a task changes, and what of that is not its to change.
    pub fn scope_report(&mut self, task: Option<&str>) -> Result<ScopeReport> {
        let board = self.board()?;
        Ok(self.evidence(&board, board.meant(task)?)?.scope.clone())
    }

    /// The task that is under way on this branch.
    pub fn current_task_id(&mut self) -> Option<String> {
        let board = self.board().ok()?;
        board.task_here().map(|task| board.task(task).id.clone())
    }

    /// Whether the task that is under way on this branch may not change a path from the root.
    pub fn outside_scope(&mut self, path: &str) -> Option<ScopeBreach> {
        let board = self.board().ok()?;
        self.breach(&board, board.task_here()?, path)
    }

    /// The changes here that a switch of branches would carry along or lose.
    pub(super) fn loose_changes(&mut self, board: &Board) -> Result<Vec<String>> {
        if let Some(task) = board.task_here() {
            return Ok(self.evidence(board, task)?.scope.uncommitted.clone());
        } else if let Some(known) = &self.derived().uncommitted {
            return Ok(known.clone());
        }
        let changes = self
            .since_head(board)?
            .into_iter()
            .filter(|it| it.before.is_some() || self.repo.git().is_ok_and(|git| git.tracks(&it.path, false)));
        let paths = changes.map(|it| it.path.to_string()).collect();
        Ok(self.derived().uncommitted.insert(paths).clone())
    }

    pub(super) fn since_head(&mut self, board: &Board) -> Result<Vec<Difference>> {
        let work = self.work_snapshot()?;
        let git = self.repository()?;
        board.code_changes(git, &git.snapshot_at(board.head)?, &work)
    }
}

impl Board {
    /// Everything that differs but the plan's records.
    pub fn code_changes(&self, git: &Git, from: &Snapshot, to: &Snapshot) -> Result<Vec<Difference>> {
        let mut all = git.differences_with_modes(from, to)?;
        all.retain(|it| !self.is_record(&it.path));
        Ok(all)
    }

    /// The commits of a task's own change.
    pub fn commits_of(&self, git: &Git, at: usize) -> Result<Vec<Oid>> {
        let commits = self.fork(git, at).zip(self.tips[at]).map(|(fork, tip)| git.commits(fork, tip)).transpose()?;
        Ok(commits.into_iter().flatten().map(|commit| commit.id).collect())
    }

    pub fn has_same_code(&self, git: &Git, one: Oid, other: Oid) -> Result<bool> {
        Ok(self.code_changes(git, &git.snapshot_at(Some(one))?, &git.snapshot_at(Some(other))?)?.is_empty())
    }
}

fn digest(changes: &[Difference], bumps: &[(String, Oid)], before: SnapshotFiles, after: SnapshotFiles) -> String {
    let mut digest = Xxh3::new();
    bumps.iter().for_each(|(path, commit)| digest.update(format!("{path} {commit}").as_bytes()));
    for change in changes {
        digest.update(format!("{:?}", (&change.path, change.before.is_some(), change.after.is_some())).as_bytes());
        let [was_executable, is_executable] = [change.before, change.after].map(|it| it.map(|blob| blob.is_executable));
        if is_executable.is_some_and(|it| it != was_executable.unwrap_or(false)) {
            digest.update(b"mode");
        }
        match (
            change.before.map(|_| before.read_source(&change.path)),
            change.after.map(|_| after.read_source(&change.path)),
        ) {
            (Some(Ok(old)), Some(Ok(new))) => digest_edit(&old, &new, &mut digest),
            (None, Some(Ok(new))) => digest_edit(&[], &new, &mut digest),
            _ => digest.update(format!("{:?}", change.after.map(|blob| blob.id)).as_bytes()),
        }
    }
    format!("{:032x}", digest.digest128())
}

fn foreign_commits(board: &Board, git: &Git, at: usize, fork: Oid, tip: Oid) -> Result<Vec<ForeignCommit>> {
    let tasks = &board.plan().tasks;
    let mut owners = rustc_hash::FxHashMap::default();
    for other in (0..tasks.len()).filter(|&other| other != at && board.standings[other].status != TaskStatus::Merged) {
        owners.extend(board.commits_of(git, other)?.into_iter().map(|commit| (commit, other)));
    }
    let start = board.records.entry(at).and_then(|entry| git.commit(entry.start.as_ref()?).ok());
    let is_inherited =
        |commit| board.base.contains(git, commit) || start.is_some_and(|start| git.contains(start, commit));
    let foreign = git.commits(fork, tip)?.into_iter().filter_map(|commit| {
        let owner =
            tasks.iter().position(|task| is_by(&commit.subject, &task.id)).or(owners.get(&commit.id).copied())?;
        (owner != at && !is_inherited(commit.id)).then(|| ForeignCommit {
            commit: commit.id.to_string(),
            task: tasks[owner].id.clone(),
            subject: commit.subject,
        })
    });
    Ok(foreign.collect())
}
