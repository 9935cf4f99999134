//! The router, and the description of the API that is made from it.

mod answer;
mod guard;
mod meta;
mod params;
mod routes;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use nexus_api::{Problem, Question};
use tokio::sync::Notify;

pub use answer::{Answer, Answered, Refusal};
pub use guard::{Guard, bearer, is_same_secret};
pub use params::{Body, Params};
pub use routes::Routes;
pub(crate) use routes::routes_of;

use crate::Result;
use crate::agents::Conversations;
use crate::repos::Repos;
use crate::tree::WorkTree;
use crate::ui::{self, Pages};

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
        self.repos.stirs.send_replace(());
        self.stop.notify_one();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Relaxed)
    }

    pub async fn stopped(&self) {
        self.stop.notified().await;
    }

    /// Puts a question to its work tree, once that has caught up with the disk.
    pub async fn ask(
        &self,
        question: Question,
        answer: impl FnOnce(&mut WorkTree, &Question) -> Result<Answer> + Send + 'static,
    ) -> Answered {
        let repo = question.repo.clone();
        Ok(self.repos.ask(&repo, move |tree| answer(tree, &question)).await?)
    }
}

/// Runs work on files away from the thread that serves requests.
pub async fn on_disk<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T, Refusal> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|error| Problem::failure("internal-error", error))??)
}

fn routes() -> Routes {
    meta::routes()
        .merge(crate::repos::routes())
        .merge(crate::status::routes())
        .merge(crate::blast::routes())
        .merge(crate::change::routes())
        .merge(crate::graph::routes())
        .merge(ui::routes())
        .merge(crate::delegation::routes())
        .merge(crate::checkpoints::routes())
        .merge(crate::agents::routes())
        .merge(crate::memory::routes())
        .merge(crate::workflow::routes())
}

pub fn router(app: App) -> Router {
    let Routes { handlers, descriptions } = routes();
    let router = handlers.into_iter().fold(ui::pages(), |router, (path, handler)| router.route(&path, handler));
    let refuse = |status, code, detail| async move {
        Refusal(Problem::new(status, code, detail).hint("/openapi.json lists the routes"))
    };
    router
        .route("/openapi.json", get(move || async move { meta::description(&descriptions) }))
        .fallback(move || refuse(404, "no-such-route", "there is no such route"))
        .method_not_allowed_fallback(move || refuse(405, "wrong-method", "the route does not take this method"))
        .layer(DefaultBodyLimit::max(nexus_api::MAX_REQUEST_BYTES as usize))
        .with_state(app)
}
