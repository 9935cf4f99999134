//! Keeps the work of a discarded or retired task from reaching the base with one that was stacked on it.

use nexus_api::workflow::{TaskStatus, short};
use nexus_git::{Commit, Git};

use super::Planner;
use super::own_work::is_by;
use super::view::Board;
use super::writer::Desk;
use crate::Result;
use crate::next::quoted;
use crate::progress::GivenUp;

impl Board {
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
        let standing = &self.standings[at];
        let (id, place, branch) = (&self.task(at).id, standing.place(), standing.branch.as_deref().unwrap_or_default());
        Ok(git.commits(parent_tip, tip)?.iter().rev().find_map(owner).map(|(last, owner)| GivenUp {
            story: format!("the branch of {id} holds the commits of {owner}, which were given up"),
            remedy: format!(
                "git{place} rebase --autostash --onto {} {} {}",
                quoted(parent),
                short(&last.to_string()),
                quoted(branch)
            ),
        }))
    }
}

impl Planner<'_> {
    /// Remembers a task's commits, since its branch may go, and says which other branches still hold them.
    pub(super) fn note_discarded(&mut self, desk: &Desk, at: usize) -> Result<Vec<String>> {
        let board = self.board()?;
        let git = self.repository()?;
        let commits =
            board.commits_of(git, at)?.into_iter().map(|commit| (commit.to_string(), board.task(at).id.clone()));
        desk.ledger(Some(&board), |ledger| ledger.discarded.extend(commits))?;
        let live = board.tasks_that(|status| status.is_under_way() || status == TaskStatus::Done);
        let held = live.into_iter().filter_map(|task| board.given_up_in(git, task).transpose());
        held.map(|held| held.map(|it| format!("{}; `{}` takes them off", it.story, it.remedy))).collect()
    }
}
