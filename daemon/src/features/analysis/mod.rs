//! Finds out what a change, or some named code, reaches and breaks.

mod change;
mod findings;
mod leads;
mod named;
mod outcome;
mod overlap;
mod selection;
mod selector;
mod test_order;
mod versions;

use std::sync::Arc;

use nexus_api::{DiffQuery, Problem, TargetQuery};
use nexus_git::Ends;
use nexus_graph::blast::{Scope, Spellings};
use nexus_graph::check;

pub use self::change::may_exist;
pub use self::findings::{count_broken, defect, finding, level, possible_use, uncertainty};
pub use self::outcome::Outcome;
pub use self::overlap::{Overlaps, siblings_with_forks};
use self::test_order::Vocabularies;
pub use self::versions::Versions;
use crate::common::Result;
use crate::index::WorkTree;

const DEFAULT_DEPTH: u32 = 2;

/// Tests further down the list, by symbols and distance, are only counted unless someone asks for them.
const RANKED_TESTS: usize = 500;

/// Analyses one work tree, for the length of one question.
pub struct Analyzer<'a> {
    pub tree: &'a mut WorkTree,
    pub memo: &'a mut Memo,
}

/// What is kept of earlier analyses of one work tree.
#[derive(Default)]
pub struct Memo {
    generation: u64,
    all_problems: Option<Arc<[check::Problem]>>,
    outcomes: Vec<(Ends, Scope, Arc<Outcome>)>,
    pub versions: Versions,
    spellings: Spellings,
    vocabularies: Vocabularies,
}

impl Analyzer<'_> {
    /// The same analyzer, for handing to something that wants to own one.
    pub fn reborrow(&mut self) -> Analyzer<'_> {
        Analyzer { tree: self.tree, memo: self.memo }
    }

    pub fn default_scope(&self) -> Result<Scope> {
        let depth = self.tree.settings()?.depth.map_or(DEFAULT_DEPTH, u32::from);
        Ok(Scope { listed_tests: RANKED_TESTS, ..Scope::without_tests(depth) })
    }

    pub fn outcome(&mut self, targets: &TargetQuery, diff: &DiffQuery) -> Result<Arc<Outcome>> {
        self.outcome_listing(0, targets, diff)
    }

    /// With at least so many of the tests listed.
    pub fn outcome_listing(&mut self, tests: usize, targets: &TargetQuery, diff: &DiffQuery) -> Result<Arc<Outcome>> {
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
