//! Analyses a diff: what changed, who uses it, and what it broke.
//!
//! The old versions of the files are applied to the live graph temporarily. So the former users of a change, and the
//! problems that existed before it, are found in the real old code.

mod affected_uses;
mod breaks;
mod change;
mod compare;
mod edits;
mod hidden_names;
mod indirect;
mod loads;
mod manifest;
mod members;
mod overlap;
mod risk;
mod seeds;
mod subjects;
mod users;
mod view;

use std::sync::Arc;

use nexus_syntax::Outline;
use rustc_hash::{FxHashMap, FxHashSet};

pub use overlap::{Clash, Footprint, clashes};

pub use self::affected_uses::Followers;
pub(crate) use self::change::Cause;
pub use self::change::{Change, ChangeKind};
use self::seeds::{seeds, users_of_dropped_dependencies};
use self::view::FileView;
use crate::blast::{self, Loss, Part, Radius, Scope, Seed, Spread, Subject, Uncertainty, Verdict};
use crate::check::{ImportAudit, MayExist, Problem, manifests_naming, origins};
use crate::symbols::Symbols;
use crate::{Content, Files, Graph, Path, Update};

/// A changed file as it was before or after the diff.
#[derive(Clone)]
pub struct Version {
    pub path: Path,
    pub content: Content,
    pub outline: Option<Arc<Outline>>,
}

pub struct FileDiff {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Whether the content changed. It is false for a file that was only renamed.
    pub is_edited: bool,
}

impl FileDiff {
    pub fn path(&self) -> &Path {
        &self.after.as_ref().or(self.before.as_ref()).expect("a changed file has a side").path
    }

    /// Whether both versions parse, and differ in more than comments and formatting.
    fn has_code_changes(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| Some(side.as_ref()?.outline.as_ref()?.all_code));
        before.zip(after).is_some_and(|(before, after)| before != after)
    }

    /// Returns the old path of a file that was deleted or renamed.
    pub fn vacated(&self) -> Option<&Path> {
        self.before
            .as_ref()
            .map(|before| &before.path)
            .filter(|path| self.after.as_ref().is_none_or(|after| after.path != **path))
    }
}

/// A diff to analyse. The graph must be in its state after the diff.
pub struct Diff<'d> {
    /// The changed files, sorted by path.
    pub files: &'d [FileDiff],
    pub before: &'d dyn Files,
    pub after: &'d dyn Files,
    pub may_exist: MayExist<'d>,
}

pub struct Analysis {
    /// Everything that changed. The `cause` of an impact is an index into this list.
    pub changes: Vec<Change>,
    pub radius: Radius,
    pub problems: Vec<Problem>,
    /// Problems that are not certain, such as the use of a removed member's name on a receiver of unknown type.
    pub possible: Vec<Problem>,
    pub uncertainties: Vec<Uncertainty>,
    pub verdict: Verdict,
    pub footprint: Footprint,
}

/// The results that are gathered while the graph is in its state before the diff.
struct BeforeDiff {
    changes: Vec<Change>,
    radius: Radius,
    uncertainties: Vec<Uncertainty>,
    /// The old state of the imports of each file that the diff may have broken.
    audits: FxHashMap<Path, ImportAudit>,
    footprint: Footprint,
}

impl Diff<'_> {
    pub fn analyse(&self, graph: &mut Graph, scope: Scope) -> Analysis {
        let renamed =
            self.files.iter().filter_map(|file| Some((file.vacated()?, file.after.as_ref().map(|after| &after.path))));
        let vacated: FxHashMap<_, _> = renamed.collect();
        let now = |path: &Path| vacated.get(path).map_or(Some(path), |new| *new).cloned();
        let former: FxHashMap<_, _> = vacated.iter().filter_map(|(old, new)| Some(((*new)?, *old))).collect();

        let symbols = Symbols::new(graph);
        let path_before = |path: &Path| former.get(path).map_or(path, |old| old).clone();
        let view = |version: &Version| FileView::of(graph, &symbols, version, &path_before);
        let later: Vec<_> = self.files.iter().map(|file| file.after.as_ref().and_then(view)).collect();
        let candidates = breaks::candidates(graph, self);
        let (earlier, mut breaks) = graph.suppose(self.undo_updates(), self.before, |graph, redirected| {
            (
                self.analyse_old_graph(graph, &later, redirected, scope),
                breaks::keep_new_breaks(graph, candidates, &path_before),
            )
        });
        let BeforeDiff { mut changes, mut footprint, .. } = earlier;
        if scope.finds_new_uses {
            footprint.add_uses_of_members(graph, self.files, &path_before);
        }

        let mut problems = self.problems(graph, earlier.audits, &now);
        problems.extend(manifest::orphaned_imports(graph, &changes, self.after));
        // A path such as `Cart::add` is checked both as an import and as a member. Report its line only once.
        let reported: FxHashSet<_> = problems.iter().map(|problem| (problem.file.clone(), problem.line)).collect();
        breaks.certain.retain(|problem| !reported.contains(&(problem.file.clone(), problem.line)));
        problems.append(&mut breaks.certain);
        let reported: FxHashSet<_> =
            problems.iter().map(|problem| (problem.file.clone(), problem.subject().to_owned())).collect();
        let broken_local_uses = changes.iter().filter_map(|change| indirect::problem_of(change, self.after));
        problems.extend(
            broken_local_uses
                .filter(|problem| !reported.contains(&(problem.file.clone(), problem.subject().to_owned()))),
        );
        problems.sort();
        problems.dedup();
        let mut former_radius = earlier.radius;
        if let Some(broken) = self.broken_users(graph, &changes, &problems, &former_radius, scope) {
            former_radius.merge(broken, |path| Some(path.clone()), usize::MAX);
        }

        let seeds = seeds(graph, &changes, false);
        // Any edit of code can fail the tests that load its file, even if no other file uses the edited part.
        let edited =
            self.files.iter().filter(|file| file.has_code_changes()).filter_map(|file| graph.find(file.path()));
        let insides: Vec<_> = edited.map(|file| Seed { file, part: Part::Insides, cause: 0 }).collect();
        let listing = if former_radius.test_count > 0 { scope.uncapped() } else { scope };
        let mut radius = Radius::of(graph, &[&seeds[..], &insides].concat(), listing);
        radius.merge(former_radius, now, scope.listed_tests);
        if scope.depth > 0 {
            affected_uses::find(graph, self.files, &radius.reach, &problems, &mut changes);
        }

        let changed = subjects::subjects(graph, &changes, &radius.reach);
        let mut uncertainties = blast::uncertainties(graph, &changed, &radius.reach, scope.depth);
        uncertainties.extend(earlier.uncertainties);
        uncertainties.sort_by_key(|uncertainty| !uncertainty.decisive);
        let has_code_changes = !insides.is_empty();
        let evidence = risk::Evidence {
            graph,
            seeds: &seeds,
            radius: &radius,
            problems: &problems,
            possible: &breaks.possible,
            is_empty: self.files.is_empty(),
            has_code_changes,
            scope,
        };
        let verdict = evidence.judge(&mut changes);
        Analysis { changes, radius, problems, possible: breaks.possible, uncertainties, verdict, footprint }
    }

    /// Returns the updates that take the graph back to its state before the diff.
    fn undo_updates(&self) -> Vec<Update> {
        let mut updates = FxHashMap::default();
        updates.extend(self.files.iter().filter_map(|file| Some((file.after.as_ref()?.path.clone(), None))));
        let before = self.files.iter().filter_map(|file| file.before.as_ref());
        updates.extend(before.map(|version| (version.path.clone(), Some(version.content.clone()))));
        updates.into_iter().collect()
    }

    fn analyse_old_graph(
        &self,
        graph: &Graph,
        later: &[Option<FileView>],
        redirected: &[Path],
        scope: Scope,
    ) -> BeforeDiff {
        let symbols = Symbols::new(graph);
        let (mut changes, mut footprint) = (Vec::new(), Footprint::default());
        for (file, later) in self.files.iter().zip(later) {
            let earlier = file.before.as_ref().and_then(|version| FileView::of(graph, &symbols, version, &Path::clone));
            let start = changes.len();
            match manifest::changes(file, self.before, self.after) {
                Some(found) => changes.extend(found),
                None => compare::file(file, earlier.as_ref(), later.as_ref(), &mut changes),
            }
            let own = changes.split_off(start);
            changes.extend(own.into_iter().filter(|change| is_reportable(graph, file, change)));
            let is_read = || graph.find(file.path()).is_some_and(|id| !users::raw_text_importers(graph, id).is_empty());
            if changes.len() == start && is_read() {
                changes.push(Change::new(file.path(), None, ChangeKind::Module, Cause::Text));
            }
            footprint.add(file, &changes[start..], earlier.as_ref(), later.as_ref());
        }
        if scope.depth > 0 {
            affected_uses::find_calls_of_old_overloads(graph, self.files, &mut changes);
        }
        let vacated = || self.files.iter().filter_map(FileDiff::vacated);
        let manifests = vacated().flat_map(|path| manifests_naming(graph, path));
        let closed = self.files.iter().filter_map(|file| hidden_names::stops_generating_names(graph, file));
        let dependents = manifests
            .chain(users_of_dropped_dependencies(graph, &changes))
            .chain(closed.flat_map(|id| graph.importers(id)));
        let seeds = seeds(graph, &self.with_old_paths(&changes), true);

        let mut naming = Spread::new(graph, &seeds, false);
        naming.advance();
        let own = self.files.iter().flat_map(|file| [&file.before, &file.after]).flatten().map(|version| &version.path);
        let candidates = naming
            .files_importing_changed_names()
            .chain(dependents)
            .map(|id| &graph[id].path)
            .chain(redirected)
            .chain(own);
        let mut audits = FxHashMap::default();
        for path in candidates {
            audits.entry(path.clone()).or_insert_with(|| {
                let audit = |id| ImportAudit::of(graph, id, &origins(graph, &symbols, id), self.may_exist);
                graph.find(path).map(audit).unwrap_or_default()
            });
        }

        let radius = Radius::of(graph, &seeds, scope.uncapped());
        let gone = vacated().filter_map(|path| Some(Subject { loss: Some(Loss::Path), ..graph.find(path)?.into() }));
        let mut uncertainties = blast::uncertainties(graph, &gone.collect::<Vec<_>>(), &radius.reach, scope.depth);
        uncertainties.retain(|uncertainty| uncertainty.decisive && uncertainty.kind != blast::Blind::BrokenConfig);
        BeforeDiff { changes, radius, uncertainties, audits, footprint }
    }

    /// Returns the changes with their files' old paths, which is how the old graph knows a renamed file.
    fn with_old_paths(&self, changes: &[Change]) -> Vec<Change> {
        let old_paths: FxHashMap<_, _> =
            self.files.iter().filter_map(|file| Some((file.path(), &file.before.as_ref()?.path))).collect();
        let with_old_path = |change: &Change| Change {
            file: (*old_paths.get(&change.file).unwrap_or(&&change.file)).clone(),
            ..change.clone()
        };
        changes.iter().map(with_old_path).collect()
    }

    /// Finds the files that broke without being users of any changed name, for example because an alias was removed.
    /// They count as affected too.
    fn broken_users(
        &self,
        graph: &mut Graph,
        changes: &[Change],
        problems: &[Problem],
        found: &Radius,
        scope: Scope,
    ) -> Option<Radius> {
        if problems.is_empty() || scope.depth == 0 {
            return None;
        }
        let users = found.reach.users.iter().map(|(_, user, _)| user).chain(&found.reach.barrels);
        let mut known: FxHashSet<_> = users.chain(self.files.iter().map(FileDiff::path)).collect();
        let broken: Vec<_> = problems.iter().filter(|problem| known.insert(&problem.file)).collect();
        (!broken.is_empty()).then(|| {
            graph.suppose(self.undo_updates(), self.before, |graph, _| {
                let seeds = users::of_problems(graph, &self.with_old_paths(changes), &broken);
                Radius::of(graph, &seeds, scope.uncapped())
            })
        })
    }

    fn problems(
        &self,
        graph: &Graph,
        mut earlier: FxHashMap<Path, ImportAudit>,
        now: &dyn Fn(&Path) -> Option<Path>,
    ) -> Vec<Problem> {
        for old in self.files.iter().filter_map(FileDiff::vacated) {
            let moved = earlier.remove(old).zip(now(old));
            earlier.extend(moved.map(|(audit, new)| (new, audit)));
        }
        let symbols = Symbols::new(graph);
        let hidden_names = hidden_names::hidden_names(graph, self.files, self.after);
        let mut problems = Vec::new();
        for (id, before) in earlier.iter().filter_map(|(path, audit)| Some((graph.find(path)?, audit))) {
            problems.extend(
                ImportAudit::of(graph, id, &origins(graph, &symbols, id), self.may_exist)
                    .problems_since(before, &hidden_names),
            );
        }
        problems
    }
}

/// Whether a change is worth reporting. In Python and Rust every import can be imported in turn, but a change to such
/// an accidental export only counts if some file did import it.
fn is_reportable(graph: &Graph, file: &FileDiff, change: &Change) -> bool {
    if change.exported || !matches!(change.origin, Cause::Export | Cause::FormerExport(_)) {
        return true;
    }
    let earlier = file.before.as_ref().and_then(|version| graph.find(&version.path));
    earlier.zip(change.symbol.as_deref()).is_some_and(|(id, name)| graph.is_imported_by_name(id, name))
}
