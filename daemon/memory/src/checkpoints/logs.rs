//! Keeps a summary of each log up to date, by reading only what was appended to it.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use nexus_api::Problem;
use nexus_api::checkpoints::{NewCheckpoint, SessionState, SessionSummary, Sessions};
use nexus_files::text::with_plain_endings;
use nexus_files::{MAX_RECORD_BYTES, Stamp, TreeFiles};
use nexus_graph::map_batch;
use rustc_hash::FxHashMap;

use super::format::{FOLDER, log_path, summarise};
use super::lock;
use crate::Result;

/// This many bytes are read again, to notice a log that was rewritten and not just extended.
const OVERLAP: usize = 64;

type Folder = FxHashMap<OsString, Box<Log>>;

#[derive(Default)]
pub struct Logs {
    folders: Mutex<FxHashMap<PathBuf, Arc<Mutex<Folder>>>>,
    /// The `checkpoint` tool calls that a hook has given notice of and that have not arrived yet, oldest first.
    pub(super) announced: Mutex<VecDeque<(std::time::Instant, NewCheckpoint)>>,
}

#[derive(Default)]
struct Log {
    stamp: Option<Stamp>,
    /// The byte offset of the end of the last whole line. `ending` has the bytes just before it, and `settled` sums up
    /// the lines so far.
    offset: u64,
    ending: Vec<u8>,
    settled: SessionSummary,
    /// The summary of the whole log, including a last line that has no newline yet.
    summary: SessionSummary,
    last_event: Option<Timestamp>,
}

impl Log {
    /// Whether the file has changed. The summary so far is dropped unless the file has only grown.
    fn has_changed(&mut self, metadata: &Metadata) -> bool {
        // A log only grows, so its size reveals a write even if the timestamp is the same.
        let stamp = Stamp::of(metadata).settled();
        match self.stamp.replace(stamp) {
            Some(known) if known == stamp => return false,
            Some(known) if known.inode == stamp.inode && known.size < stamp.size => {}
            _ => *self = Self { stamp: Some(stamp), ..Self::default() },
        }
        true
    }

    fn catch_up(&mut self, root: &Path, path: &Path) {
        let read = self.read_appended(path);
        let summary = &mut self.summary;
        self.last_event = summary.last_event_at.as_ref().and_then(|at| at.parse().ok());
        summary.root = root.display().to_string();
        summary.file = path.strip_prefix(root).unwrap_or(path).display().to_string();
        summary.error = match read {
            Err(error) => Some(format!("cannot be read: {error}")),
            Ok(()) => self.last_event.is_none().then(|| "holds no checkpoint or status".into()),
        };
        if summary.error.is_some() {
            (summary.state, summary.id) =
                (SessionState::Error, path.file_stem().unwrap_or_default().display().to_string());
        }
    }

    fn read_appended(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() > MAX_RECORD_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_RECORD_BYTES >> 20)));
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset - self.ending.len() as u64))?;
        file.take(MAX_RECORD_BYTES).read_to_end(&mut bytes)?;
        let Some(appended) = bytes.strip_prefix(self.ending.as_slice()) else {
            *self = Self { stamp: self.stamp, ..Self::default() };
            return self.read_appended(path);
        };
        let (whole, partial) = appended.split_at(memchr::memrchr(b'\n', appended).map_or(0, |newline| newline + 1));
        summarise(&mut self.settled, &with_plain_endings(whole));
        self.summary = self.settled.clone();
        summarise(&mut self.summary, &with_plain_endings(partial));
        self.offset += whole.len() as u64;
        let end = bytes.len() - partial.len();
        self.ending = bytes[end.saturating_sub(OVERLAP)..end].to_vec();
        Ok(())
    }
}

impl Logs {
    /// Lists the newest `limit` sessions of some work trees, newest first. Unreadable logs are kept in preference to
    /// others.
    pub fn sessions(&self, roots: &[impl AsRef<Path>], limit: usize) -> Result<Sessions> {
        let (mut kept, mut total) = (Vec::new(), 0);
        for root in roots {
            let folder = match self.refresh(root.as_ref()) {
                Err(_) if roots.len() > 1 => continue,
                folder => folder?,
            };
            let folder = lock(&folder);
            let mut logs: Vec<_> = folder.values().map(|log| (log.last_event, &log.summary)).collect();
            total += logs.len();
            keep_newest(&mut logs, limit);
            kept.extend(logs.into_iter().map(|(time, summary)| (time, summary.clone())));
        }
        keep_newest(&mut kept, limit);
        kept.sort_by(|a, b| (b.0, &a.1.id).cmp(&(a.0, &b.1.id)));
        Ok(Sessions { sessions: kept.into_iter().map(|(_, summary)| summary).collect(), total })
    }

    /// Returns the open session with the latest checkpoint, among those that `is_wanted` accepts.
    pub fn latest(&self, root: &Path, is_wanted: impl Fn(&SessionSummary) -> bool) -> Option<SessionSummary> {
        let is_open = |summary: &SessionSummary| {
            summary.state == SessionState::Open && summary.checkpoints > 0 && is_wanted(summary)
        };
        let folder = self.refresh(root).ok()?;
        let folder = lock(&folder);
        let newest = folder.values().filter(|log| is_open(&log.summary)).max_by_key(|log| log.last_event);
        newest.map(|log| log.summary.clone())
    }

    /// Finds a session by its id, or by the path of its log from the folder `asked_in`.
    pub fn inspect(&self, root: &Path, asked_in: &Path, name: &str) -> Result<SessionSummary> {
        let input = asked_in.join(name);
        let as_path = name.ends_with(".jsonl").then(|| input.to_string_lossy().into_owned());
        let path = as_path.or_else(|| log_path(name)).unwrap_or_default();
        let real = TreeFiles(root).locate(&path)?;
        match self.session(root, &real) {
            Some(session) if session.state != SessionState::Error => Ok(session),
            Some(session) => {
                Err(Problem::bad_input("bad-log", format!("{} {}", session.file, session.error.unwrap_or_default()))
                    .hint(format!("name a file in {FOLDER}")))
            }
            None => Err(Problem::not_found("no-such-session", format!("there is no log for {}", name))
                .hint("`nexus checkpoint list` shows the sessions")),
        }
    }

    /// Summarises the log at a canonical path, if there is one.
    pub(super) fn session(&self, root: &Path, path: &Path) -> Option<SessionSummary> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        let folder = if path.parent()? == root.join(FOLDER) { self.folder(root) } else { Arc::default() };
        let mut folder = lock(&folder);
        let log = folder.entry(path.file_name()?.into()).or_default();
        if log.has_changed(&metadata) {
            log.catch_up(root, path);
        }
        Some(log.summary.clone())
    }

    fn folder(&self, root: &Path) -> Arc<Mutex<Folder>> {
        Arc::clone(lock(&self.folders).entry(root.to_owned()).or_default())
    }

    /// Brings the summaries of a work tree's logs up to date, and returns them.
    fn refresh(&self, root: &Path) -> Result<Arc<Mutex<Folder>>> {
        let Ok(listing) = fs::read_dir(TreeFiles(root).locate(FOLDER)?) else {
            lock(&self.folders).remove(root);
            return Ok(Arc::default());
        };
        let shared = self.folder(root);
        let mut folder = lock(&shared);
        let (mut current, mut behind) =
            (Folder::with_capacity_and_hasher(folder.len(), Default::default()), Vec::new());
        for entry in listing.flatten() {
            let name = entry.file_name();
            let is_log = |metadata: &Metadata| metadata.is_file() && name.as_encoded_bytes().ends_with(b".jsonl");
            let Some(metadata) = entry.metadata().ok().filter(is_log) else { continue };
            let mut log = folder.remove(&name).unwrap_or_default();
            if log.has_changed(&metadata) {
                behind.push((name, entry.path(), log))
            } else {
                current.insert(name, log);
            }
        }
        current.extend(map_batch(behind, |(name, path, mut log)| {
            log.catch_up(root, &path);
            (name, log)
        }));
        *folder = current;
        Ok(Arc::clone(&shared))
    }
}

fn keep_newest(sessions: &mut Vec<(Option<Timestamp>, impl Borrow<SessionSummary>)>, limit: usize) {
    if limit < sessions.len() {
        sessions.select_nth_unstable_by(limit, |(time, session), (other_time, other)| {
            let [session, other]: [&SessionSummary; 2] = [session.borrow(), other.borrow()];
            (session.error.is_none(), Reverse(time), &session.id).cmp(&(
                other.error.is_none(),
                Reverse(other_time),
                &other.id,
            ))
        });
        sessions.truncate(limit);
    }
}
