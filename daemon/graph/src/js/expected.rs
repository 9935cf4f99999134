//! Computes the paths at which an unresolved JS/TS import expects its file.

use super::Specifier;
use super::package::Package;
use super::package_entry::exported_targets;
use super::resolver::Resolver;
use crate::{File, Graph, paths};

impl Graph {
    /// Returns the paths that would satisfy the import. The list is empty unless the checkout alone decides them, as it
    /// does for a relative path, a known alias or the `exports` of a local package.
    pub(crate) fn expected_paths(&self, importer: &File, specifier: &str) -> Vec<String> {
        let resolver = Resolver::new(self, importer);
        let aliased =
            || resolver.project.map(|project| project.alias_targets(specifier)).filter(|targets| !targets.is_empty());
        // SvelteKit's config can move its folders, so trust `$lib` only if the default folders exist.
        let has_usual_folders = || {
            let folders = ["src/lib", "src/routes"].map(|folder| paths::child(resolver.package_dir(), folder));
            folders.iter().any(|folder| self.has_folder(folder))
        };
        match Specifier::of(specifier) {
            Specifier::Relative => paths::join(resolver.dir, specifier).into_iter().collect(),
            _ if let Some(targets) = aliased() => targets,
            Specifier::Package { name, subpath } if let Some(package) = resolver.package_named(name) => {
                self.exported_paths(package, subpath)
            }
            _ => resolver.sveltekit_alias(specifier).filter(|_| has_usual_folders()).into_iter().collect(),
        }
    }

    /// Whether a package is available without being a dependency: an alias maps it to another package, or the host
    /// provides it, like `vscode`.
    pub(crate) fn is_supplied(&self, importer: &File, specifier: &str, package: &str) -> bool {
        self.layout.manifests_of(&importer.path).any(|(_, manifest)| manifest.0["engines"].get(package).is_some())
            || Resolver::new(self, importer).project.is_some_and(|project| project.aliases_a_package(specifier))
    }

    fn exported_paths(&self, package: &Package, subpath: &str) -> Vec<String> {
        if package.exports.0.is_null() || subpath.is_empty() {
            return Vec::new();
        }
        let targets = exported_targets(&package.exports.0, subpath, &|_| true);
        if targets.is_empty() {
            // A bundler's alias or an old resolver can still reach a file that is not exported.
            let reached = [subpath.to_owned(), format!("src/{subpath}")].map(|path| paths::child(&package.dir, &path));
            let is_there = |path: &String| self.files_starting(paths::without_extensions(path)).next().is_some();
            return if reached.iter().any(is_there) { Vec::new() } else { reached.into() };
        }
        let paths: Vec<_> = targets.iter().filter_map(|target| paths::join(&package.dir, target)).collect();
        // If a target's folder is missing, assume that the build creates it.
        if paths.iter().all(|path| self.has_folder(paths::parent(path))) { paths } else { Vec::new() }
    }

    fn has_folder(&self, dir: &str) -> bool {
        self.files_below(dir).next().is_some()
    }
}
