//! Finds the imports of files and exports that do not exist.
//!
//! This runs after every edit, where a false alarm costs more than a missed one. So anything that cannot be decided
//! from the checkout is not reported.

mod js;
mod languages;

use std::collections::hash_map::Entry;

use nexus_syntax::{Access, Binding, IfMissing, Import, ImportKind, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::languages::is_schema;
use crate::symbols::{Origin, Symbols};
use crate::{File, FileId, Graph, Link, Path, paths};

/// A broken import, or a broken use of a member or function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: Path,
    pub line: u32,
    /// The import's specifier, or the full name of the member or function that is used.
    pub specifier: Name,
    pub lack: Lack,
    /// Whether the problem is in an import statement, rather than in a name in the code.
    pub is_stated: bool,
}

/// The kind of a problem.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lack {
    /// The file or module that the specifier names does not exist.
    Target,
    /// The imported name does not exist in the given module.
    Export(String, Path),
    /// No manifest lists the imported package any more.
    Dependency,
    /// The imported package used to be in the workspace, and is not any more.
    WorkspacePackage,
    /// A declaration that the code uses was removed from the same file.
    Declaration,
    /// The member does not exist. The path is the file that used to declare it.
    Member(Path),
    /// The member is not visible here. The path is the file that declares it.
    Visibility(Path),
    /// A type does not conform to one of its supertypes.
    Conformance(Box<Shortfall>),
    /// A literal, pattern or `match` leaves out a required member. The path is the file that declares the member.
    Mention(Path),
    /// The arguments do not fit the function. The path is the file that declares it.
    Arguments(Mismatch, Path),
}

/// How a type fails to conform to an interface, trait or abstract base class. The problem's specifier names the member.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shortfall {
    pub breach: Breach,
    /// The name of the type, and its file.
    pub ty: (Name, Path),
    /// The file that declares the member.
    pub home: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Breach {
    /// The type lacks a member that the supertype requires.
    Lacks,
    /// The type has the member, but with another signature.
    Differs,
    /// A member of the type is marked as an override, but overrides nothing.
    Stray,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mismatch {
    TooFew { missing: Name },
    TooMany { most: usize },
    UnknownKeyword(Name),
}

impl Problem {
    /// Creates a problem with a use in the code, as opposed to an import.
    pub(crate) fn in_code(file: &Path, line: u32, subject: &str, lack: Lack) -> Self {
        Self { file: file.clone(), line, specifier: subject.into(), lack, is_stated: false }
    }

    /// Returns the unqualified name of what is missing or misused.
    pub(crate) fn subject(&self) -> &str {
        if let Lack::Export(name, _) = &self.lack { name } else { crate::blast::places::last_name(&self.specifier) }
    }

    /// Returns the file that declares the member or function, or `None` if the problem is with an import.
    pub fn declared_in(&self) -> Option<&Path> {
        match &self.lack {
            Lack::Declaration => Some(&self.file),
            Lack::Member(file) | Lack::Visibility(file) | Lack::Mention(file) | Lack::Arguments(_, file) => Some(file),
            Lack::Conformance(shortfall) => Some(&shortfall.home),
            Lack::Target | Lack::Export(..) | Lack::Dependency | Lack::WorkspacePackage => None,
        }
    }
}

/// Counts the broken imports and the broken uses, each with the noun to print for it.
pub fn count_by_kind(problems: &[Problem]) -> [(usize, &'static str); 2] {
    let uses = problems.iter().filter(|problem| problem.declared_in().is_some()).count();
    [(problems.len() - uses, "import"), (uses, "use")]
}

/// A callback that says whether a path outside the graph may still exist, because it is ignored, generated or in a
/// submodule. The path is as the import spells it, so it may lack its extension.
pub type MayExist<'m> = &'m dyn Fn(&str) -> bool;

/// The state of one import or imported name. Comparing it before and after a diff shows what the diff broke.
#[derive(Clone, PartialEq)]
enum ImportState {
    Valid,
    /// The import is a package of the workspace. The value is the version that the importer asks for.
    Linked(Name),
    /// The import is an external package. The value is the version that the importer asks for.
    Installed(Name),
    /// The import is an external package that no manifest above the importer lists.
    Undeclared,
    /// The module may have hidden exports, but does list this name.
    Listed,
    /// The module does not list this name, but may have hidden exports.
    Unlisted,
    /// The Python module does not declare this name, but may create it at run time.
    MayBeGenerated,
    /// The target seems to be missing. This is reported only if the import used to be valid.
    ProbablyMissing,
    Broken,
}

impl ImportState {
    fn is_valid(&self) -> bool {
        matches!(self, Self::Valid | Self::Linked(_) | Self::Listed)
    }

    fn is_worse_than(&self, before: Option<&Self>) -> bool {
        match (before, self) {
            // A deliberate switch to a published package would have changed the version in the manifest.
            (Some(Self::Linked(was)), Self::Installed(is)) => was == is || is.starts_with("workspace:"),
            (Some(Self::Listed), Self::Unlisted) | (Some(Self::Installed(_)), Self::Undeclared) => true,
            (None | Some(Self::Installed(_) | Self::Unlisted), Self::Broken) => true,
            (Some(Self::MayBeGenerated), Self::ProbablyMissing | Self::Broken) => true,
            (Some(before), Self::Undeclared | Self::MayBeGenerated | Self::ProbablyMissing | Self::Broken) => {
                before.is_valid()
            }
            _ => false,
        }
    }
}

/// The names that a diff may have moved to where no export list shows them.
#[derive(Default)]
pub(crate) struct HiddenNames<'n> {
    /// Whether any name may be hidden, because a module began to re-export a whole package or to augment a module.
    pub any_export: bool,
    /// The names that some module gained. A spread or a base class may pass them on.
    pub gained: FxHashSet<&'n str>,
    /// The names that a macro or a module's `__getattr__` may now generate.
    pub generated: FxHashSet<&'n str>,
}

impl HiddenNames<'_> {
    /// Whether the problem may be explained by a hidden name. An import that is certainly broken never is.
    fn may_explain(&self, state: &ImportState, problem: &Problem) -> bool {
        match (state, &problem.lack) {
            (ImportState::Broken, _) => false,
            (ImportState::Unlisted, Lack::Export(name, _)) if self.gained.contains(name.as_str()) => true,
            (_, Lack::Export(name, _)) => self.any_export || self.generated.contains(name.as_str()),
            (_, Lack::Target) => problem.specifier.split("::").any(|name| self.generated.contains(name)),
            _ => false,
        }
    }
}

/// The state of every import and imported name in one file, each with the problem to report if it got worse.
#[derive(Default)]
pub(crate) struct ImportAudit(FxHashMap<(Name, Access), (ImportState, Option<Problem>)>);

fn is_checked(file: &File, import: &Import) -> bool {
    use ImportKind::{Member, Mention, Mock, Path, TestSetup};
    (import.kind.is_stated() || matches!(import.kind, Member | Mention | Path | Mock | TestSetup))
        && !languages::is_never_built(file)
}

pub(crate) fn problem(file: &File, import: &Import, line: u32, lack: Lack) -> Problem {
    let specifier = import.specifier.clone();
    Problem { file: file.path.clone(), line, specifier, lack, is_stated: import.kind.is_stated() }
}

impl ImportAudit {
    pub fn of(graph: &Graph, id: FileId, origins: &[Origin], may_exist: MayExist) -> Self {
        let (file, mut audit) = (&graph[id], Self::default());
        audit.add_imports(graph, id, may_exist);
        for (binding, origin) in file.facts().bindings.iter().zip(origins) {
            let Some((state, lack)) = state_of_name(graph, file, binding, origin, may_exist) else { continue };
            let import = &file.facts().imports[binding.import as usize];
            let finding = (state, lack.map(|lack| problem(file, import, binding.line, lack)));
            // If the import path itself names the declaration, the name's state replaces that of the import.
            match audit.0.entry((import.specifier.clone(), binding.access.clone())) {
                Entry::Occupied(mut known) if known.get().0.is_valid() && binding.access.is_whole() => {
                    _ = known.insert(finding)
                }
                entry => _ = entry.or_insert(finding),
            }
        }
        if paths::name(&file.path) == "package.json" {
            audit.add_entries(graph, file, may_exist);
        }
        audit
    }

    fn add_imports(&mut self, graph: &Graph, id: FileId, may_exist: MayExist) {
        let file = &graph[id];
        let mut imports: Vec<_> =
            file.imports().filter(|(import, _)| is_checked(file, import) && !import.optional).collect();
        // If a module is both imported and mocked, report the import statement.
        imports.sort_by_key(|(import, _)| !import.kind.is_stated());
        for (import, link) in imports {
            let inaccessible = if let Link::Parts(parts) = link { parts.inaccessible.as_deref() } else { None };
            let state = match link {
                _ if inaccessible.is_some() => Some(ImportState::ProbablyMissing),
                _ if file.language.is_none() => js::state(graph, file, import, link, may_exist),
                Link::Files { .. } | Link::Parts(_) => Some(ImportState::Valid),
                _ => languages::missing_name(graph, id, import, link, may_exist),
            };
            let Some(state) = state else { continue };
            let lack = match state {
                _ if let Some((name, module)) = inaccessible => {
                    Lack::Export(name.to_string(), graph[*module].path.clone())
                }
                ImportState::Installed(_) => Lack::WorkspacePackage,
                ImportState::Undeclared => Lack::Dependency,
                _ => Lack::Target,
            };
            let problem = (!state.is_valid()).then(|| problem(file, import, import.line, lack));
            self.0.entry((import.specifier.clone(), Access::WHOLE)).or_insert((state, problem));
        }
    }

    fn add_entries(&mut self, graph: &Graph, manifest: &File, may_exist: MayExist) {
        for (written, path, is_there) in graph.files_named_by(manifest) {
            let (file, specifier) = (manifest.path.clone(), Name::from(written));
            let problem = Problem { file, line: 1, specifier, lack: Lack::Target, is_stated: false };
            let finding = match is_there {
                true => (ImportState::Valid, None),
                false if may_exist(&path) => continue,
                false => (ImportState::ProbablyMissing, Some(problem)),
            };
            self.0.insert((written.into(), Access::WHOLE), finding);
        }
    }

    /// Returns the problems that exist now and did not exist in `before`.
    pub fn problems_since(self, before: &Self, hidden_names: &HiddenNames) -> Vec<Problem> {
        let new_problems = self.0.into_iter().filter_map(|(key, (now, problem))| {
            let problem = problem?;
            let is_explained = hidden_names.may_explain(&now, &problem);
            (!is_explained && now.is_worse_than(before.0.get(&key).map(|(was, _)| was))).then_some(problem)
        });
        let mut problems: Vec<_> = new_problems.collect();
        problems.sort();
        // If `a` is missing, `a.b` and `a.c` fail too. Report only the first line that needs it.
        let mut reported = FxHashSet::default();
        problems.retain(|problem| reported.insert((problem.specifier.clone(), problem.lack.clone())));
        let stated: Vec<_> =
            problems.iter().filter(|problem| problem.is_stated).map(|problem| problem.specifier.clone()).collect();
        let goes_through = |path: &str, start: &Name| {
            path.strip_prefix(start.as_str()).is_some_and(|rest| rest.starts_with(['.', ':']))
        };
        problems
            .retain(|problem| problem.is_stated || !stated.iter().any(|start| goes_through(&problem.specifier, start)));
        problems
    }
}

fn state_of_name(
    graph: &Graph,
    file: &File,
    binding: &Binding,
    origin: &Origin,
    may_exist: MayExist,
) -> Option<(ImportState, Option<Lack>)> {
    let (source, taken) = file.source(binding)?;
    let import = &file.facts().imports[binding.import as usize];
    if binding.if_missing == IfMissing::Expected || taken.is_whole() || !is_checked(file, import) {
        return None;
    }
    let lack = |name: &str, module: FileId| Some(Lack::Export(name.to_owned(), graph[module].path.clone()));
    match (origin, js::is_listed(graph, &graph[source], taken).filter(|_| *taken != Access::LOAD)) {
        (Origin::Missing { module, name, certain }, _) => {
            let is_guess =
                file.link(binding.import).is_inferred() || languages::may_be_built(graph, *module, name, may_exist);
            let is_error =
                *certain && binding.if_missing == IfMissing::Error && !is_guess && !js::is_augmented(graph, *module);
            let is_python = file.language.is_some_and(|language| language.linking == Linking::Python);
            let state = if is_error {
                ImportState::Broken
            } else if is_python && !certain && !is_guess && import.kind != ImportKind::Star {
                ImportState::MayBeGenerated
            } else {
                ImportState::ProbablyMissing
            };
            Some((state, lack(name, *module)))
        }
        (_, Some(true)) => Some((ImportState::Listed, None)),
        (_, Some(false)) => Some((ImportState::Unlisted, lack(taken.first()?, source))),
        (Origin::Declaration(..) | Origin::Module(_), None) => Some((ImportState::Valid, None)),
        (Origin::Unknown, None) => None,
    }
}

/// Returns the package.json files that may name `path` as an entry point or in a script.
pub(crate) fn manifests_naming<'g>(graph: &'g Graph, path: &'g str) -> impl Iterator<Item = FileId> {
    graph.layout.manifests_of(path).filter_map(|(dir, _)| graph.find(&paths::child(dir, "package.json")))
}

pub(crate) fn origins(graph: &Graph, symbols: &Symbols, id: FileId) -> Vec<Origin> {
    graph[id].facts().bindings.iter().map(|binding| symbols.origin_of(id, binding)).collect()
}

/// Returns every broken import in the repository, sorted by file and line.
pub fn all_problems(graph: &Graph, may_exist: MayExist) -> Vec<Problem> {
    let symbols = Symbols::new(graph);
    let audits = graph.files().map(|id| ImportAudit::of(graph, id, &origins(graph, &symbols, id), may_exist));
    audits.flat_map(|audit| audit.problems_since(&ImportAudit::default(), &HiddenNames::default())).collect()
}
