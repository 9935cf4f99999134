//! The facts that are in memory: those that some graph uses, and those that were in use until recently.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use nexus_syntax::Facts;
use rustc_hash::FxHashMap;

/// The most retired facts that are kept, in units of [`weight`]. It is about 8 MB, or 3,000 typical files.
const MAX_RETIRED_WEIGHT: usize = 200_000;
/// Retired facts are dropped after this time, even if they are below the limit on weight.
const MAX_RETIRED_AGE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct InMemoryFacts {
    facts: FxHashMap<u128, Weak<Facts>>,
    sweep_at: usize,
    retired: VecDeque<(Instant, Arc<Facts>)>,
    retired_weight: usize,
}

fn weight(facts: &Facts) -> usize {
    const EMPTY: usize = 8;
    EMPTY
        + facts.imports.len()
        + facts.bindings.len()
        + facts.declarations.len()
        + facts.exports.len()
        + facts.uses.len()
}

impl InMemoryFacts {
    pub fn get(&self, hash: u128) -> Option<Arc<Facts>> {
        self.facts.get(&hash)?.upgrade()
    }

    pub fn insert(&mut self, hash: u128, facts: &Arc<Facts>) {
        if self.facts.len() >= self.sweep_at {
            self.facts.retain(|_, facts| facts.strong_count() > 0);
            self.sweep_at = self.facts.len() * 2 + 1024;
        }
        self.facts.insert(hash, Arc::downgrade(facts));
    }

    pub fn retire(&mut self, all: impl Iterator<Item = Arc<Facts>>) {
        let now = Instant::now();
        for facts in all {
            self.retired_weight += weight(&facts);
            self.retired.push_back((now, facts));
        }
        self.expire();
    }

    /// Drops the oldest retired facts, until the rest are recent and light enough.
    pub fn expire(&mut self) {
        let now = Instant::now();
        while let Some((_, oldest)) = self
            .retired
            .pop_front_if(|(since, _)| self.retired_weight > MAX_RETIRED_WEIGHT || now - *since > MAX_RETIRED_AGE)
        {
            self.retired_weight -= weight(&oldest);
        }
    }
}
