//! Rejects requests from other users, who lack the token, and from web pages, which must state their origin.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use nexus_api::Problem;

use super::{App, ErrorResponse};
use crate::common::{Result, is_same_secret};
use crate::features::page::{OWN_CREDENTIAL_ROUTES, Pages, is_public};

const OPEN_ROUTES: [&str; 2] = ["/health", "/openapi.json"];

pub struct Guard {
    hosts: [String; 2],
    token: String,
    pages: Arc<Pages>,
}

impl Guard {
    pub fn new(port: u16, token: &str, app: &App) -> Self {
        Self {
            hosts: ["127.0.0.1", "localhost"].map(|host| format!("{host}:{port}")),
            token: token.into(),
            pages: Arc::clone(&app.pages),
        }
    }

    pub fn protect(self, router: Router) -> Router {
        async fn admit(
            State(guard): State<Arc<Guard>>,
            request: Request,
            next: Next,
        ) -> Result<Response, ErrorResponse> {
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
        let (token, path) = (bearer(request.headers()), request.uri().path());
        let is_open = || OPEN_ROUTES.contains(&path) || OWN_CREDENTIAL_ROUTES.contains(&path) || is_public(path);
        if !is_same_secret(token, &self.token) && !is_open() {
            let root = self.pages.root_for(token).ok_or_else(|| {
                Problem::new(401, "no-token", "the request lacks the daemon's token")
                    .hint("send the token in daemon.json as `Authorization: Bearer TOKEN`")
            })?;
            check_page_request(request, &root)?;
        }
        if !request.method().is_safe()
            && value(header::CONTENT_TYPE).is_some_and(|kind| !kind.starts_with("application/json"))
        {
            return Err(Problem::new(415, "not-json", "a request's body must be application/json"));
        }
        Ok(())
    }
}

fn check_page_request(request: &Request, root: &str) -> Result<()> {
    let refuse = |code, detail: &str| Err(Problem::new(403, code, detail).hint("use the token in daemon.json"));
    let query = serde_html_form::from_str::<Vec<(String, String)>>(request.uri().query().unwrap_or_default());
    let stays_inside = |name: &str, value: &str| name != "all_repos" && (name != "repo" || value == root);
    if !request.method().is_safe() {
        refuse("read-only", "a page token only reads")
    } else if request.uri().path() == "/repos"
        || !query.is_ok_and(|pairs| pairs.iter().all(|(name, value)| stays_inside(name, value)))
    {
        refuse("other-repository", &format!("this page token is only for repo={root}"))
    } else {
        Ok(())
    }
}

/// Returns the bearer token of a request, or an empty string if it has none.
pub fn bearer(headers: &HeaderMap) -> &str {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token)
}
