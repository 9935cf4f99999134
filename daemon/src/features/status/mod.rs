//! Summarises a repository, and refreshes its index on request.

use std::time::Duration;

use nexus_api::workflow::Briefing;
use nexus_api::{ChangeSummary, DiffQuery, IndexHealth, Question, Status, Unread};

use crate::common::Result;
use crate::features::analysis::{Analyzer, level};
use crate::features::graph::refresh_graph_files;
use crate::index::WorkTree;

pub fn refresh(tree: &mut WorkTree) -> Result<()> {
    tree.rescan()?;
    if let Ok(git) = &mut tree.git
        && let Some(head) = git.head()?.commit.filter(|_| !tree.is_transient)
    {
        git.history.advance(head, Duration::ZERO);
    }
    refresh_graph_files(tree)
}

pub fn summarize(analyzer: &mut Analyzer, plan: Result<Option<Briefing>>, question: &Question) -> Result<Status> {
    let change = analyzer.change(&DiffQuery::default(), analyzer.default_scope()?);
    let summary = change.as_ref().ok().and_then(|outcome| {
        Some(ChangeSummary {
            base: outcome.base.clone()?,
            level: level(outcome.verdict.level),
            reasons: outcome.verdict.reasons.iter().chain(&outcome.notes).cloned().collect(),
            files: outcome.files.len(),
            tests: outcome.radius.test_count,
            broken_imports: outcome.problems.len(),
        })
    });
    let (tree, head) = (&*analyzer.tree, analyzer.tree.head());
    Ok(Status {
        no_plan_reason: plan.as_ref().err().map(|problem| problem.detail.clone()),
        plan: plan.unwrap_or_default(),
        root: tree.root.display().to_string(),
        commit: head.as_ref().and_then(|head| head.commit).map(|commit| commit.to_string()),
        branch: head.and_then(|head| head.branch),
        index: index_health(tree, question.cap(10)),
        change: summary,
        no_change_reason: change
            .err()
            .map(|problem| [Some(problem.detail), problem.hint].into_iter().flatten().collect::<Vec<_>>().join("; ")),
    })
}

pub fn index_health(tree: &WorkTree, cap: usize) -> IndexHealth {
    let (graph, health) = (&tree.graph, tree.graph.health());
    let configs = graph.broken_configs().iter().map(|(path, error)| (path, format!("cannot be parsed: {error}")));
    let flawed =
        health.flawed.iter().filter_map(|path| Some((path, graph[graph.find(path)?].facts().flaw?.to_string())));
    let loops = graph
        .looping_symlinks()
        .map(|path| (path, "is a link that leads round in a loop, and was not followed".into()));
    let outside =
        tree.outside_links.iter().map(|path| (path, "is a link out of the repository, and was not followed".into()));
    let skipped = tree.disk.skipped.iter().map(|(path, reason)| (path, reason.to_string()));
    let unread: Vec<_> = configs.chain(flawed).chain(loops).chain(outside).chain(skipped).collect();
    IndexHealth {
        files: graph.file_count(),
        sources: health.sources,
        edges: graph.edge_count(),
        unresolved_imports: health.unresolved_imports,
        polling: tree.polling_reason().map(str::to_owned),
        watch_limit_reached: tree.is_watch_limit_reached(),
        unread_total: unread.len(),
        unread: unread.into_iter().take(cap).map(|(file, reason)| Unread { file: file.to_string(), reason }).collect(),
    }
}
