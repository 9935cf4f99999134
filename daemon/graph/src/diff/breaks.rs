//! Finds the uses of a member that a diff took away, and the calls that no longer fit their function.
//!
//! The later graph gives the suspects. The earlier one then says which of them were no better before.

use std::cell::LazyCell;

use nexus_syntax::model::{Expr, Model, NameKey, Reference, SymbolKind};
use nexus_syntax::{Dialect, Item, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::FileDiff;
use super::reshaped::{Gone, Reshaped};
use crate::check::{Lack, Problem};
use crate::members::faults::Fit;
use crate::members::{Member, Members};
use crate::testing::Role;
use crate::{File, FileId, Graph, Path};

/// A reference that is at fault in the later graph.
pub(super) struct Suspect {
    problem: Problem,
    is_certain: bool,
    /// As it is spelled, which for a call need not be the name of the function.
    name: Name,
    /// How a call gives its arguments, where they are the fault.
    form: Option<Form>,
    /// A test may make a mistake on purpose, so there only what used to work counts.
    must_have_worked: bool,
}

/// The keyword of each argument that has one.
type Form = Vec<Option<Name>>;

#[derive(Default)]
pub(super) struct Breaks {
    pub certain: Vec<Problem>,
    pub possible: Vec<Problem>,
}

struct Search<'s> {
    graph: &'s Graph,
    members: Members<'s>,
    reshaped: Reshaped<'s>,
    edited: FxHashSet<&'s Path>,
    gains_a_macro: bool,
}

/// The graph must be at the later side.
pub(super) fn suspects(graph: &Graph, files: &[FileDiff]) -> Vec<Suspect> {
    let edited = files.iter().map(FileDiff::path).collect();
    let gains_a_macro = super::moves::gains_a_macro(graph, files);
    let search = Search { graph, members: Members::new(graph), reshaped: Reshaped::by(files), edited, gains_a_macro };
    let mut suspects = search.misfits();
    for (name, gone) in &search.reshaped.gone {
        search.add_uses_of(name, gone, &mut suspects);
    }
    let is_meant = |it: &Problem| graph.find(&it.file).is_some_and(|id| graph[id].facts().extras().suppresses(it.line));
    suspects.retain(|suspect| !is_meant(&suspect.problem));
    suspects
}

/// The graph must be at the earlier side. `former` gives the path that a file had there.
pub(super) fn convict(graph: &Graph, suspects: Vec<Suspect>, former: &dyn Fn(&Path) -> Path) -> Breaks {
    let (members, mut known, mut breaks) = (Members::new(graph), FxHashMap::default(), Breaks::default());
    for Suspect { problem, is_certain, name, form, must_have_worked } in suspects {
        let history = |(path, name, form): &(Path, Name, Option<Form>)| {
            let Some(file) = graph.find(&former(path)) else { return (false, false) };
            let model = &graph[file].facts().model;
            let alike = references_named(model, name).iter().filter(|it| form.is_none() || form_of(model, it) == *form);
            let fits: Vec<_> = alike.map(|reference| members.fit(file, reference)).collect();
            let is_at_fault = |fit: &Fit| form.is_some() && matches!(fit, Fit::Misfit { .. });
            let is_found = |fit: &Fit| !matches!(fit, Fit::Absent { .. });
            (fits.iter().any(is_found), fits.iter().any(is_at_fault))
        };
        let (worked, failed) = *known.entry((problem.file.clone(), name, form)).or_insert_with_key(history);
        if !failed && (worked || !must_have_worked) {
            if is_certain { &mut breaks.certain } else { &mut breaks.possible }.push(problem);
        }
    }
    breaks.possible.sort();
    breaks.possible.dedup();
    breaks
}

impl Search<'_> {
    fn spelling<'n>(&'n self, name: &'n str) -> impl Iterator<Item = FileId> {
        let key = NameKey::new(name);
        self.graph.files().filter(move |&file| self.graph[file].facts().model.find_name(key).is_some())
    }

    fn suspect(&self, file: FileId, reference: &Reference, subject: String, lack: Lack) -> Suspect {
        let (file, model) = (&self.graph[file], &self.graph[file].facts().model);
        let form = form_of(model, reference).filter(|_| matches!(lack, Lack::Arguments(..)));
        Suspect {
            problem: Problem {
                file: file.path.clone(),
                line: reference.line,
                specifier: subject.into(),
                lack,
                is_stated: false,
            },
            is_certain: true,
            name: model.name(reference.name).into(),
            form,
            must_have_worked: file.role != Role::Code,
        }
    }

    fn add_uses_of(&self, name: &str, gone: &[Gone], suspects: &mut Vec<Suspect>) {
        let graph = self.graph;
        let has_it = |file: FileId| {
            let model = &graph[file].facts().model;
            let is_declared = model.symbols().any(|id| model.is_member(id) && model.name(model[id].name) == name);
            is_declared || self.members.is_standard(file, name)
        };
        let is_extinct = LazyCell::new(|| !self.spelling(name).any(has_it));
        let dependents = LazyCell::new(|| dependents(graph, gone.iter().filter_map(|it| graph.find(it.file))));
        // Without types, any code can give a value a member.
        let attaches = |file: FileId| {
            let model = &graph[file].facts().model;
            let mut assignments = references_named(model, name).iter().filter(|it| is_assigned(model, it));
            assignments.any(|assignment| !matches!(self.members.fit(file, assignment), Fit::Sound))
        };
        let may_be_attached =
            LazyCell::new(|| self.reshaped.gained.contains(name) || self.spelling(name).any(attaches));
        let mut handed_down = FxHashMap::default();
        for file in self.spelling(name) {
            let (user, model) = (&graph[file], &graph[file].facts().model);
            for reference in references_named(model, name) {
                let (gone, is_certain) = match self.members.fit(file, reference) {
                    Fit::Absent { searched, is_certain } => {
                        let Some((owner, gone)) = searched.iter().find_map(|&it| Some((it, self.loser(it, gone)?)))
                        else {
                            continue;
                        };
                        // A value may be of a subtype: unseen by anyone without types, and else by a test that is not followed.
                        let may_be_narrower =
                            !is_compiled(user) && (!is_typed(user) || self.edited.contains(&user.path));
                        let is_handed_down = || self.members.is_in_a_subtype(owner, name);
                        if may_be_narrower && *handed_down.entry(owner).or_insert_with(is_handed_down) {
                            continue;
                        }
                        // What a standard type has is taken to come from there, and an assignment needs no member.
                        let is_standard = !is_certain && self.members.is_standard(file, name);
                        if is_standard || !is_typed(user) && is_assigned(model, reference) {
                            continue;
                        }
                        let is_call = matches!(model[reference.expr], Expr::Call(..));
                        let is_error = match user.language.map(|language| language.linking) {
                            // A new macro or outside trait may supply a method.
                            Some(Linking::Rust) => {
                                !is_call || !self.gains_a_macro && !self.reshaped.with_new_traits.contains(gone.owner)
                            }
                            _ if is_typed(user) => true,
                            Some(_) => !*may_be_attached,
                            // JavaScript reads a missing member as `undefined`, which code may be testing for.
                            None => is_call && !*may_be_attached,
                        };
                        (gone, is_certain && is_error)
                    }
                    Fit::Unknown if is_of_a_member(model, reference) && *is_extinct && dependents.contains(&file) => {
                        (&gone[0], false)
                    }
                    _ => continue,
                };
                let subject = format!("{}.{name}", gone.owner);
                suspects.push(Suspect {
                    is_certain,
                    ..self.suspect(file, reference, subject, Lack::Member(gone.file.clone()))
                });
            }
        }
    }

    /// Which of some lost members this type had.
    fn loser<'g>(&self, ty: Member, gone: &'g [Gone<'g>]) -> Option<&'g Gone<'g>> {
        let (file, model) = (&self.graph[ty.file], &self.graph[ty.file].facts().model);
        let mut namesakes = gone.iter().filter(|it| it.owner == model.name(model[ty.symbol].name));
        // A compiled language may declare a member apart from its type.
        namesakes.clone().find(|it| *it.file == file.path).or_else(|| namesakes.next().filter(|_| is_compiled(file)))
    }

    fn misfits(&self) -> Vec<Suspect> {
        let graph = self.graph;
        let homes = self.reshaped.renameable.iter().filter_map(|path| graph.find(path));
        let near = graph.in_order(homes.flat_map(|home| graph.importers(home).chain([home])));
        let mut names: FxHashSet<_> = self.reshaped.callables.keys().copied().collect();
        for facts in near.iter().map(|&file| graph[file].facts()) {
            let model = &facts.model;
            // A subclass has the constructor of its base, and an import may give a function another name.
            let heirs = model
                .symbols()
                .filter(|&id| model[id].kind == SymbolKind::Class && !model[model[id].supertypes].is_empty());
            names.extend(heirs.map(|id| model.name(model[id].name)));
            let is_renamed = |reference: &&Reference| {
                let Expr::Call(callee, _) = model[reference.expr] else { return false };
                let Expr::Item { item: Item::Binding(index), name, .. } = model[callee] else { return false };
                let binding = &facts.bindings[index as usize];
                let specifier = &facts.imports[binding.import as usize].specifier;
                binding.access.names().last().unwrap_or(crate::blast::places::last_name(specifier)) != model.name(name)
            };
            names.extend(model.references().iter().filter(is_renamed).map(|it| model.name(it.name)));
        }
        let mut suspects = Vec::new();
        for (name, file) in names.into_iter().flat_map(|name| self.spelling(name).map(move |file| (name, file))) {
            let model = &graph[file].facts().model;
            let calls = references_named(model, name).iter().filter(|it| matches!(model[it.expr], Expr::Call(..)));
            for call in calls.filter(|_| counts_arguments(&graph[file])) {
                let Fit::Misfit { callee, mismatch } = self.members.fit(file, call) else { continue };
                let (home, declared) = (&graph[callee.file], &graph[callee.file].facts().model);
                if counts_arguments(home) && self.reshaped.has_callable(&home.path, declared, callee.symbol) {
                    let lack = Lack::Arguments(mismatch, home.path.clone());
                    suspects.push(self.suspect(file, call, declared.full_name(callee.symbol), lack));
                }
            }
        }
        suspects
    }
}

fn references_named<'m>(model: &'m Model, name: &str) -> &'m [Reference] {
    model.find_name(NameKey::new(name)).map_or(&[], |name| model.references_to(name))
}

fn is_assigned(model: &Model, reference: &Reference) -> bool {
    matches!(model[reference.expr], Expr::Assigned(_))
}

/// Whether it has a receiver, as the call of a plain function has not.
fn is_of_a_member(model: &Model, reference: &Reference) -> bool {
    let named = if let Expr::Call(callee, _) = model[reference.expr] { callee } else { reference.expr };
    matches!(model[named], Expr::Member(..) | Expr::First(_) | Expr::Apply(..))
}

fn form_of(model: &Model, reference: &Reference) -> Option<Form> {
    let Expr::Call(_, arguments) = model[reference.expr] else { return None };
    let keyword = |&id| if let Expr::Keyword(name, _) = model[id] { Some(model.name(name).into()) } else { None };
    Some(model[arguments].iter().map(keyword).collect())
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

fn is_compiled(file: &File) -> bool {
    file.language.is_some_and(|language| language.linking != Linking::Python)
}

/// Whether a compiler rejects a member that the declared type lacks.
fn is_typed(file: &File) -> bool {
    is_compiled(file) || Dialect::of(&file.path).is_some_and(Dialect::is_typescript)
}

/// JavaScript takes any number.
fn counts_arguments(file: &File) -> bool {
    file.language.is_some() || is_typed(file)
}
