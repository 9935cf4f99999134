//! Answers questions about the current plan and records its progress, with facts from git and the graph.

mod archive;
mod baseline;
mod consent;
mod docs;
mod drift;
mod evidence;
mod finishing;
mod gate_runs;
mod gates;
mod given_up;
mod grading;
mod handoffs;
mod handover;
mod new_plan;
mod new_task;
mod next;
mod own_work;
mod reader;
mod reconcile;
mod record_merge;
mod reports;
mod review;
mod starting;
mod view;
mod writer;

mod anchors;
mod comparison;
mod tasks;

use std::sync::Arc;

use nexus_api::workflow::{DocsStatus, DriftReport};
use nexus_git::{Git, Snapshot};
use rustc_hash::FxHashMap;

use crate::progress::Evidence;
use crate::{Repository, Result, Worktree};

/// The plans of one work tree, for the length of one question.
pub struct Planner<'p> {
    repo: Box<dyn Repository + 'p>,
    state: &'p mut State,
}

/// What the planner remembers about one work tree between questions.
#[derive(Default)]
pub struct State {
    cached_view: Option<view::CachedView>,
    derived: Derived,
    /// The last version of the files and its digest. The next digest is computed from the difference.
    content: (Snapshot, u128),
    store: comparison::Store,
    /// The work trees of tasks, by their roots.
    others: FxHashMap<String, Box<dyn Worktree>>,
}

impl State {
    /// Forgets the files of other work trees. Call this before each question, since no file event reports edits there.
    pub fn invalidate_other_worktrees(&mut self) {
        self.others.retain(|_, other| !other.git().has_other_depth());
        for other in self.others.values_mut() {
            other.invalidate();
        }
    }
}

/// The results that are cached until a source file, a record or a ref changes.
#[derive(Default)]
struct Derived {
    generation: u64,
    drift: Option<Arc<DriftReport>>,
    /// What was found about each task's change, with the files of the task's work tree if that is not this one.
    evidence: FxHashMap<usize, (Option<Snapshot>, Arc<Evidence>)>,
    uncommitted: Option<Vec<String>>,
    docs: Option<Arc<DocsStatus>>,
    /// The direct users of some files.
    users: FxHashMap<Vec<String>, Vec<String>>,
}

impl<'p> Planner<'p> {
    pub fn new(repo: impl Repository + 'p, state: &'p mut State) -> Self {
        Self { repo: Box::new(repo), state }
    }

    fn catch_up(&mut self) -> Result<()> {
        self.state.invalidate_other_worktrees();
        self.repo.catch_up()
    }

    fn lessons(&mut self, files: &[String], words: &str, limit: usize) -> Vec<String> {
        let records_root = self.records_root();
        self.repo.lessons(&records_root, files, words, limit)
    }

    fn derived(&mut self) -> &mut Derived {
        if self.state.derived.generation != self.repo.generation() {
            self.state.derived = Derived { generation: self.repo.generation(), ..Derived::default() };
        }
        &mut self.state.derived
    }

    fn repository(&self) -> Result<&Git> {
        self.repo.git().map_err(|problem| {
            if problem.is_bad_input() {
                nexus_api::Problem::bad_input(
                    "no-git",
                    format!("{} is not a git repository", self.repo.root().display()),
                )
                .hint("tasks, gates and drift need one; run `git init` and commit")
            } else {
                problem.clone()
            }
        })
    }

    fn work_snapshot(&mut self) -> Result<Snapshot> {
        self.repository()?;
        self.repo.snapshot()
    }
}

/// Returns the present time to the millisecond, so that it can be compared with the time of a checkpoint.
fn now_with_millis() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

fn today() -> String {
    nexus_files::now()[..10].to_owned()
}

/// Makes the error for a valid request that the present state of the work does not allow.
fn refusal(code: &str, detail: impl ToString, hint: impl ToString) -> nexus_api::Problem {
    nexus_api::Problem::new(409, code, detail).hint(hint)
}

fn require_no_credential<T: AsRef<str>>(what: &str, texts: impl IntoIterator<Item = T>) -> Result<()> {
    texts.into_iter().try_for_each(|text| nexus_api::secrets::refuse(what, text.as_ref()))
}

/// Joins the first few items of a list, and says how many more there are.
fn first_few(items: &[String]) -> String {
    const SHOWN: usize = 4;
    let more = items.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!("{more} more"));
    items.iter().take(SHOWN).cloned().chain(more).collect::<Vec<_>>().join("; ")
}
