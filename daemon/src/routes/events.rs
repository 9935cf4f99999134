//! The route that tells a listener when to ask again.
//!
//! File events wake a stream at once. Records, git's refs and jobs are not watched, so the stream itself compares their
//! stats. That costs nothing while nobody listens.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use nexus_api::ui::{Pulse, RepoQuery};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::common::Result;
use crate::features::page::DigestCache;
use crate::http::{App, ErrorResponse, Params, Routes, routes_of};
use crate::repos::Project;

const CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// The delay after a file event. It lets an editor finish saving, and turns a burst of writes into one event.
const SETTLE: Duration = Duration::from_millis(30);
/// A stream pauses this many times as long as its last check took. This matters where each check is a full scan.
const REST_FACTOR: u32 = 10;
const MAX_REST: Duration = Duration::from_secs(3);
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// A stream ends after this time. The listener then connects again, which checks that its token is still valid.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

pub fn routes() -> Routes {
    routes_of![events]
}

/// Says when answers may have changed.
///
/// With `Accept: text/event-stream` it sends a `digests` event at once and after each change, a `beat` after five
/// quiet seconds, and ends after ten minutes. Without that header it gives the present pulse.
#[utoipa::path(get, path = "/events", tag = "page", params(RepoQuery), responses(
    (status = OK, content((Pulse = "application/json"), (String = "text/event-stream")))
))]
async fn events(
    State(app): State<App>,
    headers: HeaderMap,
    Params(RepoQuery { repo }): Params<RepoQuery>,
) -> Result<Response, ErrorResponse> {
    let now = Instant::now();
    let mut stream = Stream {
        file_changes: app.repos.file_changes.subscribe(),
        app,
        repo,
        cache: DigestCache::default(),
        sent: None,
        started: now,
    };
    let digests = stream.check().await?;
    let accepted = headers.get(header::ACCEPT).and_then(|header| header.to_str().ok());
    if !accepted.is_some_and(|header| header.contains("text/event-stream")) {
        return Ok(Json(digests).into_response());
    }
    let next = |mut stream: Stream| async move { Some((Ok::<_, Infallible>(stream.next().await?), stream)) };
    Ok(Sse::new(futures_util::stream::unfold(stream, next)).into_response())
}

struct Stream {
    app: App,
    repo: String,
    file_changes: watch::Receiver<()>,
    cache: DigestCache,
    sent: Option<Pulse>,
    started: Instant,
}

impl Stream {
    async fn next(&mut self) -> Option<Event> {
        let (quiet_since, mut rest) = (Instant::now(), SETTLE);
        while quiet_since.elapsed() < HEARTBEAT_INTERVAL {
            if self.sent.is_some() {
                let _ = timeout(CHECK_INTERVAL, self.file_changes.changed()).await;
                sleep(rest).await;
                self.file_changes.mark_unchanged();
            }
            if self.app.is_stopping() || self.started.elapsed() > LIFETIME {
                return None;
            }
            let check_started = Instant::now();
            let digests = self.check().await.ok()?;
            rest = (check_started.elapsed() * REST_FACTOR).clamp(SETTLE, MAX_REST);
            if self.sent.as_ref() != Some(&digests) {
                return Event::default().event("pulse").json_data(self.sent.insert(digests)).ok();
            }
        }
        Some(Event::default().event("beat").data("{}"))
    }

    async fn check(&mut self) -> Result<Pulse> {
        let jobs = self.app.repos.home.as_ref().map(|home| home.jobs());
        let mut cache = std::mem::take(&mut self.cache);
        let check = move |project: &mut Project| Ok((cache.compute(&mut project.tree, jobs), cache));
        let (digests, cache) = self.app.repos.ask(&self.repo, check).await?;
        self.cache = cache;
        Ok(digests)
    }
}
