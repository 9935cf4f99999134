//! Says which commands to run, and records what they did. The client runs them.

use nexus_api::workflow::*;
use nexus_api::{Problem, secrets};
use nexus_files::TreeFiles;
use nexus_files::settings::{SETTINGS_FILE, Settings, WorkflowSettings};
use nexus_git::Oid;

use super::Planner;
use super::view::Board;
use super::writer::Desk;
use crate::Result;
use crate::expectation::{judge, only_changes_the_shell, readable};
use crate::ledger::Run;
use crate::scope::Placing;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
const KEPT_LINES: usize = 40;
const KEPT_LINE_CHARS: usize = 300;

impl Planner<'_> {
    /// Like the plan, these come from the work tree that holds the records: a task's own may not have the file.
    pub(super) fn workflow_settings(&self, board: Option<&Board>) -> Result<WorkflowSettings> {
        let Some(home) = board.map(|board| &board.home).filter(|home| **home != **self.repo.root()) else {
            return Ok(self.repo.settings()?.workflow.clone());
        };
        let text = TreeFiles(home).read(SETTINGS_FILE)?.unwrap_or_default();
        let settings = Settings::parse(&text)
            .map_err(|fault| Problem::bad_input("bad-settings", fault).hint("correct that line"))?;
        Ok(settings.workflow)
    }

    pub fn gate_orders(&mut self, query: &GatesQuery) -> Result<GateOrders> {
        let (board, task) = self.subject(query)?;
        let board = board.as_deref();
        if let Some((board, task)) = board.zip(task)
            && board.tips[task].is_some()
            && board.standings[task].status != TaskStatus::Merged
        {
            board.require_here(task, "gates run")?;
            board.require_one_plan(self.repository()?, task)?;
        }
        let report = self.gates_report(board, task)?;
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
        let commit = board.map(|board| self.untouched_commit(board)).transpose()?.flatten();
        let (content, settings) = (self.content(board, task)?, self.workflow_settings(board)?);
        let git = self.repository()?;
        let is_missing = |report: &GateReport| match board.filter(|_| task.is_none()) {
            None => !report.state.holds(),
            // Here the baseline is run for the record, which is of no use once the code has been changed.
            Some(board) => commit.is_some_and(|commit| {
                board
                    .baseline_at(git, commit)
                    .is_none_or(|record| !record.runs.iter().any(|run| run.is_of(&report.gate)))
            }),
        };
        let order = |gate: Gate, baseline| GateOrder {
            foreign: board.and_then(|board| board.stranger(git, task, &gate)),
            gate,
            baseline,
        };
        let wanted = report
            .gates
            .into_iter()
            .filter(|report| report.gate.command.is_some() && (!query.missing || is_missing(report)));
        let setup = settings.setup.filter(|_| board.is_some_and(|board| self.awaits_setup(board)));
        Ok(GateOrders {
            task: report.task,
            root: self.repo.root().display().to_string(),
            main_checkout: board
                .filter(|board| board.home != **self.repo.root())
                .map(|board| board.home.display().to_string()),
            content,
            commit: commit.map(|commit| commit.to_string()),
            timeout_seconds: settings.gate_timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            setup: setup.map(|command| {
                order(Gate { command: Some(command), file: SETTINGS_FILE.into(), ..Gate::default() }, false)
            }),
            gates: wanted.map(|report| order(report.gate, report.baseline)).collect(),
        })
    }

    /// HEAD, if the files here are that commit's and no task has changed anything in it.
    fn untouched_commit(&mut self, board: &Board) -> Result<Option<Oid>> {
        let is_untouched = match board.task_here() {
            Some(task) => self.evidence(board, task)?.scope.files.is_empty(),
            None => self.loose_changes(board)?.is_empty(),
        };
        Ok(board.head.filter(|_| is_untouched))
    }

    /// Whether this is a task's own work tree, in which the setup command has yet to succeed.
    fn awaits_setup(&self, board: &Board) -> bool {
        let entry =
            board.task_here().filter(|_| board.home != **self.repo.root()).and_then(|task| board.records.entry(task));
        entry.is_some_and(|entry| entry.set_up_in.as_ref().is_none_or(|dir| **self.repo.root() != **dir))
    }

    pub fn record_gates(&mut self, ran: GateRuns) -> Result<GatesReport> {
        let query = GatesQuery { baseline: ran.task.is_none(), task: ran.task.clone(), missing: false };
        let desk = self.desk()?;
        let (board, task) = self.subject(&query)?;
        let board = board.as_deref();
        let id = board.zip(task).map(|(board, task)| board.task(task).id.clone());
        let gates = self.gates_of(board, task);
        let runs: Vec<_> = ran.runs.iter().map(|run| judged(run, &ran.content)).collect();
        let is_still_wanted = |old: &Run| {
            gates.iter().any(|order| old.is_of(&order.gate)) && ran.runs.iter().all(|new| !old.is_of(&new.gate))
        };
        let is_unfinished = board.zip(task).is_some_and(|(board, task)| board.standings[task].status.is_open());
        desk.ledger(board, |ledger| {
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
        if board.is_none() {
            return self.gates_status(&query);
        }
        self.note_preparation(&desk, &ran)?;
        task.map(|task| self.note_progress(&desk, task)).transpose()?;
        let next = Some(self.record_next(&desk, id.as_deref().filter(|_| is_unfinished))?);
        Ok(GatesReport { next, ..self.gates_status(&query)? })
    }

    /// Remembers that the setup command has run, and what it and the baseline have left in an untouched work tree.
    fn note_preparation(&mut self, desk: &Desk, ran: &GateRuns) -> Result<()> {
        let board = self.board()?;
        let Some((at, mut entry)) = board.task_here().and_then(|at| Some((at, board.records.entry(at)?.clone())))
        else {
            return Ok(());
        };
        if ran.set_up {
            entry.set_up_in = Some(self.repo.root().display().to_string());
        }
        if ran.commit.is_some() && (ran.set_up || ran.task.is_none()) {
            let task = board.task(at);
            let added = self
                .since_head(&board)?
                .into_iter()
                .filter(|change| change.before.is_none())
                .map(|change| change.path.to_string());
            let is_generated = |path: &String| {
                !entry.strays.contains(path)
                    && (task.scope.is_empty() || task.placing(path, |_| false) != Placing::Inside)
            };
            let generated: Vec<_> = added.filter(is_generated).collect();
            entry.generated.extend(generated);
        } else if !ran.set_up {
            return Ok(());
        }
        desk.ledger(Some(&board), |ledger| _ = ledger.tasks.insert(board.task(at).id.clone(), entry))
    }

    /// Gates that hold are a step of the task. They also make it done again after the base was merged into it.
    fn note_progress(&mut self, desk: &Desk, at: usize) -> Result<()> {
        let board = self.board()?;
        let is_unmerged = board.task_here() == Some(at);
        let Some(entry) = board.records.entry(at).filter(|_| is_unmerged) else { return Ok(()) };
        let evidence = self.evidence(&board, at)?;
        match &entry.done {
            Some(done) if board.records.objections(at, &evidence).is_empty() => {
                self.record_done(desk, &board, at, done.mark_travels, entry.disposition)
            }
            _ if evidence.gates.holds => desk.record_step(&board, at, entry.clone()),
            _ => Ok(()),
        }
    }
}

/// The end of the output is kept in a file and shown to agents, so a credential in it is left out.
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
