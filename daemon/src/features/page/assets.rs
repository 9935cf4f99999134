//! The page's files, which are compiled into the daemon. They hold no secret and no data of any repository.

/// The content security policy. It forbids inline and foreign content, and stops scripts from turning text into markup.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
     base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[
            ("/ui/", include_str!("../../../page/index.html")),
            $((concat!("/ui/", $name), include_str!(concat!("../../../page/", $name)))),*
        ]
    };
}

pub const FILES: &[(&str, &str)] = files![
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

pub const SHORTCUTS: [(&str, &str); 3] = [("/", "/ui/"), ("/ui", "/ui/"), ("/docs", "/ui/#/api")];

pub fn is_public(path: &str) -> bool {
    FILES.iter().chain(&SHORTCUTS).any(|(route, _)| *route == path)
}
