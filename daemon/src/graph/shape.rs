//! Neighbours, chains, hubs, cycles and loose ends.

use std::collections::BTreeSet;

use axum::extract::State;
use nexus_api::render::counted;
use nexus_api::{
    ChainStep, Cycle, Cycles, CyclesQuery, Defect, Deps, DepsQuery, Findings, Hub, Hubs, Neighbour, Question, Why,
    WhyQuery,
};
use nexus_graph::{FileId, Link};

use crate::http::{Answer, Answered, App, Params, Routes, routes_of};

const BRIEF_ENTRIES: usize = 60;

pub(super) fn routes() -> Routes {
    routes_of![deps, why, hubs, cycles, unresolved]
}

/// Lists what a file imports and what imports it.
#[utoipa::path(get, path = "/graph/deps", tag = "graph", params(Question, DepsQuery), responses((status = OK, body = Deps)))]
async fn deps(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<DepsQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let (id, graph) = (tree.locate_file(&query.file)?, &tree.graph);
        let [(imports, imports_total), (importers, importers_total)] = [false, true].map(|upwards| {
            let all = graph.neighbourhood(id, query.depth.unwrap_or(1).max(1), upwards);
            let listed = all.iter().take(question.cap(BRIEF_ENTRIES));
            (listed.map(|&(id, depth)| Neighbour { file: graph[id].path.to_string(), depth }).collect(), all.len())
        });
        let [external, unresolved] = [Link::External, Link::Unresolved].map(|kind| {
            let imports = graph[id]
                .imports()
                .filter(|(import, link)| **link == kind && (import.kind.is_stated() || kind == Link::Unresolved));
            imports.map(|(import, _)| import.specifier.to_string()).collect::<BTreeSet<_>>().into_iter().collect()
        });
        Answer::to(
            question,
            &Deps {
                file: graph[id].path.to_string(),
                imports,
                imports_total,
                importers,
                importers_total,
                external,
                unresolved,
            },
        )
    })
    .await
}

/// Gives a shortest chain of imports from one file to another.
#[utoipa::path(get, path = "/graph/why", tag = "graph", params(Question, WhyQuery), responses((status = OK, body = Why)))]
async fn why(State(app): State<App>, Params(question): Params<Question>, Params(query): Params<WhyQuery>) -> Answered {
    app.ask(question, move |tree, question| {
        let (from, to, graph) = (tree.locate_file(&query.from)?, tree.locate_file(&query.to)?, &tree.graph);
        let forward = graph.chain(from, to);
        let backward = forward.is_none().then(|| graph.chain(to, from)).flatten();
        let (reversed, files) = (backward.is_some(), forward.or(backward).unwrap_or_default());
        let step = |(at, &id): (usize, &FileId)| ChainStep {
            file: graph[id].path.to_string(),
            line: files.get(at + 1).and_then(|&next| graph.import_line(id, next)),
        };
        let [from, to] = [from, to].map(|id| graph[id].path.to_string());
        Answer::to(question, &Why { from, to, chain: files.iter().enumerate().map(step).collect(), reversed })
    })
    .await
}

/// Lists the most imported files.
#[utoipa::path(get, path = "/graph/hubs", tag = "graph", params(Question), responses((status = OK, body = Hubs)))]
async fn hubs(State(app): State<App>, Params(question): Params<Question>) -> Answered {
    app.ask(question, |tree, question| {
        let (graph, all) = (&tree.graph, tree.graph.hubs());
        let hub = |&(id, importers): &(FileId, _)| Hub {
            file: graph[id].path.to_string(),
            importers,
            imports: graph.imported(id).count(),
        };
        Answer::to(
            question,
            &Hubs { hubs: all.iter().take(question.cap(BRIEF_ENTRIES)).map(hub).collect(), total: all.len() },
        )
    })
    .await
}

/// Lists the groups of files that import one another.
#[utoipa::path(get, path = "/graph/cycles", tag = "graph", params(Question, CyclesQuery), responses((status = OK, body = Cycles)))]
async fn cycles(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<CyclesQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let (all, cap) = (tree.graph.cycles(query.types), question.cap(BRIEF_ENTRIES));
        let paths = |ids: &[FileId], cap| ids.iter().take(cap).map(|&id| tree.graph[id].path.to_string()).collect();
        let cycles = all.iter().take(cap).map(|it| Cycle {
            size: it.files.len(),
            files: paths(&it.files, cap),
            example: paths(&it.example, usize::MAX),
        });
        Answer::to(question, &Cycles { cycles: cycles.collect(), total: all.len() })
    })
    .await
}

/// Lists the imports that lead to no file, and those whose name is computed.
#[utoipa::path(get, path = "/graph/unresolved", tag = "graph", params(Question), responses((status = OK, body = Findings)))]
async fn unresolved(State(app): State<App>, Params(question): Params<Question>) -> Answered {
    app.ask(question, |tree, question| {
        let (files, health) = (|| tree.graph.files().map(|id| &tree.graph[id]), tree.graph.health());
        let unresolved = files().flat_map(|file| {
            let imports = file.imports().filter(|(_, link)| **link == Link::Unresolved);
            imports.map(move |(import, _)| {
                (file, import.line, "unresolved-import", format!("{:?} leads to no indexed file", import.specifier))
            })
        });
        let computed = files().flat_map(|file| {
            file.facts()
                .computed_imports
                .iter()
                .map(move |&line| (file, line, "computed-import", "the name is computed".into()))
        });
        let listed = unresolved.chain(computed).take(question.cap(BRIEF_ENTRIES));
        let findings = Findings {
            problems: listed
                .map(|(file, line, kind, message)| Defect {
                    change: None,
                    file: file.path.to_string(),
                    line,
                    kind: kind.into(),
                    message,
                })
                .collect(),
            total: health.unresolved_imports + health.computed_imports,
            possible: Vec::new(),
            possible_total: 0,
            summary: format!(
                "{}, and {} with a computed name.",
                counted(health.unresolved_imports, "unresolved import"),
                health.computed_imports
            ),
            uncertainties: Vec::new(),
        };
        Answer::to(question, &findings)
    })
    .await
}
