//! Reads one folder, and applies the ignore rules to each of its entries.

use std::fs::{self};
use std::sync::Arc;

use nexus_files::{Entry, Root};
use nexus_graph::{Path, paths};

use super::filter::{GIT_RULES, OWN_RULES, Rules, Verdict};

const MAX_FOLDER_ENTRIES: usize = 1_000_000;

/// A folder that is yet to be read, with the rules of its parent.
pub(super) struct Pending {
    pub dir: Path,
    pub outer: Arc<Rules>,
    pub verdict: Verdict,
}

/// An entry of a folder. `entry` is `None` if it is a folder itself.
pub(super) struct Child {
    pub path: Path,
    pub entry: Option<Entry>,
    pub verdict: Verdict,
}

pub(super) struct Listing {
    pub rules: Arc<Rules>,
    pub children: Vec<Child>,
    pub unnamed: Vec<Path>,
}

/// Lists a folder, or returns the reason that it is skipped.
pub(super) fn list(root: &Root, pending: &Pending) -> Result<Listing, &'static str> {
    let Pending { dir, outer, verdict } = pending;
    let entries: Vec<_> = fs::read_dir(root.join(&**dir))
        .map_err(|_| "could not be read")?
        .flatten()
        .map(|entry| (entry.file_name(), entry))
        .take(MAX_FOLDER_ENTRIES + 1)
        .collect();
    if entries.len() > MAX_FOLDER_ENTRIES {
        return Err("has more than a million entries, and was skipped");
    }
    let has = |name: &str| entries.iter().any(|(listed, _)| listed == name);
    if has(".git") && !dir.is_empty() && *verdict != Verdict::Forced {
        return Err("is a submodule, worktree or clone, and was skipped; a `!` line in .nexusignore brings it in");
    }
    let text = |name| match has(name).then(|| root.read_source(&paths::child(dir, name))) {
        Some(Err(nexus_syntax::Flaw::TooLarge)) => Err("has an ignore file larger than 4 MiB, and was skipped"),
        read => Ok(nexus_syntax::decode(&read.and_then(Result::ok).unwrap_or_default()).into_owned()),
    };
    let rules = outer.inside(dir, &text(GIT_RULES)?, &text(OWN_RULES)?, *verdict == Verdict::Ignored);
    let mut listing = Listing { children: Vec::with_capacity(entries.len()), unnamed: Vec::new(), rules };
    for (name, listed) in &entries {
        let path = Path::from(paths::child(dir, &name.to_string_lossy()));
        let is_dir = listed.file_type().is_ok_and(|kind| kind.is_dir());
        let verdict = listing.rules.verdict(&path, is_dir);
        if name.to_str().is_none() {
            if verdict == Verdict::Included {
                listing.unnamed.push(path);
            }
        } else if is_dir {
            listing.children.push(Child { path, entry: None, verdict });
        } else if let Ok(metadata) = listed.metadata() {
            listing.children.push(Child { path, entry: Entry::of(&metadata), verdict });
        }
    }
    Ok(listing)
}
