//! Checks the imports of a JS/TS file.

use nexus_syntax::{Access, Dialect, Import, ImportKind, Surface};

use super::{ImportState, MayExist};
use crate::js::{Specifier, match_pattern};
use crate::{File, FileId, Graph, Link, paths};

pub(super) fn state(
    graph: &Graph,
    file: &File,
    import: &Import,
    link: &Link,
    may_exist: MayExist,
) -> Option<ImportState> {
    let bare = Specifier::bare(&import.specifier);
    let package = if let Specifier::Package { name, .. } = Specifier::of(bare) { Some(name) } else { None };
    let linked = package.filter(|name| graph.layout.is_linked(&file.path, name));
    let is_installed = || linked.is_none() && package.is_some_and(|name| graph.layout.is_dependency(&file.path, name));
    match link {
        Link::Files { .. } | Link::Parts(_) => Some(linked.map_or(ImportState::Valid, |name| {
            ImportState::Linked(graph.layout.version_range(&file.path, name).unwrap_or_default().into())
        })),
        Link::External if graph.is_supplied(file, bare, package?) => None,
        Link::External => external_package(graph, &file.path, package?, import.type_only),
        // A mock of an external package does not need a file in the repository.
        Link::Nothing if import.kind.is_stated() || Specifier::of(bare).is_builtin() || is_installed() => None,
        Link::Nothing => (!graph.expected_paths(file, bare).iter().any(|path| may_exist(path)))
            .then_some(ImportState::ProbablyMissing),
        Link::Unresolved if !is_installed() && is_certainly_missing(graph, file, &import.specifier, may_exist) => {
            Some(ImportState::Broken)
        }
        Link::Unresolved => Some(ImportState::ProbablyMissing),
    }
}

fn external_package(graph: &Graph, importer: &str, name: &str, is_for_types: bool) -> Option<ImportState> {
    let version_range = graph.layout.version_range(importer, name);
    if let Some(version_range) = version_range
        .or_else(|| is_for_types.then(|| graph.layout.version_range(importer, &crate::js::types_package(name)))?)
    {
        return Some(ImportState::Installed(version_range.into()));
    }
    let is_above =
        |config: &str| paths::name(config) == "package.json" && paths::below(importer, paths::parent(config)).is_some();
    (!graph.broken_configs().keys().any(|config| is_above(config))).then_some(ImportState::Undeclared)
}

fn is_certainly_missing(graph: &Graph, importer: &File, specifier: &str, may_exist: MayExist) -> bool {
    let expected = graph.expected_paths(importer, specifier);
    let is_declared = || {
        let mut patterns = graph.ambient.iter().flat_map(|&id| &graph[id].facts().ambient_modules);
        patterns.any(|pattern| match_pattern(pattern, specifier).is_some())
    };
    // Frameworks generate `./$types` and `./+types/route`, and bundler plugins provide modules such as `a/virtual`.
    let is_virtual =
        specifier.split('/').any(|part| part.starts_with(['$', '+']) && part != "$lib" || part == "virtual");
    let is_remapped =
        graph.layout.manifests_of(&importer.path).take(1).any(|(_, manifest)| manifest.0["browser"].is_object());
    let is_hidden = is_remapped || expected.iter().any(|path| may_exist(path));
    !(expected.is_empty() || is_hidden || is_virtual || Specifier::bare(specifier) != specifier || is_declared())
}

/// Whether a script that may have hidden exports lists the imported name. Returns `None` for any other kind of module,
/// or if we cannot tell.
pub(super) fn is_listed(graph: &Graph, module: &File, taken: &Access) -> Option<bool> {
    let facts = module.facts();
    let is_script = || module.language.is_none() && Dialect::of(&module.path).is_some_and(Dialect::is_script);
    let name = taken.first().filter(|name| *name != "default")?;
    let is_open = facts.surface == Surface::Open && facts.flaw.is_none() && facts.star_exports.is_empty();
    let is_listed = (is_open && is_script()).then(|| facts.export(name).is_some())?;
    // The name may come from a module that this one loads, through a spread or a base class.
    let mut loaded = module.imports().flat_map(|(_, link)| link.files());
    (is_listed || !loaded.any(|&id| graph[id].facts().export(name).is_some())).then_some(is_listed)
}

/// Whether some `declare module "./a"` block augments the module, and so may add the missing export.
pub(super) fn is_augmented(graph: &Graph, module: FileId) -> bool {
    graph
        .ambient
        .iter()
        .flat_map(|&id| graph[id].imports())
        .any(|(import, link)| import.kind == ImportKind::Augment && link.files().contains(&module))
}
