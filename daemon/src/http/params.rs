//! Extracts query parameters and JSON bodies, and reports what is wrong with them. A repeated key gives a list.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use nexus_api::{Problem, Question};
use serde::de::DeserializeOwned;
use utoipa::IntoParams;
use utoipa::openapi::RefOr;

use super::ErrorResponse;

/// Returns the parameter names that a route accepts. All routes accept those of [`Question`], so callers can always
/// send them.
pub(super) fn names_of<P: utoipa::Path>() -> Vec<String> {
    let mut names: Vec<_> = Question::into_params(|| None).into_iter().map(|parameter| parameter.name).collect();
    for parameter in P::operation().parameters.into_iter().flatten() {
        if let RefOr::T(parameter) = parameter
            && !names.contains(&parameter.name)
        {
            names.push(parameter.name);
        }
    }
    names
}

/// Rejects unknown parameters. Ignoring a misspelt one would answer a different question from the one that was asked.
pub(super) fn refuse_unknown(query: &str, names: &[String]) -> Result<(), Problem> {
    let pairs: Vec<(String, String)> = serde_html_form::from_str(query).unwrap_or_default();
    pairs.iter().find(|(name, _)| !names.contains(name)).map_or(Ok(()), |(name, _)| {
        let unknown = Problem::bad_input("bad-parameter", format!("this route has no parameter `{name}`"));
        Err(unknown.hint(format!("it takes {}", names.join(", "))))
    })
}

pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ErrorResponse> {
        let query = serde_html_form::Deserializer::from_bytes(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(query).map(Self).map_err(|error| {
            Problem::bad_input("bad-parameter", error).hint("/openapi.json lists the parameters of each route").into()
        })
    }
}

pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ErrorResponse;

    async fn from_request(request: Request, state: &S) -> Result<Self, ErrorResponse> {
        Json::from_request(request, state).await.map(|Json(body)| Self(body)).map_err(|fault| {
            let problem = Problem::new(fault.status().as_u16(), "bad-body", fault.body_text());
            let is_too_large = fault.status() == StatusCode::PAYLOAD_TOO_LARGE;
            problem
                .hint(if is_too_large {
                    "send at most 16 MiB"
                } else {
                    "/openapi.json describes the body of each route"
                })
                .into()
        })
    }
}
