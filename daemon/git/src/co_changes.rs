//! Learns which files change together, by reading recent commits on a background thread.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use git2::{Commit, Oid};
use nexus_api::CoChange;
use nexus_files::Root;
use nexus_graph::Path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Git;
use super::snapshot::compare_trees;
use super::walk::newest_first;

/// How many commits are read. Older ones say little about today's code.
const WINDOW: usize = 2_000;
/// A commit with more files than this is ignored, since a bulk edit does not show that they belong together.
const MAX_COMMIT_FILES: usize = 30;
const MIN_TOGETHER: usize = 3;
const MIN_SHARE: f64 = 0.8;

#[derive(Default)]
struct Digest {
    head: Option<Oid>,
    files_of: FxHashMap<Oid, Arc<[Path]>>,
    commits_of: FxHashMap<Path, Vec<Arc<[Path]>>>,
}

pub struct History {
    root: Root,
    digest: Arc<Digest>,
    reader: Option<Receiver<Digest>>,
}

impl History {
    pub(super) fn new(root: Root) -> Self {
        Self { root, digest: Arc::default(), reader: None }
    }

    /// Starts reading the commits up to `head` that are new, and waits for that no longer than
    /// `wait`. Returns whether any history is known.
    pub fn advance(&mut self, head: Oid, wait: Duration) -> bool {
        self.collect(Duration::ZERO);
        if self.digest.head != Some(head) && self.reader.is_none() {
            let (root, known, (sender, receiver)) = (self.root.clone(), Arc::clone(&self.digest), mpsc::channel());
            let read = move || _ = sender.send(read(&root, head, &known).unwrap_or_default());
            self.reader = std::thread::Builder::new().name("history".into()).spawn(read).ok().map(|_| receiver);
            self.collect(wait);
        } else if self.digest.head.is_none() {
            self.collect(wait);
        }
        self.digest.head.is_some()
    }

    fn collect(&mut self, wait: Duration) {
        match self.reader.as_ref().map(|reader| reader.recv_timeout(wait)) {
            Some(Ok(digest)) => (self.digest, self.reader) = (Arc::new(digest), None),
            Some(Err(mpsc::RecvTimeoutError::Disconnected)) => self.reader = None,
            _ => {}
        }
    }

    /// Lists the unchanged files that nearly always change with one of `changed`, most frequent first.
    pub fn missing_partners(&self, changed: &[Path], exists: impl Fn(&str) -> bool) -> Vec<CoChange> {
        let is_changed: FxHashSet<_> = changed.iter().collect();
        let mut found = Vec::new();
        for (file, commits) in changed.iter().filter_map(|file| self.digest.commits_of.get_key_value(file)) {
            let mut counts = FxHashMap::<_, usize>::default();
            for partner in commits.iter().flat_map(|files| files.iter()) {
                *counts.entry(partner).or_default() += 1;
            }
            for (partner, together) in counts {
                let is_habit = together >= MIN_TOGETHER && together as f64 >= MIN_SHARE * commits.len() as f64;
                if is_habit && !is_changed.contains(partner) && exists(partner) {
                    found.push(CoChange {
                        file: partner.to_string(),
                        with: file.to_string(),
                        together,
                        commits: commits.len(),
                    });
                }
            }
        }
        found.sort_by(|a, b| (b.together, &a.file, &a.with).cmp(&(a.together, &b.file, &b.with)));
        let mut listed = FxHashSet::default();
        found.retain(|partner| listed.insert(partner.file.clone()));
        found
    }
}

fn read(root: &Root, head: Oid, known: &Digest) -> Option<Digest> {
    let (mut digest, mut seen) = (Digest { head: Some(head), ..Digest::default() }, FxHashSet::default());
    let mut names = FxHashSet::<Path>::from_iter(known.commits_of.keys().cloned());
    let record = |git: &Git, commit: &Commit, parent: Option<&Commit>| {
        let files = known.files_of.get(&commit.id()).cloned().unwrap_or_else(|| {
            let mut files = Vec::new();
            if let Some(parent) = parent {
                let trees = [parent, commit].map(|side| Some(side.tree_id()));
                let _ = compare_trees(&git.repo, "", trees, |difference| files.push(difference.path));
            }
            let shared = |path: Path| names.get(&path).cloned().unwrap_or_else(|| (names.insert(path.clone()), path).1);
            if files.len() > MAX_COMMIT_FILES { Arc::default() } else { files.into_iter().map(shared).collect() }
        });
        for file in files.iter() {
            digest.commits_of.entry(file.clone()).or_default().push(Arc::clone(&files));
        }
        digest.files_of.insert(commit.id(), files);
        ControlFlow::Continue(())
    };
    newest_first(root, head, WINDOW, |id| seen.insert(id), record)?;
    Some(digest)
}
