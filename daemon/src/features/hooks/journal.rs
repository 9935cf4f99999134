//! What each file was before the edits that no agent has heard about yet.
//!
//! An edit is compared with the moment before it, not with a commit. So it costs what it touched,
//! however long the branch is, and a shell command needs no parsing to tell what it wrote.

use nexus_files::Root;
use nexus_git::{Difference, End, Git, Head, Oid, Snapshot, SnapshotFiles};
use nexus_graph::blast::is_manifest;
use nexus_graph::{Files, Path, Update};
use nexus_syntax::{FileClass, Flaw};
use rustc_hash::FxHashMap;

use super::EditChecker;
use crate::common::Result;
use crate::index::{EditLog, MAX_EDITED};

const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Journal {
    /// The bytes of files as an agent last left them. The others are as in `head`.
    kept: FxHashMap<Path, Vec<u8>>,
    kept_bytes: usize,
    head: Option<Head>,
    /// While something that an edit broke is not mended: each file that was edited since, as it was before.
    pub(super) last_sound: EditLog,
}

pub(super) enum Edited {
    /// Each with what it was before.
    Files(Vec<Update>),
    TooMany,
}

impl Journal {
    fn commit(&self) -> Option<Oid> {
        self.head.as_ref()?.commit
    }

    pub(super) fn before<'b>(&'b self, edited: &'b [Update], root: &'b Root, git: Option<&'b Git>) -> Before<'b> {
        Before { journal: self, edited, root, git }
    }
}

/// The files as they were before some edits.
pub(super) struct Before<'b> {
    journal: &'b Journal,
    edited: &'b [Update],
    root: &'b Root,
    git: Option<&'b Git>,
}

impl Before<'_> {
    pub fn read_source(&self, path: &str) -> Result<Vec<u8>, Flaw> {
        let committed = |git: &Git| {
            let snapshot: Snapshot = git.snapshot_at(self.journal.commit()).map_err(|_| Flaw::Unreadable)?;
            SnapshotFiles(git, &snapshot).read_source(path)
        };
        match self.edited.iter().find(|(edited, _)| **edited == *path) {
            None => self.root.read_source(path),
            Some((_, None)) => Err(Flaw::Unreadable),
            Some(_) => match self.journal.kept.get(path) {
                Some(bytes) => Ok(bytes.clone()),
                None => committed(self.git.ok_or(Flaw::Unreadable)?),
            },
        }
    }
}

impl Files for Before<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.read_source(path).ok()
    }
}

impl EditChecker<'_> {
    pub fn is_journal_open(&self) -> bool {
        self.tree.edit_log.is_some()
    }

    /// Starts the journal afresh, so that whatever was edited before is not reported.
    pub fn open_journal(&mut self) {
        self.tree.edit_log = Some(EditLog::new());
        *self.journal = Journal { head: self.tree.head(), ..Journal::default() };
        let paths: Vec<_> = match self.uncommitted() {
            Some(differences) => differences.into_iter().map(|it| it.path).collect(),
            None => self.tree.graph.files().map(|id| self.tree.graph[id].path.clone()).take(4 * MAX_EDITED).collect(),
        };
        self.keep(paths.iter().take(4 * MAX_EDITED));
    }

    /// For a session whose start was missed: whatever is not committed is news.
    fn open_journal_at_head(&mut self, named: &[Path]) {
        *self.journal = Journal { head: self.tree.head(), ..Journal::default() };
        let (Some(mut differences), Ok(git)) = (self.uncommitted(), &self.tree.git) else { return self.open_journal() };
        if differences.len() > MAX_EDITED {
            differences.retain(|it| named.contains(&it.path));
        }
        let undoing =
            differences.into_iter().map(|it| Difference { path: it.path, before: it.after, after: it.before });
        let former = self.versions.loader(git, &self.tree.root, &self.tree.cache).updates(undoing.collect());
        self.tree.edit_log = Some(former.into_iter().collect());
    }

    /// Takes the `named` files out of the journal, or all if none is named.
    pub(super) fn take_edits(&mut self, named: &[Path]) -> Edited {
        if !self.is_journal_open() {
            self.open_journal_at_head(named);
        }
        let former = self.tree.edit_log.get_or_insert_default();
        if former.len() > MAX_EDITED && !named.is_empty() {
            self.open_journal_at_head(named);
        } else if named.is_empty() && !former.is_empty() {
            let is_flooded = former.len() > MAX_EDITED;
            let has_switched = self.has_switched_branch().unwrap_or(false);
            if has_switched || is_flooded {
                self.open_journal();
                return if has_switched { Edited::Files(Vec::new()) } else { Edited::TooMany };
            }
        }
        let former = self.tree.edit_log.get_or_insert_default();
        Edited::Files(match named {
            [] => std::mem::take(former).into_iter().collect(),
            _ => named.iter().filter_map(|path| former.remove_entry(path)).collect(),
        })
    }

    /// Makes the present bytes of some files the ones that their next edit is compared with.
    pub(super) fn keep<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) {
        let journal = &mut *self.journal;
        for path in paths.filter(|path| FileClass::of(path) == FileClass::Source || is_manifest(&self.tree.graph, path))
        {
            journal.kept_bytes -= journal.kept.remove(path).map_or(0, |bytes| bytes.len());
            if journal.kept_bytes < MAX_KEPT_BYTES
                && let Ok(bytes) = self.tree.root.read_source(path)
            {
                journal.kept_bytes += bytes.len();
                journal.kept.insert(path.clone(), bytes);
            }
        }
    }

    /// After a commit or a new branch, so that the next switch of branches is told from an edit.
    pub(super) fn follow_head(&mut self) {
        self.journal.head = self.tree.head();
    }

    /// A new branch with a new commit on it, which one shell command can make, is an edit and no switch.
    fn has_switched_branch(&mut self) -> Option<bool> {
        let (old, new) = (self.journal.head.as_ref()?, self.tree.head()?);
        let git = self.tree.git.as_mut().ok()?;
        Some(old.branch != new.branch && git.merge_base(old.commit?, &[new.commit?]).ok()? != old.commit)
    }

    pub(super) fn uncommitted(&mut self) -> Option<Vec<Difference>> {
        let git = self.tree.git.as_mut().ok()?;
        let work = git.snapshot(End::WorkingTree, &self.tree.disk).ok()?;
        let mut differences = git.differences(&git.snapshot_at(git.head().ok()?.commit).ok()?, &work).ok()?;
        differences.retain(|it| !self.tree.disk.excludes(&it.path));
        Some(differences)
    }
}
