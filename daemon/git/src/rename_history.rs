//! Collects every deletion and rename on a background thread, to find what became of the files that lessons name.
//!
//! Nothing that was collected is ever dropped. The history is consulted only for a missing path, and followed only to
//! an existing one, so a rename on another branch does no harm.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use git2::{Commit, Oid};
use nexus_files::Root;
use nexus_graph::Path;
use rustc_hash::FxHashSet;

use super::walk::newest_first;
use super::{End, Git, Snapshot, SnapshotFiles};
use crate::{Result, WorkingFiles, renames};

/// How many commits back a rename is followed.
const WINDOW: usize = 20_000;

/// A removed path, and its new path if it was renamed.
type Removal = (Path, Option<Path>);

#[derive(Default)]
pub struct RenameHistory {
    pub removals: BTreeMap<Path, Vec<Path>>,
    /// A number that grows whenever `removals` does.
    pub version: u64,
    head: Option<Oid>,
    first_head: Option<Oid>,
    /// The generation of the working tree that was last compared with HEAD.
    compared_at: Option<u64>,
    claimed: Arc<Mutex<FxHashSet<Oid>>>,
    /// The threads that are still reading history, newest last.
    readers: Vec<Receiver<Vec<Removal>>>,
}

/// How long to wait for history.
#[derive(Clone, Copy)]
pub enum Wait {
    /// The wait is short, because the lessons are part of another answer that must not be held up.
    Brief,
    Full,
}

impl RenameHistory {
    /// Collects the removals since the last call. It waits until they explain all of `missing`, or the history is read.
    pub fn follow(&mut self, git: &mut Git, disk: &impl WorkingFiles, generation: u64, missing: &[String], wait: Wait) {
        let Some(head) = git.head().ok().and_then(|head| head.commit) else { return };
        let has_moved = self.head.replace(head) != Some(head);
        if has_moved {
            self.first_head.get_or_insert(head);
            let (root, claimed, (sender, receiver)) = (git.root.clone(), Arc::clone(&self.claimed), mpsc::channel());
            let read = move || read_removals(&root, head, &claimed, &sender);
            self.readers.extend(std::thread::Builder::new().name("renames".into()).spawn(read).ok().map(|_| receiver));
        }
        if self.compared_at.replace(generation) != Some(generation) || has_moved {
            let sides = git.snapshot(End::WorkingTree, disk).and_then(|work| Ok((git.snapshot_at(Some(head))?, work)));
            self.record(sides.and_then(|(from, to)| git.removals(&from, &to)).unwrap_or_default());
        }
        let deadline = Instant::now()
            + match wait {
                Wait::Full => Duration::from_secs(10),
                Wait::Brief if has_moved => Duration::from_millis(150),
                Wait::Brief => Duration::ZERO,
            };
        for reader in std::mem::take(&mut self.readers).into_iter().rev() {
            let is_over = loop {
                // Commits come newest first, so in the first reading a path's later renames are known before it is.
                let is_explained = self.first_head == Some(head)
                    && missing.iter().all(|path| self.removals.contains_key(path.as_str()));
                let wait =
                    if is_explained { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
                match reader.recv_timeout(wait) {
                    Ok(removals) => self.record(removals),
                    Err(ending) => break ending == RecvTimeoutError::Disconnected,
                }
            };
            if !is_over {
                self.readers.insert(0, reader);
            }
        }
    }

    /// Whether some of the history has yet to be read.
    pub fn is_reading(&self) -> bool {
        !self.readers.is_empty()
    }

    fn record(&mut self, removals: Vec<Removal>) {
        for (from, to) in removals {
            let is_new = !self.removals.contains_key(&from);
            let known = self.removals.entry(from).or_default();
            let to = to.filter(|to| !known.contains(to));
            self.version += u64::from(is_new || to.is_some());
            known.extend(to);
        }
    }
}

impl Git {
    fn removals(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<Removal>> {
        let pairs = renames::pair(self.differences(from, to)?, SnapshotFiles(self, from), SnapshotFiles(self, to));
        let paths = pairs.into_iter().filter_map(|[old, new]| Some((old?.0, new.map(|(path, _)| path))));
        Ok(paths.filter(|(old, new)| new.as_ref() != Some(old)).collect())
    }
}

/// Sends the removals in each commit that no other thread has claimed, newest first.
fn read_removals(root: &Root, head: Oid, claimed: &Mutex<FxHashSet<Oid>>, sender: &Sender<Vec<Removal>>) {
    let send = |git: &Git, commit: &Commit, parent: Option<&Commit>| {
        git.folders.trim(None);
        let snapshot = |commit: &Commit| Snapshot { tree: Some(commit.tree_id()), ..Snapshot::default() };
        let found = parent.and_then(|parent| git.removals(&snapshot(parent), &snapshot(commit)).ok());
        if found.is_some_and(|found| !found.is_empty() && sender.send(found).is_err()) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    newest_first(root, head, WINDOW, |id| claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(id), send);
}
