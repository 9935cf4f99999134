//! Checks finished tasks, blocked tasks and findings against the present code.

use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_git::Oid;

use super::anchors::AnchorFollower;
use super::own_work::is_by;
use super::view::PlanView;
use super::{Planner, first_few};
use crate::Result;
use crate::citation::Target;
use crate::plan::Triage;

/// The shell's exit codes for a command that it cannot find or run.
pub const NOT_RUNNABLE: [Option<i32>; 2] = [Some(126), Some(127)];

impl PlanView {
    /// Returns the two commits between which a finished task's change lies.
    fn range(&self, follower: &AnchorFollower, at: usize) -> Result<Option<(Oid, Oid)>> {
        let git = follower.git;
        let tagged: Vec<_> =
            self.own_work(git)?.commits.iter().filter(|commit| is_by(&commit.subject, &self.task(at).id)).collect();
        let merged = tagged.iter().rfind(|commit| commit.parents.len() == 2).map(|merge| (merge.parents[0], merge.id));
        Ok(self
            .recorded_range(git, at)
            .or(merged)
            .or_else(|| Some((*tagged.first()?.parents.first()?, tagged.last()?.id))))
    }

    /// Grades a finished task by following what it added to the working tree. If that is unclear, the grade is
    /// `Drifted`.
    pub fn grade(&self, follower: &AnchorFollower, at: usize, gates: &GatesReport) -> Result<(Grade, String)> {
        let (git, task_state) = (follower.git, &self.task_states[at]);
        if let Some(failed) = gates.gates.iter().find(|gate| {
            !gate.baseline
                && gate.state == GateState::Failed
                && gate.exit_code.is_some()
                && !NOT_RUNNABLE.contains(&gate.exit_code)
        }) {
            return Ok((Grade::Regressed, format!("its gate {} fails: {}", failed.gate, failed.reason)));
        }
        let Some(((fork, tip), head)) = self.range(follower, at)?.zip(self.head) else {
            return Ok((
                Grade::Drifted,
                format!("no commit of it is known; `nexus gates run {}` checks it", self.task(at).id),
            ));
        };
        let is_merged_here =
            task_state.status == TaskStatus::Merged && self.base.tips().all(|base| git.contains(head, base));
        if !git.contains(head, tip) && !is_merged_here {
            return Ok(match &task_state.branch {
                _ if task_state.status == TaskStatus::Merged => {
                    (Grade::Drifted, format!("it is on {}, which this checkout is behind", self.base.name))
                }
                Some(branch) => (Grade::Verified, format!("{branch} is as it was when the task was done")),
                None => (
                    Grade::Drifted,
                    format!("its branch is gone, and {} is not on {}", short(&tip.to_string()), self.base.name),
                ),
            });
        }
        let change = follower.between(fork, Some(tip));
        let files: Vec<_> =
            change.differences().iter().filter(|difference| !self.is_record(&difference.path)).collect();
        let (mut added, mut altered) = (0, Vec::new());
        for file in &files {
            let earlier = change.source(&change.from, &file.path);
            for lines in change
                .source(&change.to, &file.path)
                .map(|source| source.additions(earlier.as_deref()))
                .unwrap_or_default()
            {
                let followed = follower.follow(&file.path, &Target::Lines(lines), Some(tip), None);
                let by_others = follower.by_others(&followed, self.own_work(git)?, head, self.task_here().is_some());
                let state = by_others.map_or(followed.outcome.state, |outcome| outcome.state);
                added += 1;
                if state > AnchorState::Moved {
                    altered.push((state, format!("{} is {state}", followed.target.spelled(&followed.path))));
                }
            }
        }
        let is_reverted =
            !files.is_empty() && files.iter().all(|file| git.blob_at(&follower.work, &file.path) == file.before);
        let is_committed =
            files.iter().all(|file| git.blob_at(&follower.work, &file.path) == git.blob_of_commit(head, &file.path));
        let stories: Vec<_> = altered.iter().map(|(_, story)| story.clone()).collect();
        Ok(if is_committed && is_reverted && (added == 0 || !altered.is_empty()) {
            (Grade::Regressed, "its change has been reverted".into())
        } else if is_committed
            && added > 0
            && altered.iter().filter(|alteration| alteration.0 == AnchorState::Gone).count() == added
        {
            (Grade::Regressed, "all that it added is gone".into())
        } else if altered.is_empty() {
            (Grade::Verified, format!("no one else has altered its change of {}", counted(files.len(), "file")))
        } else {
            (
                Grade::Drifted,
                format!("of what it added, {}; `nexus gates run {}` checks it", first_few(&stories), self.task(at).id),
            )
        })
    }

    /// Returns the commit that removed the last of the code that a finding cites, or else what others have changed in
    /// that code.
    pub fn outcome_of_finding(&self, follower: &AnchorFollower, finding: &Triage) -> Result<Result<Oid, Vec<String>>> {
        let work = self.own_work(follower.git)?;
        let (mut removals, mut changes) = (Vec::new(), Vec::new());
        for citation in &finding.evidence {
            for followed in self.followed_anchors(follower, None, citation)? {
                let removes = |commit: &&nexus_git::Commit| {
                    follower
                        .step(&followed, commit.parents[0], Some(commit.id))
                        .is_some_and(|outcome| outcome.now.is_none())
                };
                let removal = followed
                    .outcome
                    .now
                    .is_none()
                    .then(|| follower.touching(&followed, work).into_iter().find(removes))
                    .flatten();
                removals.push(removal.and_then(|commit| work.commits.iter().position(|known| known.id == commit.id)));
                changes.extend(
                    Some(self.judged(follower, &followed, citation)?)
                        .filter(super::drift::is_blocking)
                        .map(|anchor| anchor.story()),
                );
            }
        }
        let last = removals.into_iter().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
        Ok(last.map(|at| work.commits[at].id).ok_or(changes))
    }
}

impl Planner<'_> {
    /// Grades each finished task, and returns the grades with the tasks' positions.
    pub(super) fn grades(&mut self, view: &PlanView) -> Result<Vec<(usize, GradedTask)>> {
        let finished = view.tasks_that(TaskStatus::is_finished);
        let gates =
            finished.iter().map(|&task| self.gates_report(Some(view), Some(task))).collect::<Result<Vec<_>>>()?;
        let work = self.work_snapshot()?;
        let follower = AnchorFollower::new(self, work)?;
        let graded = |(task, gates)| {
            let (grade, reason) = view.grade(&follower, task, gates)?;
            Ok((task, GradedTask { task: view.task(task).id.clone(), grade, reason }))
        };
        finished.into_iter().zip(&gates).map(graded).collect()
    }

    pub(super) fn classify_block(&mut self, view: &PlanView, at: usize) -> Result<BlockedTask> {
        let (block, drifted, evidence) =
            (view.records.block(at), self.drifted(view, at)?, self.evidence(view, at).ok());
        let said = first_few(&block.map(|block| block.remarks()).unwrap_or_default());
        let breaches = evidence.iter().flat_map(|evidence| evidence.scope.breaches()).collect::<Vec<_>>();
        let mut gates = evidence.iter().flat_map(|evidence| &evidence.gates.gates);
        let unrunnable = gates.find(|gate| gate.state == GateState::Failed && NOT_RUNNABLE.contains(&gate.exit_code));
        let (class, reason) = match (block.and_then(|block| block.class), unrunnable) {
            (Some(class), _) => (Some(class), said),
            _ if !drifted.is_empty() => (Some(BlockClass::Drift), first_few(&drifted)),
            (_, Some(it)) => (Some(BlockClass::Environment), format!("{}: {}", it.gate, it.reason)),
            _ if !breaches.is_empty() => (Some(BlockClass::Scope), first_few(&breaches)),
            _ if block.is_some_and(|block| block.result == HandoffResult::NeedsContext) => {
                (Some(BlockClass::Authority), said)
            }
            _ => (None, said),
        };
        Ok(BlockedTask { task: view.task(at).id.clone(), class, reason })
    }
}
