//! What became of the files that a lesson names: every deletion and rename, read on a thread of its own.
//!
//! What is learnt is never forgotten. It is only consulted for a path that is not there, and only
//! followed to one that is, so a rename on another branch does no harm.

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

/// A path that went, and where to.
type Departure = (Path, Option<Path>);

#[derive(Default)]
pub struct Lineage {
    pub departures: BTreeMap<Path, Vec<Path>>,
    /// Grows with `departures`.
    pub version: u64,
    head: Option<Oid>,
    first_head: Option<Oid>,
    /// The generation of the working tree that was last compared with HEAD.
    compared_at: Option<u64>,
    claimed: Arc<Mutex<FxHashSet<Oid>>>,
    /// Newest last.
    readings: Vec<Receiver<Vec<Departure>>>,
}

/// How long to wait for history.
#[derive(Clone, Copy)]
pub enum Patience {
    /// Lessons come along with another answer, which must not be held up.
    Brief,
    Full,
}

impl Lineage {
    /// Learns what went since the last call, and waits until that explains all of `missing`, or all is read.
    pub fn follow(
        &mut self,
        git: &mut Git,
        disk: &impl WorkingFiles,
        generation: u64,
        missing: &[String],
        patience: Patience,
    ) {
        let Some(head) = git.head().ok().and_then(|head| head.commit) else { return };
        let has_moved = self.head.replace(head) != Some(head);
        if has_moved {
            self.first_head.get_or_insert(head);
            let (root, claimed, (sender, receiver)) = (git.root.clone(), Arc::clone(&self.claimed), mpsc::channel());
            let read = move || read_departures(&root, head, &claimed, &sender);
            self.readings.extend(std::thread::Builder::new().name("lineage".into()).spawn(read).ok().map(|_| receiver));
        }
        if self.compared_at.replace(generation) != Some(generation) || has_moved {
            let sides = git.snapshot(End::WorkingTree, disk).and_then(|work| Ok((git.snapshot_at(Some(head))?, work)));
            self.learn(sides.and_then(|(from, to)| git.departures(&from, &to)).unwrap_or_default());
        }
        let deadline = Instant::now()
            + match patience {
                Patience::Full => Duration::from_secs(10),
                Patience::Brief if has_moved => Duration::from_millis(150),
                Patience::Brief => Duration::ZERO,
            };
        for reading in std::mem::take(&mut self.readings).into_iter().rev() {
            let is_over = loop {
                // Commits come newest first, so in the first reading a path's later renames are known before it is.
                let is_explained = self.first_head == Some(head)
                    && missing.iter().all(|path| self.departures.contains_key(path.as_str()));
                let wait =
                    if is_explained { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
                match reading.recv_timeout(wait) {
                    Ok(departures) => self.learn(departures),
                    Err(ending) => break ending == RecvTimeoutError::Disconnected,
                }
            };
            if !is_over {
                self.readings.insert(0, reading);
            }
        }
    }

    /// Whether some of the history has yet to be read.
    pub fn is_reading(&self) -> bool {
        !self.readings.is_empty()
    }

    fn learn(&mut self, departures: Vec<Departure>) {
        for (from, to) in departures {
            let is_new = !self.departures.contains_key(&from);
            let known = self.departures.entry(from).or_default();
            let to = to.filter(|to| !known.contains(to));
            self.version += u64::from(is_new || to.is_some());
            known.extend(to);
        }
    }
}

impl Git {
    fn departures(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<Departure>> {
        let pairs = renames::pair(self.differences(from, to)?, SnapshotFiles(self, from), SnapshotFiles(self, to));
        let paths = pairs.into_iter().filter_map(|[old, new]| Some((old?.0, new.map(|(path, _)| path))));
        Ok(paths.filter(|(old, new)| new.as_ref() != Some(old)).collect())
    }
}

/// Newest first, and only the commits that no other reading has claimed.
fn read_departures(root: &Root, head: Oid, claimed: &Mutex<FxHashSet<Oid>>, sender: &Sender<Vec<Departure>>) {
    let tell = |git: &Git, commit: &Commit, parent: Option<&Commit>| {
        git.folders.trim(None);
        let snapshot = |commit: &Commit| Snapshot { tree: Some(commit.tree_id()), ..Snapshot::default() };
        let found = parent.and_then(|parent| git.departures(&snapshot(parent), &snapshot(commit)).ok());
        match found.is_some_and(|found| !found.is_empty() && sender.send(found).is_err()) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    };
    newest_first(root, head, WINDOW, |id| claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(id), tell);
}
