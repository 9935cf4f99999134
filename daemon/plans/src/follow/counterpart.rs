//! Finds what a declaration became: in its own file, in another, or under another name.

use std::sync::Arc;

use nexus_graph::paths;
use nexus_syntax::Entry;

use super::lines::{self, similarity};
use super::{DISTINCTIVE_BYTES, LaterVersion, Source};

/// A declaration of the same name in another file counts as the same one only if it shares this much of the words.
const NAMESAKE_SIMILARITY: f64 = 0.5;
pub(super) const RENAMED_SIMILARITY: f64 = 0.75;

/// A declaration in the later version.
pub(super) struct Counterpart {
    pub source: Arc<Source>,
    entry: usize,
}

impl Counterpart {
    pub fn entry(&self) -> &Entry {
        &self.source.entries()[self.entry]
    }
}

impl Source {
    /// Whether a declaration is unchanged. If it moved to another file, an added `export` or `pub` is ignored.
    pub(super) fn is_same(&self, entry: &Entry, found: &Counterpart) -> bool {
        let bare = |text: String| pattern!(r"^(?:export|pub(?:\([a-z]+\))?) ").replace(&text, "").into_owned();
        let has_changed_file = found.source.path != self.path && found.entry().name == entry.name;
        found.entry().fingerprint.whole == entry.fingerprint.whole && found.entry().name == entry.name
            || has_changed_file && bare(self.text_of(entry)) == bare(found.source.text_of(found.entry()))
    }

    pub(super) fn counterpart(
        &self,
        entry: &Entry,
        successor: Option<Arc<Source>>,
        later: &impl LaterVersion,
    ) -> Option<Counterpart> {
        let named = |source: Arc<Source>| Some(Counterpart { entry: source.position(&entry.name)?, source });
        let kept = successor.clone().and_then(named);
        // If the file was only paired with the old one by likeness, a changed declaration in it competes with those
        // elsewhere.
        if kept.as_ref().is_some_and(|kept| kept.source.path == self.path || self.is_same(entry, kept)) {
            return kept;
        }
        let text = self.text_of(entry);
        let is_still_used = successor
            .as_ref()
            .is_some_and(|new| new.lines.iter().any(|line| lines::words(line).any(|word| word == entry.name)));
        let is_related = |found: &Counterpart| {
            let shares_another = || {
                self.entries()
                    .iter()
                    .any(|other| other.name != entry.name && found.source.position(&other.name).is_some())
            };
            let is_namesake = paths::name(&found.source.path) == paths::name(&self.path);
            text.len() >= DISTINCTIVE_BYTES
                || text.starts_with("export ")
                || is_still_used
                || is_namesake
                || shares_another()
        };
        let rank = |found: Counterpart| {
            let likeness =
                if self.is_same(entry, &found) { 2.0 } else { similarity(&text, &found.source.text_of(found.entry())) };
            (likeness, similarity(&self.path, &found.source.path), found)
        };
        let best = |ranked: Vec<(f64, f64, Counterpart)>, least: f64| {
            let best = ranked
                .into_iter()
                .filter(|candidate| candidate.0 >= least)
                .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            best.map(|(.., found)| found)
        };
        let namesakes =
            later.declaring(&entry.name).into_iter().filter_map(named).filter(is_related).map(rank).collect();
        let renamed = || {
            let new = successor.filter(|_| text.len() >= DISTINCTIVE_BYTES)?;
            let fresh = (0..new.entries().len()).filter(|&at| self.position(&new.entries()[at].name).is_none());
            best(fresh.map(|entry| rank(Counterpart { source: Arc::clone(&new), entry })).collect(), RENAMED_SIMILARITY)
        };
        match kept {
            Some(kept) => best(namesakes, 2.0).or(Some(kept)),
            None => best(namesakes, NAMESAKE_SIMILARITY).or_else(renamed),
        }
    }
}
