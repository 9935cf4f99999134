//! Compares two versions of the repository in order to follow anchors. Everything is computed on demand.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use nexus_git::{Blob, Commit, Difference, Git, Oid, Snapshot, SnapshotFiles, renames};
use nexus_graph::{Graph, Path, paths};
use nexus_syntax::Dialect;
use rustc_hash::FxHashMap;

use crate::citation::Target;
use crate::follow::{AnchorOutcome, LaterVersion, Source};

const MAX_REMEMBERED_SOURCES: usize = 400;
const MAX_REMEMBERED_COMMITS: usize = 5_000;
const MAX_REMEMBERED_OUTCOMES: usize = 10_000;

/// The key of a cached outcome: a file's earlier and later content, its path, and a target in the earlier version.
type Question = ([Blob; 2], String, Target);

/// Caches results by git's object ids, so they never go stale.
#[derive(Default)]
pub struct Store {
    sources: RefCell<FxHashMap<(Blob, String), Arc<Source>>>,
    touched: RefCell<FxHashMap<Oid, Arc<[Path]>>>,
    outcomes: RefCell<FxHashMap<Question, AnchorOutcome>>,
}

impl Store {
    /// Empties the caches that have grown too large. It is called between questions.
    pub fn trim(&self) {
        if self.sources.borrow().len() > MAX_REMEMBERED_SOURCES || self.touched.borrow().len() > MAX_REMEMBERED_COMMITS
        {
            self.sources.take();
            self.touched.take();
        }
        if self.outcomes.borrow().len() > MAX_REMEMBERED_OUTCOMES {
            self.outcomes.take();
        }
    }

    pub fn source(&self, path: &str, blob: Blob, read: impl FnOnce() -> Option<Vec<u8>>) -> Option<Arc<Source>> {
        let key = (blob, path.to_owned());
        if let Some(known) = self.sources.borrow().get(&key) {
            return Some(Arc::clone(known));
        }
        let source = Arc::new(Source::new(path, &read()?));
        self.sources.borrow_mut().insert(key, Arc::clone(&source));
        Some(source)
    }

    pub fn touched(&self, git: &Git, commit: &Commit) -> Arc<[Path]> {
        Arc::clone(
            self.touched
                .borrow_mut()
                .entry(commit.id)
                .or_insert_with(|| git.touched(commit).unwrap_or_default().into()),
        )
    }
}

pub struct Comparison<'c> {
    git: &'c Git,
    store: &'c Store,
    /// The graph of the later side, if that is the working tree.
    graph: Option<&'c Graph>,
    pub from: Snapshot,
    pub to: Snapshot,
    differences: OnceCell<Vec<Difference>>,
    /// The renamed files, as pairs of the earlier and the later path.
    renames: OnceCell<Vec<(Path, Path)>>,
    texts: OnceCell<Vec<(Path, Vec<u8>)>>,
    /// Whether the current anchor has been looked for outside its own file.
    has_searched: Cell<bool>,
}

impl<'c> Comparison<'c> {
    pub fn new(git: &'c Git, store: &'c Store, graph: &'c Graph, from: Snapshot, to: Snapshot) -> Self {
        let (differences, renames, texts, has_searched) = Default::default();
        Self { git, store, graph: to.is_on_disk.then_some(graph), from, to, differences, renames, texts, has_searched }
    }

    /// Reads a file of one side. Only paths that the snapshot lists are read, so no path can lead through a link.
    pub fn source(&self, side: &Snapshot, path: &str) -> Option<Arc<Source>> {
        let blob = self.git.blob_at(side, path)?;
        self.store.source(path, blob, || SnapshotFiles(self.git, side).read_source(path).ok())
    }

    /// Follows a target in `source`, which was read from `blob`.
    ///
    /// An outcome that depends only on the two versions of that file is cached, so an edit elsewhere costs nothing.
    pub fn follow(&self, source: &Source, blob: Blob, target: &Target) -> AnchorOutcome {
        let question =
            self.git.blob_at(&self.to, &source.path).map(|now| ([blob, now], source.path.clone(), target.clone()));
        if let Some(known) = question.as_ref().and_then(|key| self.store.outcomes.borrow().get(key).cloned()) {
            return known;
        }
        self.has_searched.set(false);
        let outcome = source.follow(target, self);
        self.store
            .outcomes
            .borrow_mut()
            .extend(question.filter(|_| !self.has_searched.get()).map(|key| (key, outcome.clone())));
        outcome
    }

    pub fn differences(&self) -> &[Difference] {
        self.differences.get_or_init(|| self.git.differences(&self.from, &self.to).unwrap_or_default())
    }

    fn pair(&self, is_candidate: impl Fn(&Difference) -> bool) -> Vec<(Path, Path)> {
        let one_sided = self.differences().iter().filter(|difference| {
            (difference.before.is_none() || difference.after.is_none()) && is_candidate(difference)
        });
        let copies = one_sided.map(|difference| Difference { path: difference.path.clone(), ..*difference }).collect();
        let pairs = renames::pair(copies, SnapshotFiles(self.git, &self.from), SnapshotFiles(self.git, &self.to));
        pairs.into_iter().filter_map(|[old, new]| Some((old?.0, new?.0))).collect()
    }

    fn renames(&self) -> &[(Path, Path)] {
        self.renames.get_or_init(|| self.pair(|_| true))
    }

    /// Returns the new path of a renamed file. A large diff pairs only files of the same name, so nearby files are
    /// tried too.
    pub fn renamed(&self, path: &str) -> Option<Path> {
        let is_near = |other: &str| {
            paths::parent(other) == paths::parent(path) || paths::short_name(other) == paths::short_name(path)
        };
        let is_free = |other: &Path| self.renames().iter().all(|(_, new)| new != other);
        let nearby = || {
            self.pair(|difference| {
                *difference.path == *path
                    || difference.after.is_some() && is_near(&difference.path) && is_free(&difference.path)
            })
            .pop()
        };
        self.renames().iter().find(|(old, _)| **old == *path).cloned().or_else(nearby).map(|(_, new)| new)
    }

    fn predecessor(&self, path: &str) -> Option<Arc<Source>> {
        let former = || self.source(&self.from, &self.renames().iter().find(|(_, new)| **new == *path)?.0);
        self.source(&self.from, path).or_else(former)
    }

    /// Returns the changed files that contain some text.
    fn holding(&self, text: &str) -> impl Iterator<Item = &Path> {
        let read = |difference: &Difference| {
            Some((
                difference.path.clone(),
                difference.after.and_then(|_| SnapshotFiles(self.git, &self.to).read_source(&difference.path).ok())?,
            ))
        };
        let texts = self.texts.get_or_init(|| {
            self.differences()
                .iter()
                .filter(|difference| Dialect::of(&difference.path).is_some())
                .filter_map(read)
                .collect()
        });
        texts
            .iter()
            .filter(move |(_, bytes)| memchr::memmem::find(bytes, text.as_bytes()).is_some())
            .map(|(path, _)| path)
    }

    fn newly<'p>(&self, paths: impl Iterator<Item = &'p Path>, holds: impl Fn(&Source) -> bool) -> Vec<Arc<Source>> {
        self.has_searched.set(true);
        let sources = paths.filter_map(|path| self.source(&self.to, path));
        sources.filter(|new| holds(new) && self.predecessor(&new.path).is_none_or(|old| !holds(&old))).collect()
    }
}

impl LaterVersion for Comparison<'_> {
    fn successor(&self, path: &str) -> Option<Arc<Source>> {
        self.source(&self.to, path).or_else(|| {
            self.has_searched.set(true);
            self.source(&self.to, &self.renamed(path)?)
        })
    }

    fn gaining(&self, line: &str) -> Vec<Arc<Source>> {
        self.newly(self.holding(line), |source| source.has_line(line))
    }

    fn declaring(&self, name: &str) -> Vec<Arc<Source>> {
        let declares = |source: &Source| source.declares(name);
        let Some(graph) = self.graph else {
            return self.newly(self.holding(name.rsplit(['.', ':']).next().unwrap_or(name)), declares);
        };
        let is_listed =
            |path: &&Path| graph.find(path).is_some_and(|file| graph[file].facts().declaration(name).is_some());
        self.newly(self.differences().iter().map(|difference| &difference.path).filter(is_listed), declares)
    }
}
