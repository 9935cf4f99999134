//! Plans, drift, gates, tasks and the next step.
//!
//! The rules are in `nexus_workspace::workflow`. Here they are given facts from git and the graph.

mod archive;
mod baseline;
mod board;
mod branches;
mod consent;
mod desk;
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
mod new_task;
mod next;
mod opening;
mod own_work;
mod plans;
mod reader;
mod reconcile;
mod record_merge;
mod review;
mod routes;
mod tasks;
mod tracer;
mod versions;

use std::sync::Arc;

use nexus_api::workflow::{DocsStatus, DriftReport};
use nexus_workspace::workflow::progress::Evidence;
use rustc_hash::FxHashMap;

pub use self::routes::routes;
use crate::Result;
use crate::git::{Git, Snapshot};
use crate::tree::{Afar, WorkTree};

/// What a work tree remembers between questions.
#[derive(Default)]
pub struct State {
    survey: Option<board::Survey>,
    derived: Derived,
    /// A version of the files and its digest, from which the next digest is found by their difference.
    content: (Snapshot, u128),
    store: versions::Store,
    /// The work trees of tasks, by their roots.
    others: FxHashMap<String, Afar>,
}

impl State {
    pub fn doubt_other_work_trees(&mut self) {
        self.others.retain(|_, other| !other.git.has_other_depth());
        self.others.values_mut().for_each(Afar::doubt);
    }
}

/// What holds until a file of the code, a record or a ref changes.
#[derive(Default)]
struct Derived {
    generation: u64,
    drift: Option<Arc<DriftReport>>,
    /// With the files of the task's own work tree, if that is another one.
    evidence: FxHashMap<usize, (Option<Snapshot>, Arc<Evidence>)>,
    uncommitted: Option<Vec<String>>,
    docs: Option<Arc<DocsStatus>>,
    /// The direct users of some files.
    users: FxHashMap<Vec<String>, Vec<String>>,
}

impl WorkTree {
    fn derived(&mut self) -> &mut Derived {
        if self.workflow.derived.generation != self.generation {
            self.workflow.derived = Derived { generation: self.generation, ..Derived::default() };
        }
        &mut self.workflow.derived
    }

    fn repository(&self) -> Result<&Git> {
        self.git.as_ref().map_err(|problem| match problem.is_bad_input() {
            true => nexus_api::Problem::bad_input("no-git", format!("{} is not a git repository", self.root.display()))
                .hint("tasks, gates and drift need one; run `git init` and commit"),
            false => problem.clone(),
        })
    }

    fn work_snapshot(&mut self) -> Result<Snapshot> {
        self.repository()?;
        let git = self.git.as_mut().map_err(|problem| problem.clone())?;
        git.whole_working_tree(&self.disk)
    }
}

/// Precise enough to compare with the time of a checkpoint.
fn instant() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

fn today() -> String {
    crate::now()[..10].to_owned()
}

/// The request is sound, and the state of the work does not allow it.
fn refusal(code: &str, detail: impl ToString, hint: impl ToString) -> nexus_api::Problem {
    nexus_api::Problem::new(409, code, detail).hint(hint)
}

fn require_no_credential<T: AsRef<str>>(what: &str, texts: impl IntoIterator<Item = T>) -> Result<()> {
    texts.into_iter().try_for_each(|text| nexus_api::secrets::refuse(what, text.as_ref()))
}

/// The first few of a list, in a sentence.
fn some_of(items: &[String]) -> String {
    const SHOWN: usize = 4;
    let more = items.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!("{more} more"));
    items.iter().take(SHOWN).cloned().chain(more).collect::<Vec<_>>().join("; ")
}
