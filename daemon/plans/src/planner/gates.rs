//! Lists a task's gates, and checks whether their recorded results still apply to the files.

use nexus_api::workflow::*;
use nexus_files::is_record;
use nexus_files::settings::SETTINGS_FILE;
use nexus_git::{Blob, Git};
use xxhash_rust::xxh3::xxh3_128;

use super::grading::NOT_RUNNABLE;
use super::reader::{Committed, Reader};
use super::view::{PlanView, plan_in};
use super::{Planner, refusal};
use crate::Result;
use crate::detect::detect;
use crate::expectation::{is_explicit, runnable};
use crate::ledger::Run;
use crate::next::quoted;
use crate::plan::{Task, baseline_gate};
use crate::records::{Files, read_ledger, read_task_files};

/// The plan and the task whose gates are meant. The task is `None` for the baseline.
type Subject = (Option<std::sync::Arc<PlanView>>, Option<usize>);

impl Planner<'_> {
    pub fn detected(&self) -> Vec<BaselineCommand> {
        detect(&mut Reader::new(self.repo.root()))
    }

    /// Finds the plan and task of a query. It compares file stats first, since a mapped or hard-linked write raises no
    /// event.
    pub(super) fn subject(&mut self, query: &GatesQuery) -> Result<Subject> {
        self.repo.compare_stats()?;
        let view = if query.task.is_some() { Some(self.view()?) } else { self.view_if_any()?.ok() };
        let task = match (&view, &query.task) {
            _ if query.baseline => None,
            (Some(view), Some(input)) => Some(view.named(input)?),
            (Some(view), None) => view.named_or_current(None).ok().filter(|&task| view.tips[task].is_some()),
            (None, _) => None,
        };
        Ok((view, task))
    }

    /// Lists a task's own gates, and then the baseline. A task that is not under way gets the baseline only if it has
    /// no command.
    pub(super) fn gates_of(&self, view: Option<&PlanView>, task: Option<usize>) -> Vec<GateOrder> {
        let (mut own, mut is_unmerged) = (Vec::new(), false);
        if let Some((view, at)) = view.zip(task) {
            let branch = view.task_states[at].branch.as_deref();
            own.extend(
                view.task(at).gates.iter().map(|gate| runnable(gate, &view.base.name, branch.unwrap_or("HEAD"))),
            );
            is_unmerged = branch.is_some() && view.task_states[at].status != TaskStatus::Merged;
        }
        let needs_baseline = is_unmerged || own.iter().all(|gate| gate.command.is_none());
        let baseline = if needs_baseline { self.baseline_of(view, task) } else { Vec::new() };
        let order = |baseline| move |gate| GateOrder { gate, baseline, foreign: None };
        own.into_iter().map(order(false)).chain(baseline.into_iter().map(order(true))).collect()
    }

    /// Returns the baseline that the plan states, or else the commands that are detected in the task's files.
    pub(super) fn baseline_of(&self, view: Option<&PlanView>, task: Option<usize>) -> Vec<Gate> {
        if let Some(stated) = view.and_then(|view| view.plan().baseline_gates()) {
            return stated;
        }
        let elsewhere = view.zip(task).and_then(|(view, at)| view.task_states[at].other_worktree());
        let root = elsewhere.map_or(&**self.repo.root(), std::path::Path::new);
        detect(&mut Reader::new(root)).iter().map(baseline_gate).collect()
    }

    /// Computes a digest of all files, except the records and what the baseline generates. A commit does not change it.
    pub(super) fn content(&mut self, view: Option<&PlanView>, task: Option<usize>) -> Result<String> {
        let version = match view {
            Some(view) => self.version_of(view, task)?,
            None => self.work_snapshot()?,
        };
        let git = self.repository_of(view.zip(task))?;
        let term = |path: &str, blob: Option<Blob>| {
            let mode = |blob: Blob| if blob.is_executable { &b"x"[..] } else { b"" };
            blob.map_or(0, |blob| xxh3_128(&[path.as_bytes(), blob.id.as_bytes(), mode(blob)].concat()))
        };
        let (known, mut digest) = (&self.state.content.0, self.state.content.1);
        // Git may have pruned the tree of the cached version. The digest is then computed from scratch.
        let differences = git.differences_with_modes(known, &version).or_else(|_| {
            digest = 0;
            git.differences_with_modes(&Default::default(), &version)
        })?;
        // All of `plans/` is left out, so that the digest does not depend on which phased plan is current.
        let is_plan = |path: &str| path.starts_with("plans/") && path.ends_with(".md");
        for it in
            differences.iter().filter(|difference| !is_record(&difference.path, None) && !is_plan(&difference.path))
        {
            digest ^= term(&it.path, it.before) ^ term(&it.path, it.after);
        }
        let (submodules, whole) = (git.submodule_commits(&version), digest);
        if let Some((view, at)) = view.and_then(|view| Some((view, task.or(view.task_here())?))) {
            let generated = view.records.entry(at).into_iter().flat_map(|entry| &entry.generated);
            for path in generated.filter(|path| view.tips[at].and_then(|tip| git.blob_of_commit(tip, path)).is_none()) {
                digest ^= term(path, git.blob_at(&version, path));
            }
        }
        self.state.content = (version, whole);
        Ok(format!(
            "{:032x}",
            submodules.iter().fold(digest, |sum, (_, commit)| sum.wrapping_add(xxh3_128(commit.as_bytes())))
        ))
    }

    pub(super) fn gates_report(&mut self, view: Option<&PlanView>, task: Option<usize>) -> Result<GatesReport> {
        let content = self.content(view, task)?;
        let id = view.zip(task).map(|(view, task)| view.task(task).id.clone());
        let planless = view.is_none().then(|| read_ledger(&mut Reader::new(self.repo.root()), None, &mut Vec::new()));
        let ledger = view.map(|view| &view.records.ledger).or(planless.as_ref());
        let runs = ledger.and_then(|ledger| ledger.runs.get(id.as_deref().unwrap_or_default()));
        let before = || view.zip(task).and_then(|(view, at)| view.baseline_before(self.repository().ok()?, at));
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
                // A result may come from an earlier release, and must not pass a gate that only a reviewer can judge.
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
        let gates: Vec<_> = self.gates_of(view, task).into_iter().map(report).collect();
        let holds = !gates.is_empty() && gates.iter().all(|gate| gate.state.holds());
        let notes = view.zip(task).map(|(view, at)| self.note_on_setup(view, at)).transpose()?;
        Ok(GatesReport { task: id, holds, gates, notes: notes.into_iter().flatten().collect(), next: None })
    }

    /// Returns a warning if a task has its own work tree and no setup command prepares it.
    pub(super) fn note_on_setup(&self, view: &PlanView, at: usize) -> Result<Option<String>> {
        let is_apart = view.task_states[at].worktree.as_ref().is_some_and(|dir| view.home != **dir);
        Ok((is_apart && self.workflow_settings(Some(view))?.setup.is_none()).then(|| {
            format!("Gates in this work tree may use what is installed for the main checkout, and so test its code. `setup` under [workflow] in {SETTINGS_FILE} prepares a work tree.")
        }))
    }

    pub fn gates_status(&mut self, query: &GatesQuery) -> Result<GatesReport> {
        let (view, task) = self.subject(query)?;
        // Only the task's current diff shows whether a reviewer's sign-off is still valid.
        let unmerged =
            view.as_deref().zip(task).filter(|(view, at)| view.task_states[*at].status != TaskStatus::Merged);
        match unmerged.and_then(|(view, at)| self.evidence(view, at).ok()) {
            Some(evidence) => Ok(evidence.gates.clone()),
            None => self.gates_report(view.as_deref(), task),
        }
    }
}

impl PlanView {
    pub fn require_here(&self, task: usize, command: &str) -> Result<()> {
        let (id, task_state) = (&self.task(task).id, &self.task_states[task]);
        let hint = match &task_state.elsewhere {
            _ if task_state.is_here => return Ok(()),
            Some(dir) => format!("run `nexus -C {} {command} {id}`", quoted(dir)),
            None => format!("run `nexus task start {id}`"),
        };
        Err(refusal("other-branch", format!("the branch of {id} is not checked out here"), hint))
    }

    /// Refuses if the task's gates or criteria were edited only in its own work tree. They would be merged without
    /// being checked.
    pub fn require_one_plan(&self, git: &Git, at: usize) -> Result<()> {
        let (task, dir) = (self.task(at), self.task_states[at].worktree.as_ref());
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
        plan.tasks.iter().find(|task| task.id == self.task(at).id).map(Task::demands).unwrap_or_default()
    }
}
