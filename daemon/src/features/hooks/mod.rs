//! Decides what an agent is told, and when. The hooks in the client and the plugin only carry the text.

mod briefing;
mod conversations;
mod edits;
mod journal;

use std::path::{Path, PathBuf};

use nexus_api::agents::HookEvent;

pub use self::briefing::{Work, bad_settings, remarks_on_work, routing};
pub use self::conversations::{Conversations, Remark};
pub use self::edits::{remarks_on_lessons, remarks_on_scope};
pub use self::journal::Journal;
use crate::features::analysis::Versions;
use crate::index::WorkTree;

/// Hosts are also started in folders of downloads or notes, which nobody asked to have indexed.
const PROJECT_MARKS: [&str; 8] =
    [".git", ".opencode", ".nexusignore", "package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml"];

/// Compares an agent's edits with the moment before them.
pub struct EditChecker<'e> {
    pub tree: &'e mut WorkTree,
    pub versions: &'e mut Versions,
    pub journal: &'e mut Journal,
}

pub fn written_paths(event: &HookEvent) -> Vec<PathBuf> {
    event.files.iter().map(|file| Path::new(&event.directory).join(file)).collect()
}

/// An edit belongs to the work tree of its file, which need not be the one that the agent started in.
pub fn project_folder(event: &HookEvent) -> Option<PathBuf> {
    let start = written_paths(event).into_iter().next().unwrap_or_else(|| event.directory.clone().into());
    let (folder, home) = (start.ancestors().find(|it| it.is_dir())?, std::env::home_dir());
    let mut above = folder.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    above.any(|dir| PROJECT_MARKS.iter().any(|mark| dir.join(mark).exists())).then(|| folder.to_owned())
}
