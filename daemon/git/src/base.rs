//! Decides which two versions make "the change".

use git2::{BranchType, ErrorCode, Oid, RepositoryState};
use nexus_api::{Base, DiffQuery, Problem};
use nexus_files::settings::SETTINGS_FILE;

use super::{Git, Head, unreadable};
use crate::Result;

const USUAL_BASES: [&str; 4] = ["main", "master", "develop", "trunk"];
const MAX_REMEMBERED_BASES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    WorkingTree,
    Index,
    Commit(Oid),
}

#[derive(Clone, PartialEq)]
pub struct Ends {
    /// The commit that the change starts from, or `None` if it starts from an empty repository.
    pub from: Option<Oid>,
    pub name: String,
    pub to: End,
    /// Why part of the change may be missing.
    pub uncertainty: Option<String>,
    pub note: Option<&'static str>,
}

impl Ends {
    pub fn new(from: Option<Oid>, name: impl Into<String>, to: End) -> Self {
        Self { from, name: name.into(), to, uncertainty: None, note: None }
    }

    pub fn base(&self) -> Base {
        Base { name: self.name.clone(), commit: self.from.map(|commit| commit.to_string()) }
    }
}

impl Git {
    /// Returns the two versions that a query means. `configured` is the base branch in the settings.
    pub fn ends(&mut self, query: &DiffQuery, configured: Option<&str>) -> Result<Ends> {
        let range = query.range.as_deref().or(query.base.as_deref().filter(|base| base.contains("..")));
        if let Some(range) = range {
            if query.staged || query.range.is_some() && query.base.is_some() {
                return Err(Problem::bad_input("two-changes", "a range cannot be combined with a base or with staged")
                    .hint("give one"));
            }
            return self.range(range);
        }
        let (head, to) = (self.head()?, if query.staged { End::Index } else { End::WorkingTree });
        let (state, named) = (self.repo.state(), query.base.as_deref().or(configured.filter(|_| !query.staged)));
        let mut tips = Vec::from_iter(head.commit);
        if state == RepositoryState::Merge {
            // The commits that are being merged in count as tips too, so that the base's work is not taken for this
            // change.
            let _ = self.repo.mergehead_foreach(|commit| {
                tips.push(*commit);
                true
            });
        }
        let ends = match named {
            Some(name) => {
                let origin = query.base.is_none().then(|| format!(", which is the `base` in {SETTINGS_FILE}"));
                let with_origin =
                    |problem: Problem| Problem { detail: problem.detail + &origin.unwrap_or_default(), ..problem };
                Ends::new(Some(self.fork_point(name, &tips).map_err(with_origin)?), name, to)
            }
            None if head.commit.is_none() => Ends::new(None, "the repository began", to),
            None if query.staged => Ends::new(head.commit, "HEAD", to),
            None => self.usual_ends(&head, &tips)?,
        };
        let note = match state {
            RepositoryState::Clean | RepositoryState::Bisect => None,
            RepositoryState::Merge => Some("a merge is in progress"),
            _ => Some(
                "a rebase, cherry-pick or revert is in progress; commits that are not yet applied are not included",
            ),
        };
        Ok(Ends { note, ..ends })
    }

    fn range(&mut self, range: &str) -> Result<Ends> {
        let or_head = |name: &'_ str| if name.is_empty() { "HEAD".to_owned() } else { name.to_owned() };
        let Some((from, to)) = range.split_once("..") else {
            let commit = self.repo.find_commit(self.commit(range)?).map_err(unreadable)?;
            let parent = commit.parent_id(0).ok();
            if parent.is_none() && self.repo.is_shallow() {
                return Err(self.missing("no-merge-base", format!("the parent of {range} is not in this clone")));
            }
            return Ok(Ends::new(parent, format!("{range}^"), End::Commit(commit.id())));
        };
        let (from, end) = (or_head(from), self.commit(&or_head(to.trim_start_matches('.')))?);
        let start = if to.starts_with('.') { self.fork_point(&from, &[end])? } else { self.commit(&from)? };
        Ok(Ends::new(Some(start), from, End::Commit(end)))
    }

    fn usual_ends(&mut self, head: &Head, tips: &[Oid]) -> Result<Ends> {
        let bases = self.usual_bases(head);
        let mut nearest: Option<(Oid, &str)> = None;
        for (name, commit) in &bases {
            if let Some(fork) = self.merge_base(*commit, tips)?
                && nearest
                    .is_none_or(|(known, _)| known != fork && self.merge_base(known, &[fork]).ok() == Some(Some(known)))
            {
                nearest = Some((fork, name));
            }
        }
        if let Some((fork, name)) = nearest {
            return Ok(Ends::new(Some(fork), name, End::WorkingTree));
        }
        let is_only_branch =
            head.branch.is_some() && self.repo.branches(Some(BranchType::Local)).map_err(unreadable)?.count() == 1;
        let cause = match bases.first() {
            None if is_only_branch && !self.repo.is_shallow() => None,
            _ if self.repo.is_shallow() => {
                Some("the clone is too shallow to find the base (git fetch --unshallow)".into())
            }
            None => Some("no base branch was found (--base REF)".into()),
            Some((name, _)) => Some(format!("this branch shares no history with {name} (--base REF)")),
        };
        let uncertainty = cause.map(|cause: String| format!("{cause}, so only uncommitted changes were examined"));
        Ok(Ends { uncertainty, ..Ends::new(head.commit, "HEAD", End::WorkingTree) })
    }

    /// Lists the usual names of a base branch. The branch that `origin/HEAD` names comes first.
    pub fn usual_base_names(&self) -> impl Iterator<Item = String> {
        let head = self.repo.find_reference("refs/remotes/origin/HEAD").ok();
        let default =
            head.as_ref().and_then(|reference| reference.symbolic_target().ok()??.strip_prefix("refs/remotes/origin/"));
        default.map(str::to_owned).into_iter().chain(USUAL_BASES.map(str::to_owned))
    }

    /// Returns the local and remote versions of the base. On the base itself only the remote counts, so unpushed work
    /// is the change.
    fn usual_bases(&self, head: &Head) -> Vec<(String, Oid)> {
        let tip = |folder, name: String| {
            Some((name.clone(), self.repo.refname_to_id(&format!("refs/{folder}/{name}")).ok()?))
        };
        let versions = self.usual_base_names().map(|name| {
            let remote = tip("remotes", format!("origin/{name}"));
            let local = tip("heads", name.clone()).filter(|_| remote.is_none() || head.branch.as_ref() != Some(&name));
            local.into_iter().chain(remote).collect::<Vec<_>>()
        });
        versions.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn commit(&self, name: &str) -> Result<Oid> {
        let commit = self.repo.revparse_single(name).and_then(|object| object.peel_to_commit());
        commit
            .map(|commit| commit.id())
            .map_err(|_| self.missing("no-such-revision", format!("this clone has no commit named {name}")))
    }

    fn fork_point(&mut self, name: &str, tips: &[Oid]) -> Result<Oid> {
        let base = self.commit(name).or_else(|problem| self.commit(&format!("origin/{name}")).map_err(|_| problem))?;
        self.merge_base(base, tips)?
            .ok_or_else(|| self.missing("no-merge-base", format!("there is no merge base with {name}")))
    }

    pub fn merge_base(&mut self, base: Oid, tips: &[Oid]) -> Result<Option<Oid>> {
        let commits = [&[base], tips].concat();
        if tips.is_empty() || tips.contains(&base) {
            return Ok(tips.first().map(|_| base));
        } else if let Some(&known) = self.merge_bases.get(&commits) {
            return Ok(known);
        }
        let found = match self.repo.merge_base_many(&commits) {
            Ok(found) => Some(found),
            Err(error) if error.code() == ErrorCode::NotFound => None,
            Err(error) => return Err(unreadable(error)),
        };
        if self.merge_bases.len() == MAX_REMEMBERED_BASES {
            self.merge_bases.clear();
        }
        self.merge_bases.insert(commits, found);
        Ok(found)
    }

    fn missing(&self, code: &str, detail: String) -> Problem {
        Problem::bad_input(code, detail).hint(if self.repo.is_shallow() {
            "the clone is shallow; run `git fetch --unshallow` and try again"
        } else {
            "check the name with `git branch -a`, or fetch it"
        })
    }
}
