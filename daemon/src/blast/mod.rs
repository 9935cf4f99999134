//! Blast reports and affected tests, for named targets or for the change.

mod leads;
mod named;
mod report;
mod routes;
mod selection;
mod selector;
mod vocabulary;

use std::sync::Arc;

use nexus_api::{Base, DiffQuery, Problem, TargetQuery};
use nexus_graph::Path;
use nexus_graph::blast::{Radius, Scope, Uncertainty, Verdict};
use nexus_graph::check;
use nexus_graph::diff::{Change, Footprint};
use rustc_hash::FxHashMap;

pub use self::report::{level, uncertainty};
pub use self::routes::routes;
pub use self::vocabulary::Vocabularies;
use crate::Result;
use crate::tree::WorkTree;

const DEFAULT_DEPTH: u32 = 2;
/// Tests further down the list, by symbols and distance, are only counted unless someone asks for them.
const RANKED_TESTS: usize = 500;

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

impl WorkTree {
    pub fn default_scope(&self) -> Result<Scope> {
        let depth = self.settings()?.depth.map_or(DEFAULT_DEPTH, u32::from);
        Ok(Scope { listed_tests: RANKED_TESTS, ..Scope::without_tests(depth) })
    }

    pub fn outcome(&mut self, targets: &TargetQuery, diff: &DiffQuery) -> Result<Arc<Outcome>> {
        self.outcome_listing(0, targets, diff)
    }

    /// With at least so many of the tests listed.
    fn outcome_listing(&mut self, tests: usize, targets: &TargetQuery, diff: &DiffQuery) -> Result<Arc<Outcome>> {
        let usual = self.default_scope()?;
        let depth = targets.depth.filter(|&depth| depth > 0).unwrap_or(usual.depth);
        let scope =
            Scope { depth, by_file: targets.by_file, ..if tests > RANKED_TESTS { usual.uncapped() } else { usual } };
        if targets.target.is_empty() && targets.files.is_none() {
            return self.change(diff, scope);
        }
        if diff.staged || diff.range.is_some() {
            let both =
                Problem::bad_input("targets-and-change", "named targets cannot be combined with staged or a range");
            return Err(both.hint("leave out one or the other"));
        }
        self.named_outcome(targets, diff, scope).map(Arc::new)
    }
}
