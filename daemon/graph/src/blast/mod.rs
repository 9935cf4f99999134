//! Computes the blast radius of a change: the affected files and tests, the risk, and what could not be analysed.

mod configs;
mod conventions;
mod data;
mod level;
pub mod places;
mod reach;
mod spread;
mod uncertainty;

pub(crate) use configs::dependency_users;
pub use configs::is_manifest;
pub use data::Spellings;
pub use level::{Level, Tally, Verdict};
pub use reach::{Impact, Possible, Reach, Site};
pub use spread::{Part, Seed, Spread};
pub use uncertainty::{Blind, Loss, Subject, Uncertainty, uncertainties};

use rustc_hash::FxHashSet;

use crate::testing::{self, AffectedTest, Search};
use crate::{Graph, Path};

/// How far to follow a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub depth: u32,
    /// Whether to count every importer of a changed file, whichever names it uses.
    pub by_file: bool,
    /// How many tests to list. Zero skips the search for tests, which is much faster but gives no useful risk level.
    pub listed_tests: usize,
    /// Whether to find the members that a diff has begun to use. Only the comparison of two branches needs them.
    pub finds_new_uses: bool,
}

impl Scope {
    /// Returns a scope that finds what is broken, and skips tests. A depth of 1 also finds the direct users.
    pub fn without_tests(depth: u32) -> Self {
        Self { depth, by_file: false, listed_tests: 0, finds_new_uses: false }
    }

    /// Returns this scope without a limit on the listed tests. A scope that skips tests still skips them.
    pub fn uncapped(self) -> Self {
        Self { listed_tests: if self.listed_tests == 0 { 0 } else { usize::MAX }, ..self }
    }
}

/// The blast radius of some changes: their users, and the tests that they may affect.
#[derive(Default)]
pub struct Radius {
    pub reach: Reach,
    /// The affected tests up to the scope's limit, with those most likely to fail first.
    pub tests: Vec<AffectedTest>,
    pub test_count: usize,
}

/// The search goes past the requested depth until this many tests are found by name, to fill the top of the list.
const RANKED_TESTS: usize = 3;
const MAX_RANKING_DEPTH: u32 = 8;

impl Radius {
    pub fn of(graph: &Graph, seeds: &[Seed], scope: Scope) -> Self {
        let mut spread = Spread::new(graph, seeds, scope.by_file);
        if scope.listed_tests == 0 {
            while spread.depth() < scope.depth && !spread.is_spent() {
                spread.advance();
            }
            return Self { reach: spread.into_reach(scope.depth), ..Self::default() };
        }
        let candidates = Search::new(graph).loading_tests(seeds);
        let wanted = RANKED_TESTS.min(candidates.len());
        while !spread.is_spent()
            && (spread.depth() < scope.depth || spread.tests_found() < wanted && spread.depth() < MAX_RANKING_DEPTH)
        {
            spread.advance();
        }
        let tests = testing::rank(graph, seeds, &candidates, &spread, scope.listed_tests);
        Self { reach: spread.into_reach(scope.depth), tests, test_count: candidates.len() }
    }

    /// Merges in the radius that was found in the old graph. `now` maps an old path to its current one. If `former` has
    /// any tests, both radii must list all of theirs.
    pub(crate) fn merge(&mut self, former: Self, now: impl Fn(&Path) -> Option<Path>, listed_tests: usize) {
        self.reach.merge(former.reach, &now);
        if former.test_count > 0 {
            let moved = |test: AffectedTest| Some(AffectedTest { file: now(&test.file)?, ..test });
            self.tests.extend(former.tests.into_iter().filter_map(moved));
            self.tests.sort_by(|a, b| (a.rank, &a.file).cmp(&(b.rank, &b.file)));
            let mut listed = FxHashSet::default();
            self.tests.retain(|test| listed.insert(test.file.clone()));
            self.test_count = self.tests.len();
            self.tests.truncate(listed_tests);
        }
    }
}
