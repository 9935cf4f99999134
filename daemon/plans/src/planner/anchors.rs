//! Follows the plan's references to code (its anchors) to the working tree, and finds out whose commits changed that
//! code.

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
use crate::follow::{AnchorOutcome, Source};
use crate::{Repository, Result};

/// The most commits by others that are replayed for one anchor. With more, the change is assumed to be theirs.
const MAX_REPLAYED: usize = 40;

/// A commit, or `None` for the working tree.
pub type Version = Option<Oid>;

pub struct AnchorFollower<'t> {
    pub git: &'t Git,
    pub work: Snapshot,
    repo: &'t dyn Repository,
    store: &'t Store,
    comparisons: RefCell<FxHashMap<(Oid, Version), Rc<Comparison<'t>>>>,
    listings: RefCell<FxHashMap<Version, Rc<[Path]>>>,
}

/// One target of a citation, and what became of it.
pub struct FollowedAnchor {
    pub path: String,
    pub target: Target,
    pub outcome: AnchorOutcome,
    /// The version that the anchor was followed from, or `None` if that version does not have it.
    pub start: Option<(Oid, Arc<Source>)>,
}

impl<'t> AnchorFollower<'t> {
    /// `work` is the present snapshot of the working tree.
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

    /// Returns the present path of a file of `origin`, if it has been renamed.
    pub fn renamed(&self, path: &str, origin: Oid) -> Option<Path> {
        (!self.has(None, path) && self.has(Some(origin), path)).then(|| self.between(origin, None).renamed(path))?
    }

    /// Lists the files whose path ends with a name.
    fn ending_with(&self, version: Version, name: &str) -> Vec<String> {
        let list = || {
            let all = self.git.differences(&Snapshot::default(), &self.snapshot(version)).unwrap_or_default();
            all.into_iter().map(|difference| difference.path).collect()
        };
        let (files, ending) =
            (Rc::clone(self.listings.borrow_mut().entry(version).or_insert_with(list)), format!("/{name}"));
        files.iter().filter(|path| path.ends_with(&ending)).map(ToString::to_string).collect()
    }

    /// Follows each target of a citation. `is_likely` chooses among files of the same name.
    ///
    /// The result is empty for a word that only looked like a path.
    pub fn trace(&self, citation: &Citation, origin: Version, is_likely: impl Fn(&str) -> bool) -> Vec<FollowedAnchor> {
        let pinned = citation.pin.as_ref().map(|pin| self.git.commit(&pin.commit).ok());
        let content = citation.pin.as_ref().and_then(|pin| pin.content.as_deref());
        let origin = pinned.map_or(origin, |pinned| pinned.or(origin.filter(|_| content.is_some())));
        let all = |path: &str, outcome: &dyn Fn(&Target) -> AnchorOutcome| {
            let followed = |target: &Target| FollowedAnchor {
                path: path.into(),
                target: target.clone(),
                outcome: outcome(target),
                start: None,
            };
            citation.targets.iter().map(followed).collect::<Vec<_>>()
        };
        let gone = |path: &str, why: &str| {
            all(path, &|_| AnchorOutcome::gone(why.to_owned())).into_iter().filter(|_| citation.is_certain).collect()
        };
        let unknown = |path: &str, why: &str| {
            all(path, &|target| AnchorOutcome {
                detail: Some(why.into()),
                ..AnchorOutcome::at(AnchorState::Unknown, path, target.clone())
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
            return all(&written, &|_| AnchorOutcome::at(AnchorState::Same, &written, Target::File));
        }
        let path = if self.has(origin, &linked) || self.has(None, &linked) {
            linked
        } else if real.exists() {
            return unknown(&written, "git ignores it");
        } else if origin.is_some_and(|commit| !self.git.files_at(commit, &written).is_empty()) {
            return all(&written, &|_| AnchorOutcome::gone(None));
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

    pub fn follow(&self, path: &str, target: &Target, origin: Version, content: Option<&str>) -> FollowedAnchor {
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
        let outcome = match (start.as_ref().zip(blob_then), now().map(|source| source.locate(target))) {
            (Some(((commit, source), blob)), _) => self.between(*commit, None).follow(source, blob, target),
            (None, None) if blob_now.is_none() => {
                AnchorOutcome::gone(blob_then.map(|_| "it was not there to begin with".to_owned()))
            }
            (None, Some(Err(cause))) => AnchorOutcome::gone(cause),
            (None, _) if blob_then.is_some() && blob_then == blob_now => {
                AnchorOutcome::at(AnchorState::Same, path, target.clone())
            }
            (None, _) => {
                let origin = origin
                    .filter(|_| content.is_none())
                    .map(|commit| format!("{} does not have it", short(&commit.to_string())));
                let detail =
                    origin.unwrap_or_else(|| "the version that it was written against is not in this clone".into());
                AnchorOutcome { detail: Some(detail), ..AnchorOutcome::at(AnchorState::Unknown, path, target.clone()) }
            }
        };
        FollowedAnchor { path: path.into(), target: target.clone(), outcome, start }
    }

    /// Lists the commits, except merges, that touch the anchor's earlier or present file.
    pub fn touching<'w>(&self, followed: &FollowedAnchor, work: &'w OwnWork) -> Vec<&'w Commit> {
        let has_anchor = |path: &Path| {
            **path == *followed.path || followed.outcome.now.as_ref().is_some_and(|(now, _)| **path == **now)
        };
        let touches =
            |commit: &&Commit| commit.parents.len() == 1 && self.store.touched(self.git, commit).iter().any(has_anchor);
        let is_later = |commit: &&Commit| {
            followed
                .start
                .as_ref()
                .is_some_and(|(start, _)| Some(*start) == work.origin || !self.git.contains(*start, commit.id))
        };
        work.commits.iter().filter(touches).filter(is_later).collect()
    }

    /// Returns what the step from `before` to `after` did to an anchor, or `None` if it was already gone.
    pub fn step(&self, followed: &FollowedAnchor, before: Oid, after: Version) -> Option<AnchorOutcome> {
        let (start, source) = followed.start.as_ref()?;
        let (path, target) = source.follow(&followed.target, &*self.between(*start, Some(before))).now?;
        let comparison = self.between(before, after);
        Some(comparison.source(&comparison.from, &path)?.follow(&target, &*comparison))
    }

    /// Returns the worst change that commits from outside the plan made to an anchor, if that is milder than its
    /// overall outcome. The plan's own tasks caused the rest.
    pub fn by_others(
        &self,
        followed: &FollowedAnchor,
        work: &OwnWork,
        head: Oid,
        is_on_task_branch: bool,
    ) -> Option<AnchorOutcome> {
        if followed.outcome.state == AnchorState::Same
            || followed.start.is_none()
            || work.own.is_empty() && !is_on_task_branch
        {
            return None;
        }
        let (own, others): (Vec<_>, Vec<_>) =
            self.touching(followed, work).into_iter().partition(|commit| work.own.contains(&commit.id));
        let is_edited = self.git.blob_at(&self.work, &followed.path) != self.git.blob_of_commit(head, &followed.path);
        if own.is_empty() && !(is_on_task_branch && is_edited) || others.len() > MAX_REPLAYED {
            return None;
        }
        let steps = others
            .iter()
            .map(|commit| (commit.parents[0], Some(commit.id)))
            .chain((!is_on_task_branch).then_some((head, None)));
        let outcomes = steps.filter_map(|(before, after)| self.step(followed, before, after));
        let untouched = AnchorOutcome::at(AnchorState::Same, &followed.path, followed.target.clone());
        let weight = |outcome: &AnchorOutcome| (outcome.state, outcome.is_breaking);
        Some(outcomes.max_by_key(weight).unwrap_or(untouched)).filter(|worst| weight(worst) < weight(&followed.outcome))
    }
}

impl FollowedAnchor {
    /// Returns the level of drift that an outcome of this anchor causes.
    pub fn level(&self, outcome: &AnchorOutcome) -> DriftLevel {
        match outcome.state {
            AnchorState::Same => DriftLevel::None,
            AnchorState::Moved => DriftLevel::Low,
            AnchorState::Unknown => DriftLevel::Unknown,
            // A citation of a whole file says little about any one line, so a change in it matters little.
            AnchorState::Changed if self.target == Target::File => DriftLevel::Low,
            AnchorState::Changed if !outcome.is_breaking => DriftLevel::Medium,
            AnchorState::Changed | AnchorState::Gone => DriftLevel::High,
        }
    }

    pub fn report(&self, citation: &Citation) -> AnchorReport {
        let outcome = &self.outcome;
        AnchorReport {
            task: None,
            text: self.target.spelled(&citation.path),
            path: self.path.clone(),
            line: self.target.line().or_else(|| {
                let (_, source) = self.start.as_ref().filter(|_| self.target != Target::File)?;
                source.locate(&self.target).ok().map(|lines| *lines.start())
            }),
            symbol: outcome.symbol.clone(),
            state: outcome.state,
            now: outcome.now.as_ref().map(|(path, _)| Place { path: path.clone(), line: outcome.line }),
            moved_to: outcome.moved_to.clone(),
            detail: outcome.detail.clone(),
            own: false,
            level: self.level(outcome),
            cited_in: Place { path: citation.file.clone(), line: Some(citation.line) },
        }
    }
}
