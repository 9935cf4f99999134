//! Reads a repository through git2. Nothing here takes a lock or writes.

mod base;
mod co_changes;
mod commits;
mod folders;
mod index;
mod rename_history;
pub mod renames;
mod snapshot;
mod status;
mod walk;

use std::cell::OnceCell;
use std::path::PathBuf;

pub use git2::Oid;
use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use nexus_api::Problem;
use nexus_files::{Root, Stamp, Stamps};
use rustc_hash::FxHashMap;

pub use self::base::{End, Ends};
pub use self::co_changes::History;
pub use self::commits::Commit;
use self::folders::Folders;
use self::index::{Index, Indexed};
pub use self::rename_history::{RenameHistory, Wait};
pub use self::snapshot::{Blob, Difference, Snapshot, SnapshotFiles, unified_diff};
use self::status::Status;
pub use self::status::WorkingFiles;

type Result<T, E = Problem> = std::result::Result<T, E>;

pub struct Git {
    repo: Repository,
    root: Root,
    index_stamp: Option<Stamp>,
    /// The stamps of the packs and the config. libgit2 holds on to both, so a change reopens the repository.
    reopen_triggers: Stamps,
    /// The stamp of the file that lists the commits at which a shallow clone is cut off.
    depth: Option<Stamp>,
    /// Git's index, which is read on first use after each change.
    index: OnceCell<Result<Index>>,
    work: Option<Status>,
    folders: Folders,
    merge_bases: FxHashMap<Vec<Oid>, Option<Oid>>,
    pub history: History,
}

pub struct Head {
    pub branch: Option<String>,
    /// The commit, which is `None` before the first one.
    pub commit: Option<Oid>,
}

/// Another work tree of the same repository.
pub struct Sibling {
    pub root: PathBuf,
    pub head: Head,
}

fn unreadable(error: git2::Error) -> Problem {
    let hint = match error.code() {
        ErrorCode::Owner => "it belongs to another user; trust it with `git config --global --add safe.directory DIR`",
        ErrorCode::NotFound => "if the clone is partial or shallow, fetch what it lacks; `git fsck` finds damage",
        _ => "`git status` may say more; questions about named files still work",
    };
    Problem::failure("git-unreadable", format!("cannot read git: {}", error.message())).hint(hint)
}

/// Limits libgit2's caches. By default it keeps hundreds of megabytes of packs and objects in memory.
#[allow(unsafe_code)]
fn limit_memory() {
    // SAFETY: these globals may not be set while libgit2 is in use, and `open` waits for this.
    unsafe {
        let _ = git2::opts::set_mwindow_size(1 << 20);
        let _ = git2::opts::set_mwindow_mapped_limit(8 << 20);
        // The object cache is small, because once it is full each new object costs time in proportion to its size.
        let _ = git2::opts::set_cache_max_size(1 << 20);
        git2::opts::strict_hash_verification(false);
    }
}

fn open(root: &std::path::Path) -> Result<Repository> {
    static LIMITED: std::sync::Once = std::sync::Once::new();
    LIMITED.call_once(limit_memory);
    Repository::open_ext(root, RepositoryOpenFlags::NO_SEARCH, [""; 0]).map_err(unreadable)
}

fn depth_of(repo: &Repository) -> Option<Stamp> {
    Stamp::at(&repo.commondir().join("shallow")).map(Stamp::settled)
}

fn head_of(repo: &Repository) -> Result<Head> {
    let head = repo.find_reference("HEAD").map_err(unreadable)?;
    let branch = head.symbolic_target().ok().flatten().map(|name| name.trim_start_matches("refs/heads/").to_owned());
    match head.resolve() {
        Ok(resolved) => Ok(Head { branch, commit: resolved.target() }),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => {
            Ok(Head { branch, commit: None })
        }
        Err(error) => Err(unreadable(error)),
    }
}

impl Git {
    pub fn open(root: &Root) -> Result<Self> {
        if !root.join(".git").exists() {
            let detail = format!("{} is not a git repository, so there is no change to examine", root.display());
            return Err(Problem::bad_input("no-git", detail).hint("name a file, or use `nexus check --all`"));
        }
        let (index, work, merge_bases) = Default::default();
        let repo = open(root)?;
        let own = ["objects/pack", "config"].map(|name| repo.commondir().join(name));
        let paths = own.into_iter().chain(git2::Config::find_global()).chain(git2::Config::find_xdg());
        Ok(Self {
            reopen_triggers: Stamps::of(paths),
            depth: depth_of(&repo),
            repo,
            root: root.clone(),
            index_stamp: None,
            index,
            work,
            folders: Folders::default(),
            merge_bases,
            history: History::new(root.clone()),
        })
    }

    pub fn head(&self) -> Result<Head> {
        head_of(&self.repo)
    }

    /// Whether the clone has become deeper or shallower, which outdates all that was learnt from its history.
    pub fn has_other_depth(&self) -> bool {
        depth_of(&self.repo) != self.depth
    }

    /// Returns the root of the main work tree, if this is a linked one.
    pub fn main_root(&self) -> Option<&std::path::Path> {
        self.repo.commondir().parent().filter(|_| self.repo.is_worktree())
    }

    /// Lists git's ignore files outside the tree, weakest first.
    pub fn exclude_files(&self) -> Vec<PathBuf> {
        let configured = self.repo.config().and_then(|config| config.get_path("core.excludesFile")).ok();
        let global = configured.or_else(ignore::gitignore::gitconfig_excludes_path);
        global.into_iter().chain([self.repo.commondir().join("info/exclude")]).collect()
    }

    /// Returns whether the index, the packs or the config changed since the last call.
    pub fn notice_index(&mut self) -> bool {
        self.folders.trim(self.index_stamp.map(|index| index.size));
        let is_outdated = self.reopen_triggers.have_changed();
        if is_outdated && let Ok(repo) = open(&self.root) {
            self.repo = repo;
            self.merge_bases.clear();
        }
        let has_changed = Stamp::renew(&mut self.index_stamp, &self.repo.path().join("index")) || is_outdated;
        if has_changed {
            self.index.take();
            self.work.iter_mut().for_each(Status::invalidate_differences);
        }
        has_changed
    }

    fn index(&self) -> Result<&Index> {
        self.index.get_or_init(|| Index::read(&self.repo)).as_ref().map_err(Problem::clone)
    }

    fn index_entry(&self, path: &str) -> Option<Indexed<'_>> {
        self.index().ok()?.entry(path)
    }

    pub fn tracks(&self, path: &str, is_dir: bool) -> bool {
        self.index().is_ok_and(|index| if is_dir { index.has_below(path) } else { index.entry(path).is_some() })
    }

    /// Whether a path that is not on disk is only left out by a sparse checkout, or is in a submodule.
    pub fn is_sparse(&self, path: &str) -> bool {
        self.index().is_ok_and(|index| index.leaves_out(path))
    }

    pub fn siblings(&self) -> Result<Vec<Sibling>> {
        let names = self.repo.worktrees().map_err(unreadable)?;
        let linked = names.iter().filter_map(|name| Some(self.repo.find_worktree(name.ok()?).ok()?.path().to_owned()));
        let main = Repository::open(self.repo.commondir()).ok().and_then(|repo| repo.workdir().map(PathBuf::from));
        let mut roots: Vec<_> = linked.chain(main).filter_map(|root| root.canonicalize().ok()).collect();
        roots.retain(|root| *root != *self.root);
        roots.sort();
        Ok(roots
            .into_iter()
            .filter_map(|root| Some(Sibling { head: head_of(&open(&root).ok()?).ok()?, root }))
            .collect())
    }
}
