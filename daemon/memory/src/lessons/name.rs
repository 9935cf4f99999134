//! The name of a lesson's file, which holds the lesson's id.

use jiff::Timestamp;

use super::is_id;
use crate::short_id;

/// Returns the file name without `.md`. Names sort by age, and collide only if both the millisecond and the id do.
pub fn file_stem(created: Timestamp, id: &str) -> String {
    format!("{}-{id}", created.strftime("%Y-%m-%d-%H%M%S%3f"))
}

/// Returns the id at the end of a name, or else a hash of the name. Editing the lesson therefore never changes its id.
pub fn id_of(stem: &str) -> String {
    match stem.rsplit_once('-') {
        Some((_, id)) if is_id(id) => id.to_lowercase(),
        _ => short_id(stem),
    }
}
