//! All that the planner can ask of the repository that a plan is in.

use std::path::Path;

use nexus_api::{Finding, Level, Problem};
use nexus_files::Root;
use nexus_files::settings::Settings;
use nexus_git::{Ends, Git, Snapshot};
use nexus_graph::Graph;

use crate::Result;

/// The work tree that a question was asked in.
///
/// `records_root` is the root that holds the plan. A task's own work tree borrows its lessons from there.
pub trait Repository {
    fn root(&self) -> &Root;

    fn settings(&self) -> Result<&Settings>;

    fn graph(&self) -> &Graph;

    /// The git repository, or the reason that it cannot be read.
    fn git(&self) -> Result<&Git, &Problem>;

    /// A number that grows whenever a file or git's index may have changed.
    fn generation(&self) -> u64;

    /// Returns the files as they are now, including the tracked ones that the graph leaves out.
    fn snapshot(&mut self) -> Result<Snapshot>;

    /// Notices the files that the planner has just written.
    fn catch_up(&mut self) -> Result<()>;

    /// Notices even the writes that raise no file event, such as those through a hard link.
    fn compare_stats(&mut self) -> Result<()>;

    fn open_worktree(&self, root: &str) -> Result<Box<dyn Worktree>>;

    /// Lists the other code that uses some indexed files directly.
    fn direct_users(&mut self, files: &[String]) -> Result<Vec<String>>;

    fn change(&mut self, ends: Ends) -> Result<ChangeSummary>;

    /// Writes a task's blast report about some indexed files, and returns its path.
    fn write_blast_report(&mut self, records_root: &Path, task: &str, files: &[String]) -> Result<String>;

    /// Returns the lessons about some files and words, best first and one line each.
    fn lessons(&mut self, records_root: &Path, files: &[String], words: &str, limit: usize) -> Vec<String>;
}

/// Another work tree of the same repository, in which a task is being done.
pub trait Worktree: Send {
    fn git(&self) -> &Git;

    /// Returns its files. They are read once, and again after each [`Self::invalidate`].
    fn snapshot(&mut self) -> Result<Snapshot>;

    fn invalidate(&mut self);
}

/// What a change does to the code around it.
pub struct ChangeSummary {
    pub level: Level,
    pub reasons: Vec<String>,
    /// The imports and uses that the change breaks.
    pub problems: Vec<Finding>,
    /// The unchanged code that uses the change directly.
    pub users: Vec<DirectUser>,
}

pub struct DirectUser {
    pub file: String,
    pub line: Option<u32>,
    pub symbol: Option<String>,
}
