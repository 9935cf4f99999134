//! Chooses the tests that a change can reach, and orders them.
//!
//! The set comes from run-time imports file by file, because a test can reach code in ways that no
//! name shows. Only the order comes from symbols.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use nexus_syntax::ImportKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_runner_config, tests_run_by};
use crate::blast::{Part, Seed, Spread};
use crate::graph::Loading;
use crate::{FileId, Graph, Path, paths};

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

/// The tests that load a changed file, each with its distance in imports.
pub(crate) fn loading_tests(graph: &Graph, seeds: &[Seed]) -> Vec<(FileId, u32)> {
    let mut search = Search { distances: FxHashMap::default(), pending: VecDeque::new() };
    seeds.iter().filter(|seed| !matches!(seed.part, Part::Governs(_))).for_each(|seed| search.reach(seed.file, 0));
    for seed in seeds {
        if let Part::Governs(files) = &seed.part {
            files.iter().for_each(|&file| search.reach(file, 1));
        }
    }
    let (mut tests, mut jsx_configs) = (Vec::new(), FxHashSet::default());
    while let Some((file, distance)) = search.pending.pop_front() {
        let node = &graph[file];
        if node.holds_tests() {
            tests.push((file, distance));
        } else if distance > 0 && is_runner_config(&node.path) {
            tests_run_by(graph, file).into_iter().for_each(|test| search.reach(test, distance + 1));
        }
        graph.extended_by(file, None).into_iter().for_each(|(home, _)| search.reach(home, distance + 1));
        for (loader, loading) in graph.loaders(file) {
            match loading {
                Loading::Always | Loading::Implied => search.reach(loader, distance + 1),
                Loading::ForJsx if jsx_configs.insert(loader) => {
                    let has_jsx =
                        |id: &FileId| graph[*id].facts().imports.iter().any(|it| it.kind == ImportKind::JsxRuntime);
                    let compiled = graph.files_below(paths::parent(&graph[loader].path)).filter(has_jsx);
                    compiled.for_each(|id| search.reach(id, distance + 1));
                }
                _ => {}
            }
        }
    }
    tests
}

struct Search {
    distances: FxHashMap<FileId, u32>,
    pending: VecDeque<(FileId, u32)>,
}

impl Search {
    fn reach(&mut self, file: FileId, distance: u32) {
        if let Entry::Vacant(unseen) = self.distances.entry(file) {
            unseen.insert(distance);
            self.pending.push_back((file, distance));
        }
    }
}

pub(crate) fn rank(graph: &Graph, seeds: &[Seed], tests: Vec<(FileId, u32)>, spread: &Spread) -> Vec<AffectedTest> {
    let changed_names: FxHashSet<_> = seeds.iter().map(|seed| paths::short_name(&graph[seed.file].path)).collect();
    let changed_folders: FxHashSet<_> = seeds.iter().map(|seed| paths::parent(&graph[seed.file].path)).collect();
    let rank = |(id, distance): (FileId, u32)| {
        let file = graph[id].path.clone();
        let used = spread.impact_on(id).filter(|impact| !impact.type_only).map(|impact| impact.depth);
        let symbol_depth = if distance == 0 { Some(0) } else { used };
        // A test that is named after a file, or lies beside it, is meant to exercise it.
        let is_namesake = changed_names.contains(paths::short_name(&file));
        let is_near = paths::ancestors(paths::parent(&file)).take(2).any(|dir| changed_folders.contains(dir));
        let kinship = u32::from(!is_namesake) * 2 + u32::from(!is_near);
        AffectedTest { file, symbol_depth, distance, rank: (symbol_depth.unwrap_or(u32::MAX), kinship, distance) }
    };
    let mut ranked: Vec<_> = tests.into_iter().map(rank).collect();
    ranked.sort_unstable_by(|a, b| (a.rank, &a.file).cmp(&(b.rank, &b.file)));
    ranked
}
