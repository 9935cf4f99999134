//! The uses of a member that a diff took away.

use std::cell::LazyCell;

use nexus_syntax::Linking;
use nexus_syntax::model::{Expr, Model, Reference};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reshaped::Gone;
use super::{Search, Suspect, is_compiled, is_typed};
use crate::check::Lack;
use crate::members::Member;
use crate::members::faults::{Doubt, Fit};
use crate::testing::Role;
use crate::{FileId, Graph};

impl Search<'_> {
    pub(super) fn uses_of_the_gone(&self) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for (name, gone) in &self.reshaped.gone {
            self.add_uses_of(name, gone, &mut suspects);
        }
        for &(base, gone) in &self.reshaped.lost_bases {
            let mut inherited = Vec::new();
            self.members_of_types_named(base)
                .into_iter()
                .for_each(|name| self.add_uses_of(name, &[gone], &mut inherited));
            suspects.extend(inherited.into_iter().map(|suspect| Suspect { must_have_worked: true, ..suspect }));
        }
        suspects
    }

    /// With those that they inherit. Any namesake counts, since each use is then looked up.
    fn members_of_types_named<'n>(&'n self, name: &'n str) -> FxHashSet<&'n str> {
        let (mut pending, mut seen, mut members) = (vec![name], FxHashSet::from_iter([name]), FxHashSet::default());
        while let Some(name) = pending.pop() {
            for model in self.spelling(name).map(|file| &self.graph[file].facts().model) {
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

    fn add_uses_of(&self, name: &str, gone: &[Gone], suspects: &mut Vec<Suspect>) {
        let graph = self.graph;
        let is_extinct = LazyCell::new(|| self.is_extinct(name));
        let dependents = LazyCell::new(|| dependents(graph, gone.iter().filter_map(|it| graph.find(it.file))));
        let may_be_attached = LazyCell::new(|| self.may_be_attached(name));
        let mut handed_down = FxHashMap::default();
        for file in self.spelling(name) {
            let (user, model) = (&graph[file], &graph[file].facts().model);
            for reference in model.references_named(name) {
                let (searched, doubt) = match self.members.fit(file, reference) {
                    Fit::Absent { searched, doubt } => (searched, doubt),
                    Fit::Partial { searched } => (searched, Some(Doubt::Alternative)),
                    Fit::Unknown => (Vec::new(), Some(Doubt::Receiver)),
                    _ => continue,
                };
                let mut add = |gone: &Gone, is_certain| {
                    let (subject, lack) = (format!("{}.{name}", gone.owner), Lack::Member(gone.file.clone()));
                    suspects.push(Suspect { is_certain, ..self.suspect(file, reference, subject, lack) });
                };
                let Some((owner, lost)) = searched.iter().find_map(|&it| Some((it, self.loser(it, gone)?))) else {
                    let is_unknown = doubt == Some(Doubt::Receiver) && is_of_a_member(model, reference);
                    if is_unknown && *is_extinct && dependents.contains(&file) {
                        add(&gone[0], false);
                    }
                    continue;
                };
                // A value may be of a subtype: unseen by anyone without types, and else by a test that is not followed.
                let may_be_narrower = !is_compiled(user) && (!is_typed(user) || self.edited.contains(&user.path));
                let is_handed_down = || self.members.is_in_a_subtype(owner, name);
                // What overrode an outside member leaves that one behind.
                let is_inherited = lost.may_be_inherited && matches!(doubt, Some(Doubt::Interface | Doubt::Base));
                if is_inherited {
                    continue;
                }
                let may_be_of_a_subtype = may_be_narrower
                    && *handed_down.entry(owner).or_insert_with(is_handed_down)
                    && !self.members.has_an_exact_receiver(file, reference);
                if may_be_of_a_subtype || doubt == Some(Doubt::Alternative) {
                    // A member that only moved, as down to the subtypes, is likely still where its users need it.
                    if !self.reshaped.gained.contains(name) {
                        add(lost, false);
                    }
                    continue;
                }
                // Without types an assignment needs no member, but nothing may read what it writes.
                if !is_typed(user) && is_assigned(model, reference) {
                    add(lost, false);
                    continue;
                }
                let is_call = matches!(model[reference.expr], Expr::Call(..));
                let is_error = match user.language.map(|language| language.linking) {
                    // A new macro or outside trait may supply a method.
                    Some(Linking::Rust) => {
                        !is_call || !self.gains_a_macro && !self.reshaped.with_new_traits.contains(lost.owner)
                    }
                    _ if is_typed(user) => true,
                    Some(_) => !*may_be_attached,
                    // JavaScript reads a missing member as `undefined`, which code may be testing for.
                    None => is_call && !*may_be_attached,
                };
                add(lost, is_error && matches!(doubt, None | Some(Doubt::Interface)));
            }
        }
    }

    /// Whether no type of the repository or of the language has a member of this name.
    fn is_extinct(&self, name: &str) -> bool {
        !self.spelling(name).any(|file| {
            let model = &self.graph[file].facts().model;
            let is_declared = model.symbols().any(|id| model.is_member(id) && model.name(model[id].name) == name);
            is_declared || self.members.is_standard(file, name)
        })
    }

    /// Without types, any code can give a value a member. What a test assigns is a stand-in for one that is there.
    fn may_be_attached(&self, name: &str) -> bool {
        let attaches = |file: FileId| {
            let model = &self.graph[file].facts().model;
            let mut assignments = model.references_named(name).iter().filter(|it| is_assigned(model, it));
            assignments
                .any(|assignment| !matches!(self.members.fit(file, assignment), Fit::Sound | Fit::Partial { .. }))
        };
        let mut code = self.spelling(name).filter(|&file| self.graph[file].role == Role::Code);
        self.reshaped.gained.contains(name) || code.any(attaches)
    }

    /// Which of some lost members this type had.
    fn loser<'g>(&self, ty: Member, gone: &'g [Gone<'g>]) -> Option<&'g Gone<'g>> {
        let (file, model) = (&self.graph[ty.file], &self.graph[ty.file].facts().model);
        let mut namesakes = gone.iter().filter(|it| it.owner == model.name(model[model.nearest_named(ty.symbol)].name));
        // A compiled language may declare a member apart from its type.
        namesakes.clone().find(|it| *it.file == file.path).or_else(|| namesakes.next().filter(|_| is_compiled(file)))
    }
}

fn is_assigned(model: &Model, reference: &Reference) -> bool {
    matches!(model[reference.expr], Expr::Assigned(_))
}

/// Whether it has a receiver, as the call of a plain function has not.
fn is_of_a_member(model: &Model, reference: &Reference) -> bool {
    let named = if let Expr::Call(callee, _) = model[reference.expr] { callee } else { reference.expr };
    matches!(model[named], Expr::Member(..) | Expr::First(_) | Expr::Apply(..))
}

/// Some files, and all that import them at any depth.
fn dependents(graph: &Graph, files: impl Iterator<Item = FileId>) -> FxHashSet<FileId> {
    let mut pending: Vec<_> = files.collect();
    let mut reached: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(file) = pending.pop() {
        pending.extend(graph.importers(file).filter(|&importer| reached.insert(importer)));
    }
    reached
}
