//! Answers questions about the structure of the import graph: chains, hubs and cycles.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edges::Loading;
use crate::{FileId, Graph};

/// A set of files that all import one another, directly or indirectly. `example` is a shortest loop through the first.
pub struct Cycle {
    pub files: Vec<FileId>,
    pub example: Vec<FileId>,
}

impl Graph {
    /// Returns a shortest chain of imports from `from` to `to`, including both.
    pub fn chain(&self, from: FileId, to: FileId) -> Option<Vec<FileId>> {
        self.chain_through(from, to, |_, _| true)
    }

    fn chain_through(&self, from: FileId, to: FileId, allows: impl Fn(FileId, Loading) -> bool) -> Option<Vec<FileId>> {
        let mut came_from = FxHashMap::default();
        let mut pending = VecDeque::from([from]);
        while let Some(file) = pending.pop_front() {
            let edges = self.edges.imported(file).filter(|(next, edge)| allows(*next, edge.loading));
            for next in self.in_order(edges.map(|(next, _)| next)) {
                if next == to {
                    let back = std::iter::successors(Some(file), |&step| (step != from).then(|| came_from[&step]));
                    let mut chain: Vec<_> = std::iter::once(to).chain(back).collect();
                    chain.reverse();
                    return Some(chain);
                }
                if let Entry::Vacant(unseen) = came_from.entry(next) {
                    unseen.insert(file);
                    pending.push_back(next);
                }
            }
        }
        None
    }

    /// Returns the files within `depth` imports of `start`, sorted by distance and then by path. With `upwards` it
    /// follows importers, and otherwise imports.
    pub fn neighbourhood(&self, start: FileId, depth: u32, upwards: bool) -> Vec<(FileId, u32)> {
        let neighbours = |&id: &FileId| {
            let (importers, imported) = (upwards.then(|| self.importers(id)), (!upwards).then(|| self.imported(id)));
            importers.into_iter().flatten().chain(imported.into_iter().flatten())
        };
        let (mut seen, mut found, mut level) = (FxHashSet::from_iter([start]), Vec::new(), vec![start]);
        for distance in 1..=depth {
            let next = level.iter().flat_map(neighbours);
            level = self.in_order(next.filter(|&id| seen.insert(id)));
            if level.is_empty() {
                break;
            }
            found.extend(level.iter().map(|&id| (id, distance)));
        }
        found
    }

    /// Returns every imported file with its number of importers, most imported first.
    pub fn hubs(&self) -> Vec<(FileId, usize)> {
        let counted = self.files().map(|id| (id, self.importers(id).len()));
        let mut hubs: Vec<_> = counted.filter(|(_, importers)| *importers > 0).collect();
        hubs.sort_by_key(|(_, importers)| std::cmp::Reverse(*importers));
        hubs
    }

    /// Returns the import cycles, largest first. Type-only imports count only if `with_types` is set.
    pub fn cycles(&self, with_types: bool) -> Vec<Cycle> {
        let counts = |loading| loading > Loading::Implied || with_types && loading == Loading::Never;
        let edges = self.files().flat_map(|id| self.edges.importers(id).iter().map(move |edge| (edge, id)));
        let edges = edges.filter(|(edge, _)| counts(edge.loading));
        let loaded =
            DiGraph::<(), ()>::from_edges(edges.map(|(edge, id)| (edge.file.index() as u32, id.index() as u32)));
        let groups = petgraph::algo::kosaraju_scc(&loaded).into_iter().filter(|group| group.len() > 1);
        let mut cycles: Vec<_> = groups
            .map(|group| {
                let members: FxHashSet<_> = group.iter().map(|node| FileId::new(node.index())).collect();
                let files = self.in_order(members.iter().copied());
                let example =
                    self.chain_through(files[0], files[0], |id, loading| counts(loading) && members.contains(&id));
                Cycle { files, example: example.unwrap_or_default() }
            })
            .collect();
        cycles.sort_by_key(|cycle| (std::cmp::Reverse(cycle.files.len()), &self[cycle.files[0]].path));
        cycles
    }
}
