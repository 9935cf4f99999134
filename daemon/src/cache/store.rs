//! The one sled database, opened and written by a thread of its own.
//!
//! It is thrown away when another build wrote it, when it outgrows its cap, and when a process
//! died while changing it: sled is not trusted to recover, since a bad open can abort.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Once, RwLock};
use std::time::Duration;

use nexus_api::{Home, VERSION};

const MAX_DISK_BYTES: u64 = 512 << 20;
const PAGE_CACHE_BYTES: u64 = 4 << 20;
/// Writes wait for a pause this long, so that they do not compete with questions.
const QUIET: Duration = Duration::from_millis(750);
const MAX_BATCH: usize = 100_000;
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

type Encoder = Box<dyn FnOnce() -> Option<Vec<u8>> + Send>;

enum Order {
    Put(u128, Encoder),
    Flush(Sender<()>),
}

pub(super) struct Store {
    dir: PathBuf,
    db: RwLock<Option<sled::Db>>,
    opened: Once,
    orders: Sender<Order>,
}

impl Store {
    pub fn open(dir: PathBuf) -> Option<Arc<Self>> {
        let (orders, inbox) = mpsc::channel();
        let store = Arc::new(Self { dir, db: RwLock::default(), opened: Once::new(), orders });
        let writer = Arc::clone(&store);
        std::thread::Builder::new().name("cache".into()).spawn(move || writer.write_forever(&inbox)).ok()?;
        Some(store)
    }

    pub fn get(&self, key: u128) -> Option<sled::IVec> {
        self.opened.wait_force();
        let db = self.db.try_read().ok()?;
        db.as_ref()?.get(key.to_be_bytes()).inspect_err(|_| _ = fs::remove_file(self.seal())).ok()?
    }

    pub fn put(&self, key: u128, value: Encoder) {
        let _ = self.orders.send(Order::Put(key, value));
    }

    pub fn flush(&self) {
        let (done, finished) = mpsc::channel();
        let _ = self.orders.send(Order::Flush(done));
        let _ = finished.recv_timeout(FLUSH_PATIENCE);
    }

    /// Names the build that wrote the database, and exists only while that is at rest.
    fn seal(&self) -> PathBuf {
        self.dir.join("sealed-by")
    }

    fn write_forever(&self, inbox: &Receiver<Order>) {
        // Facts depend on the extractor, which can change between builds of one version.
        let program = std::env::current_exe().and_then(fs::metadata).ok();
        let build = format!("{VERSION} {:?}", program.map(|it| (it.size(), it.mtime(), it.mtime_nsec())));
        let is_sealed = || fs::read_to_string(self.seal()).is_ok_and(|sealed| sealed == build);
        self.opened.call_once(|| self.reopen(is_sealed(), &build));

        while let Ok(first) = inbox.recv() {
            let mut batch = vec![first];
            while batch.len() < MAX_BATCH && !matches!(batch.last(), Some(Order::Flush(_))) {
                let Ok(next) = inbox.recv_timeout(QUIET) else { break };
                batch.push(next);
            }
            let waiter = batch.pop_if(|order| matches!(order, Order::Flush(_)));
            let is_sound = batch.is_empty() || is_sealed() && self.write(batch, &build).is_ok();
            if !is_sound {
                self.reopen(false, &build);
            }
            if let Some(Order::Flush(done)) = waiter {
                let _ = done.send(());
            }
        }
    }

    fn write(&self, batch: Vec<Order>, build: &str) -> sled::Result<()> {
        let Some(db) = self.db.read().ok().and_then(|db| db.clone()) else { return Ok(()) };
        fs::remove_file(self.seal())?;
        for order in batch {
            if let Order::Put(key, encode) = order
                && let Some(value) = encode()
            {
                db.insert(key.to_be_bytes(), value)?;
            }
        }
        db.flush()?;
        if db.size_on_disk()? > MAX_DISK_BYTES {
            return Err(sled::Error::Unsupported("the cache is full".into()));
        }
        Ok(fs::write(self.seal(), build)?)
    }

    fn reopen(&self, keep: bool, build: &str) {
        let Ok(mut db) = self.db.write() else { return };
        *db = None;
        let path = self.dir.join("sled");
        let open = |keep: bool| {
            Home::create_private(&self.dir)?;
            let _ = fs::remove_file(self.seal());
            if !keep && path.exists() {
                tracing::info!("starting a new cache");
                fs::remove_dir_all(&path)?;
            }
            let config = sled::Config::new().path(&path).cache_capacity(PAGE_CACHE_BYTES).flush_every_ms(None);
            let opened = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| config.open()));
            let opened = opened.unwrap_or_else(|_| Err(sled::Error::Unsupported("the cache is damaged".into())))?;
            fs::write(self.seal(), build)?;
            sled::Result::Ok(opened)
        };
        *db = open(keep)
            .or_else(|_| open(false))
            .inspect_err(|error| tracing::warn!("working without a cache: {error}"))
            .ok();
    }
}
