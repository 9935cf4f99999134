//! The routes about the daemon itself.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use nexus_api::agents::{HealthQuery, PROOF_HEADER};
use nexus_api::{Format, Health, Problem, VERSION};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};

use crate::common::Token;
use crate::features::page::with_examples;
use crate::http::{App, Params, Routes, routes_of};

#[derive(OpenApi)]
#[openapi(
    info(title = "Nexus", description = "Facts about the repositories on this machine. The address and token are in daemon.json."),
    components(schemas(Format, Problem)),
    security(("token" = []))
)]
struct Api;

pub(super) fn routes() -> Routes {
    routes_of![health, shutdown]
}

/// Builds the OpenAPI description of `routes`, and adds what they all share: the token and the form of errors.
pub(super) fn description(routes: &[fn() -> openapi::OpenApi]) -> impl IntoResponse + use<> {
    let mut api = routes.iter().fold(Api::openapi(), |api, describe| api.merge_from(describe()));
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", token);
    let problem = ResponseBuilder::new()
        .description("Why there is no answer: 4xx for a fault of the request, 5xx for one of Nexus.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for item in api.paths.paths.values_mut() {
        let openapi::PathItem { get, post, put, patch, delete, .. } = item;
        for operation in [get, post, put, patch, delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
    let api = with_examples(serde_json::to_value(api).unwrap_or_default());
    ([(header::CONTENT_TYPE, "application/json")], format!("{api:#}\n"))
}

/// Says that the daemon is alive. Needs no token.
///
/// A caller that cannot test the lock on daemon.json sends a challenge, to learn that the port is still this daemon's.
#[utoipa::path(get, path = "/health", tag = "daemon", security(()), params(HealthQuery), responses((status = OK, body = Health)))]
async fn health(token: Option<Extension<Token>>, Params(query): Params<HealthQuery>) -> impl IntoResponse {
    let proof = token.zip(query.challenge).map(|(token, challenge)| [(PROOF_HEADER, token.sign(&challenge))]);
    (proof, Json(Health { version: VERSION.into(), pid: std::process::id() }))
}

/// Stops the daemon. This route stays the same in every release.
#[utoipa::path(post, path = "/shutdown", tag = "daemon", responses((status = ACCEPTED, description = "It is stopping.")))]
async fn shutdown(State(app): State<App>) -> StatusCode {
    app.stop();
    StatusCode::ACCEPTED
}
