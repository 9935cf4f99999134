//! Chooses the tests that a change can reach, and orders them.
//!
//! The set comes from run-time imports file by file, because a test can reach code in ways that no
//! name shows. Only the order comes from symbols.

use nexus_syntax::ImportKind;
use rustc_hash::FxHashSet;

use super::recorded::tests_reading;
use super::{is_runner_config, tests_run_by};
use crate::blast::{Seed, Spread};
use crate::edges::Loading;
use crate::{File, FileId, Graph, Path, paths};

#[derive(Clone)]
pub struct AffectedTest {
    pub file: Path,
    /// How many uses lie between the change and the test, if names connect them. 0 if it changed.
    pub symbol_depth: Option<u32>,
    /// How many imports lie between them.
    pub distance: u32,
    /// Lower is likelier to fail.
    pub rank: (u32, u32, u32),
}

/// What the search must know of a file. Kept apart from the files, so that crossing one does not open it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Signs {
    holds_tests: bool,
    is_runner_config: bool,
    may_extend: bool,
}

impl Signs {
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
    /// An earlier search found that a test loads it.
    Loaded,
}

#[derive(Clone, Copy)]
struct Reached {
    file: FileId,
    distance: u32,
    /// The position of the file that it was reached from; its own for a start.
    from: u32,
}

/// Goes from files to whatever loads them, nearest first.
pub(crate) struct Search<'g> {
    graph: &'g Graph,
    status: Vec<Status>,
    reached: Vec<Reached>,
    next: usize,
    jsx_configs: FxHashSet<FileId>,
}

impl<'g> Search<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let status = vec![Status::Unseen; graph.signs.len()];
        Self { graph, status, reached: Vec::new(), next: 0, jsx_configs: FxHashSet::default() }
    }

    /// The tests that load or read a changed file, each with its distance in imports.
    pub fn loading_tests(mut self, seeds: &[Seed]) -> Vec<(FileId, u32)> {
        if self.graph.health.files_with_tests > 0 {
            self.start(seeds);
        }
        let mut tests = Vec::from_iter(std::iter::from_fn(|| self.next_test()).map(|test| (test.file, test.distance)));
        let readers = tests_reading(self.graph, seeds.iter().map(|seed| seed.file)).into_iter();
        tests.extend(readers.filter(|test| self.status[test.index()] == Status::Unseen).map(|test| (test, 1)));
        tests
    }

    /// Whether any test loads a changed file. Each call builds on those before it.
    pub fn is_loaded(&mut self, seed: &Seed) -> bool {
        self.start(std::slice::from_ref(seed));
        let found = self.next_test();
        // Without a test, all that was seen leads to none and stays seen.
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
        let governed = seeds.iter().filter_map(|seed| seed.part.listed_users()).flatten();
        for (file, distance) in changed.chain(governed.map(|&file| (file, 1))) {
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
            let (signs, from) = (graph.signs[here.file.index()], self.next as u32);
            let onward = |file| Reached { file, distance: here.distance + 1, from };
            self.next += 1;
            if self.status[here.file.index()] == Status::Loaded {
                return Some(here);
            }
            if signs.is_runner_config && !signs.holds_tests && here.distance > 0 {
                tests_run_by(graph, here.file).into_iter().for_each(|test| self.reach(onward(test)));
            }
            if signs.may_extend {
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
            if signs.holds_tests {
                return Some(here);
            }
        }
        None
    }
}

fn compiled_with_jsx(graph: &Graph, config: FileId) -> impl Iterator<Item = FileId> {
    let has_jsx = |id: &FileId| graph[*id].facts().imports.iter().any(|it| it.kind == ImportKind::JsxRuntime);
    graph.files_below(paths::parent(&graph[config].path)).filter(has_jsx)
}

/// The `limit` tests that are likeliest to fail, in that order.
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
        // A test that is named after a file, or lies beside it, is meant to exercise it.
        let is_namesake = changed_names.contains(paths::short_name(file));
        let is_near = paths::ancestors(paths::parent(file)).take(2).any(|dir| changed_folders.contains(dir));
        let kinship = u32::from(!is_namesake) * 2 + u32::from(!is_near);
        ((symbol_depth.unwrap_or(u32::MAX), kinship, distance), file, symbol_depth)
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
