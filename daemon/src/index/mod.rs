//! Keeps a work tree's graph up to date with the disk.
//!
//! Once `catch_up` returns, every write that finished before the call is in the graph. A file event only says which
//! path to read again, and the content always comes from the disk.

pub mod cache;
mod content;
mod edit_log;
mod filter;
mod listing;
mod locate;
mod other_worktree;
mod saved_facts;
mod scan;

mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use nexus_api::{DiffQuery, Problem, Progress};
use nexus_files::settings::{self, SETTINGS_FILE, Settings};
use nexus_files::{Root, Stamp};
use nexus_git::{Ends, Git, Head};
use nexus_graph::{Content, Graph, Path, map_batch};

use self::cache::Cache;
use self::content::content_of;
pub use self::content::{link_content, parsed_content};
pub use self::edit_log::{EditLog, MAX_EDITED};
pub use self::locate::Located;
pub use self::other_worktree::OtherWorktree;
use self::saved_facts::SavedFacts;
use self::scan::ChangedFiles;
pub use self::scan::Disk;
use self::watch::{Dirty, Watch, WatchError};
use crate::common::Result;

const LONG_FILE_BYTES: u64 = 256 << 10;

/// The services that the daemon provides to a work tree.
#[derive(Clone)]
pub struct Services {
    pub cache: Arc<Cache>,
    pub markers: Option<PathBuf>,
    pub counter: Arc<ProgressCounter>,
    pub on_change: Arc<dyn Fn() + Send + Sync>,
}

/// Counts the files that have been read, for reports of progress.
#[derive(Default)]
pub struct ProgressCounter {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl ProgressCounter {
    pub fn read(&self) -> Option<Progress> {
        Some(Progress { done: self.done.load(Relaxed), total: self.total.load(Relaxed) })
            .filter(|progress| progress.total > 0)
    }
}

pub struct WorkTree {
    pub root: Root,
    /// The folder that the present question was asked in, from the root.
    pub cwd: String,
    pub graph: Graph,
    pub disk: Disk,
    /// The repository, or the reason that git cannot read it.
    pub git: Result<Git>,
    pub cache: Arc<Cache>,
    /// The log of edits. It is `None` until a hook needs it, so that other users do not pay for it.
    pub edit_log: Option<EditLog>,
    /// The links that lead out of the root. The graph does not hold them.
    pub outside_links: BTreeSet<Path>,
    /// Whether the work tree is loaded for one command only.
    pub is_transient: bool,
    /// A number that grows whenever a file or git's index may have changed.
    pub generation: u64,
    /// The watcher, or the reason that file stats are compared instead.
    watch: Result<Watch, WatchError>,
    counter: Arc<ProgressCounter>,
    /// How many source files have been parsed since the facts were last saved to the cache.
    unsaved: usize,
    settings: (Option<Stamp>, Result<Settings>),
    identity: Identity,
}

/// The inodes of the root and of its `.git`.
type Identity = [Option<u64>; 2];

fn identity(root: &Root) -> Identity {
    ["", ".git"].map(|name| Stamp::at(&root.join(name)).map(|stamp| stamp.inode))
}

impl WorkTree {
    pub fn load(root: PathBuf, services: Services) -> Result<Self> {
        let (started, root) = (Instant::now(), Root::new(root));
        let git = Git::open(&root);
        let mut tree = Self {
            identity: identity(&root),
            watch: Watch::start(&root, services.markers.as_deref(), services.on_change),
            disk: Disk::new(root.clone(), git.as_ref().map(Git::exclude_files).unwrap_or_default()),
            root,
            cwd: String::new(),
            graph: Graph::default(),
            git,
            cache: services.cache,
            edit_log: None,
            outside_links: BTreeSet::new(),
            is_transient: services.markers.is_none(),
            generation: 0,
            counter: services.counter,
            unsaved: 0,
            settings: (None, Ok(Settings::default())),
        };
        tree.reload_settings();
        let main = tree.git.as_ref().ok().and_then(Git::main_root).map(PathBuf::from);
        let (cache, root, chunks) = (Arc::clone(&tree.cache), tree.root.clone(), OnceLock::new());
        let (changed, saved) = std::thread::scope(|scope| {
            let fetch = || SavedFacts::fetch(&cache, std::iter::once(&*root).chain(main.as_deref()));
            let chunks = &chunks;
            let open = move || SavedFacts::open(chunks.get_or_init(fetch));
            let opening = (!tree.is_transient).then(|| std::thread::Builder::new().spawn_scoped(scope, open));
            (
                tree.scan_paths(Dirty::everything()),
                opening.and_then(|thread| thread.ok()?.join().ok()).unwrap_or_default(),
            )
        });
        tree.read(changed?, &saved);
        tree.save_if_due();
        tracing::info!(
            "loaded {} with {} files in {:.0?}",
            tree.root.display(),
            tree.graph.file_count(),
            started.elapsed()
        );
        Ok(tree)
    }

    /// Whether the index is still valid. It is not if the folder or `.git` was replaced, if git has become readable, or
    /// if the depth of the clone has changed.
    pub fn is_same_checkout(&self) -> bool {
        let may_work_now = || self.git.is_err() && self.identity[1].is_some() && Git::open(&self.root).is_ok();
        identity(&self.root) == self.identity && !may_work_now() && !self.git.as_ref().is_ok_and(Git::has_other_depth)
    }

    pub fn git(&mut self) -> Result<&mut Git> {
        self.git.as_mut().map_err(|problem| Problem::clone(problem))
    }

    /// The present branch and commit, or `None` where git cannot be read.
    pub fn head(&self) -> Option<Head> {
        self.git.as_ref().ok()?.head().ok()
    }

    pub fn ends(&mut self, query: &DiffQuery) -> Result<Ends> {
        let configured = self.settings()?.base.clone();
        self.git()?.ends(query, configured.as_deref())
    }

    pub fn settings(&self) -> Result<&Settings> {
        self.settings.1.as_ref().map_err(Problem::clone)
    }

    /// Switches to the settings that can be read, until [`Self::reject_bad_settings`]. Returns what is wrong with the
    /// rest.
    pub fn tolerate_bad_settings(&mut self) -> Option<Problem> {
        let fault = self.settings().err()?;
        let text = self.root.files().read(SETTINGS_FILE).ok().flatten().unwrap_or_default();
        self.settings.1 = Ok(Settings::without_faulty_lines(&text));
        Some(fault)
    }

    pub fn reject_bad_settings(&mut self, fault: Problem) {
        self.settings.1 = Err(fault);
    }

    /// Returns why file stats are compared before each answer, or `None` if file events are used.
    pub fn polling_reason(&self) -> Option<&str> {
        let is_asked_for = self.settings().is_ok_and(|settings| settings.watch == settings::Watch::Poll);
        self.watch
            .as_ref()
            .err()
            .map(|error| error.reason.as_str())
            .or(is_asked_for.then_some("the settings ask for it"))
    }

    pub fn is_watch_limit_reached(&self) -> bool {
        self.watch.as_ref().is_err_and(|error| error.is_system_limit)
    }

    pub fn catch_up(&mut self) -> Result<()> {
        self.reload_settings();

        let is_polling = self.polling_reason().is_some();
        let dirty = match &mut self.watch {
            Ok(watch) if !is_polling => watch.barrier(),
            _ => Dirty::everything(),
        };
        self.apply(dirty)
    }

    /// Applies the file events that have arrived so far, so that the next question has less to do.
    pub fn apply_events(&mut self) -> Result<()> {
        self.apply(self.watch.as_ref().map(Watch::take).unwrap_or_default())
    }

    /// Finds the writes that raise no event. No folder is read, because creating or deleting a file always raises one.
    pub fn compare_stats(&mut self) -> Result<()> {
        // Tracked files that .nexusignore excludes have no stats here, so results that depend on them are invalidated.
        self.generation += u64::from(self.git.as_ref().is_ok_and(|git| git.tracks_unwatched_code(&self.disk)));
        let mut dirty = Dirty::default();
        // Without file events, `catch_up` has just compared the stats.
        if self.polling_reason().is_none() {
            dirty.extend(self.disk.changed_by_stats());
        }
        self.apply(dirty)
    }

    /// Reads every folder again, and compares every file's stats.
    pub fn rescan(&mut self) -> Result<()> {
        self.apply(Dirty::everything())
    }

    fn reload_settings(&mut self) {
        let stamp = Stamp::at(&self.root.join(SETTINGS_FILE));
        if stamp.is_some_and(|stamp| stamp.is_racy) || stamp != self.settings.0 {
            let parse = |text: String| {
                Settings::parse(&text)
                    .map_err(|error| Problem::bad_input("bad-settings", error).hint("correct or remove that line"))
            };
            let text = self.root.files().read(SETTINGS_FILE).map_err(Into::into);
            self.settings = (stamp, text.and_then(|text| parse(text.unwrap_or_default())));
        }
    }

    fn apply(&mut self, dirty: Dirty) -> Result<()> {
        let changed = self.scan_paths(dirty)?;
        self.read(changed, &SavedFacts::default());
        Ok(())
    }

    /// Scans the dirty paths, and returns the files that were created, deleted or possibly modified.
    fn scan_paths(&mut self, dirty: Dirty) -> Result<ChangedFiles> {
        let changed = self.disk.update(dirty, self.git.as_mut().ok(), Some(&mut self.watch));
        if !matches!(changed, Ok(None)) {
            self.generation += 1;
        }
        Ok(changed?.unwrap_or_default())
    }

    fn read(&mut self, mut changed: ChangedFiles, saved: &SavedFacts) {
        if changed.is_empty() {
            return;
        }
        // Long files go first, because one at the end would leave the other cores idle.
        changed.sort_by_key(|(_, entry)| entry.is_none_or(|entry| entry.stamp.size < LONG_FILE_BYTES));
        self.counter.done.store(0, Relaxed);
        self.counter.total.store(changed.len(), Relaxed);
        let (root, cache, counter) = (&self.root, &self.cache, &self.counter);
        let unsaved = AtomicUsize::new(0);
        let updates = map_batch(changed, |(path, entry): (Path, Option<nexus_files::Entry>)| {
            let parse = |bytes: &[u8], dialect| {
                unsaved.fetch_add(1, Relaxed);
                cache.parse(bytes, dialect, |hash| saved.facts(hash))
            };
            let content = entry.and_then(|entry| {
                saved.unchanged_content(&path, &entry.stamp, cache).or_else(|| content_of(root, &path, &entry, parse))
            });
            counter.done.fetch_add(1, Relaxed);
            (path, content)
        });
        self.unsaved += unsaved.into_inner();
        cache.retire(updates.iter().filter_map(|(path, new)| match (self.graph.content_at(path)?, new) {
            (Content::Parsed { hash, .. }, Some(Content::Parsed { hash: new, .. })) if hash == *new => None,
            (Content::Parsed { facts, .. }, _) => Some(facts),
            _ => None,
        }));
        for (path, content) in &updates {
            if content.is_none() && self.disk.entries.contains_key(path) {
                self.outside_links.insert(path.clone());
            } else {
                self.outside_links.remove(path);
            }
        }
        if let Some(log) = &mut self.edit_log {
            edit_log::record(log, &self.graph, &updates);
        }
        self.graph.apply(updates, &self.root);
        self.counter.total.store(0, Relaxed);
    }
}
