//! The import graph, and questions about its shape.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The content of graph.json.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GraphDocument {
    pub version: u32,
    pub root: String,
    pub generated_at: String,
    pub stats: GraphStats,
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
    /// Each path, mapped to itself.
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GraphStats {
    pub total_files: usize,
    pub nodes: usize,
    pub edges: usize,
    pub external_edges: usize,
    pub unresolved_edges: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GraphNode {
    pub id: String,
    pub label: String,
    pub path: String,
    pub lang: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub symbol_count: usize,
    pub evidence: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_bytes: Option<u64>,
    /// Present on a source file that is too large to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GraphEdge {
    pub from: String,
    /// A node, or the specifier of an external or unresolved import.
    pub to: String,
    /// `imports`, `loads`, `mocks`, `augments`, `jsx-runtime` or `test-setup`.
    pub relation: String,
    /// `EXTRACTED` or `INFERRED`.
    pub confidence: String,
    pub confidence_score: f64,
    pub source_file: String,
    pub external: bool,
    pub line: u32,
    pub type_only: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FileQuery {
    /// A path, absolute or relative.
    pub file: String,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DepsQuery {
    /// A path, absolute or relative.
    pub file: String,
    /// How many imports away to look; 1 unless given.
    pub depth: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Deps {
    pub file: String,
    pub imports: Vec<Neighbour>,
    pub imports_total: usize,
    pub importers: Vec<Neighbour>,
    pub importers_total: usize,
    /// Packages from outside the repository, as they are imported.
    pub external: Vec<String>,
    pub unresolved: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Neighbour {
    pub file: String,
    pub depth: u32,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhyQuery {
    /// The importing file.
    pub from: String,
    /// The imported file.
    pub to: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Why {
    pub from: String,
    pub to: String,
    /// A shortest chain of imports; empty if there is none.
    pub chain: Vec<ChainStep>,
    /// There is no chain from `from` to `to`, so `chain` runs from `to` to `from`.
    pub reversed: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ChainStep {
    pub file: String,
    /// The line on which this file imports the next one.
    pub line: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Hubs {
    /// Most imported first.
    pub hubs: Vec<Hub>,
    pub total: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Hub {
    pub file: String,
    pub importers: usize,
    pub imports: usize,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CyclesQuery {
    /// Count type-only imports too.
    #[serde(default)]
    #[param(required = false)]
    pub types: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cycles {
    /// Largest first.
    pub cycles: Vec<Cycle>,
    pub total: usize,
}

/// A group of files that all import one another, directly or indirectly.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cycle {
    pub size: usize,
    pub files: Vec<String>,
    /// A shortest loop from the first file back to itself.
    pub example: Vec<String>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FindQuery {
    /// A name, or a part of one in any letter case.
    pub name: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Declarations {
    pub declarations: Vec<Declaration>,
    pub total: usize,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Declaration {
    pub file: String,
    /// The declared name. A member is named `Type.member`.
    pub name: String,
    /// `function`, `class`, `variable`, `interface`, `type`, `enum` or `namespace`; for a member, `method`, `field`,
    /// `constructor` or `variant`.
    pub kind: String,
    pub line: u32,
    pub end_line: u32,
    pub signature: String,
    pub exported: bool,
    /// The number of other files that use the declaration directly, tests included.
    pub users: usize,
    pub members: Vec<String>,
    /// For a member, the type that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}
