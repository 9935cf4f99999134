//! Guesses the source file behind a build output that does not exist, such as `src/a.ts` for `dist/a.js`.

use super::lookup::Pass;
use super::package::Package;
use super::package_entry::exported_targets;
use super::resolver::Resolver;
use crate::{FileId, paths};

const SOURCE_FOLDERS: [&str; 4] = ["src", "source", "lib", ""];

/// The most output folders that are stripped from a path. `dist/esm/production/a.js` has three.
const MAX_OUTPUT_DEPTH: usize = 3;

impl Resolver<'_> {
    /// Finds the source for `subpath` of a package whose declared entry points do not exist.
    pub fn unbuilt_entry(&mut self, package: &Package, subpath: &str) -> Option<FileId> {
        let mut targets = exported_targets(&package.exports.0, subpath, &|_| true);
        if !package.exports.0.is_null() && targets.is_empty() {
            return None;
        } else if subpath.is_empty() {
            targets.extend(package.other_entries.iter().chain(&package.types).chain(&package.main).cloned());
        } else if targets.is_empty() {
            targets.push(subpath.to_owned());
        }
        self.unbuilt_target(package, &targets).or_else(|| {
            let mut folders = SOURCE_FOLDERS.iter().filter_map(|folder| paths::join(&package.dir, folder));
            folders.find_map(|folder| self.source_at(&folder, subpath))
        })
    }

    pub fn unbuilt_target(&mut self, package: &Package, targets: &[String]) -> Option<FileId> {
        let outputs: Vec<_> = targets.iter().filter_map(|target| paths::join(&package.dir, target)).collect();
        // An export condition that the compiler ignores, such as `source`, may name the source file directly.
        let named = outputs.iter().find_map(|path| self.file(path, Pass::Any).or_else(|| self.exact(path)));
        named.or_else(|| outputs.iter().find_map(|output| self.source_of(package, output)))
    }

    /// Finds the source for a path into an output folder, such as `../dist/a.js`.
    pub fn unbuilt_path(&mut self, path: &str) -> Option<FileId> {
        let package = self.graph.layout.packages.around(paths::parent(path)).next()?;
        let out_dirs = self.graph.layout.project_at(&package.dir).map_or(&[][..], |project| &project.out_dirs);
        let is_output = paths::below(path, &paths::child(&package.dir, "dist")).is_some()
            || out_dirs.iter().any(|dir| **dir != *package.dir && paths::below(path, dir).is_some());
        is_output.then(|| self.source_of(package, path)).flatten()
    }

    fn source_of(&mut self, package: &Package, output: &str) -> Option<FileId> {
        let root_dir = self.graph.layout.project_at(&package.dir).and_then(|project| project.root_dir.clone());
        let usual = SOURCE_FOLDERS.iter().filter_map(|folder| paths::join(&package.dir, folder));
        let folders: Vec<_> = root_dir.into_iter().chain(usual).collect();
        let inside = paths::below(output, &package.dir)?;
        let without_output = inside.match_indices('/').take(MAX_OUTPUT_DEPTH).map(|(at, _)| &inside[at + 1..]);
        let mut relatives = without_output.chain([inside]);
        relatives.find_map(|relative| folders.iter().find_map(|folder| self.source_at(folder, relative)))
    }

    fn source_at(&mut self, folder: &str, relative: &str) -> Option<FileId> {
        let path = paths::join(folder, relative)?;
        if relative.is_empty() {
            return self.file(&paths::child(&path, "index"), Pass::Any);
        }
        // Bundlers add their own extensions, as in `a.esm.mjs`, so also try the bare stem.
        let stem = paths::without_extensions(&path);
        let is_script = nexus_syntax::Dialect::of(&path).is_some();
        self.file(&path, Pass::Any)
            .or_else(|| self.exact(&path))
            .or_else(|| is_script.then(|| self.file(stem, Pass::Any)).flatten())
            .or_else(|| {
                (is_script || stem == path).then(|| self.file(&paths::child(stem, "index"), Pass::Any)).flatten()
            })
    }
}
