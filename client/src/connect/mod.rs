//! Sends a request to the daemon, or if that is unavailable, to a `nexusd` child process over pipes.

mod http;
pub mod launch;
mod pipes;
mod progress;
pub mod service_manager;

use nexus_api::Reply;
use nexus_state::Home;

use self::http::Fault;
pub use self::http::Http;
use self::pipes::Pipes;
use crate::outcome::Result;
use crate::request::Request;

/// How many times to reconnect if the daemon dies or is replaced during a request.
const RECONNECTIONS: usize = 2;

pub enum Connection {
    Undecided { may_use_daemon: bool },
    Daemon(Http),
    Child(Pipes),
}

impl Connection {
    pub fn new(no_daemon: bool) -> Self {
        Self::Undecided { may_use_daemon: !no_daemon }
    }

    pub fn send(&mut self, request: &Request) -> Result<Reply> {
        let mut attempts = 0;
        loop {
            match self {
                Self::Undecided { may_use_daemon } => *self = Self::open(*may_use_daemon)?,
                Self::Child(pipes) => {
                    let reply = pipes.send(request).inspect_err(|_| *self = Self::Undecided { may_use_daemon: false });
                    attempts += 1;
                    if reply.is_ok() || attempts > 1 || !request.is_repeatable() {
                        return reply;
                    }
                }
                Self::Daemon(http) => match http.send(request) {
                    Ok(reply) => return Ok(reply),
                    Err(Fault::Broken(problem) | Fault::Silent(problem)) if !request.is_repeatable() => {
                        return Err(problem.hint("the request may have succeeded, so check before you repeat it"));
                    }
                    Err(fault) => {
                        attempts += 1;
                        *self = Self::Undecided {
                            may_use_daemon: attempts <= RECONNECTIONS && !matches!(fault, Fault::Silent(_)),
                        };
                    }
                },
            }
        }
    }

    pub fn forget_a_lost_daemon(&mut self) {
        if let Self::Daemon(http) = self
            && Home::find().ok().and_then(|home| launch::running(&home)).is_none_or(|daemon| !http.leads_to(&daemon))
        {
            *self = Self::Undecided { may_use_daemon: true };
        }
    }

    fn open(may_use_daemon: bool) -> Result<Self> {
        let daemon = may_use_daemon.then(|| Http::new(launch::ensure(&Home::find()?)?));
        match daemon {
            Some(Ok(http)) => Ok(Self::Daemon(http)),
            _ => Pipes::start().map(Self::Child),
        }
    }
}
