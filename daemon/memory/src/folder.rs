//! A folder of Markdown files, such as the lessons or the concepts, kept up to date by comparing file stats.

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::PathBuf;

use nexus_files::{Stamp, TreeFiles};
use nexus_graph::{map_runs, paths};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;

/// What one file of a folder holds.
pub(super) trait Content: Sized + Send + Sync {
    /// The folder, from the root.
    const FOLDER: &str;

    fn parse(name: &str, text: String) -> Result<Self, String>;

    /// The path from the root of the file with this name.
    fn path(name: &str) -> String {
        format!("{}/{name}.md", Self::FOLDER)
    }
}

pub(super) struct File<T> {
    stamp: Stamp,
    /// A hash of the file's name and text.
    pub hash: u64,
    /// The content, or the reason that the file cannot be read.
    pub content: Result<T, String>,
}

pub(super) struct Folder<T> {
    /// The root of the work tree that holds the folder.
    home: PathBuf,
    /// The files by name. A name is the path below the folder, without `.md`.
    pub files: BTreeMap<String, File<T>>,
}

impl<T> Default for Folder<T> {
    fn default() -> Self {
        Self { home: PathBuf::new(), files: BTreeMap::new() }
    }
}

impl<T: Content> Folder<T> {
    pub fn tree_files(&self) -> TreeFiles<'_> {
        TreeFiles(&self.home)
    }

    /// Reads the files whose stats have changed, and returns whether any file is new, different or gone.
    pub fn refresh(&mut self, home: PathBuf) -> Result<bool> {
        self.home = home;
        let stamps = self.stamps()?;
        let is_known =
            |name: &str, stamp: &Stamp| self.files.get(name).is_some_and(|file| file.stamp.proves_unchanged(stamp));
        let fresh = map_runs(&stamps, |run| {
            let unknown = run.iter().filter(|(name, stamp)| !is_known(name, stamp));
            unknown.map(|(name, stamp)| (name.clone(), self.read(name, *stamp))).collect()
        });
        let mut has_changed = false;
        for (name, file) in fresh {
            let hash = file.hash;
            has_changed |= self.files.insert(name, file).is_none_or(|old| old.hash != hash);
        }
        if self.files.len() > stamps.len() {
            let present: FxHashSet<_> = stamps.iter().map(|(name, _)| name).collect();
            self.files.retain(|name, _| present.contains(name));
            has_changed = true;
        }
        Ok(has_changed)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.files.get(name)?.content.as_ref().ok()
    }

    /// Describes each file that cannot be read.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        self.files.values().filter_map(|file| file.content.as_ref().err().cloned())
    }

    fn read(&self, name: &str, stamp: Stamp) -> File<T> {
        let path = T::path(name);
        let text = self.tree_files().read(&path).map(Option::unwrap_or_default).map_err(|error| error.to_string());
        let hash = xxh3_64(format!("{name} {text:?}").as_bytes());
        let parse = |text| T::parse(name, text).map_err(|fault| format!("{path} cannot be read: {fault}"));
        File { stamp, hash, content: text.and_then(parse) }
    }

    /// Lists each file's name and stamp. A link to a folder is not followed.
    fn stamps(&self) -> Result<Vec<(String, Stamp)>> {
        let stamp = |(name, is_link, entry): &(String, bool, DirEntry)| {
            let metadata = if *is_link { entry.path().metadata() } else { entry.metadata() };
            Some((name.clone(), Stamp::of(&metadata.ok()?)))
        };
        let (mut pending, mut stamps) = (vec![String::new()], Vec::new());
        while let Some(dir) = pending.pop() {
            let (folder, mut files) = (paths::child(T::FOLDER, &dir), Vec::new());
            for entry in self.tree_files().entries(&folder)? {
                let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
                let Some(name) = name.to_str() else { continue };
                match name.strip_suffix(".md") {
                    Some(stem) => files.push((paths::child(&dir, stem), kind.is_symlink(), entry)),
                    None if kind.is_dir() => pending.push(paths::child(&dir, name)),
                    None => {}
                }
            }
            // The stats are read folder by folder, because each entry keeps its folder open.
            stamps.extend(map_runs(&files, |run| run.iter().filter_map(stamp).collect()));
        }
        Ok(stamps)
    }
}
