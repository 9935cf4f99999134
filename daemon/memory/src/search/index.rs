//! An inverted index, which lists the documents that use each term and those that cite each path.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Citation, terms};

/// The searchable parts of one lesson or concept.
pub struct Document {
    pub text: String,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Summary {
    hash: u64,
    pub length: u32,
    pub citations: Vec<Citation>,
}

/// The index of some documents, which are identified by their positions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Index {
    pub(super) documents: Vec<Summary>,
    pub(super) total_length: u64,
    /// For each term, the documents that have it and how often they do.
    pub(super) postings: FxHashMap<Box<str>, Vec<(u32, u16)>>,
    pub(super) citers: FxHashMap<Box<str>, Vec<u32>>,
}

impl Index {
    /// Updates the index to the documents that have these hashes, and returns how many it had to read.
    ///
    /// A document that is already indexed is not read again, even if its position has changed.
    pub fn update(&mut self, hashes: &[u64], read: impl Fn(usize) -> Document) -> usize {
        let is_appended = hashes.len() >= self.documents.len()
            && self.documents.iter().zip(hashes).all(|(document, hash)| document.hash == *hash);
        let mut known: Vec<_> = std::mem::take(&mut self.documents).into_iter().map(Some).collect();
        if !is_appended {
            known = self.renumber(known, hashes);
        }
        known.resize(hashes.len(), None);
        let unseen = known.iter().filter(|summary| summary.is_none()).count();
        for (at, summary) in known.into_iter().enumerate() {
            let summary = summary.unwrap_or_else(|| self.add(at as u32, hashes[at], read(at)));
            self.documents.push(summary);
        }
        self.total_length = self.documents.iter().map(|document| u64::from(document.length)).sum();
        unseen
    }

    pub fn count(&self) -> usize {
        self.documents.len()
    }

    /// Moves the indexed documents to their new positions, and forgets those that are gone.
    fn renumber(&mut self, old: Vec<Option<Summary>>, hashes: &[u64]) -> Vec<Option<Summary>> {
        let mut free: FxHashMap<_, _> = hashes.iter().copied().zip(0u32..).collect();
        let mut known = vec![None; hashes.len()];
        let settle = |summary: Summary| {
            let at = free.remove(&summary.hash)?;
            known[at as usize] = Some(summary);
            Some(at)
        };
        let moved: Vec<_> = old.into_iter().flatten().map(settle).collect();
        let follow = |document: &mut u32| moved[*document as usize].map(|at| *document = at).is_some();
        for list in self.postings.values_mut() {
            list.retain_mut(|(document, _)| follow(document));
        }
        for list in self.citers.values_mut() {
            list.retain_mut(follow);
        }
        self.postings.retain(|_, list| !list.is_empty());
        self.citers.retain(|_, list| !list.is_empty());
        known
    }

    fn add(&mut self, at: u32, hash: u64, Document { text, mut citations }: Document) -> Summary {
        let mut length = 0;
        terms(&text, |term, _| {
            length += 1;
            match self.postings.get_mut(term) {
                Some(list) => match list.last_mut() {
                    Some((last, count)) if *last == at => *count = count.saturating_add(1),
                    _ => list.push((at, 1)),
                },
                None => _ = self.postings.insert(term.into(), vec![(at, 1)]),
            }
        });
        citations.sort_by(|a, b| (&a.path, &a.symbol, b.is_certain).cmp(&(&b.path, &b.symbol, a.is_certain)));
        citations.dedup_by(|a, b| a.path == b.path && a.symbol == b.symbol);
        for same_path in citations.chunk_by(|a, b| a.path == b.path) {
            self.citers.entry(same_path[0].path.as_str().into()).or_default().push(at);
        }
        Summary { hash, length, citations }
    }

    pub(super) fn citers(&self, path: &str) -> &[u32] {
        self.citers.get(path).map_or(&[], Vec::as_slice)
    }
}
