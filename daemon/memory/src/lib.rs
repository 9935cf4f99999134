//! Every rule of what Nexus remembers: lessons, concepts, notes, checkpoints, the context and instruction files.
//!
//! The files are the source of truth. They are not watched, so their stats are compared at each question. Each new
//! lesson and each concept has a file of its own, so that git merges them without mixing two up. [`Memory`] knows a
//! work tree only through the [`Repository`] trait.

pub mod checkpoints;
pub mod concepts;
pub mod context;
mod folder;
mod input;
pub mod instructions;
pub mod lessons;
mod markdown;
pub mod notes;
mod repository;
pub mod search;
mod search_index;
mod text;

use std::path::{Path, PathBuf};

pub use self::repository::{Change, Head, Renames, Repository, ResolvedPath, SymbolChange, Wait};
pub use self::text::{short_id, tidy};

type Result<T, E = nexus_api::Problem> = std::result::Result<T, E>;

/// The memory of one work tree, for the length of one question.
pub struct Memory<'m> {
    repo: Box<dyn Repository + 'm>,
    state: &'m mut State,
    records_root: PathBuf,
}

/// The lessons and concepts of one work tree, as they are cached between questions.
#[derive(Default)]
pub struct State {
    lessons: lessons::Store,
    concepts: concepts::Store,
}

/// Whether a root is that of a linked git worktree. Only those borrow records from another root.
pub fn is_linked_worktree(root: &Path) -> bool {
    root.join(".git").is_file()
}

impl<'m> Memory<'m> {
    /// `records_root` is the root that holds the plan. It differs from the repository's only in a task's own work tree.
    pub fn new(repo: impl Repository + 'm, state: &'m mut State, records_root: PathBuf) -> Self {
        Self { repo: Box::new(repo), state, records_root }
    }

    /// Returns the root that holds a record.
    ///
    /// A task's own worktree uses the records of the plan's checkout if it has none. It lacks the uncommitted ones, and
    /// new ones would be lost when it is deleted.
    fn root_of_record(&self, record: &str) -> PathBuf {
        let root = self.repo.root();
        let borrows = is_linked_worktree(root) && root.join(record).symlink_metadata().is_err();
        if borrows { self.records_root.clone() } else { root.to_path_buf() }
    }
}
