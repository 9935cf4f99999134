//! Requests to the daemon over loopback.

use std::time::Duration;

use nexus_api::{DaemonInfo, Problem, Reply, Repos};
use reqwest::{Client, header};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::progress::Meter;
use crate::outcome::Result;
use crate::request::Request;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// How long to wait for `/repos` before the daemon counts as stuck. It answers that at once, however busy it is.
const SILENCE: Duration = Duration::from_secs(5);
const DEADLINE: Duration = Duration::from_secs(10 * 60);

pub enum Fault {
    /// The request never arrived.
    Unreachable,
    Broken(Problem),
    Silent(Problem),
}

pub struct Http {
    daemon: DaemonInfo,
    client: Client,
    runtime: Runtime,
}

fn lost(cause: impl std::fmt::Display) -> Problem {
    Problem::failure("daemon-lost", format!("the daemon did not answer: {cause}"))
        .hint("`nexus daemon logs` may say why; --no-daemon works without it")
}

impl Http {
    /// Makes a client for `daemon`, which must come from a locked daemon.json, since the token is sent to its address.
    pub fn new(daemon: DaemonInfo) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(lost)?;
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().map_err(lost)?;
        Ok(Self { daemon, client, runtime })
    }

    pub fn leads_to(&self, daemon: &DaemonInfo) -> bool {
        self.daemon.token == daemon.token
    }

    pub fn send(&self, request: &Request) -> Result<Reply, Fault> {
        self.runtime.block_on(async {
            tokio::select! {
                reply = self.exchange(request) => reply,
                _ = timeout(DEADLINE, self.follow_progress()) => Err(Fault::Silent(lost("it seems to be stuck"))),
            }
        })
    }

    async fn exchange(&self, request: &Request) -> Result<Reply, Fault> {
        let fault = |error: reqwest::Error| {
            if error.is_connect() { Fault::Unreachable } else { Fault::Broken(lost(error.without_url())) }
        };
        let url = format!("{}{}", self.daemon.url, request.uri);
        let mut call = self.client.request(request.method.clone(), url).bearer_auth(&self.daemon.token);
        if let Some(body) = &request.body {
            call = call.header(header::CONTENT_TYPE, "application/json").body(body.clone());
        }
        let response = call.send().await.map_err(fault)?;
        let headers =
            response.headers().iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        let (status, headers) = (response.status().as_u16(), headers.collect());
        Ok(Reply { status, headers, body: response.text().await.map_err(fault)? })
    }

    /// Shows the progress of indexing while a request waits. It returns only when the daemon stops answering.
    async fn follow_progress(&self) {
        let mut meter = Meter::default();
        loop {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            let Ok(listed) = timeout(SILENCE, self.exchange(&Request::get("/repos"))).await else { return };
            let repos = listed.ok().and_then(|reply| serde_json::from_str::<Repos>(&reply.body).ok());
            repos
                .iter()
                .flat_map(|it| &it.repos)
                .filter_map(|repo| repo.progress)
                .take(1)
                .for_each(|it| meter.show(it));
        }
    }
}
