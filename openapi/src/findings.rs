//! Answers that are lists to act on: tests to run, and problems to fix.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Uncertainty;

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
    /// The uses between the change and the test, if names connect them; 0 if the test changed.
    pub depth: Option<u32>,
    /// The imports between a changed file and the test.
    pub distance: u32,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CheckQuery {
    /// Every broken import, not only those that the change broke.
    #[serde(default)]
    #[param(required = false)]
    pub all: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Findings {
    pub problems: Vec<Finding>,
    pub total: usize,
    /// What was looked at.
    pub summary: String,
    /// What could not be looked at.
    pub uncertainties: Vec<Uncertainty>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub file: String,
    pub line: u32,
    pub message: String,
}
