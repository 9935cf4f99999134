//! Uses file locks to tell whether a process is still running.
//!
//! The system releases a lock when its holder dies, however it dies. A stored pid may name another process by then.

use std::fs::{File, TryLockError};
use std::path::Path;

/// Whether an exclusive lock is held on the file through another handle.
pub fn is_held(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Whether the file exists and an exclusive lock is held on it.
pub fn is_held_at(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| is_held(&file))
}
