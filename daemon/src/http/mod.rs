//! What all routes share: the state of the server, parameters, answers, and the guard in front of them.

mod answer;
mod guard;

mod params;
mod routes;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use answer::{Answer, ErrorResponse, RouteResult};
pub use guard::{Guard, bearer};
use nexus_api::{Problem, Question};
pub use params::{Body, Params};
pub use routes::Routes;
pub(crate) use routes::routes_of;
use tokio::sync::Notify;

use crate::common::Result;
use crate::features::hooks::Conversations;
use crate::features::page::Pages;
use crate::repos::{Project, Repos};

#[derive(Clone)]
pub struct App {
    pub repos: Arc<Repos>,
    pub pages: Arc<Pages>,
    pub conversations: Arc<Conversations>,
    stop: Arc<Notify>,
    is_stopping: Arc<AtomicBool>,
}

impl App {
    pub fn new(repos: Repos) -> Self {
        let pages = Arc::new(Pages::new(repos.home.as_ref()));
        let (conversations, stop, is_stopping) = Default::default();
        Self { repos: Arc::new(repos), pages, conversations, stop, is_stopping }
    }

    pub fn stop(&self) {
        self.is_stopping.store(true, Relaxed);
        self.repos.file_changes.send_replace(());
        self.stop.notify_one();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Relaxed)
    }

    pub async fn stopped(&self) {
        self.stop.notified().await;
    }

    /// Answers a question about a work tree, once its index is up to date with the disk.
    pub async fn ask(
        &self,
        question: Question,
        answer: impl FnOnce(&mut Project, &Question) -> Result<Answer> + Send + 'static,
    ) -> RouteResult {
        let repo = question.repo.clone();
        Ok(self.repos.ask(&repo, move |project| answer(project, &question)).await?)
    }
}

/// Runs blocking file work on another thread than the one that serves requests.
pub async fn on_disk<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T, ErrorResponse> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|error| Problem::failure("internal-error", error))??)
}
