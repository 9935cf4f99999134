//! Narrows an edit of a manifest or config to what in it changed.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value};

use super::{Cause, Change, ChangeKind, FileDiff};
use crate::js::{DEPENDENCY_FIELDS, parse_document};
use crate::languages::parse_toml;
use crate::{Files, paths};

/// The fields of package.json that decide how its code is loaded or tested.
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

/// The changes of an edited package.json or tsconfig, if both versions parse, or of a lock that pins what it did.
/// There are none for TOML that says the same.
pub(super) fn changes(diff: &FileDiff, before: &dyn Files, after: &dyn Files) -> Option<Vec<Change>> {
    let path = diff.path();
    let name = paths::name(path);
    if name.ends_with(".toml") && diff.before.is_some() && diff.vacated().is_none() {
        let read = |files: &dyn Files| parse_toml(&nexus_syntax::decode(&files.read(path)?)).ok();
        return (read(before)? == read(after)?).then(Vec::new);
    }
    if matches!(name, "package-lock.json" | "npm-shrinkwrap.json") && diff.before.is_some() && diff.vacated().is_none()
    {
        let is_bump = only_bumps_own_versions(&before.read(path)?, &after.read(path)?);
        return is_bump.then(|| vec![Change::new(path, None, ChangeKind::Module, Cause::Importers)]);
    }
    let is_config = name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig"));
    if !is_config && name != "package.json" || diff.vacated().is_some() {
        return None;
    }
    let read = |files: &dyn Files| parse_document(path, &files.read(path)?).ok();
    let (old, new) = (diff.before.as_ref().and_then(|_| read(before))?, read(after)?);
    let change = |symbol, kind, origin, value: &Value| Change {
        result: FxBuildHasher.hash_one(value.to_string()),
        ..Change::new(path, symbol, kind, origin)
    };
    let mut changes = Vec::new();
    if old != new {
        let governs = is_config || GOVERNING_FIELDS.iter().any(|field| old[field] != new[field]);
        changes.push(change(None, ChangeKind::Module, if governs { Cause::File } else { Cause::Importers }, &new));
    }
    let tables = DEPENDENCY_FIELDS.iter().flat_map(|field| [&old[field], &new[field]]).filter_map(Value::as_object);
    for package in tables.flat_map(|table| table.keys()).collect::<BTreeSet<_>>() {
        let [was, is] = [&old, &new].map(|it| DEPENDENCY_FIELDS.iter().find_map(|field| it[field].get(package)));
        let kind = match (was, is) {
            _ if was == is => continue,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Body,
        };
        changes.push(change(Some(package), kind, Cause::Dependency, is.unwrap_or(&Value::Null)));
    }
    Some(changes)
}

/// Whether two of npm's lock files differ only as `npm version` makes them: in the versions of the repository's packages.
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
    // The lines spare most locks the parser.
    old.lines().zip(new.lines()).all(|(old, new)| old == new || old.contains("\"version\""))
        && without_own_versions(&old).is_some_and(|old| Some(old) == without_own_versions(&new))
}
