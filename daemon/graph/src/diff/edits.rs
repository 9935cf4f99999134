//! Tells whether a line lies in a function, member or declaration that a diff edited.

use nexus_syntax::{Entry, Outline};
use rustc_hash::FxHashMap;

use super::FileDiff;
use crate::Path;

pub(super) struct Edits<'d>(FxHashMap<&'d Path, &'d FileDiff>);

impl<'d> Edits<'d> {
    pub fn of(files: &'d [FileDiff]) -> Self {
        Self(files.iter().filter(|file| file.is_edited).map(|file| (file.path(), file)).collect())
    }

    /// Whether the code around `line` in the new version was edited. All of a file counts as edited if it is new or has
    /// no outline.
    pub fn cover(&self, path: &Path, line: u32) -> bool {
        self.0.get(path).is_some_and(|file| {
            let [before, after] = [&file.before, &file.after].map(|side| side.as_ref()?.outline.as_deref());
            before.zip(after).is_none_or(|(before, after)| differ_at(before, after, line))
        })
    }
}

fn differ_at(before: &Outline, after: &Outline, line: u32) -> bool {
    // Take the smallest entry around the line, because the entry of a Rust `impl` encloses those of its methods.
    let extent = |entry: &Entry| Some(entry.spans.iter().find(|span| span.contains(&line))?.clone().count());
    let Some((_, new)) =
        after.entries.iter().filter_map(|entry| Some((extent(entry)?, entry))).min_by_key(|sized| sized.0)
    else {
        return before.module_code != after.module_code;
    };
    let Some(old) = before.entry(&new.name) else { return true };
    match new.members.iter().rfind(|member| member.span.contains(&line)) {
        Some(member) => old.members.iter().all(|was| was.fingerprint.whole != member.fingerprint.whole),
        None if new.members.is_empty() => old.fingerprint.whole != new.fingerprint.whole,
        None => old.hash_without_members != new.hash_without_members,
    }
}
