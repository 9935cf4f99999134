//! Who imports whom, in flat lists.
//!
//! A search for tests can cross most of a repository, and a hub can lose thousands of importers at
//! once. So each file's importers lie side by side, and each edge knows its place among them.

use nexus_syntax::Access;

use crate::FileId;

/// When running the importer loads the imported file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loading {
    Never,
    /// The language loads it unasked, so it makes no cycle.
    Implied,
    /// The importer is a test runner's config, and this is the JSX runtime that it sets.
    ForJsx,
    Always,
}

/// An edge, as the imported file sees it.
#[derive(Clone, Copy)]
pub(crate) struct Importer {
    pub file: FileId,
    pub loading: Loading,
    /// A [`name_bit`] for each name that it takes; all of them if it takes everything.
    pub names: u64,
}

/// Lets a walk pass over most importers of a barrel without opening their facts.
pub(crate) fn name_bit(access: &Access) -> u64 {
    access.first().map_or(u64::MAX, |name| 1 << (xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % 64))
}

/// One edge for each pair of importer and imported file.
#[derive(Default)]
pub(crate) struct Edges {
    importers: Vec<Vec<Importer>>,
    /// Sorted. Each file comes with the position of the edge among its importers.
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

    /// Makes `wanted`, which is sorted by file, the edges of `id`. Returns whether any came or went.
    pub fn set(&mut self, id: FileId, wanted: &[(FileId, Importer)]) -> bool {
        let former = std::mem::take(&mut self.imported[id.index()]);
        let mut has_changed = former.len() != wanted.len();
        for &(target, at) in former.iter().filter(|(it, _)| wanted.binary_search_by_key(it, |edge| edge.0).is_err()) {
            has_changed = true;
            self.importers[target.index()].swap_remove(at as usize);
            if let Some(&Importer { file: moved, .. }) = self.importers[target.index()].get(at as usize) {
                let position = self.position(moved, target);
                self.imported[moved.index()][position].1 = at;
            }
        }
        let place = |&(target, edge): &(FileId, Importer)| {
            let importers = &mut self.importers[target.index()];
            let kept = former.binary_search_by_key(&target, |it| it.0).map(|position| former[position].1);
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
        self.imported[importer.index()].partition_point(|&(it, _)| it < imported)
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
                let targets = files.iter().filter(|&&it| it != file && random.bool());
                let wanted: Vec<_> =
                    targets.map(|&to| (to, Importer { file, loading: Loading::Always, names })).collect();
                model.extend(wanted.iter().map(|&(to, _)| (file, to, names)));
                edges.set(file, &wanted);
            }
            let forwards = files.iter().flat_map(|&id| edges.imported(id).map(move |(to, it)| (id, to, it.names)));
            let backwards =
                files.iter().flat_map(|&id| edges.importers(id).iter().map(move |it| (it.file, id, it.names)));
            assert_eq!(forwards.collect::<BTreeSet<_>>(), model);
            assert_eq!(backwards.collect::<BTreeSet<_>>(), model);
            assert_eq!(edges.count(), model.len());
        }
    }
}
