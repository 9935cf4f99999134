//! The routes, one file for each area of the API.
//!
//! A route reads its parameters, calls a feature and formats the answer. It holds no rule of its own.

mod blast;
mod changes;
mod checkpoints;
mod concepts;
mod context;
mod events;
mod graph;
mod hook;
mod instructions;
mod jobs;
mod lessons;
mod meta;
mod notes;
mod page;
mod plans;
mod repos;
mod status;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use nexus_api::Problem;

use crate::http::{App, ErrorResponse, Routes};

fn routes() -> Routes {
    meta::routes()
        .merge(repos::routes())
        .merge(status::routes())
        .merge(blast::routes())
        .merge(changes::routes())
        .merge(graph::routes())
        .merge(page::routes())
        .merge(events::routes())
        .merge(jobs::routes())
        .merge(checkpoints::routes())
        .merge(hook::routes())
        .merge(lessons::routes())
        .merge(concepts::routes())
        .merge(notes::routes())
        .merge(context::routes())
        .merge(instructions::routes())
        .merge(plans::routes())
}

pub fn router(app: App) -> Router {
    let Routes { handlers, descriptions } = routes();
    let router = handlers.into_iter().fold(page::pages(), |router, (path, handler)| router.route(&path, handler));
    let refuse = |status, code, detail| async move {
        ErrorResponse(Problem::new(status, code, detail).hint("/openapi.json lists the routes"))
    };
    router
        .route("/openapi.json", get(move || async move { meta::description(&descriptions) }))
        .fallback(move || refuse(404, "no-such-route", "there is no such route"))
        .method_not_allowed_fallback(move || refuse(405, "wrong-method", "the route does not take this method"))
        .layer(DefaultBodyLimit::max(nexus_api::MAX_REQUEST_BYTES as usize))
        .with_state(app)
}
