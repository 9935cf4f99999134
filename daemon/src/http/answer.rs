//! Turns reports and problems into responses.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use nexus_api::render::Render;
use nexus_api::{FINDINGS_HEADER, Format, LEVEL_HEADER, Level, Problem, Question, SPANS_MEDIA_TYPE};
use serde::{Deserialize, Serialize};

use crate::common::{Result, pretty_json};

pub type RouteResult = Result<Answer, ErrorResponse>;

/// A report in the form that was asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    format: Format,
    body: String,
    level: Option<Level>,
    findings: Option<usize>,
}

impl Answer {
    pub fn to(question: &Question, report: &(impl Render + Serialize)) -> Result<Self> {
        let format = question.format();
        let body = match format {
            Format::Json => Some(pretty_json(report)?),
            _ => report.render(format, question.limit.is_none()),
        };
        let body = body.ok_or_else(|| {
            Problem::bad_input("no-such-format", "this answer has no diagram of that kind")
                .hint("ask for json, text or markdown")
        })?;
        Ok(Self { format, body, level: None, findings: None })
    }

    pub fn with_level(self, level: Level) -> Self {
        Self { level: Some(level), ..self }
    }

    pub fn with_findings(self, findings: usize) -> Self {
        Self { findings: Some(findings), ..self }
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        let content_type = match self.format {
            Format::Json => "application/json",
            Format::Spans => SPANS_MEDIA_TYPE,
            Format::Markdown => "text/markdown; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        };
        let mut response = ([(header::CONTENT_TYPE, content_type)], self.body).into_response();
        if let Some(level) = self.level {
            response.headers_mut().insert(LEVEL_HEADER, HeaderValue::from_static(level.as_str()));
        }
        if let Some(findings) = self.findings {
            response.headers_mut().insert(FINDINGS_HEADER, findings.into());
        }
        response
    }
}

pub struct ErrorResponse(pub Problem);

impl From<Problem> for ErrorResponse {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for ErrorResponse {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_server_error() {
            tracing::warn!("{}", self.0.detail);
        }
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], axum::Json(self.0)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
