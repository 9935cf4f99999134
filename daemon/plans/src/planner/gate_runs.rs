//! Tells the client which commands to run, and records their results.

use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};
use nexus_files::TreeFiles;
use nexus_files::settings::{SETTINGS_FILE, Settings, WorkflowSettings};
use nexus_git::Oid;

use super::Planner;
use super::view::PlanView;
use super::writer::LockedRecords;
use crate::Result;
use crate::expectation::{judge, only_changes_the_shell, readable};
use crate::ledger::Run;
use crate::scope::ScopeMatch;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
const KEPT_LINES: usize = 40;
const KEPT_LINE_CHARS: usize = 300;

impl Planner<'_> {
    /// Reads the settings from the work tree that holds the plan, since a task's own may not have the file.
    pub(super) fn workflow_settings(&self, view: Option<&PlanView>) -> Result<WorkflowSettings> {
        let Some(home) = view.map(|view| &view.home).filter(|home| **home != **self.repo.root()) else {
            return Ok(self.repo.settings()?.workflow.clone());
        };
        let text = TreeFiles(home).read(SETTINGS_FILE)?.unwrap_or_default();
        let settings = Settings::parse(&text)
            .map_err(|fault| Problem::bad_input("bad-settings", fault).hint("correct that line"))?;
        Ok(settings.workflow)
    }

    pub fn gate_orders(&mut self, query: &GatesQuery) -> Result<GateOrders> {
        let (view, task) = self.subject(query)?;
        let view = view.as_deref();
        if let Some((view, task)) = view.zip(task)
            && view.tips[task].is_some()
            && view.task_states[task].status != TaskStatus::Merged
        {
            view.require_here(task, "gates run")?;
            view.require_one_plan(self.repository()?, task)?;
        }
        let report = self.gates_report(view, task)?;
        if report.gates.is_empty() && !query.missing {
            let detail = "there is no gate, and no build, test, lint or type-check command was detected";
            return Err(Problem::bad_input("no-gates", detail)
                .hint("write one under the task's `Verification gates` in the plan"));
        }
        let mut commands = report.gates.iter().map(|report| &report.gate);
        if let Some(gate) = commands.find(|gate| gate.command.as_deref().is_some_and(only_changes_the_shell)) {
            let detail =
                format!("the gate {gate} at {}:{} only changes its own shell; nothing was run", gate.file, gate.line);
            return Err(
                Problem::bad_input("lone-shell-change", detail).hint("join it to the command that needs it with `&&`")
            );
        }
        let commit = view.map(|view| self.untouched_commit(view)).transpose()?.flatten();
        let (content, settings) = (self.content(view, task)?, self.workflow_settings(view)?);
        let git = self.repository()?;
        let is_missing = |report: &GateReport| match view.filter(|_| task.is_none()) {
            None => !report.state.holds(),
            // This run only records the baseline before a task, which is possible only while the code is unchanged.
            Some(view) => commit.is_some_and(|commit| {
                view.baseline_at(git, commit)
                    .is_none_or(|record| !record.runs.iter().any(|run| run.is_of(&report.gate)))
            }),
        };
        let order = |gate: Gate, baseline| GateOrder {
            foreign: view.and_then(|view| view.foreign_commit(git, task, &gate)),
            gate,
            baseline,
        };
        let wanted = report
            .gates
            .into_iter()
            .filter(|report| report.gate.command.is_some() && (!query.missing || is_missing(report)));
        let setup = settings.setup.filter(|_| view.is_some_and(|view| self.awaits_setup(view)));
        Ok(GateOrders {
            task: report.task,
            root: self.repo.root().display().to_string(),
            main_checkout: view
                .filter(|view| view.home != **self.repo.root())
                .map(|view| view.home.display().to_string()),
            content,
            commit: commit.map(|commit| commit.to_string()),
            timeout_seconds: settings.gate_timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            setup: setup.map(|command| {
                order(Gate { command: Some(command), file: SETTINGS_FILE.into(), ..Gate::default() }, false)
            }),
            gates: wanted.map(|report| order(report.gate, report.baseline)).collect(),
        })
    }

    /// Returns HEAD, if the files here match that commit and no task has changed anything in it.
    fn untouched_commit(&mut self, view: &PlanView) -> Result<Option<Oid>> {
        let is_untouched = match view.task_here() {
            Some(task) => self.evidence(view, task)?.scope.files.is_empty(),
            None => self.uncommitted_changes(view)?.is_empty(),
        };
        Ok(view.head.filter(|_| is_untouched))
    }

    /// Whether this is a task's own work tree, in which the `setup` command from the settings has yet to succeed.
    fn awaits_setup(&self, view: &PlanView) -> bool {
        let entry =
            view.task_here().filter(|_| view.home != **self.repo.root()).and_then(|task| view.records.entry(task));
        entry.is_some_and(|entry| entry.set_up_in.as_ref().is_none_or(|dir| **self.repo.root() != **dir))
    }

    pub fn record_gates(&mut self, ran: GateRuns) -> Result<GatesReport> {
        let query = GatesQuery { baseline: ran.task.is_none(), task: ran.task.clone(), missing: false };
        let locked = self.lock_records()?;
        let (view, task) = self.subject(&query)?;
        let view = view.as_deref();
        let id = view.zip(task).map(|(view, task)| view.task(task).id.clone());
        let gates = self.gates_of(view, task);
        let runs: Vec<_> = ran.runs.iter().map(|run| judged(run, &ran.content)).collect();
        let is_still_wanted = |old: &Run| {
            gates.iter().any(|order| old.is_of(&order.gate)) && ran.runs.iter().all(|new| !old.is_of(&new.gate))
        };
        let is_unfinished = view.zip(task).is_some_and(|(view, task)| view.task_states[task].status.is_open());
        locked.ledger(view, |ledger| {
            let recorded = ledger.runs.entry(id.clone().unwrap_or_default()).or_default();
            recorded.retain(is_still_wanted);
            recorded.extend(runs.iter().cloned());
            match (&ran.commit, &id) {
                (Some(commit), None) if !runs.is_empty() => {
                    let current = recorded.iter().filter(|run| run.content == ran.content).cloned().collect();
                    ledger.record_baseline(commit.clone(), current);
                }
                (Some(_), Some(id)) if is_unfinished => {
                    let passed =
                        runs.iter().filter(|run| run.state == GateState::Passed).map(|run| run.command.clone());
                    ledger.passed_before.entry(id.clone()).or_default().extend(passed);
                }
                _ => {}
            }
        })?;
        if view.is_none() {
            return self.gates_status(&query);
        }
        self.note_preparation(&locked, &ran)?;
        task.map(|task| self.note_progress(&locked, task)).transpose()?;
        let next = Some(self.record_next(&locked, id.as_deref().filter(|_| is_unfinished))?);
        Ok(GatesReport { next, ..self.gates_status(&query)? })
    }

    /// Records that the setup command has run, and which files it and the baseline created in an unchanged work tree.
    fn note_preparation(&mut self, locked: &LockedRecords, ran: &GateRuns) -> Result<()> {
        let view = self.view()?;
        let Some((at, mut entry)) = view.task_here().and_then(|at| Some((at, view.records.entry(at)?.clone()))) else {
            return Ok(());
        };
        if ran.set_up {
            entry.set_up_in = Some(self.repo.root().display().to_string());
        }
        if ran.commit.is_some() && (ran.set_up || ran.task.is_none()) {
            let task = view.task(at);
            let added = self
                .since_head(&view)?
                .into_iter()
                .filter(|change| change.before.is_none())
                .map(|change| change.path.to_string());
            let is_generated = |path: &String| {
                !entry.strays.contains(path)
                    && (task.scope.is_empty() || task.scope_match(path, |_| false) != ScopeMatch::Inside)
            };
            let generated: Vec<_> = added.filter(is_generated).collect();
            entry.generated.extend(generated);
        } else if !ran.set_up {
            return Ok(());
        }
        locked.ledger(Some(&view), |ledger| _ = ledger.tasks.insert(view.task(at).id.clone(), entry))
    }

    /// Records passing gates as progress of the task. If the base was merged into a done task, this makes it done
    /// again.
    fn note_progress(&mut self, locked: &LockedRecords, at: usize) -> Result<()> {
        let view = self.view()?;
        let is_unmerged = view.task_here() == Some(at);
        let Some(entry) = view.records.entry(at).filter(|_| is_unmerged) else { return Ok(()) };
        let evidence = self.evidence(&view, at)?;
        match &entry.done {
            Some(done) if view.records.objections(at, &evidence).is_empty() => {
                self.record_done(locked, &view, at, done.mark_travels, entry.disposition)
            }
            _ if evidence.gates.holds => locked.record_step(&view, at, entry.clone()),
            _ => Ok(()),
        }
    }
}

/// Judges a run, and keeps the end of its output. That is stored and shown to agents, so credentials are redacted.
fn judged(run: &GateRun, content: &str) -> Run {
    let output = readable(&run.output);
    let (state, reason) = judge(run, &output);
    let redacted = secrets::redact(output.trim_end());
    let lines: Vec<_> = redacted.lines().collect();
    let last = lines[lines.len().saturating_sub(KEPT_LINES)..].iter();
    let kept: Vec<String> = last.map(|line| line.chars().take(KEPT_LINE_CHARS).collect()).collect();
    Run {
        command: secrets::redact(run.gate.command.as_deref().unwrap_or_default()).into(),
        expected: secrets::redact(&run.gate.expected).into(),
        content: content.into(),
        state,
        reason: secrets::redact(&reason).into(),
        exit_code: run.exit_code,
        at: nexus_files::now(),
        output: kept.join("\n"),
    }
}
