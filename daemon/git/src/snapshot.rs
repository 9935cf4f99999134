//! A snapshot is any version of the files, stored as a git tree and the paths that differ from it.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use git2::{FileMode, ObjectType, Oid, Repository, TreeEntry};
use nexus_api::Problem;
use nexus_graph::{Files, Path, paths};
use nexus_syntax::{Flaw, MAX_SOURCE_BYTES};

use super::{End, Git, Indexed, unreadable};
use crate::{Result, WorkingFiles};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Blob {
    pub id: Oid,
    pub is_symlink: bool,
    pub is_executable: bool,
}

impl Blob {
    pub(super) fn plain(id: Oid) -> Self {
        Self { id, is_symlink: false, is_executable: false }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Snapshot {
    pub(super) tree: Option<Oid>,
    pub(super) overrides: BTreeMap<Path, Option<Blob>>,
    pub is_on_disk: bool,
}

pub struct Difference {
    pub path: Path,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
}

pub(super) fn blob_of(entry: &TreeEntry) -> Option<Blob> {
    let [is_symlink, is_executable] =
        [FileMode::Link, FileMode::BlobExecutable].map(|mode| entry.filemode() == i32::from(mode));
    (entry.kind() == Some(ObjectType::Blob)).then(|| Blob { id: entry.id(), is_symlink, is_executable })
}

/// Visits the files that differ below `dir`. Unlike git2's own diff, it never opens equal subtrees.
pub(super) fn compare_trees(
    repo: &Repository,
    dir: &str,
    trees: [Option<Oid>; 2],
    mut visit: impl FnMut(Difference),
) -> Result<()> {
    let mut pending = vec![(dir.to_owned(), trees)];
    while let Some((dir, trees)) = pending.pop() {
        if trees[0] == trees[1] {
            continue;
        }
        let [old, new] = trees.map(|tree| tree.map(|id| repo.find_tree(id)).transpose().map_err(unreadable));
        let (old, new) = (old?, new?);
        let (mut old, mut new) = (old.iter().flatten().peekable(), new.iter().flatten().peekable());
        loop {
            let sides = match (old.peek(), new.peek()) {
                (None, None) => break,
                (Some(a), Some(b))
                    if (a.id(), a.name_bytes(), a.filemode()) == (b.id(), b.name_bytes(), b.filemode()) =>
                {
                    old.next();
                    new.next();
                    continue;
                }
                (Some(a), Some(b)) if a.cmp(b) == Ordering::Equal => [old.next(), new.next()],
                (Some(a), b) if b.is_none_or(|b| a < b) => [old.next(), None],
                _ => [None, new.next()],
            };
            let name = sides.iter().flatten().next().map(TreeEntry::name_bytes).unwrap_or_default();
            let Ok(name) = str::from_utf8(name) else { continue };
            let path = paths::child(&dir, name);
            let [before, after] = sides.each_ref().map(|side| side.as_ref().and_then(blob_of));
            if before != after {
                visit(Difference { path: path.as_str().into(), before, after });
            }
            let subtree = |side: &Option<TreeEntry>| {
                side.as_ref().filter(|entry| entry.kind() == Some(ObjectType::Tree)).map(TreeEntry::id)
            };
            pending.push((path, sides.each_ref().map(subtree)));
        }
    }
    Ok(())
}

impl Git {
    pub fn snapshot(&mut self, end: End, disk: &impl WorkingFiles) -> Result<Snapshot> {
        match end {
            End::Commit(commit) => self.snapshot_at(Some(commit)),
            End::Index => self.staged(),
            End::WorkingTree => self.working_tree(disk),
        }
    }

    pub fn snapshot_at(&self, commit: Option<Oid>) -> Result<Snapshot> {
        let tree = commit.map(|commit| self.repo.find_commit(commit).map(|commit| commit.tree_id()));
        Ok(Snapshot { tree: tree.transpose().map_err(unreadable)?, ..Snapshot::default() })
    }

    fn staged(&self) -> Result<Snapshot> {
        if self.index()?.has_conflicts() {
            let conflict =
                Problem::new(409, "conflicts", "the index has unresolved conflicts, so nothing is staged yet");
            return Err(conflict.hint("resolve them and `git add`, or leave out --staged"));
        }
        let mut snapshot = self.snapshot_at(self.head()?.commit)?;
        for path in self.staged_paths(snapshot.tree)? {
            let blob = self.index_entry(&path).and_then(Indexed::blob);
            snapshot.overrides.insert(path, blob);
        }
        Ok(snapshot)
    }

    pub(super) fn staged_paths(&self, tree: Option<Oid>) -> Result<Vec<Path>> {
        let index = self.index()?;
        if tree.is_some_and(|tree| index.is_known_to_equal(tree)) {
            return Ok(Vec::new());
        }
        let mut committed = rustc_hash::FxHashMap::default();
        compare_trees(&self.repo, "", [None, tree], |file| _ = committed.insert(file.path, file.after))?;
        let differing = index.entries().filter(|(path, entry)| committed.remove(*path).flatten() != entry.blob());
        let mut paths: Vec<Path> = differing.map(|(path, _)| path.into()).collect();
        paths.extend(committed.into_keys().filter(|path| !index.leaves_out(path)));
        Ok(paths)
    }

    pub(super) fn blob_in(&self, tree: Option<Oid>, path: &str) -> Option<Blob> {
        self.folders.blob(&self.repo, tree?, path)
    }

    pub fn blob_at(&self, snapshot: &Snapshot, path: &str) -> Option<Blob> {
        snapshot.overrides.get(path).copied().unwrap_or_else(|| self.blob_in(snapshot.tree, path))
    }

    /// Lists the files at or below a path in a commit.
    pub fn files_at(&self, commit: Oid, path: &str) -> Vec<(Path, Blob)> {
        let entry = self.repo.find_commit(commit).and_then(|commit| commit.tree()?.get_path(path.as_ref()));
        let mut files = Vec::new();
        match entry.map(|entry| (blob_of(&entry), entry.id())) {
            Ok((Some(blob), _)) => files.push((path.into(), blob)),
            Ok((None, tree)) => {
                _ = compare_trees(&self.repo, path, [None, Some(tree)], |difference| {
                    files.extend(difference.after.map(|blob| (difference.path, blob)))
                })
            }
            Err(_) => {}
        }
        files
    }

    /// Lists the files whose content differs, sorted by path.
    pub fn differences(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<Difference>> {
        let content = |side: Option<Blob>| side.map(|blob| (blob.id, blob.is_symlink));
        let mut all = self.differences_with_modes(from, to)?;
        all.retain(|difference| content(difference.before) != content(difference.after));
        Ok(all)
    }

    /// Lists the differences, including files that only gained or lost the executable bit.
    pub fn differences_with_modes(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<Difference>> {
        let mut found = BTreeMap::new();
        compare_trees(&self.repo, "", [from.tree, to.tree], |difference| {
            _ = found.insert(difference.path.clone(), difference)
        })?;
        for path in from.overrides.keys().chain(to.overrides.keys()) {
            found.insert(
                path.clone(),
                Difference { path: path.clone(), before: self.blob_at(from, path), after: self.blob_at(to, path) },
            );
        }
        Ok(found.into_values().filter(|difference| difference.before != difference.after).collect())
    }

    pub fn read_blob(&self, blob: Blob) -> Result<Vec<u8>, Flaw> {
        self.blob_reader()(blob)
    }

    /// Returns a function that reads blobs. Unlike the repository, it can be shared between threads.
    pub fn blob_reader(&self) -> impl Fn(Blob) -> Result<Vec<u8>, Flaw> + Sync {
        let objects = self.repo.odb().map_err(|_| Flaw::Unreadable);
        move |blob| {
            let objects = objects.as_ref().map_err(|flaw| *flaw)?;
            match objects.read_header(blob.id) {
                Ok((size, _)) if size as u64 > MAX_SOURCE_BYTES => Err(Flaw::TooLarge),
                _ => objects.read(blob.id).map(|object| object.data().to_vec()).map_err(|_| Flaw::Unreadable),
            }
        }
    }
}

/// Lets the graph read configs from a snapshot.
#[derive(Clone, Copy)]
pub struct SnapshotFiles<'s>(pub &'s Git, pub &'s Snapshot);

impl SnapshotFiles<'_> {
    pub fn read_source(&self, path: &str) -> Result<Vec<u8>, Flaw> {
        let Self(git, snapshot) = self;
        let stored = |flaw| git.blob_at(snapshot, path).map_or(Err(flaw), |blob| git.read_blob(blob));
        // A file that a sparse checkout leaves out is read from git.
        if snapshot.is_on_disk { git.root.read_source(path).or_else(stored) } else { stored(Flaw::Unreadable) }
    }
}

impl Files for SnapshotFiles<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.read_source(path).ok()
    }
}

/// Returns the difference between two contents in git's unified format, with its header.
pub fn unified_diff(old: &[u8], new: &[u8]) -> Result<String> {
    let patch = git2::Patch::from_buffers(old, None, new, None, None).and_then(|mut patch| patch.to_buf());
    Ok(String::from_utf8_lossy(&patch.map_err(unreadable)?).into_owned())
}
