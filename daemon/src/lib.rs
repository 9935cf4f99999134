//! `nexusd`: keeps a graph of each work tree level with the disk, and serves the API over it.
//!
//! The daemon never runs a command, and its git only reads.

mod agents;
mod blast;
mod cache;
mod change;
mod checkpoints;
mod delegation;
mod git;
mod graph;
mod http;
mod memory;
mod process;
mod repos;
mod status;
mod tree;
mod ui;
mod workflow;

pub use process::main;

use nexus_graph::map_batch;

type Result<T, E = nexus_api::Problem> = std::result::Result<T, E>;

/// A lock whose holder panicked is still used: each guards data that is valid after every step.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn file_problem(error: nexus_workspace::files::FileError) -> nexus_api::Problem {
    use nexus_api::Problem;
    use nexus_workspace::files::FileError;
    match error {
        FileError::Io(..) => {
            Problem::failure("file-error", error).hint("check its permissions and the free disk space")
        }
        FileError::Changed(_) => Problem::new(409, "file-changed", error).hint("run the command again"),
        FileError::TooLarge(_) | FileError::Full(_) => {
            Problem::bad_input("bad-file", error).hint("move some of it to another file")
        }
        _ => Problem::bad_input("bad-file", error).hint("put a plain file inside the repository at that path"),
    }
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
