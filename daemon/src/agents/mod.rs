//! Decides what an agent is told, and when. Hooks and the plugin only carry it.
//!
//! An agent is never kept waiting: what is not ready in time is said at its next event.

mod briefing;
mod conversations;
mod edits;
mod journal;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State as Shared;
use nexus_api::Problem;
use nexus_api::agents::{Advice, HookEvent, Moment};
use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::timeout;

pub use self::conversations::Conversations;
pub use self::journal::Journal as State;
use crate::Result;
use crate::http::{App, Body, Refusal, Routes, routes_of};
use crate::tree::WorkTree;

/// A hook that has waited this long looks whether it is waiting for an index.
const GLANCE: Duration = Duration::from_millis(200);
/// Shorter than the deadline of the client and the plugin, so that no answer is sent to nobody.
const PATIENCE: Duration = Duration::from_millis(1_400);

/// Hosts are also started in folders of downloads or notes, which nobody asked to have indexed.
const PROJECT_MARKS: [&str; 8] =
    [".git", ".opencode", ".nexusignore", "package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml"];

pub fn routes() -> Routes {
    routes_of![hook]
}

/// Says what an agent should know at one moment of its session. Each thing is said once.
///
/// The text is empty outside a project and in a repository that is switched off. It never waits for an index.
#[utoipa::path(post, path = "/hook", tag = "agents", request_body = HookEvent, responses((status = OK, body = Advice)))]
async fn hook(Shared(app): Shared<App>, Body(event): Body<HookEvent>) -> Result<Json<Advice>, Refusal> {
    if !Path::new(&event.directory).is_absolute() {
        return Err(Problem::bad_input("bad-repo", "directory must be an absolute path").into());
    }
    let silence = || Ok(Json(Advice::default()));
    let Some(folder) = project_folder(&event) else { return silence() };
    let conversation = app.conversations.of(&event.session);
    let Some(moment) = conversation.admit(&event) else { return silence() };
    if let Some(text) = conversation.said_after(event.summary.as_deref()) {
        return Ok(Json(Advice { text }));
    }

    let ((begin, mut begun), (end, mut ended)) = (oneshot::channel(), oneshot::channel());
    let (listener, files, is_subagent) = (Arc::clone(&conversation), written_paths(&event), conversation.is_subagent());
    let session = event.session.clone();
    let asked = app.repos.tell(&folder.to_string_lossy(), move |tree| {
        let is_late = begin.send(()).is_err();
        let remarks_of = |tree: &mut WorkTree| match moment {
            Moment::PostEdit => tree.remarks_on_edit(&files, "this edit"),
            Moment::Turn => tree.remarks_on_edit(&files, "recent edits"),
            _ => {
                // If this is late, the agent has gone on, and may have edited already.
                if !is_late && (moment == Moment::SessionStart || !tree.agents.is_open()) {
                    tree.open_journal();
                }
                tree.remarks_on_work(moment, &session, is_subagent)
            }
        };
        let remarks = tree.and_then(|tree| {
            let (remarks, fault) = tree.despite_bad_settings(remarks_of);
            Ok(remarks?.into_iter().chain(fault.as_ref().map(briefing::bad_settings)).collect())
        });
        match remarks {
            Ok(remarks) => listener.queue(remarks),
            Err(problem) => tracing::warn!("a hook went unanswered: {}", problem.detail),
        }
        let _ = end.send(());
    });
    if asked.is_err() {
        return silence();
    }
    let mut is_indexing = || begun.try_recv() == Err(TryRecvError::Empty) && app.repos.progress().is_some();
    let wait = async { while timeout(GLANCE, &mut ended).await.is_err() && !is_indexing() {} };
    let _ = timeout(PATIENCE, wait).await;
    Ok(Json(Advice { text: conversation.speak(&event, briefing::routing(moment, is_subagent)) }))
}

fn written_paths(event: &HookEvent) -> Vec<PathBuf> {
    event.files.iter().map(|file| Path::new(&event.directory).join(file)).collect()
}

/// An edit belongs to the work tree of its file, which need not be the one that the agent started in.
fn project_folder(event: &HookEvent) -> Option<PathBuf> {
    let start = written_paths(event).into_iter().next().unwrap_or_else(|| event.directory.clone().into());
    let (folder, home) = (start.ancestors().find(|it| it.is_dir())?, std::env::home_dir());
    let mut above = folder.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    above.any(|dir| PROJECT_MARKS.iter().any(|mark| dir.join(mark).exists())).then(|| folder.to_owned())
}
