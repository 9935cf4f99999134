//! Tracks how the working tree differs from HEAD, path by path.
//!
//! This is `git status` without its walk. The scan has the stats already, and after the first time only the paths that
//! changed are examined again.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;

use git2::{ObjectFormat, ObjectType, Oid};
use nexus_files::{Entry, EntryKind, Root, is_record};
use nexus_graph::{Path, map_batch};
use rustc_hash::FxHashSet;

use super::snapshot::compare_trees;
use super::{Blob, Git, Indexed, Snapshot};
use crate::Result;

/// The files on disk, as a scan has found them.
pub trait WorkingFiles {
    fn entries(&self) -> &BTreeMap<Path, Entry>;

    /// The outermost paths that .nexusignore leaves out. They are neither listed nor watched.
    fn excluded(&self) -> impl Iterator<Item = &Path>;

    /// Whether git's rules ignore a path, even if .nexusignore brings it in.
    fn is_git_ignored(&self, path: &str) -> bool;
}

pub(super) struct Status {
    snapshot: Snapshot,
    dirty: FxHashSet<Path>,
}

impl Status {
    pub fn invalidate_differences(&mut self) {
        self.dirty.extend(self.snapshot.overrides.keys().cloned());
    }
}

impl Git {
    /// Marks some files, and whatever git tracks at or below `places`, to be compared again.
    pub fn invalidate<'p>(&mut self, files: impl Iterator<Item = &'p Path>, places: &[Path]) {
        let Some(mut work) = self.work.take() else { return };
        work.dirty.extend(files.cloned());
        for place in places {
            work.dirty.extend(
                self.index().into_iter().flat_map(|index| index.at_or_below(place)).map(|tracked| tracked.0.into()),
            );
        }
        self.work = Some(work);
    }

    pub fn invalidate_all(&mut self) {
        self.work = None;
    }

    pub(super) fn working_tree(&mut self, disk: &impl WorkingFiles) -> Result<Snapshot> {
        self.index()?;
        let head = self.snapshot_at(self.head()?.commit)?.tree;
        let Status { mut snapshot, mut dirty } = match self.work.take() {
            Some(work) => work,
            None => self.initial_status(head, disk)?,
        };
        compare_trees(&self.repo, "", [snapshot.tree, head], |difference| _ = dirty.insert(difference.path))?;
        snapshot.tree = head;
        let listed = |path: Path| (disk.entries().get(&path).copied(), path);
        self.settle(&mut snapshot, dirty.into_iter().map(listed), disk);
        self.work = Some(Status { snapshot: snapshot.clone(), dirty: FxHashSet::default() });
        Ok(snapshot)
    }

    /// Returns the working tree, including the edits of tracked files that .nexusignore leaves out. Those are not
    /// watched.
    pub fn whole_working_tree(&mut self, disk: &impl WorkingFiles) -> Result<Snapshot> {
        let mut snapshot = self.working_tree(disk)?;
        let index = self.index()?;
        let tracked = disk.excluded().flat_map(|path| index.at_or_below(path));
        let tracked = tracked
            .filter(|(path, entry)| entry.blob().is_some() && !entry.is_taken_on_trust() && !is_record(path, None));
        let found = |path: &str| self.root.join(path).symlink_metadata().ok().and_then(|metadata| Entry::of(&metadata));
        self.settle(&mut snapshot, tracked.map(|(path, _)| (found(path), path.into())), disk);
        Ok(snapshot)
    }

    /// Whether git tracks any code that .nexusignore leaves out.
    pub fn tracks_unwatched_code(&self, disk: &impl WorkingFiles) -> bool {
        self.index().is_ok_and(|index| {
            disk.excluded().flat_map(|path| index.at_or_below(path)).any(|(path, _)| !is_record(path, None))
        })
    }

    /// Decides what git would store for each path, given what is on disk there.
    fn settle(
        &self,
        snapshot: &mut Snapshot,
        paths: impl Iterator<Item = (Option<Entry>, Path)>,
        disk: &impl WorkingFiles,
    ) {
        let mut unread = Vec::new();
        for (entry, path) in paths {
            let committed = self.blob_in(snapshot.tree, &path);
            let indexed = self.index_entry(&path);
            let blob = match (&entry, indexed) {
                (Some(entry), Some(indexed)) if self.is_unchanged(indexed, entry) => indexed.blob(),
                // Nexus runs no clean filter, so for a filtered file it can only trust the stats.
                (Some(entry), Some(indexed)) if indexed.has_stats_of(&entry.stamp) && self.is_filtered(&path) => {
                    indexed.blob()
                }
                // An untracked file that git ignores is not a change, even if .nexusignore makes Nexus read it.
                (Some(_), None) if committed.is_none() && disk.is_git_ignored(&path) => None,
                (Some(entry), _) if entry.kind != EntryKind::Special => {
                    let indexed = indexed.and_then(Indexed::blob);
                    let known =
                        [committed, indexed].map(|blob| Some(blob.filter(|blob| self.may_equal(*blob, entry))?.id));
                    unread.push((path, *entry, committed, known, indexed));
                    continue;
                }
                (None, Some(indexed)) if indexed.is_skipped() => indexed.blob(),
                (None, _) if self.root.join(&*path).is_file() || self.is_sparse(&path) => committed,
                _ => None,
            };
            snapshot.set(path, blob, committed);
        }
        let (root, format) = (&self.root, self.repo.object_format());
        let trusts_modes = !unread.is_empty() && self.trusts_modes();
        let hashed = map_batch(unread, |(path, entry, committed, known, indexed)| {
            let is_symlink = entry.kind == EntryKind::Symlink;
            let is_executable = if trusts_modes {
                root.join(&*path).metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
            } else {
                indexed.is_some_and(|blob| blob.is_executable)
            };
            let id = hash(root, format, &path, &entry, known);
            (id.map(|id| Blob { id, is_symlink, is_executable: is_executable && !is_symlink }), path, committed)
        });
        for (blob, path, committed) in hashed {
            snapshot.set(path, blob, committed);
        }
    }

    fn initial_status(&self, head: Option<Oid>, disk: &impl WorkingFiles) -> Result<Status> {
        let mut dirty: FxHashSet<Path> = disk.entries().keys().cloned().collect();
        for (path, indexed) in self.index()?.entries() {
            match disk.entries().get(path) {
                Some(entry) if self.is_unchanged(indexed, entry) => _ = dirty.remove(path),
                None if !indexed.is_skipped() => _ = dirty.insert(path.into()),
                _ => {}
            }
        }
        dirty.extend(self.staged_paths(head)?);
        Ok(Status { snapshot: Snapshot { tree: head, is_on_disk: true, ..Snapshot::default() }, dirty })
    }

    /// Whether a file could equal a blob. One that would take seconds to hash is first compared by its size.
    fn may_equal(&self, blob: Blob, entry: &Entry) -> bool {
        let size = || Some(self.repo.odb().ok()?.read_header(blob.id).ok()?.0 as u64);
        entry.stamp.size < 256 << 20 || size() == Some(entry.stamp.size)
    }

    fn is_filtered(&self, path: &str) -> bool {
        self.repo.get_attr_bytes(path.as_ref(), "filter", Default::default()).is_ok_and(|filter| filter.is_some())
    }

    /// Whether file modes count. Git turns `core.fileMode` off where the file system keeps no modes.
    fn trusts_modes(&self) -> bool {
        self.repo.config().and_then(|config| config.get_bool("core.fileMode")).unwrap_or(true)
    }

    /// Applies git's own test for an unchanged file: it has the same stats, from before the index was written.
    fn is_unchanged(&self, indexed: Indexed, entry: &Entry) -> bool {
        indexed.has_stats_of(&entry.stamp) && self.index_stamp.is_some_and(|index| entry.stamp.changed < index.modified)
    }
}

impl Snapshot {
    fn set(&mut self, path: Path, blob: Option<Blob>, committed: Option<Blob>) {
        if blob == committed {
            self.overrides.remove(&path);
        } else {
            self.overrides.insert(path, blob);
        }
    }
}

/// Returns the id that git would give a file. If it differs from a `known` blob only in line endings, it gets that id.
fn hash(root: &Root, format: ObjectFormat, path: &str, entry: &Entry, known: [Option<Oid>; 2]) -> Option<Oid> {
    let blob = |bytes: &[u8]| Oid::hash_object_ext(ObjectType::Blob, bytes, format).ok();
    if entry.kind == EntryKind::Symlink {
        return blob(&root.join(path).read_link().ok()?.into_os_string().into_vec());
    }
    let Ok(bytes) = root.read_source(path) else {
        // The file is too large to read whole. Unless it could equal a known blob, any unique id will do.
        let streamed = (known != [None; 2]).then(|| Oid::hash_file_ext(ObjectType::Blob, root.join(path), format).ok());
        return streamed.flatten().or_else(|| blob(format!("{:?}", entry.stamp.settled()).as_bytes()));
    };
    let has_crlf = memchr::memmem::find(&bytes, b"\r\n").is_some();
    let with_lf = || blob(&bytes.split_inclusive(|&byte| byte == b'\n').flat_map(to_lf).collect::<Vec<_>>());
    has_crlf.then(with_lf).filter(|normal| known.contains(normal)).unwrap_or_else(|| blob(&bytes))
}

fn to_lf(line: &[u8]) -> impl Iterator<Item = u8> {
    let content = line.strip_suffix(b"\r\n");
    content.unwrap_or(line).iter().copied().chain(content.map(|_| b'\n'))
}
