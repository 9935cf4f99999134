//! Handoffs: the results that an implementer or a reviewer reports. These types are the published JSON Schemas.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, PartialSchema, ToSchema};

words! {
    HandoffRole {
        Implementer = "implementer",
        SpecReviewer = "spec-reviewer",
        CodeReviewer = "code-reviewer",
        /// Both reviewers in one, for a task of effort XS or S.
        Reviewer = "reviewer",
    }
}

words! {
    /// An implementer's status or a reviewer's verdict.
    HandoffResult {
        Done = "DONE",
        DoneWithConcerns = "DONE_WITH_CONCERNS",
        NeedsContext = "NEEDS_CONTEXT",
        Approved = "APPROVED",
        RequestChanges = "REQUEST_CHANGES",
        IsolationViolation = "ISOLATION_VIOLATION",
        Blocked = "BLOCKED",
    }
}

words! {
    BlockClass {
        Drift = "DRIFT_BLOCK",
        Environment = "ENV_BLOCK",
        Scope = "SCOPE_BLOCK",
        /// A decision is needed.
        Authority = "AUTH_BLOCK",
    }
}

words! {
    Severity {
        High = "HIGH",
        Medium = "MEDIUM",
        Low = "LOW",
    }
}

impl HandoffResult {
    pub fn is_block(self) -> bool {
        matches!(self, Self::Blocked | Self::NeedsContext)
    }

    pub fn is_rejection(self) -> bool {
        matches!(self, Self::RequestChanges | Self::IsolationViolation)
    }
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HandoffQuery {
    /// A task's number, id or slug; the current task unless given.
    pub task: Option<String>,
    #[param(inline)]
    pub role: HandoffRole,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ReviewFinding {
    #[schema(inline)]
    pub severity: Option<Severity>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub issue: String,
    pub fix: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Acceptance {
    pub criterion: String,
    pub pass: bool,
    /// Usually `path:line`.
    pub evidence: Option<String>,
}

impl HandoffRole {
    pub const REVIEWERS: [Self; 2] = [Self::SpecReviewer, Self::CodeReviewer];

    /// The field that holds this role's result, and the values that it may have.
    pub fn results(self) -> (&'static str, [HandoffResult; 4]) {
        use HandoffResult::*;
        match self {
            Self::Implementer => ("status", [Done, DoneWithConcerns, Blocked, NeedsContext]),
            _ => ("verdict", [Approved, RequestChanges, IsolationViolation, Blocked]),
        }
    }

    pub fn schema(self) -> Value {
        let (field, results) = self.results();
        let mut properties = json!({
            field: { "enum": results },
            "notes": { "type": "array", "items": { "type": "string" } },
            "block_class": { "enum": BlockClass::ALL },
        });
        if self != Self::Implementer {
            properties["findings"] = json!({ "type": "array", "items": ReviewFinding::schema() });
            properties["acceptance"] = json!({ "type": "array", "items": Acceptance::schema() });
        }
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": format!("Nexus handoff: {self}"),
            "description": "Other fields are kept. A block or a rejection needs a note or a finding.",
            "type": "object",
            "required": [field],
            "properties": properties,
        })
    }
}
