//! What the page in the browser needs beyond the questions that the command line asks.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RepoQuery {
    /// An absolute path inside a work tree.
    pub repo: String,
}

/// Buys one page token.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PageCode {
    pub code: String,
    pub root: String,
    pub valid_for_seconds: u64,
}

/// Lets a page read about one repository.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PageToken {
    pub token: String,
    /// Names the token to `/ui/proof`, and opens nothing else.
    pub id: String,
    /// Buys this token again for as long as this daemon runs. It is all that a page may store.
    pub reload_code: String,
    /// The only `repo` that it may ask about.
    pub root: String,
    /// In seconds since 1970.
    pub expires_at: i64,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProofQuery {
    /// Any text that has not been used before.
    pub challenge: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PageProof {
    /// The HMAC-SHA256 of the challenge, keyed with the page token, in hex.
    pub proof: String,
}

/// A digest of each thing that answers depend on. One that differs from the last means: ask again.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pulse {
    /// The files of the work tree.
    pub files: String,
    /// HEAD, and the commit that the change is measured from.
    pub git: String,
    /// Plans, lessons, concepts, settings and checkpoint logs.
    pub records: String,
    /// Delegated jobs.
    pub jobs: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FileMap {
    /// Source files, and whatever they import, by path.
    pub files: Vec<MappedFile>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MappedFile {
    pub file: String,
    pub bytes: u64,
    pub importers: usize,
    /// A test, or a helper or fixture of tests.
    pub test: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LinesQuery {
    /// A source file.
    pub file: String,
    /// The line to show, from 1.
    pub line: Option<u32>,
    /// Also show the lines that use what is imported from this file, named from the root.
    pub from: Option<String>,
    /// Of what is imported, only this name; and any line that has it as a whole word.
    pub symbol: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Excerpt {
    pub file: String,
    /// The lines that were asked for and their neighbours, in order.
    pub lines: Vec<SourceLine>,
    /// Lines with the name that there was no room for.
    pub left_out: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SourceLine {
    pub number: usize,
    /// Cut at 300 characters.
    pub text: String,
    /// It was asked for, and is not just a neighbour.
    pub marked: bool,
}
