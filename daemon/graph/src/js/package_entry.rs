//! Resolves an import of a local package through the `exports`, `imports` or `main` of its package.json.

use serde_json::Value;

use super::lookup::Pass;
use super::package::Package;
use super::resolver::Resolver;
use super::specifier::best_match;
use crate::{FileId, paths};

impl<'g> Resolver<'g> {
    /// Resolves `subpath` in a package. Like the compiler, it tries every entry for TypeScript before it accepts
    /// JavaScript.
    pub fn enter_package(&mut self, package: &Package, subpath: &str, pass: Pass) -> Option<FileId> {
        let passes = if pass == Pass::Any { &[Pass::TypeScript, Pass::Any][..] } else { &[pass] };
        let has_exports = !package.exports.0.is_null();
        if !has_exports || self.project.is_some_and(|project| project.is_node10) {
            let found = passes.iter().find_map(|&pass| self.enter_without_exports(package, subpath, pass));
            if found.is_some() {
                return found;
            }
        }
        let targets = exported_targets(&package.exports.0, subpath, &self.conditions(pass));
        passes.iter().find_map(|&pass| self.first_target(package, &targets, pass))
    }

    pub fn enter_without_exports(&mut self, package: &Package, subpath: &str, pass: Pass) -> Option<FileId> {
        if subpath.is_empty() {
            return self.folder(&package.dir, pass);
        }
        let path = paths::join(&package.dir, subpath)?;
        self.versioned_types(&package.dir, subpath, pass).or_else(|| self.file_or_folder(&path, pass))
    }

    /// Returns the targets that the `imports` field of the nearest package.json gives to a `#name`.
    pub fn subpath_import_targets(
        &self,
        specifier: &str,
        accepts: &dyn Fn(&str) -> bool,
    ) -> Option<(&'g Package, Vec<String>)> {
        let package = self.graph.layout.packages.around(self.dir).next()?;
        Some((package, mapped_targets(&package.imports.0, specifier, accepts)))
    }

    pub fn first_target(&mut self, package: &Package, targets: &[String], pass: Pass) -> Option<FileId> {
        let mut local = targets.iter().filter(|target| target.starts_with("./"));
        local.find_map(|target| self.as_written(&paths::join(&package.dir, target)?, pass))
    }

    pub fn conditions(&self, pass: Pass) -> impl Fn(&str) -> bool + use<'g> {
        let (project, requires) = (self.project, self.requires);
        move |condition| match condition {
            "default" => true,
            "types" => pass != Pass::Runtime,
            "require" => requires,
            "import" => !requires,
            "node" => project.is_some_and(|project| project.targets_node),
            custom => project.is_some_and(|project| project.conditions.iter().any(|condition| condition == custom)),
        }
    }
}

/// Returns the targets that `exports` gives to a subpath, best first.
pub(super) fn exported_targets(exports: &Value, subpath: &str, accepts: &dyn Fn(&str) -> bool) -> Vec<String> {
    let has_subpaths = exports.as_object().is_some_and(|table| table.keys().any(|key| key.starts_with('.')));
    let mut targets = Vec::new();
    match (has_subpaths, subpath) {
        (true, "") => return mapped_targets(exports, ".", accepts),
        (true, _) => return mapped_targets(exports, &format!("./{subpath}"), accepts),
        (false, "") => _ = flatten(exports, "", accepts, &mut targets),
        (false, _) => {}
    }
    targets
}

fn mapped_targets(table: &Value, key: &str, accepts: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut targets = Vec::new();
    if let Some((target, star)) = table.as_object().and_then(|table| best_match(table.iter(), key)) {
        flatten(target, star, accepts, &mut targets);
    }
    targets
}

/// Appends the paths of the accepted conditions to `targets`. Returns false at a `null`, which blocks all later ones.
fn flatten(target: &Value, star: &str, accepts: &dyn Fn(&str) -> bool, targets: &mut Vec<String>) -> bool {
    match target {
        Value::String(path) => {
            targets.push(path.replace('*', star));
            true
        }
        Value::Array(choices) => choices.iter().all(|choice| flatten(choice, star, accepts, targets)),
        Value::Object(conditions) => conditions
            .iter()
            .filter(|(name, _)| accepts(name))
            .all(|(_, nested)| flatten(nested, star, accepts, targets)),
        _ => false,
    }
}
