//! Plans, drift, gates, tasks and the next step.

use crate::http::Routes;

/// What a work tree remembers between questions.
#[derive(Default)]
pub struct State {}

pub fn routes() -> Routes {
    Routes::new()
}
