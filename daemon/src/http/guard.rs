//! Keeps out other users, who lack the token, and web pages, which cannot hide where they are from.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use nexus_api::Problem;

use super::Refusal;
use crate::Result;

const OPEN_ROUTES: [&str; 2] = ["/health", "/openapi.json"];

pub struct Guard {
    hosts: [String; 2],
    token: String,
}

impl Guard {
    pub fn new(port: u16, token: &str) -> Self {
        Self { hosts: ["127.0.0.1", "localhost"].map(|host| format!("{host}:{port}")), token: token.into() }
    }

    pub fn protect(self, router: Router) -> Router {
        async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Result<Response, Refusal> {
            guard.check(&request)?;
            Ok(next.run(request).await)
        }
        router.layer(middleware::from_fn_with_state(Arc::new(self), admit))
    }

    fn check(&self, request: &Request) -> Result<()> {
        let value = |name: HeaderName| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let is_ours = |host: &str| self.hosts.iter().any(|ours| ours.eq_ignore_ascii_case(host));
        if !value(header::HOST).is_some_and(is_ours) {
            return Err(Problem::new(403, "foreign-host", "the Host header does not name this daemon")
                .hint("use the url in daemon.json"));
        }
        if value(header::ORIGIN).is_some_and(|origin| !origin.strip_prefix("http://").is_some_and(is_ours)) {
            return Err(Problem::new(403, "foreign-origin", "requests from other origins are refused"));
        }
        let credentials = value(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let has_token = credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && constant_time_eq::constant_time_eq(token.as_bytes(), self.token.as_bytes())
        });
        if !has_token && !OPEN_ROUTES.contains(&request.uri().path()) {
            return Err(Problem::new(401, "no-token", "the request lacks the daemon's token")
                .hint("send the token in daemon.json as `Authorization: Bearer TOKEN`"));
        }
        if !request.method().is_safe()
            && value(header::CONTENT_TYPE).is_some_and(|kind| !kind.starts_with("application/json"))
        {
            return Err(Problem::new(415, "not-json", "a request's body must be application/json"));
        }
        Ok(())
    }
}
