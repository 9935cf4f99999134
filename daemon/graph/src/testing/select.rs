//! Selects the tests that a change can affect, and ranks them.
//!
//! The selection follows run-time imports between whole files, because a test can reach code in ways that no name
//! shows. Names are used only for the ranking.

use nexus_syntax::ImportKind;
use rustc_hash::FxHashSet;

use super::fixtures::tests_reading;
use super::{is_runner_config, tests_run_by};
use crate::blast::{Seed, Spread};
use crate::edges::Loading;
use crate::{File, FileId, Graph, Path, paths};

#[derive(Clone)]
pub struct AffectedTest {
    pub file: Path,
    /// The number of uses between the change and the test, if names connect them. It is 0 if the test itself changed.
    pub symbol_depth: Option<u32>,
    /// The number of imports between the change and the test.
    pub distance: u32,
    /// The sort key. A test with a lower rank is more likely to fail.
    pub rank: (u32, u32, u32),
}

/// What the search for tests needs to know about a file. It is stored apart from the files, for cache locality.
#[derive(Clone, Copy, Default)]
pub(crate) struct TestSearchFlags {
    holds_tests: bool,
    is_runner_config: bool,
    may_extend: bool,
}

impl TestSearchFlags {
    pub fn of(file: &File) -> Self {
        Self {
            holds_tests: file.holds_tests(),
            is_runner_config: is_runner_config(&file.path),
            may_extend: file.may_extend(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Unseen,
    Seen,
    /// An earlier search found that some test loads this file.
    Loaded,
}

#[derive(Clone, Copy)]
struct Reached {
    file: FileId,
    distance: u32,
    /// The index of the entry that this one was reached from. A starting file has its own index.
    from: u32,
}

/// A breadth-first search from changed files to the files that load them.
pub(crate) struct Search<'g> {
    graph: &'g Graph,
    status: Vec<Status>,
    reached: Vec<Reached>,
    next: usize,
    jsx_configs: FxHashSet<FileId>,
}

impl<'g> Search<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let status = vec![Status::Unseen; graph.test_search_flags.len()];
        Self { graph, status, reached: Vec::new(), next: 0, jsx_configs: FxHashSet::default() }
    }

    /// Returns the tests that load or read a changed file, each with its distance in imports.
    pub fn loading_tests(mut self, seeds: &[Seed]) -> Vec<(FileId, u32)> {
        if self.graph.health.files_with_tests > 0 {
            self.start(seeds);
        }
        let mut tests = Vec::from_iter(std::iter::from_fn(|| self.next_test()).map(|test| (test.file, test.distance)));
        let readers = tests_reading(self.graph, seeds.iter().map(|seed| seed.file)).into_iter();
        tests.extend(readers.filter(|test| self.status[test.index()] == Status::Unseen).map(|test| (test, 1)));
        tests
    }

    /// Whether any test loads the seed's file. Each call reuses what earlier calls found.
    pub fn is_loaded(&mut self, seed: &Seed) -> bool {
        self.start(std::slice::from_ref(seed));
        let found = self.next_test();
        // If no test was found, the visited files lead to none, and stay marked so that later calls skip them.
        if found.is_some() {
            self.jsx_configs.clear();
            let path = std::iter::successors(Some(self.next - 1), |&at| {
                Some(self.reached[at].from as usize).filter(|&from| from != at)
            });
            path.for_each(|at| self.status[self.reached[at].file.index()] = Status::Loaded);
            for Reached { file, .. } in &self.reached {
                if self.status[file.index()] == Status::Seen {
                    self.status[file.index()] = Status::Unseen;
                }
            }
        }
        self.reached.clear();
        self.next = 0;
        found.is_some()
    }

    fn start(&mut self, seeds: &[Seed]) {
        let changed = seeds.iter().filter(|seed| seed.part.listed_users().is_none()).map(|seed| (seed.file, 0));
        let configured = seeds.iter().filter_map(|seed| seed.part.listed_users()).flatten();
        for (file, distance) in changed.chain(configured.map(|&file| (file, 1))) {
            self.reach(Reached { file, distance, from: self.reached.len() as u32 });
        }
    }

    fn reach(&mut self, reached: Reached) {
        let status = &mut self.status[reached.file.index()];
        if *status != Status::Seen {
            if *status == Status::Unseen {
                *status = Status::Seen;
            }
            self.reached.push(reached);
        }
    }

    fn next_test(&mut self) -> Option<Reached> {
        let graph = self.graph;
        while let Some(&here) = self.reached.get(self.next) {
            let (test_search_flags, from) = (graph.test_search_flags[here.file.index()], self.next as u32);
            let onward = |file| Reached { file, distance: here.distance + 1, from };
            self.next += 1;
            if self.status[here.file.index()] == Status::Loaded {
                return Some(here);
            }
            if test_search_flags.is_runner_config && !test_search_flags.holds_tests && here.distance > 0 {
                tests_run_by(graph, here.file).into_iter().for_each(|test| self.reach(onward(test)));
            }
            if test_search_flags.may_extend {
                graph.extended_by(here.file, None).into_iter().for_each(|(home, _)| self.reach(onward(home)));
            }
            for loader in graph.edges.importers(here.file) {
                match loader.loading {
                    Loading::Always | Loading::Implied => self.reach(onward(loader.file)),
                    Loading::ForJsx if self.jsx_configs.insert(loader.file) => {
                        compiled_with_jsx(graph, loader.file).for_each(|file| self.reach(onward(file)));
                    }
                    _ => {}
                }
            }
            if test_search_flags.holds_tests {
                return Some(here);
            }
        }
        None
    }
}

fn compiled_with_jsx(graph: &Graph, config: FileId) -> impl Iterator<Item = FileId> {
    let has_jsx = |id: &FileId| graph[*id].facts().imports.iter().any(|import| import.kind == ImportKind::JsxRuntime);
    graph.files_below(paths::parent(&graph[config].path)).filter(has_jsx)
}

/// Returns the `limit` tests that are most likely to fail, in that order.
pub(crate) fn rank(
    graph: &Graph,
    seeds: &[Seed],
    tests: &[(FileId, u32)],
    spread: &Spread,
    limit: usize,
) -> Vec<AffectedTest> {
    let changed_names: FxHashSet<_> = seeds.iter().map(|seed| paths::short_name(&graph[seed.file].path)).collect();
    let changed_folders: FxHashSet<_> = seeds.iter().map(|seed| paths::parent(&graph[seed.file].path)).collect();
    let rank = |&(id, distance): &(FileId, u32)| {
        let file = &graph[id].path;
        let used = spread.impact_on(id).filter(|impact| !impact.type_only).map(|impact| impact.depth);
        let symbol_depth = if distance == 0 { Some(0) } else { used };
        // A test that is named after a changed file, or lies beside it, is probably meant to exercise it.
        let has_same_name = changed_names.contains(paths::short_name(file));
        let is_near = paths::ancestors(paths::parent(file)).take(2).any(|dir| changed_folders.contains(dir));
        let remoteness = u32::from(!has_same_name) * 2 + u32::from(!is_near);
        ((symbol_depth.unwrap_or(u32::MAX), remoteness, distance), file, symbol_depth)
    };
    let mut ranked: Vec<_> = tests.iter().map(rank).collect();
    if limit < ranked.len() {
        ranked.select_nth_unstable(limit);
        ranked.truncate(limit);
    }
    ranked.sort_unstable();
    let test = |(rank, file, symbol_depth): ((_, _, u32), &Path, _)| AffectedTest {
        file: file.clone(),
        symbol_depth,
        distance: rank.2,
        rank,
    };
    ranked.into_iter().map(test).collect()
}
