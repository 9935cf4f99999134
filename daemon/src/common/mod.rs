//! The few helpers that every layer uses.

mod token;

use std::sync::{Mutex, MutexGuard, PoisonError};

use nexus_api::Problem;
use serde::Serialize;

pub use self::token::{Token, is_same_secret};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Locks a mutex, even if an earlier holder panicked. The data under each mutex is valid after every step.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Formats JSON the way answers and files have it: indented, and with a final newline.
pub fn pretty_json(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value).map_err(|error| Problem::failure("internal-error", error))?;
    Ok(json + "\n")
}
