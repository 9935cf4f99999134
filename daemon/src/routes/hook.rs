//! The route that the hooks of every agent host call.
//!
//! An agent is never kept waiting for long. A message that is not ready in time is sent at the agent's next event.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use nexus_api::Problem;
use nexus_api::agents::{Advice, HookEvent, Moment};
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::oneshot::{self};
use tokio::time::timeout;

use crate::common::Result;
use crate::features::hooks::{self, Message, project_folder, written_paths};
use crate::http::{App, Body, ErrorResponse, Routes, routes_of};
use crate::repos::Project;

/// At this interval, a waiting hook checks whether an index is being built. If so, it stops waiting.
const INDEXING_CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// The longest wait. It is shorter than the deadline of the client and the plugin, so they still receive the answer.
const MAX_WAIT: Duration = Duration::from_millis(1_400);

pub fn routes() -> Routes {
    routes_of![hook]
}

/// Says what an agent should know at one moment of its session. Each thing is said once.
///
/// The text is empty outside a project and in a repository that is switched off. It never waits for an index.
#[utoipa::path(post, path = "/hook", tag = "agents", request_body = HookEvent, responses((status = OK, body = Advice)))]
async fn hook(State(app): State<App>, Body(event): Body<HookEvent>) -> Result<Json<Advice>, ErrorResponse> {
    if !Path::new(&event.directory).is_absolute() {
        return Err(Problem::bad_input("bad-repo", "directory must be an absolute path").into());
    }
    let silence = || Ok(Json(Advice::default()));
    let Some(folder) = project_folder(&event) else { return silence() };
    let conversation = app.conversations.of(&event.session);
    let Some(moment) = conversation.accept(&event) else { return silence() };
    if let Some(text) = conversation.text_for_summary(event.summary.as_deref()) {
        return Ok(Json(Advice { text }));
    }

    let ((begin, mut begun), (end, mut ended)) = (oneshot::channel(), oneshot::channel());
    let (queue_owner, files, is_subagent) =
        (Arc::clone(&conversation), written_paths(&event), conversation.is_subagent());
    let session = event.session.clone();
    let asked = app.repos.tell(&folder.to_string_lossy(), move |project| {
        let is_late = begin.send(()).is_err();
        let messages_for = |project: &mut Project| match moment {
            Moment::PostEdit => Ok(messages_about_edit(project, &files, "this edit")),
            Moment::Turn => Ok(messages_about_edit(project, &files, "recent edits")),
            _ => {
                // A job that starts late must not restart the journal, because the agent may have edited files by now.
                let mut checker = project.edit_checker();
                if !is_late && (moment == Moment::SessionStart || !checker.is_journal_open()) {
                    checker.open_journal();
                }
                hooks::messages_about_work(project, moment, &session, is_subagent)
            }
        };
        let messages = project.and_then(|project| {
            project.despite_bad_settings(|project, fault| {
                Ok(messages_for(project)?.into_iter().chain(fault.map(hooks::bad_settings)).collect())
            })
        });
        match messages {
            Ok(messages) => queue_owner.queue(messages),
            Err(problem) => tracing::warn!("a hook went unanswered: {}", problem.detail),
        }
        let _ = end.send(());
    });
    if asked.is_err() {
        return silence();
    }
    let mut is_indexing = || begun.try_recv() == Err(TryRecvError::Empty) && app.repos.progress().is_some();
    let wait = async { while timeout(INDEXING_CHECK_INTERVAL, &mut ended).await.is_err() && !is_indexing() {} };
    let _ = timeout(MAX_WAIT, wait).await;
    Ok(Json(Advice { text: conversation.take_text(&event, hooks::routing(moment, is_subagent)) }))
}

/// Collects the messages about some edits. `cause` is what the messages call the edits.
fn messages_about_edit(project: &mut Project, files: &[PathBuf], cause: &str) -> Vec<Message> {
    let (mut messages, touched) = project.edit_checker().check(files, cause);
    if !touched.is_empty() {
        let breaches = touched.iter().filter_map(|file| project.planner().outside_scope(file)).collect();
        messages.extend(hooks::messages_about_scope(&mut project.analyzer(), breaches));
        messages.extend(hooks::messages_about_lessons(&mut project.memory(), &touched));
    }
    messages
}
