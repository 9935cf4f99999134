//! Finds the remaining uses of members that a diff removed.

use std::cell::LazyCell;

use nexus_syntax::Linking;
use nexus_syntax::model::{Expr, Model, Reference};
use rustc_hash::{FxHashMap, FxHashSet};

use super::api_changes::Removed;
use super::{Candidate, Search, is_compiled, is_type_checked};
use crate::check::Lack;
use crate::members::Member;
use crate::members::validity::{MayExistBecause, Validity};
use crate::testing::Role;
use crate::{FileId, Graph};

impl Search<'_> {
    pub(super) fn uses_of_removed_members(&self) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (name, removed) in &self.api_changes.removed {
            self.add_uses_of(name, removed, &mut candidates);
        }
        for &(base, removed) in &self.api_changes.lost_bases {
            let mut inherited = Vec::new();
            self.members_of_types_named(base)
                .into_iter()
                .for_each(|name| self.add_uses_of(name, &[removed], &mut inherited));
            candidates.extend(inherited.into_iter().map(|candidate| Candidate { must_have_worked: true, ..candidate }));
        }
        candidates
    }

    /// Returns the names of the own and inherited members of every type called `name`. Unrelated types of that name do
    /// no harm, since each use is resolved afterwards.
    fn members_of_types_named<'n>(&'n self, name: &'n str) -> FxHashSet<&'n str> {
        let (mut pending, mut seen, mut members) = (vec![name], FxHashSet::from_iter([name]), FxHashSet::default());
        while let Some(name) = pending.pop() {
            for model in self.files_mentioning(name).map(|file| &self.graph[file].facts().model) {
                for ty in
                    model.symbols().filter(|&id| model[id].kind.has_members() && model.name(model[id].name) == name)
                {
                    let own = model.children(Some(ty)).filter(|&id| model.is_member(id));
                    members.extend(own.map(|id| model.name(model[id].name)));
                    pending.extend(model.bases(ty).filter(|base| seen.insert(base)));
                }
            }
        }
        members
    }

    fn add_uses_of(&self, name: &str, removed: &[Removed], candidates: &mut Vec<Candidate>) {
        let graph = self.graph;
        let is_declared_nowhere = LazyCell::new(|| self.is_declared_nowhere(name));
        let dependents =
            LazyCell::new(|| dependents(graph, removed.iter().filter_map(|member| graph.find(member.file))));
        let may_be_added_at_run_time = LazyCell::new(|| self.may_be_added_at_run_time(name));
        let mut in_subtype_by_owner = FxHashMap::default();
        for file in self.files_mentioning(name) {
            let (user, model) = (&graph[file], &graph[file].facts().model);
            for reference in model.references_named(name) {
                let (searched, doubt) = match self.members.check_reference(file, reference) {
                    Validity::Absent { searched, doubt } => (searched, doubt),
                    Validity::PartlyAbsent { searched } => (searched, Some(MayExistBecause::Alternative)),
                    Validity::Unknown => (Vec::new(), Some(MayExistBecause::Receiver)),
                    _ => continue,
                };
                let mut add = |removed: &Removed, is_certain| {
                    let (subject, lack) = (format!("{}.{name}", removed.owner), Lack::Member(removed.file.clone()));
                    candidates.push(Candidate { is_certain, ..self.candidate(file, reference, subject, lack) });
                };
                let Some((owner, lost)) = searched.iter().find_map(|&ty| Some((ty, self.removed_from(ty, removed)?)))
                else {
                    let is_unknown = doubt == Some(MayExistBecause::Receiver) && is_of_a_member(model, reference);
                    if is_unknown && *is_declared_nowhere && dependents.contains(&file) {
                        add(&removed[0], false);
                    }
                    continue;
                };
                // The receiver may really be a subtype that has the member. Untyped code never says so, and edited
                // TypeScript may have a new type guard that we do not follow.
                let may_be_narrower =
                    !is_compiled(user) && (!is_type_checked(user) || self.edited.contains(&user.path));
                let is_in_subtype = || self.members.is_in_a_subtype(owner, name);
                // If the removed member overrode an external one, the use now refers to that one.
                let is_inherited =
                    lost.may_be_inherited && matches!(doubt, Some(MayExistBecause::Interface | MayExistBecause::Base));
                if is_inherited {
                    continue;
                }
                let may_be_of_a_subtype = may_be_narrower
                    && *in_subtype_by_owner.entry(owner).or_insert_with(is_in_subtype)
                    && !self.members.has_an_exact_receiver(file, reference);
                if may_be_of_a_subtype || doubt == Some(MayExistBecause::Alternative) {
                    // If the diff also added the name, the member probably just moved, for example to the subtypes.
                    if !self.api_changes.added.contains(name) {
                        add(lost, false);
                    }
                    continue;
                }
                // In untyped code an assignment to a missing member works, though perhaps nothing reads it any more.
                if !is_type_checked(user) && is_assigned(model, reference) {
                    add(lost, false);
                    continue;
                }
                let is_call = matches!(model[reference.expr], Expr::Call(..));
                let is_error = match user.language.map(|language| language.linking) {
                    // A new macro or trait implementation may supply a Rust method.
                    Some(Linking::Rust) => {
                        !is_call || !self.gains_a_macro && !self.api_changes.with_new_traits.contains(lost.owner)
                    }
                    _ if is_type_checked(user) => true,
                    Some(_) => !*may_be_added_at_run_time,
                    // JavaScript reads a missing member as `undefined`, which code may be testing for.
                    None => is_call && !*may_be_added_at_run_time,
                };
                add(lost, is_error && matches!(doubt, None | Some(MayExistBecause::Interface)));
            }
        }
    }

    /// Whether neither the repository nor the standard library has any member of this name left.
    fn is_declared_nowhere(&self, name: &str) -> bool {
        !self.files_mentioning(name).any(|file| {
            let model = &self.graph[file].facts().model;
            let is_declared = model.symbols().any(|id| model.is_member(id) && model.name(model[id].name) == name);
            is_declared || self.members.is_in_prelude(file, name)
        })
    }

    /// Whether untyped code may add the member at run time, as in `cart.total = ..`. Assignments in tests are mocks,
    /// and do not count.
    fn may_be_added_at_run_time(&self, name: &str) -> bool {
        let attaches = |file: FileId| {
            let model = &self.graph[file].facts().model;
            let mut assignments = model.references_named(name).iter().filter(|reference| is_assigned(model, reference));
            assignments.any(|assignment| {
                !matches!(
                    self.members.check_reference(file, assignment),
                    Validity::Valid | Validity::PartlyAbsent { .. }
                )
            })
        };
        let mut code = self.files_mentioning(name).filter(|&file| self.graph[file].role == Role::Code);
        self.api_changes.added.contains(name) || code.any(attaches)
    }

    /// Returns the entry of `removed` that belonged to the type `ty`, if any.
    fn removed_from<'g>(&self, ty: Member, removed: &'g [Removed<'g>]) -> Option<&'g Removed<'g>> {
        let (file, model) = (&self.graph[ty.file], &self.graph[ty.file].facts().model);
        let mut same_name =
            removed.iter().filter(|member| member.owner == model.name(model[model.nearest_named(ty.symbol)].name));
        // Go and Rust may declare a member in another file than its type.
        same_name
            .clone()
            .find(|member| *member.file == file.path)
            .or_else(|| same_name.next().filter(|_| is_compiled(file)))
    }
}

fn is_assigned(model: &Model, reference: &Reference) -> bool {
    matches!(model[reference.expr], Expr::Assigned(_))
}

/// Whether the reference has a receiver, unlike the call of a plain function.
fn is_of_a_member(model: &Model, reference: &Reference) -> bool {
    let named = if let Expr::Call(callee, _) = model[reference.expr] { callee } else { reference.expr };
    matches!(model[named], Expr::Member(..) | Expr::First(_) | Expr::Apply(..))
}

/// Returns `files` and every file that imports them, directly or indirectly.
fn dependents(graph: &Graph, files: impl Iterator<Item = FileId>) -> FxHashSet<FileId> {
    let mut pending: Vec<_> = files.collect();
    let mut reached: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(file) = pending.pop() {
        pending.extend(graph.importers(file).filter(|&importer| reached.insert(importer)));
    }
    reached
}
