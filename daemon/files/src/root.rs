//! Reads the regular files of a work tree. A read never follows a link and never blocks on a pipe or device.

use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nexus_graph::Files;
use nexus_syntax::{Flaw, MAX_SOURCE_BYTES};
use rustix::fs::{Mode, OFlags};

use crate::{Stamp, TreeFiles};

/// The canonical root of a work tree.
#[derive(Clone)]
pub struct Root(Arc<Path>);

impl std::ops::Deref for Root {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Root {
    pub fn new(root: PathBuf) -> Self {
        Self(root.into())
    }

    pub fn files(&self) -> TreeFiles<'_> {
        TreeFiles(self)
    }

    pub fn read_source(&self, path: &str) -> Result<Vec<u8>, Flaw> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(self.join(path), flags, Mode::empty()).map_err(|_| Flaw::Unreadable)?);
        match file.metadata() {
            Ok(metadata) if !metadata.is_file() => Err(Flaw::NotRegular),
            Ok(metadata) if metadata.len() > MAX_SOURCE_BYTES => Err(Flaw::TooLarge),
            Ok(metadata) => {
                // Stopping at the known size saves a system call. If the file grows meanwhile, it is read again later.
                let mut bytes = Vec::with_capacity(metadata.len() as usize);
                file.take(metadata.len()).read_to_end(&mut bytes).map_err(|_| Flaw::Unreadable)?;
                Ok(bytes)
            }
            Err(_) => Err(Flaw::Unreadable),
        }
    }
}

impl Files for Root {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.read_source(path).ok()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Symlink,
    /// The entry is a FIFO, a socket or a device.
    Special,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: EntryKind,
    pub stamp: Stamp,
}

impl Entry {
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let kind = match metadata.file_type() {
            kind if kind.is_dir() => return None,
            kind if kind.is_file() => EntryKind::File,
            kind if kind.is_symlink() => EntryKind::Symlink,
            _ => EntryKind::Special,
        };
        Some(Self { kind, stamp: Stamp::of(metadata) })
    }
}
