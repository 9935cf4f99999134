//! A repository at a glance, and the request to look at it afresh.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use nexus_api::{ChangeSummary, DiffQuery, IndexHealth, Question, Status, Unread};

use crate::Result;
use crate::http::{Answer, Answered, App, Params, Refusal, Routes, routes_of};
use crate::tree::WorkTree;

pub fn routes() -> Routes {
    routes_of![status, refresh]
}

/// Gives the branch, the health of the index, the risk of the change, and where the plan stands.
#[utoipa::path(get, path = "/status", tag = "repositories", params(Question), responses((status = OK, body = Status)))]
async fn status(State(app): State<App>, Params(question): Params<Question>) -> Answered {
    app.ask(question, |tree, question| Answer::to(question, &tree.status(question)?)).await
}

/// Compares every file's stats with the index, and rewrites graph files that exist and are not tracked.
///
/// It answers at once. Any later question waits for the work.
#[utoipa::path(post, path = "/refresh", tag = "repositories", params(Question), responses((status = ACCEPTED, description = "The refresh is queued.")))]
async fn refresh(State(app): State<App>, Params(question): Params<Question>) -> Result<StatusCode, Refusal> {
    app.repos.tell(&question.repo, |tree| {
        if let Err(problem) = tree.and_then(WorkTree::refresh) {
            tracing::warn!("a refresh failed: {}", problem.detail);
        }
    })?;
    Ok(StatusCode::ACCEPTED)
}

impl WorkTree {
    fn refresh(&mut self) -> Result<()> {
        self.rescan()?;
        if let Ok(git) = &mut self.git
            && let Some(head) = git.head()?.commit.filter(|_| !self.is_transient)
        {
            git.history.advance(head, Duration::ZERO);
        }
        self.refresh_graph_files()
    }

    fn status(&mut self, question: &Question) -> Result<Status> {
        let head = self.git.as_ref().ok().and_then(|git| git.head().ok());
        let change = self.change(&DiffQuery::default(), self.default_scope()?);
        let summary = change.as_ref().ok().and_then(|outcome| {
            Some(ChangeSummary {
                base: outcome.base.clone()?,
                level: crate::blast::level(outcome.verdict.level),
                reasons: outcome.verdict.reasons.iter().chain(&outcome.notes).cloned().collect(),
                files: outcome.files.len(),
                tests: outcome.radius.test_count,
                broken_imports: outcome.problems.len(),
            })
        });
        let plan = self.briefing(None);
        Ok(Status {
            no_plan_reason: plan.as_ref().err().map(|problem| problem.detail.clone()),
            plan: plan.unwrap_or_default(),
            root: self.root.display().to_string(),
            commit: head.as_ref().and_then(|head| head.commit).map(|commit| commit.to_string()),
            branch: head.and_then(|head| head.branch),
            index: self.index_health(question.cap(10)),
            change: summary,
            no_change_reason: change.err().map(|problem| {
                [Some(problem.detail), problem.hint].into_iter().flatten().collect::<Vec<_>>().join("; ")
            }),
        })
    }

    pub fn index_health(&self, cap: usize) -> IndexHealth {
        let (graph, health) = (&self.graph, self.graph.health());
        let configs = graph.broken_configs().iter().map(|(path, error)| (path, format!("cannot be parsed: {error}")));
        let flawed =
            health.flawed.iter().filter_map(|path| Some((path, graph[graph.find(path)?].facts().flaw?.to_string())));
        let loops = graph
            .looping_symlinks()
            .map(|path| (path, "is a link that leads round in a loop, and was not followed".into()));
        let strays =
            self.stray_links.iter().map(|path| (path, "is a link out of the repository, and was not followed".into()));
        let skipped = self.disk.skipped.iter().map(|(path, reason)| (path, reason.to_string()));
        let unread: Vec<_> = configs.chain(flawed).chain(loops).chain(strays).chain(skipped).collect();
        IndexHealth {
            files: graph.file_count(),
            sources: health.sources,
            edges: graph.edge_count(),
            unresolved_imports: health.unresolved_imports,
            polling: self.polling_reason().map(str::to_owned),
            watch_limit_reached: self.is_watch_limit_reached(),
            unread_total: unread.len(),
            unread: unread
                .into_iter()
                .take(cap)
                .map(|(file, reason)| Unread { file: file.to_string(), reason })
                .collect(),
        }
    }
}
