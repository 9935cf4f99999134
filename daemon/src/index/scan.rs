//! Keeps the list of a work tree's files, and brings parts of it up to date.
//!
//! A folder is watched before it is read, so that no change in it is missed. The walk goes level by level, because the
//! watcher is fastest when it gets many folders at once.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound::{Included, Unbounded};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use nexus_api::Problem;
use nexus_files::{Entry, Root, Stamp, Stamps, is_record};
use nexus_git::{Git, WorkingFiles};
use nexus_graph::{Path, map_runs, paths};
use rustc_hash::FxHashSet;

use super::filter::{GIT_RULES, OWN_RULES, Rules, Verdict};
use super::listing::{Child, Listing, Pending, list};
use super::watch::{Dirty, Watch, WatchError};
use crate::common::Result;

pub const MAX_FILES: usize = 500_000;

type IsTracked<'t> = &'t dyn Fn(&str, bool) -> bool;

/// Each file with its new entry, which is `None` if the file is gone.
pub(super) type ChangedFiles = Vec<(Path, Option<Entry>)>;

struct Synced {
    /// The files that were created, deleted or possibly modified.
    changed: ChangedFiles,
    /// The paths that were excluded before the scan, and may have been deleted since.
    once_excluded: Vec<Path>,
    have_rules_changed: bool,
}

pub struct Disk {
    root: Root,
    pub entries: BTreeMap<Path, Entry>,
    /// The paths that could not be scanned although no rule excludes them, each with the reason.
    pub skipped: BTreeMap<Path, &'static str>,
    folders: BTreeMap<Path, Arc<Rules>>,
    /// The outermost paths that git's rules ignore. The two flags say whether each is a folder and whether it is
    /// tracked.
    ignored: BTreeMap<Path, (bool, bool)>,
    /// The outermost paths that .nexusignore excludes, or that belong to git or Nexus.
    excluded: BTreeMap<Path, ()>,
    /// Git's ignore files outside the tree.
    outer_rules: Stamps,
}

/// Removes the entries at and below `path`.
fn split_off<V>(map: &mut BTreeMap<Path, V>, path: &str) -> BTreeMap<Path, V> {
    if path.is_empty() {
        return std::mem::take(map);
    }
    let keys: Vec<_> = paths::range_below(map, path).map(|(key, _)| key.clone()).collect();
    keys.iter().map(|key| &**key).chain([path]).filter_map(|key| map.remove_entry(key)).collect()
}

impl Disk {
    pub(super) fn new(root: Root, outer_rules: Vec<PathBuf>) -> Self {
        let (entries, skipped, folders, ignored, excluded) = Default::default();
        Self { root, entries, skipped, folders, ignored, excluded, outer_rules: Stamps::of(outer_rules) }
    }

    /// Sets the ignore files outside the tree, and returns whether the list differs from the earlier one.
    fn adopt_outer_rules(&mut self, files: Vec<PathBuf>) -> bool {
        let are_others = !self.outer_rules.paths().eq(&files);
        if are_others {
            self.outer_rules = Stamps::of(files);
        }
        are_others
    }

    /// Returns the ignored paths that git has started or stopped tracking.
    fn changed_tracking(&self, is_tracked: impl Fn(&str, bool) -> bool) -> Vec<Path> {
        let flipped =
            self.ignored.iter().filter(|(path, (is_dir, was_tracked))| is_tracked(path, *is_dir) != *was_tracked);
        flipped.map(|(path, _)| path.clone()).collect()
    }

    /// Returns the files whose stats no longer prove that they are unchanged.
    pub(super) fn changed_by_stats(&self) -> Vec<Path> {
        let has_changed = |(path, entry): &&(&Path, &Entry)| {
            let now = self.root.join(&***path).symlink_metadata();
            !now.is_ok_and(|now| entry.stamp.proves_unchanged(&Stamp::of(&now)))
        };
        let entries: Vec<_> = self.entries.iter().collect();
        map_runs(&entries, |run| run.iter().filter(has_changed).map(|(path, _)| Path::clone(path)).collect())
    }

    /// Applies the ignore rules to a path, which need not exist.
    fn verdict(&self, path: &str) -> Verdict {
        let mut verdict = Verdict::Included;
        for part in paths::ancestors(path).take_while(|part| !part.is_empty() && !self.folders.contains_key(*part)) {
            let rules = paths::ancestors(paths::parent(part)).find_map(|dir| self.folders.get(dir));
            match rules.map(|rules| rules.verdict(part, part != path)) {
                Some(Verdict::Excluded) => return Verdict::Excluded,
                Some(Verdict::Ignored) => verdict = Verdict::Ignored,
                _ => {}
            }
        }
        verdict
    }

    pub fn excludes(&self, path: &str) -> bool {
        !self.entries.contains_key(path) && self.verdict(path) == Verdict::Excluded
    }

    /// Whether an ignored file, such as a generated one, has this path plus some extension.
    pub fn ignores_file_with_stem(&self, stem: &str) -> bool {
        let from_stem = self.ignored.range::<str, _>((Included(stem), Unbounded));
        let mut endings = from_stem.map_while(|(path, _)| path.strip_prefix(stem));
        endings.any(|ending| ending.is_empty() || ending.starts_with(['.', '/']))
    }

    /// Returns why a path would not be indexed if it existed.
    pub fn why_hidden(&self, path: &str) -> Option<&'static str> {
        if paths::ancestors(path).any(|outer| self.skipped.contains_key(outer)) {
            return Some("is in a submodule or another folder that is skipped");
        }
        match self.verdict(path) {
            Verdict::Excluded => Some("is excluded by .nexusignore, or is one of git's or Nexus's own files"),
            Verdict::Ignored => Some("is ignored by git; a `!` line in .nexusignore brings it in"),
            _ => None,
        }
    }

    /// Reads every folder again, without watching any.
    pub(super) fn rescan(&mut self, git: &mut Git) -> Result<()> {
        self.update(Dirty::everything(), Some(git), None).map(drop)
    }

    /// Brings the list of files, and git's view of them, up to date.
    ///
    /// Returns the files that were created, deleted or possibly modified, or `None` if neither view can have changed.
    pub(super) fn update(
        &mut self,
        mut dirty: Dirty,
        mut git: Option<&mut Git>,
        watch: Option<&mut Result<Watch, WatchError>>,
    ) -> Result<Option<ChangedFiles>> {
        if self.outer_rules.have_changed() {
            dirty = Dirty::everything();
        }
        let has_new_index = git.as_mut().is_some_and(|git| git.notice_index());
        if has_new_index && let Some(git) = &git {
            if self.adopt_outer_rules(git.exclude_files()) {
                dirty.extend(["".into()]);
            }
            dirty.extend(self.changed_tracking(|path, is_dir| git.tracks(path, is_dir)));
        }
        if dirty.is_empty() {
            return Ok(has_new_index.then(Vec::new));
        }
        let is_tracked = |path: &str, is_dir| git.as_ref().is_some_and(|git| git.tracks(path, is_dir));
        let Synced { changed, once_excluded, have_rules_changed } = self.sync(dirty, &is_tracked, watch)?;
        match git {
            // A file that the old rules hid may have been deleted without an event.
            Some(git) if have_rules_changed => git.invalidate_all(),
            Some(git) => git.invalidate(changed.iter().map(|(path, _)| path), &once_excluded),
            None => {}
        }
        Ok(Some(changed))
    }

    /// Reads the dirty paths, and watches each folder before it is read.
    fn sync(
        &mut self,
        dirty: Dirty,
        is_tracked: IsTracked,
        mut watch: Option<&mut Result<Watch, WatchError>>,
    ) -> Result<Synced> {
        let rules_of = |path: &Path| {
            matches!(paths::name(path), GIT_RULES | OWN_RULES | ".git").then(|| Path::from(paths::parent(path)))
        };
        let written = dirty.into_paths();
        let all: FxHashSet<_> = written.iter().filter_map(rules_of).chain(written.iter().cloned()).collect();
        let is_outermost =
            |path: &&Path| path.is_empty() || !paths::ancestors(paths::parent(path)).any(|dir| all.contains(dir));

        let (mut old_entries, mut old_folders, mut found, mut level) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new(), Vec::new());
        let mut once_excluded = Vec::new();
        for path in all.iter().filter(is_outermost) {
            old_entries.extend(split_off(&mut self.entries, path));
            old_folders.extend(split_off(&mut self.folders, path));
            split_off(&mut self.skipped, path);
            split_off(&mut self.ignored, path);
            once_excluded.extend(split_off(&mut self.excluded, path).into_keys());
            if path.is_empty() {
                level.push(Pending { dir: path.clone(), outer: self.outermost_rules(), verdict: Verdict::Included });
            } else if let Some(rules) = self.folders.get(paths::parent(path)).cloned()
                && let Ok(metadata) = self.root.join(&**path).symlink_metadata()
            {
                let child = Child {
                    path: path.clone(),
                    entry: Entry::of(&metadata),
                    verdict: rules.verdict(path, metadata.is_dir()),
                };
                self.admit(child, &rules, is_tracked, &mut found, &mut level);
            }
        }
        while !level.is_empty() {
            let (root, files) = (&self.root, AtomicUsize::new(self.entries.len() + found.len()));
            let list_within_limit = |pending: &Pending| {
                let listing = (files.load(Relaxed) <= MAX_FILES).then(|| list(root, pending))?;
                let children = listing.iter().flat_map(|listing| &listing.children);
                files.fetch_add(
                    children.filter(|child| child.entry.is_some() && child.verdict == Verdict::Included).count(),
                    Relaxed,
                );
                Some((pending.dir.clone(), listing))
            };
            if let Some(watch) = &mut watch {
                Watch::add(watch, level.iter().map(|pending| &pending.dir));
            }
            let list_run = |run: &[Pending]| run.iter().filter_map(list_within_limit).collect();
            for (dir, listing) in map_runs(&std::mem::take(&mut level), list_run) {
                old_folders.remove(&dir);
                match listing {
                    Ok(Listing { rules, children, unnamed }) => {
                        for child in children {
                            self.admit(child, &rules, is_tracked, &mut found, &mut level);
                        }
                        self.skipped.extend(unnamed.into_iter().map(|path| (path, "has a name that is not UTF-8")));
                        self.folders.insert(dir, rules);
                    }
                    Err(reason) => _ = self.skipped.insert(dir, reason),
                }
            }
            if self.entries.len() + found.len() > MAX_FILES {
                let detail = format!("{} has more than {MAX_FILES} files", self.root.display());
                return Err(Problem::bad_input("too-many-files", detail)
                    .hint("list what Nexus should leave out in .nexusignore"));
            }
        }
        if let Some(watch) = watch {
            Watch::remove(watch, old_folders.keys());
        }

        let mut changed = Vec::new();
        for (path, entry) in found {
            let is_same = old_entries.remove(&path).is_some_and(|old| old.stamp.proves_unchanged(&entry.stamp));
            if !is_same || written.contains(&path) {
                changed.push((path.clone(), Some(entry)));
            }
            self.entries.insert(path, entry);
        }
        changed.extend(old_entries.into_keys().map(|path| (path, None)));
        let mut touched = written.iter().chain(changed.iter().map(|(path, _)| path));
        let have_rules_changed = touched.any(|path| path.is_empty() || rules_of(path).is_some());
        Ok(Synced { changed, once_excluded, have_rules_changed })
    }

    fn outermost_rules(&self) -> Arc<Rules> {
        let texts = self.outer_rules.paths().filter(|path| path.is_file()).filter_map(|path| fs::read(path).ok());
        Rules::outermost(&texts.map(|bytes| nexus_syntax::decode(&bytes).into_owned() + "\n").collect::<String>())
    }

    fn admit(
        &mut self,
        child: Child,
        rules: &Arc<Rules>,
        is_tracked: IsTracked,
        found: &mut Vec<(Path, Entry)>,
        level: &mut Vec<Pending>,
    ) {
        let Child { path, entry, verdict } = child;
        if verdict == Verdict::Ignored {
            let (is_dir, is_tracked) = (entry.is_none(), is_tracked(&path, entry.is_none()));
            self.ignored.insert(path.clone(), (is_dir, is_tracked));
            if !(is_tracked || is_dir && rules.keeps_something_in(&path)) {
                return;
            }
        }
        match entry {
            _ if verdict == Verdict::Excluded => _ = self.excluded.insert(path, ()),
            Some(entry) => found.push((path, entry)),
            None => level.push(Pending { dir: path, outer: Arc::clone(rules), verdict }),
        }
    }
}

impl WorkingFiles for Disk {
    fn entries(&self) -> &BTreeMap<Path, Entry> {
        &self.entries
    }

    fn excluded(&self) -> impl Iterator<Item = &Path> {
        self.excluded.keys().filter(|path| paths::name(path) != ".git" && !is_record(path, None))
    }

    fn is_git_ignored(&self, path: &str) -> bool {
        let mut parts = paths::ancestors(path).take_while(|part| !part.is_empty());
        parts.any(|part| {
            self.folders.get(paths::parent(part)).is_some_and(|rules| rules.git_ignores(part, part != path))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_past_the_limit_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let mut disk = Disk::new(Root::new(dir.path().into()), Vec::new());
        fs::create_dir(dir.path().join("src")).unwrap();
        let add = |disk: &mut Disk, name: &str, mut dirty: Dirty| {
            fs::write(dir.path().join("src").join(name), "").unwrap();
            dirty.extend(["src".into()]);
            disk.sync(dirty, &|_, _| false, None).err().map(|problem| problem.detail)
        };
        assert_eq!(add(&mut disk, "a", Dirty::everything()), None);
        let entry = disk.entries["src/a"];
        disk.entries.append(&mut (2..MAX_FILES).map(|at| (format!("{at:06}").into(), entry)).collect());
        assert_eq!(add(&mut disk, "b", Dirty::default()), None);
        assert!(add(&mut disk, "c", Dirty::default()).is_some_and(|detail| detail.ends_with("more than 500000 files")));
    }
}
