//! Keeps the work of a discarded or retired task from reaching the base with a task that was stacked on it.

use nexus_api::workflow::{TaskStatus, short};
use nexus_git::{Commit, Git};

use super::Planner;
use super::own_work::is_by;
use super::view::PlanView;
use super::writer::LockedRecords;
use crate::Result;
use crate::next::quoted;
use crate::progress::GivenUp;

impl PlanView {
    pub fn given_up_in(&self, git: &Git, at: usize) -> Result<Option<GivenUp>> {
        let (discarded, given_up) = (&self.records.ledger.discarded, self.tasks_that(TaskStatus::is_given_up));
        let ends = self.tips[at].zip(self.parent(at)).filter(|_| !discarded.is_empty() || !given_up.is_empty());
        let Some((tip, (parent, parent_tip))) = ends else { return Ok(None) };
        let mut owners = rustc_hash::FxHashMap::default();
        for &task in &given_up {
            owners.extend(self.commits_of(git, task)?.into_iter().map(|commit| (commit, task)));
        }
        let owner = |commit: &Commit| {
            let tagged = given_up.iter().find(|&&task| is_by(&commit.subject, &self.task(task).id));
            let recorded = || self.plan().position(discarded.get(&commit.id.to_string())?);
            let owner = tagged.or(owners.get(&commit.id)).copied().or_else(recorded)?;
            (owner != at && !self.base.contains(git, commit.id)).then_some((commit.id, &self.task(owner).id))
        };
        let task_state = &self.task_states[at];
        let (id, place, branch) =
            (&self.task(at).id, task_state.place(), task_state.branch.as_deref().unwrap_or_default());
        Ok(git.commits(parent_tip, tip)?.iter().rev().find_map(owner).map(|(last, owner)| GivenUp {
            story: format!("the branch of {id} holds the commits of {owner}, which were given up"),
            fix_command: format!(
                "git{place} rebase --autostash --onto {} {} {}",
                quoted(parent),
                short(&last.to_string()),
                quoted(branch)
            ),
        }))
    }
}

impl Planner<'_> {
    /// Records a discarded task's commits, since its branch may be deleted, and says which other branches still have
    /// them.
    pub(super) fn note_discarded(&mut self, locked: &LockedRecords, at: usize) -> Result<Vec<String>> {
        let view = self.view()?;
        let git = self.repository()?;
        let commits =
            view.commits_of(git, at)?.into_iter().map(|commit| (commit.to_string(), view.task(at).id.clone()));
        locked.ledger(Some(&view), |ledger| ledger.discarded.extend(commits))?;
        let live = view.tasks_that(|status| status.is_under_way() || status == TaskStatus::Done);
        let held = live.into_iter().filter_map(|task| view.given_up_in(git, task).transpose());
        held.map(|held| held.map(|given_up| format!("{}; `{}` takes them off", given_up.story, given_up.fix_command)))
            .collect()
    }
}
