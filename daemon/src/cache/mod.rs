//! Facts by content and answers by graph, shared by every work tree.
//!
//! Everything here can be rebuilt, so any fault of the store is only a miss.

mod store;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use nexus_graph::Content;
use nexus_syntax::{Dialect, Facts};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use self::store::Store;
use crate::lock;

#[derive(Default)]
pub struct Cache {
    live: Mutex<Live>,
    store: Option<Arc<Store>>,
}

/// The facts that some graph holds.
#[derive(Default)]
struct Live {
    facts: FxHashMap<u128, Weak<Facts>>,
    sweep_at: usize,
}

pub fn content_key(bytes: &[u8], dialect: Dialect) -> u128 {
    xxh3_128_with_seed(bytes, dialect.id())
}

impl Cache {
    pub fn in_memory() -> Arc<Self> {
        Arc::default()
    }

    pub fn open(dir: PathBuf) -> Arc<Self> {
        Arc::new(Self { store: Store::open(dir), ..Self::default() })
    }

    pub fn parse(&self, bytes: &[u8], dialect: Dialect) -> Content {
        let hash = content_key(bytes, dialect);
        if let Some(facts) = lock(&self.live).facts.get(&hash).and_then(Weak::upgrade) {
            return Content::Parsed { hash, facts };
        }
        let facts = self.get(hash).map(Arc::new).unwrap_or_else(|| {
            let facts = Arc::new(nexus_syntax::extract(bytes, dialect));
            self.put(hash, Arc::clone(&facts));
            facts
        });
        let mut live = lock(&self.live);
        if live.facts.len() >= live.sweep_at {
            live.facts.retain(|_, facts| facts.strong_count() > 0);
            live.sweep_at = live.facts.len() * 2 + 1024;
        }
        live.facts.insert(hash, Arc::downgrade(&facts));
        Content::Parsed { hash, facts }
    }

    pub fn get<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        postcard::from_bytes(&self.store.as_ref()?.get(key)?).ok()
    }

    /// Returns at once; the value is encoded and written when the daemon is next quiet.
    pub fn put(&self, key: u128, value: impl Serialize + Send + 'static) {
        if let Some(store) = &self.store {
            store.put(key, Box::new(move || postcard::to_stdvec(&value).ok()));
        }
    }

    /// Waits, though not for long, until what was put is on disk.
    pub fn flush(&self) {
        self.store.iter().for_each(|store| store.flush());
    }
}
