//! How an import stands in JS/TS.

use nexus_syntax::{Access, Dialect, Import, ImportKind, Surface};

use super::{MayExist, Standing};
use crate::js::{Specifier, match_pattern};
use crate::{File, FileId, Graph, Link, paths};

pub(super) fn standing(
    graph: &Graph,
    file: &File,
    import: &Import,
    link: &Link,
    may_exist: MayExist,
) -> Option<Standing> {
    let bare = Specifier::bare(&import.specifier);
    let package = if let Specifier::Package { name, .. } = Specifier::of(bare) { Some(name) } else { None };
    let linked = package.filter(|name| graph.layout.is_linked(&file.path, name));
    let is_installed = || linked.is_none() && package.is_some_and(|name| graph.layout.is_dependency(&file.path, name));
    match link {
        Link::Files { .. } | Link::Parts(_) => Some(linked.map_or(Standing::Sound, |name| {
            Standing::Linked(graph.layout.wanted(&file.path, name).unwrap_or_default().into())
        })),
        Link::External if graph.is_supplied(file, bare, package?) => None,
        Link::External => outside_package(graph, &file.path, package?, import.type_only),
        // A mock of an outside package needs no stand-in.
        Link::Nothing if import.kind.is_stated() || Specifier::of(bare).is_builtin() || is_installed() => None,
        Link::Nothing => {
            (!graph.expected_paths(file, bare).iter().any(|it| may_exist(it))).then_some(Standing::Doubtful)
        }
        Link::Unresolved if !is_installed() && is_certainly_missing(graph, file, &import.specifier, may_exist) => {
            Some(Standing::Broken)
        }
        Link::Unresolved => Some(Standing::Doubtful),
    }
}

fn outside_package(graph: &Graph, importer: &str, name: &str, is_for_types: bool) -> Option<Standing> {
    let wanted = graph.layout.wanted(importer, name);
    if let Some(wanted) =
        wanted.or_else(|| is_for_types.then(|| graph.layout.wanted(importer, &crate::js::types_package(name)))?)
    {
        return Some(Standing::Installed(wanted.into()));
    }
    let is_above =
        |config: &str| paths::name(config) == "package.json" && paths::below(importer, paths::parent(config)).is_some();
    (!graph.broken_configs().keys().any(|config| is_above(config))).then_some(Standing::Undeclared)
}

fn is_certainly_missing(graph: &Graph, importer: &File, specifier: &str, may_exist: MayExist) -> bool {
    let expected = graph.expected_paths(importer, specifier);
    let is_declared = || {
        let mut patterns = graph.ambient.iter().flat_map(|&id| &graph[id].facts().ambient_modules);
        patterns.any(|pattern| match_pattern(pattern, specifier).is_some())
    };
    // Frameworks generate `./$types` and `./+types/route` beside the file that imports them, and plugins `a/virtual`.
    let is_virtual =
        specifier.split('/').any(|part| part.starts_with(['$', '+']) && part != "$lib" || part == "virtual");
    let is_remapped = graph.layout.manifests_of(&importer.path).take(1).any(|(_, it)| it.0["browser"].is_object());
    let is_hidden = is_remapped || expected.iter().any(|path| may_exist(path));
    !(expected.is_empty() || is_hidden || is_virtual || Specifier::bare(specifier) != specifier || is_declared())
}

/// For a name that is taken from a script which may have more exports than it lists: whether it lists this one.
pub(super) fn is_listed(graph: &Graph, module: &File, taken: &Access) -> Option<bool> {
    let facts = module.facts();
    let is_script = || module.language.is_none() && Dialect::of(&module.path).is_some_and(Dialect::is_script);
    let name = taken.first().filter(|name| *name != "default")?;
    let is_open = facts.surface == Surface::Open && facts.flaw.is_none() && facts.star_exports.is_empty();
    let is_listed = (is_open && is_script()).then(|| facts.export(name).is_some())?;
    // A spread or a base class may bring it from a module that this one loads.
    let mut loaded = module.imports().flat_map(|(_, link)| link.files());
    (is_listed || !loaded.any(|&id| graph[id].facts().export(name).is_some())).then_some(is_listed)
}

/// `declare module "./a"`, even in that module itself, may add the very export that is missing.
pub(super) fn is_augmented(graph: &Graph, module: FileId) -> bool {
    graph
        .ambient
        .iter()
        .flat_map(|&id| graph[id].imports())
        .any(|(import, link)| import.kind == ImportKind::Augment && link.files().contains(&module))
}
