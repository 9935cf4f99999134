//! Stores jobs on disk. A job outlives the daemon, so its runner writes these files and both programs read them.

use std::fs;
use std::io;
use std::path::PathBuf;

use nexus_api::delegation::{Job, JobState};

use crate::{Home, lock, write_atomically};

/// The folder that holds the record and the output of one job.
pub struct JobFolder(pub PathBuf);

impl JobFolder {
    /// Returns the folder of the job with this id, or `None` if the id has other characters than letters and digits.
    pub fn of(home: &Home, id: &str) -> Option<Self> {
        let is_plain = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_plain { Some(Self(home.jobs().join(id))) } else { None }
    }

    /// Lists every job, newest first.
    pub fn all(home: &Home) -> Vec<Job> {
        let folders = fs::read_dir(home.jobs()).into_iter().flatten().flatten();
        let mut jobs: Vec<_> = folders.filter_map(|folder| Self(folder.path()).read()).collect();
        jobs.sort_by(|a, b| (&b.started_at, &b.id).cmp(&(&a.started_at, &a.id)));
        jobs
    }

    /// The lock that the runner holds for as long as it lives.
    pub fn lock_path(&self) -> PathBuf {
        self.0.join("runner.lock")
    }

    pub fn has_runner(&self) -> bool {
        lock::is_held_at(&self.lock_path())
    }

    /// Reads the job. One that is recorded as running and has no runner is reported as lost.
    pub fn read(&self) -> Option<Job> {
        let stored = || serde_json::from_slice::<Job>(&fs::read(self.0.join("job.json")).ok()?).ok();
        let job = stored()?;
        if job.state != JobState::Running || self.has_runner() {
            return Some(job);
        }
        // The runner may have finished between the read and the look at its lock, so the record is read again.
        stored().map(|job| if job.state == JobState::Running { Job { state: JobState::Lost, ..job } } else { job })
    }

    pub fn write(&self, job: &Job) -> io::Result<()> {
        write_atomically(&self.0.join("job.json"), &serde_json::to_vec_pretty(job)?)
    }
}
