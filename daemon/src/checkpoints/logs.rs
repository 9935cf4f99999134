//! Summaries of the logs, kept up by reading only what was appended.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nexus_api::checkpoints::{NewCheckpoint, SessionState, SessionSummary};
use nexus_workspace::checkpoints::{FOLDER, absorb};
use nexus_workspace::files::{MAX_WORKSPACE_BYTES, Workspace};
use nexus_workspace::saved::normalised;
use rustc_hash::FxHashMap;

use crate::tree::Stamp;
use crate::{Result, file_problem, lock, map_batch};

/// Enough of the end of what was read to notice a log that was rewritten rather than extended.
const OVERLAP: usize = 64;

type Folder = FxHashMap<std::ffi::OsString, Log>;

#[derive(Default)]
pub struct Logs {
    folders: Mutex<FxHashMap<PathBuf, Arc<Mutex<Folder>>>>,
    /// Checkpoints that a hook has announced and that have not come yet, oldest first.
    pub(super) announced: Mutex<VecDeque<(std::time::Instant, NewCheckpoint)>>,
}

#[derive(Default)]
struct Log {
    stamp: Option<Stamp>,
    /// Where the last whole line ends, the bytes just before that, and what the lines so far say.
    offset: u64,
    ending: Vec<u8>,
    settled: SessionSummary,
    /// Also takes in a last line that has no newline yet.
    summary: SessionSummary,
}

pub(super) fn last_event(session: &SessionSummary) -> Option<jiff::Timestamp> {
    session.last_event_at.as_ref()?.parse().ok()
}

pub(super) fn read_once(root: &Path, path: &Path) -> SessionSummary {
    let mut log = Log::default();
    log.catch_up(root, path);
    log.summary
}

impl Log {
    fn catch_up(&mut self, root: &Path, path: &Path) {
        let read = self.read_appended(path);
        let summary = &mut self.summary;
        summary.root = root.display().to_string();
        summary.file = path.strip_prefix(root).unwrap_or(path).display().to_string();
        summary.error = read.err().map(|error| format!("cannot be read: {error}"));
        summary.error = summary
            .error
            .take()
            .or_else(|| summary.last_event_at.is_none().then(|| "holds no checkpoint or status".into()));
        if summary.error.is_some() {
            (summary.state, summary.id) =
                (SessionState::Error, path.file_stem().unwrap_or_default().display().to_string());
        }
    }

    fn read_appended(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() > MAX_WORKSPACE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_WORKSPACE_BYTES >> 20)));
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset - self.ending.len() as u64))?;
        file.read_to_end(&mut bytes)?;
        let Some(appended) = bytes.strip_prefix(self.ending.as_slice()) else {
            *self = Self { stamp: self.stamp, ..Self::default() };
            return self.read_appended(path);
        };
        let (whole, partial) = appended.split_at(memchr::memrchr(b'\n', appended).map_or(0, |newline| newline + 1));
        absorb(&mut self.settled, &normalised(whole));
        self.summary = self.settled.clone();
        absorb(&mut self.summary, &normalised(partial));
        self.offset += whole.len() as u64;
        let end = bytes.len() - partial.len();
        self.ending = bytes[end.saturating_sub(OVERLAP)..end].to_vec();
        Ok(())
    }
}

impl Logs {
    /// In no particular order.
    pub fn sessions(&self, root: &Path) -> Result<Vec<SessionSummary>> {
        self.with_sessions(root, |sessions| sessions.cloned().collect())
    }

    /// The open session that checked in last, among those that `is_wanted`.
    pub fn latest(&self, root: &Path, is_wanted: impl Fn(&SessionSummary) -> bool) -> Option<SessionSummary> {
        let is_open = |session: &&SessionSummary| {
            session.state == SessionState::Open && session.checkpoints > 0 && is_wanted(session)
        };
        self.with_sessions(root, |sessions| sessions.filter(is_open).max_by_key(|it| last_event(it)).cloned()).ok()?
    }

    fn with_sessions<T>(
        &self,
        root: &Path,
        look: impl FnOnce(&mut dyn Iterator<Item = &SessionSummary>) -> T,
    ) -> Result<T> {
        let Ok(listing) = fs::read_dir(Workspace(root).locate(FOLDER).map_err(file_problem)?) else {
            lock(&self.folders).remove(root);
            return Ok(look(&mut std::iter::empty()));
        };
        let folder = Arc::clone(lock(&self.folders).entry(root.to_owned()).or_default());
        let mut folder = lock(&folder);
        let (mut current, mut behind) = (Folder::default(), Vec::new());
        for entry in listing.flatten() {
            let name = entry.file_name();
            let metadata =
                entry.metadata().ok().filter(|it| it.is_file() && name.as_encoded_bytes().ends_with(b".jsonl"));
            // A log only grows, so its size shows a write that the clock is too coarse for.
            let Some(stamp) = metadata.map(|metadata| Stamp::of(&metadata).settled()) else { continue };
            match folder.remove(&name).filter(|log| log.stamp.is_some_and(|known| known.inode == stamp.inode)) {
                Some(log) if log.stamp == Some(stamp) => _ = current.insert(name, log),
                known => {
                    let has_grown = |log: &Log| log.stamp.is_some_and(|known| known.size < stamp.size);
                    behind.push((
                        name,
                        entry.path(),
                        Log { stamp: Some(stamp), ..known.filter(has_grown).unwrap_or_default() },
                    ));
                }
            }
        }
        current.extend(map_batch(behind, |(name, path, mut log)| {
            log.catch_up(root, &path);
            (name, log)
        }));
        *folder = current;
        Ok(look(&mut folder.values().map(|log| &log.summary)))
    }
}
