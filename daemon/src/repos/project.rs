//! One loaded work tree together with the state of each feature.
//!
//! This is the only place that sees all of them. It hands each feature what that feature reads, and holds no rule.

use std::path::PathBuf;
use std::sync::Arc;

use nexus_api::Problem;
use nexus_api::memory::{Context, ContextQuery};
use nexus_api::workflow::Briefing;
use nexus_files::settings::Mode;
use nexus_memory::checkpoints::Logs;
use nexus_memory::context::Progress;
use nexus_memory::{Memory, is_linked_worktree};
use nexus_plans::Planner;

use crate::common::Result;
use crate::features::analysis::{Analyzer, Memo};
use crate::features::blast::Reporter;
use crate::features::hooks::{EditChecker, Journal, Work};
use crate::features::memory::MemoryState;
use crate::features::plans::PlanRepository;
use crate::index::WorkTree;

pub struct Project {
    pub tree: WorkTree,
    analyses: Memo,
    memory: MemoryState,
    plans: nexus_plans::State,
    journal: Journal,
    logs: Arc<Logs>,
}

impl Project {
    pub(super) fn new(tree: WorkTree, logs: Arc<Logs>) -> Self {
        let (analyses, memory, plans, journal) = Default::default();
        Self { tree, analyses, memory, plans, journal, logs }
    }

    /// Brings the index and the features' caches up to date for the next question.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.analyses.versions.trim();
        self.plans.invalidate_other_worktrees();
        self.tree.catch_up()
    }

    pub fn analyzer(&mut self) -> Analyzer<'_> {
        Analyzer { tree: &mut self.tree, memo: &mut self.analyses }
    }

    pub fn planner(&mut self) -> Planner<'_> {
        let analyzer = Analyzer { tree: &mut self.tree, memo: &mut self.analyses };
        Planner::new(PlanRepository { analyzer, memory: &mut self.memory }, &mut self.plans)
    }

    pub fn memory(&mut self) -> Memory<'_> {
        let Reporter { analyzer, memory, records_root } = self.reporter();
        memory.open(analyzer, records_root)
    }

    pub fn reporter(&mut self) -> Reporter<'_> {
        let records_root = self.records_root();
        let analyzer = Analyzer { tree: &mut self.tree, memo: &mut self.analyses };
        Reporter { analyzer, memory: &mut self.memory, records_root }
    }

    pub fn edit_checker(&mut self) -> EditChecker<'_> {
        EditChecker { tree: &mut self.tree, versions: &mut self.analyses.versions, journal: &mut self.journal }
    }

    /// Runs `work` with the settings that can be read, and passes it what is wrong with the rest.
    pub fn despite_bad_settings<T>(&mut self, work: impl FnOnce(&mut Self, Option<&Problem>) -> T) -> T {
        let fault = self.tree.tolerate_bad_settings();
        let result = work(self, fault.as_ref());
        if let Some(fault) = fault {
            self.tree.reject_bad_settings(fault);
        }
        result
    }

    /// Returns the root that holds the plan. The plan is read only in a linked worktree, as no other can be a task's
    /// own.
    fn records_root(&mut self) -> PathBuf {
        if is_linked_worktree(&self.tree.root) { self.planner().records_root() } else { self.tree.root.to_path_buf() }
    }
}

impl Work for Project {
    fn mode(&self) -> Result<Mode> {
        Ok(self.tree.settings()?.agents.mode)
    }

    fn current_task_id(&mut self) -> Option<String> {
        self.planner().current_task_id()
    }

    fn briefing(&mut self) -> Result<Option<Briefing>> {
        self.planner().briefing(None)
    }

    fn has_notes(&mut self) -> bool {
        self.memory().notes().is_ok_and(|notes| !notes.is_empty())
    }

    fn has_checkpoint(&mut self, session: &str) -> bool {
        self.logs.latest(&self.tree.root, |summary| summary.id == session).is_some()
    }

    fn context(&mut self, query: &ContextQuery) -> Result<Context> {
        let logs = Arc::clone(&self.logs);
        self.despite_bad_settings(|project, fault| {
            let briefing = project.planner().briefing(query.task.as_deref());
            let last_step = project.planner().last_step();
            let progress = Progress { briefing, last_step, logs: &logs, settings_fault: fault.cloned() };
            project.memory().context(query, progress)
        })
    }
}
