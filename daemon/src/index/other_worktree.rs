//! Reads the files of another work tree directly. Asking that tree's task could deadlock, as it may be waiting for this
//! one.

use nexus_files::Root;
use nexus_git::{Git, Snapshot};

use super::Disk;
use crate::common::Result;

pub struct OtherWorktree {
    pub git: Git,
    disk: Disk,
    /// The files, once the present question has read them.
    files: Option<Snapshot>,
}

impl OtherWorktree {
    pub fn open(root: &str) -> Result<Self> {
        let root = Root::new(root.into());
        let git = Git::open(&root)?;
        Ok(Self { disk: Disk::new(root, git.exclude_files()), git, files: None })
    }

    /// Forgets the files. This is called before each question, because no file event reports edits in this work tree.
    pub fn invalidate(&mut self) {
        self.files = None;
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        if let Some(files) = &self.files {
            return Ok(files.clone());
        }
        self.disk.rescan(&mut self.git)?;
        Ok(self.files.insert(self.git.whole_working_tree(&self.disk)?).clone())
    }
}
