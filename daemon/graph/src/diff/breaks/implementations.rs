//! The types that no longer fulfil an interface, trait or abstract base.

use nexus_syntax::model::{Expr, Model, SymbolKind};
use nexus_syntax::{Linking, Name};
use rustc_hash::FxHashSet;

use super::{Charge, Record, Search, Suspect, is_typed};
use crate::check::{Breach, Lack, Problem, Shortfall};
use crate::members::conformance::Unfulfilled;
use crate::members::{Member, Members};
use crate::testing::Role;
use crate::{FileId, Graph};

impl<'s> Search<'s> {
    pub(super) fn unfulfilled(&self) -> Vec<Suspect> {
        let graph = self.graph;
        let (mut files, callees) = self.conversions_at_stake();
        let homes = self.reshaped.types.values().filter_map(|path| graph.find(path));
        // An import may give a type another name.
        files.extend(homes.flat_map(|home| graph.importers(home)).filter(|&file| graph[file].language.is_none()));
        files.extend(self.with_heirs(self.reshaped.types.keys().copied()).1);
        files.extend(self.edited.iter().filter_map(|path| graph.find(path)));
        let mut suspects = Vec::new();
        for file in graph.in_order(files) {
            let is_python = graph[file].language.is_some_and(|it| it.linking == Linking::Python);
            for found in unfulfilled(&self.members, file, &callees) {
                // What overrides nothing of ours, and never did, overrides a member from outside.
                let is_from_outside = found.breach == Breach::Stray
                    && !found.is_certain
                    && !self.reshaped.gone.contains_key(name_of(graph, found.member));
                if !is_from_outside
                    && (is_typed(&graph[file]) || is_python && self.is_instantiated(type_name(graph, &found)))
                {
                    suspects.push(self.accuse(file, &found, &callees, is_python));
                }
            }
        }
        suspects
    }

    /// A new Python class may be meant to stay abstract.
    fn accuse(&self, file: FileId, found: &Unfulfilled, callees: &[&str], must_have_worked: bool) -> Suspect {
        let (graph, &Unfulfilled { line, ty, member, breach, is_certain }) = (self.graph, found);
        let (name, home) = (Name::from(type_name(graph, found)), graph[member.file].path.clone());
        let shortfall =
            Shortfall { breach, ty: (name.clone(), graph[ty.map_or(file, |ty| ty.file)].path.clone()), home };
        let subject = graph[member.file].facts().model.full_name(member.symbol);
        Suspect {
            problem: Problem::in_code(&graph[file].path, line, &subject, Lack::Conformance(shortfall.into())),
            is_certain,
            charge: Charge::Unfulfilled {
                ty: name,
                member: name_of(graph, member).into(),
                callees: callees.iter().copied().map(Name::from).collect(),
            },
            must_have_worked: must_have_worked || !is_certain || graph[file].role != Role::Code,
        }
    }

    /// Some names of types with those of their subtypes at any depth, and the files of these subtypes.
    fn with_heirs(&self, names: impl Iterator<Item = &'s str>) -> (FxHashSet<&'s str>, Vec<FileId>) {
        let (graph, mut pending) = (self.graph, Vec::from_iter(names));
        let (mut seen, mut files) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
        while let Some(name) = pending.pop() {
            for file in self.spelling(name) {
                for heir in heirs(&graph[file].facts().model, name) {
                    files.push(file);
                    pending.extend(Some(heir).filter(|heir| !heir.is_empty() && seen.insert(heir)));
                }
            }
        }
        (seen, files)
    }

    /// Python refuses an abstract class only when it is called. One without subclasses is there for nothing else.
    fn is_instantiated(&self, class: &str) -> bool {
        let models = || self.spelling(class).map(|file| &self.graph[file].facts().model);
        let calls =
            |model: &Model| model.references_named(class).iter().any(|it| matches!(model[it.expr], Expr::Call(..)));
        models().any(calls) || models().all(|model| heirs(model, class).next().is_none())
    }

    /// In Go: the files that may give a value as an interface that is at stake, and the functions that take one.
    fn conversions_at_stake(&self) -> (Vec<FileId>, Vec<&'s str>) {
        let graph = self.graph;
        let is_go = |file: &FileId| graph[*file].language.is_some_and(|it| it.linking == Linking::Go);
        let mut interfaces = Vec::new();
        // Those that changed, and those that ask for a method which did.
        let methods = self.reshaped.gone.keys().chain(self.reshaped.callables.keys());
        for name in methods.chain(self.reshaped.types.keys()) {
            for model in self.spelling(name).filter(is_go).map(|file| &graph[file].facts().model) {
                let named = model.symbols().filter(|&id| model.name(model[id].name) == *name);
                let owners = named.flat_map(|id| model.lineage(id).take(2));
                let found = owners.filter(|&id| model[id].kind == SymbolKind::Interface);
                interfaces.extend(found.map(|id| model.name(model[id].name)).filter(|name| !name.is_empty()));
            }
        }
        let (mut files, mut takers) = (Vec::new(), Vec::new());
        for interface in self.with_heirs(interfaces.into_iter()).0 {
            for file in self.spelling(interface).filter(is_go) {
                let model = &graph[file].facts().model;
                let typed = model.symbols().filter(|&id| model.spelling(model[id].ty) == Some(interface));
                let taker = |id| if model.is_member(id) { Some(id) } else { model[id].owner };
                takers.extend(typed.filter_map(taker).map(|id| model.name(model[id].name)));
                files.push(file);
            }
        }
        takers.retain(|name| !name.is_empty());
        takers.sort_unstable();
        takers.dedup();
        files.extend(takers.iter().flat_map(|name| self.spelling(name)).filter(is_go));
        (files, takers)
    }
}

/// How a type stood in the earlier version of a file.
pub(super) fn record(
    graph: &Graph,
    members: &Members,
    file: FileId,
    [ty, member]: [&str; 2],
    callees: &[Name],
) -> Record {
    let (model, callees) = (&graph[file].facts().model, Vec::from_iter(callees.iter().map(Name::as_str)));
    let is_declared = || model.symbols().any(|id| model[id].kind.has_members() && model.name(model[id].name) == ty);
    // A type that was certainly at fault in any way, in code that presumably worked, is not what it seems.
    let is_the_same =
        |it: &Unfulfilled| type_name(graph, it) == ty && (it.is_certain || name_of(graph, it.member) == member);
    match () {
        () if unfulfilled(members, file, &callees).iter().any(is_the_same) => Record::Failed,
        () if is_declared() || graph[file].language.is_some_and(|it| it.linking == Linking::Go) => Record::Worked,
        () => Record::New,
    }
}

fn unfulfilled(members: &Members, file: FileId, callees: &[&str]) -> Vec<Unfulfilled> {
    members.unfulfilled_in(file).into_iter().chain(members.unfulfilled_at(file, callees)).collect()
}

fn heirs<'m>(model: &'m Model, base: &str) -> impl Iterator<Item = &'m str> {
    let heirs = model.symbols().filter(move |&id| model.bases(id).any(|it| it == base));
    heirs.map(|id| model.name(model[id].name))
}

fn type_name<'g>(graph: &'g Graph, found: &Unfulfilled) -> &'g str {
    found.ty.map_or("a type from outside the repository", |ty| name_of(graph, ty))
}

fn name_of(graph: &Graph, ty: Member) -> &str {
    let model = &graph[ty.file].facts().model;
    model.name(model[ty.symbol].name)
}
