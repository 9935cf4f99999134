//! package.json files, and which of them an install would link to one another.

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
        tables.flatten().filter_map(|(name, wanted)| Some((name.as_str(), wanted.as_str()?)))
    }

    pub fn depends_on(self, package: &str) -> bool {
        self.wanted(package).is_some()
    }

    pub(super) fn wanted(self, package: &str) -> Option<&'m str> {
        DEPENDENCY_FIELDS.iter().find_map(|field| self.0[field].get(package)?.as_str())
    }

    /// Each name with its command.
    pub fn scripts(self) -> impl Iterator<Item = (&'m str, &'m str)> {
        let scripts = self.0["scripts"].as_object().into_iter().flatten();
        scripts.filter_map(|(name, command)| Some((name.as_str(), command.as_str()?)))
    }

    pub fn test_script(self) -> &'m str {
        self.0["scripts"]["test"].as_str().unwrap_or_default()
    }
}

/// Only what resolution depends on, so that other edits of a manifest relink nothing.
#[derive(PartialEq)]
pub(super) struct Package {
    pub dir: Path,
    pub name: Option<String>,
    pub types: Option<String>,
    pub main: Option<String>,
    /// `source` and `module`, which only bundlers read.
    pub other_entries: Vec<String>,
    pub exports: Ordered,
    pub imports: Ordered,
    pub types_versions: Value,
    /// Dependencies that share a name with a local package or name a folder, and where they lead.
    linked: FxHashMap<String, Option<Path>>,
}

/// A JSON value in which the order of keys matters, as it does for conditions.
pub(super) struct Ordered(pub Value);

impl PartialEq for Ordered {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.0.to_string());
        ours == theirs
    }
}

#[derive(Default, PartialEq)]
pub(super) struct Packages {
    pub by_dir: FxHashMap<Path, Package>,
    /// The members of each workspace by name, under the workspace's folder.
    members: FxHashMap<Path, FxHashMap<String, Path>>,
}

impl Packages {
    /// The packages around `dir`, innermost first.
    pub fn around(&self, dir: &str) -> impl Iterator<Item = &Package> {
        paths::ancestors(dir).filter_map(|dir| self.by_dir.get(dir))
    }

    /// The local package that `name` means in `dir`.
    pub fn linked(&self, dir: &str, name: &str) -> Option<&Package> {
        let found = paths::ancestors(dir).find_map(|dir| {
            let asked = self.by_dir.get(dir).and_then(|package| package.linked.get(name));
            asked.map(Option::as_ref).or_else(|| self.members.get(dir)?.get(name).map(Some))
        });
        self.by_dir.get(found??)
    }
}

pub(super) fn read_all(roots: &[&str], reader: &mut Reader) -> Packages {
    let documents: Vec<_> = roots.iter().filter_map(|path| Some((*path, reader.read(path)?))).collect();
    let values = || documents.iter().filter_map(|(path, it)| Some((*path, it.value.as_ref().ok()?)));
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
        let linked = manifest
            .dependencies()
            .filter_map(|(name, wanted)| Some((name.to_owned(), link(&packages, &named, dir, name, wanted)?)));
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

/// Where a dependency leads: `Some(None)` for the registry in spite of a local namesake.
fn link(
    packages: &Packages,
    named: &FxHashMap<&str, Vec<(&str, Manifest)>>,
    dir: &str,
    name: &str,
    wanted: &str,
) -> Option<Option<Path>> {
    let (protocol, rest) = wanted.split_once(':').unwrap_or(("", wanted));
    if matches!(protocol, "file" | "link" | "portal") || rest.starts_with('.') {
        return Some(paths::join(dir, rest).map(Path::from));
    }
    // `workspace:other@*` installs `other` under this name.
    let alias = rest.rsplit_once('@').filter(|(alias, _)| protocol == "workspace" && !alias.is_empty());
    let name = alias.map_or(name, |(alias, _)| alias);
    let namesakes = named.get(name)?;
    if !matches!(protocol, "" | "workspace" | "catalog") {
        return Some(None);
    }
    let member = paths::ancestors(dir).find_map(|root| packages.members.get(root)?.get(name));
    // Outside a workspace, a namesake is only believed when it has the version that is asked for.
    let namesake = || {
        let fits = |home: &str, it: Manifest| {
            let version = it.0["version"].as_str().unwrap_or_default();
            protocol == "workspace"
                || paths::below(dir, home).is_none() && (wanted == "*" || same_series(wanted, version))
        };
        namesakes.iter().find(|(home, manifest)| fits(home, *manifest)).map(|(home, _)| Path::from(*home))
    };
    Some(member.cloned().or_else(namesake))
}

fn same_series(wanted: &str, version: &str) -> bool {
    let wanted = wanted.trim_start_matches(['^', '~', '>', '=', ' ', 'v']);
    let significant = if version.starts_with("0.") { 2 } else { 1 };
    !version.is_empty() && wanted.split('.').take(significant).eq(version.split('.').take(significant))
}
