//! Starts the process, either as a daemon on a port or as the child of one command on pipes.

mod daemon;
mod log;
mod pipes;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use nexus_api::Problem;
use nexus_state::Home;

use crate::common::Result;

/// How long a thread waits for more work before it gives its memory back.
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(1);

/// The Nexus daemon. `nexus` starts it when it is needed.
#[derive(Parser)]
#[command(name = "nexusd", version)]
struct Options {
    /// The loopback port to prefer; any free one is taken if it is in use
    #[arg(long, env = "NEXUS_PORT", default_value_t = 0)]
    port: u16,
    /// Leave the session of the process that started it, and report a failure to it as JSON
    #[arg(long)]
    detach: bool,
    /// Say that a service manager runs this daemon
    #[arg(long)]
    service: bool,
    /// Answer JSON lines on standard input, with no socket, cache or watcher
    #[arg(long, conflicts_with_all = ["detach", "service"])]
    pipes: bool,
}

pub fn main() -> ExitCode {
    let options = Options::parse();
    match run(&options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            tracing::error!("{}", problem.detail);
            let hint = problem.hint.as_ref().map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
            let _ = if options.detach {
                writeln!(std::io::stderr(), "{}", serde_json::json!(problem))
            } else {
                write!(std::io::stderr(), "error: {}\n{hint}", problem.detail)
            };
            ExitCode::from(3)
        }
    }
}

fn run(options: &Options) -> Result<()> {
    if options.pipes { pipes::serve(Home::find().ok()) } else { daemon::serve(options, Home::find()?) }
}

/// Configures a runtime with one thread for all requests, and one more for each work tree that is busy.
fn runtime() -> tokio::runtime::Builder {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().thread_name("tree").thread_stack_size(nexus_syntax::PREFERRED_STACK_BYTES);
    builder.thread_keep_alive(THREAD_KEEP_ALIVE);
    builder
}

fn cannot(action: &str) -> impl Fn(std::io::Error) -> Problem {
    move |error| Problem::failure("cannot-start", format!("cannot {action}: {error}"))
}
