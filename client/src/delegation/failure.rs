//! The ways in which delegated work fails, each with its name and exit code.

use nexus_api::delegation::JobState;
use nexus_api::render::printable;
use nexus_api::{Problem, secrets};
use serde_json::{Value, json};

use crate::outcome::{Ending, Result};
use crate::session::print;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    NotInstalled,
    NoFreeModel,
    NoModelChosen,
    UnknownModel,
    UnknownAgent,
    Auth,
    /// The provider refused the request, and would again.
    Provider,
    Permission,
    Output,
    /// A temporary failure that is worth retrying, such as a rate limit, an outage or a crash.
    Passing,
    RetriesUsedUp,
    Timeout,
    /// The job was cancelled. The value is the exit code to end with.
    Cancelled(u8),
    Other,
}

pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// More fields for the JSON.
    pub details: Vec<(&'static str, Value)>,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::new(
            Kind::Other,
            [Some(problem.detail), problem.hint].into_iter().flatten().collect::<Vec<_>>().join("; "),
        )
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(
            Kind::Other,
            format!("cannot keep the job's files: {error}; check the permissions and the free disk space"),
        )
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::NotInstalled => "OpencodeNotInstalledError",
            Self::NoFreeModel => "NoFreeModelError",
            Self::NoModelChosen => "NoModelChosenError",
            Self::UnknownModel => "UnknownModelError",
            Self::UnknownAgent => "UnknownAgentError",
            Self::Auth => "OpencodeAuthError",
            Self::Provider => "OpencodeProviderError",
            Self::Permission => "OpencodePermissionError",
            Self::Output => "OpencodeOutputError",
            Self::Passing => "OpencodeProcessError",
            Self::RetriesUsedUp => "RetryExhaustedError",
            Self::Timeout => "OpencodeTimeoutError",
            Self::Cancelled(_) => "CancelledError",
            Self::Other => "NexusError",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::RetriesUsedUp => 1,
            Self::NotInstalled | Self::NoFreeModel => 3,
            Self::Timeout => 124,
            Self::Cancelled(code) => code,
            _ => 2,
        }
    }

    pub fn state(self) -> JobState {
        match self {
            Self::Timeout => JobState::Timeout,
            Self::Cancelled(_) => JobState::Cancelled,
            _ => JobState::Failed,
        }
    }
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: secrets::redact(&message.into()).into(), details: Vec::new() }
    }

    pub fn with(mut self, field: &'static str, value: Value) -> Self {
        self.details.push((field, value));
        self
    }

    pub fn json(&self) -> Value {
        let mut json = json!({ "success": false, "error_type": self.kind.name(), "error_message": self.message });
        self.details.iter().for_each(|(field, value)| json[field] = value.clone());
        json
    }

    pub fn report(self) -> Result<Ending> {
        eprintln!("error: {}", printable(&self.message));
        if !matches!(self.kind, Kind::Cancelled(_)) {
            print(&format!("{}\n", self.json()))?;
        }
        Ok(Ending::Code(self.kind.exit_code()))
    }
}
