//! Finds the types that no longer conform to an interface, trait or abstract base class.

use nexus_syntax::model::{Expr, Model, SymbolKind};
use nexus_syntax::{Linking, Name};
use rustc_hash::FxHashSet;

use super::{Candidate, Defect, OldState, Search, is_type_checked};
use crate::check::{Breach, Lack, Problem, Shortfall};
use crate::members::conformance::Violation;
use crate::members::{Member, Members};
use crate::testing::Role;
use crate::{FileId, Graph};

impl<'s> Search<'s> {
    pub(super) fn violations(&self) -> Vec<Candidate> {
        let graph = self.graph;
        let (mut files, callees) = self.affected_go_conversions();
        let declaring_files = self.api_changes.types.values().filter_map(|path| graph.find(path));
        // A JS/TS file may import a changed type under another name, so all importers are checked.
        files.extend(
            declaring_files
                .flat_map(|declaring_file| graph.importers(declaring_file))
                .filter(|&file| graph[file].language.is_none()),
        );
        files.extend(self.with_subtypes(self.api_changes.types.keys().copied()).1);
        files.extend(self.edited.iter().filter_map(|path| graph.find(path)));
        let mut candidates = Vec::new();
        for file in graph.in_order(files) {
            let is_python = graph[file].language.is_some_and(|language| language.linking == Linking::Python);
            for found in violations(&self.members, file, &callees) {
                // An override of a member that the repository never had must override an external member.
                let overrides_external_member = found.breach == Breach::Stray
                    && !found.is_certain
                    && !self.api_changes.removed.contains_key(name_of(graph, found.member));
                if !overrides_external_member
                    && (is_type_checked(&graph[file]) || is_python && self.is_instantiated(type_name(graph, &found)))
                {
                    candidates.push(self.candidate_for(file, &found, &callees, is_python));
                }
            }
        }
        candidates
    }

    /// Turns a violation into a candidate. `must_have_worked` is set for Python, where a new class may be meant to be
    /// abstract.
    fn candidate_for(&self, file: FileId, found: &Violation, callees: &[&str], must_have_worked: bool) -> Candidate {
        let (graph, &Violation { line, ty, member, breach, is_certain }) = (self.graph, found);
        let (name, declaring_file) = (Name::from(type_name(graph, found)), graph[member.file].path.clone());
        let shortfall = Shortfall {
            breach,
            ty: (name.clone(), graph[ty.map_or(file, |ty| ty.file)].path.clone()),
            home: declaring_file,
        };
        let subject = graph[member.file].facts().model.full_name(member.symbol);
        Candidate {
            problem: Problem::in_code(&graph[file].path, line, &subject, Lack::Conformance(shortfall.into())),
            is_certain,
            defect: Defect::Violation {
                ty: name,
                member: name_of(graph, member).into(),
                callees: callees.iter().copied().map(Name::from).collect(),
            },
            must_have_worked: must_have_worked || !is_certain || graph[file].role != Role::Code,
        }
    }

    /// Returns `names` with the names of all direct and indirect subtypes, and the files that declare those subtypes.
    fn with_subtypes(&self, names: impl Iterator<Item = &'s str>) -> (FxHashSet<&'s str>, Vec<FileId>) {
        let (graph, mut pending) = (self.graph, Vec::from_iter(names));
        let (mut seen, mut files) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
        while let Some(name) = pending.pop() {
            for file in self.files_mentioning(name) {
                for subtype in subtypes(&graph[file].facts().model, name) {
                    files.push(file);
                    if !subtype.is_empty() && seen.insert(subtype) {
                        pending.push(subtype);
                    }
                }
            }
        }
        (seen, files)
    }

    /// Whether a Python class is called somewhere, or has no subclasses and so must be meant to be called. Python
    /// rejects an abstract class only when it is instantiated.
    fn is_instantiated(&self, class: &str) -> bool {
        let models = || self.files_mentioning(class).map(|file| &self.graph[file].facts().model);
        let calls = |model: &Model| {
            model.references_named(class).iter().any(|reference| matches!(model[reference.expr], Expr::Call(..)))
        };
        models().any(calls) || models().all(|model| subtypes(model, class).next().is_none())
    }

    /// Returns the Go files that may use a value as an affected interface, and the functions and fields that take one.
    fn affected_go_conversions(&self) -> (Vec<FileId>, Vec<&'s str>) {
        let graph = self.graph;
        let is_go = |file: &FileId| graph[*file].language.is_some_and(|language| language.linking == Linking::Go);
        let mut interfaces = Vec::new();
        // An interface is affected if it changed, or if it requires a method that changed.
        let methods = self.api_changes.removed.keys().chain(self.api_changes.callables.keys());
        for name in methods.chain(self.api_changes.types.keys()) {
            for model in self.files_mentioning(name).filter(is_go).map(|file| &graph[file].facts().model) {
                let named = model.symbols().filter(|&id| model.name(model[id].name) == *name);
                let owners = named.flat_map(|id| model.lineage(id).take(2));
                let found = owners.filter(|&id| model[id].kind == SymbolKind::Interface);
                interfaces.extend(found.map(|id| model.name(model[id].name)).filter(|name| !name.is_empty()));
            }
        }
        let (mut files, mut callees) = (Vec::new(), Vec::new());
        for interface in self.with_subtypes(interfaces.into_iter()).0 {
            for file in self.files_mentioning(interface).filter(is_go) {
                let model = &graph[file].facts().model;
                let typed = model.symbols().filter(|&id| model.written_name(model[id].ty) == Some(interface));
                let callee = |id| if model.is_member(id) { Some(id) } else { model[id].owner };
                callees.extend(typed.filter_map(callee).map(|id| model.name(model[id].name)));
                files.push(file);
            }
        }
        callees.retain(|name| !name.is_empty());
        callees.sort_unstable();
        callees.dedup();
        files.extend(callees.iter().flat_map(|name| self.files_mentioning(name)).filter(is_go));
        (files, callees)
    }
}

/// Checks whether the type `ty` conformed in the old version of `file`.
pub(super) fn old_state(
    graph: &Graph,
    members: &Members,
    file: FileId,
    [ty, member]: [&str; 2],
    callees: &[Name],
) -> OldState {
    let (model, callees) = (&graph[file].facts().model, Vec::from_iter(callees.iter().map(Name::as_str)));
    let is_declared = || model.symbols().any(|id| model[id].kind.has_members() && model.name(model[id].name) == ty);
    // The old code presumably worked. If it shows any certain violation, we misread the type and must not report it.
    let is_the_same = |violation: &Violation| {
        type_name(graph, violation) == ty && (violation.is_certain || name_of(graph, violation.member) == member)
    };
    if violations(members, file, &callees).iter().any(is_the_same) {
        OldState::Failed
    } else if is_declared() || graph[file].language.is_some_and(|language| language.linking == Linking::Go) {
        OldState::Worked
    } else {
        OldState::New
    }
}

fn violations(members: &Members, file: FileId, callees: &[&str]) -> Vec<Violation> {
    members.violations_in_types(file).into_iter().chain(members.violations_in_conversions(file, callees)).collect()
}

fn subtypes<'m>(model: &'m Model, base: &str) -> impl Iterator<Item = &'m str> {
    let subtypes = model.symbols().filter(move |&id| model.bases(id).any(|name| name == base));
    subtypes.map(|id| model.name(model[id].name))
}

fn type_name<'g>(graph: &'g Graph, found: &Violation) -> &'g str {
    found.ty.map_or("a type from outside the repository", |ty| name_of(graph, ty))
}

fn name_of(graph: &Graph, ty: Member) -> &str {
    let model = &graph[ty.file].facts().model;
    model.name(model[ty.symbol].name)
}
