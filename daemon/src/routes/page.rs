//! The routes that only the page in the browser needs.

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::Redirect;
use axum::routing::get;
use axum::{Json, Router};
use nexus_api::ui::{Excerpt, FileMap, LinesQuery, PageCode, PageProof, PageToken, ProofQuery, RepoQuery};

use crate::common::Result;
use crate::features::page::{FILES, POLICY, SHORTCUTS, excerpt, map_of};
use crate::http::{App, ErrorResponse, Params, Routes, bearer, routes_of};

pub fn routes() -> Routes {
    routes_of![issue_page_code, issue_page_token, prove_to_page, file_map, source_lines]
}

/// Gives a code that buys one page token, and starts to index the repository.
#[utoipa::path(post, path = "/ui/codes", tag = "page", params(RepoQuery), responses((status = OK, body = PageCode)))]
async fn issue_page_code(
    State(app): State<App>,
    Params(query): Params<RepoQuery>,
) -> Result<Json<PageCode>, ErrorResponse> {
    let root = app.repos.root_of(&query.repo)?.display().to_string();
    app.repos.tell(&root, |_| ())?;
    Ok(Json(app.pages.issue_code(root)?))
}

/// Trades a code for a page token.
///
/// Send the code as the bearer token. The page token lasts 12 hours, and is good only for GET and for one repository.
/// Its `reload_code`, or the token itself, gets the same token again.
#[utoipa::path(post, path = "/ui/tokens", tag = "page", responses((status = OK, body = PageToken)))]
async fn issue_page_token(State(app): State<App>, headers: HeaderMap) -> Result<Json<PageToken>, ErrorResponse> {
    Ok(Json(app.pages.redeem(bearer(&headers))?))
}

/// Shows a page that the port is still this daemon's, before the page sends its token.
///
/// Send the page token's `id` as the bearer token.
#[utoipa::path(get, path = "/ui/proof", tag = "page", params(ProofQuery), responses((status = OK, body = PageProof)))]
async fn prove_to_page(
    State(app): State<App>,
    headers: HeaderMap,
    query: Result<Params<ProofQuery>, ErrorResponse>,
) -> Result<Json<PageProof>, ErrorResponse> {
    Ok(Json(PageProof { proof: app.pages.token_with_id(bearer(&headers))?.sign(&query?.0.challenge) }))
}

/// Lists every source file with its size and its number of importers.
#[utoipa::path(get, path = "/graph/map", tag = "graph", params(RepoQuery), responses((status = OK, body = FileMap)))]
async fn file_map(State(app): State<App>, Params(query): Params<RepoQuery>) -> Result<Json<FileMap>, ErrorResponse> {
    Ok(Json(app.repos.ask(&query.repo, |project| Ok(map_of(&project.tree))).await?))
}

/// Gives a line of a source file, and the lines that use an import, each with its neighbours.
#[utoipa::path(get, path = "/graph/lines", tag = "graph", params(RepoQuery, LinesQuery), responses((status = OK, body = Excerpt)))]
async fn source_lines(
    State(app): State<App>,
    Params(RepoQuery { repo }): Params<RepoQuery>,
    Params(query): Params<LinesQuery>,
) -> Result<Json<Excerpt>, ErrorResponse> {
    Ok(Json(app.repos.ask(&repo, move |project| excerpt(&project.tree, &query)).await?))
}

pub fn pages() -> Router<App> {
    let mut router = Router::new();
    for (route, target) in SHORTCUTS {
        router = router.route(route, get(move || async move { Redirect::temporary(target) }));
    }
    for &(route, content) in FILES {
        let content_type = match route.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        let headers = move || {
            [
                (header::CONTENT_TYPE, content_type),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::REFERRER_POLICY, "no-referrer"),
                (header::CACHE_CONTROL, "no-cache"),
            ]
        };
        router = router.route(route, get(move || async move { (headers(), content) }));
    }
    router
}
