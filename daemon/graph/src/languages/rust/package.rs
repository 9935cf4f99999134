//! What a Cargo.toml says about its targets and about the crates that it takes from the checkout.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::js::strings;
use crate::languages::manifests::{Manifest, entries};
use crate::{Graph, paths};

/// Each kind of target, with the folder in which Cargo finds them and the key that stops it looking.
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
    /// Kind, name and path.
    targets: Vec<(&'static str, String, Option<String>)>,
    /// The kind and name of a target, and a feature that it requires.
    required: Vec<(&'static str, String, String)>,
    /// Its features and optional dependencies that are not on by default.
    opt_in: BTreeSet<String>,
    /// The kinds of target that are only those listed.
    only_listed: Vec<&'static str>,
    dependencies: Vec<Dependency>,
    /// `[workspace.dependencies]` and `[patch]`.
    shared: Vec<Dependency>,
}

#[derive(PartialEq)]
struct Dependency {
    key: String,
    is_renamed: bool,
    path: Option<String>,
}

fn dependencies<'v>(tables: impl Iterator<Item = &'v Value>) -> Vec<Dependency> {
    let dependency = |(key, it): (&String, &Value)| Dependency {
        key: key.replace('-', "_"),
        is_renamed: it["package"].is_string(),
        path: it["path"].as_str().map(str::to_owned),
    };
    tables.flat_map(entries).map(dependency).collect()
}

impl Package {
    pub fn of(document: &Value) -> Self {
        let (package, text) = (&document["package"], |value: &Value| value.as_str().map(str::to_owned));
        let name = text(&package["name"]).unwrap_or_default();
        let listed = |kind| {
            let targets = document[kind].as_array().into_iter().flatten();
            targets.map(move |it| (kind, text(&it["name"]).unwrap_or_default(), text(&it["path"])))
        };
        let platforms = entries(&document["target"]).map(|(_, it)| it).chain([document]);
        let tables =
            platforms.flat_map(|it| ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| &it[key]));
        let required = |kind: &'static str| {
            document[kind].as_array().into_iter().flatten().flat_map(move |target| {
                let name = text(&target["name"]).unwrap_or_default();
                strings(&target["required-features"]).map(move |feature| (kind, name.clone(), feature.to_owned()))
            })
        };
        let optional = tables.clone().flat_map(entries).filter(|(_, it)| it["optional"] == true);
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
                entries(&document["patch"]).map(|(_, it)| it).chain([&document["workspace"]["dependencies"]]),
            ),
            name,
        }
    }

    pub fn required_features(&self, kind: &str, target: &str) -> impl Iterator<Item = &str> {
        self.required.iter().filter(move |it| it.0 == kind && it.1 == target).map(|it| it.2.as_str())
    }

    /// Whether a feature, its own or that of a dependency as in `a/b`, exists and may be off.
    pub fn must_ask_for(&self, feature: &str) -> bool {
        feature.contains('/') || self.opt_in.contains(feature)
    }
}

/// A package and its folder. One whose manifest is broken or missing has Cargo's defaults.
#[derive(Clone, Copy)]
pub(in crate::languages) struct Placed<'g> {
    pub dir: &'g str,
    pub package: &'g Package,
}

fn package_in(manifest: Option<&Manifest>) -> &Package {
    static DEFAULTS: std::sync::LazyLock<Package> = std::sync::LazyLock::new(Package::default);
    if let Some(Manifest::Cargo(package)) = manifest { package } else { &DEFAULTS }
}

impl<'g> Placed<'g> {
    pub fn around(graph: &'g Graph, path: &'g str) -> Self {
        let (dir, manifest) = graph.manifests.around(paths::parent(path), "Cargo.toml").next().unwrap_or_default();
        Self { dir, package: package_in(manifest) }
    }

    pub fn library(self) -> Option<String> {
        Placed::library_in(self.dir, self.package)
    }

    fn library_in(dir: &str, package: &Package) -> Option<String> {
        paths::join(dir, package.lib_path.as_deref().unwrap_or("src/lib.rs"))
    }

    /// The paths that targets are given, and that of the usual program.
    pub fn listed_paths(self) -> impl Iterator<Item = String> {
        let listed = self.package.targets.iter().filter_map(|(.., path)| path.as_deref());
        listed.chain(["src/main.rs"]).filter_map(move |path| paths::join(self.dir, path))
    }

    /// The kind and name of the target that starts in a file.
    pub fn target_at(self, path: &'g str) -> Option<(&'static str, &'g str)> {
        let Self { dir, package } = self;
        let is_here =
            |listed: &Option<String>| listed.as_ref().and_then(|it| paths::join(dir, it)).as_deref() == Some(path);
        if let Some((kind, name, _)) = package.targets.iter().find(|(.., listed)| is_here(listed)) {
            return Some((kind, name));
        }
        match paths::below(path, dir)? {
            _ if self.library().as_deref() == Some(path) => Some(("lib", "")),
            "src/main.rs" => Some(("bin", &package.name)),
            "build.rs" => Some(("build", "")),
            inside => TARGET_KINDS.iter().find_map(|&(kind, folder, _)| {
                let file = paths::below(inside, folder)?;
                let name = file.strip_suffix("/main.rs").or(file.strip_suffix(".rs")).filter(|it| !it.contains('/'))?;
                let is_listed = package.targets.iter().any(|it| it.0 == kind && it.1 == name);
                (is_listed || !package.only_listed.contains(&kind)).then_some((kind, name))
            }),
        }
    }

    /// Whether `name` can be an outside crate. The library of `md-5` is `md5`, and that of `xml-rs` is `xml`.
    pub fn may_depend_on(self, name: &str) -> bool {
        let is_alike =
            |key: &str| key == name || key.replace('_', "") == name || key.split('_').any(|word| word == name);
        self.package.name.is_empty()
            || matches!(name, "std" | "core" | "alloc" | "proc_macro" | "test")
            || self.package.dependencies.iter().any(|dependency| is_alike(&dependency.key))
    }

    /// The root file of the crate that this package's code calls `name`, if that is in the checkout.
    pub fn crate_named(self, graph: &'g Graph, name: &str) -> Option<String> {
        let found = self.package.dependencies.iter().find_map(|dependency| {
            let above = || graph.manifests.around(self.dir, "Cargo.toml");
            let shared = || {
                above().find_map(|(dir, it)| {
                    Some((dir, package_in(it).shared.iter().find(|it| it.key == dependency.key)?))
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
