//! Query parameters, with repeated keys as lists and faults as problems.

use axum::extract::FromRequestParts;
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
