//! Tells a listener when to ask again.
//!
//! File events wake a stream at once. What is not watched (records, git's refs, jobs) is `stat`ed by
//! the stream itself, so it costs nothing while nobody listens.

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
use crate::features::page::PulseTaker;
use crate::http::{App, Params, Refusal, Routes, routes_of};
use crate::repos::Project;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Lets an editor finish saving, and makes a burst of writes one event.
const SETTLE: Duration = Duration::from_millis(30);
/// A stream rests this many times as long as a look took, which matters where each look is a scan.
const REST_FACTOR: u32 = 10;
const MAX_REST: Duration = Duration::from_secs(3);
const BEAT_EVERY: Duration = Duration::from_secs(5);
/// The listener then connects again, and so shows that its token still holds.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

pub fn routes() -> Routes {
    routes_of![events]
}

/// Says when answers may have changed.
///
/// With `Accept: text/event-stream` it sends a `pulse` event at once and after each change, a `beat` after five
/// quiet seconds, and ends after ten minutes. Without that header it gives the present pulse.
#[utoipa::path(get, path = "/events", tag = "page", params(RepoQuery), responses(
    (status = OK, content((Pulse = "application/json"), (String = "text/event-stream")))
))]
async fn events(
    State(app): State<App>,
    headers: HeaderMap,
    Params(RepoQuery { repo }): Params<RepoQuery>,
) -> Result<Response, Refusal> {
    let now = Instant::now();
    let mut stream = Stream {
        stirs: app.repos.stirs.subscribe(),
        app,
        repo,
        taker: PulseTaker::default(),
        sent: None,
        started: now,
    };
    let pulse = stream.look().await?;
    let accepted = headers.get(header::ACCEPT).and_then(|it| it.to_str().ok());
    if !accepted.is_some_and(|it| it.contains("text/event-stream")) {
        return Ok(Json(pulse).into_response());
    }
    let next = |mut stream: Stream| async move { Some((Ok::<_, Infallible>(stream.next().await?), stream)) };
    Ok(Sse::new(futures_util::stream::unfold(stream, next)).into_response())
}

struct Stream {
    app: App,
    repo: String,
    stirs: watch::Receiver<()>,
    taker: PulseTaker,
    sent: Option<Pulse>,
    started: Instant,
}

impl Stream {
    async fn next(&mut self) -> Option<Event> {
        let (quiet_since, mut rest) = (Instant::now(), SETTLE);
        while quiet_since.elapsed() < BEAT_EVERY {
            if self.sent.is_some() {
                let _ = timeout(LOOK_EVERY, self.stirs.changed()).await;
                sleep(rest).await;
                self.stirs.mark_unchanged();
            }
            if self.app.is_stopping() || self.started.elapsed() > LIFETIME {
                return None;
            }
            let looking = Instant::now();
            let pulse = self.look().await.ok()?;
            rest = (looking.elapsed() * REST_FACTOR).clamp(SETTLE, MAX_REST);
            if self.sent.as_ref() != Some(&pulse) {
                return Event::default().event("pulse").json_data(self.sent.insert(pulse)).ok();
            }
        }
        Some(Event::default().event("beat").data("{}"))
    }

    async fn look(&mut self) -> Result<Pulse> {
        let jobs = self.app.repos.home.as_ref().map(|home| home.jobs());
        let mut taker = std::mem::take(&mut self.taker);
        let look = move |project: &mut Project| Ok((taker.take(&mut project.tree, jobs), taker));
        let (pulse, taker) = self.app.repos.ask(&self.repo, look).await?;
        self.taker = taker;
        Ok(pulse)
    }
}
