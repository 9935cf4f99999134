//! The repositories that the daemon knows, and the actor of each one that is loaded.

mod actor;
mod project;
mod registry;
mod root;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nexus_api::{Problem, Progress, Repo, RepoState};
use nexus_memory::checkpoints::Logs;
use nexus_state::Home;

use self::actor::{Actor, Job};
pub use self::project::Project;
use self::registry::Registry;
pub use self::registry::Switch;
use crate::common::{Result, lock};
use crate::index::cache::Cache;

pub struct Repos {
    pub home: Option<Home>,
    pub logs: Arc<Logs>,
    /// Wakes the event streams when a file changes in any work tree.
    pub file_changes: tokio::sync::watch::Sender<()>,
    registry: Registry,
    cache: Arc<Cache>,
    /// The folder for the barrier's marker files. If it is `None`, nothing is watched.
    markers: Option<PathBuf>,
    actors: Mutex<BTreeMap<PathBuf, Actor>>,
}

impl Repos {
    pub fn new(home: Option<&Home>, cache: Arc<Cache>, markers: Option<PathBuf>) -> Self {
        Self {
            home: home.cloned(),
            logs: Arc::default(),
            file_changes: Default::default(),
            registry: Registry::new(home),
            cache,
            markers,
            actors: Mutex::default(),
        }
    }

    /// Runs `question` on the work tree that contains `repo`, once its index is up to date with the disk.
    pub async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        repo: &str,
        question: impl FnOnce(&mut Project) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        self.tell(repo, move |project| _ = reply.send(project.and_then(question)))?;
        answer.await.unwrap_or_else(|_| {
            Err(Problem::failure("internal-error", "Nexus failed while answering")
                .hint("ask again, which rebuilds the index; `nexus daemon logs` has the cause"))
        })
    }

    /// Queues a job as [`Self::ask`] does, but does not wait for it.
    pub fn tell(self: &Arc<Self>, repo: &str, job: impl FnOnce(Result<&mut Project>) + Send + 'static) -> Result<()> {
        let (root, cwd) = root::find(repo)?;
        self.require_switched_on(&root)?;
        let (job, mut actors) = (Job { cwd, work: Box::new(job) }, lock(&self.actors));
        if let Some(actor) = actors.get(&root).filter(|actor| actor.is_alive()) {
            actor.send(job);
        } else {
            actors.insert(root.clone(), Actor::start(self, root.clone(), job));
            drop(actors);
            // Registering waits for the disk, so it comes after the job has been started.
            self.register(&root);
        }
        Ok(())
    }

    /// Returns the root of the work tree that contains `repo`, without loading its index.
    pub fn root_of(&self, repo: &str) -> Result<PathBuf> {
        let (root, _) = root::find(repo)?;
        self.require_switched_on(&root)?;
        self.register(&root);
        Ok(root)
    }

    /// Returns the registered roots that are switched on.
    pub fn roots(&self) -> Vec<PathBuf> {
        let switches = self.registry.read();
        switches.iter().filter(|(_, switch)| **switch == Switch::On).map(|(root, _)| root.clone()).collect()
    }

    fn require_switched_on(&self, root: &Path) -> Result<()> {
        if !self.registry.is_off(root) {
            return Ok(());
        }
        lock(&self.actors).remove(root);
        Err(Problem::new(409, "switched-off", format!("Nexus is switched off in {}", root.display()))
            .hint("`nexus repos add` switches it on"))
    }

    /// Adds a root to the registry. A process that lives for one command does not, so that it leaves no trace.
    fn register(&self, root: &Path) {
        if self.markers.is_some() {
            self.registry.register(root);
        }
    }

    /// Returns the progress of a work tree that is being indexed, if there is one.
    pub fn progress(&self) -> Option<Progress> {
        lock(&self.actors).values().find_map(Actor::progress)
    }

    fn describe(&self, root: &Path, switch: Option<Switch>) -> Repo {
        let actors = lock(&self.actors);
        let state = match (switch, actors.get(root)) {
            (Some(Switch::Off), _) => RepoState::Off,
            _ if switch.is_some() && !root.is_dir() => RepoState::Missing,
            (_, Some(_)) => RepoState::Loaded,
            (Some(Switch::On), None) => RepoState::Idle,
            (None, None) => RepoState::Removed,
        };
        Repo { root: root.display().to_string(), state, progress: actors.get(root).and_then(Actor::progress) }
    }

    pub fn list(&self) -> Vec<Repo> {
        let mut known: BTreeMap<_, _> = lock(&self.actors).keys().map(|root| (root.clone(), None)).collect();
        known.extend(self.registry.read().iter().map(|(root, switch)| (root.clone(), Some(*switch))));
        known.into_iter().map(|(root, switch)| self.describe(&root, switch)).collect()
    }

    pub fn set(&self, repo: &str, switch: Option<Switch>) -> Result<Repo> {
        // A repository whose folder is gone can still be removed.
        let is_listed = switch.is_none() && self.registry.read().contains_key(Path::new(repo));
        let root = if is_listed { repo.into() } else { root::find(repo)?.0 };
        self.registry.set(&root, switch)?;
        if switch != Some(Switch::On) {
            lock(&self.actors).remove(&root);
        }
        Ok(self.describe(&root, switch))
    }
}
