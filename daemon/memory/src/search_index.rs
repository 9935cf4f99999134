//! An index of lessons or concepts, kept level with the texts, the graph and git's renames.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::search::{Document, Index, Places, Query, Ranking, Standing};
use crate::{Memory, Patience, Repository, State};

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

impl Shelf {
    /// Indexes the documents that neither this shelf nor its copy in the cache has seen.
    pub fn stock(&mut self, repo: &dyn Repository, name: &str, hashes: &[u64], read: impl Fn(usize) -> Document) {
        let key = format!("index of {name}");
        if !hashes.is_empty() && !std::mem::replace(&mut self.is_loaded, true) {
            self.index = repo.load_index(&key).unwrap_or_default();
        }
        self.unsaved += Arc::make_mut(&mut self.index).update(hashes, read);
        // An older copy is still most of the work, and rewriting a large one at each addition would fill the cache.
        if self.unsaved > hashes.len() / 20 {
            self.unsaved = 0;
            repo.save_index(&key, Arc::clone(&self.index));
        }
        (self.missing.0, self.placed_at) = (None, None);
    }

    pub fn search(&self, repo: &dyn Repository, query: &Query, limit: usize) -> Found {
        let mut ranking = Ranking::new(&self.index, &self.places, repo.graph());
        let (hits, total) = ranking.best(query, limit);
        (ranking.explain(&hits), total)
    }

    pub fn standing(&self, repo: &dyn Repository, document: usize) -> Standing {
        self.places.standing(&self.index, document, repo)
    }

    /// The documents that cite something that is gone, in their order.
    pub fn stale(&self, repo: &dyn Repository) -> &[usize] {
        let is_stale = |document: &usize| self.standing(repo, *document).stale_reason.is_some();
        self.stale.get_or_init(|| (0..self.index.count()).filter(is_stale).collect())
    }

    /// Says so if a path that is missing may yet turn out to have been renamed.
    pub fn doubt(&self, repo: &dyn Repository) -> Option<String> {
        let is_unexplained = |path: &String| !repo.renames().departures.contains_key(path.as_str());
        (repo.renames().is_reading && self.missing.1.iter().any(is_unexplained))
            .then(|| "git's history is still being read, so old renames may not be followed yet".into())
    }
}

impl Memory<'_> {
    /// Finds where the paths that a shelf's documents cite are now.
    pub(super) fn place(&mut self, shelf_of: fn(&mut State) -> &mut Shelf, patience: Patience) {
        let mut shelf = std::mem::take(shelf_of(self.state));
        if shelf.missing.0 != Some(self.repo.generation()) {
            shelf.missing = (Some(self.repo.generation()), Places::missing(&shelf.index, self.repo.graph()));
        }
        let missing = &shelf.missing.1;
        if !missing.is_empty() {
            self.repo.follow_renames(missing, patience);
        }
        let now = Some((self.repo.generation(), self.repo.renames().version));
        if shelf.placed_at != now {
            (shelf.places, shelf.placed_at) = (Places::find(&shelf.index, missing, &*self.repo), now);
            shelf.stale.take();
        }
        *shelf_of(self.state) = shelf;
    }
}
