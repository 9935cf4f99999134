//! Tells the client which records it may commit, and how those of two commits are merged.

use nexus_api::secrets;
use nexus_api::workflow::*;
use nexus_files::KNOWLEDGE;
use nexus_git::{Blob, Git, Oid};
use nexus_graph::paths;
use rustc_hash::FxHashSet;

use super::reader::Committed;
use super::view::{PlanView, plan_at};
use super::{Planner, refusal};
use crate::Result;
use crate::plan::{Mark, Plan, Task};
use crate::record_merge::{Conflict, Marks, Versions, is_shared_record};
use crate::records::Files;

impl Planner<'_> {
    /// Keeps the records among some uncommitted files. Refuses if a new line of a record holds a credential.
    pub fn records_among(&mut self, RecordFiles { mut paths }: RecordFiles) -> Result<RecordFiles> {
        paths.retain(|path| is_shared_record(path));
        let git = self.repository()?;
        let head = git.head()?.commit;
        for path in &paths {
            let text = self.repo.root().files().read(path)?.unwrap_or_default();
            // An archived record has a new path, so its committed lines are looked up at the old one.
            let former = path
                .strip_prefix(".opencode/plans/archive/")
                .and_then(|rest| rest.split_once('/'))
                .map(|(_, rest)| rest);
            let places =
                former.into_iter().flat_map(|rest| [format!(".opencode/plans/{rest}"), format!(".opencode/{rest}")]);
            let committed: String =
                places.chain([path.clone()]).filter_map(|place| Committed(git, head?).read(&place)).collect();
            let known: FxHashSet<_> = committed.lines().collect();
            let mut added = (1..).zip(text.lines()).filter(|(_, line)| !known.contains(line));
            if let Some((line, kind)) = added.find_map(|(number, line)| Some((number, secrets::find(line)?))) {
                let detail = format!(
                    "{}:{line} seems to hold {kind}, so it was not committed",
                    self.repo.root().join(path).display()
                );
                return Err(refusal(
                    "credential",
                    detail,
                    "take it out; or, if it is no secret, commit the file yourself",
                ));
            }
        }
        Ok(RecordFiles { paths })
    }

    pub fn merge_records(&mut self, query: &MergeQuery) -> Result<RecordMerge> {
        let view = self.view()?;
        let git = self.repository()?;
        let (into, from) = (git.commit(&query.into)?, git.commit(&query.from)?);
        let fork = git.fork(from, &[into]);
        let marks = Marks {
            plan: view.plan(),
            tasks: view.marked_tasks(git, query.carry, fork, into, from),
            today: super::today(),
        };
        let has_the_plan = plan_at(git, into, view.plan()).is_some();
        let folders = view.plan().record_folders();
        // Lessons and concepts are carried over only from the base or from a task's branch.
        let takes_knowledge = query.carry
            && (view.base.contains(git, from) || view.tips.iter().flatten().any(|&tip| git.contains(tip, from)));
        let mut merge = RecordMerge::default();
        for change in git.differences(&git.snapshot_at(fork)?, &git.snapshot_at(Some(from))?)? {
            let path = change.path.to_string();
            let is_of_the_plan = paths::below(&path, KNOWLEDGE).is_none();
            let is_record =
                is_shared_record(&path) && folders.iter().any(|folder| paths::below(&path, folder).is_some());
            let (ours, theirs) = (git.blob_of_commit(into, &path), change.after);
            if !is_record || ours == theirs || !takes_knowledge && !is_of_the_plan {
                continue;
            }
            // If the plan was committed on each side after they diverged, its first version serves as the merge base.
            let first = || git.blob_of_commit(git.arrival(from, &path, |_| true)?, &path);
            let earlier =
                change.before.or_else(|| first().filter(|_| ours.is_some() && is_of_the_plan && has_the_plan));
            let merged = versions(git, [earlier, ours, theirs]).and_then(|versions| {
                let (ours, theirs) = (versions.ours.clone(), versions.theirs.clone());
                let merged = if query.carry { marks.carry(&path, versions) } else { marks.merge(&path, &versions) }?;
                Ok((merged == ours, merged == theirs, merged))
            });
            match merged {
                Err(Conflict) => merge.conflicts.push(path),
                Ok((true, ..)) if query.carry => {}
                Ok((_, true, _)) => {
                    merge.edits.push(RecordEdit { path, blob: theirs.map(|blob| blob.id.to_string()), bytes: None })
                }
                Ok((.., bytes)) => merge.edits.push(RecordEdit { path, blob: None, bytes }),
            }
        }
        Ok(merge)
    }
}

/// Reads the three versions of a record. A link or an unreadable blob counts as a conflict, for the user to resolve.
fn versions(git: &Git, blobs: [Option<Blob>; 3]) -> Result<Versions, Conflict> {
    let read = |blob: Blob| git.read_blob(blob).ok().filter(|_| !blob.is_symlink).ok_or(Conflict);
    let [earlier, ours, theirs] = blobs.map(|blob| blob.map(read).transpose());
    Ok(Versions { earlier: earlier?, ours: ours?, theirs: theirs? })
}

impl PlanView {
    /// For a merge, returns the tasks that either side has marked done. If only the records are merged (`is_carry`),
    /// returns the tasks whose code stays behind.
    fn marked_tasks(&self, git: &Git, is_carry: bool, fork: Option<Oid>, into: Oid, from: Oid) -> Vec<&Task> {
        let [earlier, ours, theirs] = [fork, Some(into), Some(from)].map(|commit| plan_at(git, commit?, self.plan()));
        let is_marked = |at: &usize| {
            let id = &self.task(*at).id;
            let marks_done = |plan: &Option<Plan>| {
                plan.iter().flat_map(|plan| &plan.tasks).any(|task| task.id == *id && task.mark == Mark::Done)
            };
            if !is_carry {
                return !marks_done(&earlier) && (marks_done(&ours) || marks_done(&theirs));
            }
            let Some(tip) = self.tips[*at].filter(|_| self.task_states[*at].status != TaskStatus::Merged) else {
                return false;
            };
            // The status of a phase also changes when it starts.
            let is_started_phase = self.plan().folder.is_some() && git.contains(from, tip);
            !git.contains(into, tip) && (is_started_phase || marks_done(&theirs) && !marks_done(&earlier))
        };
        (0..self.tips.len()).filter(is_marked).map(|at| self.task(at)).collect()
    }
}
