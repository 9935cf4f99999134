//! The files of another work tree. Its own task is never asked, since that may be waiting for this one.

use nexus_files::Root;
use nexus_git::{Git, Snapshot};

use super::Disk;
use crate::common::Result;

pub struct Afar {
    pub git: Git,
    disk: Disk,
    /// As the present question has found them.
    files: Option<Snapshot>,
}

impl Afar {
    pub fn open(root: &str) -> Result<Self> {
        let root = Root::new(root.into());
        let git = Git::open(&root)?;
        Ok(Self { disk: Disk::new(root, git.exclude_files()), git, files: None })
    }

    /// No event tells of its edits, so the stats of its files are compared again for each question.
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
