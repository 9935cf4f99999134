//! Holds the JS/TS layout of a work tree: its packages and its tsconfig projects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::documents::{Documents, Reader};
use super::package::{self, Manifest, Packages};
use super::project::{self, Project};
use crate::{Files, Graph, Path, Update, paths};

const PROJECT_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];

#[derive(Default)]
pub(crate) struct Layout {
    documents: Documents,
    pub(super) packages: Packages,
    /// Each project, by the path of its config.
    projects: FxHashMap<Path, Project>,
    /// For each folder with a config, the one that an editor would use.
    project_in: FxHashMap<Path, Path>,
    /// The external dependencies whose names also match a path alias such as `@scope/*`.
    pub(super) aliased_dependencies: BTreeSet<String>,
    pub broken: BTreeMap<Path, String>,
    pub digest: u128,
}

fn is_root_document(path: &str) -> bool {
    let name = paths::name(path);
    PROJECT_NAMES.contains(&name) || matches!(name, "package.json" | "pnpm-workspace.yaml" | "lerna.json")
}

impl Layout {
    /// Returns the layout after the paths in `changed` were updated, or `None` if none of them affects it.
    pub fn updated(&self, graph: &Graph, changed: &[Update], files: &dyn Files) -> Option<Arc<Self>> {
        let changed = changed.iter().map(|(path, _)| path);
        let changed: Vec<_> =
            changed.filter(|path| is_root_document(path) || self.documents.contains_key(*path)).collect();
        if changed.is_empty() {
            return None;
        }
        let mut unchanged = self.documents.clone();
        changed.iter().for_each(|path| _ = unchanged.remove(*path));
        let known = self.documents.keys().chain(changed).filter(|path| is_root_document(path));
        let present = known.filter(|path| graph.content_at(path).is_some()).map(|path| &**path);
        let roots = Vec::from_iter(present.collect::<BTreeSet<_>>());
        Some(Arc::new(Self::read(&roots, Reader { graph, files, unchanged, requested: Documents::new() })))
    }

    fn read(roots: &[&str], mut reader: Reader) -> Self {
        let packages = package::read_all(roots, &mut reader);
        let configs = || roots.iter().copied().filter(|path| PROJECT_NAMES.contains(&paths::name(path)));
        let projects = project::read_all(configs(), &packages, &mut reader);
        // tsconfig.json sorts after jsconfig.json, so it wins in a folder that has both.
        let project_in = configs().map(|path| (paths::parent(path).into(), path.into())).collect();
        let documents = reader.requested;
        let present = || documents.iter().filter_map(|(path, document)| Some((path, document.as_ref()?)));
        let broken = present()
            .filter_map(|(path, document)| Some((path.clone(), document.value.as_ref().err()?.clone())))
            .collect();
        let digest = present().fold(0, |digest, (_, document)| digest ^ xxh3_128(&document.hash.to_le_bytes()));
        let patterns: BTreeSet<_> = projects.values().flat_map(Project::alias_patterns).collect();
        let manifests = present().filter_map(|(_, document)| document.value.as_ref().ok().map(Manifest));
        let dependencies: BTreeSet<_> = manifests.flat_map(Manifest::dependencies).map(|(name, _)| name).collect();
        let is_aliased = |name: &&str| patterns.iter().any(|pattern| super::match_pattern(pattern, name).is_some());
        let aliased_dependencies = dependencies.into_iter().filter(is_aliased).map(str::to_owned).collect();
        Self { documents, packages, projects, project_in, aliased_dependencies, broken, digest }
    }

    pub fn resolves_like(&self, other: &Self) -> bool {
        (&self.packages, &self.projects, &self.project_in, &self.aliased_dependencies)
            == (&other.packages, &other.projects, &other.project_in, &other.aliased_dependencies)
    }

    /// Returns the project that an editor would pick for a file: the nearest config that includes it, directly or
    /// through a reference. A file that none includes, often a test, gets the nearest project with aliases.
    pub(super) fn project_of(&self, path: &str) -> Option<&Project> {
        let nearest =
            paths::ancestors(paths::parent(path)).filter_map(|dir| self.projects.get(self.project_in.get(dir)?));
        let mut candidates = nearest.flat_map(|project| {
            std::iter::once(project).chain(project.references.iter().filter_map(|config| self.projects.get(config)))
        });
        candidates
            .clone()
            .find(|project| project.lists(path))
            .or_else(|| candidates.find(|project| project.has_aliases()))
    }

    pub(super) fn project_at(&self, dir: &str) -> Option<&Project> {
        self.projects.get(self.project_in.get(dir)?)
    }

    pub fn is_compiler_config(&self, path: &str) -> bool {
        self.projects.values().any(|project| project.sources.iter().any(|source| **source == *path))
    }

    pub fn is_compiled_by(&self, path: &str, config: &str) -> bool {
        self.project_of(path).is_some_and(|project| project.sources.iter().any(|source| **source == *config))
    }

    /// Returns the package.json files above `path`, innermost first, each with its folder.
    pub fn manifests_of<'l>(&'l self, path: &'l str) -> impl Iterator<Item = (&'l str, Manifest<'l>)> {
        paths::ancestors(paths::parent(path)).filter_map(|dir| Some((dir, self.manifest_at(dir)?)))
    }

    pub fn manifest_at(&self, dir: &str) -> Option<Manifest<'_>> {
        self.packages.by_dir.get(dir)?;
        let document = self.documents.get(paths::child(dir, "package.json").as_str())?.as_ref()?;
        document.value.as_ref().ok().map(Manifest)
    }

    pub fn is_dependency(&self, importer: &str, package: &str) -> bool {
        self.manifests_of(importer).any(|(_, manifest)| manifest.depends_on(package))
    }

    /// Returns the version of `package` that the nearest manifest asks for.
    pub fn version_range<'l>(&'l self, importer: &'l str, package: &str) -> Option<&'l str> {
        self.manifests_of(importer).find_map(|(_, manifest)| manifest.version_range(package))
    }

    /// Whether `package`, as imported by `importer`, is a package in the repository.
    pub fn is_linked(&self, importer: &str, package: &str) -> bool {
        self.packages.linked(paths::parent(importer), package).is_some()
    }
}
