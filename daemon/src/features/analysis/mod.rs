//! Finds out what a change, or some named code, reaches and breaks.

mod change;
mod findings;
mod mentions;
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
use self::test_order::TestWords;
pub use self::versions::Versions;
use crate::common::Result;
use crate::index::WorkTree;

const DEFAULT_DEPTH: u32 = 2;

/// This many tests are ranked. The rest are only counted, unless the question asks for more.
const RANKED_TESTS: usize = 500;

/// Analyses one work tree, for the length of one question.
pub struct Analyzer<'a> {
    pub tree: &'a mut WorkTree,
    pub memo: &'a mut Memo,
}

/// The cached results of earlier analyses of one work tree.
#[derive(Default)]
pub struct Memo {
    generation: u64,
    all_problems: Option<Arc<[check::Problem]>>,
    outcomes: Vec<(Ends, Scope, Arc<Outcome>)>,
    pub versions: Versions,
    spellings: Spellings,
    test_words: TestWords,
}

impl Analyzer<'_> {
    /// Borrows this analyzer, for a caller that takes one by value.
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

    /// Analyses some targets or the change, and lists at least `tests` of the affected tests.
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
