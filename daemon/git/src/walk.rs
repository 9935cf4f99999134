//! Reads a long stretch of history without keeping it in memory.

use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use git2::{Commit, Odb, Oid};
use nexus_files::Root;

use super::Git;

const COMMITS_A_HANDLE: usize = 250;

impl Git {
    /// Opens a handle with packs of its own. libgit2 keeps up to 16 MB of a pack until all handles that share it are
    /// closed.
    fn open_apart(root: &Root) -> Option<Self> {
        let git = Self::open(root).ok()?;
        let objects = Odb::new_ext(git.repo.object_format()).ok()?;
        objects.add_disk_alternate(git.repo.commondir().join("objects/.").to_str()?).ok()?;
        git.repo.set_odb(&objects).ok()?;
        drop(objects);
        Some(git)
    }
}

/// Visits up to `window` commits that `claim` accepts, newest first, each with its parent if it has just one.
/// git2's own sorted walk would load the whole history before its first commit.
pub(super) fn newest_first(
    root: &Root,
    head: Oid,
    window: usize,
    mut claim: impl FnMut(Oid) -> bool,
    mut visit: impl FnMut(&Git, &Commit, Option<&Commit>) -> ControlFlow<()>,
) -> Option<()> {
    let mut pending = BinaryHeap::from_iter(claim(head).then_some((0, head)));
    for _ in 0..window / COMMITS_A_HANDLE {
        let git = Git::open_apart(root)?;
        for _ in 0..COMMITS_A_HANDLE {
            let Some((_, id)) = pending.pop() else { return Some(()) };
            let Ok(commit) = git.repo.find_commit(id) else { continue };
            let parents: Vec<_> = commit.parents().collect();
            pending.extend(
                parents.iter().filter(|parent| claim(parent.id())).map(|parent| (parent.time().seconds(), parent.id())),
            );
            visit(&git, &commit, parents.first().filter(|_| parents.len() == 1)).continue_value()?;
        }
    }
    Some(())
}
