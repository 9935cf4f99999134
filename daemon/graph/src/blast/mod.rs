//! Who is affected by a change, how badly, and what could not be seen.

mod blind;
mod governed;
mod level;
mod reach;
mod spread;

pub use blind::{Blind, Uncertainty, uncertainties};
pub(crate) use governed::dependency_users;
pub use governed::is_manifest;
pub use level::{Level, Tally, Verdict};
pub use reach::{Impact, Reach};
pub use spread::{Part, Seed, Spread};

use crate::Graph;
use crate::testing::{self, AffectedTest};

/// How far to follow a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub depth: u32,
    /// Count every importer, whatever it uses.
    pub by_file: bool,
    /// Without tests there is no level to speak of, and much less to walk.
    pub with_tests: bool,
}

impl Scope {
    /// Enough for what is broken; at depth 1, also for who uses each change.
    pub fn without_tests(depth: u32) -> Self {
        Self { depth, by_file: false, with_tests: false }
    }
}

/// The users and the tests of some changes.
#[derive(Default)]
pub struct Radius {
    pub reach: Reach,
    /// Likeliest to fail first.
    pub tests: Vec<AffectedTest>,
}

/// Enough tests found by symbol to fill the top of the list.
const RANKED_TESTS: usize = 3;
const MAX_RANKING_DEPTH: u32 = 8;

impl Radius {
    pub fn of(graph: &Graph, seeds: &[Seed], scope: Scope) -> Self {
        let mut spread = Spread::new(graph, seeds, scope.by_file);
        if !scope.with_tests {
            (0..scope.depth).for_each(|_| spread.advance());
            return Self { reach: spread.into_reach(scope.depth), tests: Vec::new() };
        }
        let candidates = testing::loading_tests(graph, seeds);
        let wanted = RANKED_TESTS.min(candidates.len());
        // One level more than is asked for shows whether the depth cut anything off.
        while !spread.is_spent()
            && (spread.depth() <= scope.depth && !spread.has_found_beyond(scope.depth)
                || spread.tests_found() < wanted && spread.depth() < MAX_RANKING_DEPTH)
        {
            spread.advance();
        }
        let tests = testing::rank(graph, seeds, candidates, &spread);
        Self { reach: spread.into_reach(scope.depth), tests }
    }
}
