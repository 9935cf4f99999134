//! The result of an analysis.

use nexus_api::Base;
use nexus_graph::blast::{Radius, Scope, Uncertainty, Verdict};
use nexus_graph::diff::{Change, Footprint};
use nexus_graph::{Path, check};
use rustc_hash::FxHashMap;

/// Everything that is known about some targets or a change, before it is limited and formatted.
pub struct Outcome {
    pub radius: Radius,
    pub verdict: Verdict,
    pub uncertainties: Vec<Uncertainty>,
    pub scope: Scope,
    /// The changed or named files, sorted.
    pub files: Vec<Path>,
    pub notes: Vec<String>,
    pub targets: Vec<String>,
    pub mentions: Vec<Path>,
    /// Whether the outcome follows from the graph alone, so that git and unparsed files cannot change it.
    pub depends_only_on_graph: bool,
    pub base: Option<Base>,
    pub changes: Vec<Change>,
    /// The earlier path of each renamed or deleted file.
    pub former_paths: FxHashMap<Path, Path>,
    pub problems: Vec<check::Problem>,
    /// The places that may use a removed member.
    pub possible: Vec<check::Problem>,
    pub footprint: Footprint,
}

impl Outcome {
    /// Returns the code that uses the changed or named files directly, apart from those files themselves.
    pub fn users_elsewhere(&self) -> impl Iterator<Item = &nexus_graph::blast::Impact> {
        let direct = self.radius.reach.impacts.iter().filter(|impact| impact.depth == 1);
        direct.filter(|impact| {
            impact.role == nexus_graph::testing::Role::Code && self.files.binary_search(&impact.file).is_err()
        })
    }

    pub fn new(radius: Radius, verdict: Verdict, uncertainties: Vec<Uncertainty>, scope: Scope) -> Self {
        let (files, notes, targets, mentions, depends_only_on_graph, base, changes, former_paths, problems, footprint) =
            Default::default();
        let verdict = verdict.in_spite_of(&uncertainties);
        Self {
            radius,
            verdict,
            uncertainties,
            scope,
            files,
            notes,
            targets,
            mentions,
            depends_only_on_graph,
            base,
            changes,
            former_paths,
            problems,
            possible: Vec::new(),
            footprint,
        }
    }
}
