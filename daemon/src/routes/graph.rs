//! The routes about the graph itself.

use axum::extract::State;
use nexus_api::{
    Cycles, CyclesQuery, Declarations, Deps, DepsQuery, FileQuery, FindQuery, Findings, GraphDocument, Hubs, Question,
    Why, WhyQuery, Written,
};

use crate::features::graph;
use crate::http::{Answer, App, Params, RouteResult, Routes, routes_of};

pub fn routes() -> Routes {
    routes_of![export_graph, write_graph_files, deps, why, hubs, cycles, unresolved, outline, find]
}

/// Gives every file and import, as graph.json has them, or as Mermaid or DOT.
#[utoipa::path(get, path = "/graph", tag = "graph", params(Question), responses((status = OK, body = GraphDocument)))]
async fn export_graph(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &graph::graph_document(&project.tree))).await
}

/// Writes graph.json, graph.md and index.md to `.opencode/knowledge`.
#[utoipa::path(post, path = "/graph/files", tag = "graph", params(Question), responses((status = OK, body = Written)))]
async fn write_graph_files(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &graph::write_graph_files(&project.tree, |_| true)?))
        .await
}

/// Lists what a file imports and what imports it.
#[utoipa::path(get, path = "/graph/deps", tag = "graph", params(Question, DepsQuery), responses((status = OK, body = Deps)))]
async fn deps(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<DepsQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &graph::deps(&project.tree, question, &query)?))
        .await
}

/// Gives a shortest chain of imports from one file to another.
#[utoipa::path(get, path = "/graph/why", tag = "graph", params(Question, WhyQuery), responses((status = OK, body = Why)))]
async fn why(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<WhyQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &graph::why(&project.tree, &query)?)).await
}

/// Lists the most imported files.
#[utoipa::path(get, path = "/graph/hubs", tag = "graph", params(Question), responses((status = OK, body = Hubs)))]
async fn hubs(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &graph::hubs(&project.tree, question))).await
}

/// Lists the groups of files that import one another.
#[utoipa::path(get, path = "/graph/cycles", tag = "graph", params(Question, CyclesQuery), responses((status = OK, body = Cycles)))]
async fn cycles(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<CyclesQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &graph::cycles(&project.tree, question, &query)))
        .await
}

/// Lists the imports that lead to no file, and those whose name is computed.
#[utoipa::path(get, path = "/graph/unresolved", tag = "graph", params(Question), responses((status = OK, body = Findings)))]
async fn unresolved(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &graph::unresolved(&project.tree, question))).await
}

/// Lists the top-level declarations of a file, and the members of its types.
#[utoipa::path(get, path = "/graph/outline", tag = "graph", params(Question, FileQuery), responses((status = OK, body = Declarations)))]
async fn outline(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(FileQuery { file }): Params<FileQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &graph::outline(&mut project.analyzer(), question, &file)?)
    })
    .await
}

/// Finds declarations and members by name: exact matches first, then those that hold it in any letter case.
#[utoipa::path(get, path = "/graph/find", tag = "graph", params(Question, FindQuery), responses((status = OK, body = Declarations)))]
async fn find(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(FindQuery { name }): Params<FindQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &graph::find(&mut project.analyzer(), question, &name)?)
    })
    .await
}
