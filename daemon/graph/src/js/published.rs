//! The files through which a package is used from outside the repository.

use nexus_syntax::Dialect;
use serde_json::{Map, Value};

use super::lookup::Pass;
use super::resolver::Resolver;
use crate::{File, FileId, Graph, paths};

const ENTRY_FIELDS: [&str; 6] = ["main", "module", "types", "typings", "bin", "exports"];

impl Graph {
    /// The name of the package that has this file for an entry, unless that is private.
    pub(crate) fn published_as(&self, id: FileId) -> Option<&str> {
        let path = &self[id].path;
        let package = self.layout.packages.around(paths::parent(path)).next()?;
        let (_, manifest) = self.layout.manifests_of(path).next()?;
        let has_entry = !package.exports.0.is_null() || package.main.is_some() || package.types.is_some();
        let keys = package.exports.0.as_object().into_iter().flat_map(Map::keys);
        let mut subpaths = std::iter::once("").chain(keys.filter_map(|key| key.strip_prefix("./")));
        let mut resolver = Resolver::new(self, &self[id]);
        let leads_here = |subpath| {
            let entry = resolver.enter_package(package, subpath, Pass::Any);
            entry.or_else(|| resolver.unbuilt_entry(package, subpath)) == Some(id)
        };
        let is_program = texts_in(&manifest.0["bin"]).any(|it| paths::join(&package.dir, it).as_deref() == Some(path));
        let is_published = manifest.0["private"] != true && (is_program || has_entry && subpaths.any(leads_here));
        is_published.then_some(package.name.as_deref()?)
    }

    /// The files that a package.json names as entries or in scripts: as written, from the root, and whether each is there.
    pub(crate) fn files_named_by<'g>(&'g self, file: &'g File) -> Vec<(&'g str, String, bool)> {
        let dir = paths::parent(&file.path);
        let Some(manifest) = self.layout.manifest_at(dir) else { return Vec::new() };
        let entries = ENTRY_FIELDS.iter().flat_map(|field| texts_in(&manifest.0[field]));
        let words = manifest.scripts().flat_map(|(_, command)| command.split([' ', '"', '\'', '=', ';']));
        let scripts = words.filter(|word| Dialect::of(word).is_some());
        let mut resolver = Resolver::new(self, file);
        let look_up = |written| {
            let path = paths::join(dir, written)?;
            let is_there = resolver.file_or_folder(&path, Pass::Any).or_else(|| resolver.bundled(&path)).is_some();
            Some((written, path, is_there))
        };
        entries.chain(scripts).filter_map(look_up).collect()
    }
}

/// The strings anywhere in a value.
fn texts_in(value: &Value) -> impl Iterator<Item = &str> {
    let mut pending = vec![value];
    let values = std::iter::from_fn(move || {
        let value = pending.pop()?;
        pending
            .extend(value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values)));
        Some(value)
    });
    values.filter_map(Value::as_str)
}
