//! Says which commands to run, and records what they did. The client runs them.

use nexus_api::Problem;
use nexus_api::workflow::*;
use nexus_workspace::memory::secrets;
use nexus_workspace::saved::normalised;
use nexus_workspace::workflow::detect::detect;
use nexus_workspace::workflow::expectation::{judge, readable, runnable};
use nexus_workspace::workflow::ledger::Run;
use nexus_workspace::workflow::next::quoted;
use nexus_workspace::workflow::plan::{Task, baseline_gate};
use nexus_workspace::workflow::records::{Files, is_record, read_ledger, read_task_files};
use xxhash_rust::xxh3::xxh3_128;

use super::board::{Board, plan_in};
use super::reader::{Committed, Reader};
use super::refusal;
use crate::Result;
use crate::git::{Blob, Git};
use crate::tree::WorkTree;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
const KEPT_LINES: usize = 40;
const KEPT_LINE_CHARS: usize = 300;

/// The plan, if there is one, and the task, unless the baseline is meant.
type Subject = (Option<std::sync::Arc<Board>>, Option<usize>);

impl WorkTree {
    pub(super) fn detected(&self) -> Vec<BaselineCommand> {
        detect(&mut Reader::new(&self.root))
    }

    /// Gates do not trust file events: a mapped or hard-linked write raises none.
    fn subject(&mut self, query: &GatesQuery) -> Result<Subject> {
        self.compare_stats()?;
        let board = if query.task.is_some() { Some(self.board()?) } else { self.board_if_any()?.ok() };
        let task = match (&board, &query.task) {
            _ if query.baseline => None,
            (Some(board), Some(typed)) => Some(board.named(typed)?),
            (Some(board), None) => board.meant(None).ok().filter(|&task| board.tips[task].is_some()),
            (None, _) => None,
        };
        Ok((board, task))
    }

    /// A task without a command of its own is held to the baseline.
    pub(super) fn gates_of(&self, board: Option<&Board>, task: Option<usize>) -> Vec<Gate> {
        let mut gates = Vec::new();
        if let Some((board, at)) = board.zip(task) {
            let branch = board.standings[at].branch.as_deref().unwrap_or("HEAD");
            gates.extend(board.task(at).gates.iter().map(|gate| runnable(gate, &board.base.name, branch)));
        }
        if gates.iter().all(|gate| gate.command.is_none()) {
            let stated = board.map(|board| board.plan().baseline_gates()).filter(|stated| !stated.is_empty());
            gates.extend(stated.unwrap_or_else(|| self.detected().iter().map(baseline_gate).collect()));
        }
        gates
    }

    /// A digest of every file but the records. It is the same before and after a commit.
    fn content(&mut self, board: Option<&Board>, task: Option<usize>) -> Result<String> {
        let version = match board {
            Some(board) => self.version_of(board, task)?,
            None => self.work_snapshot()?,
        };
        let git = self.repository_of(board.zip(task))?;
        let term = |path: &str, blob: Option<Blob>| {
            let mode = |blob: Blob| if blob.is_executable { &b"x"[..] } else { b"" };
            blob.map_or(0, |blob| xxh3_128(&[path.as_bytes(), blob.id.as_bytes(), mode(blob)].concat()))
        };
        let (known, mut digest) = (&self.workflow.content.0, self.workflow.content.1);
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
        let submodules = git.submodule_commits(&version);
        self.workflow.content = (version, digest);
        Ok(format!("{:032x}", submodules.iter().fold(digest, |sum, (_, it)| sum.wrapping_add(xxh3_128(it.as_bytes())))))
    }

    pub(super) fn gates_report(&mut self, board: Option<&Board>, task: Option<usize>) -> Result<GatesReport> {
        let content = self.content(board, task)?;
        let id = board.zip(task).map(|(board, task)| board.task(task).id.clone());
        let planless = board.is_none().then(|| read_ledger(&mut Reader::new(&self.root), None, &mut Vec::new()));
        let ledger = board.map(|board| &board.records.ledger).or(planless.as_ref());
        let runs = ledger.and_then(|ledger| ledger.runs.get(id.as_deref().unwrap_or_default()));
        let report = |gate: Gate| {
            let run = runs
                .into_iter()
                .flatten()
                .filter(|run| Some(&run.command) == gate.command.as_ref() && run.expected == gate.expected)
                .max_by_key(|run| run.state);
            let (state, reason) = match run {
                None if gate.command.is_none() => (GateState::NeedsReader, "there is no command to run".into()),
                None => (GateState::NotRun, "no result is recorded".into()),
                Some(run) if run.content != content => (GateState::Stale, "files have changed since it started".into()),
                Some(run) => (run.state, run.reason.clone()),
            };
            let (ran_at, output) = run.map(|run| (run.at.clone(), run.output.clone())).unzip();
            GateReport { gate, state, reason, exit_code: run.and_then(|run| run.exit_code), ran_at, output }
        };
        let gates: Vec<_> = self.gates_of(board, task).into_iter().map(report).collect();
        let holds = gates.iter().all(|it| it.state.holds()) && gates.iter().any(|it| it.gate.command.is_some());
        Ok(GatesReport { task: id, holds, gates, next: None })
    }

    pub(super) fn gates_status(&mut self, query: &GatesQuery) -> Result<GatesReport> {
        let (board, task) = self.subject(query)?;
        self.gates_report(board.as_deref(), task)
    }

    pub(super) fn gate_orders(&mut self, query: &GatesQuery) -> Result<GateOrders> {
        let (board, task) = self.subject(query)?;
        let board = board.as_deref();
        if let Some((board, task)) = board
            .zip(task)
            .filter(|(board, task)| board.tips[*task].is_some() && board.standings[*task].status != TaskStatus::Merged)
        {
            board.require_here(task, "gates run")?;
            board.require_one_plan(self.repository()?, task)?;
        }
        let orders = self.orders_to_run(board, task)?;
        if orders.gates.is_empty() {
            return Err(Problem::bad_input(
                "no-gates",
                "there is no gate with a command, and no build, test, lint or type-check command was detected",
            )
            .hint("write one under the task's `Verification gates` in the plan"));
        }
        Ok(orders)
    }

    pub(super) fn orders_to_run(&mut self, board: Option<&Board>, task: Option<usize>) -> Result<GateOrders> {
        let content = self.content(board, task)?;
        let git = self.repository()?;
        let gates = self.gates_of(board, task).into_iter().filter(|gate| gate.command.is_some());
        Ok(GateOrders {
            task: board.zip(task).map(|(board, task)| board.task(task).id.clone()),
            root: self.root.display().to_string(),
            content,
            timeout_seconds: self.settings()?.workflow.gate_timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u64::from),
            gates: gates
                .map(|gate| GateOrder { foreign: board.and_then(|board| board.stranger(git, task, &gate)), gate })
                .collect(),
        })
    }

    pub(super) fn record_gates(&mut self, runs: GateRuns) -> Result<GatesReport> {
        let query = GatesQuery { baseline: runs.task.is_none(), task: runs.task };
        let desk = self.desk()?;
        let (board, task) = self.subject(&query)?;
        let board = board.as_deref();
        let recorded = runs.runs.into_iter().map(judged).map(|report| Run {
            command: report.gate.command.unwrap_or_default(),
            expected: report.gate.expected,
            content: runs.content.clone(),
            state: report.state,
            reason: report.reason,
            exit_code: report.exit_code,
            at: report.ran_at.unwrap_or_default(),
            output: report.output.unwrap_or_default(),
        });
        let id = board.zip(task).map(|(board, task)| board.task(task).id.clone());
        desk.ledger(board, |ledger| _ = ledger.runs.insert(id.unwrap_or_default(), recorded.collect()))?;
        let next = board.map(|_| self.record_next(&desk)).transpose()?;
        let board = self.board_if_any()?.ok();
        Ok(GatesReport { next, ..self.gates_report(board.as_deref(), task)? })
    }
}

/// The end of the output is kept in a file and shown to agents, so a credential in it is left out.
fn judged(run: GateRun) -> GateReport {
    let output = readable(&run.output);
    let (state, reason) = judge(&run, &output);
    let lines: Vec<_> = output.trim_end().lines().collect();
    let kept = |line: &&str| {
        let line: String = line.chars().take(KEPT_LINE_CHARS).collect();
        secrets::find(&line).map_or(line, |_| "(a line with a credential is left out)".into())
    };
    let kept: Vec<_> = lines[lines.len().saturating_sub(KEPT_LINES)..].iter().map(kept).collect();
    let GateRun { gate, exit_code, .. } = run;
    GateReport { gate, state, reason, exit_code, ran_at: Some(crate::now()), output: Some(kept.join("\n")) }
}

pub(super) fn verdict(GateRuns { task, runs, .. }: GateRuns) -> GatesReport {
    let gates: Vec<_> = runs.into_iter().map(judged).collect();
    GatesReport { task, holds: gates.iter().all(|it| it.state.holds()), gates, next: None }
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

    /// The commit of someone else's in which a gate's command came.
    fn stranger(&self, git: &Git, task: Option<usize>, gate: &Gate) -> Option<String> {
        // Letters and digits survive any wrapping or escaping that Markdown allows.
        let bare = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let stated = task
            .into_iter()
            .flat_map(|task| &self.task(task).gates)
            .filter(|it| (&it.file, it.line) == (&gate.file, gate.line));
        let is_filled_in = |stated: &&Gate| stated.command.as_ref().is_some_and(|it| it.contains('<'));
        let commands =
            stated.filter(is_filled_in).chain([gate]).flat_map(|it| it.command.iter().chain(&it.alternative));
        let real = nexus_workspace::files::Workspace(&self.home).locate(&gate.file).ok()?;
        let file = real.strip_prefix(&self.home).ok()?.to_str().filter(|file| !file.is_empty())?;
        let lines = commands.flat_map(|command| command.lines()).filter(|line| !line.trim().is_empty());
        // A `cd` and the command after it are written apart.
        let mut lines: Vec<_> = lines.flat_map(|line| [line].into_iter().chain(line.split(" && "))).collect();
        lines.dedup();
        lines
            .iter()
            .flat_map(|line| self.head.into_iter().chain(self.base.tips()).map(move |tip| (line, tip)))
            .find_map(|(line, tip)| {
                // Where the plan has the very text, an earlier command that differs only in its marks does not vouch for it.
                let exact = git.arrival(tip, file, |text| normalised(text).contains(line));
                let commit =
                    exact.or_else(|| git.arrival(tip, file, |text| bare(&normalised(text)).contains(&bare(line))))?;
                Some(format!("{} by {}", short(&commit.to_string()), git.other_author(commit)?))
            })
    }
}
