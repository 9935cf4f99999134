//! Query parameters and JSON bodies, with their faults as problems. A repeated key is a list.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use nexus_api::Problem;
use serde::de::DeserializeOwned;

use super::Refusal;

pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        serde_html_form::from_str(parts.uri.query().unwrap_or_default()).map(Self).map_err(|error| {
            Problem::bad_input("bad-parameter", error).hint("/openapi.json lists the parameters of each route").into()
        })
    }
}

pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        Json::from_request(request, state).await.map(|Json(body)| Self(body)).map_err(|fault| {
            let problem = Problem::new(fault.status().as_u16(), "bad-body", fault.body_text());
            problem.hint("send at most 16 MiB of JSON, as /openapi.json describes it").into()
        })
    }
}
