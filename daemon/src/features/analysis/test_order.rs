//! Orders tests by whether they speak of what changed.
//!
//! Imports cannot tell that `z.string().emoji()` exercises `_emoji`, or which of a hundred tests
//! behind one entry point is about a feature. The words in a test can. They never change the set.

use nexus_graph::testing::AffectedTest;
use nexus_graph::{Content, map_batch, paths};
use nexus_syntax::Dialect;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analyzer, RANKED_TESTS};
use crate::index::cache::content_key;

const MAX_NAMES: usize = 32;
const MAX_REMEMBERED: usize = 5_000;

/// Weights, chosen on recorded runs of test suites (docs/accuracy.md).
const PER_RARE_WORD: f32 = 3.0;
const PER_TITLE_WORD: f32 = 1.0;
const PER_DEPTH: f32 = -0.5;
const FOR_BREADTH: f32 = 0.5;
const DEPTH_IF_UNCONNECTED: u32 = 9;

/// The sorted words of each test, by the hash of its content.
#[derive(Default)]
pub struct Vocabularies(FxHashMap<u128, Vec<u64>>);

fn hash(word: &[u8]) -> u64 {
    word.iter().fold(0, |hash, byte| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3))
}

/// Each run of letters, and its parts if it is in camel case.
fn words(text: &[u8]) -> Vec<u64> {
    let mut found = FxHashSet::default();
    for run in text.split(|byte| !byte.is_ascii_alphabetic()).filter(|run| run.len() > 2) {
        if found.insert(hash(run)) {
            let parts = run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
            found.extend(parts.filter(|part| part.len() > 2).map(hash));
        }
    }
    let mut words: Vec<_> = found.into_iter().collect();
    words.sort_unstable();
    words
}

impl Analyzer<'_> {
    /// `names` are the changed symbols, each with its file.
    pub fn order_by_words<'n>(&mut self, tests: &mut [AffectedTest], names: impl Iterator<Item = (&'n str, &'n str)>) {
        let (files, names): (Vec<_>, Vec<_>) =
            names.take(MAX_NAMES).map(|(file, name)| (paths::short_name(file), name)).unzip();
        let count = tests.len().min(RANKED_TESTS);
        if names.is_empty() || count < 2 {
            return;
        }
        let tests = &mut tests[..count];
        let key = |test: &AffectedTest| match self.tree.graph.content_at(&test.file) {
            Some(Content::Parsed { hash, .. }) => hash,
            _ => 0,
        };
        let (keys, known): (Vec<_>, _) = (tests.iter().map(key).collect(), &mut self.memo.vocabularies.0);
        if known.len() > MAX_REMEMBERED.min(self.tree.graph.file_count()) {
            known.clear();
        }
        let (root, unread) =
            (&self.tree.root, tests.iter().zip(&keys).filter(|(_, key)| !known.contains_key(key)).collect());
        let read = |(test, &key): (&AffectedTest, _)| {
            // A test that has changed again meanwhile must not lend its words to the former content.
            let (bytes, dialect) = (root.read_source(&test.file).ok()?, Dialect::of(&test.file)?);
            (content_key(&bytes, dialect) == key).then(|| (key, words(&bytes)))
        };
        known.extend(map_batch(unread, read).into_iter().flatten());

        let vocabularies: Vec<_> = keys.iter().map(|key| known.get(key).map_or(&[][..], Vec::as_slice)).collect();
        let mut scores: Vec<_> = vocabularies.iter().map(|words| FOR_BREADTH * (words.len() as f32).ln_1p()).collect();
        for word in words(names.join(" ").as_bytes()) {
            let speakers: Vec<_> = (0..count).filter(|&at| vocabularies[at].binary_search(&word).is_ok()).collect();
            let rarity = ((count + 1) as f32 / (speakers.len() as f32 + 0.5)).ln() / (2.0 * (count + 1) as f32).ln();
            speakers.into_iter().for_each(|at| scores[at] += PER_RARE_WORD * rarity);
        }
        let subject = words([&names[..], &files].concat().join(" ").as_bytes());
        let exact: Vec<_> = names.iter().map(|name| words(name.as_bytes())).collect();
        let mut ranks = FxHashMap::default();
        for ((test, score), spoken) in tests.iter().zip(scores).zip(vocabularies) {
            let title = words(paths::short_name(&test.file).as_bytes());
            let score = score
                + PER_TITLE_WORD * title.iter().filter(|word| subject.contains(word)).count() as f32
                + PER_DEPTH * test.symbol_depth.unwrap_or(DEPTH_IF_UNCONNECTED) as f32;
            let names_it = || exact.iter().any(|name| name.iter().all(|word| spoken.binary_search(word).is_ok()));
            let tier = match test.symbol_depth {
                Some(0) => 0,
                Some(1) if names_it() => 1,
                _ => 2,
            };
            // Among tests that name it, the one beside the file comes first.
            ranks.insert(test.file.clone(), (tier, if tier < 2 { test.rank.1 } else { 0 }, (score * -1000.0) as i64));
        }
        tests.sort_by_cached_key(|test| ranks[&test.file]);
    }
}
