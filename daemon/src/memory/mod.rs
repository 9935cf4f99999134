//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod context;
mod folder;
mod instructions;
mod lessons;
mod notes;
mod shelf;
mod typed;

use std::path::PathBuf;

use crate::git::lineage::Lineage;
use crate::http::Routes;
use crate::tree::WorkTree;

/// What a work tree remembers between questions.
#[derive(Default)]
pub struct State {
    lessons: lessons::Store,
    concepts: concepts::Store,
    lineage: Lineage,
}

pub fn routes() -> Routes {
    lessons::routes()
        .merge(concepts::routes())
        .merge(notes::routes())
        .merge(context::routes())
        .merge(instructions::routes())
}

impl WorkTree {
    /// The root that holds a record. A task's own worktree lacks the records that are not committed,
    /// and would take new ones with it when it goes, so it uses those of the plan's checkout.
    fn home_of(&mut self, record: &str) -> PathBuf {
        let borrows = self.root.join(".git").is_file() && self.root.join(record).symlink_metadata().is_err();
        if borrows { self.records_root() } else { self.root.to_path_buf() }
    }
}
