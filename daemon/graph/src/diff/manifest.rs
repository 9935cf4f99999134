//! Finds what an edit of a manifest, lock file or config really changed, such as a single dependency.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value};

use super::{Cause, Change, ChangeKind, FileDiff};
use crate::check::{Lack, Problem, problem};
use crate::js::{DEPENDENCY_FIELDS, parse_document};
use crate::languages::{Requirements, manifest_dir_and_kind, parse_toml};
use crate::{Files, Graph, Path, languages, paths};

/// The fields of package.json that decide how the package's code is loaded or tested.
const GOVERNING_FIELDS: [&str; 16] = [
    "name",
    "type",
    "main",
    "module",
    "browser",
    "types",
    "typings",
    "typesVersions",
    "exports",
    "imports",
    "sideEffects",
    "workspaces",
    "overrides",
    "resolutions",
    "pnpm",
    "jest",
];

/// Returns the changes in an edited manifest, tsconfig or lock file. Returns `None` if the edit cannot be narrowed
/// down, in which case the whole file counts as changed.
pub(super) fn changes(diff: &FileDiff, before: &dyn Files, after: &dyn Files) -> Option<Vec<Change>> {
    let path = diff.path();
    let (_, name) = manifest_dir_and_kind(path);
    if diff.before.is_none() || diff.vacated().is_some() {
        return None;
    }
    let texts = || {
        let [old, new] = [before, after].map(|files| Some(nexus_syntax::decode(&files.read(path)?).into_owned()));
        old.zip(new)
    };
    let harmless = || vec![Change::new(path, None, ChangeKind::Module, Cause::Importers)];
    let is_config = name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig"));
    match name {
        "package-lock.json" | "npm-shrinkwrap.json" => {
            only_bumps_own_versions(&before.read(path)?, &after.read(path)?).then(harmless)
        }
        "Cargo.lock" | "uv.lock" | "poetry.lock" => {
            texts().filter(|(old, new)| keeps_pins(old, new)).map(|_| harmless())
        }
        // These files hold only checksums, and do not choose versions.
        "go.sum" | "go.work.sum" => Some(harmless()),
        _ if is_config || name == "package.json" => {
            let read = |files: &dyn Files| parse_document(path, &files.read(path)?).ok();
            Some(of_json(path, is_config, &read(before)?, &read(after)?))
        }
        _ if name.ends_with(".toml") && texts().is_some_and(|(old, new)| is_same_toml(&old, &new)) => Some(Vec::new()),
        _ => {
            let (read, (old, new)) = (Requirements::reader_of(name)?, texts()?);
            Some(of_requirements(path, &read(&old)?, &read(&new)?))
        }
    }
}

/// Reports the imports whose dependency was removed, in languages other than JS/TS. The graph must be in its state
/// after the diff.
pub(super) fn orphaned_imports(graph: &Graph, changes: &[Change], later: &dyn Files) -> Vec<Problem> {
    let mut problems = Vec::new();
    for own in changes.chunk_by(|a, b| a.file == b.file).filter(|own| paths::name(&own[0].file) != "package.json") {
        let dropped: Vec<_> = own
            .iter()
            .filter(|change| change.drops_a_dependency())
            .filter_map(|change| change.symbol.as_deref())
            .collect();
        if !dropped.is_empty() {
            let imports = languages::imports_of_dropped(graph, &own[0].file, &dropped, later).into_iter();
            problems.extend(imports.map(|(id, import)| problem(&graph[id], import, import.line, Lack::Dependency)));
        }
    }
    problems
}

fn is_same_toml(old: &str, new: &str) -> bool {
    parse_toml(old).is_ok_and(|old| Ok(old) == parse_toml(new))
}

fn whole(path: &Path, governs: bool, result: &Value) -> Change {
    let origin = if governs { Cause::File } else { Cause::Importers };
    Change { result: FxBuildHasher.hash_one(result.to_string()), ..Change::new(path, None, ChangeKind::Module, origin) }
}

fn dependency<T: PartialEq + Hash>(path: &Path, name: &str, was: Option<T>, is: Option<T>) -> Option<Change> {
    let kind = match (&was, &is) {
        _ if was == is => return None,
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Body,
    };
    Some(Change { result: FxBuildHasher.hash_one(is), ..Change::new(path, Some(name), kind, Cause::Dependency) })
}

fn of_json(path: &Path, is_config: bool, old: &Value, new: &Value) -> Vec<Change> {
    // Node takes the first matching condition in `exports` and `imports`, so their order matters.
    let conditions = |manifest: &Value| ["exports", "imports"].map(|field| manifest[field].to_string());
    let is_reordered = conditions(old) != conditions(new);
    let governs = is_config || is_reordered || GOVERNING_FIELDS.iter().any(|field| old[field] != new[field]);
    let tables = DEPENDENCY_FIELDS.iter().flat_map(|field| [&old[field], &new[field]]).filter_map(Value::as_object);
    let packages: BTreeSet<_> = tables.flat_map(|table| table.keys()).collect();
    let dependencies = packages.into_iter().filter_map(|package| {
        let [was, is] =
            [old, new].map(|manifest| DEPENDENCY_FIELDS.iter().find_map(|field| manifest[field].get(package)));
        dependency(path, package, was.map(Value::to_string), is.map(Value::to_string))
    });
    (old != new || is_reordered).then(|| whole(path, governs, new)).into_iter().chain(dependencies).collect()
}

fn of_requirements(path: &Path, old: &Requirements, new: &Requirements) -> Vec<Change> {
    let names: BTreeSet<_> = old.dependencies.keys().chain(new.dependencies.keys()).collect();
    let dependencies = names
        .into_iter()
        .filter_map(|name| dependency(path, name, old.dependencies.get(name), new.dependencies.get(name)));
    std::iter::once(whole(path, old.settings != new.settings, &new.settings)).chain(dependencies).collect()
}

/// Whether every external package that is in both lock files keeps the versions that it had.
fn keeps_pins(old: &str, new: &str) -> bool {
    let now = Requirements::pins(new);
    Requirements::pins(old)
        .iter()
        .all(|(name, was)| now.get(name).is_none_or(|is| was.iter().all(|version| is.contains(version))))
}

/// Whether two npm lock files differ only in the versions of the repository's own packages, as after `npm version`.
fn only_bumps_own_versions(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(nexus_syntax::decode);
    let without_own_versions = |text: &str| {
        let mut lock: Map<String, Value> = serde_json::from_str(text).ok()?;
        lock.remove("version");
        let packages = lock.get_mut("packages").and_then(Value::as_object_mut).into_iter().flatten();
        let own = packages.filter(|(path, _)| !path.contains("node_modules/"));
        own.filter_map(|(_, package)| package.as_object_mut()).for_each(|package| _ = package.remove("version"));
        Some(lock)
    };
    // Compare the lines first, so that most lock files need not be parsed.
    old.lines().zip(new.lines()).all(|(old, new)| old == new || old.contains("\"version\""))
        && without_own_versions(&old).is_some_and(|old| Some(old) == without_own_versions(&new))
}
