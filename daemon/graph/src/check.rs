//! Finds imports of a file or an export that is not there.
//!
//! This runs after every edit, where a false alarm costs more than silence, so whatever cannot be
//! decided from the checkout is passed over.

use std::collections::hash_map::Entry;

use nexus_syntax::{Access, IfMissing, Import, ImportKind, Linking, Name, Surface};
use rustc_hash::FxHashMap;

use crate::js::{Specifier, match_pattern};
use crate::symbols::{Origin, Symbols};
use crate::{FileId, Graph, Link, Path, languages, paths};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: Path,
    pub line: u32,
    pub specifier: Name,
    /// The export that is missing and the module that lacks it; `None` if the file is missing.
    pub export: Option<(String, Path)>,
    /// Whether it is in an import statement, rather than a name in the code.
    pub is_stated: bool,
}

/// Says whether a path that is not in the graph may exist all the same: ignored, generated, or in
/// a submodule. The path is as the import spells it, so it may lack its extension.
pub type MayExist<'m> = &'m dyn Fn(&str) -> bool;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Sound,
    /// Missing, but that is only news if it used to be sound.
    Doubtful,
    Broken,
}

/// How each import and each imported name of one file stands.
#[derive(Default)]
pub(crate) struct Audit(FxHashMap<(Name, Access), (Standing, Option<Problem>)>);

impl Audit {
    pub fn of(graph: &Graph, id: FileId, origins: &[Origin], may_exist: MayExist) -> Self {
        let (file, facts) = (&graph[id], graph[id].facts());
        let mut audit = Self::default();
        let problem = |import: &Import, line, export| {
            Some(Problem {
                file: file.path.clone(),
                line,
                specifier: import.specifier.clone(),
                export,
                is_stated: import.kind.is_stated(),
            })
        };
        let is_checked = |import: &Import| {
            import.kind.is_stated()
                || matches!(import.kind, ImportKind::Member | ImportKind::Mention)
                || import.kind == ImportKind::Path && file.language.is_some()
        };
        for (import, link) in file.imports().filter(|(import, _)| is_checked(import) && !import.optional) {
            let finding = match link {
                Link::Files { .. } | Link::Parts(_) => (Standing::Sound, None),
                _ if file.language.is_some() => match missing_name(graph, id, import, link, may_exist) {
                    Some(standing) => (standing, problem(import, import.line, None)),
                    None => continue,
                },
                Link::Nothing => continue,
                _ => match missing_file(graph, &file.path, &import.specifier, link, may_exist) {
                    Some(standing) => (standing, problem(import, import.line, None)),
                    None => continue,
                },
            };
            audit.0.entry((import.specifier.clone(), Access::WHOLE)).or_insert(finding);
        }
        for (binding, origin) in facts.bindings.iter().zip(origins) {
            let import = &facts.imports[binding.import as usize];
            let taken = file.source(binding).map_or(&binding.access, |(_, taken)| taken);
            if binding.if_missing == IfMissing::Expected || taken.is_whole() || !is_checked(import) {
                continue;
            }
            let finding = match origin {
                Origin::Declaration(..) | Origin::Module(_) => (Standing::Sound, None),
                Origin::Missing { module, name, certain } => {
                    let is_guess =
                        file.link(binding.import).is_inferred() || may_be_built(graph, *module, name, may_exist);
                    let is_error = *certain
                        && binding.if_missing == IfMissing::Error
                        && !is_guess
                        && !is_augmented(graph, *module);
                    let export = Some((name.clone(), graph[*module].path.clone()));
                    (
                        if is_error { Standing::Broken } else { Standing::Doubtful },
                        problem(import, binding.line, export),
                    )
                }
                _ => continue,
            };
            // Where the link says which name is meant, the name stands or falls with its import.
            match audit.0.entry((import.specifier.clone(), binding.access.clone())) {
                Entry::Occupied(mut known) if known.get().0 == Standing::Sound && binding.access.is_whole() => {
                    _ = known.insert(finding)
                }
                entry => _ = entry.or_insert(finding),
            }
        }
        audit
    }

    /// What is broken now and was not `before`. If names `may_have_moved` to where they cannot be
    /// listed, only those that are certainly missing count.
    pub fn problems_since(self, before: &Self, may_have_moved: bool) -> Vec<Problem> {
        let news = self.0.into_iter().filter(|(key, (now, problem))| {
            let was = before.0.get(key).map(|(standing, _)| *standing);
            match now {
                Standing::Broken => was.is_none_or(|was| was == Standing::Sound),
                _ if may_have_moved && problem.as_ref().is_some_and(|problem| problem.export.is_some()) => false,
                _ => was == Some(Standing::Sound),
            }
        });
        let mut problems: Vec<_> = news.filter_map(|(_, (_, problem))| problem).collect();
        problems.sort();
        // `a`, `a.b` and `a.c` all fail for want of `a`; the first line says it.
        let mut said = rustc_hash::FxHashSet::default();
        problems.retain(|problem| said.insert((problem.specifier.clone(), problem.export.clone())));
        let stated: Vec<_> = problems.iter().filter(|it| it.is_stated).map(|it| it.specifier.clone()).collect();
        let goes_through = |path: &str, start: &Name| {
            path.strip_prefix(start.as_str()).is_some_and(|rest| rest.starts_with(['.', ':']))
        };
        problems
            .retain(|problem| problem.is_stated || !stated.iter().any(|start| goes_through(&problem.specifier, start)));
        problems
    }
}

/// For a language other than JS/TS. A name that is not stated and may come from outside is passed over.
fn missing_name(graph: &Graph, id: FileId, import: &Import, link: &Link, may_exist: MayExist) -> Option<Standing> {
    let is_certain = || {
        let is_made_up = |path: &str| {
            let package = graph.find(&paths::child(paths::parent(path), "__init__.py"));
            package.is_some_and(|package| graph[package].facts().surface == Surface::Open)
        };
        let is_hidden =
            |path: &String| may_exist(path) || is_compiled_module(graph, path, may_exist) || is_made_up(path);
        graph[id].language.is_some_and(|language| language.is_exact)
            && graph[id].facts().flaw.is_none()
            && !matches!(import.kind, ImportKind::Dynamic | ImportKind::Path)
            && !languages::expected_paths(graph, id, import).iter().any(is_hidden)
            && !has_generated_classes(graph, &graph[id].path)
    };
    match link {
        Link::Unresolved if is_certain() => Some(Standing::Broken),
        Link::External
            if !import.kind.is_stated() || graph[id].language.is_some_and(|it| it.linking == Linking::Rust) =>
        {
            None
        }
        _ => Some(Standing::Doubtful),
    }
}

/// Whether a Java file's module holds a schema or a grammar, from which its build makes classes.
fn has_generated_classes(graph: &Graph, path: &str) -> bool {
    let Some((module, _)) = path.rsplit_once("src/").filter(|_| path.ends_with(".java")) else { return false };
    let schemas =
        [".proto", ".g4", ".avsc", ".thrift", ".xsd", ".wsdl", ".jj", ".aidl", ".graphqls", ".groovy", ".scala"];
    graph.files_below(&format!("{module}src")).any(|id| schemas.iter().any(|end| graph[id].path.ends_with(end)))
}

/// Whether a Python module at `stem` is generated, or built from another language.
fn is_compiled_module(graph: &Graph, stem: &str, may_exist: MayExist) -> bool {
    let is_source = |extension: &&str| graph.find(&format!("{stem}.{extension}")).is_some();
    paths::without_extensions(stem) == stem
        && (["pyx", "c", "cc", "cpp", "rs", "proto", "py.in"].iter().any(is_source)
            || may_exist(&format!("{stem}.py"))
            || stem.ends_with("_pb2")
            || stem.ends_with("_pb2_grpc"))
}

const MODULE_ATTRIBUTES: [&str; 7] = ["doc", "file", "loader", "name", "package", "path", "spec"];

/// Whether a name that a Python module lacks may be such a submodule, or comes from the interpreter.
fn may_be_built(graph: &Graph, package: FileId, name: &str, may_exist: MayExist) -> bool {
    let stem = paths::child(paths::parent(&graph[package].path), name);
    let is_given_to_every_module = graph[package].language.is_some()
        && name.starts_with("__")
        && MODULE_ATTRIBUTES.contains(&name.trim_matches('_'));
    is_given_to_every_module || graph[package].is_facade() && is_compiled_module(graph, &stem, may_exist)
}

fn missing_file(graph: &Graph, importer: &str, specifier: &str, link: &Link, may_exist: MayExist) -> Option<Standing> {
    let bare = Specifier::bare(specifier);
    if let Specifier::Package { name, .. } = Specifier::of(bare)
        && *link == Link::External
    {
        return (!graph.layout.is_dependency(importer, name)).then_some(Standing::Doubtful);
    }
    if *link == Link::External {
        return None;
    }
    let expected = graph.layout.expected_paths(importer, bare);
    let is_declared = || {
        let mut patterns = graph.ambient.iter().flat_map(|&id| &graph[id].facts().ambient_modules);
        patterns.any(|pattern| match_pattern(pattern, specifier).is_some())
    };
    let is_installed =
        matches!(Specifier::of(bare), Specifier::Package { name, .. } if graph.layout.is_dependency(importer, name));
    // Frameworks generate `./$types` and `./+types/route` beside the file that imports them.
    let is_virtual = bare.split('/').any(|part| part.starts_with(['$', '+']));
    let is_remapped = graph.layout.manifests_of(importer).take(1).any(|(_, it)| it.0["browser"].is_object());
    let is_hidden = is_remapped || expected.iter().any(|path| may_exist(path));
    if expected.is_empty() || is_hidden || is_installed || is_virtual || bare != specifier || is_declared() {
        Some(Standing::Doubtful)
    } else {
        Some(Standing::Broken)
    }
}

/// `declare module "./a"` elsewhere may add the very export that is missing.
fn is_augmented(graph: &Graph, module: FileId) -> bool {
    graph
        .ambient
        .iter()
        .filter(|&&id| id != module)
        .flat_map(|&id| graph[id].imports())
        .any(|(import, link)| import.kind == ImportKind::Augment && link.files().contains(&module))
}

pub(crate) fn origins(graph: &Graph, symbols: &Symbols, id: FileId) -> Vec<Origin> {
    graph[id].facts().bindings.iter().map(|binding| symbols.origin_of(id, binding)).collect()
}

/// Every broken import of the repository, by file and line.
pub fn all_problems(graph: &Graph, may_exist: MayExist) -> Vec<Problem> {
    let symbols = Symbols::new(graph);
    let audits = graph.files().map(|id| Audit::of(graph, id, &origins(graph, &symbols, id), may_exist));
    audits.flat_map(|audit| audit.problems_since(&Audit::default(), false)).collect()
}
