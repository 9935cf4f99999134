//! Runs one task for each work tree. The task owns the graph and answers questions one at a time.
//!
//! Each step borrows a thread from the runtime. With a thread of its own, every work tree would keep as much heap and
//! stack as it had ever needed.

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
use crate::index::{ProgressCounter, Services, WorkTree};

/// File events are collected for this long before they are applied in the background. A question never waits for it.
const SETTLE: Duration = Duration::from_millis(40);
const DEFAULT_IDLE: Duration = Duration::from_secs(60 * 60);

type Work = Box<dyn FnOnce(Result<&mut Project>) + Send>;

pub(super) struct Job {
    /// The folder that the question was asked in, from the root.
    pub cwd: String,
    pub work: Work,
}

enum Message {
    Job(Job),
    FilesChanged,
    Stop,
}

/// A handle to the task of one work tree. Dropping it stops the task once the jobs that were already sent are done.
pub(super) struct Actor {
    sender: UnboundedSender<Message>,
    counter: Arc<ProgressCounter>,
}

impl Actor {
    /// Starts the task. The `first` job begins at once, even if the caller goes on to block the runtime.
    pub fn start(repos: &Arc<Repos>, root: PathBuf, first: Job) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let (counter, waker, file_changes) =
            (Arc::new(ProgressCounter::default()), sender.clone(), repos.file_changes.clone());
        let services = Services {
            cache: Arc::clone(&repos.cache),

            markers: repos.markers.clone(),
            counter: Arc::clone(&counter),
            on_change: Arc::new(move || {
                let _ = waker.send(Message::FilesChanged);
                let _ = file_changes.send(());
            }),
        };
        let worker = Box::new(Worker { repos: Arc::clone(repos), root, services, project: None });
        tokio::spawn(run_actor(worker.step(|worker| worker.answer(first)), receiver));
        Self { sender, counter }
    }

    pub fn send(&self, job: Job) {
        // If the task has ended, the job is dropped, and its caller gets an error.
        let _ = self.sender.send(Message::Job(job));
    }

    /// Whether the task still runs. It ends early if the system refuses to create a thread.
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

async fn run_actor(mut step: JoinHandle<Box<Worker>>, mut receiver: UnboundedReceiver<Message>) -> Option<()> {
    let idle = std::env::var("NEXUS_IDLE_SECONDS").ok().and_then(|seconds| seconds.parse::<u64>().ok());
    let idle = idle.map_or(DEFAULT_IDLE, |seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
    let (mut unload_at, mut settled_at) = (Instant::now() + idle, None);
    loop {
        let worker = step.await.ok()?;
        step = loop {
            match timeout_at(settled_at.unwrap_or(unload_at), receiver.recv()).await {
                Ok(Some(Message::Job(job))) => {
                    unload_at = Instant::now() + idle;
                    break worker.step(|worker| worker.answer(job));
                }
                Ok(Some(Message::FilesChanged)) => _ = settled_at.get_or_insert_with(|| Instant::now() + SETTLE),
                Ok(Some(Message::Stop) | None) => return worker.step(Worker::unload).await.ok().map(drop),
                Err(_) if settled_at.take().is_some() => break worker.step(Worker::apply_events),
                Err(_) => {
                    worker.retire();
                    unload_at = Instant::now() + idle;
                }
            }
        };
    }
}

struct Worker {
    repos: Arc<Repos>,
    root: PathBuf,
    services: Services,
    project: Option<Project>,
}

impl Worker {
    /// Runs `work` on a blocking thread. A panic may leave the graph half edited, so the next question then rebuilds
    /// it.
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

    fn apply_events(&mut self) {
        if !self.root.is_dir() {
            return self.retire();
        }
        if let Some(mut project) = self.take_same_checkout()
            && project.tree.apply_events().is_ok()
        {
            self.project = Some(project);
        }
    }

    fn unload(&mut self) {
        self.project = None;
        tracing::info!("unloaded {}", self.root.display());
    }

    /// Removes this actor from the list of loaded ones. Jobs that were already sent still run before it stops.
    fn retire(&self) {
        let mut actors = lock(&self.repos.actors);
        if actors.get(&self.root).is_some_and(|actor| Arc::ptr_eq(&actor.counter, &self.services.counter)) {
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
                let tree = WorkTree::load(self.root.clone(), self.services.clone())?;
                Project::new(tree, Arc::clone(&self.repos.logs))
            }
        };
        Ok(self.project.insert(project))
    }
}
