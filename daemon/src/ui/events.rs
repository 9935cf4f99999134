//! Tells a listener when to ask again.
//!
//! File events wake a stream at once. What is not watched (records, git's refs, jobs) is `stat`ed by
//! the stream itself, so it costs nothing while nobody listens.

use std::convert::Infallible;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use nexus_api::DiffQuery;
use nexus_api::ui::{Pulse, RepoQuery};
use nexus_workspace::files::OWN_FILES;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Result;
use crate::http::{App, Params, Refusal, Routes, routes_of};
use crate::tree::{Stamp, WorkTree};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Lets an editor finish saving, and makes a burst of writes one event.
const SETTLE: Duration = Duration::from_millis(30);
/// A stream rests this many times as long as a look took, which matters where each look is a scan.
const REST_FACTOR: u32 = 10;
const MAX_REST: Duration = Duration::from_secs(3);
const BEAT_EVERY: Duration = Duration::from_secs(5);
/// The listener then connects again, and so shows that its token still holds.
const LIFETIME: Duration = Duration::from_secs(10 * 60);
const MAX_RECORD_DEPTH: usize = 4;

pub(super) fn routes() -> Routes {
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
    let mut stream = Stream { stirs: app.repos.stirs.subscribe(), app, repo, files: None, sent: None, started: now };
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
    /// The digest of the files, and the state of the tree that it was taken in.
    files: Option<(TreeState, String)>,
    sent: Option<Pulse>,
    started: Instant,
}

type TreeState = (u64, u128);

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
        let known = self.files.take();
        let look = move |tree: &mut WorkTree| {
            let state = (tree.generation, tree.graph.digest());
            let files = known.filter(|(then, _)| *then == state).map_or_else(|| files_digest(tree), |(_, it)| it);
            let records = stats_digest(OWN_FILES.map(|path| tree.root.join(path.trim_matches('/'))));
            Ok((state, Pulse { files, git: git_digest(tree), records, jobs: stats_digest(jobs) }))
        };
        let (state, pulse) = self.app.repos.ask(&self.repo, look).await?;
        self.files = Some((state, pulse.files.clone()));
        Ok(pulse)
    }
}

fn digest(feed: impl FnOnce(&mut Xxh3Default)) -> String {
    let mut hasher = Xxh3Default::new();
    feed(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// `generation` alone would not do: it also grows for ignored files, and with every scan.
fn files_digest(tree: &WorkTree) -> String {
    digest(|hasher| {
        tree.graph.digest().hash(hasher);
        tree.disk.entries.iter().for_each(|(path, entry)| (path, entry.stamp.settled()).hash(hasher));
    })
}

fn git_digest(tree: &mut WorkTree) -> String {
    let configured = tree.settings().ok().and_then(|settings| settings.base.clone());
    digest(|hasher| {
        if let Ok(git) = &mut tree.git {
            git.head().ok().map(|head| (head.branch, head.commit)).hash(hasher);
            git.ends(&DiffQuery::default(), configured.as_deref()).ok().map(|it| (it.from, it.note)).hash(hasher);
        }
    })
}

fn stats_digest(paths: impl IntoIterator<Item = PathBuf>) -> String {
    fn walk(path: &Path, depth: usize, hasher: &mut Xxh3Default) {
        let Ok(metadata) = path.symlink_metadata() else { return };
        (path, Stamp::of(&metadata).settled()).hash(hasher);
        if metadata.is_dir() && depth < MAX_RECORD_DEPTH {
            path.read_dir().into_iter().flatten().flatten().for_each(|entry| walk(&entry.path(), depth + 1, hasher));
        }
    }
    digest(|hasher| paths.into_iter().for_each(|path| walk(&path, 0, hasher)))
}
