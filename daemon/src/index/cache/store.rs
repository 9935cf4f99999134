//! Opens and writes the database on a thread of its own, so that no question waits for a write.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use super::Chunk;
use super::database::{Chunks, Database, Key, break_seal};
use crate::common::lock;

/// Writes wait for a pause this long, so that they do not compete with questions, but not for ever.
const QUIET: Duration = Duration::from_millis(750);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

type Batch = BTreeMap<Key, Chunks>;

enum Order {
    Put(Key, Chunks),
    Flush(Sender<()>),
}

pub(super) struct Store {
    dir: PathBuf,
    readable: Mutex<Option<Arc<sled::Db>>>,
    opened: Once,
    orders: Sender<Order>,
}

impl Store {
    pub fn open(dir: PathBuf) -> Option<Arc<Self>> {
        let (orders, inbox) = mpsc::channel();
        let store = Arc::new(Self { dir, readable: Mutex::default(), opened: Once::new(), orders });
        let writer = Arc::clone(&store);
        std::thread::Builder::new().name("cache".into()).spawn(move || writer.write_forever(&inbox)).ok()?;
        Some(store)
    }

    pub fn chunks(&self, key: Key) -> impl Iterator<Item = Chunk> {
        self.opened.wait_force();
        let db = lock(&self.readable).clone();
        (0..).map_while(move |number| {
            let found = guarded(|| db.as_ref().map_or(Ok(None), |db| db.get(key.of_chunk(number))));
            found.inspect_err(|_| self.condemn()).ok()?
        })
    }

    pub fn put(&self, key: Key, chunks: Chunks) {
        let _ = self.orders.send(Order::Put(key, chunks));
    }

    pub fn flush(&self) {
        let (done, finished) = mpsc::channel();
        let _ = self.orders.send(Order::Flush(done));
        let _ = finished.recv_timeout(FLUSH_PATIENCE);
    }

    /// Nobody reads the database again, and the next write starts a new one.
    fn condemn(&self) {
        *lock(&self.readable) = None;
        break_seal(&self.dir);
    }

    fn write_forever(&self, inbox: &Receiver<Order>) {
        let (mut database, mut has_complained) = (None, false);
        self.opened.call_once(|| {
            database = guarded(|| Database::reopen(&self.dir)).ok().flatten();
            *lock(&self.readable) = database.as_ref().map(Database::reader);
        });
        while let Some((batch, waiter)) = next_batch(inbox) {
            if !batch.is_empty() {
                let written = guarded(|| Database::write(database.take(), &self.dir, batch));
                if let Err(error) = &written
                    && !has_complained
                {
                    tracing::warn!("cannot write the cache: {error}");
                }
                (has_complained, database) = (written.is_err(), written.ok());
                *lock(&self.readable) = database.as_ref().map(Database::reader);
            }
            waiter.map(|done| done.send(()));
        }
    }
}

/// The latest value for each key, and whoever waits for them.
fn next_batch(inbox: &Receiver<Order>) -> Option<(Batch, Option<Sender<()>>)> {
    let (mut batch, mut order) = (BTreeMap::new(), inbox.recv().ok()?);
    let started = Instant::now();
    loop {
        match order {
            Order::Put(key, chunks) => batch.insert(key, chunks),
            Order::Flush(done) => return Some((batch, Some(done))),
        };
        match LONGEST_WAIT.checked_sub(started.elapsed()).map(|left| inbox.recv_timeout(left.min(QUIET))) {
            Some(Ok(next)) => order = next,
            _ => return Some((batch, None)),
        }
    }
}

/// sled answers some damage with a panic.
fn guarded<T>(work: impl FnOnce() -> sled::Result<T>) -> sled::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(sled::Error::Unsupported("it is damaged".into())))
}
