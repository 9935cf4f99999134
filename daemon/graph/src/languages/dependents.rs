//! Finds the files that import the external dependencies of a manifest.

use nexus_syntax::{Import, ImportKind, Language, Linking};
use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest_dir_and_kind;
use crate::{FileId, Files, Graph, Link, paths};

/// Returns a dependency's name as imports write it, such as `serde_json` for `serde-json`.
fn import_name(manifest: &str, name: &str) -> String {
    if paths::name(manifest) == "go.mod" { name.to_owned() } else { name.to_lowercase().replace('-', "_") }
}

/// Calls `visit` for each import in the files that a manifest covers, once for each dependency that it may come from.
fn imports_under<'g>(graph: &'g Graph, manifest: &str, mut visit: impl FnMut(FileId, &'g Import, &Link, &str)) {
    let (dir, kind) = manifest_dir_and_kind(manifest);
    for id in graph
        .files_below(dir)
        .filter(|&id| graph[id].language.is_some_and(|language| language.manifests.contains(&kind)))
    {
        for (import, link) in graph[id].imports() {
            if kind == "go.mod" {
                paths::ancestors(&import.specifier).for_each(|module| visit(id, import, link, module));
            } else if let Some(first) = import.specifier.trim_start_matches("::").split(['.', ':']).next() {
                visit(id, import, link, &import_name(manifest, first));
            }
        }
    }
}

/// Returns the importers of each dependency. An entry is `None` if there are none, or if other files may use it too.
pub(crate) fn importers_of_dependencies(graph: &Graph, manifest: &str, names: &[&str]) -> Vec<Option<Vec<FileId>>> {
    let mut importers: FxHashMap<_, _> =
        names.iter().map(|name| (import_name(manifest, name), Some(Vec::new()))).collect();
    imports_under(graph, manifest, |id, import, _, package| match importers.get_mut(package) {
        Some(users) if graph[id].language.is_some_and(|language| serves_other_files(language.linking, import)) => {
            *users = None
        }
        Some(Some(users)) if users.last() != Some(&id) => users.push(id),
        _ => {}
    });
    names.iter().map(|name| importers[&import_name(manifest, name)].clone().filter(|users| !users.is_empty())).collect()
}

/// Returns the imports of the `dropped` dependencies, except where a manifest above the importer still names them.
pub(crate) fn imports_of_dropped<'g>(
    graph: &'g Graph,
    manifest: &str,
    dropped: &[&str],
    files: &dyn Files,
) -> Vec<(FileId, &'g Import)> {
    let dropped: FxHashSet<_> = dropped.iter().map(|name| import_name(manifest, name)).collect();
    let mut found = Vec::new();
    imports_under(graph, manifest, |id, import, link, package| {
        // A dropped Python package may now be in the standard library. A dropped Rust crate cannot be.
        let is_external = *link == Link::External || *link == Link::Nothing && manifest.ends_with("Cargo.toml");
        let is_run = !import.optional && !import.is_nested && !import.type_only;
        let is_needed = is_external && import.kind.is_stated() && is_run;
        if is_needed && dropped.contains(package) {
            found.push((id, import, package.to_owned()));
        }
    });
    let Some(language) = found.first().and_then(|(id, ..)| graph[*id].language) else { return Vec::new() };
    // A manifest that cannot be read may still name the dependency, so no import is certainly broken.
    let Some(named) = words_of_manifests(graph, language, manifest, files) else { return Vec::new() };
    let home = manifest_dir_and_kind(manifest).0;
    // A member of a Cargo workspace can use only the dependencies that it lists itself.
    let counts = |dir: &&str| language.linking != Linking::Rust || paths::below(dir, home).is_some();
    let is_named = |id: FileId, package: &str| {
        let mut around = paths::ancestors(paths::parent(&graph[id].path)).filter(counts);
        around.any(|dir| {
            paths::ancestors(package).any(|prefix| !prefix.is_empty() && named.contains(&(dir, prefix.to_owned())))
        })
    };
    found.retain(|(id, import, package)| {
        !is_named(*id, if package.contains('/') { &import.specifier } else { package })
    });
    found.into_iter().map(|(id, import, _)| (id, import)).collect()
}

/// Returns every word in the language's manifests, each with the folder that its manifest covers. Lock files are
/// skipped, since they may be out of date.
fn words_of_manifests<'g>(
    graph: &'g Graph,
    language: &Language,
    like: &str,
    files: &dyn Files,
) -> Option<FxHashSet<(&'g str, String)>> {
    // Prefixes count too: `psycopg2-binary` supplies `psycopg2`, and `serde.workspace` names `serde`.
    let ends = if language.linking == Linking::Python { &['_', '.'][..] } else { &['.'] };
    let mut named = FxHashSet::default();
    for path in graph.files().map(|id| &graph[id].path) {
        let (dir, kind) = manifest_dir_and_kind(path);
        if language.manifests.contains(&kind) && !kind.ends_with(".lock") && !kind.ends_with(".sum") {
            let text = import_name(
                like,
                &nexus_syntax::decode(&files.read(&graph.real_path(path).unwrap_or_else(|| path.to_string()))?),
            );
            let words = text.split(|character: char| !character.is_alphanumeric() && !"_-./".contains(character));
            let starts = words.flat_map(|word| word.match_indices(ends).map(|(at, _)| &word[..at]).chain([word]));
            named.extend(starts.map(|word| (dir, word.to_owned())));
        }
    }
    Some(named)
}

/// Whether an import makes its dependency matter to other files too. An `extern crate` can bring macros to the whole
/// crate, and pytest also runs tests that do not import it.
fn serves_other_files(linking: Linking, import: &Import) -> bool {
    match linking {
        Linking::Rust => import.kind == ImportKind::Everywhere || super::rust::is_extern_crate(import),
        _ => import.specifier.split('.').next() == Some("pytest"),
    }
}
