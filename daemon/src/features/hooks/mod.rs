//! Decides what an agent is told, and when. The hooks in the client and the plugin only carry the text.

mod briefing;
mod conversations;
mod edits;
mod journal;

use std::path::{Path, PathBuf};

use nexus_api::agents::HookEvent;

pub use self::briefing::{Work, bad_settings, messages_about_work, routing};
pub use self::conversations::{Conversations, Message};
pub use self::edits::{messages_about_lessons, messages_about_scope};
pub use self::journal::Journal;
use crate::features::analysis::Versions;
use crate::index::WorkTree;

/// Hooks only act in a folder with one of these. Agents also run in folders that should not be indexed, such as
/// downloads.
const PROJECT_MARKS: [&str; 8] =
    [".git", ".opencode", ".nexusignore", "package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml"];

/// Compares each edit of an agent with the files just before it.
pub struct EditChecker<'e> {
    pub tree: &'e mut WorkTree,
    pub versions: &'e mut Versions,
    pub journal: &'e mut Journal,
}

pub fn written_paths(event: &HookEvent) -> Vec<PathBuf> {
    event.files.iter().map(|file| Path::new(&event.directory).join(file)).collect()
}

/// Returns the folder of the project that an event is about. For an edit, that is where the file is, which need not be
/// where the agent started.
pub fn project_folder(event: &HookEvent) -> Option<PathBuf> {
    let start = written_paths(event).into_iter().next().unwrap_or_else(|| event.directory.clone().into());
    let (folder, home) = (start.ancestors().find(|dir| dir.is_dir())?, std::env::home_dir());
    let mut above = folder.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    above.any(|dir| PROJECT_MARKS.iter().any(|mark| dir.join(mark).exists())).then(|| folder.to_owned())
}
