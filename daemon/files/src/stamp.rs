//! What `stat` says about a file, as evidence that it has not changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Two writes within this time can get the same timestamp. It is longer where timestamps are whole seconds.
const COARSE_RESOLUTION_SECONDS: f64 = 3.0;
const FINE_RESOLUTION_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    /// The modification time, in seconds and nanoseconds.
    pub modified: (i64, u32),
    /// The inode's change time. Unlike `modified`, no program can set it back.
    pub changed: (i64, u32),
    /// Whether the file changed so recently that another write could leave the same stamp.
    pub is_racy: bool,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let age = now - metadata.ctime() as f64 - metadata.ctime_nsec() as f64 / 1e9;
        Self {
            size: metadata.size(),
            inode: metadata.ino(),
            modified: (metadata.mtime(), metadata.mtime_nsec() as u32),
            changed: (metadata.ctime(), metadata.ctime_nsec() as u32),
            is_racy: age < if metadata.ctime_nsec() == 0 { COARSE_RESOLUTION_SECONDS } else { FINE_RESOLUTION_SECONDS },
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self::of(&metadata))
    }

    /// Replaces `known` with the file's present [settled](Self::settled) stamp, and returns whether it differs.
    pub fn renew(known: &mut Option<Self>, path: &Path) -> bool {
        std::mem::replace(known, Self::at(path).map(Self::settled)) != *known
    }

    /// Whether a file that had this stamp is certainly unchanged, given that it now has the stamp `later`.
    pub fn proves_unchanged(&self, later: &Self) -> bool {
        !self.is_racy && self == later
    }

    /// Returns the stamp with `is_racy` cleared. This suits files that are replaced whole, which always get a new
    /// stamp.
    pub fn settled(self) -> Self {
        Self { is_racy: false, ..self }
    }
}

/// The last known stamps of some files that are not watched.
pub struct Stamps(Vec<(PathBuf, Option<Stamp>)>);

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut stamps = Self(paths.into_iter().map(|path| (path, None)).collect());
        stamps.have_changed();
        stamps
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(path, _)| path)
    }

    /// Whether any of the files has changed since the last call.
    pub fn have_changed(&mut self) -> bool {
        self.0.iter_mut().fold(false, |any, (path, known)| any | Stamp::renew(known, path))
    }
}
