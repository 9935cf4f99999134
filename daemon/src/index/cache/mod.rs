//! Facts by content, shared by every work tree, and what each work tree keeps for later.
//!
//! Everything here can be rebuilt, so any fault of the store is only a miss.

mod database;
mod live;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nexus_graph::Content;
use nexus_syntax::{Dialect, Facts};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use self::database::Key;
use self::live::Live;
use self::store::Store;
use crate::common::lock;

pub type Chunk = sled::IVec;

#[derive(Default)]
pub struct Cache {
    live: Mutex<Live>,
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

    /// `make` is only called if the facts with this [`content_key`] are nowhere in memory.
    pub fn content<E>(&self, hash: u128, make: impl FnOnce() -> Result<Facts, E>) -> Result<Content, E> {
        let known = lock(&self.live).get(hash);
        let facts = match known {
            Some(facts) => facts,
            None => {
                let facts = Arc::new(make()?);
                lock(&self.live).insert(hash, &facts);
                facts
            }
        };
        Ok(Content::Parsed { hash, facts })
    }

    /// `recall` may know the facts by their key, which spares the parser.
    pub fn parse(&self, bytes: &[u8], dialect: Dialect, recall: impl FnOnce(u128) -> Option<Facts>) -> Content {
        let hash = content_key(bytes, dialect);
        let make = || Ok(recall(hash).unwrap_or_else(|| nexus_syntax::extract(bytes, dialect)));
        let Ok(content) = self.content::<std::convert::Infallible>(hash, make);
        content
    }

    /// Keeps facts that a graph lets go of for a while, for the diff and for the way back from a branch.
    pub fn retire(&self, facts: impl Iterator<Item = Arc<Facts>>) {
        lock(&self.live).retire(facts);
    }

    pub fn expire(&self) {
        lock(&self.live).expire();
    }

    pub fn get<T: DeserializeOwned>(&self, root: &Path, name: &str) -> Option<T> {
        postcard::from_bytes(&self.store.as_ref()?.chunks(Key::new(root, name)).next()?).ok()
    }

    pub fn get_chunks(&self, root: &Path, name: &str) -> Vec<Chunk> {
        self.store.iter().flat_map(|store| store.chunks(Key::new(root, name))).collect()
    }

    /// Replaces what has this name. Returns at once: the value is encoded and written later.
    pub fn put(&self, root: &Path, name: &str, value: impl Serialize + Send + 'static) {
        self.put_chunks(root, name, std::iter::once(value));
    }

    /// As [`Self::put`], for a value that is too large to handle whole.
    pub fn put_chunks(&self, root: &Path, name: &str, chunks: impl Iterator<Item: Serialize> + Send + 'static) {
        if let Some(store) = &self.store {
            store.put(Key::new(root, name), Box::new(chunks.map_while(|chunk| postcard::to_stdvec(&chunk).ok())));
        }
    }

    /// Waits, though not for long, until what was put is on disk.
    pub fn flush(&self) {
        self.store.iter().for_each(|store| store.flush());
    }
}
