//! The files of another work tree. Its own task is never asked, since that may be waiting for this one.

use super::watch::Dirty;
use super::{Disk, Root};
use crate::Result;
use crate::git::{Git, Snapshot};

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
    pub fn doubt(&mut self) {
        self.files = None;
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        if let Some(files) = &self.files {
            return Ok(files.clone());
        }
        super::look(&mut self.disk, Some(&mut self.git), &mut Err(String::new().into()), Dirty::everything(), &mut 0)?;
        Ok(self.files.insert(self.git.whole_working_tree(&self.disk)?).clone())
    }
}
