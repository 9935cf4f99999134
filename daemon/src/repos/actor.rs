//! One task for each work tree, which owns its graph and takes questions in turn.
//!
//! Each step borrows a thread from the runtime. With a thread of its own, every work tree would keep a heap and a
//! stack as large as its worst moment.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nexus_api::Progress;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Instant, timeout_at};

use super::Repos;
use crate::tree::{Counter, Surroundings, WorkTree};
use crate::{Result, lock};

/// Only batches background work: a question never waits for it.
const SETTLE: Duration = Duration::from_millis(40);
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

/// Dropping it stops the task, after the jobs that were sent before.
pub(super) struct Actor {
    sender: UnboundedSender<Message>,
    counter: Arc<Counter>,
}

impl Actor {
    /// The `first` job begins at once, even if the caller goes on to block the runtime.
    pub fn start(repos: &Arc<Repos>, root: PathBuf, first: Job) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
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
        let life = Box::new(Life { repos: Arc::clone(repos), root, surroundings, tree: None });
        tokio::spawn(live(life.step(|life| life.answer(first)), receiver));
        Self { sender, counter }
    }

    pub fn send(&self, job: Job) {
        // If the task is gone the job is dropped, which its asker sees.
        let _ = self.sender.send(Message::Job(job));
    }

    /// It dies if the system refuses a thread.
    pub fn is_alive(&self) -> bool {
        !self.sender.is_closed()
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

async fn live(mut step: JoinHandle<Box<Life>>, mut receiver: UnboundedReceiver<Message>) -> Option<()> {
    let idle = std::env::var("NEXUS_IDLE_SECONDS").ok().and_then(|it| it.parse::<u64>().ok());
    let idle = idle.map_or(DEFAULT_IDLE, |seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
    let (mut unload_at, mut settled_at) = (Instant::now() + idle, None);
    loop {
        let life = step.await.ok()?;
        step = loop {
            match timeout_at(settled_at.unwrap_or(unload_at), receiver.recv()).await {
                Ok(Some(Message::Job(job))) => {
                    unload_at = Instant::now() + idle;
                    break life.step(|life| life.answer(job));
                }
                Ok(Some(Message::FilesChanged)) => _ = settled_at.get_or_insert_with(|| Instant::now() + SETTLE),
                Ok(Some(Message::Stop) | None) => return life.step(Life::unload).await.ok().map(drop),
                Err(_) if settled_at.take().is_some() => break life.step(Life::absorb_events),
                Err(_) => {
                    life.retire();
                    unload_at = Instant::now() + idle;
                }
            }
        };
    }
}

struct Life {
    repos: Arc<Repos>,
    root: PathBuf,
    surroundings: Surroundings,
    tree: Option<WorkTree>,
}

impl Life {
    /// After a panic the graph may be half edited, so the next question builds a new one.
    fn step(mut self: Box<Self>, work: impl FnOnce(&mut Self) + Send + 'static) -> JoinHandle<Box<Self>> {
        spawn_blocking(move || {
            let work_and_save = AssertUnwindSafe(|| {
                work(&mut self);
                self.tree.iter_mut().for_each(WorkTree::save_if_due);
            });
            if catch_unwind(work_and_save).is_err() {
                self.tree = None;
            }
            self
        })
    }

    fn answer(&mut self, job: Job) {
        (job.work)(self.current_tree().map(|tree| tree.asked_from(job.cwd)));
    }

    fn absorb_events(&mut self) {
        if !self.root.is_dir() {
            return self.retire();
        }
        let tree = self.tree.take().filter(WorkTree::is_same_checkout);
        self.tree = tree.and_then(|mut tree| tree.absorb_events().ok().map(|()| tree));
    }

    fn unload(&mut self) {
        self.tree = None;
        tracing::info!("unloaded {}", self.root.display());
    }

    /// Takes this actor off the list. Jobs that were sent meanwhile come before its `Stop`.
    fn retire(&self) {
        let mut actors = lock(&self.repos.actors);
        if actors.get(&self.root).is_some_and(|actor| Arc::ptr_eq(&actor.counter, &self.surroundings.counter)) {
            actors.remove(&self.root);
        }
    }

    fn current_tree(&mut self) -> Result<&mut WorkTree> {
        let tree = match self.tree.take().filter(WorkTree::is_same_checkout) {
            Some(mut tree) => tree.catch_up().map(|()| tree)?,
            None => WorkTree::load(self.root.clone(), self.surroundings.clone())?,
        };
        Ok(self.tree.insert(tree))
    }
}
