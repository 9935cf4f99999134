//! The sled database, and the seal file that says it can be trusted.
//!
//! The seal exists only while no write is under way. A database without one is discarded, because sled can abort the
//! process when it opens a damaged one. sled seldom frees space, so once most of a database is waste, the live entries
//! are copied to a new one.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use nexus_api::VERSION;
use nexus_state::Home;
use serde::{Deserialize, Serialize};

const MAX_DISK_BYTES: u64 = 512 << 20;
/// The database is compacted once it is larger than this plus `MAX_INFLATION` times its live data.
const SLACK_BYTES: u64 = 4 << 20;
const MAX_INFLATION: u64 = 4;
const PAGE_CACHE_BYTES: u64 = 4 << 20;
const FOLDER_PREFIX: &str = "sled";
const SEAL: &str = "sealed-by";

pub(super) type Chunks = Box<dyn Iterator<Item = Vec<u8>> + Send>;

/// The key of a value, which consists of a work tree's root and a name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(Vec<u8>);

impl Key {
    pub fn new(root: &Path, name: &str) -> Self {
        Self([root.as_os_str().as_bytes(), b"\0", name.as_bytes(), b"\0"].concat())
    }

    pub fn of_chunk(&self, number: u32) -> Vec<u8> {
        [&self.0[..], &number.to_be_bytes()].concat()
    }
}

fn root_in(key: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(key.split(|&byte| byte == 0).next().unwrap_or(key)))
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Seal {
    build: String,
    folder: PathBuf,
    live_bytes: u64,
}

/// Identifies this build. Cached facts depend on the extractor, which can change between builds of one version.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{VERSION} {:?}", program.map(|metadata| (metadata.size(), metadata.mtime(), metadata.mtime_nsec())))
});

/// Removes the seal, and returns whether there was one.
pub(super) fn break_seal(dir: &Path) -> bool {
    fs::remove_file(dir.join(SEAL)).is_ok()
}

pub(super) struct Database {
    db: Arc<sled::Db>,
    seal: Seal,
}

impl Database {
    /// Opens the database that this build left sealed, if there is one.
    pub fn reopen(dir: &Path) -> sled::Result<Option<Self>> {
        let seal = fs::read(dir.join(SEAL)).ok().and_then(|bytes| serde_json::from_slice::<Seal>(&bytes).ok());
        LazyLock::force(&BUILD);
        match seal.filter(|seal| seal.build == *BUILD && break_seal(dir)) {
            Some(seal) => Self::open(dir, seal)?.sealed(dir).map(Some),
            None => Ok(None),
        }
    }

    pub fn reader(&self) -> Arc<sled::Db> {
        Arc::clone(&self.db)
    }

    /// Writes a batch to `known` if that is still sealed, and otherwise to a new database.
    pub fn write(known: Option<Self>, dir: &Path, batch: BTreeMap<Key, Chunks>) -> sled::Result<Self> {
        let mut this = match known.filter(|_| break_seal(dir)) {
            Some(known) => known,
            None => Self::create(dir, None)?,
        };
        for (key, mut chunks) in batch {
            // The loop continues past the last chunk, to remove the remaining chunks of a longer earlier value.
            for number in 0.. {
                if !this.set(&key.of_chunk(number), chunks.next().map(Into::into))? {
                    break;
                }
            }
        }
        this.db.flush()?;
        if this.db.size_on_disk()? > MAX_DISK_BYTES.min(SLACK_BYTES + MAX_INFLATION * this.seal.live_bytes) {
            this = this.compacted(dir)?;
        }
        this.sealed(dir)
    }

    /// Sets or removes a value, and returns whether the key had or now has one.
    fn set(&mut self, key: &[u8], value: Option<sled::IVec>) -> sled::Result<bool> {
        let size = |value: &Option<sled::IVec>| value.as_ref().map_or(0, |bytes| (key.len() + bytes.len()) as u64);
        let added = size(&value);
        let removed = size(&match value {
            Some(value) => self.db.insert(key, value)?,
            None => self.db.remove(key)?,
        });
        self.seal.live_bytes = (self.seal.live_bytes + added).saturating_sub(removed);
        Ok(added + removed > 0)
    }

    /// Copies the live entries to a new database. It skips deleted work trees, and stops before the copy is too large.
    fn compacted(self, dir: &Path) -> sled::Result<Self> {
        let mut fresh = Self::create(dir, Some(&self.seal.folder))?;
        for entry in self.db.iter() {
            let (key, value) = entry?;
            if fresh.seal.live_bytes < MAX_DISK_BYTES / MAX_INFLATION && root_in(&key).is_dir() {
                fresh.set(&key, Some(value))?;
            }
        }
        fresh.db.flush()?;
        fs::remove_dir_all(dir.join(&self.seal.folder))?;
        Ok(fresh)
    }

    /// Creates an empty database, and removes every earlier one except `kept`.
    fn create(dir: &Path, kept: Option<&Path>) -> sled::Result<Self> {
        Home::create_private(dir)?;
        break_seal(dir);
        for name in fs::read_dir(dir)?.flatten().map(|entry| entry.file_name()) {
            if name.as_bytes().starts_with(FOLDER_PREFIX.as_bytes()) && kept != Some(Path::new(&name)) {
                fs::remove_dir_all(dir.join(name))?;
            }
        }
        let folder = format!("{FOLDER_PREFIX}-{}", jiff::Timestamp::now().as_microsecond()).into();
        Self::open(dir, Seal { build: BUILD.clone(), folder, live_bytes: 0 })
    }

    fn open(dir: &Path, seal: Seal) -> sled::Result<Self> {
        let config = sled::Config::new().path(dir.join(&seal.folder)).cache_capacity(PAGE_CACHE_BYTES);
        Ok(Self { db: Arc::new(config.flush_every_ms(None).open()?), seal })
    }

    fn sealed(self, dir: &Path) -> sled::Result<Self> {
        fs::write(dir.join(SEAL), serde_json::to_vec(&self.seal).map_err(std::io::Error::from)?)?;
        Ok(self)
    }
}
