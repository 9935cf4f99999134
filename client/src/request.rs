//! One request to the daemon, over HTTP or a pipe.

use reqwest::Method;
use serde::Serialize;

const REPEATABLE_WRITES: [&str; 5] = ["/blast/task", "/graph/files", "/refresh", "/repos", "/repos/off"];

pub struct Request {
    pub method: Method,
    pub uri: String,
    /// The body, as JSON.
    pub body: Option<String>,
}

impl Request {
    pub fn new(method: Method, path: &str) -> Self {
        Self { method, uri: path.into(), body: None }
    }

    pub fn get(path: &str) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: &str) -> Self {
        Self::new(Method::POST, path)
    }

    pub fn with_body(self, body: &impl Serialize) -> Self {
        Self { body: Some(serde_json::to_string(body).expect("wire types are JSON")), ..self }
    }

    /// Whether the request is safe to send twice.
    pub fn is_repeatable(&self) -> bool {
        let path = self.uri.split('?').next().unwrap_or_default();
        self.method.is_safe() || REPEATABLE_WRITES.contains(&path)
    }

    /// Adds the fields of a struct as query parameters.
    pub fn with(mut self, parameters: &impl Serialize) -> Self {
        let query = serde_html_form::to_string(parameters).expect("query parameters are flat");
        if !query.is_empty() {
            self.uri.push(if self.uri.contains('?') { '&' } else { '?' });
            self.uri.push_str(&query);
        }
        self
    }
}
