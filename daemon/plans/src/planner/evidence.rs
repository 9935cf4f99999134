//! Examines a task's own change: its files, its digest, and anything in it that is out of scope.

use std::sync::Arc;

use nexus_api::workflow::{ForeignCommit, ScopeBreach, ScopeReport, TaskStatus, short};
use nexus_git::{Difference, Git, Oid, Snapshot, SnapshotFiles};
use xxhash_rust::xxh3::Xxh3;

use super::own_work::is_by;
use super::view::PlanView;
use super::{Planner, refusal};
use crate::Result;
use crate::progress::Evidence;
use crate::scope::ScopeMatch;
use crate::text::digest_edit;

impl Planner<'_> {
    pub(super) fn evidence(&mut self, view: &PlanView, at: usize) -> Result<Arc<Evidence>> {
        let other_files = self.other_worktree_files(view, at)?;
        if let Some((_, known)) = self.derived().evidence.get(&at).filter(|(seen, _)| *seen == other_files) {
            return Ok(Arc::clone(known));
        }
        let (task, task_state) = (view.task(at), &view.task_states[at]);
        let unstarted = || {
            refusal("not-started", format!("{} has no branch", task.id), format!("run `nexus task start {}`", task.id))
        };
        let (tip, version) = (view.tips[at].ok_or_else(unstarted)?, self.version_of(view, Some(at))?);
        let gates = self.gates_report(Some(view), Some(at))?;
        let git = self.repository_of(Some((view, at)))?;
        let fork = view.fork(git, at).ok_or_else(|| {
            let detail = format!("the branch of {} shares no history with {}", task.id, view.base.name);
            refusal("no-merge-base", detail, "set the base with `nexus plan set --base BRANCH`, or deepen the clone")
        })?;
        let (start, committed) = (git.snapshot_at(Some(fork))?, git.snapshot_at(Some(tip))?);
        let entry = view.records.entry(at);
        let is_stray = |difference: &Difference| {
            entry.is_some_and(|entry| {
                entry.strays.contains(&*difference.path) || entry.generated.contains(&*difference.path)
            }) && git.blob_at(&committed, &difference.path).is_none()
        };
        let code = |from: &Snapshot, to: &Snapshot| {
            let mut all = view.code_changes(git, from, to)?;
            all.retain(|difference| !is_stray(difference));
            Result::<_>::Ok(all)
        };
        let paths = |all: &[Difference]| all.iter().map(|difference| difference.path.to_string()).collect::<Vec<_>>();
        let changes = code(&start, &version)?;
        let (mut bumps, pinned) = (git.submodule_commits(&committed), git.submodule_commits(&start));
        bumps.retain(|submodule| !pinned.contains(submodule));
        let mut files = paths(&changes);
        files.extend(bumps.iter().map(|(path, _)| path.clone()));
        files.sort_unstable();

        let mut behind = None;
        if let Some((parent, parent_tip)) = view.parent(at).filter(|(_, parent_tip)| !git.contains(tip, *parent_tip)) {
            let parted = git.snapshot_at(git.fork(tip, &[parent_tip]))?;
            let mut theirs = paths(&code(&parted, &git.snapshot_at(Some(parent_tip))?)?);
            theirs.retain(|path| {
                files.binary_search(path).is_ok() || task.citations.iter().any(|citation| citation.path == *path)
            });
            behind = (!theirs.is_empty()).then(|| (parent.to_owned(), theirs));
        }
        let range = if task_state.is_here || task_state.elsewhere.is_some() {
            short(&fork.to_string()).to_owned()
        } else {
            format!("{} {}", short(&fork.to_string()), short(&tip.to_string()))
        };
        let scope = ScopeReport {
            task: task.id.clone(),
            branch: task_state.branch.clone(),
            diff_command: format!("git{} diff {range}", task_state.place()),
            has_scope: !task.scope.is_empty() || task.has_unreadable_scope,
            uncommitted: paths(&code(&committed, &version)?),
            outside: files.iter().filter_map(|file| self.breach(view, at, file)).collect(),
            foreign_commits: foreign_commits(view, git, at, fork, tip)?,
            files,
        };
        let diff = digest(&changes, &bumps, SnapshotFiles(git, &start), SnapshotFiles(git, &version));
        let mut evidence = Evidence { scope, gates, diff, behind, given_up: view.given_up_in(git, at)? };
        view.records.show_sign_offs(at, &mut evidence);
        let evidence = Arc::new(evidence);
        self.derived().evidence.insert(at, (other_files, Arc::clone(&evidence)));
        Ok(evidence)
    }

    /// Returns the files of a task's work tree, if that is not this one.
    fn other_worktree_files(&mut self, view: &PlanView, at: usize) -> Result<Option<Snapshot>> {
        let others = &mut self.state.others;
        others.retain(|dir, _| view.task_states.iter().any(|state| state.other_worktree() == Some(dir)));
        let Some(dir) = view.task_states[at].other_worktree() else { return Ok(None) };
        let mut other = others.remove(dir).map_or_else(|| self.repo.open_worktree(dir), Ok)?;
        let files = other.snapshot()?;
        others.insert(dir.clone(), other);
        Ok(Some(files))
    }

    /// Returns the git repository that can read the snapshot that [`Self::version_of`] gives.
    pub(super) fn repository_of(&self, task: Option<(&PlanView, usize)>) -> Result<&Git> {
        let other = task.and_then(|(view, at)| self.state.others.get(view.task_states[at].other_worktree()?));
        other.map_or_else(|| self.repository(), |other| Ok(other.git()))
    }

    /// Returns the files that a task is judged by: those of its work tree, or else of its branch, or else those here.
    pub(super) fn version_of(&mut self, view: &PlanView, task: Option<usize>) -> Result<Snapshot> {
        if let Some(files) = task.map(|at| self.other_worktree_files(view, at)).transpose()?.flatten() {
            return Ok(files);
        }
        let is_away =
            |&task: &usize| !view.task_states[task].is_here && view.task_states[task].status != TaskStatus::Merged;
        match task.filter(is_away).and_then(|task| view.tips[task]) {
            Some(tip) => self.repository()?.snapshot_at(Some(tip)),
            None => self.work_snapshot(),
        }
    }

    fn breach(&self, view: &PlanView, at: usize, file: &str) -> Option<ScopeBreach> {
        let scope_match = view.task(at).scope_match(file, |path| self.repo.graph().find(path).is_some());
        let breach = || ScopeBreach {
            task: view.task(at).id.clone(),
            file: file.into(),
            forbidden: scope_match == ScopeMatch::Forbidden,
        };
        (scope_match != ScopeMatch::Inside && !view.is_record(file)).then(breach)
    }

    /// Lists what a task changes, and which of those files are outside its scope.
    pub fn scope_report(&mut self, task: Option<&str>) -> Result<ScopeReport> {
        let view = self.view()?;
        Ok(self.evidence(&view, view.named_or_current(task)?)?.scope.clone())
    }

    /// Returns the id of the task that is under way on this branch.
    pub fn current_task_id(&mut self) -> Option<String> {
        let view = self.view().ok()?;
        view.task_here().map(|task| view.task(task).id.clone())
    }

    /// Returns a breach if the task that is under way on this branch may not change a path, which is given from the
    /// root.
    pub fn outside_scope(&mut self, path: &str) -> Option<ScopeBreach> {
        let view = self.view().ok()?;
        self.breach(&view, view.task_here()?, path)
    }

    /// Lists the uncommitted changes here, which a switch of branches would carry along or lose.
    pub(super) fn uncommitted_changes(&mut self, view: &PlanView) -> Result<Vec<String>> {
        if let Some(task) = view.task_here() {
            return Ok(self.evidence(view, task)?.scope.uncommitted.clone());
        } else if let Some(known) = &self.derived().uncommitted {
            return Ok(known.clone());
        }
        let changes = self.since_head(view)?.into_iter().filter(|change| {
            change.before.is_some() || self.repo.git().is_ok_and(|git| git.tracks(&change.path, false))
        });
        let paths = changes.map(|change| change.path.to_string()).collect();
        Ok(self.derived().uncommitted.insert(paths).clone())
    }

    pub(super) fn since_head(&mut self, view: &PlanView) -> Result<Vec<Difference>> {
        let work = self.work_snapshot()?;
        let git = self.repository()?;
        view.code_changes(git, &git.snapshot_at(view.head)?, &work)
    }
}

impl PlanView {
    /// Lists the differences between two snapshots, except those in the plan's records.
    pub fn code_changes(&self, git: &Git, from: &Snapshot, to: &Snapshot) -> Result<Vec<Difference>> {
        let mut all = git.differences_with_modes(from, to)?;
        all.retain(|difference| !self.is_record(&difference.path));
        Ok(all)
    }

    /// Lists the commits of a task's own change.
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
    for (path, commit) in bumps.iter() {
        digest.update(format!("{path} {commit}").as_bytes());
    }
    for change in changes {
        digest.update(format!("{:?}", (&change.path, change.before.is_some(), change.after.is_some())).as_bytes());
        let [was_executable, is_executable] =
            [change.before, change.after].map(|side| side.map(|blob| blob.is_executable));
        if is_executable.is_some_and(|mode| mode != was_executable.unwrap_or(false)) {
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

fn foreign_commits(view: &PlanView, git: &Git, at: usize, fork: Oid, tip: Oid) -> Result<Vec<ForeignCommit>> {
    let tasks = &view.plan().tasks;
    let mut owners = rustc_hash::FxHashMap::default();
    for other in (0..tasks.len()).filter(|&other| other != at && view.task_states[other].status != TaskStatus::Merged) {
        owners.extend(view.commits_of(git, other)?.into_iter().map(|commit| (commit, other)));
    }
    let start = view.records.entry(at).and_then(|entry| git.commit(entry.start.as_ref()?).ok());
    let is_inherited =
        |commit| view.base.contains(git, commit) || start.is_some_and(|start| git.contains(start, commit));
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
