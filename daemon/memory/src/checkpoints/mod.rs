//! Checkpoints and the sessions that they make. None of this needs an index, or waits for one.

mod format;
mod logs;
mod writing;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::format::{FOLDER, absorb, checkpoint_lines, log_path};
pub use self::logs::Logs;

/// A lock whose holder panicked is still used, because the data is valid after every step.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
