//! A task's gates, and whether their recorded results hold for the files as they are.

use nexus_api::workflow::*;
use nexus_files::is_record;
use nexus_files::settings::SETTINGS_FILE;
use nexus_git::{Blob, Git};
use xxhash_rust::xxh3::xxh3_128;

use super::grading::NOT_RUNNABLE;
use super::reader::{Committed, Reader};
use super::view::{Board, plan_in};
use super::{Planner, refusal};
use crate::Result;
use crate::detect::detect;
use crate::expectation::{is_explicit, runnable};
use crate::ledger::Run;
use crate::next::quoted;
use crate::plan::{Task, baseline_gate};
use crate::records::{Files, read_ledger, read_task_files};

/// The plan, if there is one, and the task, unless the baseline is meant.
type Subject = (Option<std::sync::Arc<Board>>, Option<usize>);

impl Planner<'_> {
    pub fn detected(&self) -> Vec<BaselineCommand> {
        detect(&mut Reader::new(self.repo.root()))
    }

    /// Gates do not trust file events: a mapped or hard-linked write raises none.
    pub(super) fn subject(&mut self, query: &GatesQuery) -> Result<Subject> {
        self.repo.compare_stats()?;
        let board = if query.task.is_some() { Some(self.board()?) } else { self.board_if_any()?.ok() };
        let task = match (&board, &query.task) {
            _ if query.baseline => None,
            (Some(board), Some(typed)) => Some(board.named(typed)?),
            (Some(board), None) => board.meant(None).ok().filter(|&task| board.tips[task].is_some()),
            (None, _) => None,
        };
        Ok((board, task))
    }

    /// A task's own gates, then the baseline. A task that is not under way is held to the baseline only for lack of a command.
    pub(super) fn gates_of(&self, board: Option<&Board>, task: Option<usize>) -> Vec<GateOrder> {
        let (mut own, mut is_unmerged) = (Vec::new(), false);
        if let Some((board, at)) = board.zip(task) {
            let branch = board.standings[at].branch.as_deref();
            own.extend(
                board.task(at).gates.iter().map(|gate| runnable(gate, &board.base.name, branch.unwrap_or("HEAD"))),
            );
            is_unmerged = branch.is_some() && board.standings[at].status != TaskStatus::Merged;
        }
        let needs_baseline = is_unmerged || own.iter().all(|gate| gate.command.is_none());
        let baseline = if needs_baseline { self.baseline_of(board, task) } else { Vec::new() };
        let order = |baseline| move |gate| GateOrder { gate, baseline, foreign: None };
        own.into_iter().map(order(false)).chain(baseline.into_iter().map(order(true))).collect()
    }

    /// The commands that the plan states, or else those that are detected in the task's files.
    pub(super) fn baseline_of(&self, board: Option<&Board>, task: Option<usize>) -> Vec<Gate> {
        if let Some(stated) = board.and_then(|board| board.plan().baseline_gates()) {
            return stated;
        }
        let elsewhere = board.zip(task).and_then(|(board, at)| board.standings[at].other_worktree());
        let root = elsewhere.map_or(&**self.repo.root(), std::path::Path::new);
        detect(&mut Reader::new(root)).iter().map(baseline_gate).collect()
    }

    /// A digest of every file but the records and what the baseline generates. It is the same before and after a commit.
    pub(super) fn content(&mut self, board: Option<&Board>, task: Option<usize>) -> Result<String> {
        let version = match board {
            Some(board) => self.version_of(board, task)?,
            None => self.work_snapshot()?,
        };
        let git = self.repository_of(board.zip(task))?;
        let term = |path: &str, blob: Option<Blob>| {
            let mode = |blob: Blob| if blob.is_executable { &b"x"[..] } else { b"" };
            blob.map_or(0, |blob| xxh3_128(&[path.as_bytes(), blob.id.as_bytes(), mode(blob)].concat()))
        };
        let (known, mut digest) = (&self.state.content.0, self.state.content.1);
        // The tree of the remembered version may have been pruned since.
        let differences = git.differences_with_modes(known, &version).or_else(|_| {
            digest = 0;
            git.differences_with_modes(&Default::default(), &version)
        })?;
        // A phased plan's folder is a record only while it is the plan, so all such folders are left out.
        let is_plan = |path: &str| path.starts_with("plans/") && path.ends_with(".md");
        for it in differences.iter().filter(|it| !is_record(&it.path, None) && !is_plan(&it.path)) {
            digest ^= term(&it.path, it.before) ^ term(&it.path, it.after);
        }
        let (submodules, whole) = (git.submodule_commits(&version), digest);
        if let Some((board, at)) = board.and_then(|board| Some((board, task.or(board.task_here())?))) {
            let generated = board.records.entry(at).into_iter().flat_map(|entry| &entry.generated);
            for path in generated.filter(|path| board.tips[at].and_then(|tip| git.blob_of_commit(tip, path)).is_none())
            {
                digest ^= term(path, git.blob_at(&version, path));
            }
        }
        self.state.content = (version, whole);
        Ok(format!("{:032x}", submodules.iter().fold(digest, |sum, (_, it)| sum.wrapping_add(xxh3_128(it.as_bytes())))))
    }

    pub(super) fn gates_report(&mut self, board: Option<&Board>, task: Option<usize>) -> Result<GatesReport> {
        let content = self.content(board, task)?;
        let id = board.zip(task).map(|(board, task)| board.task(task).id.clone());
        let planless = board.is_none().then(|| read_ledger(&mut Reader::new(self.repo.root()), None, &mut Vec::new()));
        let ledger = board.map(|board| &board.records.ledger).or(planless.as_ref());
        let runs = ledger.and_then(|ledger| ledger.runs.get(id.as_deref().unwrap_or_default()));
        let before = || board.zip(task).and_then(|(board, at)| board.baseline_before(self.repository().ok()?, at));
        let passed_before = ledger.zip(id.as_ref()).and_then(|(ledger, id)| ledger.passed_before.get(id));
        let report = |GateOrder { gate, baseline, .. }| {
            let is_of_the_gate = |run: &&Run| run.is_of(&gate);
            let run = runs.into_iter().flatten().filter(is_of_the_gate).max_by_key(|run| run.state);
            let (mut state, mut reason) = match run {
                None if gate.command.is_none() => {
                    (GateState::NeedsReader, "it is not run; a reviewer signs it off".into())
                }
                None => (GateState::NotRun, "no result is recorded".into()),
                Some(run) if run.content != content => (GateState::Stale, "files have changed since it started".into()),
                // Results outlive releases, and no recorded result may pass what only a reviewer can judge.
                Some(run) if run.state == GateState::Passed && !is_explicit(&gate.expected) => {
                    (GateState::NeedsReader, format!("{}; a reviewer must judge the output", run.reason))
                }
                Some(run) => (run.state, run.reason.clone()),
            };
            let mut on_base = None;
            let exit_code = run.and_then(|run| run.exit_code);
            if baseline && state == GateState::Failed && NOT_RUNNABLE.contains(&exit_code) {
                reason += "; install it, or state the right command under `Verification baseline:` in the plan";
            } else if baseline && task.is_some() && state == GateState::Failed {
                match before().and_then(|record| Some((record, record.runs.iter().find(is_of_the_gate)?))) {
                    Some((record, Run { state: GateState::Failed, reason: earlier, output, .. })) => {
                        (state, reason) = (GateState::NeedsReader, format!("{reason}; it failed before the task too"));
                        on_base = Some(EarlierFailure {
                            commit: record.commit.clone(),
                            reason: earlier.clone(),
                            output: output.clone(),
                        });
                    }
                    Some(_) => reason += "; it passed before the task",
                    None => {
                        reason += "; if it fails on the base too, record that there with `nexus gates run --baseline`"
                    }
                }
            }
            let passed_before =
                !baseline && passed_before.zip(run).is_some_and(|(all, run)| all.contains(&run.command));
            let (ran_at, output) = run.map(|run| (run.at.clone(), run.output.clone())).unzip();
            GateReport {
                gate,
                state,
                reason,
                exit_code,
                ran_at,
                output,
                baseline,
                on_base,
                passed_before,
                signed_off: false,
            }
        };
        let gates: Vec<_> = self.gates_of(board, task).into_iter().map(report).collect();
        let holds = !gates.is_empty() && gates.iter().all(|gate| gate.state.holds());
        let notes = board.zip(task).map(|(board, at)| self.note_on_setup(board, at)).transpose()?;
        Ok(GatesReport { task: id, holds, gates, notes: notes.into_iter().flatten().collect(), next: None })
    }

    /// A warning for a task in a work tree of its own that nothing prepares.
    pub(super) fn note_on_setup(&self, board: &Board, at: usize) -> Result<Option<String>> {
        let is_apart = board.standings[at].worktree.as_ref().is_some_and(|dir| board.home != **dir);
        Ok((is_apart && self.workflow_settings(Some(board))?.setup.is_none()).then(|| {
            format!("Gates in this work tree may use what is installed for the main checkout, and so test its code. `setup` under [workflow] in {SETTINGS_FILE} prepares a work tree.")
        }))
    }

    pub fn gates_status(&mut self, query: &GatesQuery) -> Result<GatesReport> {
        let (board, task) = self.subject(query)?;
        // Only the task's evidence shows whether a sign-off still holds.
        let unmerged =
            board.as_deref().zip(task).filter(|(board, at)| board.standings[*at].status != TaskStatus::Merged);
        match unmerged.and_then(|(board, at)| self.evidence(board, at).ok()) {
            Some(evidence) => Ok(evidence.gates.clone()),
            None => self.gates_report(board.as_deref(), task),
        }
    }
}

impl Board {
    pub fn require_here(&self, task: usize, command: &str) -> Result<()> {
        let (id, standing) = (&self.task(task).id, &self.standings[task]);
        let hint = match &standing.elsewhere {
            _ if standing.is_here => return Ok(()),
            Some(dir) => format!("run `nexus -C {} {command} {id}`", quoted(dir)),
            None => format!("run `nexus task start {id}`"),
        };
        Err(refusal("other-branch", format!("the branch of {id} is not checked out here"), hint))
    }

    /// A task's work tree has a copy of the plan. An edit of its gates there would be merged, and never have run.
    pub fn require_one_plan(&self, git: &Git, at: usize) -> Result<()> {
        let (task, dir) = (self.task(at), self.standings[at].worktree.as_ref());
        let Some(dir) = dir.filter(|dir| self.home != **dir) else { return Ok(()) };
        let copy = self.demands_in(&mut Reader::new(dir.as_ref()), at);
        let earlier = self.fork(git, at).map(|fork| self.demands_in(&mut Committed(git, fork), at));
        let known = [task.demands(), earlier.unwrap_or_default()].concat();
        if copy.iter().all(|demand| known.contains(demand)) {
            return Ok(());
        }
        let (id, home) = (&task.id, self.home.display());
        let detail = format!("the gates or criteria of {id} were edited in {dir}, but the plan in {home} counts");
        Err(refusal("two-plans", detail, format!("make the same edit in {home}/{}, or take it back", task.file)))
    }

    fn demands_in(&self, files: &mut impl Files, at: usize) -> Vec<String> {
        let Some(mut plan) = plan_in(files, self.plan()) else { return Vec::new() };
        read_task_files(files, &mut plan);
        plan.tasks.iter().find(|it| it.id == self.task(at).id).map(Task::demands).unwrap_or_default()
    }
}
