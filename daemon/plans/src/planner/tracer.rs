//! Follows citations to the working tree, and finds out whose commits changed what they cite.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use nexus_api::workflow::{AnchorReport, AnchorState, DriftLevel, Place, short};
use nexus_git::{Commit, Git, Oid, Snapshot};
use nexus_graph::Path;
use rustc_hash::FxHashMap;

use super::Planner;
use super::comparison::{Comparison, Store};
use super::own_work::OwnWork;
use crate::citation::{Citation, Target, inside};
use crate::follow::{Fate, Source};
use crate::{Repository, Result};

/// With more commits of others in an anchor's file, the change is taken to be theirs.
const MAX_REPLAYED: usize = 40;

/// A commit, or the working tree.
pub type Version = Option<Oid>;

pub struct Tracer<'t> {
    pub git: &'t Git,
    pub work: Snapshot,
    repo: &'t dyn Repository,
    store: &'t Store,
    comparisons: RefCell<FxHashMap<(Oid, Version), Rc<Comparison<'t>>>>,
    listings: RefCell<FxHashMap<Version, Rc<[Path]>>>,
}

/// One target of a citation, and what became of it.
pub struct Trail {
    pub path: String,
    pub target: Target,
    pub fate: Fate,
    /// The version that it was followed from. Absent if it is not to be found there.
    pub start: Option<(Oid, Arc<Source>)>,
}

impl<'t> Tracer<'t> {
    /// `work` is the tree's present snapshot.
    pub fn new(planner: &'t Planner, work: Snapshot) -> Result<Self> {
        let (repo, store, git) = (&*planner.repo, &planner.state.store, planner.repository()?);
        store.trim();
        Ok(Self { git, work, repo, store, comparisons: RefCell::default(), listings: RefCell::default() })
    }

    fn snapshot(&self, version: Version) -> Snapshot {
        version.map_or_else(|| self.work.clone(), |commit| self.git.snapshot_at(Some(commit)).unwrap_or_default())
    }

    pub fn between(&self, from: Oid, to: Version) -> Rc<Comparison<'t>> {
        let compare =
            || Comparison::new(self.git, self.store, self.repo.graph(), self.snapshot(Some(from)), self.snapshot(to));
        Rc::clone(self.comparisons.borrow_mut().entry((from, to)).or_insert_with(|| Rc::new(compare())))
    }

    fn has(&self, version: Version, path: &str) -> bool {
        version
            .map_or_else(|| self.git.blob_at(&self.work, path), |commit| self.git.blob_of_commit(commit, path))
            .is_some()
    }

    /// Where a file of `origin` is now, if that is somewhere else.
    pub fn renamed(&self, path: &str, origin: Oid) -> Option<Path> {
        (!self.has(None, path) && self.has(Some(origin), path)).then(|| self.between(origin, None).renamed(path))?
    }

    /// The files whose path ends with a name.
    fn ending_with(&self, version: Version, name: &str) -> Vec<String> {
        let list = || {
            let all = self.git.differences(&Snapshot::default(), &self.snapshot(version)).unwrap_or_default();
            all.into_iter().map(|it| it.path).collect()
        };
        let (files, ending) =
            (Rc::clone(self.listings.borrow_mut().entry(version).or_insert_with(list)), format!("/{name}"));
        files.iter().filter(|path| path.ends_with(&ending)).map(ToString::to_string).collect()
    }

    /// `is_likely` picks among files of the same name. A word that only looked like a path has no trails.
    pub fn trace(&self, citation: &Citation, origin: Version, is_likely: impl Fn(&str) -> bool) -> Vec<Trail> {
        let pinned = citation.pin.as_ref().map(|pin| self.git.commit(&pin.commit).ok());
        let content = citation.pin.as_ref().and_then(|pin| pin.content.as_deref());
        let origin = pinned.map_or(origin, |pinned| pinned.or(origin.filter(|_| content.is_some())));
        let all = |path: &str, fate: &dyn Fn(&Target) -> Fate| {
            let trail =
                |target: &Target| Trail { path: path.into(), target: target.clone(), fate: fate(target), start: None };
            citation.targets.iter().map(trail).collect::<Vec<_>>()
        };
        let gone = |path: &str, why: &str| {
            all(path, &|_| Fate::gone(why.to_owned())).into_iter().filter(|_| citation.is_certain).collect()
        };
        let unknown = |path: &str, why: &str| {
            all(path, &|target| Fate {
                detail: Some(why.into()),
                ..Fate::at(AnchorState::Unknown, path, target.clone())
            })
        };

        let root = self.repo.root().to_string_lossy();
        let real = |path: String| Some((self.repo.root().files().locate(&path).ok()?, path));
        let Some((real, written)) = inside(&root, &citation.path).and_then(real) else {
            return gone(&citation.path, "it is outside the repository, and was not read");
        };
        let linked =
            real.strip_prefix(&**self.repo.root()).ok().and_then(|path| path.to_str()).unwrap_or(&written).to_owned();
        if real.is_dir() {
            return all(&written, &|_| Fate::at(AnchorState::Same, &written, Target::File));
        }
        let path = if self.has(origin, &linked) || self.has(None, &linked) {
            linked
        } else if real.exists() {
            return unknown(&written, "git ignores it");
        } else if origin.is_some_and(|commit| !self.git.files_at(commit, &written).is_empty()) {
            return all(&written, &|_| Fate::gone(None));
        } else {
            let mut namesakes = self.ending_with(if content.is_some() { None } else { origin }, &written);
            if namesakes.len() > 1 && namesakes.iter().any(|path| is_likely(path)) {
                namesakes.retain(|path| is_likely(path));
            }
            match &namesakes[..] {
                [] => return gone(&written, "it was not there to begin with"),
                [path] => path.clone(),
                _ if citation.is_precise() => {
                    return unknown(&written, &format!("{} files have this name; give its folder", namesakes.len()));
                }
                _ => return Vec::new(),
            }
        };
        citation.targets.iter().map(|target| self.follow(&path, target, origin, content)).collect()
    }

    pub fn follow(&self, path: &str, target: &Target, origin: Version, content: Option<&str>) -> Trail {
        let store = self.store;
        let blob_now = self.git.blob_at(&self.work, path);
        let now =
            || store.source(path, blob_now?, || nexus_git::SnapshotFiles(self.git, &self.work).read_source(path).ok());
        let blob_then = match content {
            Some(id) => blob_now.filter(|blob| blob.id.to_string().starts_with(id)).or_else(|| self.git.blob_named(id)),
            None => origin.and_then(|commit| self.git.blob_of_commit(commit, path)),
        };
        let then = blob_then.and_then(|blob| {
            if blob_then == blob_now { now() } else { store.source(path, blob, || self.git.read_blob(blob).ok()) }
        });
        let start = origin.zip(then.filter(|source| source.locate(target).is_ok()));
        let fate = match (start.as_ref().zip(blob_then), now().map(|source| source.locate(target))) {
            (Some(((commit, source), blob)), _) => self.between(*commit, None).follow(source, blob, target),
            (None, None) if blob_now.is_none() => {
                Fate::gone(blob_then.map(|_| "it was not there to begin with".to_owned()))
            }
            (None, Some(Err(cause))) => Fate::gone(cause),
            (None, _) if blob_then.is_some() && blob_then == blob_now => {
                Fate::at(AnchorState::Same, path, target.clone())
            }
            (None, _) => {
                let origin = origin
                    .filter(|_| content.is_none())
                    .map(|commit| format!("{} does not have it", short(&commit.to_string())));
                let detail =
                    origin.unwrap_or_else(|| "the version that it was written against is not in this clone".into());
                Fate { detail: Some(detail), ..Fate::at(AnchorState::Unknown, path, target.clone()) }
            }
        };
        Trail { path: path.into(), target: target.clone(), fate, start }
    }

    /// The commits, merges aside, that touch the file that a trail starts or ends in.
    pub fn touching<'w>(&self, trail: &Trail, work: &'w OwnWork) -> Vec<&'w Commit> {
        let is_on_trail =
            |path: &Path| **path == *trail.path || trail.fate.now.as_ref().is_some_and(|(now, _)| **path == **now);
        let touches = |commit: &&Commit| {
            commit.parents.len() == 1 && self.store.touched(self.git, commit).iter().any(is_on_trail)
        };
        let is_later = |commit: &&Commit| {
            trail
                .start
                .as_ref()
                .is_some_and(|(start, _)| Some(*start) == work.origin || !self.git.contains(*start, commit.id))
        };
        work.commits.iter().filter(touches).filter(is_later).collect()
    }

    /// What the step from `before` to `after` did to an anchor, unless it was gone by then.
    pub fn step(&self, trail: &Trail, before: Oid, after: Version) -> Option<Fate> {
        let (start, source) = trail.start.as_ref()?;
        let (path, target) = source.follow(&trail.target, &*self.between(*start, Some(before))).now?;
        let comparison = self.between(before, after);
        Some(comparison.source(&comparison.from, &path)?.follow(&target, &*comparison))
    }

    /// What others did to an anchor, if that is less than what became of it; the plan's tasks did the rest.
    pub fn by_others(&self, trail: &Trail, work: &OwnWork, head: Oid, is_on_task_branch: bool) -> Option<Fate> {
        if trail.fate.state == AnchorState::Same || trail.start.is_none() || work.own.is_empty() && !is_on_task_branch {
            return None;
        }
        let (own, others): (Vec<_>, Vec<_>) =
            self.touching(trail, work).into_iter().partition(|it| work.own.contains(&it.id));
        let is_edited = self.git.blob_at(&self.work, &trail.path) != self.git.blob_of_commit(head, &trail.path);
        if own.is_empty() && !(is_on_task_branch && is_edited) || others.len() > MAX_REPLAYED {
            return None;
        }
        let steps = others
            .iter()
            .map(|commit| (commit.parents[0], Some(commit.id)))
            .chain((!is_on_task_branch).then_some((head, None)));
        let fates = steps.filter_map(|(before, after)| self.step(trail, before, after));
        let untouched = Fate::at(AnchorState::Same, &trail.path, trail.target.clone());
        let weight = |fate: &Fate| (fate.state, fate.is_breaking);
        Some(fates.max_by_key(weight).unwrap_or(untouched)).filter(|worst| weight(worst) < weight(&trail.fate))
    }
}

impl Trail {
    /// What a fate of this anchor adds to a level of drift.
    pub fn level(&self, fate: &Fate) -> DriftLevel {
        match fate.state {
            AnchorState::Same => DriftLevel::None,
            AnchorState::Moved => DriftLevel::Low,
            AnchorState::Unknown => DriftLevel::Unknown,
            // To cite a whole file is to claim little about any line of it.
            AnchorState::Changed if self.target == Target::File => DriftLevel::Low,
            AnchorState::Changed if !fate.is_breaking => DriftLevel::Medium,
            AnchorState::Changed | AnchorState::Gone => DriftLevel::High,
        }
    }

    pub fn report(&self, citation: &Citation) -> AnchorReport {
        let fate = &self.fate;
        AnchorReport {
            task: None,
            text: self.target.spelled(&citation.path),
            path: self.path.clone(),
            line: self.target.line().or_else(|| {
                let (_, source) = self.start.as_ref().filter(|_| self.target != Target::File)?;
                source.locate(&self.target).ok().map(|lines| *lines.start())
            }),
            symbol: fate.symbol.clone(),
            state: fate.state,
            now: fate.now.as_ref().map(|(path, _)| Place { path: path.clone(), line: fate.line }),
            moved_to: fate.moved_to.clone(),
            detail: fate.detail.clone(),
            own: false,
            level: self.level(fate),
            cited_in: Place { path: citation.file.clone(), line: Some(citation.line) },
        }
    }
}
