//! Implements the `Repository` trait of `nexus-plans` for an indexed work tree.

use std::path::Path;

use nexus_api::memory::Lesson;
use nexus_api::{DiffQuery, Problem, TargetQuery};
use nexus_files::Root;
use nexus_files::settings::Settings;
use nexus_git::{Ends, Git, Snapshot};
use nexus_graph::Graph;
use nexus_graph::blast::Scope;
use nexus_plans::{ChangeSummary, DirectUser, Repository, Worktree};

use crate::common::Result;
use crate::features::analysis::{Analyzer, finding, level};
use crate::features::blast::Reporter;
use crate::features::memory::MemoryState;
use crate::index::OtherWorktree;

/// The work tree as the planner sees it. It includes memory, since a task's brief, review and blast report quote
/// lessons.
pub struct PlanRepository<'r> {
    pub analyzer: Analyzer<'r>,
    pub memory: &'r mut MemoryState,
}

impl PlanRepository<'_> {
    fn targets(&self, files: &[String]) -> TargetQuery {
        let target = files.iter().map(|file| self.root().join(file).display().to_string()).collect();
        TargetQuery { target, ..TargetQuery::default() }
    }

    fn reporter(&mut self, records_root: &Path) -> Reporter<'_> {
        Reporter { analyzer: self.analyzer.reborrow(), memory: self.memory, records_root: records_root.into() }
    }
}

impl Repository for PlanRepository<'_> {
    fn root(&self) -> &Root {
        &self.analyzer.tree.root
    }

    fn settings(&self) -> Result<&Settings> {
        self.analyzer.tree.settings()
    }

    fn graph(&self) -> &Graph {
        &self.analyzer.tree.graph
    }

    fn git(&self) -> Result<&Git, &Problem> {
        self.analyzer.tree.git.as_ref()
    }

    fn generation(&self) -> u64 {
        self.analyzer.tree.generation
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let tree = &mut *self.analyzer.tree;
        tree.git.as_mut().map_err(|problem| problem.clone())?.whole_working_tree(&tree.disk)
    }

    fn catch_up(&mut self) -> Result<()> {
        self.analyzer.tree.catch_up()
    }

    fn compare_stats(&mut self) -> Result<()> {
        self.analyzer.tree.compare_stats()
    }

    fn open_worktree(&self, root: &str) -> Result<Box<dyn Worktree>> {
        Ok(Box::new(OtherWorktree::open(root)?))
    }

    fn direct_users(&mut self, files: &[String]) -> Result<Vec<String>> {
        let targets = TargetQuery { depth: Some(1), ..self.targets(files) };
        let outcome = self.analyzer.outcome(&targets, &DiffQuery::default())?;
        Ok(outcome.users_elsewhere().map(|impact| impact.file.to_string()).collect())
    }

    fn change(&mut self, ends: Ends) -> Result<ChangeSummary> {
        let outcome = self.analyzer.change_between(ends, Scope::without_tests(1))?;
        let users = outcome.users_elsewhere().map(|impact| DirectUser {
            file: impact.file.to_string(),
            line: impact.line,
            symbol: impact.symbol.as_ref().map(ToString::to_string),
        });
        Ok(ChangeSummary {
            level: level(outcome.verdict.level),
            reasons: outcome.verdict.reasons.clone(),
            problems: outcome.problems.iter().map(finding).collect(),
            users: users.collect(),
        })
    }

    fn write_blast_report(&mut self, records_root: &Path, task: &str, files: &[String]) -> Result<String> {
        let targets = self.targets(files);
        let written = self.reporter(records_root).write_task_report(task, &targets, &DiffQuery::default())?;
        Ok(written.files.into_iter().next().unwrap_or_default())
    }

    fn lessons(&mut self, records_root: &Path, files: &[String], words: &str, limit: usize) -> Vec<String> {
        let lessons = self.reporter(records_root).memory().relevant_lessons(files, words, limit);
        lessons.iter().map(Lesson::one_line).collect()
    }
}

impl Worktree for OtherWorktree {
    fn git(&self) -> &Git {
        &self.git
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        OtherWorktree::snapshot(self)
    }

    fn invalidate(&mut self) {
        OtherWorktree::invalidate(self);
    }
}
