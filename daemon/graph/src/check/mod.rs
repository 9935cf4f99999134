//! Finds imports of a file or an export that is not there.
//!
//! This runs after every edit, where a false alarm costs more than silence, so whatever cannot be
//! decided from the checkout is passed over.

mod js;
mod languages;

use std::collections::hash_map::Entry;

use nexus_syntax::{Access, Binding, IfMissing, Import, ImportKind, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::languages::is_a_schema;
use crate::symbols::{Origin, Symbols};
use crate::{File, FileId, Graph, Link, Path, paths};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: Path,
    pub line: u32,
    /// What is imported, or the full name of the member or function that is used.
    pub specifier: Name,
    pub lack: Lack,
    /// Whether it is in an import statement, rather than a name in the code.
    pub is_stated: bool,
}

/// What is missing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lack {
    /// The file, or whatever else the specifier names.
    Target,
    /// A name, and the module that lacks it.
    Export(String, Path),
    Dependency,
    WorkspacePackage,
    /// A declaration that was in the same file.
    Declaration,
    /// A member, and the file that had it.
    Member(Path),
    /// The right to name a member, and that member's file.
    Visibility(Path),
    /// A member as a supertype asks for it.
    Conformance(Box<Shortfall>),
    /// A required member that a literal, a pattern or a `match` leaves out, and that member's file.
    Mention(Path),
    /// Arguments that fit a function, and that function's file.
    Arguments(Mismatch, Path),
}

/// How a type fails an interface, trait or abstract base. The problem's specifier is the member that is at fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shortfall {
    pub breach: Breach,
    /// The name of the type, and its file.
    pub ty: (Name, Path),
    /// The file of the member.
    pub home: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Breach {
    /// The type lacks a member that the supertype requires.
    Lacks,
    /// It has that member, with another signature.
    Differs,
    /// One of its own members claims to override, and overrides nothing.
    Stray,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mismatch {
    TooFew { missing: Name },
    TooMany { most: usize },
    UnknownKeyword(Name),
}

impl Problem {
    /// One that is not of an import.
    pub(crate) fn in_code(file: &Path, line: u32, subject: &str, lack: Lack) -> Self {
        Self { file: file.clone(), line, specifier: subject.into(), lack, is_stated: false }
    }

    /// The last name of what is missing or misused.
    pub(crate) fn subject(&self) -> &str {
        if let Lack::Export(name, _) = &self.lack { name } else { crate::blast::places::last_name(&self.specifier) }
    }

    /// The file of the member or function, unless the problem is one of an import.
    pub fn declared_in(&self) -> Option<&Path> {
        match &self.lack {
            Lack::Declaration => Some(&self.file),
            Lack::Member(file) | Lack::Visibility(file) | Lack::Mention(file) | Lack::Arguments(_, file) => Some(file),
            Lack::Conformance(shortfall) => Some(&shortfall.home),
            Lack::Target | Lack::Export(..) | Lack::Dependency | Lack::WorkspacePackage => None,
        }
    }
}

/// How many of some problems are imports, and how many are uses of a member or function.
pub fn count_by_kind(problems: &[Problem]) -> [(usize, &'static str); 2] {
    let uses = problems.iter().filter(|problem| problem.declared_in().is_some()).count();
    [(problems.len() - uses, "import"), (uses, "use")]
}

/// Says whether a path that is not in the graph may exist all the same: ignored, generated, or in
/// a submodule. The path is as the import spells it, so it may lack its extension.
pub type MayExist<'m> = &'m dyn Fn(&str) -> bool;

#[derive(Clone, PartialEq)]
enum Standing {
    Sound,
    /// A package of the workspace, and the version that the importer asks for.
    Linked(Name),
    /// An outside package, and the version that the importer asks for.
    Installed(Name),
    /// An outside package that no manifest above the importer asks for.
    Undeclared,
    /// A name that its module lists, or does not, where that may have more names than it lists.
    Listed,
    Unlisted,
    /// Not in its Python module, which may make it up as it runs.
    MadeUp,
    /// Missing, but that is only news if it used to be sound.
    Doubtful,
    Broken,
}

impl Standing {
    fn is_sound(&self) -> bool {
        matches!(self, Self::Sound | Self::Linked(_) | Self::Listed)
    }

    fn is_worse_than(&self, before: Option<&Self>) -> bool {
        match (before, self) {
            // Whoever turns to a published version says so in the manifest.
            (Some(Self::Linked(was)), Self::Installed(is)) => was == is || is.starts_with("workspace:"),
            (Some(Self::Listed), Self::Unlisted) | (Some(Self::Installed(_)), Self::Undeclared) => true,
            (None | Some(Self::Installed(_) | Self::Unlisted), Self::Broken) => true,
            (Some(Self::MadeUp), Self::Doubtful | Self::Broken) => true,
            (Some(before), Self::Undeclared | Self::MadeUp | Self::Doubtful | Self::Broken) => before.is_sound(),
            _ => false,
        }
    }
}

/// What a change may have put where no list of exports shows it.
#[derive(Default)]
pub(crate) struct OutOfSight<'n> {
    /// Any export, because a module began to pass on all of a package, or to augment another.
    pub any_export: bool,
    /// The names that some module gained, which a spread or a base class may hand on.
    pub gained: FxHashSet<&'n str>,
    /// The names that a macro or a module's `__getattr__` may now make.
    pub generated: FxHashSet<&'n str>,
}

impl OutOfSight<'_> {
    /// Nothing that is certainly missing is excused.
    fn excuses(&self, standing: &Standing, problem: &Problem) -> bool {
        match (standing, &problem.lack) {
            (Standing::Broken, _) => false,
            (Standing::Unlisted, Lack::Export(name, _)) if self.gained.contains(name.as_str()) => true,
            (_, Lack::Export(name, _)) => self.any_export || self.generated.contains(name.as_str()),
            (_, Lack::Target) => problem.specifier.split("::").any(|name| self.generated.contains(name)),
            _ => false,
        }
    }
}

/// How each import and each imported name of one file stands, and what to say if that is news.
#[derive(Default)]
pub(crate) struct Audit(FxHashMap<(Name, Access), (Standing, Option<Problem>)>);

fn is_checked(file: &File, import: &Import) -> bool {
    use ImportKind::{Member, Mention, Mock, Path, TestSetup};
    (import.kind.is_stated() || matches!(import.kind, Member | Mention | Path | Mock | TestSetup))
        && !languages::is_never_built(file)
}

pub(crate) fn problem(file: &File, import: &Import, line: u32, lack: Lack) -> Problem {
    let specifier = import.specifier.clone();
    Problem { file: file.path.clone(), line, specifier, lack, is_stated: import.kind.is_stated() }
}

impl Audit {
    pub fn of(graph: &Graph, id: FileId, origins: &[Origin], may_exist: MayExist) -> Self {
        let (file, mut audit) = (&graph[id], Self::default());
        audit.add_imports(graph, id, may_exist);
        for (binding, origin) in file.facts().bindings.iter().zip(origins) {
            let Some((standing, lack)) = name_standing(graph, file, binding, origin, may_exist) else { continue };
            let import = &file.facts().imports[binding.import as usize];
            let finding = (standing, lack.map(|lack| problem(file, import, binding.line, lack)));
            // Where the link says which name is meant, the name stands or falls with its import.
            match audit.0.entry((import.specifier.clone(), binding.access.clone())) {
                Entry::Occupied(mut known) if known.get().0.is_sound() && binding.access.is_whole() => {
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
        let mut imports: Vec<_> = file.imports().filter(|(it, _)| is_checked(file, it) && !it.optional).collect();
        // A statement says more than a mock of the same module.
        imports.sort_by_key(|(import, _)| !import.kind.is_stated());
        for (import, link) in imports {
            let withheld = if let Link::Parts(parts) = link { parts.withheld.as_deref() } else { None };
            let standing = match link {
                _ if withheld.is_some() => Some(Standing::Doubtful),
                _ if file.language.is_none() => js::standing(graph, file, import, link, may_exist),
                Link::Files { .. } | Link::Parts(_) => Some(Standing::Sound),
                _ => languages::missing_name(graph, id, import, link, may_exist),
            };
            let Some(standing) = standing else { continue };
            let lack = match standing {
                _ if let Some((name, module)) = withheld => Lack::Export(name.to_string(), graph[*module].path.clone()),
                Standing::Installed(_) => Lack::WorkspacePackage,
                Standing::Undeclared => Lack::Dependency,
                _ => Lack::Target,
            };
            let problem = (!standing.is_sound()).then(|| problem(file, import, import.line, lack));
            self.0.entry((import.specifier.clone(), Access::WHOLE)).or_insert((standing, problem));
        }
    }

    fn add_entries(&mut self, graph: &Graph, manifest: &File, may_exist: MayExist) {
        for (written, path, is_there) in graph.files_named_by(manifest) {
            let (file, specifier) = (manifest.path.clone(), Name::from(written));
            let problem = Problem { file, line: 1, specifier, lack: Lack::Target, is_stated: false };
            let finding = match is_there {
                true => (Standing::Sound, None),
                false if may_exist(&path) => continue,
                false => (Standing::Doubtful, Some(problem)),
            };
            self.0.insert((written.into(), Access::WHOLE), finding);
        }
    }

    /// What is broken now and was not `before`.
    pub fn problems_since(self, before: &Self, out_of_sight: &OutOfSight) -> Vec<Problem> {
        let news = self.0.into_iter().filter_map(|(key, (now, problem))| {
            let problem = problem?;
            let is_excused = out_of_sight.excuses(&now, &problem);
            (!is_excused && now.is_worse_than(before.0.get(&key).map(|(was, _)| was))).then_some(problem)
        });
        let mut problems: Vec<_> = news.collect();
        problems.sort();
        // `a`, `a.b` and `a.c` all fail for want of `a`; the first line says it.
        let mut said = FxHashSet::default();
        problems.retain(|problem| said.insert((problem.specifier.clone(), problem.lack.clone())));
        let stated: Vec<_> = problems.iter().filter(|it| it.is_stated).map(|it| it.specifier.clone()).collect();
        let goes_through = |path: &str, start: &Name| {
            path.strip_prefix(start.as_str()).is_some_and(|rest| rest.starts_with(['.', ':']))
        };
        problems
            .retain(|problem| problem.is_stated || !stated.iter().any(|start| goes_through(&problem.specifier, start)));
        problems
    }
}

fn name_standing(
    graph: &Graph,
    file: &File,
    binding: &Binding,
    origin: &Origin,
    may_exist: MayExist,
) -> Option<(Standing, Option<Lack>)> {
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
            let is_python = file.language.is_some_and(|it| it.linking == Linking::Python);
            let standing = match () {
                () if is_error => Standing::Broken,
                () if is_python && !certain && !is_guess && import.kind != ImportKind::Star => Standing::MadeUp,
                () => Standing::Doubtful,
            };
            Some((standing, lack(name, *module)))
        }
        (_, Some(true)) => Some((Standing::Listed, None)),
        (_, Some(false)) => Some((Standing::Unlisted, lack(taken.first()?, source))),
        (Origin::Declaration(..) | Origin::Module(_), None) => Some((Standing::Sound, None)),
        (Origin::Unknown, None) => None,
    }
}

/// The manifests that may name a file as an entry or in a script.
pub(crate) fn manifests_naming<'g>(graph: &'g Graph, path: &'g str) -> impl Iterator<Item = FileId> {
    graph.layout.manifests_of(path).filter_map(|(dir, _)| graph.find(&paths::child(dir, "package.json")))
}

pub(crate) fn origins(graph: &Graph, symbols: &Symbols, id: FileId) -> Vec<Origin> {
    graph[id].facts().bindings.iter().map(|binding| symbols.origin_of(id, binding)).collect()
}

/// Every broken import of the repository, by file and line.
pub fn all_problems(graph: &Graph, may_exist: MayExist) -> Vec<Problem> {
    let symbols = Symbols::new(graph);
    let audits = graph.files().map(|id| Audit::of(graph, id, &origins(graph, &symbols, id), may_exist));
    audits.flat_map(|audit| audit.problems_since(&Audit::default(), &OutOfSight::default())).collect()
}
