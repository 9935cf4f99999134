//! Answers that are lists to act on: tests to run, and problems to fix.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{PossibleUse, Uncertainty};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TestsReport {
    /// Likeliest to fail first.
    pub tests: Vec<AffectedTest>,
    pub total: usize,
    /// Shell commands, to run from the root, for the tests that are listed.
    pub commands: Vec<String>,
    /// Listed tests for which no runner was found.
    pub without_runner: Vec<String>,
    pub uncertainties: Vec<Uncertainty>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct AffectedTest {
    pub file: String,
    /// The number of symbol uses in the chain from the change to the test, or 0 if the test itself changed. Absent if
    /// only imports connect them.
    pub depth: Option<u32>,
    /// The number of imports in the chain from a changed file to the test.
    pub distance: u32,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CheckQuery {
    /// Report every broken import in the repository, instead of what the change broke.
    #[serde(default)]
    #[param(required = false)]
    pub all: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Findings {
    /// The problems that are certain.
    pub problems: Vec<Defect>,
    pub total: usize,
    /// Lines that may be broken, such as possible uses of a removed member. They do not count as problems, and do not
    /// change the exit code.
    #[serde(default)]
    pub possible: Vec<PossibleUse>,
    #[serde(default)]
    pub possible_total: usize,
    /// A description of what was checked.
    pub summary: String,
    /// What could not be checked.
    pub uncertainties: Vec<Uncertainty>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// A fault in the code, at one line.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Defect {
    pub file: String,
    pub line: u32,
    /// `import`, `missing-declaration`, `missing-member`, `hidden-member`, `too-few-arguments`, `too-many-arguments`,
    /// `unknown-keyword` or `unimplemented`; in other lists, `overlap`, `unresolved-import` or `computed-import`.
    #[serde(default)]
    pub kind: String,
    pub message: String,
    /// In a blast report: the change that caused it, as `FILE#symbol`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
}
