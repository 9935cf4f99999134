//! Serves the routes over standard input and output, for sandboxes that deny sockets.

use std::io::{BufRead, Write};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{Request, header};
use nexus_api::{PipeFrame, PipeRequest, Problem, Reply};
use nexus_state::Home;
use tower::ServiceExt;

use super::{cannot, runtime};
use crate::common::Result;
use crate::http::App;
use crate::index::cache::Cache;
use crate::repos::Repos;
use crate::routes;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub(super) fn serve(home: Option<Home>) -> Result<()> {
    let app = App::new(Repos::new(home.as_ref(), Cache::in_memory(), None));
    let router = routes::router(app.clone());
    // The runtime has no I/O driver, because a sandbox may deny the system calls that one needs.
    let runtime = runtime().build().map_err(cannot("start"))?;
    for line in std::io::stdin().lock().lines() {
        let request = serde_json::from_str(&line.map_err(cannot("read a request"))?).map_err(malformed)?;
        runtime.block_on(async {
            let mut reply = std::pin::pin!(answer(router.clone(), request));
            loop {
                match tokio::time::timeout(PROGRESS_INTERVAL, &mut reply).await {
                    Ok(reply) => break send(&PipeFrame::Reply(reply?)),
                    Err(_) => app.repos.progress().map_or(Ok(()), |progress| send(&PipeFrame::Progress(progress)))?,
                }
            }
        })?;
    }
    // The process exits at once, because freeing a whole graph piece by piece would only waste time.
    std::process::exit(0)
}

async fn answer(router: Router, request: PipeRequest) -> Result<Reply> {
    let head =
        Request::builder().method(&*request.method).uri(request.uri).header(header::CONTENT_TYPE, "application/json");
    let request = head.body(Body::from(request.body.unwrap_or_default())).map_err(malformed)?;
    let Ok(response) = router.oneshot(request).await;
    let (head, body) = response.into_parts();
    let headers = head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
    let body = axum::body::to_bytes(body, usize::MAX).await.map_err(malformed)?;
    Ok(Reply {
        status: head.status.as_u16(),
        headers: headers.collect(),
        body: String::from_utf8(body.into()).map_err(malformed)?,
    })
}

fn send(frame: &PipeFrame) -> Result<()> {
    let mut line = serde_json::to_vec(frame).map_err(malformed)?;
    line.push(b'\n');
    std::io::stdout().write_all(&line).map_err(cannot("reply"))
}

fn malformed(error: impl ToString) -> Problem {
    Problem::failure("garbled-request", error)
}
