//! The routes of concepts.

use axum::extract::State;
use nexus_api::Question;
use nexus_api::memory::{
    Concept, ConceptChanges, ConceptLink, ConceptRoots, Concepts, Conflicts, IdQuery, Import, Imported, NewConcept,
    RemovalQuery, Resolution, SearchQuery,
};

use crate::http::{Answer, App, Body, Params, RouteResult, Routes, routes_of};

const BRIEF_ROOTS: usize = 24;
const BRIEF_MATCHES: usize = 10;

pub fn routes() -> Routes {
    routes_of![
        list_concepts,
        add_concept,
        update_concept,
        remove_concept,
        search_concepts,
        show_concept,
        link_concepts,
        unlink_concepts,
        concept_conflicts,
        resolve_concept,
        import_concepts
    ]
}

/// Lists the concepts that have no parent, with totals.
#[utoipa::path(get, path = "/concepts", tag = "memory", params(Question), responses((status = OK, body = ConceptRoots)))]
async fn list_concepts(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        Answer::to(question, &project.memory().concept_roots(question.cap(BRIEF_ROOTS))?)
    })
    .await
}

/// Ranks concepts as lessons are ranked.
#[utoipa::path(get, path = "/concepts/search", tag = "memory", params(Question, SearchQuery), responses((status = OK, body = Concepts)))]
async fn search_concepts(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SearchQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.memory().search_concepts(&query, question.cap(BRIEF_MATCHES))?)
    })
    .await
}

/// Gives one concept with its parts and links.
#[utoipa::path(get, path = "/concepts/entry", tag = "memory", params(Question, IdQuery), responses((status = OK, body = Concept)))]
async fn show_concept(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<IdQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().show_concept(&query.id)?)).await
}

/// Records a concept in a Markdown file of its own.
#[utoipa::path(post, path = "/concepts", tag = "memory", params(Question), request_body = NewConcept, responses((status = OK, body = Concept)))]
async fn add_concept(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(concept): Body<NewConcept>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().add_concept(concept)?)).await
}

/// Replaces some fields of a concept. Its id stays.
#[utoipa::path(patch, path = "/concepts", tag = "memory", params(Question, IdQuery), request_body = ConceptChanges, responses((status = OK, body = Concept)))]
async fn update_concept(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<IdQuery>,
    Body(changes): Body<ConceptChanges>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.memory().update_concept(&query.id, changes)?)
    })
    .await
}

/// Marks a concept as removed, and deletes its links.
#[utoipa::path(delete, path = "/concepts", tag = "memory", params(Question, RemovalQuery), responses((status = OK, body = Concept)))]
async fn remove_concept(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<RemovalQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().remove_concept(query)?)).await
}

/// Links one concept to another. Doing so twice is no error.
#[utoipa::path(post, path = "/concepts/links", tag = "memory", params(Question), request_body = ConceptLink, responses((status = OK, body = Concept)))]
async fn link_concepts(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(link): Body<ConceptLink>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().link_concepts(link)?)).await
}

/// Deletes a link.
#[utoipa::path(delete, path = "/concepts/links", tag = "memory", params(Question, ConceptLink), responses((status = OK, body = Concept)))]
async fn unlink_concepts(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(link): Params<ConceptLink>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().unlink_concepts(link)?)).await
}

/// Lists the concepts whose files git could not merge, with both versions.
#[utoipa::path(get, path = "/concepts/conflicts", tag = "memory", params(Question), responses((status = OK, body = Conflicts)))]
async fn concept_conflicts(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &project.memory().concept_conflicts()?)).await
}

/// Replaces both versions of a concept with one.
#[utoipa::path(post, path = "/concepts/conflicts", tag = "memory", params(Question), request_body = Resolution, responses((status = OK, body = Concept)))]
async fn resolve_concept(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(resolution): Body<Resolution>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().resolve_concept(resolution)?))
        .await
}

/// Copies the concepts of a MegaMemory database, which is left as it is.
#[utoipa::path(post, path = "/concepts/import", tag = "memory", params(Question), request_body = Import, responses((status = OK, body = Imported)))]
async fn import_concepts(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(import): Body<Import>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().import_concepts(&import)?)).await
}
