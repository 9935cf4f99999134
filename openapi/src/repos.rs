//! The repositories that the daemon knows.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Format;

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReposQuery {
    /// The form of the answer; JSON unless given.
    pub format: Option<Format>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Repos {
    pub repos: Vec<Repo>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Repo {
    pub root: String,
    pub state: RepoState,
    /// How far indexing has come. Present only while many files are being read.
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum RepoState {
    /// The index is in memory.
    Loaded,
    /// The index is not in memory, and the next request loads it.
    Idle,
    /// Not indexed, and questions about it are refused.
    Off,
    /// Its folder is gone.
    Missing,
    /// No longer registered.
    Removed,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// The files that a request wrote, relative to the repository's root.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Written {
    pub files: Vec<String>,
}
