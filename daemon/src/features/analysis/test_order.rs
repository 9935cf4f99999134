//! Orders the affected tests by whether their text mentions what changed.
//!
//! Imports cannot tell that `z.string().emoji()` exercises `_emoji`, or which of a hundred tests behind one entry point
//! covers a feature. The words in a test can. They decide only the order, never which tests are listed.

use nexus_graph::testing::AffectedTest;
use nexus_graph::{Content, map_batch, paths};
use nexus_syntax::Dialect;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analyzer, RANKED_TESTS};
use crate::index::cache::content_key;

const MAX_NAMES: usize = 32;
const MAX_REMEMBERED: usize = 5_000;

/// These weights were chosen on recorded runs of test suites (see docs/accuracy.md).
const PER_RARE_WORD: f32 = 3.0;
const PER_TITLE_WORD: f32 = 1.0;
const PER_DEPTH: f32 = -0.5;
const FOR_BREADTH: f32 = 0.5;
const DEPTH_IF_UNCONNECTED: u32 = 9;

/// The sorted words of each test, by the hash of its content.
#[derive(Default)]
pub struct TestWords(FxHashMap<u128, Vec<u64>>);

fn hash(word: &[u8]) -> u64 {
    word.iter().fold(0, |hash, byte| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3))
}

/// Returns the sorted hashes of the words in a text. A word in camel case also gives its parts.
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
    /// Sorts tests, most relevant first. `names` holds the changed symbols, each with its file.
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
        let (keys, known): (Vec<_>, _) = (tests.iter().map(key).collect(), &mut self.memo.test_words.0);
        if known.len() > MAX_REMEMBERED.min(self.tree.graph.file_count()) {
            known.clear();
        }
        let (root, unread) =
            (&self.tree.root, tests.iter().zip(&keys).filter(|(_, key)| !known.contains_key(key)).collect());
        let read = |(test, &key): (&AffectedTest, _)| {
            // If the test has changed again since it was indexed, its new words must not be cached under the old hash.
            let (bytes, dialect) = (root.read_source(&test.file).ok()?, Dialect::of(&test.file)?);
            (content_key(&bytes, dialect) == key).then(|| (key, words(&bytes)))
        };
        known.extend(map_batch(unread, read).into_iter().flatten());

        let test_words: Vec<_> = keys.iter().map(|key| known.get(key).map_or(&[][..], Vec::as_slice)).collect();
        let mut scores: Vec<_> = test_words.iter().map(|words| FOR_BREADTH * (words.len() as f32).ln_1p()).collect();
        for word in words(names.join(" ").as_bytes()) {
            let mentioning: Vec<_> = (0..count).filter(|&at| test_words[at].binary_search(&word).is_ok()).collect();
            let rarity = ((count + 1) as f32 / (mentioning.len() as f32 + 0.5)).ln() / (2.0 * (count + 1) as f32).ln();
            for at in mentioning {
                scores[at] += PER_RARE_WORD * rarity;
            }
        }
        let subject = words([&names[..], &files].concat().join(" ").as_bytes());
        let exact: Vec<_> = names.iter().map(|name| words(name.as_bytes())).collect();
        let mut ranks = FxHashMap::default();
        for ((test, score), vocabulary) in tests.iter().zip(scores).zip(test_words) {
            let title = words(paths::short_name(&test.file).as_bytes());
            let score = score
                + PER_TITLE_WORD * title.iter().filter(|word| subject.contains(word)).count() as f32
                + PER_DEPTH * test.symbol_depth.unwrap_or(DEPTH_IF_UNCONNECTED) as f32;
            let names_it = || exact.iter().any(|name| name.iter().all(|word| vocabulary.binary_search(word).is_ok()));
            let tier = match test.symbol_depth {
                Some(0) => 0,
                Some(1) if names_it() => 1,
                _ => 2,
            };
            // Among the tests that name the symbol, the one beside its file comes first.
            ranks.insert(test.file.clone(), (tier, if tier < 2 { test.rank.1 } else { 0 }, (score * -1000.0) as i64));
        }
        tests.sort_by_cached_key(|test| ranks[&test.file]);
    }
}
