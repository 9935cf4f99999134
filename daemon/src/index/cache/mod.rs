//! Caches facts by content for all work trees, and stores values for each work tree on disk.
//!
//! Everything here can be rebuilt, so a failure of the database counts as a cache miss.

mod database;
mod in_memory;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nexus_graph::Content;
use nexus_syntax::{Dialect, Facts};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use self::database::Key;
use self::in_memory::InMemoryFacts;
use self::store::Store;
use crate::common::lock;

pub type Chunk = sled::IVec;

#[derive(Default)]
pub struct Cache {
    in_memory: Mutex<InMemoryFacts>,
    store: Option<Arc<Store>>,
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

    /// Returns the facts with this [`content_key`]. `make` is called only if they are not in memory.
    pub fn content<E>(&self, hash: u128, make: impl FnOnce() -> Result<Facts, E>) -> Result<Content, E> {
        let known = lock(&self.in_memory).get(hash);
        let facts = match known {
            Some(facts) => facts,
            None => {
                let facts = Arc::new(make()?);
                lock(&self.in_memory).insert(hash, &facts);
                facts
            }
        };
        Ok(Content::Parsed { hash, facts })
    }

    /// Returns the facts of some bytes. The parser runs only if neither memory nor `recall` has them.
    pub fn parse(&self, bytes: &[u8], dialect: Dialect, recall: impl FnOnce(u128) -> Option<Facts>) -> Content {
        let hash = content_key(bytes, dialect);
        let make = || Ok(recall(hash).unwrap_or_else(|| nexus_syntax::extract(bytes, dialect)));
        let Ok(content) = self.content::<std::convert::Infallible>(hash, make);
        content
    }

    /// Keeps facts that a graph no longer uses for a while, since a diff or a switch back to a branch may need them.
    pub fn retire(&self, facts: impl Iterator<Item = Arc<Facts>>) {
        lock(&self.in_memory).retire(facts);
    }

    pub fn expire(&self) {
        lock(&self.in_memory).expire();
    }

    pub fn get<T: DeserializeOwned>(&self, root: &Path, name: &str) -> Option<T> {
        postcard::from_bytes(&self.store.as_ref()?.chunks(Key::new(root, name)).next()?).ok()
    }

    pub fn get_chunks(&self, root: &Path, name: &str) -> Vec<Chunk> {
        self.store.iter().flat_map(|store| store.chunks(Key::new(root, name))).collect()
    }

    /// Stores a value under a name. It returns at once, and the value is encoded and written later.
    pub fn put(&self, root: &Path, name: &str, value: impl Serialize + Send + 'static) {
        self.put_chunks(root, name, std::iter::once(value));
    }

    /// Stores a large value in chunks, as [`Self::put`] stores a small one.
    pub fn put_chunks(&self, root: &Path, name: &str, chunks: impl Iterator<Item: Serialize> + Send + 'static) {
        if let Some(store) = &self.store {
            store.put(Key::new(root, name), Box::new(chunks.map_while(|chunk| postcard::to_stdvec(&chunk).ok())));
        }
    }

    /// Waits, for a limited time, until all stored values are on disk.
    pub fn flush(&self) {
        for store in self.store.iter() {
            store.flush();
        }
    }
}
