//! The wire types of the Nexus API, and the one text rendering of each.
//!
//! Both sides depend on this crate, so it touches no disk and knows no grammar, git library or HTTP stack.

pub mod agents;
#[macro_use]
mod words;

mod blast;
pub mod checkpoints;
mod daemon;
pub mod delegation;
mod findings;
mod graph;
mod hint;
pub mod memory;
mod problem;
pub mod render;
mod repos;
pub mod secrets;
mod status;
pub mod ui;
pub mod workflow;

pub use blast::*;
pub use daemon::*;
pub use findings::*;
pub use graph::*;
pub use hint::{Hint, Interface};
pub use problem::Problem;
pub use repos::*;
pub use status::*;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The size limit of a request to the daemon, and of one message from a host to the client.
pub const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// The response header with the level of a report, so that a caller need not parse its text.
pub const LEVEL_HEADER: &str = "nexus-level";

/// The response header with the number of problems that a check found.
pub const FINDINGS_HEADER: &str = "nexus-findings";
/// The media type of an answer in the `spans` format, which is JSON of another shape than the `json` format.
pub const SPANS_MEDIA_TYPE: &str = "application/vnd.nexus.spans+json";

/// The parameters that every question about a repository takes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Question {
    /// An absolute path inside a work tree. Relative paths in other parameters start here.
    pub repo: String,
    /// The form of the answer; JSON unless given.
    pub format: Option<Format>,
    /// The most entries of each list, or 0 for all. Without it, text is brief and JSON is complete.
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Json,
    Text,
    /// The text form as a JSON list of styled spans, for a client that adds colour or rewords hints.
    Spans,
    Markdown,
    Mermaid,
    Dot,
}

impl Question {
    pub fn format(&self) -> Format {
        self.format.unwrap_or_default()
    }

    /// Returns how many entries of a list to send. `brief` is the number for text when no limit was given.
    pub fn cap(&self, brief: usize) -> usize {
        match (self.limit, self.format()) {
            (Some(0), _) | (None, Format::Json | Format::Mermaid | Format::Dot) => usize::MAX,
            (Some(limit), _) => limit as usize,
            (None, _) => brief,
        }
    }
}
