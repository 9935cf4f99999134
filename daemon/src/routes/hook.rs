//! The route that the hooks of every agent host call.
//!
//! An agent is never kept waiting: what is not ready in time is said at its next event.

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
use crate::features::hooks::{self, Remark, project_folder, written_paths};
use crate::http::{App, Body, Refusal, Routes, routes_of};
use crate::repos::Project;

/// A hook that has waited this long looks whether it is waiting for an index.
const GLANCE: Duration = Duration::from_millis(200);
/// Shorter than the deadline of the client and the plugin, so that no answer is sent to nobody.
const PATIENCE: Duration = Duration::from_millis(1_400);

pub fn routes() -> Routes {
    routes_of![hook]
}

/// Says what an agent should know at one moment of its session. Each thing is said once.
///
/// The text is empty outside a project and in a repository that is switched off. It never waits for an index.
#[utoipa::path(post, path = "/hook", tag = "agents", request_body = HookEvent, responses((status = OK, body = Advice)))]
async fn hook(State(app): State<App>, Body(event): Body<HookEvent>) -> Result<Json<Advice>, Refusal> {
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
    let asked = app.repos.tell(&folder.to_string_lossy(), move |project| {
        let is_late = begin.send(()).is_err();
        let remarks_of = |project: &mut Project| match moment {
            Moment::PostEdit => Ok(remarks_on_edit(project, &files, "this edit")),
            Moment::Turn => Ok(remarks_on_edit(project, &files, "recent edits")),
            _ => {
                // A late answer must not reset the journal: the agent has gone on, and may have edited already.
                let mut checker = project.edit_checker();
                if !is_late && (moment == Moment::SessionStart || !checker.is_journal_open()) {
                    checker.open_journal();
                }
                hooks::remarks_on_work(project, moment, &session, is_subagent)
            }
        };
        let remarks = project.and_then(|project| {
            project.despite_bad_settings(|project, fault| {
                Ok(remarks_of(project)?.into_iter().chain(fault.map(hooks::bad_settings)).collect())
            })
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
    Ok(Json(Advice { text: conversation.speak(&event, hooks::routing(moment, is_subagent)) }))
}

/// `cause` names the edits in the text.
fn remarks_on_edit(project: &mut Project, files: &[PathBuf], cause: &str) -> Vec<Remark> {
    let (mut remarks, touched) = project.edit_checker().check(files, cause);
    if !touched.is_empty() {
        let breaches = touched.iter().filter_map(|file| project.planner().outside_scope(file)).collect();
        remarks.extend(hooks::remarks_on_scope(&mut project.analyzer(), breaches));
        remarks.extend(hooks::remarks_on_lessons(&mut project.memory(), &touched));
    }
    remarks
}
