//! Watches for file events, and provides the barrier that proves they have all arrived.
//!
//! An inotify instance delivers its events in order. So once the event for a marker file that was just renamed arrives,
//! the events of every earlier write have arrived too.

mod mounts;

use std::fs;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use nexus_files::Root;
use nexus_graph::Path;
use nexus_state::Home;
use notify::{Config, ErrorKind, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher, WatcherKind};
use rustc_hash::FxHashSet;
use tempfile::TempDir;

use self::mounts::Mounts;
use crate::common::lock;

const BARRIER_TIMEOUT: Duration = Duration::from_secs(2);

/// With more dirty paths than this, one full scan is cheaper than remembering each path.
const MAX_DIRTY_PATHS: usize = 50_000;

/// The paths at or below which something has changed. The empty path stands for the whole tree.
#[derive(Default)]
pub(super) struct Dirty(FxHashSet<Path>);

impl Dirty {
    pub fn everything() -> Self {
        Self(FxHashSet::from_iter(["".into()]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, paths: impl IntoIterator<Item = Path>) {
        self.0.extend(paths);
        if self.0.len() > MAX_DIRTY_PATHS {
            *self = Self::everything();
        }
    }

    pub fn into_paths(self) -> FxHashSet<Path> {
        self.0
    }
}

#[derive(Default)]
struct Inbox {
    dirty: Dirty,
    last_marker: u64,
}

pub(super) struct Watch {
    root: Root,
    watcher: RecommendedWatcher,
    inbox: Arc<(Mutex<Inbox>, Condvar)>,
    /// A folder with one file, which each barrier renames to the next number.
    markers: TempDir,
    marker: u64,
    mounts: Mounts,
}

impl Watch {
    /// Starts watching, or returns the reason that file events cannot be trusted here.
    pub fn start(
        root: &Root,
        markers: Option<&std::path::Path>,
        on_change: Arc<dyn Fn() + Send + Sync>,
    ) -> Result<Self, WatchError> {
        let markers = markers.ok_or_else(|| "no daemon is used".to_owned())?;
        if RecommendedWatcher::kind() != WatcherKind::Inotify {
            return Err("this system's file events come in no fixed order".to_owned().into());
        }
        let mounts = Mounts::open(root).map_err(|error| format!("cannot list the mounts: {error}"))?;
        let markers = Home::create_private(markers).and_then(|()| TempDir::new_in(markers.canonicalize()?));
        let markers = markers.and_then(|dir| fs::write(dir.path().join("0"), "").map(|()| dir));
        let markers = markers.map_err(|error| format!("cannot make a marker file: {error}"))?;

        let inbox = Arc::new((Mutex::new(Inbox::default()), Condvar::new()));
        let (shared, tree, marker_dir) = (Arc::clone(&inbox), root.clone(), markers.path().to_owned());
        let on_event = move |event: notify::Result<Event>| {
            let mut inbox = lock(&shared.0);
            let was_clean = inbox.dirty.is_empty();
            match event {
                Ok(event) if !event.need_rescan() => {
                    for path in &event.paths {
                        if let Ok(marker) = path.strip_prefix(&marker_dir) {
                            let number = marker.to_str().and_then(|number| number.parse().ok()).unwrap_or(0);
                            if number > inbox.last_marker {
                                inbox.last_marker = number;
                                shared.1.notify_one();
                            }
                        } else if let Ok(inside) = path.strip_prefix(&*tree) {
                            inbox.dirty.extend(inside.ancestors().find_map(std::path::Path::to_str).map(Path::from));
                        }
                    }
                }
                _ => {
                    tracing::warn!("file events were lost in {}; it will be scanned again", tree.display());
                    // The marker's event may have been lost too, so a waiting barrier is woken. A full scan needs no
                    // marker.
                    inbox.dirty = Dirty::everything();
                    shared.1.notify_one();
                }
            }
            if was_clean && !inbox.dirty.is_empty() {
                on_change();
            }
        };
        // Reads are left out, so that indexing does not trigger itself. Closes are kept, since a write through a memory
        // map raises no other event.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut watcher = RecommendedWatcher::new(on_event, config).map_err(|error| explain(&error))?;
        watcher.watch(markers.path(), notify::RecursiveMode::NonRecursive).map_err(|error| explain(&error))?;
        Ok(Self { root: root.clone(), watcher, inbox, markers, marker: 0, mounts })
    }

    /// Takes the paths that are dirty so far.
    pub fn take(&self) -> Dirty {
        std::mem::take(&mut lock(&self.inbox.0).dirty)
    }

    /// Takes the dirty paths, after waiting for the events of every write that finished before this call.
    pub fn barrier(&mut self) -> Dirty {
        let name = |number: u64| self.markers.path().join(number.to_string());
        let next = self.marker + 1;
        let is_placed = fs::rename(name(self.marker), name(next)).is_ok();
        self.marker += u64::from(is_placed);
        let is_waiting = |inbox: &mut Inbox| is_placed && inbox.last_marker < next && !inbox.dirty.0.contains("");
        let has_arrived = self.inbox.1.wait_timeout_while(lock(&self.inbox.0), BARRIER_TIMEOUT, is_waiting);
        let has_arrived = has_arrived.is_ok_and(|(inbox, _)| inbox.last_marker == next);
        let mut dirty = self.take();
        if self.mounts.have_changed(&self.root) || !has_arrived {
            dirty.extend(["".into()]);
        }
        dirty
    }

    /// Watches each folder on its own, so that ignored folders cost nothing. If one cannot be watched, watching stops.
    pub fn add<'p>(watch: &mut Result<Self, WatchError>, dirs: impl Iterator<Item = &'p Path>) {
        let Ok(this) = watch else { return };
        let watch_of = |dir: &Path| {
            let full = this.root.join(&**dir);
            if (dir.is_empty() || this.mounts.begins_at(&full)) && mounts::is_shared(&full) {
                return Err(
                    format!("{} is on a network or shared mount", if dir.is_empty() { "it" } else { dir }).into()
                );
            }
            Ok(PathOp::watch_non_recursive(full))
        };
        let added = dirs.map(watch_of).collect::<Result<_, _>>().and_then(|watches| this.update(watches));
        if let Err(error) = added {
            tracing::warn!("comparing file stats in {}: {}", this.root.display(), error.reason);
            *watch = Err(error);
        }
    }

    pub fn remove<'p>(watch: &mut Result<Self, WatchError>, dirs: impl Iterator<Item = &'p Path>) {
        if let Ok(this) = watch {
            let _ = this.update(dirs.map(|dir| PathOp::unwatch(this.root.join(&**dir))).collect());
        }
    }

    fn update(&mut self, mut operations: Vec<PathOp>) -> Result<(), WatchError> {
        while !operations.is_empty() {
            let Err(failure) = self.watcher.update_paths(operations) else { break };
            match &failure.source.kind {
                // The scan deals with a folder that was just deleted or may not be read.
                ErrorKind::PathNotFound | ErrorKind::WatchNotFound => {}
                ErrorKind::Io(error)
                    if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename) => {}
                _ => return Err(explain(&failure.source)),
            }
            operations = failure.remaining;
        }
        Ok(())
    }
}

/// Why file events cannot be used for a work tree.
pub(super) struct WatchError {
    pub reason: String,
    /// Whether the user can fix it by raising a limit of the system.
    pub is_system_limit: bool,
}

impl From<String> for WatchError {
    fn from(reason: String) -> Self {
        Self { reason, is_system_limit: false }
    }
}

fn explain(error: &notify::Error) -> WatchError {
    let reason = match error.kind {
        ErrorKind::MaxFilesWatch => "the limit on watches was reached; raise fs.inotify.max_user_watches".into(),
        _ => format!("cannot watch files: {error}; fs.inotify.max_user_instances may be too low"),
    };
    WatchError { reason, is_system_limit: true }
}
