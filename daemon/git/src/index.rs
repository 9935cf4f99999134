//! Reads git's index with gix-index, because libgit2 refuses an index that is split or sparse.

use git2::{ObjectFormat, Oid, Repository};
use gix_index::entry::stat::Time;
use gix_index::entry::{Flags, Mode};
use nexus_api::Problem;
use nexus_files::Stamp;
use nexus_graph::paths;

use super::Blob;
use crate::Result;

pub(super) struct Index(gix_index::File);

#[derive(Clone, Copy)]
pub(super) struct Indexed<'i>(&'i gix_index::Entry);

impl Index {
    pub fn read(repo: &Repository) -> Result<Self> {
        let hash =
            if repo.object_format() == ObjectFormat::Sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        // The checksum is not verified, and git does not verify it when it reads either.
        let read = || gix_index::File::at_or_default(repo.path().join("index"), hash, true, Default::default()).ok();
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)).ok().flatten().map(Self).ok_or_else(|| {
            Problem::failure("git-unreadable", "cannot read git: its index is damaged or out of reach")
                .hint("`git status` may say more; questions about named files still work")
        })
    }

    /// Lists the entries, sorted by path. A sparse index has entries for whole folders, whose paths end in a slash.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Indexed<'_>)> {
        self.starting_at("")
    }

    /// Lists the entries from a path on.
    fn starting_at<'i>(&'i self, first: &str) -> impl Iterator<Item = (&'i str, Indexed<'i>)> + use<'i> {
        let entries = self.0.entries();
        let rest = &entries[entries.partition_point(|entry| entry.path(&self.0) < first.as_bytes())..];
        rest.iter().filter_map(|entry| Some((str::from_utf8(entry.path(&self.0)).ok()?, Indexed(entry))))
    }

    fn starting_with(&self, prefix: String) -> impl Iterator<Item = (&str, Indexed<'_>)> {
        self.starting_at(&prefix).take_while(move |(path, _)| path.starts_with(&prefix))
    }

    /// Returns the entry of a file, or the entries inside a folder.
    pub fn at_or_below<'i>(&'i self, path: &'i str) -> impl Iterator<Item = (&'i str, Indexed<'i>)> {
        self.entry(path).map(|entry| (path, entry)).into_iter().chain(self.starting_with(paths::child(path, "")))
    }

    pub fn entry(&self, path: &str) -> Option<Indexed<'_>> {
        self.starting_at(path).next().and_then(|(first, entry)| (first == path).then_some(entry))
    }

    pub fn has_below(&self, dir: &str) -> bool {
        self.starting_with(paths::child(dir, "")).next().is_some()
    }

    /// Whether a path, with or without its extension, is in a submodule or outside a sparse checkout.
    pub fn leaves_out(&self, path: &str) -> bool {
        let mut folders = paths::ancestors(path).filter(|dir| !dir.is_empty());
        let spellings = [self.entry(path), self.starting_with(format!("{path}.")).next().map(|(_, entry)| entry)];
        spellings.into_iter().flatten().any(Indexed::is_skipped)
            || folders.any(|dir| {
                self.entry(dir).is_some_and(|entry| entry.0.mode == Mode::COMMIT)
                    || self.entry(&paths::child(dir, "")).is_some()
            })
    }

    pub fn has_conflicts(&self) -> bool {
        self.0.entries().iter().any(|entry| entry.stage_raw() != 0)
    }

    /// Whether git has noted that the index holds exactly this tree.
    pub fn is_known_to_equal(&self, tree: Oid) -> bool {
        self.0.tree().is_some_and(|noted| noted.num_entries.is_some() && noted.id.as_bytes() == tree.as_bytes())
    }
}

impl Indexed<'_> {
    /// Returns the entry's blob, or `None` for a submodule or a folder.
    pub fn blob(self) -> Option<Blob> {
        let id = Oid::from_bytes(self.0.id.as_bytes()).ok()?;
        (self.0.mode != Mode::COMMIT && self.0.mode != Mode::DIR).then_some(Blob {
            id,
            is_symlink: self.0.mode == Mode::SYMLINK,
            is_executable: self.0.mode == Mode::FILE_EXECUTABLE,
        })
    }

    pub fn is_skipped(self) -> bool {
        self.0.flags.contains(Flags::SKIP_WORKTREE)
    }

    /// Whether git is told not to look at the file, by skip-worktree or assume-unchanged.
    pub fn is_taken_on_trust(self) -> bool {
        self.0.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
    }

    pub fn has_stats_of(self, stamp: &Stamp) -> bool {
        let (stat, time) = (self.0.stat, |time: Time| (i64::from(time.secs), time.nsecs));
        (time(stat.mtime), time(stat.ctime), stat.size) == (stamp.modified, stamp.changed, stamp.size as u32)
    }
}
