//! Checkpoints, and the sessions that they belong to. Nothing here needs an index or waits for one.

mod format;
mod logs;
mod writing;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::format::{FOLDER, checkpoint_lines, log_path, summarise};
pub use self::logs::Logs;

/// Locks a mutex, even if an earlier holder panicked. The data is valid after every step.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
