//! One thread for each work tree, which owns its graph and takes questions in turn.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use nexus_api::{Problem, Progress};

use super::Repos;
use crate::tree::{Counter, Surroundings, WorkTree};
use crate::{Result, lock};

/// Only batches background work: a question never waits for it.
const SETTLE: Duration = Duration::from_millis(40);
const REST_AFTER: Duration = Duration::from_secs(1);
const DEFAULT_IDLE: Duration = Duration::from_secs(60 * 60);

type Work = Box<dyn FnOnce(Result<&mut WorkTree>) + Send>;

pub(super) struct Job {
    /// The asker's folder, from the root.
    pub cwd: String,
    pub work: Work,
}

enum Message {
    Job(Job),
    FilesChanged,
    Stop,
}

/// Dropping it stops the thread, after the jobs that were sent before.
pub(super) struct Actor {
    sender: Sender<Message>,
    counter: Arc<Counter>,
}

impl Actor {
    pub fn start(repos: &Arc<Repos>, root: PathBuf) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let (counter, waker, stirs) = (Arc::new(Counter::default()), sender.clone(), repos.stirs.clone());
        let surroundings = Surroundings {
            cache: Arc::clone(&repos.cache),
            logs: Arc::clone(&repos.logs),
            markers: repos.markers.clone(),
            counter: Arc::clone(&counter),
            on_change: Arc::new(move || {
                let _ = waker.send(Message::FilesChanged);
                let _ = stirs.send(());
            }),
        };
        let repos = Arc::clone(repos);
        let live = move || Life { repos, root, surroundings, receiver, tree: None }.run();
        let thread = std::thread::Builder::new().name("tree".into()).stack_size(nexus_syntax::PREFERRED_STACK_BYTES);
        thread.spawn(live).map_err(|error| Problem::failure("no-threads", error))?;
        Ok(Self { sender, counter })
    }

    pub fn send(&self, job: Job) {
        // If the thread is gone the job is dropped, which its asker sees.
        let _ = self.sender.send(Message::Job(job));
    }

    pub fn progress(&self) -> Option<Progress> {
        self.counter.read()
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let _ = self.sender.send(Message::Stop);
    }
}

struct Life {
    repos: Arc<Repos>,
    root: PathBuf,
    surroundings: Surroundings,
    receiver: Receiver<Message>,
    tree: Option<WorkTree>,
}

impl Life {
    fn run(mut self) {
        let idle = std::env::var("NEXUS_IDLE_SECONDS")
            .ok()
            .and_then(|it| it.parse().ok())
            .map_or(DEFAULT_IDLE, Duration::from_secs);
        let (mut unload_at, mut settled_at) = (Instant::now() + idle, None);
        loop {
            match self.next_message(settled_at.unwrap_or(unload_at)) {
                Ok(Message::Job(job)) => {
                    self.guarded(|life| (job.work)(life.current_tree().map(|tree| tree.asked_from(job.cwd))));
                    (unload_at, settled_at) = (Instant::now() + idle, settled_at.filter(|_| self.tree.is_some()));
                }
                Ok(Message::FilesChanged) => _ = settled_at.get_or_insert_with(|| Instant::now() + SETTLE),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) if Instant::now() < unload_at && self.root.is_dir() => {
                    settled_at = None;
                    self.guarded(|life| {
                        let tree = life.tree.take().filter(WorkTree::is_same_checkout);
                        life.tree = tree.and_then(|mut tree| tree.absorb_events().ok().map(|()| tree))
                    });
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.retire();
                    (unload_at, settled_at) = (Instant::now() + idle, None);
                }
            }
        }
        self.tree = None;
        self.rest();
        tracing::info!("unloaded {}", self.root.display());
    }

    fn next_message(&self, deadline: Instant) -> Result<Message, RecvTimeoutError> {
        let left = || deadline.saturating_duration_since(Instant::now());
        if left() > REST_AFTER {
            match self.receiver.recv_timeout(REST_AFTER) {
                Err(RecvTimeoutError::Timeout) => self.rest(),
                received => return received,
            }
        }
        self.receiver.recv_timeout(left())
    }

    /// Gives back the thread's free memory, of which the allocator would keep megabytes.
    fn rest(&self) {
        self.repos.cache.retire(std::iter::empty());
        mimalloc::collect(true);
    }

    /// Takes this actor off the list. Jobs that were sent meanwhile come before its `Stop`.
    fn retire(&self) {
        let mut actors = lock(&self.repos.actors);
        if actors.get(&self.root).is_some_and(|actor| Arc::ptr_eq(&actor.counter, &self.surroundings.counter)) {
            actors.remove(&self.root);
        }
    }

    /// After a panic the graph may be half edited, so the next question builds a new one.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            self.tree = None;
        }
        self.tree.iter_mut().for_each(WorkTree::save_if_due);
    }

    fn current_tree(&mut self) -> Result<&mut WorkTree> {
        let tree = match self.tree.take().filter(WorkTree::is_same_checkout) {
            Some(mut tree) => tree.catch_up().map(|()| tree)?,
            None => WorkTree::load(self.root.clone(), self.surroundings.clone())?,
        };
        Ok(self.tree.insert(tree))
    }
}
