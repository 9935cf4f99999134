//! `nexus gates`, and the running of a repository's commands.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use clap::{Args, Subcommand};
use nexus_api::Problem;
use nexus_api::render::{counted, printable};
use nexus_api::workflow::{GateOrder, GateOrders, GateRun, GateRuns, GateState, GatesQuery, GatesReport};

use super::git::Checkout;
use super::process::{self, Limits};
use super::{as_text, confirm};
use crate::children::Signals;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

/// The error code for commands that were not run because the user has not confirmed them.
pub(super) const UNCONFIRMED: &str = "unconfirmed-gates";
/// The limit on the output of all gates together. It fits in one request however it is escaped.
const OUTPUT_BYTES: usize = 2 << 20;
/// The file that lists the commands that the user has confirmed. It is in git's own folder, where no clone or commit
/// can write.
const CONFIRMED_FILE: &str = "nexus-confirmed-gates";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum GatesCommand {
    /// Show the build, test, lint and type-check commands of this repository
    Detect,
    /// Run a task's gates and then the baseline (build, test, lint, type-check); exit 1 unless they pass
    Run {
        #[command(flatten)]
        which: Which,
        /// Stop a gate after this long [default: 600]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
        timeout: Option<u64>,
        /// Confirm that the user agrees to run commands that someone else committed
        #[arg(long)]
        yes: bool,
    },
    /// Show whether the recorded results are passing and still current; exit 1 if not
    Status {
        #[command(flatten)]
        which: Which,
    },
}

#[derive(Args)]
pub struct Which {
    /// A task's number, id or slug [default: the current task, or else the baseline]
    task: Option<String>,
    /// Use the baseline (the build, test, lint and type-check commands) instead of a task's gates
    #[arg(long, conflicts_with = "task")]
    baseline: bool,
}

impl From<Which> for GatesQuery {
    fn from(Which { task, baseline }: Which) -> Self {
        Self { task, baseline, missing: false }
    }
}

impl GatesCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Detect => session.answer(Request::get("/gates/detected")),
            Self::Status { which } => session.answer(Request::get("/gates").with(&GatesQuery::from(which))),
            Self::Run { which, timeout, yes } => {
                let runner = Runner { query: which.into(), timeout, is_agreed: yes };
                match runner.run(session)? {
                    Outcome::Interrupted(ending) => Ok(ending),
                    Outcome::NothingToRun => session.answer(Request::get("/gates").with(&runner.query)),
                    Outcome::Recorded(report) => {
                        session.present(&*report)?;
                        Ok(if report.holds { Ending::Answered } else { Ending::Found })
                    }
                }
            }
        }
    }
}

/// Runs the gate commands that the daemon lists, and sends it the results to record.
pub(super) struct Runner {
    pub query: GatesQuery,
    pub timeout: Option<u64>,
    pub is_agreed: bool,
}

pub(super) enum Outcome {
    NothingToRun,
    Recorded(Box<GatesReport>),
    /// A signal stopped the run. The value has the exit code for that signal.
    Interrupted(Ending),
}

impl Runner {
    pub fn run(&self, session: &mut Session) -> Result<Outcome> {
        let request = || Request::get("/gates/orders").with(&self.query);
        let mut orders: GateOrders = session.consult(request())?;
        if orders.gates.is_empty() && orders.setup.is_none() {
            return Ok(Outcome::NothingToRun);
        }
        eprint!("{}", as_text(&orders));
        require_consent(&orders, self.is_agreed)?;
        let signals = Signals::catch()?;
        let interrupted = || {
            let code = signals.caught()?;
            eprintln!("Interrupted; this run was not recorded.");
            Some(Outcome::Interrupted(Ending::Code(code)))
        };
        let time = Duration::from_secs(self.timeout.unwrap_or(orders.timeout_seconds));
        let limits = Limits { time, bytes: OUTPUT_BYTES / orders.gates.len().max(1), signals: &signals, is_live: true };

        if let Some(setup) = &orders.setup {
            let run = run_one(setup, &orders, &limits)?;
            if let Some(outcome) = interrupted() {
                return Ok(outcome);
            }
            require_success_of_setup(&run, &orders.root)?;
            record(session, &orders, Vec::new())?;
            // The setup command may have changed files, so the digest is fetched again. The confirmed commands are
            // kept.
            let GateOrders { content, .. } = session.consult(request())?;
            orders = GateOrders { content, setup: None, ..orders };
        }

        // The baseline is slow, so it waits for the task's own gates to pass. A command in both runs once.
        let mut known = HashMap::<_, GateRun>::new();
        let mut outcome = Outcome::NothingToRun;
        for stage in orders.gates.chunk_by(|one, next| one.baseline == next.baseline) {
            // An agent need not read a whole test suite's output; the report ends with that of a failure.
            let is_asked_for = !stage[0].baseline || orders.task.is_none() && !self.query.missing;
            let limits = Limits { is_live: is_asked_for || std::io::stderr().is_terminal(), ..limits };
            let mut runs = Vec::new();
            for order in stage {
                let run = match known.get(&order.gate.command).filter(|_| order.baseline) {
                    Some(run) => GateRun { gate: order.gate.clone(), ..run.clone() },
                    None => run_one(order, &orders, &limits)?,
                };
                if let Some(outcome) = interrupted() {
                    return Ok(outcome);
                }
                known.insert(&order.gate.command, run.clone());
                runs.push(run);
            }
            let report = record(session, &orders, runs)?;
            let has_failed = report.gates.iter().any(|gate| !gate.baseline && gate.state == GateState::Failed);
            outcome = Outcome::Recorded(Box::new(report));
            if has_failed {
                break;
            }
        }
        eprintln!();
        Ok(outcome)
    }
}

fn run_one(order: &GateOrder, orders: &GateOrders, limits: &Limits) -> Result<GateRun> {
    let command = order.gate.command.as_deref().unwrap_or_default();
    if limits.is_live {
        eprintln!("\n$ {}", printable(command));
    }
    process::run(&order.gate, command, &orders.root, search_path(orders), limits).map_err(|error| {
        Problem::failure("cannot-run", format!("cannot run bash: {error}"))
            .hint("gates need `bash` on the PATH; install it")
    })
}

/// `PATH` with the task's own folders in place of the main checkout's, such as that of an activated virtual environment.
fn search_path(orders: &GateOrders) -> Option<OsString> {
    let (main, path) = (orders.main_checkout.as_ref()?, env::var_os("PATH")?);
    let own =
        |folder: &Path| Some(Path::new(&orders.root).join(fs::canonicalize(folder).ok()?.strip_prefix(main).ok()?));
    env::join_paths(env::split_paths(&path).map(|folder| own(&folder).filter(|own| own.is_dir()).unwrap_or(folder)))
        .ok()
}

fn require_success_of_setup(run: &GateRun, root: &str) -> Result<()> {
    let cause = match run.exit_code {
        Some(0) => return Ok(()),
        Some(code) => format!("it exited {code}"),
        None => run.stopped.clone().unwrap_or_default(),
    };
    Err(Problem::new(409, "setup-failed", format!("the setup command failed in {root}: {cause}"))
        .hint(format!("correct `setup` in {}, and run this command again", run.gate.file)))
}

fn record(session: &mut Session, orders: &GateOrders, runs: Vec<GateRun>) -> Result<GatesReport> {
    // The daemon may have been stopped or replaced while the commands ran.
    session.forget_a_lost_daemon();
    session.consult(Request::post("/gates").with_body(&GateRuns {
        task: orders.task.clone(),
        content: orders.content.clone(),
        commit: orders.commit.clone(),
        set_up: orders.setup.is_some(),
        runs,
    }))
}

/// Requires the user to confirm the commands that came in someone else's commit, and remembers the confirmation.
fn require_consent(orders: &GateOrders, is_given: bool) -> Result<()> {
    let foreign = orders.setup.iter().chain(&orders.gates).filter(|order| order.foreign.is_some());
    let mut commands: Vec<_> =
        foreign.flat_map(|order| &order.gate.command).map(|command| format!("{command:?}")).collect();
    if commands.is_empty() {
        return Ok(());
    }
    let file = Checkout(&orders.root).common_dir()?.join(CONFIRMED_FILE);
    let confirmed = fs::read_to_string(&file).unwrap_or_default();
    commands.retain(|command| !confirmed.lines().any(|line| line == command));
    if commands.is_empty() {
        return Ok(());
    }
    let detail = format!("{} came in someone else's commit", counted(commands.len(), "command"));
    if !is_given && !confirm(&format!("{detail}. Run as shown?")) {
        return Err(Problem::bad_input(UNCONFIRMED, format!("{detail}; nothing was run"))
            .hint("show the commands to the user, and pass --yes once if they agree"));
    }
    let appended = fs::File::options()
        .create(true)
        .append(true)
        .open(&file)
        .and_then(|mut file| file.write_all((commands.join("\n") + "\n").as_bytes()));
    if let Err(error) = appended {
        eprintln!("warning: cannot remember the confirmation in {}: {error}", file.display());
    }
    Ok(())
}
