//! Reads and writes the files of a work tree, for the index, plans and memory alike.
//!
//! [`Root`] reads source files, [`TreeFiles`] reads and edits the files that Nexus keeps in a repository, and
//! [`Stamp`] tells whether a file has changed. Nothing here follows a link out of the work tree.

mod layout;
mod names;
mod root;
pub mod settings;
mod stamp;
pub mod text;
mod tree_files;

pub use self::layout::{KNOWLEDGE, NOTES_FILE, OWN_FILES, PLANS, TASKS, is_record};
pub use self::names::{MAX_SUGGESTIONS, glob_matches, nearest};
pub use self::root::{Entry, EntryKind, Root};
pub use self::stamp::{Stamp, Stamps};
pub use self::tree_files::{FileError, LOCAL_HEADER, MAX_RECORD_BYTES, TreeFiles};

/// The present time to the second, as records and reports state it.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
