//! Gathers everything that a reviewer of a task needs.

use nexus_api::workflow::*;
use nexus_git::{Difference, End, Ends, Git, Snapshot, SnapshotFiles};

use super::Planner;
use super::view::PlanView;
use crate::{ChangeSummary, DirectUser, Result};

const LISTED_LESSONS: usize = 3;
const LISTED_USERS: usize = 12;

impl Planner<'_> {
    pub fn review(&mut self, query: &ReviewQuery) -> Result<ReviewReport> {
        self.repo.compare_stats()?;
        let view = self.view()?;
        let at = view.named_or_current(query.task.as_deref())?;
        let task = view.task(at);
        if view.task_states[at].status == TaskStatus::Merged {
            return Err(super::refusal(
                "task-over",
                format!("{} is merged already", task.id),
                "`git log --merges` shows its merge",
            ));
        }
        let (evidence, change) = (self.evidence(&view, at)?, self.committed_change(&view, at)?);
        let now = self.demands_of(&view, at);
        let at_start = view.records.entry(at).and_then(|entry| entry.demands.as_ref()).unwrap_or(&now);
        let lacking =
            |all: &[String], other: &[String]| all.iter().filter(|demand| !other.contains(demand)).cloned().collect();
        let (since, diff) = self.diff_to_review(&view, at, &evidence.scope.files, query.whole)?;
        let lessons = self.lessons(&evidence.scope.files, &task.title, LISTED_LESSONS);
        let mut gates = evidence.gates.clone();
        gates.notes.extend(self.note_on_untracked_files(&view, at)?);
        Ok(ReviewReport {
            goal: task.goal.clone().or(view.plan().goal.clone()),
            non_goals: view.plan().non_goals.clone(),
            task: self.task_report(&view, at),
            dropped_demands: lacking(at_start, &now),
            added_demands: lacking(&now, at_start),
            scope: evidence.scope.clone(),
            gates,
            unchanged_users: unchanged_users(&change.users),
            problems: change.problems,
            lessons,
            since,
            diff,
            next: self.next_step(Some(&task.id))?,
        })
    }

    /// Returns a warning about untracked files from before the task. The gates can use them, but they are not merged.
    fn note_on_untracked_files(&mut self, view: &PlanView, at: usize) -> Result<Option<String>> {
        let files = self.version_of(view, Some(at))?;
        let git = self.repository_of(Some((view, at)))?;
        let is_untracked = |path: &&String| {
            git.blob_at(&files, path).is_some() && view.tips[at].and_then(|tip| git.blob_of_commit(tip, path)).is_none()
        };
        let strays = view.records.entry(at).into_iter().flat_map(|entry| &entry.strays);
        let strays: Vec<_> = strays.filter(is_untracked).cloned().collect();
        Ok((!strays.is_empty()).then(|| {
            format!(
                "The gates ran beside untracked files that will not be merged, so the change must not need them: {}.",
                super::first_few(&strays)
            )
        }))
    }

    /// Analyses what the commits of a task change, and what uses that directly.
    pub(super) fn committed_change(&mut self, view: &PlanView, at: usize) -> Result<ChangeSummary> {
        let (fork, tip) = (view.fork(self.repository()?, at), view.tips[at].map_or(End::WorkingTree, End::Commit));
        self.repo.change(Ends::new(fork, &view.base.name, tip))
    }

    /// Returns the task's diff. After a rejection, it returns the rejected commit and only the diff since then.
    fn diff_to_review(
        &mut self,
        view: &PlanView,
        at: usize,
        files: &[String],
        is_whole: bool,
    ) -> Result<(Option<String>, Vec<FileDiff>)> {
        let now = self.version_of(view, Some(at))?;
        let git = self.repository_of(Some((view, at)))?;
        let fork = view.fork(git, at);
        let rejections = view.records.handoffs[at].iter().filter(|handoff| handoff.result.is_rejection() && !is_whole);
        let rejected = rejections
            .max_by_key(|handoff| handoff.clock())
            .and_then(|handoff| git.commit(handoff.commit.as_ref()?).ok());
        // After a rebase or a merge of the base, the diff since the rejected commit would include others' work.
        let rejected = rejected.filter(|&commit| fork.is_some_and(|fork| git.contains(commit, fork)));
        let before = git.snapshot_at(rejected.or(fork))?;
        let mut changes = view.code_changes(git, &before, &now)?;
        changes.retain(|change| {
            change.before.is_some() || files.binary_search_by(|file| (**file).cmp(&change.path)).is_ok()
        });
        let mut diff: Vec<_> = changes
            .iter()
            .map(|change| FileDiff { file: change.path.to_string(), patch: patch(git, change, &before, &now) })
            .collect();
        let pinned = git.submodule_commits(&before);
        for (file, commit) in git.submodule_commits(&now).into_iter().filter(|submodule| !pinned.contains(submodule)) {
            diff.push(FileDiff { file, patch: format!("The submodule is now at {commit}.") });
        }
        Ok((rejected.map(|commit| commit.to_string()), diff))
    }
}

fn unchanged_users(users: &[DirectUser]) -> Vec<String> {
    let describe = |user: &DirectUser| {
        let place = user.line.map_or(user.file.clone(), |line| format!("{}:{line}", user.file));
        user.symbol.as_ref().map_or(place.clone(), |symbol| format!("{place} uses {symbol}"))
    };
    let more =
        (users.len() > LISTED_USERS).then(|| format!("{} more; `nexus blast` lists them", users.len() - LISTED_USERS));
    users.iter().take(LISTED_USERS).map(describe).chain(more).collect()
}

fn patch(git: &Git, change: &Difference, before: &Snapshot, after: &Snapshot) -> String {
    let read = |blob: Option<_>, version| {
        blob.map_or(Ok(Vec::new()), |_| SnapshotFiles(git, version).read_source(&change.path))
    };
    let (Ok(old), Ok(new)) = (read(change.before, before), read(change.after, after)) else {
        return "The file is too large to show, or cannot be read.".into();
    };
    let state = match (change.before, change.after) {
        (None, _) => "The file is new.\n",
        (_, None) => "The file is deleted.\n",
        (Some(old), Some(new)) if old.is_executable != new.is_executable => "The file's mode has changed.\n",
        _ => "",
    };
    let unified = nexus_git::unified_diff(&old, &new).unwrap_or_default();
    match unified.find("\n@@") {
        Some(header) => format!("{state}{}", &unified[header + 1..]),
        None if old == new => state.into(),
        None => format!("{state}Its content is binary."),
    }
}
