//! Implements the `Repository` trait of `nexus-memory` for an indexed work tree.

use std::path::PathBuf;
use std::sync::Arc;

use nexus_api::{DiffQuery, Problem, TargetQuery};
use nexus_files::Root;
use nexus_git::RenameHistory;
use nexus_graph::{Graph, paths};
use nexus_memory::search::Index;
use nexus_memory::{Change, Head, Memory, Renames, Repository, ResolvedPath, SymbolChange, Wait};

use crate::common::Result;
use crate::features::analysis::{Analyzer, finding, level};
use crate::index::Located;

/// The state of one work tree's memory that is kept between questions.
#[derive(Default)]
pub struct MemoryState {
    records: nexus_memory::State,
    renames: RenameHistory,
}

impl MemoryState {
    pub fn open<'m>(&'m mut self, analyzer: Analyzer<'m>, records_root: PathBuf) -> Memory<'m> {
        Memory::new(IndexedRepository { analyzer, renames: &mut self.renames }, &mut self.records, records_root)
    }
}

struct IndexedRepository<'r> {
    analyzer: Analyzer<'r>,
    renames: &'r mut RenameHistory,
}

impl Repository for IndexedRepository<'_> {
    fn root(&self) -> &Root {
        &self.analyzer.tree.root
    }

    fn graph(&self) -> &Graph {
        &self.analyzer.tree.graph
    }

    fn generation(&self) -> u64 {
        self.analyzer.tree.generation
    }

    fn head(&self) -> Head {
        match self.analyzer.tree.head() {
            Some(head) => Head { branch: head.branch, commit: head.commit.map(|commit| commit.to_string()) },
            None => Head::default(),
        }
    }

    fn resolve(&self, input: &str) -> Result<ResolvedPath> {
        let tree = &*self.analyzer.tree;
        let (path, is_present) = match tree.locate(&tree.cwd, input)? {
            Located::File(id) => (tree.graph[id].path.to_string(), true),
            Located::Folder(path) | Located::Unindexed(path, _) => (path.to_string(), true),
            Located::Absent(meant) => {
                let in_a_folder = meant.iter().find(|path| tree.root.join(paths::parent(path)).is_dir());
                (in_a_folder.unwrap_or(&meant[0]).to_string(), false)
            }
        };
        Ok(ResolvedPath { path, is_present })
    }

    fn no_such_file(&self, input: &str, meant: &str) -> Problem {
        self.analyzer.tree.no_such_file(input, meant)
    }

    fn may_exist(&self, path: &str) -> bool {
        let tree = &*self.analyzer.tree;
        tree.disk.why_hidden(path).is_some()
            || tree.git.as_ref().is_ok_and(|git| git.is_sparse(path))
            || tree.root.join(path).symlink_metadata().is_ok()
    }

    fn renames(&self) -> Renames<'_> {
        let renames = &*self.renames;
        Renames { removals: &renames.removals, version: renames.version, is_reading: renames.is_reading() }
    }

    fn follow_renames(&mut self, missing: &[String], wait: Wait) {
        let wait = match wait {
            Wait::Brief => nexus_git::Wait::Brief,
            Wait::Full => nexus_git::Wait::Full,
        };
        let tree = &mut *self.analyzer.tree;
        if let Ok(git) = &mut tree.git {
            self.renames.follow(git, &tree.disk, tree.generation, missing, wait);
        }
    }

    fn change(&mut self) -> Result<Change> {
        let outcome = self.analyzer.change(&DiffQuery::default(), self.analyzer.default_scope()?)?;
        let symbols = outcome.changes.iter().zip(0..).map(|(change, cause)| SymbolChange {
            file: change.file.clone(),
            symbol: change.symbol.as_ref().map(ToString::to_string),
            kind: change.kind,
            moved_from: outcome.former_paths.get(&change.file).filter(|_| change.is_move()).cloned(),
            users: outcome.radius.reach.users_of(cause).len(),
        });
        Ok(Change {
            level: level(outcome.verdict.level),
            since: outcome.base.as_ref().map(|base| base.name.clone()).unwrap_or_default(),
            reasons: outcome.verdict.reasons.clone(),
            notes: outcome.notes.clone(),
            files: outcome.files.clone(),
            problems: outcome.problems.iter().map(finding).collect(),
            symbols: symbols.collect(),
        })
    }

    fn blast_summary(&mut self, targets: Vec<String>) -> Result<Option<String>> {
        let targets = TargetQuery { target: targets, ..TargetQuery::default() };
        let outcome = self.analyzer.outcome(&targets, &DiffQuery::default())?;
        if outcome.files.is_empty() {
            return Ok(None);
        }
        let (risk, reach) = (level(outcome.verdict.level).as_str(), &outcome.radius.reach);
        let callers = reach.impacts.iter().filter(|impact| impact.depth == 1).count();
        Ok(Some(format!("risk={risk} score={} callers={callers}", reach.tally().score)))
    }

    fn load_index(&self, key: &str) -> Option<Arc<Index>> {
        self.analyzer.tree.cache.get(self.root(), key)
    }

    fn save_index(&self, key: &str, index: Arc<Index>) {
        self.analyzer.tree.cache.put(self.root(), key, index);
    }
}
