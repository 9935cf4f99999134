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

use super::{Project, Repos};
use crate::common::{Result, lock};
use crate::index::{Counter, Surroundings, WorkTree};

/// Only batches background work: a question never waits for it.
const SETTLE: Duration = Duration::from_millis(40);
const DEFAULT_IDLE: Duration = Duration::from_secs(60 * 60);

type Work = Box<dyn FnOnce(Result<&mut Project>) + Send>;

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

            markers: repos.markers.clone(),
            counter: Arc::clone(&counter),
            on_change: Arc::new(move || {
                let _ = waker.send(Message::FilesChanged);
                let _ = stirs.send(());
            }),
        };
        let life = Box::new(Life { repos: Arc::clone(repos), root, surroundings, project: None });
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
    project: Option<Project>,
}

impl Life {
    /// After a panic the graph may be half edited, so the next question builds a new one.
    fn step(mut self: Box<Self>, work: impl FnOnce(&mut Self) + Send + 'static) -> JoinHandle<Box<Self>> {
        spawn_blocking(move || {
            let work_and_save = AssertUnwindSafe(|| {
                work(&mut self);
                if let Some(project) = &mut self.project {
                    project.tree.save_if_due();
                }
            });
            if catch_unwind(work_and_save).is_err() {
                self.project = None;
            }
            self
        })
    }

    fn answer(&mut self, job: Job) {
        let mut project = self.current_project();
        if let Ok(project) = &mut project {
            project.tree.cwd = job.cwd;
        }
        (job.work)(project);
    }

    fn absorb_events(&mut self) {
        if !self.root.is_dir() {
            return self.retire();
        }
        if let Some(mut project) = self.take_same_checkout()
            && project.tree.absorb_events().is_ok()
        {
            self.project = Some(project);
        }
    }

    fn unload(&mut self) {
        self.project = None;
        tracing::info!("unloaded {}", self.root.display());
    }

    /// Takes this actor off the list. Jobs that were sent meanwhile come before its `Stop`.
    fn retire(&self) {
        let mut actors = lock(&self.repos.actors);
        if actors.get(&self.root).is_some_and(|actor| Arc::ptr_eq(&actor.counter, &self.surroundings.counter)) {
            actors.remove(&self.root);
        }
    }

    fn take_same_checkout(&mut self) -> Option<Project> {
        self.project.take().filter(|project| project.tree.is_same_checkout())
    }

    fn current_project(&mut self) -> Result<&mut Project> {
        let project = match self.take_same_checkout() {
            Some(mut project) => project.catch_up().map(|()| project)?,
            None => {
                let tree = WorkTree::load(self.root.clone(), self.surroundings.clone())?;
                Project::new(tree, Arc::clone(&self.repos.logs))
            }
        };
        Ok(self.project.insert(project))
    }
}
