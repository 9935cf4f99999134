//! Keeps a work tree's graph level with the disk.
//!
//! Once `catch_up` returns, every write that finished before the call is in the graph. An event
//! only says where to look; the disk says what is there.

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
pub use self::other_worktree::Afar;
use self::saved_facts::Saved;
use self::scan::ChangedFiles;
pub use self::scan::Disk;
use self::watch::{Dirty, Watch, WatchError};
use crate::common::Result;

const LONG_FILE_BYTES: u64 = 256 << 10;

/// What a work tree gets from the daemon around it.
#[derive(Clone)]
pub struct Surroundings {
    pub cache: Arc<Cache>,
    pub markers: Option<PathBuf>,
    pub counter: Arc<Counter>,
    pub on_change: Arc<dyn Fn() + Send + Sync>,
}

/// How far the reading of many files has come.
#[derive(Default)]
pub struct Counter {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Counter {
    pub fn read(&self) -> Option<Progress> {
        Some(Progress { done: self.done.load(Relaxed), total: self.total.load(Relaxed) }).filter(|it| it.total > 0)
    }
}

pub struct WorkTree {
    pub root: Root,
    /// The folder, from the root, that the present question was asked in.
    pub cwd: String,
    pub graph: Graph,
    pub disk: Disk,
    /// Or why git cannot be used.
    pub git: Result<Git>,
    pub cache: Arc<Cache>,
    /// Edits are logged only while this is set, so that nobody else pays for it.
    pub edit_log: Option<EditLog>,
    /// Links that lead out of the root, which the graph does not hold.
    pub stray_links: BTreeSet<Path>,
    /// It lives for one command only.
    pub is_transient: bool,
    /// Grows whenever a file or git's index may have changed.
    pub generation: u64,
    /// Or why file stats are compared instead.
    watch: Result<Watch, WatchError>,
    counter: Arc<Counter>,
    /// How many source files the copy in the cache lacks.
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
    pub fn load(root: PathBuf, surroundings: Surroundings) -> Result<Self> {
        let (started, root) = (Instant::now(), Root::new(root));
        let git = Git::open(&root);
        let mut tree = Self {
            identity: identity(&root),
            watch: Watch::start(&root, surroundings.markers.as_deref(), surroundings.on_change),
            disk: Disk::new(root.clone(), git.as_ref().map(Git::exclude_files).unwrap_or_default()),
            root,
            cwd: String::new(),
            graph: Graph::default(),
            git,
            cache: surroundings.cache,
            edit_log: None,
            stray_links: BTreeSet::new(),
            is_transient: surroundings.markers.is_none(),
            generation: 0,
            counter: surroundings.counter,
            unsaved: 0,
            settings: (None, Ok(Settings::default())),
        };
        tree.reload_settings();
        let main = tree.git.as_ref().ok().and_then(Git::main_root).map(PathBuf::from);
        let (cache, root, chunks) = (Arc::clone(&tree.cache), tree.root.clone(), OnceLock::new());
        let (changed, saved) = std::thread::scope(|scope| {
            let fetch = || Saved::fetch(&cache, std::iter::once(&*root).chain(main.as_deref()));
            let chunks = &chunks;
            let open = move || Saved::open(chunks.get_or_init(fetch));
            let opening = (!tree.is_transient).then(|| std::thread::Builder::new().spawn_scoped(scope, open));
            (tree.look(Dirty::everything()), opening.and_then(|it| it.ok()?.join().ok()).unwrap_or_default())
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

    /// False once the folder was replaced, or git came, went, may work now or has another depth.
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

    /// Uses those settings that can be read until [`Self::reject_bad_settings`], and returns the fault of the others.
    pub fn tolerate_bad_settings(&mut self) -> Option<Problem> {
        let fault = self.settings().err()?;
        let text = self.root.files().read(SETTINGS_FILE).ok().flatten().unwrap_or_default();
        self.settings.1 = Ok(Settings::without_faulty_lines(&text));
        Some(fault)
    }

    pub fn reject_bad_settings(&mut self, fault: Problem) {
        self.settings.1 = Err(fault);
    }

    /// Why file stats are compared before each answer, if they are.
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

    /// Does the work that events have asked for so far, so that the next question finds it done.
    pub fn absorb_events(&mut self) -> Result<()> {
        self.apply(self.watch.as_ref().map(Watch::take).unwrap_or_default())
    }

    /// Finds the writes that raise no event. Files that came or went always raise one, so no folder is read.
    pub fn compare_stats(&mut self) -> Result<()> {
        // What is tracked but left out has no stats to compare, so whatever was derived from it is made again.
        self.generation += u64::from(self.git.as_ref().is_ok_and(|git| git.tracks_unwatched_code(&self.disk)));
        let mut dirty = Dirty::default();
        // Where events are not used, catching up has just compared them.
        if self.polling_reason().is_none() {
            dirty.extend(self.disk.restamped());
        }
        self.apply(dirty)
    }

    /// Reads every folder again, and compares every file's stats.
    pub fn rescan(&mut self) -> Result<()> {
        self.apply(Dirty::everything())
    }

    fn reload_settings(&mut self) {
        let stamp = Stamp::at(&self.root.join(SETTINGS_FILE));
        if stamp.is_some_and(|it| it.is_racy) || stamp != self.settings.0 {
            let parse = |text: String| {
                Settings::parse(&text)
                    .map_err(|error| Problem::bad_input("bad-settings", error).hint("correct or remove that line"))
            };
            let text = self.root.files().read(SETTINGS_FILE).map_err(Into::into);
            self.settings = (stamp, text.and_then(|text| parse(text.unwrap_or_default())));
        }
    }

    fn apply(&mut self, dirty: Dirty) -> Result<()> {
        let changed = self.look(dirty)?;
        self.read(changed, &Saved::default());
        Ok(())
    }

    /// The files that came, went or may have changed.
    fn look(&mut self, dirty: Dirty) -> Result<ChangedFiles> {
        let changed = self.disk.update(dirty, self.git.as_mut().ok(), Some(&mut self.watch));
        if !matches!(changed, Ok(None)) {
            self.generation += 1;
        }
        Ok(changed?.unwrap_or_default())
    }

    fn read(&mut self, mut changed: ChangedFiles, saved: &Saved) {
        if changed.is_empty() {
            return;
        }
        // A long file that came last would leave the other cores idle.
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
            let content = entry
                .and_then(|it| saved.vouched(&path, &it.stamp, cache).or_else(|| content_of(root, &path, &it, parse)));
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
                self.stray_links.insert(path.clone());
            } else {
                self.stray_links.remove(path);
            }
        }
        if let Some(log) = &mut self.edit_log {
            edit_log::record(log, &self.graph, &updates);
        }
        self.graph.apply(updates, &self.root);
        self.counter.total.store(0, Relaxed);
    }
}
