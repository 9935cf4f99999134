//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod context;
mod instructions;
mod lessons;
mod notes;
mod shelf;
mod typed;

use crate::git::lineage::Lineage;
use crate::http::Routes;

/// What a work tree remembers between questions.
#[derive(Default)]
pub struct State {
    lessons: lessons::Book,
    concepts: concepts::Store,
    lineage: Lineage,
}

pub fn routes() -> Routes {
    Routes::new()
        .merge(lessons::routes())
        .merge(concepts::routes())
        .merge(notes::routes())
        .merge(context::routes())
        .merge(instructions::routes())
}
