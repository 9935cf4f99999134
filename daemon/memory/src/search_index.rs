//! The search index of the lessons or the concepts, kept up to date with their texts, the graph and git's renames.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::search::{CitedFiles, CitedPaths, Document, Index, Query, Ranking};
use crate::{Memory, Repository, State, Wait};

#[derive(Default)]
pub(super) struct SearchIndex {
    index: Arc<Index>,
    is_loaded: bool,
    /// How many documents have been indexed since the index was last saved to the cache.
    unsaved: usize,
    /// A generation, and the cited paths that were not in the graph at that generation.
    missing: (Option<u64>, Vec<String>),
    cited_paths: CitedPaths,
    /// The generation, and the version of the renames, for which `cited_paths` was computed.
    pub located_at: Option<(u64, u64)>,
    stale: OnceCell<Vec<usize>>,
}

/// The best documents, each with the reason that it matched, and the total number of matches.
pub(super) type Found = (Vec<(usize, String)>, usize);

impl SearchIndex {
    /// Indexes the documents that are neither in this index nor in its copy in the cache.
    pub fn update(&mut self, repo: &dyn Repository, name: &str, hashes: &[u64], read: impl Fn(usize) -> Document) {
        let key = format!("index of {name}");
        if !hashes.is_empty() && !std::mem::replace(&mut self.is_loaded, true) {
            self.index = repo.load_index(&key).unwrap_or_default();
        }
        self.unsaved += Arc::make_mut(&mut self.index).update(hashes, read);
        // The index is saved only now and then. An older copy saves most of the work, and large writes fill the cache.
        if self.unsaved > hashes.len() / 20 {
            self.unsaved = 0;
            repo.save_index(&key, Arc::clone(&self.index));
        }
        (self.missing.0, self.located_at) = (None, None);
    }

    pub fn search(&self, repo: &dyn Repository, query: &Query, limit: usize) -> Found {
        let mut ranking = Ranking::new(&self.index, &self.cited_paths, repo.graph());
        let (hits, total) = ranking.best(query, limit);
        (ranking.explain(&hits), total)
    }

    pub fn cited_files(&self, repo: &dyn Repository, document: usize) -> CitedFiles {
        self.cited_paths.cited_files(&self.index, document, repo)
    }

    /// Returns the documents that cite something that is gone, in their order.
    pub fn stale(&self, repo: &dyn Repository) -> &[usize] {
        let is_stale = |document: &usize| self.cited_files(repo, *document).stale_reason.is_some();
        self.stale.get_or_init(|| (0..self.index.count()).filter(is_stale).collect())
    }

    /// Returns a warning if git's history is still being read, and a missing path may turn out to have been renamed.
    pub fn history_warning(&self, repo: &dyn Repository) -> Option<String> {
        let is_unexplained = |path: &String| !repo.renames().removals.contains_key(path.as_str());
        (repo.renames().is_reading && self.missing.1.iter().any(is_unexplained))
            .then(|| "git's history is still being read, so old renames may not be followed yet".into())
    }
}

impl Memory<'_> {
    /// Finds the present location of each path that the documents of a search index cite.
    pub(super) fn locate_citations(&mut self, index_of: fn(&mut State) -> &mut SearchIndex, wait: Wait) {
        let mut search_index = std::mem::take(index_of(self.state));
        if search_index.missing.0 != Some(self.repo.generation()) {
            search_index.missing =
                (Some(self.repo.generation()), CitedPaths::missing(&search_index.index, self.repo.graph()));
        }
        let missing = &search_index.missing.1;
        if !missing.is_empty() {
            self.repo.follow_renames(missing, wait);
        }
        let now = Some((self.repo.generation(), self.repo.renames().version));
        if search_index.located_at != now {
            (search_index.cited_paths, search_index.located_at) =
                (CitedPaths::find(&search_index.index, missing, &*self.repo), now);
            search_index.stale.take();
        }
        *index_of(self.state) = search_index;
    }
}
