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

/// Writes wait for a pause of this length, so that they do not compete with questions. `LONGEST_WAIT` limits the delay.
const QUIET_PERIOD: Duration = Duration::from_millis(750);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

type Batch = BTreeMap<Key, Chunks>;

enum Command {
    Put(Key, Chunks),
    Flush(Sender<()>),
}

pub(super) struct Store {
    dir: PathBuf,
    readable: Mutex<Option<Arc<sled::Db>>>,
    opened: Once,
    commands: Sender<Command>,
}

impl Store {
    pub fn open(dir: PathBuf) -> Option<Arc<Self>> {
        let (commands, inbox) = mpsc::channel();
        let store = Arc::new(Self { dir, readable: Mutex::default(), opened: Once::new(), commands });
        let writer = Arc::clone(&store);
        std::thread::Builder::new().name("cache".into()).spawn(move || writer.write_forever(&inbox)).ok()?;
        Some(store)
    }

    pub fn chunks(&self, key: Key) -> impl Iterator<Item = Chunk> {
        self.opened.wait_force();
        let db = lock(&self.readable).clone();
        (0..).map_while(move |number| {
            let found = catching_panics(|| db.as_ref().map_or(Ok(None), |db| db.get(key.of_chunk(number))));
            found.inspect_err(|_| self.discard()).ok()?
        })
    }

    pub fn put(&self, key: Key, chunks: Chunks) {
        let _ = self.commands.send(Command::Put(key, chunks));
    }

    pub fn flush(&self) {
        let (done, finished) = mpsc::channel();
        let _ = self.commands.send(Command::Flush(done));
        let _ = finished.recv_timeout(FLUSH_TIMEOUT);
    }

    /// Stops all reads of the database, and makes the next write start a new one.
    fn discard(&self) {
        *lock(&self.readable) = None;
        break_seal(&self.dir);
    }

    fn write_forever(&self, inbox: &Receiver<Command>) {
        let (mut database, mut has_warned) = (None, false);
        self.opened.call_once(|| {
            database = catching_panics(|| Database::reopen(&self.dir)).ok().flatten();
            *lock(&self.readable) = database.as_ref().map(Database::reader);
        });
        while let Some((batch, waiter)) = next_batch(inbox) {
            if !batch.is_empty() {
                let written = catching_panics(|| Database::write(database.take(), &self.dir, batch));
                if let Err(error) = &written
                    && !has_warned
                {
                    tracing::warn!("cannot write the cache: {error}");
                }
                (has_warned, database) = (written.is_err(), written.ok());
                *lock(&self.readable) = database.as_ref().map(Database::reader);
            }
            waiter.map(|done| done.send(()));
        }
    }
}

/// Waits for the next batch. Returns the latest value for each key, and the sender of a flush if one ended the batch.
fn next_batch(inbox: &Receiver<Command>) -> Option<(Batch, Option<Sender<()>>)> {
    let (mut batch, mut command) = (BTreeMap::new(), inbox.recv().ok()?);
    let started = Instant::now();
    loop {
        match command {
            Command::Put(key, chunks) => batch.insert(key, chunks),
            Command::Flush(done) => return Some((batch, Some(done))),
        };
        match LONGEST_WAIT.checked_sub(started.elapsed()).map(|left| inbox.recv_timeout(left.min(QUIET_PERIOD))) {
            Some(Ok(next)) => command = next,
            _ => return Some((batch, None)),
        }
    }
}

/// Turns a panic into an error, because sled panics on some kinds of damage.
fn catching_panics<T>(work: impl FnOnce() -> sled::Result<T>) -> sled::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(sled::Error::Unsupported("it is damaged".into())))
}
