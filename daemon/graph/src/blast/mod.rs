//! Who is affected by a change, how badly, and what could not be seen.

mod blind;
mod conventions;
mod data;
mod governed;
mod level;
pub mod places;
mod reach;
mod spread;

pub use blind::{Blind, Loss, Subject, Uncertainty, uncertainties};
pub use data::Spellings;
pub(crate) use governed::dependency_users;
pub use governed::is_manifest;
pub use level::{Level, Tally, Verdict};
pub use reach::{Impact, Possible, Reach, Site};
pub use spread::{Part, Seed, Spread};

use rustc_hash::FxHashSet;

use crate::testing::{self, AffectedTest, Search};
use crate::{Graph, Path};

/// How far to follow a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub depth: u32,
    /// Count every importer, whatever it uses.
    pub by_file: bool,
    /// How many of the tests to list. With none there is no level to speak of, and much less to walk.
    pub listed_tests: usize,
    /// Also find the members that a diff has begun to use, which only a comparison of two branches needs.
    pub finds_new_uses: bool,
}

impl Scope {
    /// Enough for what is broken; at depth 1, also for who uses each change.
    pub fn without_tests(depth: u32) -> Self {
        Self { depth, by_file: false, listed_tests: 0, finds_new_uses: false }
    }

    /// The same, but listing all tests if it lists any.
    pub fn uncapped(self) -> Self {
        Self { listed_tests: if self.listed_tests == 0 { 0 } else { usize::MAX }, ..self }
    }
}

/// The users and the tests of some changes.
#[derive(Default)]
pub struct Radius {
    pub reach: Reach,
    /// As many as the scope lists, likeliest to fail first.
    pub tests: Vec<AffectedTest>,
    pub test_count: usize,
}

/// Enough tests found by symbol to fill the top of the list.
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

    /// Adds what was found in another state of the graph. Unless `former` has no tests, both must list all of theirs.
    pub(crate) fn absorb(&mut self, former: Self, now: impl Fn(&Path) -> Option<Path>, listed_tests: usize) {
        self.reach.absorb(former.reach, &now);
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
