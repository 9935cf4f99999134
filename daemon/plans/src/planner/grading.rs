//! What the evidence says of finished tasks, blocked tasks and findings.

use nexus_api::render::counted;
use nexus_api::workflow::*;
use nexus_git::Oid;

use super::own_work::is_by;
use super::tracer::Tracer;
use super::view::Board;
use super::{Planner, some_of};
use crate::Result;
use crate::citation::Target;
use crate::plan::Triage;

/// The shell's exit codes for a command that it cannot find or run.
pub const NOT_RUNNABLE: [Option<i32>; 2] = [Some(126), Some(127)];

impl Board {
    /// The commits between which a finished task's change lies.
    fn range(&self, tracer: &Tracer, at: usize) -> Result<Option<(Oid, Oid)>> {
        let git = tracer.git;
        let tagged: Vec<_> =
            self.own_work(git)?.commits.iter().filter(|it| is_by(&it.subject, &self.task(at).id)).collect();
        let merged = tagged.iter().rfind(|it| it.parents.len() == 2).map(|merge| (merge.parents[0], merge.id));
        Ok(self
            .recorded_range(git, at)
            .or(merged)
            .or_else(|| Some((*tagged.first()?.parents.first()?, tagged.last()?.id))))
    }

    /// Follows what a task added to the working tree. When unsure, it has drifted.
    pub fn grade(&self, tracer: &Tracer, at: usize, gates: &GatesReport) -> Result<(Grade, String)> {
        let (git, standing) = (tracer.git, &self.standings[at]);
        if let Some(failed) = gates.gates.iter().find(|it| {
            !it.baseline
                && it.state == GateState::Failed
                && it.exit_code.is_some()
                && !NOT_RUNNABLE.contains(&it.exit_code)
        }) {
            return Ok((Grade::Regressed, format!("its gate {} fails: {}", failed.gate, failed.reason)));
        }
        let Some(((fork, tip), head)) = self.range(tracer, at)?.zip(self.head) else {
            return Ok((
                Grade::Drifted,
                format!("no commit of it is known; `nexus gates run {}` checks it", self.task(at).id),
            ));
        };
        let is_merged_here =
            standing.status == TaskStatus::Merged && self.base.tips().all(|base| git.contains(head, base));
        if !git.contains(head, tip) && !is_merged_here {
            return Ok(match &standing.branch {
                _ if standing.status == TaskStatus::Merged => {
                    (Grade::Drifted, format!("it is on {}, which this checkout is behind", self.base.name))
                }
                Some(branch) => (Grade::Verified, format!("{branch} is as it was when the task was done")),
                None => (
                    Grade::Drifted,
                    format!("its branch is gone, and {} is not on {}", short(&tip.to_string()), self.base.name),
                ),
            });
        }
        let change = tracer.between(fork, Some(tip));
        let files: Vec<_> = change.differences().iter().filter(|it| !self.is_record(&it.path)).collect();
        let (mut added, mut altered) = (0, Vec::new());
        for file in &files {
            let earlier = change.source(&change.from, &file.path);
            for lines in change
                .source(&change.to, &file.path)
                .map(|source| source.additions(earlier.as_deref()))
                .unwrap_or_default()
            {
                let trail = tracer.follow(&file.path, &Target::Lines(lines), Some(tip), None);
                let by_others = tracer.by_others(&trail, self.own_work(git)?, head, self.task_here().is_some());
                let state = by_others.map_or(trail.fate.state, |fate| fate.state);
                added += 1;
                altered.extend(
                    (state > AnchorState::Moved)
                        .then(|| (state, format!("{} is {state}", trail.target.spelled(&trail.path)))),
                );
            }
        }
        let is_reverted = !files.is_empty() && files.iter().all(|it| git.blob_at(&tracer.work, &it.path) == it.before);
        let is_committed =
            files.iter().all(|it| git.blob_at(&tracer.work, &it.path) == git.blob_of_commit(head, &it.path));
        let stories: Vec<_> = altered.iter().map(|(_, story)| story.clone()).collect();
        Ok(match () {
            () if is_committed && is_reverted && (added == 0 || !altered.is_empty()) => {
                (Grade::Regressed, "its change has been reverted".into())
            }
            () if is_committed
                && added > 0
                && altered.iter().filter(|it| it.0 == AnchorState::Gone).count() == added =>
            {
                (Grade::Regressed, "all that it added is gone".into())
            }
            () if altered.is_empty() => {
                (Grade::Verified, format!("no one else has altered its change of {}", counted(files.len(), "file")))
            }
            () => (
                Grade::Drifted,
                format!("of what it added, {}; `nexus gates run {}` checks it", some_of(&stories), self.task(at).id),
            ),
        })
    }

    /// The commit that removed the last of a finding's evidence, or else what others have changed of it.
    pub fn fate_of(&self, tracer: &Tracer, finding: &Triage) -> Result<Result<Oid, Vec<String>>> {
        let work = self.own_work(tracer.git)?;
        let (mut removals, mut changes) = (Vec::new(), Vec::new());
        for citation in &finding.evidence {
            for trail in self.trails(tracer, None, citation)? {
                let removes = |commit: &&nexus_git::Commit| {
                    tracer.step(&trail, commit.parents[0], Some(commit.id)).is_some_and(|it| it.now.is_none())
                };
                let removal =
                    trail.fate.now.is_none().then(|| tracer.touching(&trail, work).into_iter().find(removes)).flatten();
                removals.push(removal.and_then(|commit| work.commits.iter().position(|it| it.id == commit.id)));
                changes.extend(
                    Some(self.judged(tracer, &trail, citation)?).filter(super::drift::is_blocking).map(|it| it.story()),
                );
            }
        }
        let last = removals.into_iter().collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
        Ok(last.map(|at| work.commits[at].id).ok_or(changes))
    }
}

impl Planner<'_> {
    /// Each finished task by its position, with its grade.
    pub(super) fn grades(&mut self, board: &Board) -> Result<Vec<(usize, GradedTask)>> {
        let finished = board.tasks_that(TaskStatus::is_finished);
        let gates =
            finished.iter().map(|&task| self.gates_report(Some(board), Some(task))).collect::<Result<Vec<_>>>()?;
        let work = self.work_snapshot()?;
        let tracer = Tracer::new(self, work)?;
        let graded = |(task, gates)| {
            let (grade, reason) = board.grade(&tracer, task, gates)?;
            Ok((task, GradedTask { task: board.task(task).id.clone(), grade, reason }))
        };
        finished.into_iter().zip(&gates).map(graded).collect()
    }

    pub(super) fn classify_block(&mut self, board: &Board, at: usize) -> Result<BlockedTask> {
        let (block, drifted, evidence) =
            (board.records.block(at), self.drifted(board, at)?, self.evidence(board, at).ok());
        let said = some_of(&block.map(|block| block.remarks()).unwrap_or_default());
        let breaches = evidence.iter().flat_map(|it| it.scope.breaches()).collect::<Vec<_>>();
        let mut gates = evidence.iter().flat_map(|it| &it.gates.gates);
        let unrunnable = gates.find(|it| it.state == GateState::Failed && NOT_RUNNABLE.contains(&it.exit_code));
        let (class, reason) = match (block.and_then(|block| block.class), unrunnable) {
            (Some(class), _) => (Some(class), said),
            _ if !drifted.is_empty() => (Some(BlockClass::Drift), some_of(&drifted)),
            (_, Some(it)) => (Some(BlockClass::Environment), format!("{}: {}", it.gate, it.reason)),
            _ if !breaches.is_empty() => (Some(BlockClass::Scope), some_of(&breaches)),
            _ if block.is_some_and(|block| block.result == HandoffResult::NeedsContext) => {
                (Some(BlockClass::Authority), said)
            }
            _ => (None, said),
        };
        Ok(BlockedTask { task: board.task(at).id.clone(), class, reason })
    }
}
