//! Reads a repository through git2. Nothing here takes a lock or writes.

mod base;
mod history;
pub mod lineage;
pub mod plans;
mod snapshot;
mod work;

use std::cell::OnceCell;
use std::path::PathBuf;

use git2::{ErrorCode, Index, IndexEntry, IndexEntryExtendedFlag, Oid, Repository, RepositoryOpenFlags};
use nexus_api::Problem;
use nexus_graph::paths;
use rustc_hash::FxHashMap;

pub use self::base::{End, Ends};
pub use self::history::History;
pub use self::snapshot::{Blob, Difference, Snapshot, SnapshotFiles};
use self::work::Work;
use crate::Result;
use crate::tree::{Root, Stamp};

pub struct Git {
    repo: Repository,
    root: Root,
    index_stamp: Option<Stamp>,
    /// Read on first use after each change.
    index: OnceCell<Result<Index>>,
    work: Option<Work>,
    merge_bases: FxHashMap<Vec<Oid>, Option<Oid>>,
    pub history: History,
}

pub struct Head {
    pub branch: Option<String>,
    /// Absent before the first commit.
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

/// By default libgit2 keeps hundreds of megabytes of packs and objects resident.
#[allow(unsafe_code)]
fn limit_memory() {
    // SAFETY: these globals may not be set while libgit2 is in use, and `open` waits for this.
    unsafe {
        let _ = git2::opts::set_mwindow_size(1 << 20);
        let _ = git2::opts::set_mwindow_mapped_limit(8 << 20);
        let _ = git2::opts::set_cache_max_size(4 << 20);
        git2::opts::strict_hash_verification(false);
    }
}

fn open(root: &std::path::Path) -> Result<Repository> {
    static LIMITED: std::sync::Once = std::sync::Once::new();
    LIMITED.call_once(limit_memory);
    Repository::open_ext(root, RepositoryOpenFlags::NO_SEARCH, [""; 0]).map_err(unreadable)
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

fn is_skipped(entry: &IndexEntry) -> bool {
    IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
}

impl Git {
    pub fn open(root: &Root) -> Result<Self> {
        if !root.join(".git").exists() {
            let detail = format!("{} is not a git repository, so there is no change to examine", root.display());
            return Err(Problem::bad_input("no-git", detail).hint("name a file, or use `nexus check --all`"));
        }
        let (index, work, merge_bases) = Default::default();
        Ok(Self {
            repo: open(root)?,
            root: root.clone(),
            index_stamp: None,
            index,
            work,
            merge_bases,
            history: History::new(root.clone()),
        })
    }

    pub fn head(&self) -> Result<Head> {
        head_of(&self.repo)
    }

    /// Git's ignore files outside the tree, weakest first.
    pub fn exclude_files(&self) -> Vec<PathBuf> {
        let configured = self.repo.config().and_then(|config| config.get_path("core.excludesFile")).ok();
        let global = configured.or_else(ignore::gitignore::gitconfig_excludes_path);
        global.into_iter().chain([self.repo.commondir().join("info/exclude")]).collect()
    }

    /// Returns whether the index was replaced since the last call.
    pub fn notice_index(&mut self) -> bool {
        let stamp = Stamp::at(&self.repo.path().join("index")).map(Stamp::settled);
        let has_changed = std::mem::replace(&mut self.index_stamp, stamp) != stamp;
        if has_changed {
            self.index.take();
            self.work.iter_mut().for_each(Work::doubt_differences);
        }
        has_changed
    }

    fn index(&self) -> Result<&Index> {
        let read = || Index::open_ext(&self.repo.path().join("index"), self.repo.object_format()).map_err(unreadable);
        self.index.get_or_init(read).as_ref().map_err(Problem::clone)
    }

    fn first_entry(&self, prefix: &str) -> Option<IndexEntry> {
        let index = self.index().ok()?;
        index.get(index.find_prefix(prefix).ok()?)
    }

    fn index_entry(&self, path: &str) -> Option<IndexEntry> {
        self.first_entry(path).filter(|entry| entry.path == path.as_bytes())
    }

    pub fn tracks(&self, path: &str, is_dir: bool) -> bool {
        if is_dir { self.first_entry(&paths::child(path, "")) } else { self.index_entry(path) }.is_some()
    }

    /// Whether a path that is not on disk is only left out by a sparse checkout, or is in a submodule.
    pub fn is_sparse(&self, path: &str) -> bool {
        const SUBMODULE_MODE: u32 = 0o160_000;
        let is_left_out = |entry: IndexEntry| is_skipped(&entry) || entry.mode == SUBMODULE_MODE;
        let mut folders = paths::ancestors(path).filter(|dir| !dir.is_empty());
        self.first_entry(path).is_some_and(|entry| is_skipped(&entry))
            || folders.any(|dir| {
                self.index_entry(dir).or_else(|| self.index_entry(&paths::child(dir, ""))).is_some_and(is_left_out)
            })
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
