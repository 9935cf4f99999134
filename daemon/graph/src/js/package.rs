//! Reads package.json files, and works out which local packages an install would link together.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::documents::{Reader, strings};
use crate::{Path, paths};

pub(crate) const DEPENDENCY_FIELDS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

#[derive(Clone, Copy)]
pub(crate) struct Manifest<'m>(pub &'m Value);

impl<'m> Manifest<'m> {
    pub(super) fn dependencies(self) -> impl Iterator<Item = (&'m str, &'m str)> {
        let tables = DEPENDENCY_FIELDS.into_iter().filter_map(|field| self.0[field].as_object());
        tables.flatten().filter_map(|(name, version_range)| Some((name.as_str(), version_range.as_str()?)))
    }

    pub fn depends_on(self, package: &str) -> bool {
        self.version_range(package).is_some()
    }

    pub(super) fn version_range(self, package: &str) -> Option<&'m str> {
        DEPENDENCY_FIELDS.iter().find_map(|field| self.0[field].get(package)?.as_str())
    }

    /// Returns the name and command of each script.
    pub fn scripts(self) -> impl Iterator<Item = (&'m str, &'m str)> {
        let scripts = self.0["scripts"].as_object().into_iter().flatten();
        scripts.filter_map(|(name, command)| Some((name.as_str(), command.as_str()?)))
    }

    pub fn test_script(self) -> &'m str {
        self.0["scripts"]["test"].as_str().unwrap_or_default()
    }
}

/// The fields of a package.json that resolution reads. Edits to other fields cause no relinking.
#[derive(PartialEq)]
pub(super) struct Package {
    pub dir: Path,
    pub name: Option<String>,
    pub types: Option<String>,
    pub main: Option<String>,
    /// The `source` and `module` fields, which only bundlers read.
    pub other_entries: Vec<String>,
    pub exports: Ordered,
    pub imports: Ordered,
    pub types_versions: Value,
    /// The dependencies that may be local, each with its folder, or with `None` if it comes from the registry after
    /// all.
    linked: FxHashMap<String, Option<Path>>,
}

/// A JSON value whose comparison respects the order of keys, which matters for export conditions.
pub(super) struct Ordered(pub Value);

impl PartialEq for Ordered {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|ordered| ordered.0.to_string());
        ours == theirs
    }
}

#[derive(Default, PartialEq)]
pub(super) struct Packages {
    pub by_dir: FxHashMap<Path, Package>,
    /// For each workspace folder, the folders of its member packages by name.
    members: FxHashMap<Path, FxHashMap<String, Path>>,
}

impl Packages {
    /// Returns the packages that contain `dir`, innermost first.
    pub fn around(&self, dir: &str) -> impl Iterator<Item = &Package> {
        paths::ancestors(dir).filter_map(|dir| self.by_dir.get(dir))
    }

    /// Returns the local package that `name` refers to when it is imported from `dir`.
    pub fn linked(&self, dir: &str, name: &str) -> Option<&Package> {
        let found = paths::ancestors(dir).find_map(|dir| {
            let requested = self.by_dir.get(dir).and_then(|package| package.linked.get(name));
            requested.map(Option::as_ref).or_else(|| self.members.get(dir)?.get(name).map(Some))
        });
        self.by_dir.get(found??)
    }
}

pub(super) fn read_all(roots: &[&str], reader: &mut Reader) -> Packages {
    let documents: Vec<_> = roots.iter().filter_map(|path| Some((*path, reader.read(path)?))).collect();
    let values = || documents.iter().filter_map(|(path, document)| Some((*path, document.value.as_ref().ok()?)));
    let mut manifests: Vec<_> = values()
        .filter(|(path, _)| paths::name(path) == "package.json")
        .map(|(path, value)| (paths::parent(path), Manifest(value)))
        .collect();
    manifests.sort_by_key(|(dir, _)| (dir.len(), *dir));

    let mut packages = Packages::default();
    for (path, value) in values() {
        let listed = match paths::name(path) {
            "package.json" => value["workspaces"].get("packages").unwrap_or(&value["workspaces"]),
            "pnpm-workspace.yaml" | "lerna.json" => &value["packages"],
            _ => continue,
        };
        let root = paths::parent(path);
        for (dir, manifest) in manifests.iter().filter(|(dir, _)| is_member(listed, root, dir)) {
            let members = packages.members.entry(root.into()).or_default();
            if let Some(name) = manifest.0["name"].as_str() {
                members.entry(name.into()).or_insert_with(|| (*dir).into());
            }
        }
    }

    let mut named = FxHashMap::<&str, Vec<_>>::default();
    for &(dir, manifest) in &manifests {
        named.entry(manifest.0["name"].as_str().unwrap_or_default()).or_default().push((dir, manifest));
    }
    for &(dir, manifest) in &manifests {
        let linked = manifest.dependencies().filter_map(|(name, version_range)| {
            Some((name.to_owned(), link(&packages, &named, dir, name, version_range)?))
        });
        let text = |field: &str| manifest.0[field].as_str().map(str::to_owned);
        let package = Package {
            dir: dir.into(),
            name: text("name"),
            types: text("typings").or_else(|| text("types")),
            main: text("main"),
            other_entries: ["source", "module"].into_iter().filter_map(text).collect(),
            exports: Ordered(manifest.0["exports"].clone()),
            imports: Ordered(manifest.0["imports"].clone()),
            types_versions: manifest.0["typesVersions"].clone(),
            linked: linked.collect(),
        };
        packages.by_dir.insert(dir.into(), package);
    }
    packages
}

fn is_member(listed: &Value, root: &str, dir: &str) -> bool {
    let Some(relative) = paths::below(dir, root).filter(|relative| !relative.is_empty()) else { return false };
    let matches = |glob: &str| {
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        fast_glob::glob_match(format!("{glob}/package.json"), format!("{relative}/package.json"))
    };
    strings(listed).any(|glob| !glob.starts_with('!') && matches(glob))
        && !strings(listed).filter_map(|glob| glob.strip_prefix('!')).any(matches)
}

/// Decides whether a dependency is a local package, and returns its folder. `Some(None)` means that it comes from the
/// registry although a local package has its name. `None` means that no local package does.
fn link(
    packages: &Packages,
    named: &FxHashMap<&str, Vec<(&str, Manifest)>>,
    dir: &str,
    name: &str,
    version_range: &str,
) -> Option<Option<Path>> {
    let (protocol, rest) = version_range.split_once(':').unwrap_or(("", version_range));
    if matches!(protocol, "file" | "link" | "portal") || rest.starts_with('.') {
        return Some(paths::join(dir, rest).map(Path::from));
    }
    // `workspace:other@*` installs `other` under this name.
    let alias = rest.rsplit_once('@').filter(|(alias, _)| protocol == "workspace" && !alias.is_empty());
    let name = alias.map_or(name, |(alias, _)| alias);
    let same_name = named.get(name)?;
    if !matches!(protocol, "" | "workspace" | "catalog") {
        return Some(None);
    }
    let member = paths::ancestors(dir).find_map(|root| packages.members.get(root)?.get(name));
    // Outside a workspace, a local package of the same name counts only if its version matches.
    let by_version = || {
        let fits = |home: &str, manifest: Manifest| {
            let version = manifest.0["version"].as_str().unwrap_or_default();
            protocol == "workspace"
                || paths::below(dir, home).is_none() && (version_range == "*" || same_series(version_range, version))
        };
        same_name.iter().find(|(home, manifest)| fits(home, *manifest)).map(|(home, _)| Path::from(*home))
    };
    Some(member.cloned().or_else(by_version))
}

fn same_series(version_range: &str, version: &str) -> bool {
    let version_range = version_range.trim_start_matches(['^', '~', '>', '=', ' ', 'v']);
    let significant = if version.starts_with("0.") { 2 } else { 1 };
    !version.is_empty() && version_range.split('.').take(significant).eq(version.split('.').take(significant))
}
