//! `nexus daemon`.

use clap::Subcommand;
use nexus_api::{DaemonInfo, Problem};
use nexus_state::Home;
use serde_json::json;

use crate::connect::{Http, launch};
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::{Session, print};

const LOG_TAIL: usize = 100;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum DaemonCommand {
    /// Start the daemon, unless it is running
    Start,
    /// Stop the daemon, and wait until it has exited
    Stop,
    /// Show whether the daemon is running, and its address; exit 1 if it is not
    Status,
    /// Print the end of the daemon's log
    Logs,
}

impl DaemonCommand {
    pub fn run(self, session: &Session) -> Result<Ending> {
        let home = Home::find()?;
        match self {
            Self::Start => describe(session, Some(launch::ensure(&home)?)),
            Self::Stop => {
                let was_running = launch::stop(&home)?;
                session.report(
                    &json!({ "stopped": was_running }),
                    if was_running { "nexusd has stopped." } else { "nexusd is not running." },
                )
            }
            Self::Status => describe(session, launch::running(&home).map(answering).transpose()?),
            Self::Logs => {
                let log = std::fs::read(home.log()).map_err(|error| {
                    Problem::failure("no-log", format!("cannot read {}: {error}", home.log().display()))
                        .hint("the log begins when the daemon first starts")
                })?;
                let log = String::from_utf8_lossy(&log);
                let lines: Vec<_> = log.split_inclusive('\n').collect();
                print(&lines[lines.len().saturating_sub(session.question(None).cap(LOG_TAIL))..].concat())
                    .map(|()| Ending::Answered)
            }
        }
    }
}

fn answering(daemon: DaemonInfo) -> Result<DaemonInfo> {
    let silent = |_| {
        Problem::failure("daemon-lost", "the daemon runs, but does not answer from here")
            .hint(format!("its pid is {}", daemon.pid))
    };
    Http::new(daemon.clone())?.send(&Request::get("/health")).map_err(silent)?;
    Ok(daemon)
}

fn describe(session: &Session, daemon: Option<DaemonInfo>) -> Result<Ending> {
    let Some(DaemonInfo { pid, url, version, service, .. }) = daemon else {
        return session.report(&json!({ "running": false }), "nexusd is not running.").map(|_| Ending::Found);
    };
    let json = json!({ "running": true, "pid": pid, "url": url, "version": version, "service": service });
    session.report(
        &json,
        &format!("nexusd {version} is running at {url} (pid {pid}){}.", if service { " as a service" } else { "" }),
    )
}
