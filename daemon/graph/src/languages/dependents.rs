//! The files that import the outside packages which a manifest names.

use nexus_syntax::{Import, ImportKind, Language, Linking};
use rustc_hash::{FxHashMap, FxHashSet};

use super::place_of_manifest;
use crate::{FileId, Files, Graph, Link, paths};

/// A dependency as its imports spell it.
fn spelled(manifest: &str, name: &str) -> String {
    if paths::name(manifest) == "go.mod" { name.to_owned() } else { name.to_lowercase().replace('-', "_") }
}

/// Each import of the files that a manifest is for, with each dependency that it may come from.
fn imports_under<'g>(graph: &'g Graph, manifest: &str, mut visit: impl FnMut(FileId, &'g Import, &Link, &str)) {
    let (dir, kind) = place_of_manifest(manifest);
    for id in graph.files_below(dir).filter(|&id| graph[id].language.is_some_and(|it| it.manifests.contains(&kind))) {
        for (import, link) in graph[id].imports() {
            if kind == "go.mod" {
                paths::ancestors(&import.specifier).for_each(|module| visit(id, import, link, module));
            } else if let Some(first) = import.specifier.trim_start_matches("::").split(['.', ':']).next() {
                visit(id, import, link, &spelled(manifest, first));
            }
        }
    }
}

/// For each of a manifest's dependencies, the files that import it. Nothing where none does, or where more may use it.
pub(crate) fn importers_of_dependencies(graph: &Graph, manifest: &str, names: &[&str]) -> Vec<Option<Vec<FileId>>> {
    let mut importers: FxHashMap<_, _> = names.iter().map(|name| (spelled(manifest, name), Some(Vec::new()))).collect();
    imports_under(graph, manifest, |id, import, _, package| match importers.get_mut(package) {
        Some(users) if graph[id].language.is_some_and(|it| serves_other_files(it.linking, import)) => *users = None,
        Some(Some(users)) if users.last() != Some(&id) => users.push(id),
        _ => {}
    });
    names.iter().map(|name| importers[&spelled(manifest, name)].clone().filter(|users| !users.is_empty())).collect()
}

/// The imports of a dependency that a manifest has `dropped`, unless some manifest around them still names it.
pub(crate) fn orphans<'g>(
    graph: &'g Graph,
    manifest: &str,
    dropped: &[&str],
    files: &dyn Files,
) -> Vec<(FileId, &'g Import)> {
    let dropped: FxHashSet<_> = dropped.iter().map(|name| spelled(manifest, name)).collect();
    let mut found = Vec::new();
    imports_under(graph, manifest, |id, import, link, package| {
        // Python's own library can take over from a package, and Rust's cannot.
        let is_outside = *link == Link::External || *link == Link::Nothing && manifest.ends_with("Cargo.toml");
        let is_run = !import.optional && !import.is_nested && !import.type_only;
        let is_needed = is_outside && import.kind.is_stated() && is_run;
        found.extend((is_needed && dropped.contains(package)).then(|| (id, import, package.to_owned())));
    });
    let Some(language) = found.first().and_then(|(id, ..)| graph[*id].language) else { return Vec::new() };
    let (named, home) = (words_of_manifests(graph, language, manifest, files), place_of_manifest(manifest).0);
    // A member of a Cargo workspace has only what it asks for itself.
    let counts = |dir: &&str| language.linking != Linking::Rust || paths::below(dir, home).is_some();
    let is_named = |id: FileId, package: &str| {
        let mut around = paths::ancestors(paths::parent(&graph[id].path)).filter(counts);
        around.any(|dir| paths::ancestors(package).any(|it| !it.is_empty() && named.contains(&(dir, it.to_owned()))))
    };
    found.retain(|(id, import, package)| {
        !is_named(*id, if package.contains('/') { &import.specifier } else { package })
    });
    found.into_iter().map(|(id, import, _)| (id, import)).collect()
}

/// Each with the folder that its manifest is for. Locks are left out, since they may only be behind.
fn words_of_manifests<'g>(
    graph: &'g Graph,
    language: &Language,
    like: &str,
    files: &dyn Files,
) -> FxHashSet<(&'g str, String)> {
    // `psycopg2-binary` supplies `psycopg2`, and `serde.workspace` is `serde`.
    let ends = if language.linking == Linking::Python { &['_', '.'][..] } else { &['.'] };
    let mut named = FxHashSet::default();
    for path in graph.files().map(|id| &graph[id].path) {
        let (dir, kind) = place_of_manifest(path);
        if language.manifests.contains(&kind) && !kind.ends_with(".lock") && !kind.ends_with(".sum") {
            let text = spelled(like, &nexus_syntax::decode(&files.read(path).unwrap_or_default()));
            let words = text.split(|it: char| !it.is_alphanumeric() && !"_-./".contains(it));
            let starts = words.flat_map(|word| word.match_indices(ends).map(|(at, _)| &word[..at]).chain([word]));
            named.extend(starts.map(|word| (dir, word.to_owned())));
        }
    }
    named
}

/// An `extern crate` can bring macros to all of its crate, and pytest runs the tests that do not import it too.
fn serves_other_files(linking: Linking, import: &Import) -> bool {
    match linking {
        Linking::Rust => import.kind == ImportKind::Everywhere || super::rust::is_extern_crate(import),
        _ => import.specifier.split('.').next() == Some("pytest"),
    }
}
