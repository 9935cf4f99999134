//! Reads the files of a work tree: regular ones only, never through a link, never blocking.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nexus_graph::{Content, Files, paths};
use nexus_syntax::{Dialect, Facts, Flaw, MAX_SOURCE_BYTES};
use rustix::fs::{Mode, OFlags};

use super::{Entry, EntryKind};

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

    pub fn read_source(&self, path: &str) -> Result<Vec<u8>, Flaw> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(self.join(path), flags, Mode::empty()).map_err(|_| Flaw::Unreadable)?);
        match file.metadata() {
            Ok(metadata) if !metadata.is_file() => Err(Flaw::NotRegular),
            Ok(metadata) if metadata.len() > MAX_SOURCE_BYTES => Err(Flaw::TooLarge),
            Ok(metadata) => {
                // A later write has its own event or stamp. Stopping at the known size saves a read.
                let mut bytes = Vec::with_capacity(metadata.len() as usize);
                file.take(metadata.len()).read_to_end(&mut bytes).map_err(|_| Flaw::Unreadable)?;
                Ok(bytes)
            }
            Err(_) => Err(Flaw::Unreadable),
        }
    }

    /// What the graph should hold for an entry; nothing for a link that leaves the root.
    pub(super) fn content(
        &self,
        path: &str,
        entry: &Entry,
        parse: impl FnOnce(&[u8], Dialect) -> Content,
    ) -> Option<Content> {
        match entry.kind {
            EntryKind::Symlink => self.link_content(path, self.join(path).read_link().ok()?.to_str()?),
            EntryKind::Special => Some(Self::parsed(path, || Err(Flaw::NotRegular), parse)),
            EntryKind::File => Some(Self::parsed(path, || self.read_source(path), parse)),
        }
    }

    pub fn link_content(&self, path: &str, target: &str) -> Option<Content> {
        let target = match Path::new(target).strip_prefix(&**self) {
            Ok(inside) => paths::join("", inside.to_str()?),
            Err(_) if target.starts_with('/') => None,
            Err(_) => paths::join(paths::parent(path), target),
        };
        Some(Content::Symlink(target?.into()))
    }

    /// `read` is only called for a file whose language is analysed.
    pub fn parsed(
        path: &str,
        read: impl FnOnce() -> Result<Vec<u8>, Flaw>,
        parse: impl FnOnce(&[u8], Dialect) -> Content,
    ) -> Content {
        match Dialect::of(path).map(|dialect| read().map(|bytes| parse(&bytes, dialect))) {
            None => Content::Opaque,
            Some(Ok(content)) => content,
            Some(Err(flaw)) => {
                let hash = xxhash_rust::xxh3::xxh3_128(flaw.to_string().as_bytes());
                Content::Parsed { hash, facts: Arc::new(Facts::flawed(flaw)) }
            }
        }
    }
}

impl Files for Root {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.read_source(path).ok()
    }
}
