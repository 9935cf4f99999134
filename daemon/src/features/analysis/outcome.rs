//! The result of an analysis.

use nexus_api::Base;
use nexus_graph::blast::{Radius, Scope, Uncertainty, Verdict};
use nexus_graph::diff::{Change, Footprint};
use nexus_graph::{Path, check};
use rustc_hash::FxHashMap;

/// All that is known about some targets or a change, before any limit or format.
pub struct Outcome {
    pub radius: Radius,
    pub verdict: Verdict,
    pub uncertainties: Vec<Uncertainty>,
    pub scope: Scope,
    /// Sorted.
    pub files: Vec<Path>,
    pub notes: Vec<String>,
    pub targets: Vec<String>,
    pub leads: Vec<Path>,
    /// The same graph would give the same outcome, whatever git and the unparsed files hold.
    pub depends_only_on_graph: bool,
    pub base: Option<Base>,
    pub changes: Vec<Change>,
    /// The earlier path of each renamed or deleted file.
    pub former_paths: FxHashMap<Path, Path>,
    pub problems: Vec<check::Problem>,
    /// What may be a use of a member that is gone.
    pub possible: Vec<check::Problem>,
    pub footprint: Footprint,
}

impl Outcome {
    /// The direct users in code, other than the changed or named files themselves.
    pub fn users_elsewhere(&self) -> impl Iterator<Item = &nexus_graph::blast::Impact> {
        let direct = self.radius.reach.impacts.iter().filter(|impact| impact.depth == 1);
        direct.filter(|impact| {
            impact.role == nexus_graph::testing::Role::Code && self.files.binary_search(&impact.file).is_err()
        })
    }

    pub fn new(radius: Radius, verdict: Verdict, uncertainties: Vec<Uncertainty>, scope: Scope) -> Self {
        let (files, notes, targets, leads, depends_only_on_graph, base, changes, former_paths, problems, footprint) =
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
            leads,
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
