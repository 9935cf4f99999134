//! Remembers what each file held before the edits that no agent has been told about yet.
//!
//! An edit is compared with the file just before it, not with a commit. The cost therefore depends only on the edit,
//! however long the branch is, and Nexus need not parse a shell command to learn what it wrote.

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
    /// The bytes of files as an agent last left them. All other files are read from `head`.
    kept: FxHashMap<Path, Vec<u8>>,
    kept_bytes: usize,
    head: Option<Head>,
    /// The earlier content of each file that was edited since something broke. It is empty while nothing is broken.
    pub(super) before_first_break: EditLog,
}

pub(super) enum Edited {
    /// The edited files, each with its earlier content.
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

    /// Restarts the journal, so that earlier edits are not reported.
    pub fn open_journal(&mut self) {
        self.tree.edit_log = Some(EditLog::new());
        *self.journal = Journal { head: self.tree.head(), ..Journal::default() };
        let paths: Vec<_> = match self.uncommitted() {
            Some(differences) => differences.into_iter().map(|difference| difference.path).collect(),
            None => self.tree.graph.files().map(|id| self.tree.graph[id].path.clone()).take(4 * MAX_EDITED).collect(),
        };
        self.keep(paths.iter().take(4 * MAX_EDITED));
    }

    /// Starts the journal at HEAD, so that all uncommitted changes are reported. This serves a session whose start was
    /// missed.
    fn open_journal_at_head(&mut self, named: &[Path]) {
        *self.journal = Journal { head: self.tree.head(), ..Journal::default() };
        let (Some(mut differences), Ok(git)) = (self.uncommitted(), &self.tree.git) else { return self.open_journal() };
        if differences.len() > MAX_EDITED {
            differences.retain(|difference| named.contains(&difference.path));
        }
        let undoing = differences.into_iter().map(|difference| Difference {
            path: difference.path,
            before: difference.after,
            after: difference.before,
        });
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
            let has_too_many = former.len() > MAX_EDITED;
            let has_switched = self.has_switched_branch().unwrap_or(false);
            if has_switched || has_too_many {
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

    /// Saves the present bytes of some files, to compare their next edit with.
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

    /// Records the present HEAD, so that a later switch of branches can be told from an edit.
    pub(super) fn follow_head(&mut self) {
        self.journal.head = self.tree.head();
    }

    /// Whether another branch was checked out. A new branch on top of the old one counts as an edit, since one shell
    /// command can create it and commit.
    fn has_switched_branch(&mut self) -> Option<bool> {
        let (old, new) = (self.journal.head.as_ref()?, self.tree.head()?);
        let git = self.tree.git.as_mut().ok()?;
        Some(old.branch != new.branch && git.merge_base(old.commit?, &[new.commit?]).ok()? != old.commit)
    }

    pub(super) fn uncommitted(&mut self) -> Option<Vec<Difference>> {
        let git = self.tree.git.as_mut().ok()?;
        let work = git.snapshot(End::WorkingTree, &self.tree.disk).ok()?;
        let mut differences = git.differences(&git.snapshot_at(git.head().ok()?.commit).ok()?, &work).ok()?;
        differences.retain(|difference| !self.tree.disk.excludes(&difference.path));
        Some(differences)
    }
}
