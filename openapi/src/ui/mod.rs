//! What the page in the browser needs beyond the questions that the command line asks.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RepoQuery {
    /// An absolute path inside a work tree.
    pub repo: String,
}

/// A single-use code that the browser page exchanges for a page token.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PageCode {
    pub code: String,
    pub root: String,
    pub valid_for_seconds: u64,
}

/// A token that gives a browser page read access to one repository.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PageToken {
    pub token: String,
    /// The id that identifies the token to `/ui/proof`. It gives no other access.
    pub id: String,
    /// A code that gets this token again after a reload, for as long as this daemon runs. It is all that a page may
    /// store.
    pub reload_code: String,
    /// The only `repo` that the token may ask about.
    pub root: String,
    /// When the token expires, in seconds since 1970.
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

/// Digests of the data that answers depend on. A page polls them, and asks again when one changes.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pulse {
    /// A digest of the files of the work tree.
    pub files: String,
    /// A digest of HEAD, and of the commit that the change is measured from.
    pub git: String,
    /// A digest of the plans, lessons, concepts, settings and checkpoint logs.
    pub records: String,
    /// A digest of the delegated jobs.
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
    /// Also show the lines that use anything imported from this file, whose path is relative to the repository's root.
    pub from: Option<String>,
    /// Limit the uses of `from` to this name, and also show any line that has the name as a whole word.
    pub symbol: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Excerpt {
    pub file: String,
    /// The lines that were asked for and their neighbours, in order.
    pub lines: Vec<SourceLine>,
    /// The number of matching lines that there was no room for.
    pub left_out: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SourceLine {
    pub number: usize,
    /// The line's text, cut at 300 characters.
    pub text: String,
    /// The line was asked for, and is not only shown as context.
    pub marked: bool,
}
