//! Errors, as RFC 9457 describes them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Hint, Interface};

/// Why a request was not answered, and what to do next.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// `urn:nexus:` and a code that stays the same between releases.
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    /// The cause.
    pub detail: String,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The kind of `hint`, if it names an option that the command line and MCP spell differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint_kind: Option<Hint>,
}

impl Problem {
    pub fn new(status: u16, code: &str, detail: impl ToString) -> Self {
        Self {
            kind: format!("urn:nexus:{code}"),
            title: code.replace('-', " "),
            status,
            detail: detail.to_string(),
            hint: None,
            hint_kind: None,
        }
    }

    /// Makes the error for an invalid request.
    pub fn bad_input(code: &str, detail: impl ToString) -> Self {
        Self::new(400, code, detail)
    }

    /// Makes the error for a request that names something that does not exist.
    pub fn not_found(code: &str, detail: impl ToString) -> Self {
        Self::new(404, code, detail)
    }

    /// Makes the error for a valid request that Nexus failed to carry out.
    pub fn failure(code: &str, detail: impl ToString) -> Self {
        Self::new(500, code, detail)
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), hint_kind: None, ..self }
    }

    pub fn typed_hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint.text(Interface::CommandLine)), hint_kind: Some(hint), ..self }
    }

    /// Returns the hint, worded for the way that the reader calls Nexus.
    pub fn hint_for(&self, interface: Interface) -> Option<String> {
        self.hint_kind.map(|hint| hint.text(interface)).or_else(|| self.hint.clone())
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.kind.strip_prefix("urn:nexus:") == Some(code)
    }

    pub fn is_bad_input(&self) -> bool {
        self.status < 500 && !matches!(self.status, 401 | 403)
    }
}
