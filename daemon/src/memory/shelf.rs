//! An index of lessons or concepts, kept level with the texts, the graph and git's renames.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use nexus_graph::Path;
use nexus_workspace::memory::search::{Document, Evidence, Index, Places, Query, Ranking, Standing};

use super::State;
use crate::git::lineage::Patience;
use crate::tree::WorkTree;

#[derive(Default)]
pub(super) struct Shelf {
    index: Arc<Index>,
    is_loaded: bool,
    /// How many documents the copy in the cache lacks.
    unsaved: usize,
    /// The cited paths that were not in the graph at this generation.
    missing: (Option<u64>, Vec<String>),
    places: Places,
    /// The generation and the lineage's version for which `places` holds.
    pub placed_at: Option<(u64, u64)>,
    stale: OnceCell<Vec<usize>>,
}

/// The best documents, each with why it matched, and how many match in all.
pub(super) type Found = (Vec<(usize, String)>, usize);

impl Evidence for WorkTree {
    fn departures(&self) -> &BTreeMap<Path, Vec<Path>> {
        &self.memory.lineage.departures
    }

    fn may_exist(&self, path: &str) -> bool {
        self.disk.why_hidden(path).is_some()
            || self.git.as_ref().is_ok_and(|git| git.is_sparse(path))
            || self.root.join(path).symlink_metadata().is_ok()
    }

    fn read(&self, path: &str) -> Option<String> {
        self.root.read_source(path).ok().map(|bytes| nexus_syntax::decode(&bytes).into_owned())
    }
}

impl Shelf {
    /// Indexes the documents that neither this shelf nor its copy in the cache has seen.
    pub fn stock(&mut self, tree: &WorkTree, name: &str, hashes: &[u64], read: impl Fn(usize) -> Document) {
        let key = format!("index of {name}");
        if !hashes.is_empty() && !std::mem::replace(&mut self.is_loaded, true) {
            self.index = tree.cache.get(&tree.root, &key).unwrap_or_default();
        }
        self.unsaved += Arc::make_mut(&mut self.index).update(hashes, read);
        // An older copy is still most of the work, and rewriting a large one at each addition would fill the cache.
        if self.unsaved > hashes.len() / 20 {
            self.unsaved = 0;
            tree.cache.put(&tree.root, &key, Arc::clone(&self.index));
        }
        (self.missing.0, self.placed_at) = (None, None);
    }

    pub fn search(&self, tree: &WorkTree, query: &Query, limit: usize) -> Found {
        let mut ranking = Ranking::new(&self.index, &self.places, &tree.graph);
        let (hits, total) = ranking.best(query, limit);
        (ranking.explain(&hits), total)
    }

    pub fn standing(&self, tree: &WorkTree, document: usize) -> Standing {
        self.places.standing(&self.index, document, &tree.graph, tree)
    }

    /// The documents that cite something that is gone, in their order.
    pub fn stale(&self, tree: &WorkTree) -> &[usize] {
        let is_stale = |document: &usize| self.standing(tree, *document).stale_reason.is_some();
        self.stale.get_or_init(|| (0..self.index.count()).filter(is_stale).collect())
    }

    /// Says so if a path that is missing may yet turn out to have been renamed.
    pub fn doubt(&self, tree: &WorkTree) -> Option<String> {
        let is_unexplained = |path: &String| !tree.departures().contains_key(path.as_str());
        (tree.memory.lineage.is_reading() && self.missing.1.iter().any(is_unexplained))
            .then(|| "git's history is still being read, so old renames may not be followed yet".into())
    }
}

impl WorkTree {
    /// Finds where the paths that a shelf's documents cite are now.
    pub(super) fn place(&mut self, shelf_of: fn(&mut State) -> &mut Shelf, patience: Patience) {
        let mut shelf = std::mem::take(shelf_of(&mut self.memory));
        if shelf.missing.0 != Some(self.generation) {
            shelf.missing = (Some(self.generation), Places::missing(&shelf.index, &self.graph));
        }
        let missing = &shelf.missing.1;
        if let Some(git) = self.git.as_mut().ok().filter(|_| !missing.is_empty()) {
            self.memory.lineage.follow(git, &self.disk, self.generation, missing, patience);
        }
        let now = Some((self.generation, self.memory.lineage.version));
        if shelf.placed_at != now {
            (shelf.places, shelf.placed_at) = (Places::find(&shelf.index, &self.graph, missing, self), now);
            shelf.stale.take();
        }
        *shelf_of(&mut self.memory) = shelf;
    }
}
