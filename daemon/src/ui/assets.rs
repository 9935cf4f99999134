//! The page's files, compiled in. They hold no secret and nothing of any repository.

use axum::Router;
use axum::http::header;
use axum::response::Redirect;
use axum::routing::get;

use crate::http::App;

/// Nothing inline and nothing foreign; with trusted types, no script can turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
     base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[
            ("/ui/", include_str!("../../page/index.html")),
            $((concat!("/ui/", $name), include_str!(concat!("../../page/", $name)))),*
        ]
    };
}

const FILES: &[(&str, &str)] = files![
    "icon.svg",
    "style/base.css",
    "style/views.css",
    "api.js",
    "dom.js",
    "live.js",
    "main.js",
    "parts.js",
    "radius.js",
    "route.js",
    "treemap.js",
    "views/activity.js",
    "views/change.js",
    "views/map.js",
    "views/memory.js",
    "views/plan.js",
    "views/reference.js",
];

const SHORTCUTS: [(&str, &str); 3] = [("/", "/ui/"), ("/ui", "/ui/"), ("/docs", "/ui/#/api")];

pub fn is_public(path: &str) -> bool {
    FILES.iter().chain(&SHORTCUTS).any(|(route, _)| *route == path)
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
