//! Collects handlers with their OpenAPI descriptions. A description is built only on request, since that is slow.

use std::sync::{Arc, LazyLock};

use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::routing::{MethodFilter, MethodRouter};
use utoipa::openapi::{HttpMethod, OpenApi};

use super::{App, ErrorResponse, params};

pub struct Routes {
    pub handlers: Vec<(String, MethodRouter<App>)>,
    pub descriptions: Vec<fn() -> OpenApi>,
}

/// Builds the [`Routes`] for some functions that have a `#[utoipa::path]`.
macro_rules! routes_of {
    ($($handler:ident),+ $(,)?) => {{
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($handler),+))]
        struct Described;
        let routes = $crate::http::Routes::described_by(<Described as utoipa::OpenApi>::openapi);
        pastey::paste! { routes$(.with::<[<__path_ $handler>], _>($handler))+ }
    }};
}
pub(crate) use routes_of;

impl Routes {
    pub fn described_by(description: fn() -> OpenApi) -> Self {
        Self { handlers: Vec::new(), descriptions: vec![description] }
    }

    pub fn with<P: utoipa::Path, T: 'static>(mut self, handler: impl Handler<T, App>) -> Self {
        let method = match P::methods()[..] {
            [HttpMethod::Get] => MethodFilter::GET,
            [HttpMethod::Post] => MethodFilter::POST,
            [HttpMethod::Put] => MethodFilter::PUT,
            [HttpMethod::Patch] => MethodFilter::PATCH,
            [HttpMethod::Delete] => MethodFilter::DELETE,
            _ => unreachable!("a route has one of the usual methods"),
        };
        let names = Arc::new(LazyLock::<Vec<String>>::new(params::names_of::<P>));
        let checked = move |State(app): State<App>, request: Request| async move {
            request.uri().query().map_or(Ok(()), |query| params::refuse_unknown(query, &names))?;
            Ok::<_, ErrorResponse>(handler.call(request, app).await)
        };
        self.handlers.push((P::path(), axum::routing::on(method, checked)));
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.handlers.extend(other.handlers);
        self.descriptions.extend(other.descriptions);
        self
    }
}
