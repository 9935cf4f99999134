//! How a command ends: with an exit status, or with a problem.

use nexus_api::Problem;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// The exit status of a command that did its work.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Answered,
    /// The command found what it checks for, such as a broken import.
    Found,
    /// The command has exit codes of its own.
    Code(u8),
}
