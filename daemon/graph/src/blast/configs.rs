//! Finds the files that a manifest or config applies to, although they do not import it.

use nexus_syntax::{FileClass, LanguageId};

use crate::js::{Specifier, types_package};
use crate::languages::manifest_dir_and_kind;
use crate::testing::{is_runner_config, tests_run_by};
use crate::{FileId, Graph, Link, paths};

const PACKAGE_FILES: [&str; 8] = [
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
];

pub fn is_manifest(graph: &Graph, path: &str) -> bool {
    PACKAGE_FILES.contains(&paths::name(path))
        || is_runner_config(path)
        || is_other_manifest(path)
        || path.ends_with(".json") && graph.layout.is_compiler_config(path)
}

/// Whether `path` is a manifest of a language other than JS/TS.
pub(super) fn is_other_manifest(path: &str) -> bool {
    let (_, kind) = manifest_dir_and_kind(path);
    LanguageId::all().any(|id| id.language().manifests.contains(&kind))
}

/// Returns the files that the manifest or config `id` applies to, sorted by path. Any other file applies to none.
fn files_configured_by(graph: &Graph, id: FileId) -> Vec<FileId> {
    let path = &graph[id].path;
    let is_source =
        |file: &FileId| graph[*file].language.is_none() && FileClass::of(&graph[*file].path) == FileClass::Source;
    if PACKAGE_FILES.contains(&paths::name(path)) {
        graph.files_below(paths::parent(path)).filter(is_source).collect()
    } else if is_other_manifest(path) {
        let (dir, kind) = manifest_dir_and_kind(path);
        let is_governed =
            |&file: &FileId| graph[file].language.is_some_and(|language| language.manifests.contains(&kind));
        graph.files_below(dir).filter(|file| *file != id && is_governed(file)).collect()
    } else if is_runner_config(path) {
        tests_run_by(graph, id)
    } else if is_manifest(graph, path) {
        graph.files().filter(is_source).filter(|&file| graph.layout.is_compiled_by(&graph[file].path, path)).collect()
    } else {
        Vec::new()
    }
}

/// For each of `packages`, returns the files below `manifest` that import it.
pub(crate) fn dependency_users(graph: &Graph, manifest: &str, packages: &[&str]) -> Vec<Vec<FileId>> {
    let mut users = vec![Vec::new(); packages.len()];
    for id in graph.files_below(paths::parent(manifest)).filter(|&id| graph[id].language.is_none()) {
        for (import, _) in graph[id].imports().filter(|(_, link)| **link == Link::External) {
            let Specifier::Package { name, .. } = Specifier::of(&import.specifier) else { continue };
            let types = types_package(name);
            for (package, users) in packages.iter().zip(&mut users) {
                if (*package == name || *package == types) && users.last() != Some(&id) {
                    users.push(id);
                }
            }
        }
    }
    users
}

impl super::Seed {
    /// Returns the seeds for a change to a whole file. For a manifest or config, these include the files that it
    /// applies to.
    pub fn whole_file(graph: &Graph, file: FileId, cause: u32) -> Vec<Self> {
        let configured = files_configured_by(graph, file);
        let governs = (!configured.is_empty()).then_some(super::Part::Governs(configured));
        std::iter::once(super::Part::Everything).chain(governs).map(|part| Self { file, part, cause }).collect()
    }
}
