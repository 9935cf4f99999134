//! Reads records, and can check later whether everything that it read is unchanged.

use std::path::{Path, PathBuf};

use nexus_files::text::normalised;
use nexus_files::{FileError, Stamp, TreeFiles};
use nexus_git::{Git, Oid};
use nexus_graph::paths;
use xxhash_rust::xxh3::xxh3_64;

use crate::records::Files;

pub struct Reader {
    pub root: PathBuf,
    /// The files that exist but cannot be read.
    pub faults: Vec<(String, FileError)>,
    seen: Vec<Seen>,
    tips: Vec<(String, Option<Oid>)>,
}

struct Seen {
    root: PathBuf,
    path: String,
    full: PathBuf,
    is_dir: bool,
    stamp: Option<Stamp>,
    digest: Option<u64>,
}

/// Reads the bytes of a file, or the names in a folder.
fn content(root: &Path, path: &str, is_dir: bool) -> Result<Option<Vec<u8>>, FileError> {
    if is_dir { Ok(Some(TreeFiles(root).list(path)?.join("/").into())) } else { TreeFiles(root).read_bytes(path) }
}

impl Reader {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), faults: Vec::new(), seen: Vec::new(), tips: Vec::new() }
    }

    fn look(&mut self, path: &str, is_dir: bool) -> Option<Vec<u8>> {
        let full = self.root.join(path);
        let stamp = Stamp::at(&full);
        let bytes =
            content(&self.root, path, is_dir).map_err(|fault| self.faults.push((path.into(), fault))).ok().flatten();
        let digest = bytes.as_deref().map(xxh3_64);
        self.seen.push(Seen { root: self.root.clone(), path: path.into(), full, is_dir, stamp, digest });
        bytes
    }

    pub fn tip(&mut self, git: &Git, reference: String) -> Option<Oid> {
        let tip = git.tip(&reference);
        self.tips.push((reference, tip));
        tip
    }

    pub fn is_current(&mut self, git: Option<&Git>) -> bool {
        let is_same = |seen: &mut Seen| {
            let stamp = Stamp::at(&seen.full);
            let is_unchanged =
                seen.stamp.zip(stamp).map_or(seen.stamp == stamp, |(old, new)| old.proves_unchanged(&new));
            seen.stamp = stamp;
            is_unchanged
                || content(&seen.root, &seen.path, seen.is_dir)
                    .is_ok_and(|bytes| bytes.as_deref().map(xxh3_64) == seen.digest)
        };
        self.faults.is_empty()
            && self.seen.iter_mut().all(is_same)
            && self.tips.iter().all(|(name, tip)| git.and_then(|git| git.tip(name)) == *tip)
    }
}

impl Files for Reader {
    fn read(&mut self, path: &str) -> Option<String> {
        self.look(path, false).as_deref().map(normalised)
    }

    fn list(&mut self, dir: &str) -> Vec<String> {
        let names = String::from_utf8(self.look(dir, true).unwrap_or_default()).unwrap_or_default();
        names.split_terminator('/').map(str::to_owned).collect()
    }
}

/// Reads the records of a commit.
pub struct Committed<'g>(pub &'g Git, pub Oid);

impl Files for Committed<'_> {
    fn read(&mut self, path: &str) -> Option<String> {
        self.0.read_blob(self.0.blob_of_commit(self.1, path)?).ok().as_deref().map(normalised)
    }

    fn list(&mut self, dir: &str) -> Vec<String> {
        let files = self.0.files_at(self.1, dir).into_iter().map(|(path, _)| path);
        let mut names: Vec<_> =
            files.filter(|path| paths::parent(path) == dir).map(|path| paths::name(&path).to_owned()).collect();
        names.sort();
        names
    }
}
