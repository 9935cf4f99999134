//! The routes that say what a change broke, and where it collides with the work in other worktrees.

use axum::extract::State;
use nexus_api::{CheckQuery, DiffQuery, Findings, Question};

use crate::features::analysis::{Overlaps, siblings_with_forks};
use crate::http::{Answer, App, Params, RouteResult, Routes, routes_of};
use crate::repos::Project;

pub fn routes() -> Routes {
    routes_of![check, overlap]
}

/// Lists the imports, uses of members and calls that the change broke, or all broken imports.
#[utoipa::path(get, path = "/check", tag = "changes", params(Question, DiffQuery, CheckQuery), responses((status = OK, body = Findings)))]
async fn check(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(diff): Params<DiffQuery>,
    Params(CheckQuery { all }): Params<CheckQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        let findings = project.analyzer().check(question, &diff, all)?;
        Ok(Answer::to(question, &findings)?.with_findings(findings.total))
    })
    .await
}

/// Lists where this worktree's work collides with that of the repository's other worktrees.
#[utoipa::path(get, path = "/overlap", tag = "changes", params(Question), responses((status = OK, body = Findings)))]
async fn overlap(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    let siblings = app.repos.ask(&question.repo, |project| siblings_with_forks(project.tree.git()?)).await?;
    let mut overlaps = Overlaps::default();
    for (sibling, fork) in siblings {
        let root = sibling.root.display().to_string();
        let name = sibling.head.branch.as_ref().unwrap_or(&root);
        let Some(fork) = fork else {
            overlaps.skip(name, "it shares no history with this one");
            continue;
        };
        // Each work tree is asked in turn, so that neither waits for the other.
        let since_fork = move |project: &mut Project| project.analyzer().change_since_fork(fork);
        match app.repos.ask(&root, since_fork).await {
            Ok(theirs) => overlaps.compare(name, &*app.repos.ask(&question.repo, since_fork).await?, &theirs),
            Err(problem) => overlaps.skip(name, &problem.detail),
        }
    }
    let findings = overlaps.into_findings(&question);
    Ok(Answer::to(&question, &findings)?.with_findings(findings.total))
}
