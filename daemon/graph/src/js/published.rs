//! Finds the files that a package.json names as entry points or runs in its scripts.

use nexus_syntax::Dialect;
use serde_json::{Map, Value};

use super::lookup::Pass;
use super::resolver::Resolver;
use crate::{File, FileId, Graph, paths};

const ENTRY_FIELDS: [&str; 6] = ["main", "module", "types", "typings", "bin", "exports"];
const RUNNERS: [&str; 9] = ["node", "nodemon", "tsx", "ts-node", "babel-node", "vite-node", "jiti", "bun", "deno"];
const OPTIONS_WITH_VALUE: [&str; 7] = ["-r", "--require", "--import", "--loader", "-i", "--ignore", "--exclude"];

impl Graph {
    /// If the file is an entry point of a package that is not private, returns the package's name.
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
        let is_program =
            texts_in(&manifest.0["bin"]).any(|program| paths::join(&package.dir, program).as_deref() == Some(path));
        let is_published = manifest.0["private"] != true && (is_program || has_entry && subpaths.any(leads_here));
        is_published.then_some(package.name.as_deref()?)
    }

    /// Returns the files that a package.json names as entry points or runs in scripts. Each comes as it is written, as
    /// a path from the root, and with whether it exists.
    pub(crate) fn files_named_by<'g>(&'g self, file: &'g File) -> Vec<(&'g str, String, bool)> {
        let dir = paths::parent(&file.path);
        let Some(manifest) = self.layout.manifest_at(dir) else { return Vec::new() };
        let entries = ENTRY_FIELDS.iter().flat_map(|field| texts_in(&manifest.0[field]));
        let commands = manifest.scripts().flat_map(|(_, script)| script.split([';', '&', '|']));
        let scripts = commands.filter_map(program_of);
        let mut resolver = Resolver::new(self, file);
        let look_up = |written| {
            let path = paths::join(dir, written)?;
            let is_there = resolver.file_or_folder(&path, Pass::Any).or_else(|| resolver.bundled(&path)).is_some();
            Some((written, path, is_there))
        };
        entries.chain(scripts).filter_map(look_up).collect()
    }
}

/// Returns the script that a command runs. Other paths in the command are skipped, since they may be outputs.
fn program_of(command: &str) -> Option<&str> {
    let words = command.split([' ', '"', '\'']).filter(|word| !word.is_empty());
    let mut arguments = words.skip_while(|word| !RUNNERS.contains(word)).skip(1);
    loop {
        match arguments.next()? {
            option if OPTIONS_WITH_VALUE.contains(&option) => _ = arguments.next(),
            word if word.starts_with('-') || matches!(word, "run" | "watch") => {}
            operand => return Dialect::of(operand).map(|_| operand),
        }
    }
}

/// Returns all strings in a JSON value, at any depth.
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
