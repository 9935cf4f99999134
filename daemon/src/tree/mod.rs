//! Keeps a work tree's graph level with the disk.
//!
//! Once `catch_up` returns, every write that finished before the call is in the graph. An event
//! only says where to look; the disk says what is there.

mod afar;
mod filter;
mod listing;
mod locate;
mod read;
mod saved;
mod scan;
mod stamp;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use nexus_api::{Problem, Progress};
use nexus_graph::{Content, Graph, Path};
use nexus_workspace::files::Workspace;
use nexus_workspace::settings::{self, SETTINGS_FILE, Settings};

pub use self::afar::Afar;
pub use self::listing::{Entry, EntryKind};
pub use self::locate::{Located, nearest};
pub use self::read::Root;
use self::saved::Saved;
pub use self::scan::Disk;
use self::scan::Synced;
pub use self::stamp::{Stamp, Stamps};
use self::watch::{Dirty, Watch, WatchError};
use crate::cache::Cache;
use crate::change::Memo;
use crate::checkpoints::Logs;
use crate::git::Git;
use crate::{Result, file_problem, map_batch};

const LONG_FILE_BYTES: u64 = 256 << 10;

/// What a work tree gets from the daemon around it.
#[derive(Clone)]
pub struct Surroundings {
    pub cache: Arc<Cache>,
    pub logs: Arc<Logs>,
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
    pub logs: Arc<Logs>,
    pub memo: Memo,
    pub agents: crate::agents::State,
    pub memory: crate::memory::State,
    pub workflow: crate::workflow::State,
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
            logs: surroundings.logs,
            memo: Memo::default(),
            agents: Default::default(),
            memory: Default::default(),
            workflow: Default::default(),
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

    pub fn asked_from(&mut self, cwd: String) -> &mut Self {
        self.cwd = cwd;
        self
    }

    pub fn workspace(&self) -> Workspace<'_> {
        Workspace(&self.root)
    }

    pub fn settings(&self) -> Result<&Settings> {
        self.settings.1.as_ref().map_err(Problem::clone)
    }

    /// Does `work` with those settings that can be read, and gives the fault of the others.
    pub fn despite_bad_settings<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Option<Problem>) {
        let (stamp, Err(fault)) = self.settings.clone() else { return (work(self), None) };
        let text = self.workspace().read(SETTINGS_FILE).ok().flatten().unwrap_or_default();
        self.settings.1 = Ok(Settings::without_faulty_lines(&text));
        let result = work(self);
        self.settings = (stamp, Err(fault.clone()));
        (result, Some(fault))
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
        self.memo.versions.trim();
        self.workflow.doubt_other_work_trees();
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
            let text = self.workspace().read(SETTINGS_FILE).map_err(file_problem);
            self.settings = (stamp, text.and_then(|text| parse(text.unwrap_or_default())));
        }
    }

    fn apply(&mut self, dirty: Dirty) -> Result<()> {
        let changed = self.look(dirty)?;
        self.read(changed, &Saved::default());
        Ok(())
    }

    /// The files that came, went or may have changed.
    fn look(&mut self, dirty: Dirty) -> Result<Vec<(Path, Option<Entry>)>> {
        look(&mut self.disk, self.git.as_mut().ok(), &mut self.watch, dirty, &mut self.generation)
    }

    fn read(&mut self, mut changed: Vec<(Path, Option<Entry>)>, saved: &Saved) {
        if changed.is_empty() {
            return;
        }
        // A long file that came last would leave the other cores idle.
        changed.sort_by_key(|(_, entry)| entry.is_none_or(|entry| entry.stamp.size < LONG_FILE_BYTES));
        self.counter.done.store(0, Relaxed);
        self.counter.total.store(changed.len(), Relaxed);
        let (root, cache, counter) = (&self.root, &self.cache, &self.counter);
        let unsaved = AtomicUsize::new(0);
        let updates = map_batch(changed, |(path, entry): (Path, Option<Entry>)| {
            let parse = |bytes: &[u8], dialect| {
                unsaved.fetch_add(1, Relaxed);
                cache.parse(bytes, dialect, |hash| saved.facts(hash))
            };
            let content =
                entry.and_then(|it| saved.vouched(&path, &it.stamp, cache).or_else(|| root.content(&path, &it, parse)));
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
        self.agents.remember(&self.graph, &updates);
        self.graph.apply(updates, &self.root);
        self.counter.total.store(0, Relaxed);
    }
}

/// Brings the list of files and git's view of them up to date. `generation` grows if either may have changed.
fn look(
    disk: &mut Disk,
    mut git: Option<&mut Git>,
    watch: &mut Result<Watch, WatchError>,
    mut dirty: Dirty,
    generation: &mut u64,
) -> Result<Vec<(Path, Option<Entry>)>> {
    if disk.have_outer_rules_changed() {
        dirty = Dirty::everything();
    }
    if let Some(git) = &mut git
        && git.notice_index()
    {
        *generation += 1;
        dirty.extend(disk.adopt_outer_rules(git.exclude_files()).then(|| "".into()));
        dirty.extend(disk.retracked(|path, is_dir| git.tracks(path, is_dir)));
    }
    if dirty.is_empty() {
        return Ok(Vec::new());
    }
    let is_tracked = |path: &str, is_dir| git.as_ref().is_some_and(|git| git.tracks(path, is_dir));
    let Synced { changed, once_excluded, have_rules_changed } = disk.sync(dirty, &is_tracked, watch)?;
    *generation += 1;
    match git {
        // What the old rules hid may have been deleted unseen.
        Some(git) if have_rules_changed => git.doubt_everything(),
        Some(git) => git.doubt(changed.iter().map(|(path, _)| path), &once_excluded),
        None => {}
    }
    Ok(changed)
}
