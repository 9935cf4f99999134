//! Finds the commit that a plan was written against, and the later commits that belong to the plan's tasks.

use nexus_api::workflow::{DriftLevel, short};
use nexus_git::{Commit, Git, Oid};
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::{PlanView, plan_at};
use crate::Result;
use crate::plan::Mark;

#[derive(Default)]
pub struct OwnWork {
    /// The commit that the plan was written against, or `None` if it cannot be found.
    pub origin: Option<Oid>,
    /// A warning about that commit, with the level of drift that it causes.
    pub warning: Option<(DriftLevel, String)>,
    /// The commits from the origin to HEAD, oldest first.
    pub commits: Vec<Commit>,
    pub own: FxHashSet<Oid>,
}

/// Whether a commit's subject starts with `[task-N]`.
pub fn is_by(subject: &str, task: &str) -> bool {
    subject
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .is_some_and(|(tag, _)| tag.eq_ignore_ascii_case(task))
}

impl PlanView {
    /// Returns the two commits between which a task's change lay when it was done.
    pub fn recorded_range(&self, git: &Git, at: usize) -> Option<(Oid, Oid)> {
        let done = self.records.entry(at)?.done.as_ref()?;
        git.commit(&done.fork).ok().zip(git.commit(&done.tip).ok())
    }

    pub fn own_work(&self, git: &Git) -> Result<&OwnWork> {
        self.own_work.get_or_init(|| self.find_own_work(git)).as_ref().map_err(Clone::clone)
    }

    fn origin(&self, git: &Git, head: Oid) -> (Option<Oid>, Option<(DriftLevel, String)>) {
        let plan = self.plan();
        // After a squash or a rebase, the commit that added the plan has the code that the plan was written for.
        let arrival =
            |mark: &str| git.arrival(head, &plan.file, |text| memchr::memmem::find(text, mark.as_bytes()).is_some());
        let stands_in = |commit: Oid| format!("{}, which added the plan, stands in", short(&commit.to_string()));
        let (origin, level, note) = match plan.commit.as_deref().map(|stamp| (short(stamp), git.commit(stamp))) {
            Some((_, Ok(commit))) if git.contains(head, commit) => return (Some(commit), None),
            Some((stamp, Ok(commit))) => {
                let place = "is not in this branch's history (rebased or squashed?)";
                let advice = "if it was written on another branch, name that with `nexus plan set --base BRANCH`";
                let note = format!("the plan's commit {stamp} {place}; anchors were followed by content; {advice}");
                (Some(commit), DriftLevel::Low, note)
            }
            Some((stamp, Err(_))) => {
                let (origin, level, ending) = match (!git.is_shallow()).then(|| arrival(stamp)) {
                    Some(Some(commit)) => {
                        (Some(commit), DriftLevel::Medium, format!(" (rebased or squashed?); {}", stands_in(commit)))
                    }
                    Some(None) => (
                        None,
                        DriftLevel::Unknown,
                        "; fetch it, or check the evidence and run `nexus reconcile --accept`".into(),
                    ),
                    None => (None, DriftLevel::Unknown, "; it is shallow, so run `git fetch --unshallow`".into()),
                };
                (origin, level, format!("the plan was written against {stamp}, which this clone does not have{ending}"))
            }
            None => {
                let title = plan.tasks.first().map_or("", |task| task.title.split(' ').next().unwrap_or_default());
                let advice = "the plan names no commit; `nexus reconcile --accept` pins its evidence to this one";
                match arrival(title).filter(|_| !git.is_shallow()) {
                    Some(commit) => {
                        (Some(commit), DriftLevel::Low, format!("the plan names no commit, so {}", stands_in(commit)))
                    }
                    None => (None, DriftLevel::Unknown, advice.into()),
                }
            }
        };
        (origin, Some((level, note)))
    }

    fn find_own_work(&self, git: &Git) -> Result<OwnWork> {
        let Some(head) = self.head else {
            return Ok(OwnWork {
                warning: Some((DriftLevel::Unknown, "the repository has no commits yet".into())),
                ..OwnWork::default()
            });
        };
        let (origin, warning) = self.origin(git, head);
        let commits = origin.map(|origin| git.commits(origin, head)).transpose()?.unwrap_or_default();
        let plan = self.plan();
        let mut ranges = Vec::new();
        for at in 0..plan.tasks.len() {
            ranges.extend(self.recorded_range(git, at));
            ranges.extend(self.tips[at].and_then(|tip| Some((self.fork(git, at)?, tip))));
        }
        let branches: Vec<_> = plan.tasks.iter().map(|task| task.usual_branch()).collect();
        let (mut own, mut finished) = (FxHashSet::default(), FxHashMap::default());
        let mut finished_at = |commit: Oid| {
            let count = || {
                plan_at(git, commit, plan)
                    .map_or(0, |plan| plan.tasks.iter().filter(|task| task.mark == Mark::Done).count())
            };
            git.blob_of_commit(commit, &plan.file).map_or(0, |blob| *finished.entry(blob).or_insert_with(count))
        };
        for commit in &commits {
            let is_tagged = plan.tasks.iter().any(|task| is_by(&commit.subject, &task.id));
            let merges_a_task = || {
                is_tagged
                    || branches.iter().any(|branch| {
                        commit.subject.split(" into ").next().is_some_and(|subject| subject.contains(branch))
                    })
            };
            match commit.parents[..] {
                [into, merged] if merges_a_task() => {
                    own.insert(commit.id);
                    ranges.push((into, merged));
                }
                // A squashed task is recognised by the done mark that its commit adds to the plan.
                [parent] if is_tagged || finished_at(commit.id) > finished_at(parent) => _ = own.insert(commit.id),
                _ => {}
            }
        }
        for (fork, tip) in ranges {
            own.extend(git.commits(fork, tip)?.iter().map(|commit| commit.id));
        }
        Ok(OwnWork { origin, warning, commits, own })
    }
}
