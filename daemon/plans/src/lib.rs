//! Every rule of plans, drift, gates, reviews and the next step.
//!
//! The modules at the top are functions of text: they read, edit and judge the records. [`Planner`] applies them to a
//! work tree, which it knows only through the [`Repository`] trait. Nothing here runs a command or changes git. The
//! planner gives the client orders and judges the results.

/// Gives a regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

pub mod citation;
mod command;
pub mod context;
pub mod detect;
pub mod expectation;
pub mod follow;
pub mod handoff;
pub mod handover;
pub mod ledger;
mod line_merge;
pub mod lint;
pub mod markdown;
pub mod new_task;
pub mod next;
pub mod plan;
mod planner;
pub mod progress;
pub mod record_merge;
pub mod records;
mod repository;
pub mod scope;
pub mod templates;
pub mod text;
pub mod waves;

pub use self::planner::{Planner, State};
pub use self::repository::{ChangeSummary, DirectUser, Repository, Worktree};

type Result<T, E = nexus_api::Problem> = std::result::Result<T, E>;

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    /// Without this test, an invalid pattern in rarely used code would go unnoticed until a user reached it.
    #[test]
    fn every_pattern_compiles() {
        let uses = regex::Regex::new(concat!("pattern", r##"!\([ \n]*(?:r#"(.*?)"#|r"([^"]*)")"##)).unwrap();
        let (mut pending, mut results) = (vec![PathBuf::from("src")], Vec::new());
        while let Some(path) = pending.pop() {
            pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            let source = std::fs::read_to_string(path).unwrap_or_default();
            results.extend(uses.captures_iter(&source).map(|found| regex::Regex::new(found.extract::<1>().1[0])));
        }
        let faults: Vec<_> =
            results.iter().filter_map(|result| result.as_ref().err()).map(ToString::to_string).collect();
        assert!(results.len() > 50 && faults.is_empty(), "{}", faults.join("\n"));
    }
}
