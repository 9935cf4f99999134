//! All that memory can ask of the repository that it is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use nexus_api::{Finding, Level, Problem};
use nexus_files::Root;
use nexus_graph::diff::ChangeKind;
use nexus_graph::{Graph, Path};

use crate::Result;
use crate::search::Index;

/// The work tree that a question was asked in.
pub trait Repository {
    fn root(&self) -> &Root;

    fn graph(&self) -> &Graph;

    /// A number that grows whenever a file or git's index may have changed.
    fn generation(&self) -> u64;

    fn head(&self) -> Head;

    /// Resolves a path that a user gave, which may be relative to the user's folder.
    fn resolve(&self, input: &str) -> Result<ResolvedPath>;

    /// Returns the error for a path that does not exist, with suggestions.
    fn no_such_file(&self, input: &str, meant: &str) -> Problem;

    /// Whether a path that is not in the graph could exist all the same, as an ignored one can.
    fn may_exist(&self, path: &str) -> bool;

    fn renames(&self) -> Renames<'_>;

    /// Reads git's history until [`Self::renames`] explains the `missing` paths, or the wait is over.
    fn follow_renames(&mut self, missing: &[String], wait: Wait);

    /// Analyses the work on the present branch, whether it is committed or not.
    fn change(&mut self) -> Result<Change>;

    /// Summarises the blast radius of some files or symbols in one line. Without targets, it summarises the change.
    ///
    /// The targets are absolute paths. The result is `None` if they stand for no file.
    fn blast_summary(&mut self, targets: Vec<String>) -> Result<Option<String>>;

    /// Loads the search index that was saved under this key. It is only a cache, so it may be missing or old.
    fn load_index(&self, key: &str) -> Option<Arc<Index>>;

    fn save_index(&self, key: &str, index: Arc<Index>);
}

/// The present branch and commit. Both are `None` without git.
#[derive(Default)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub struct ResolvedPath {
    /// The path from the root.
    pub path: String,
    pub is_present: bool,
}

/// What is known so far of the files that were deleted or renamed.
pub struct Renames<'r> {
    /// Each path that was removed, with the paths that it was renamed to.
    pub removals: &'r BTreeMap<Path, Vec<Path>>,
    /// A number that grows whenever more becomes known.
    pub version: u64,
    /// Whether some of the history has yet to be read.
    pub is_reading: bool,
}

/// How long to wait for git's history.
#[derive(Clone, Copy)]
pub enum Wait {
    /// The wait is short, because the lessons are part of another answer that must not be held up.
    Brief,
    Full,
}

pub struct Change {
    pub level: Level,
    /// The name of the base that the change is measured from.
    pub since: String,
    /// The reasons for the level, most important first.
    pub reasons: Vec<String>,
    pub notes: Vec<String>,
    pub files: Vec<Path>,
    /// The imports and uses that it breaks.
    pub problems: Vec<Finding>,
    pub symbols: Vec<SymbolChange>,
}

/// The change of one declaration, or of a whole file if it names none.
pub struct SymbolChange {
    pub file: Path,
    pub symbol: Option<String>,
    pub kind: ChangeKind,
    pub moved_from: Option<Path>,
    pub users: usize,
}
