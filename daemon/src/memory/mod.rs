//! Lessons, concepts, notes, context and instructions.

use crate::http::Routes;

/// What a work tree remembers between questions.
#[derive(Default)]
pub struct State {}

pub fn routes() -> Routes {
    Routes::new()
}
