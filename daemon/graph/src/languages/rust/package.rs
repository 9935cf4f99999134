//! Reads a Cargo.toml's targets, features and path dependencies.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::js::strings;
use crate::languages::manifests::{Manifest, entries};
use crate::{Graph, paths};

/// Each kind of target, with the folder in which Cargo discovers it and the key that turns discovery off.
const TARGET_KINDS: [(&str, &str, &str); 4] = [
    ("bin", "src/bin", "autobins"),
    ("test", "tests", "autotests"),
    ("example", "examples", "autoexamples"),
    ("bench", "benches", "autobenches"),
];

#[derive(Default, PartialEq)]
pub(in crate::languages) struct Package {
    pub name: String,
    pub is_2015: bool,
    lib_name: String,
    lib_path: Option<String>,
    /// The kind, name and path of each listed target.
    targets: Vec<(&'static str, String, Option<String>)>,
    /// One entry for each required feature of a target: the target's kind and name, and the feature.
    required: Vec<(&'static str, String, String)>,
    /// The features and optional dependencies that are off by default.
    opt_in: BTreeSet<String>,
    /// The kinds of target for which automatic discovery is turned off.
    only_listed: Vec<&'static str>,
    dependencies: Vec<Dependency>,
    /// The entries of `[workspace.dependencies]` and `[patch]`.
    shared: Vec<Dependency>,
}

#[derive(PartialEq)]
struct Dependency {
    key: String,
    is_renamed: bool,
    path: Option<String>,
}

fn dependencies<'v>(tables: impl Iterator<Item = &'v Value>) -> Vec<Dependency> {
    let dependency = |(key, spec): (&String, &Value)| Dependency {
        key: key.replace('-', "_"),
        is_renamed: spec["package"].is_string(),
        path: spec["path"].as_str().map(str::to_owned),
    };
    tables.flat_map(entries).map(dependency).collect()
}

impl Package {
    pub fn of(document: &Value) -> Self {
        let (package, text) = (&document["package"], |value: &Value| value.as_str().map(str::to_owned));
        let name = text(&package["name"]).unwrap_or_default();
        let listed = |kind| {
            let targets = document[kind].as_array().into_iter().flatten();
            targets.map(move |target| (kind, text(&target["name"]).unwrap_or_default(), text(&target["path"])))
        };
        let platforms = entries(&document["target"]).map(|(_, platform)| platform).chain([document]);
        let tables = platforms
            .flat_map(|platform| ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| &platform[key]));
        let required = |kind: &'static str| {
            document[kind].as_array().into_iter().flatten().flat_map(move |target| {
                let name = text(&target["name"]).unwrap_or_default();
                strings(&target["required-features"]).map(move |feature| (kind, name.clone(), feature.to_owned()))
            })
        };
        let optional = tables.clone().flat_map(entries).filter(|(_, spec)| spec["optional"] == true);
        let mut opt_in: BTreeSet<_> =
            entries(&document["features"]).chain(optional).map(|(key, _)| key.clone()).collect();
        let mut defaults = vec!["default"];
        while let Some(feature) = defaults.pop() {
            if opt_in.remove(feature) {
                defaults.extend(strings(&document["features"][feature]));
            }
        }
        Self {
            required: TARGET_KINDS.iter().flat_map(|(kind, ..)| required(kind)).collect(),
            opt_in,
            is_2015: package["edition"].is_null() || package["edition"] == "2015",
            lib_name: text(&document["lib"]["name"]).unwrap_or_else(|| name.replace('-', "_")),
            lib_path: text(&document["lib"]["path"]),
            targets: TARGET_KINDS.iter().flat_map(|(kind, ..)| listed(*kind)).collect(),
            only_listed: TARGET_KINDS
                .iter()
                .filter(|(.., key)| package[key] == false)
                .map(|(kind, ..)| *kind)
                .collect(),
            dependencies: dependencies(tables),
            shared: dependencies(
                entries(&document["patch"]).map(|(_, patch)| patch).chain([&document["workspace"]["dependencies"]]),
            ),
            name,
        }
    }

    pub fn required_features(&self, kind: &str, target: &str) -> impl Iterator<Item = &str> {
        self.required.iter().filter(move |entry| entry.0 == kind && entry.1 == target).map(|entry| entry.2.as_str())
    }

    /// Whether a feature must be passed with `--features`: it is off by default, or belongs to a dependency, like
    /// `a/b`.
    pub fn needs_enabling(&self, feature: &str) -> bool {
        feature.contains('/') || self.opt_in.contains(feature)
    }
}

/// A package and its folder. If the manifest is broken or missing, the package has Cargo's defaults.
#[derive(Clone, Copy)]
pub(in crate::languages) struct PackageInDir<'g> {
    pub dir: &'g str,
    pub package: &'g Package,
}

fn package_in(manifest: Option<&Manifest>) -> &Package {
    static DEFAULTS: std::sync::LazyLock<Package> = std::sync::LazyLock::new(Package::default);
    if let Some(Manifest::Cargo(package)) = manifest { package } else { &DEFAULTS }
}

impl<'g> PackageInDir<'g> {
    pub fn around(graph: &'g Graph, path: &'g str) -> Self {
        let (dir, manifest) = graph.manifests.around(paths::parent(path), "Cargo.toml").next().unwrap_or_default();
        Self { dir, package: package_in(manifest) }
    }

    pub fn library(self) -> Option<String> {
        PackageInDir::library_in(self.dir, self.package)
    }

    fn library_in(dir: &str, package: &Package) -> Option<String> {
        paths::join(dir, package.lib_path.as_deref().unwrap_or("src/lib.rs"))
    }

    /// Returns the paths of the listed targets, and `src/main.rs`.
    pub fn listed_paths(self) -> impl Iterator<Item = String> {
        let listed = self.package.targets.iter().filter_map(|(.., path)| path.as_deref());
        listed.chain(["src/main.rs"]).filter_map(move |path| paths::join(self.dir, path))
    }

    /// Returns the kind and name of the target whose root file is `path`.
    pub fn target_at(self, path: &'g str) -> Option<(&'static str, &'g str)> {
        let Self { dir, package } = self;
        let is_here = |listed: &Option<String>| {
            listed.as_ref().and_then(|relative| paths::join(dir, relative)).as_deref() == Some(path)
        };
        if let Some((kind, name, _)) = package.targets.iter().find(|(.., listed)| is_here(listed)) {
            return Some((kind, name));
        }
        match paths::below(path, dir)? {
            _ if self.library().as_deref() == Some(path) => Some(("lib", "")),
            "src/main.rs" => Some(("bin", &package.name)),
            "build.rs" => Some(("build", "")),
            inside => TARGET_KINDS.iter().find_map(|&(kind, folder, _)| {
                let file = paths::below(inside, folder)?;
                let name =
                    file.strip_suffix("/main.rs").or(file.strip_suffix(".rs")).filter(|name| !name.contains('/'))?;
                let is_listed = package.targets.iter().any(|target| target.0 == kind && target.1 == name);
                (is_listed || !package.only_listed.contains(&kind)).then_some((kind, name))
            }),
        }
    }

    /// Whether `name` may be an external crate. The match is loose: the library of `md-5` is `md5`, and that of
    /// `xml-rs` is `xml`.
    pub fn may_depend_on(self, name: &str) -> bool {
        let is_alike =
            |key: &str| key == name || key.replace('_', "") == name || key.split('_').any(|word| word == name);
        self.package.name.is_empty()
            || matches!(name, "std" | "core" | "alloc" | "proc_macro" | "test")
            || self.package.dependencies.iter().any(|dependency| is_alike(&dependency.key))
    }

    /// Returns the root file of the crate that this package calls `name`, if that crate is in the repository.
    pub fn crate_named(self, graph: &'g Graph, name: &str) -> Option<String> {
        let found = self.package.dependencies.iter().find_map(|dependency| {
            let above = || graph.manifests.around(self.dir, "Cargo.toml");
            let shared = || {
                above().find_map(|(dir, manifest)| {
                    Some((dir, package_in(manifest).shared.iter().find(|shared| shared.key == dependency.key)?))
                })
            };
            let (dir, source) = if dependency.path.is_some() { (self.dir, dependency) } else { shared()? };
            let dir = paths::join(dir, source.path.as_deref()?)?;
            let package = package_in(graph.manifests.at(&dir, "Cargo.toml")?);
            let is_keyed = dependency.is_renamed || source.is_renamed || package.lib_name.is_empty();
            (name == if is_keyed { &dependency.key } else { &package.lib_name })
                .then(|| Self::library_in(&dir, package))?
        });
        found.or_else(|| self.library().filter(|_| self.package.lib_name == name))
    }
}
