//! Jobs on disk. A job outlives the daemon, so its runner writes these and both sides read them.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use super::{Job, JobState};
use crate::{Home, write_atomically};

pub struct JobFolder(pub PathBuf);

impl JobFolder {
    pub fn parent(home: &Home) -> PathBuf {
        home.state.join("jobs")
    }

    /// `None` for an id that could be a path.
    pub fn of(home: &Home, id: &str) -> Option<Self> {
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            .then(|| Self(Self::parent(home).join(id)))
    }

    /// Newest first.
    pub fn all(home: &Home) -> Vec<Job> {
        let folders = fs::read_dir(Self::parent(home)).into_iter().flatten().flatten();
        let mut jobs: Vec<_> = folders.filter_map(|folder| Self(folder.path()).read()).collect();
        jobs.sort_by(|a, b| (&b.started_at, &b.id).cmp(&(&a.started_at, &a.id)));
        jobs
    }

    /// Held by the runner for as long as it lives. That, not a pid, says that a job is running.
    pub fn lock_path(&self) -> PathBuf {
        self.0.join("runner.lock")
    }

    pub fn has_runner(&self) -> bool {
        File::open(self.lock_path()).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn read(&self) -> Option<Job> {
        let stored = || serde_json::from_slice::<Job>(&fs::read(self.0.join("job.json")).ok()?).ok();
        let job = stored()?;
        if job.state != JobState::Running || self.has_runner() {
            return Some(job);
        }
        // It may have ended well between the two looks.
        stored().map(|job| if job.state == JobState::Running { Job { state: JobState::Lost, ..job } } else { job })
    }

    pub fn write(&self, job: &Job) -> io::Result<()> {
        write_atomically(&self.0.join("job.json"), &serde_json::to_vec_pretty(job)?)
    }
}
