//! Saves a work tree's facts in the cache, so that after a restart unchanged files are neither read nor parsed.

use std::sync::Arc;

use nexus_files::{Entry, Stamp};
use nexus_graph::{Content, Path};
use nexus_syntax::{Facts, Flaw};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

use super::WorkTree;
use crate::index::cache::{Cache, Chunk};

const NAME: &str = "files";
const FILES_PER_CHUNK: usize = 32;
/// The facts are saved again once one file in this many has changed. Until then the older copy saves most of the work.
const TOLERATED_SHARE: usize = 50;

#[derive(Serialize, Deserialize)]
struct Record<P, F> {
    path: P,
    stamp: Stamp,
    hash: u128,
    facts: F,
}

/// Facts that are encoded as a separate byte string, so that only those that are needed get decoded.
struct Packed(Arc<Facts>);

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&postcard::to_stdvec(&self.0).map_err(serde::ser::Error::custom)?)
    }
}

#[derive(Default)]
pub(super) struct SavedFacts<'c> {
    files: FxHashMap<&'c str, (Stamp, u128)>,
    facts: FxHashMap<u128, &'c [u8]>,
}

impl<'c> SavedFacts<'c> {
    /// Reads the saved facts of the first of `roots` that has any. A new worktree can use those of the main one.
    pub fn fetch<'r>(cache: &Cache, roots: impl Iterator<Item = &'r std::path::Path>) -> Vec<Chunk> {
        roots.map(|root| cache.get_chunks(root, NAME)).find(|chunks| !chunks.is_empty()).unwrap_or_default()
    }

    pub fn open(chunks: &'c [Chunk]) -> Self {
        let mut saved = Self::default();
        saved.files.reserve(chunks.len() * FILES_PER_CHUNK);
        saved.facts.reserve(chunks.len() * FILES_PER_CHUNK);
        let records = chunks.iter().flat_map(|chunk| postcard::from_bytes::<Vec<_>>(chunk).unwrap_or_default());
        for Record { path, stamp, hash, facts } in records {
            saved.files.insert(path, (stamp, hash));
            saved.facts.insert(hash, facts);
        }
        saved
    }

    pub fn facts(&self, hash: u128) -> Option<Facts> {
        postcard::from_bytes(self.facts.get(&hash)?).ok()
    }

    /// Returns the saved content of a file, if its stats prove that it has not changed.
    pub fn unchanged_content(&self, path: &str, stamp: &Stamp, cache: &Cache) -> Option<Content> {
        let &(_, hash) = self.files.get(path).filter(|(saved, _)| saved.proves_unchanged(stamp))?;
        cache.content(hash, || self.facts(hash).ok_or(())).ok()
    }
}

impl WorkTree {
    pub fn save_if_due(&mut self) {
        if self.is_transient || self.unsaved <= self.graph.health().sources / TOLERATED_SHARE {
            return;
        }
        self.unsaved = 0;
        let record = |(path, entry): (&Path, &Entry)| match self.graph.content_at(path)? {
            // An unreadable file is not saved, because it can become readable without getting a new stamp.
            Content::Parsed { hash, facts } if facts.flaw != Some(Flaw::Unreadable) => {
                Some(Record { path: path.clone(), stamp: entry.stamp, hash, facts: Packed(facts) })
            }
            _ => None,
        };
        let mut records = self.disk.entries.iter().filter_map(record).collect::<Vec<_>>().into_iter();
        let next_chunk =
            move || Some(records.by_ref().take(FILES_PER_CHUNK).collect()).filter(|chunk: &Vec<_>| !chunk.is_empty());
        self.cache.put_chunks(&self.root, NAME, std::iter::from_fn(next_chunk));
    }
}
