//! Answers the questions that plans and tasks have about commits.

use std::collections::BTreeMap;

use git2::{ObjectType, Oid, Sort};
use nexus_files::Stamp;
use nexus_graph::{Path, paths};

use super::snapshot::compare_trees;
use super::{Blob, Git, Snapshot, unreadable};
use crate::Result;

/// How many commits back the history of a page is read.
const MAX_HISTORY: usize = 20_000;

#[derive(Clone)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub subject: String,
}

impl Git {
    pub fn tip(&self, reference: &str) -> Option<Oid> {
        self.repo.refname_to_id(reference).ok()
    }

    /// Returns stamps that change whenever a work tree is added, removed or moved, fetches, or switches its branch.
    pub fn checkouts(&self) -> Vec<Option<Stamp>> {
        let common = self.repo.commondir();
        let linked =
            std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let files =
            linked.chain([common.into()]).flat_map(|dir| ["HEAD", "FETCH_HEAD", "gitdir"].map(|name| dir.join(name)));
        files.map(|file| Stamp::at(&file).map(Stamp::settled)).collect()
    }

    /// Lists the commit that each submodule has checked out, or else the one that the version names.
    pub fn submodule_commits(&self, version: &Snapshot) -> Vec<(String, Oid)> {
        let file = self.root.join(".gitmodules");
        let mut commits = Vec::new();
        let mut add = |path: &str| {
            let checked_out = || super::open(&self.root.join(path)).ok()?.refname_to_id("HEAD").ok();
            let named = self.repo.find_tree(version.tree?).ok()?.get_path(path.as_ref()).ok()?.id();
            commits.push((path.to_owned(), version.is_on_disk.then(checked_out).flatten().unwrap_or(named)));
            Some(())
        };
        if let Some(Ok(listed)) = file.is_file().then(|| git2::Config::open(&file)) {
            let paths = listed.entries(Some(r"^submodule\..*\.path$"));
            let _ = paths.and_then(|paths| paths.for_each(|entry| _ = entry.value().ok().and_then(&mut add)));
        }
        commits
    }

    pub fn is_shallow(&self) -> bool {
        self.repo.is_shallow()
    }

    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.repo.graph_descendant_of(tip, commit).unwrap_or(false)
    }

    /// Returns the newest commit that `tip` shares with any of `others`.
    pub fn fork(&self, tip: Oid, others: &[Oid]) -> Option<Oid> {
        if others.contains(&tip) { Some(tip) } else { self.repo.merge_base_many(&[&[tip], others].concat()).ok() }
    }

    pub fn describe(&self, id: Oid) -> Result<Commit> {
        let commit = self.repo.find_commit(id).map_err(unreadable)?;
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
        Ok(Commit { id, parents: commit.parent_ids().collect(), subject })
    }

    /// Lists the commits in `from..to`, oldest first.
    pub fn commits(&self, from: Oid, to: Oid) -> Result<Vec<Commit>> {
        let mut walk = self.repo.revwalk().map_err(unreadable)?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)
            .and(walk.push(to))
            .and(walk.hide(from))
            .map_err(unreadable)?;
        walk.map(|id| self.describe(id.map_err(unreadable)?)).collect()
    }

    /// Lists the files in which a commit differs from its first parent.
    pub fn touched(&self, commit: &Commit) -> Result<Vec<Path>> {
        let trees = [self.snapshot_at(commit.parents.first().copied())?.tree, self.snapshot_at(Some(commit.id))?.tree];
        let mut touched = Vec::new();
        compare_trees(&self.repo, "", trees, |difference| touched.push(difference.path)).map(|()| touched)
    }

    pub fn blob_of_commit(&self, commit: Oid, path: &str) -> Option<Blob> {
        self.blob_in(self.snapshot_at(Some(commit)).ok()?.tree, path)
    }

    /// Finds a blob by the first digits of its id.
    pub fn blob_named(&self, prefix: &str) -> Option<Blob> {
        Some(Blob::plain(self.repo.find_object_by_prefix(prefix, Some(ObjectType::Blob)).ok()?.id()))
    }

    /// Finds the commit that made `holds` true of a file, if it is true at `tip`. The search follows merges to their
    /// source.
    pub fn arrival(&self, tip: Oid, path: &str, holds: impl Fn(&[u8]) -> bool) -> Option<Oid> {
        let mut verdicts = BTreeMap::new();
        let mut holds_at = |commit: &Oid| {
            let blob = self.blob_of_commit(*commit, path);
            blob.is_some_and(|blob| {
                *verdicts.entry(blob.id).or_insert_with(|| self.read_blob(blob).is_ok_and(|bytes| holds(&bytes)))
            })
        };
        let mut commit = Some(tip).filter(&mut holds_at)?;
        while let Some(parent) = self.repo.find_commit(commit).ok()?.parent_ids().find(&mut holds_at) {
            commit = parent;
        }
        Some(commit)
    }

    /// Returns the name and address of a commit's author, unless that is the user.
    pub fn other_author(&self, commit: Oid) -> Option<String> {
        let configured = self.repo.config().and_then(|config| config.get_string("user.email")).unwrap_or_default();
        let commit = self.repo.find_commit(commit).ok()?;
        let author = commit.author();
        let [name, email] = [author.name_bytes(), author.email_bytes()].map(String::from_utf8_lossy);
        (configured.is_empty() || !email.eq_ignore_ascii_case(&configured)).then(|| format!("{name} <{email}>"))
    }

    /// Lists the versions of some files along first parents, newest first, each with the commit that made it.
    pub fn histories(&self, tip: Oid, files: &[&str]) -> Result<BTreeMap<String, Vec<(Oid, Blob)>>> {
        let mut histories = BTreeMap::<String, Vec<_>>::new();
        let mut pending: Vec<_> =
            files.iter().copied().filter(|file| self.blob_of_commit(tip, file).is_some()).collect();
        pending.sort_unstable();
        let mut commit = self.repo.find_commit(tip).map_err(unreadable)?;
        for depth in 1..=MAX_HISTORY {
            let parent = commit.parent(0).ok().filter(|_| depth < MAX_HISTORY);
            let mut created = Vec::new();
            self.compare_files(
                "",
                &pending,
                [parent.as_ref().map(git2::Commit::tree_id), Some(commit.tree_id())],
                &mut |file, [old, new]| {
                    histories.entry(file.into()).or_default().extend(new.map(|id| (commit.id(), Blob::plain(id))));
                    if old.is_none() {
                        created.push(file.to_owned());
                    }
                },
            );
            if !created.is_empty() {
                pending.retain(|file| !created.iter().any(|new| new == file));
            }
            match parent {
                Some(parent) if !pending.is_empty() => commit = parent,
                _ => break,
            }
        }
        Ok(histories)
    }

    /// Visits those of the sorted `files` below `dir` that differ, and opens no other folder.
    fn compare_files(
        &self,
        dir: &str,
        files: &[&str],
        trees: [Option<Oid>; 2],
        visit: &mut impl FnMut(&str, [Option<Oid>; 2]),
    ) {
        let trees = trees.map(|tree| self.repo.find_tree(tree?).ok());
        let name =
            |file: &str| paths::below(file, dir).and_then(|rest| rest.split('/').next()).unwrap_or_default().len();
        let start = dir.len() + usize::from(!dir.is_empty());
        for group in files.chunk_by(|a, b| a[..start + name(a)] == b[..start + name(b)]) {
            let path = &group[0][..start + name(group[0])];
            let ids = trees.each_ref().map(|tree| Some(tree.as_ref()?.get_name(&path[start..])?.id()));
            match () {
                () if ids[0] == ids[1] => {}
                () if path == group[0] => visit(path, ids),
                () => self.compare_files(path, group, ids, visit),
            }
        }
    }
}
