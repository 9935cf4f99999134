//! Plans, drift, gates, tasks and the next step.

/// A pattern that is compiled on first use.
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
pub mod progress;
pub mod record_merge;
pub mod records;
pub mod scope;
pub mod templates;
pub mod text;
pub mod waves;

use std::num::NonZeroU64;

use serde::Deserialize;

/// The `[workflow]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The seconds that one gate may take.
    pub gate_timeout: Option<NonZeroU64>,
    /// The command that prepares a task's new work tree.
    pub setup: Option<String>,
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    /// A pattern on a rare path would otherwise fail only when someone gets there.
    #[test]
    fn every_pattern_compiles() {
        let uses = regex::Regex::new(concat!("pattern", r##"!\([ \n]*(?:r#"(.*?)"#|r"([^"]*)")"##)).unwrap();
        let (mut pending, mut results) = (vec![PathBuf::from("src/workflow")], Vec::new());
        while let Some(path) = pending.pop() {
            pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            let source = std::fs::read_to_string(path).unwrap_or_default();
            results.extend(uses.captures_iter(&source).map(|it| regex::Regex::new(it.extract::<1>().1[0])));
        }
        let faults: Vec<_> = results.iter().filter_map(|it| it.as_ref().err()).map(ToString::to_string).collect();
        assert!(results.len() > 50 && faults.is_empty(), "{}", faults.join("\n"));
    }
}
