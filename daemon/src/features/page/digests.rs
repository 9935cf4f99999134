//! Computes digests that change whenever an answer on the page may have changed.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use nexus_api::DiffQuery;
use nexus_api::ui::Pulse;
use nexus_files::{OWN_FILES, Stamp};
use xxhash_rust::xxh3::Xxh3Default;

use crate::index::WorkTree;

const MAX_RECORD_DEPTH: usize = 4;

/// Computes the digests for one listener. It caches the digest of the files, which is the slow one.
#[derive(Default)]
pub struct DigestCache {
    /// The generation and the graph's digest for which `files` was computed.
    computed_for: Option<(u64, u128)>,
    files: String,
}

impl DigestCache {
    pub fn compute(&mut self, tree: &mut WorkTree, jobs_folder: Option<PathBuf>) -> Pulse {
        let now = Some((tree.generation, tree.graph.digest()));
        if self.computed_for != now {
            (self.computed_for, self.files) = (now, files_digest(tree));
        }
        let records = stats_digest(OWN_FILES.map(|path| tree.root.join(path.trim_matches('/'))));
        Pulse { files: self.files.clone(), git: git_digest(tree), records, jobs: stats_digest(jobs_folder) }
    }
}

fn digest(feed: impl FnOnce(&mut Xxh3Default)) -> String {
    let mut hasher = Xxh3Default::new();
    feed(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Hashes the graph and the file stats. `generation` cannot serve, since it also grows for ignored files and each scan.
fn files_digest(tree: &WorkTree) -> String {
    digest(|hasher| {
        tree.graph.digest().hash(hasher);
        for (path, entry) in tree.disk.entries.iter() {
            (path, entry.stamp.settled()).hash(hasher);
        }
    })
}

fn git_digest(tree: &mut WorkTree) -> String {
    let configured = tree.settings().ok().and_then(|settings| settings.base.clone());
    digest(|hasher| {
        if let Ok(git) = &mut tree.git {
            git.head().ok().map(|head| (head.branch, head.commit)).hash(hasher);
            git.ends(&DiffQuery::default(), configured.as_deref()).ok().map(|ends| (ends.from, ends.note)).hash(hasher);
        }
    })
}

fn stats_digest(paths: impl IntoIterator<Item = PathBuf>) -> String {
    fn walk(path: &Path, depth: usize, hasher: &mut Xxh3Default) {
        let Ok(metadata) = path.symlink_metadata() else { return };
        (path, Stamp::of(&metadata).settled()).hash(hasher);
        if metadata.is_dir() && depth < MAX_RECORD_DEPTH {
            for entry in path.read_dir().into_iter().flatten().flatten() {
                walk(&entry.path(), depth + 1, hasher);
            }
        }
    }
    digest(|hasher| paths.into_iter().for_each(|path| walk(&path, 0, hasher)))
}
