//! `nexus gates`, and the running of a repository's commands.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use clap::{Args, Subcommand};
use nexus_api::Problem;
use nexus_api::render::{counted, printable};
use nexus_api::workflow::{GateOrders, GateRuns, GatesQuery};

use super::git::Checkout;
use super::process::{self, Limits};
use super::{as_text, confirm};
use crate::children::Signals;
use crate::request::Request;
use crate::session::Session;
use crate::{Ending, Result};

/// The output of all gates together, so that a request holds it however it is escaped.
const OUTPUT_BYTES: usize = 2 << 20;
const COMMAND_NOT_FOUND: i32 = 127;
/// In git's own folder, which no clone or commit can fill.
const CONFIRMED_FILE: &str = "nexus-confirmed-gates";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum GatesCommand {
    /// Show the build, test, lint and type-check commands of this repository
    Detect,
    /// Show a task's gates, run them, and record the results; exit 1 unless they hold
    Run {
        #[command(flatten)]
        which: Which,
        /// Stop a gate after this long [default: 600]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
        timeout: Option<u64>,
        /// The user agrees to commands that came in someone else's commit
        #[arg(long)]
        yes: bool,
    },
    /// Say whether the recorded results hold for the files as they are now; exit 1 if not
    Status {
        #[command(flatten)]
        which: Which,
    },
}

#[derive(Args)]
pub struct Which {
    /// A task's number, id or slug [default: the current task, or else the baseline]
    task: Option<String>,
    /// The build, test, lint and type-check commands instead of a task's
    #[arg(long, conflicts_with = "task")]
    baseline: bool,
}

impl From<Which> for GatesQuery {
    fn from(Which { task, baseline }: Which) -> Self {
        Self { task, baseline }
    }
}

impl GatesCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Detect => session.answer(Request::get("/gates/detected")),
            Self::Status { which } => session.answer(Request::get("/gates").with(&GatesQuery::from(which))),
            Self::Run { which, timeout, yes } => {
                let orders: GateOrders =
                    session.consult(Request::get("/gates/orders").with(&GatesQuery::from(which)))?;
                require_consent(&orders, yes)?;
                let orders = GateOrders { timeout_seconds: timeout.unwrap_or(orders.timeout_seconds), ..orders };
                match run_all(session, &orders)? {
                    Ok(runs) => session.answer(Request::post("/gates").with_body(&runs)),
                    Err(interrupted) => Ok(interrupted),
                }
            }
        }
    }
}

/// Shows the commands, and asks about those that came from someone else.
pub(super) fn require_consent(orders: &GateOrders, is_given: bool) -> Result<()> {
    eprint!("{}", as_text(orders));
    let foreign = orders.gates.iter().filter(|order| order.foreign.is_some()).map(|order| &order.gate);
    let mut commands: Vec<_> =
        foreign.flat_map(|gate| gate.command.iter().chain(&gate.alternative)).map(|it| format!("{it:?}")).collect();
    if commands.is_empty() {
        return Ok(());
    }
    let file = Path::new(&Checkout(&orders.root).git(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?)
        .join(CONFIRMED_FILE);
    let confirmed = fs::read_to_string(&file).unwrap_or_default();
    commands.retain(|command| !confirmed.lines().any(|line| line == command));
    if commands.is_empty() {
        return Ok(());
    }
    let detail = format!("{} came in someone else's commit", counted(commands.len(), "command"));
    if !is_given && !confirm(&format!("{detail}. Run as shown?")) {
        return Err(Problem::bad_input("unconfirmed-gates", format!("{detail}; nothing was run"))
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

/// What each gate did, or the ending that a signal calls for.
pub(super) fn run_all(session: &mut Session, orders: &GateOrders) -> Result<Result<GateRuns, Ending>> {
    let signals = Signals::catch()?;
    let time = Duration::from_secs(orders.timeout_seconds);
    let limits = Limits { time, bytes: OUTPUT_BYTES / orders.gates.len().max(1), signals: &signals };
    let mut runs = Vec::new();
    for gate in orders.gates.iter().map(|order| &order.gate) {
        let mut last = None;
        for command in gate.command.iter().chain(&gate.alternative) {
            eprintln!("\n$ {}", printable(command));
            let run = process::run(gate, command, &orders.root, &limits).map_err(|error| {
                Problem::failure("cannot-run", format!("cannot run bash: {error}"))
                    .hint("gates need `bash` on the PATH; install it")
            })?;
            if let Some(code) = signals.caught() {
                eprintln!("Interrupted; nothing was recorded.");
                return Ok(Err(Ending::Code(code)));
            } else if last.insert(run).exit_code != Some(COMMAND_NOT_FOUND) {
                break;
            }
        }
        runs.extend(last);
    }
    eprintln!();
    // The daemon may have been stopped or replaced while the gates ran.
    session.forget_a_lost_daemon();
    Ok(Ok(GateRuns { task: orders.task.clone(), content: orders.content.clone(), runs }))
}
