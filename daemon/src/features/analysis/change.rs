//! Analyses a change, and caches the result until a file or git's state changes.

use std::sync::Arc;

use nexus_api::{DiffQuery, Problem};
use nexus_git::{End, Ends, Git, SnapshotFiles, renames};
use nexus_graph::blast::{Blind, Scope, Uncertainty};
use nexus_graph::diff::{Analysis, Diff};
use nexus_graph::{Files, Graph, Path, check};

use super::{Analyzer, Outcome, versions};
use crate::common::Result;
use crate::index::{Disk, WorkTree};

const REMEMBERED_ANALYSES: usize = 4;

impl Analyzer<'_> {
    pub fn change(&mut self, query: &DiffQuery, scope: Scope) -> Result<Arc<Outcome>> {
        let ends = self.tree.ends(query)?;
        self.change_between(ends, scope)
    }

    fn drop_outdated_results(&mut self) {
        if std::mem::replace(&mut self.memo.generation, self.tree.generation) != self.tree.generation {
            self.memo.outcomes.clear();
            self.memo.all_problems = None;
        }
    }

    pub(super) fn all_problems(&mut self) -> Arc<[check::Problem]> {
        self.drop_outdated_results();
        let may_exist = |path: &str| may_exist(&self.tree.disk, self.tree.git.as_ref().ok(), path);
        Arc::clone(
            self.memo.all_problems.get_or_insert_with(|| check::all_problems(&self.tree.graph, &may_exist).into()),
        )
    }

    pub fn change_between(&mut self, ends: Ends, scope: Scope) -> Result<Arc<Outcome>> {
        self.drop_outdated_results();
        if let Some((.., outcome)) = self.memo.outcomes.iter().find(|known| known.0 == ends && known.1 == scope) {
            return Ok(Arc::clone(outcome));
        }
        let outcome = Arc::new(self.analyse(&ends, scope)?);
        self.memo.outcomes.truncate(REMEMBERED_ANALYSES - 1);
        self.memo.outcomes.insert(0, (ends, scope, Arc::clone(&outcome)));
        Ok(outcome)
    }

    fn analyse(&mut self, ends: &Ends, scope: Scope) -> Result<Outcome> {
        let (WorkTree { git, disk, graph, cache, root, .. }, memo) = (&mut *self.tree, &mut *self.memo);
        let git = git.as_mut().map_err(|problem| Problem::clone(problem))?;
        let (work, from) = (git.snapshot(End::WorkingTree, disk)?, git.snapshot_at(ends.from)?);
        let to = if ends.to == End::WorkingTree { work.clone() } else { git.snapshot(ends.to, disk)? };
        let (git, disk) = (&*git, &*disk);
        let [before, after] = [&from, &to].map(|snapshot| SnapshotFiles(git, snapshot));
        let differences = |from, to| {
            git.differences(from, to)
                .map(|all| all.into_iter().filter(|difference| !disk.excludes(&difference.path)).collect::<Vec<_>>())
        };

        let mut loader = memo.versions.loader(git, root, cache);
        let to_later_side = loader.updates(differences(&work, &to)?);
        let changed = differences(&from, &to)?;
        let may_exist = |path: &str| may_exist(disk, Some(git), path);
        let analyse = |graph: &mut Graph, _: &[Path]| {
            let files = loader.diffs(graph, renames::pair(changed, before, after), to.is_on_disk);
            let mut analysis =
                Diff { files: &files, before: &before, after: &after, may_exist: &may_exist }.analyse(graph, scope);
            if scope.listed_tests > 0 {
                let paths: Vec<_> = files.iter().map(|file| file.path().clone()).collect();
                let sources: &dyn Files = if to.is_on_disk { &*root } else { &after };
                analysis.uncertainties.splice(0..0, memo.spellings.uncertainties(graph, &paths, sources));
            }
            (files, analysis)
        };
        let (files, analysis) = graph.suppose(to_later_side, &after, analyse);

        let Analysis { changes, mut radius, problems, possible, mut uncertainties, verdict, footprint } = analysis;
        let symbols = changes.iter().filter_map(|change| Some((&*change.file, change.symbol.as_deref()?)));
        self.order_by_words(&mut radius.tests, symbols);
        let gaps = ends.uncertainty.iter().cloned().chain(versions::unknown(&files));
        uncertainties.splice(0..0, gaps.map(|uncertainty| Uncertainty::general(Blind::Git, true, uncertainty)));
        Ok(Outcome {
            files: files.iter().map(|file| file.path().clone()).collect(),
            former_paths: files
                .iter()
                .filter_map(|file| Some((file.path().clone(), file.vacated()?.clone())))
                .collect(),
            base: Some(ends.base()),
            notes: ends.note.iter().map(|note| note.to_string()).collect(),
            changes,
            problems,
            possible,
            footprint,
            ..Outcome::new(radius, verdict, uncertainties, scope)
        })
    }
}

/// Whether an import of `path` could work even though the graph has no such file, as with generated code.
pub fn may_exist(disk: &Disk, git: Option<&Git>, path: &str) -> bool {
    // The `.js` is stripped because many projects ignore compiled files, while the import means the source.
    let stem = path.strip_suffix(".js").unwrap_or(path);
    let spellings = [stem.to_owned(), format!("{stem}.ts"), format!("{stem}/index.ts")];
    spellings.iter().any(|path| disk.why_hidden(path).is_some())
        || disk.ignores_file_with_stem(stem)
        || git.is_some_and(|git| git.is_sparse(stem))
}
