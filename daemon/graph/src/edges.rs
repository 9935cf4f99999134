//! Stores the import edges between files, in flat lists.
//!
//! A search for tests can cross most of a repository, and a widely imported file can lose thousands of importers at
//! once. So each file's importers are contiguous, and each edge records its index among them.

use nexus_syntax::Access;

use crate::FileId;

/// Whether running the importer loads the imported file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loading {
    Never,
    /// The language loads the file implicitly, like `__init__.py`. Such an edge never counts towards a cycle.
    Implied,
    /// The importer is a test runner's config, and the imported file is the JSX runtime that it sets.
    ForJsx,
    Always,
}

/// An incoming edge of a file.
#[derive(Clone, Copy)]
pub(crate) struct Importer {
    pub file: FileId,
    pub loading: Loading,
    /// A [`name_bit`] for each imported name. All bits are set if the whole module is imported.
    pub names: u64,
}

/// Hashes an imported name to one of 64 bits, so that a search can skip most importers without reading their facts.
pub(crate) fn name_bit(access: &Access) -> u64 {
    access.first().map_or(u64::MAX, |name| 1 << (xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % 64))
}

/// All edges of the graph. There is one for each pair of importer and imported file.
#[derive(Default)]
pub(crate) struct Edges {
    importers: Vec<Vec<Importer>>,
    /// For each file, the sorted files that it imports, each with the edge's index in `importers`.
    imported: Vec<Vec<(FileId, u32)>>,
    count: usize,
}

impl Edges {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn importers(&self, id: FileId) -> &[Importer] {
        &self.importers[id.index()]
    }

    pub fn imported(&self, id: FileId) -> impl ExactSizeIterator<Item = (FileId, &Importer)> {
        self.imported[id.index()].iter().map(|&(target, at)| (target, &self.importers[target.index()][at as usize]))
    }

    pub fn add_file(&mut self, id: FileId) {
        let files = self.importers.len().max(id.index() + 1);
        self.importers.resize_with(files, Vec::new);
        self.imported.resize_with(files, Vec::new);
    }

    pub fn remove_file(&mut self, id: FileId) {
        self.set(id, &[]);
        for importer in std::mem::take(&mut self.importers[id.index()]) {
            let at = self.position(importer.file, id);
            self.imported[importer.file.index()].remove(at);
            self.count -= 1;
        }
    }

    /// Replaces the outgoing edges of `id` by `wanted`, which is sorted by file. Returns whether any edge was added or
    /// removed.
    pub fn set(&mut self, id: FileId, wanted: &[(FileId, Importer)]) -> bool {
        let former = std::mem::take(&mut self.imported[id.index()]);
        let mut has_changed = former.len() != wanted.len();
        for &(target, at) in
            former.iter().filter(|(old_target, _)| wanted.binary_search_by_key(old_target, |edge| edge.0).is_err())
        {
            has_changed = true;
            self.importers[target.index()].swap_remove(at as usize);
            if let Some(&Importer { file: moved, .. }) = self.importers[target.index()].get(at as usize) {
                let position = self.position(moved, target);
                self.imported[moved.index()][position].1 = at;
            }
        }
        let place = |&(target, edge): &(FileId, Importer)| {
            let importers = &mut self.importers[target.index()];
            let kept = former.binary_search_by_key(&target, |edge| edge.0).map(|position| former[position].1);
            match kept {
                Ok(at) => importers[at as usize] = edge,
                Err(_) => importers.push(edge),
            }
            (target, kept.unwrap_or(importers.len() as u32 - 1))
        };
        self.imported[id.index()] = wanted.iter().map(place).collect();
        self.count = self.count + wanted.len() - former.len();
        has_changed
    }

    fn position(&self, importer: FileId, imported: FileId) -> usize {
        self.imported[importer.index()].partition_point(|&(target, _)| target < imported)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn any_run_of_edits_keeps_both_directions_equal_to_a_plain_set() {
        let (mut random, mut edges, mut model) = (fastrand::Rng::with_seed(1), Edges::default(), BTreeSet::new());
        let files: Vec<_> = (0..12).map(FileId::new).collect();
        files.iter().for_each(|&id| edges.add_file(id));
        for names in 0..2_000 {
            let (file, removes) = (files[random.usize(..files.len())], random.u8(..8) == 0);
            model.retain(|&(from, to, _)| from != file && !(removes && to == file));
            if removes {
                edges.remove_file(file);
            } else {
                let targets = files.iter().filter(|&&target| target != file && random.bool());
                let wanted: Vec<_> =
                    targets.map(|&to| (to, Importer { file, loading: Loading::Always, names })).collect();
                model.extend(wanted.iter().map(|&(to, _)| (file, to, names)));
                edges.set(file, &wanted);
            }
            let forwards = files.iter().flat_map(|&id| edges.imported(id).map(move |(to, edge)| (id, to, edge.names)));
            let backwards =
                files.iter().flat_map(|&id| edges.importers(id).iter().map(move |edge| (edge.file, id, edge.names)));
            assert_eq!(forwards.collect::<BTreeSet<_>>(), model);
            assert_eq!(backwards.collect::<BTreeSet<_>>(), model);
            assert_eq!(edges.count(), model.len());
        }
    }
}
