//! Turns two versions of some files into changes, their users, and what they broke.
//!
//! The old version is examined by supposing it in the live graph, so former users and earlier
//! faults are the ones that the old code really had.

mod compare;
mod heirs;
mod indirect;
mod loads;
mod manifest;
mod moves;
mod obliged;
mod overlap;
mod risk;
mod subjects;
mod users;
mod view;

use std::sync::Arc;

use nexus_syntax::{Name, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

pub use overlap::{Clash, Footprint, clashes};

use self::view::View;
use crate::blast::{self, Loss, Part, Radius, Scope, Seed, Spread, Subject, Uncertainty, Verdict};
use crate::check::{Audit, MayExist, Problem, manifests_naming, origins};
use crate::symbols::Symbols;
use crate::testing::Role;
use crate::{Content, FileId, Files, Graph, Path, Update, languages, paths};

/// One side of a changed file.
#[derive(Clone)]
pub struct Version {
    pub path: Path,
    pub content: Content,
    pub outline: Option<Arc<Outline>>,
}

pub struct FileDiff {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// False for a file that was only renamed.
    pub is_edited: bool,
}

impl FileDiff {
    pub fn path(&self) -> &Path {
        &self.after.as_ref().or(self.before.as_ref()).expect("a changed file has a side").path
    }

    /// Whether both sides parse, and differ in more than comments and formatting.
    fn has_other_code(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| Some(side.as_ref()?.outline.as_ref()?.all_code));
        before.zip(after).is_some_and(|(before, after)| before != after)
    }

    /// The path that is no longer there, for a file that was deleted or renamed.
    pub fn vacated(&self) -> Option<&Path> {
        self.before
            .as_ref()
            .map(|before| &before.path)
            .filter(|path| self.after.as_ref().is_none_or(|it| it.path != **path))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Removed,
    Signature,
    Module,
    Body,
    Added,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub file: Path,
    /// `None` for the file as a whole.
    pub symbol: Option<Name>,
    pub kind: ChangeKind,
    pub line: Option<u32>,
    pub exported: bool,
    /// A signature that every former user still fits.
    pub compatible: bool,
    /// Whether no test reaches it; `None` where that question makes no sense.
    pub untested: Option<bool>,
    /// A declaration that has gone from its file, though this still uses it.
    pub(crate) lacks: Option<Name>,
    /// The users that must follow it, edited or not.
    pub obliged: Vec<(Path, Role)>,
    /// Equal when two branches made the same change.
    pub(crate) result: u64,
    pub(crate) origin: Cause,
}

impl Change {
    /// Whether this is the change that records a file's move to a new path.
    pub fn is_move(&self) -> bool {
        self.origin == Cause::FormerFile && self.kind == ChangeKind::Module
    }
}

/// Where to look for the users of a change.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Nothing outside the file can notice.
    Nowhere,
    File,
    Declaration(u32),
    Export,
    /// Who can see a Rust `use`. Users that no longer can have broken imports, and the rest still fit.
    Visibility,
    /// A Rust `mod` statement, by its import, that became public or private.
    Submodule(u32),
    /// Only the text changed, which some file imports.
    Text,
    Dependency,
    /// A manifest changed in ways that only its importers can notice.
    Importers,
    FormerFile,
    FormerExport(Name),
}

/// The two sides of a diff. The graph must be at the later one.
pub struct Diff<'d> {
    /// By path.
    pub files: &'d [FileDiff],
    pub before: &'d dyn Files,
    pub after: &'d dyn Files,
    pub may_exist: MayExist<'d>,
}

pub struct Analysis {
    /// The `cause` of an impact is a position in this list.
    pub changes: Vec<Change>,
    pub radius: Radius,
    pub problems: Vec<Problem>,
    pub uncertainties: Vec<Uncertainty>,
    pub verdict: Verdict,
    pub footprint: Footprint,
}

/// What is learnt while the graph is at the earlier side.
struct Earlier {
    changes: Vec<Change>,
    radius: Radius,
    uncertainties: Vec<Uncertainty>,
    /// The files that the diff may have broken, as they stood then.
    audits: FxHashMap<Path, Audit>,
    footprint: Footprint,
}

impl Diff<'_> {
    pub fn analyse(&self, graph: &mut Graph, scope: Scope) -> Analysis {
        let renamed =
            self.files.iter().filter_map(|file| Some((file.vacated()?, file.after.as_ref().map(|it| &it.path))));
        let vacated: FxHashMap<_, _> = renamed.collect();
        let now = |path: &Path| vacated.get(path).map_or(Some(path), |new| *new).cloned();
        let former: FxHashMap<_, _> = vacated.iter().filter_map(|(old, new)| Some(((*new)?, *old))).collect();

        let symbols = Symbols::new(graph);
        let view = |version: &Version| {
            View::of(graph, &symbols, version, &|path| former.get(path).map_or(path, |old| old).clone())
        };
        let later: Vec<_> = self.files.iter().map(|file| file.after.as_ref().and_then(view)).collect();
        let earlier = graph
            .suppose(self.undoing(), self.before, |graph, redirected| self.look_back(graph, &later, redirected, scope));
        let Earlier { mut changes, footprint, .. } = earlier;

        let mut problems = self.problems(graph, earlier.audits, &now);
        problems.extend(manifest::orphaned_imports(graph, &changes, self.after));
        problems.sort();
        problems.dedup();
        let mut former_radius = earlier.radius;
        if let Some(broken) = self.broken_users(graph, &changes, &problems, &former_radius, scope) {
            former_radius.absorb(broken, |path| Some(path.clone()), usize::MAX);
        }

        let seeds = seeds(graph, &changes, false);
        // Whatever differs in a file can fail the tests that load it, even if it makes no change that has users.
        let edited = self.files.iter().filter(|file| file.has_other_code()).filter_map(|file| graph.find(file.path()));
        let insides: Vec<_> = edited.map(|file| Seed { file, part: Part::Insides, cause: 0 }).collect();
        let listing = if former_radius.test_count > 0 { scope.uncapped() } else { scope };
        let mut radius = Radius::of(graph, &[&seeds[..], &insides].concat(), listing);
        radius.absorb(former_radius, now, scope.listed_tests);
        obliged::find(graph, self, &radius.reach, &mut changes);

        let changed = subjects::subjects(graph, &changes, &radius.reach);
        let mut uncertainties = blast::uncertainties(graph, &changed, &radius.reach, scope.depth);
        uncertainties.extend(earlier.uncertainties);
        uncertainties.sort_by_key(|uncertainty| !uncertainty.decisive);
        let touched = self.files.iter().map(FileDiff::path).collect();
        let has_other_code = !insides.is_empty();
        let evidence = risk::Evidence {
            graph,
            seeds: &seeds,
            radius: &radius,
            problems: &problems,
            touched,
            has_other_code,
            scope,
        };
        let verdict = evidence.judge(&mut changes);
        Analysis { changes, radius, problems, uncertainties, verdict, footprint }
    }

    fn undoing(&self) -> Vec<Update> {
        let mut updates = FxHashMap::default();
        updates.extend(self.files.iter().filter_map(|file| Some((file.after.as_ref()?.path.clone(), None))));
        let before = self.files.iter().filter_map(|file| file.before.as_ref());
        updates.extend(before.map(|version| (version.path.clone(), Some(version.content.clone()))));
        updates.into_iter().collect()
    }

    fn look_back(&self, graph: &Graph, later: &[Option<View>], redirected: &[Path], scope: Scope) -> Earlier {
        let symbols = Symbols::new(graph);
        let (mut changes, mut footprint) = (Vec::new(), Footprint::default());
        for (file, later) in self.files.iter().zip(later) {
            let earlier = file.before.as_ref().and_then(|version| View::of(graph, &symbols, version, &Path::clone));
            let start = changes.len();
            match manifest::changes(file, self.before, self.after) {
                Some(found) => changes.extend(found),
                None => compare::file(file, earlier.as_ref(), later.as_ref(), &mut changes),
            }
            let own = changes.split_off(start);
            changes.extend(own.into_iter().filter(|change| is_noticed(graph, file, change)));
            let is_read = || graph.find(file.path()).is_some_and(|id| !users::readers(graph, id).is_empty());
            if changes.len() == start && is_read() {
                changes.push(Change::new(file.path(), None, ChangeKind::Module, Cause::Text));
            }
            footprint.add(file, &changes[start..], earlier.as_ref(), later.as_ref());
        }
        let vacated = || self.files.iter().filter_map(FileDiff::vacated);
        let manifests = vacated().flat_map(|path| manifests_naming(graph, path));
        let closed = self.files.iter().filter_map(|file| moves::stops_making_names(graph, file));
        let reliant = manifests
            .chain(users_of_dropped_dependencies(graph, &changes))
            .chain(closed.flat_map(|id| graph.importers(id)));
        let seeds = seeds(graph, &self.as_they_were(&changes), true);

        let mut naming = Spread::new(graph, &seeds, false);
        naming.advance();
        let own = self.files.iter().flat_map(|file| [&file.before, &file.after]).flatten().map(|version| &version.path);
        let suspects = naming.naming_files().chain(reliant).map(|id| &graph[id].path).chain(redirected).chain(own);
        let mut audits = FxHashMap::default();
        for path in suspects {
            audits.entry(path.clone()).or_insert_with(|| {
                let audit = |id| Audit::of(graph, id, &origins(graph, &symbols, id), self.may_exist);
                graph.find(path).map(audit).unwrap_or_default()
            });
        }

        let radius = Radius::of(graph, &seeds, scope.uncapped());
        let gone = vacated().filter_map(|path| Some(Subject { loss: Some(Loss::Path), ..graph.find(path)?.into() }));
        let mut uncertainties = blast::uncertainties(graph, &gone.collect::<Vec<_>>(), &radius.reach, scope.depth);
        uncertainties.retain(|uncertainty| uncertainty.decisive && uncertainty.kind != blast::Blind::BrokenConfig);
        Earlier { changes, radius, uncertainties, audits, footprint }
    }

    /// A renamed file's former users knew it by its old path.
    fn as_they_were(&self, changes: &[Change]) -> Vec<Change> {
        let old_paths: FxHashMap<_, _> =
            self.files.iter().filter_map(|it| Some((it.path(), &it.before.as_ref()?.path))).collect();
        let as_it_was = |change: &Change| Change {
            file: (*old_paths.get(&change.file).unwrap_or(&&change.file)).clone(),
            ..change.clone()
        };
        changes.iter().map(as_it_was).collect()
    }

    /// A file whose import broke is a user, even if only the way to what it imports has changed.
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
        let broken: Vec<_> =
            problems.iter().filter(|it| known.insert(&it.file)).map(|it| (&it.file, it.line)).collect();
        (!broken.is_empty()).then(|| {
            graph.suppose(self.undoing(), self.before, |graph, _| {
                let seeds = users::of_broken_imports(graph, &self.as_they_were(changes), &broken);
                Radius::of(graph, &seeds, scope.uncapped())
            })
        })
    }

    fn problems(
        &self,
        graph: &Graph,
        mut earlier: FxHashMap<Path, Audit>,
        now: &dyn Fn(&Path) -> Option<Path>,
    ) -> Vec<Problem> {
        for old in self.files.iter().filter_map(FileDiff::vacated) {
            let moved = earlier.remove(old).zip(now(old));
            earlier.extend(moved.map(|(audit, new)| (new, audit)));
        }
        let symbols = Symbols::new(graph);
        let out_of_sight = moves::out_of_sight(graph, self.files, self.after);
        let mut problems = Vec::new();
        for (id, before) in earlier.iter().filter_map(|(path, audit)| Some((graph.find(path)?, audit))) {
            problems.extend(
                Audit::of(graph, id, &origins(graph, &symbols, id), self.may_exist)
                    .problems_since(before, &out_of_sight),
            );
        }
        problems
    }
}

/// An import that could be taken from its file is only a change where the earlier graph has a file that does so.
fn is_noticed(graph: &Graph, file: &FileDiff, change: &Change) -> bool {
    if change.exported || !matches!(change.origin, Cause::Export | Cause::FormerExport(_)) {
        return true;
    }
    let earlier = file.before.as_ref().and_then(|version| graph.find(&version.path));
    earlier.zip(change.symbol.as_deref()).is_some_and(|(id, name)| graph.is_taken(id, name))
}

fn users_of_dropped_dependencies(graph: &Graph, changes: &[Change]) -> Vec<FileId> {
    let dropped = changes.iter().filter(|it| it.origin == Cause::Dependency && it.kind == ChangeKind::Removed);
    let dropped = dropped.filter(|it| paths::name(&it.file) == "package.json");
    let seeds = seeds(graph, &dropped.cloned().collect::<Vec<_>>(), false).into_iter();
    seeds.flat_map(|seed| if let Part::Governs(users) = seed.part { users } else { Vec::new() }).collect()
}

/// The seeds of the changes whose users are in the earlier graph, or of the others.
fn seeds(graph: &Graph, changes: &[Change], earlier: bool) -> Vec<Seed> {
    let mut seeds = Vec::new();
    let mut dependencies = FxHashMap::<_, Vec<_>>::default();
    for (change, cause) in changes.iter().zip(0..) {
        let is_former = matches!(change.origin, Cause::FormerFile | Cause::FormerExport(_));
        let Some(file) = graph.find(&change.file).filter(|_| is_former == earlier) else { continue };
        let part = match (&change.origin, &change.symbol) {
            (Cause::File | Cause::FormerFile, _) => {
                seeds.extend(Seed::whole_file(graph, file, cause));
                continue;
            }
            (Cause::Dependency, Some(name)) => {
                dependencies.entry(file).or_default().push((name.as_str(), cause));
                continue;
            }
            (Cause::Declaration(index), _) => Part::Declaration(*index),
            (Cause::Export | Cause::Visibility, Some(name)) | (Cause::FormerExport(name), _) => {
                Part::Export(name.clone())
            }
            (Cause::Submodule(import), _) => Part::Governs(users::outsiders(graph, file, *import)),
            (Cause::Text, _) => Part::Governs(users::readers(graph, file)),
            (Cause::Importers, _) => Part::Everything,
            _ => continue,
        };
        seeds.push(Seed { file, part, cause });
    }
    for file in graph.in_order(dependencies.keys().copied()) {
        let (names, causes): (Vec<_>, Vec<_>) = dependencies[&file].iter().copied().unzip();
        let manifest = &graph[file].path;
        let users = match paths::name(manifest) {
            "package.json" => blast::dependency_users(graph, manifest, &names).into_iter().map(Some).collect(),
            _ => languages::importers_of_dependencies(graph, manifest, &names),
        };
        for (users, cause) in users.into_iter().zip(causes) {
            // One that no import leads to may be used under another name, or by another dependency.
            let may_be_used = match changes[cause as usize].kind {
                ChangeKind::Added => false,
                ChangeKind::Removed => paths::name(manifest) != "go.mod",
                _ => true,
            };
            match users {
                Some(users) => seeds.push(Seed { file, part: Part::Governs(users), cause }),
                None if may_be_used => seeds.extend(Seed::whole_file(graph, file, cause)),
                None => {}
            }
        }
    }
    seeds
}
