//! Reads tsconfig.json and jsconfig.json, and merges in the configs that they extend.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Specifier;
use super::documents::{Document, Reader, strings};
use super::package::Packages;
use super::specifier::best_match;
use crate::{Path, paths};

/// The settings of one config. All paths are relative to the root of the work tree.
#[derive(PartialEq)]
pub(super) struct Project {
    /// The paths of the config itself and of the configs that it extends.
    pub sources: Vec<Path>,
    /// The configs that this one references, directly or indirectly.
    pub references: Vec<Path>,
    pub base_url: Option<String>,
    aliases: Vec<(String, Vec<String>)>,
    pub root_dirs: Vec<String>,
    pub module_suffixes: Vec<String>,
    pub conditions: Vec<String>,
    pub jsx_import_source: Option<String>,
    pub out_dirs: Vec<String>,
    pub root_dir: Option<String>,
    /// Whether `moduleResolution` is `node10`, which ignores `exports` and prefers any TypeScript file to JavaScript.
    pub is_node10: bool,
    pub targets_node: bool,
    allows_js: bool,
    files: Vec<String>,
    include: Vec<Glob>,
    exclude: Vec<Glob>,
}

impl Project {
    pub fn lists(&self, path: &str) -> bool {
        let is_js = nexus_syntax::Dialect::of(path) == Some(nexus_syntax::Dialect::JavaScript);
        self.files.iter().any(|file| file == path)
            || (self.allows_js || !is_js)
                && self.include.iter().any(|glob| glob.includes(path))
                && !self.exclude.iter().any(|glob| glob.matches(path))
    }

    pub fn has_aliases(&self) -> bool {
        !self.aliases.is_empty() || self.base_url.is_some()
    }

    pub fn alias_patterns(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(|(pattern, _)| pattern.as_str()).filter(|pattern| *pattern != "*")
    }

    /// Returns the paths that the `paths` option maps a specifier to, in the order to try them.
    pub fn mapped(&self, specifier: &str) -> Vec<String> {
        substitute(self.aliases.iter(), specifier)
    }

    /// Like [`Self::mapped`], but without the catch-all pattern `*`, which also matches every external package.
    pub fn alias_targets(&self, specifier: &str) -> Vec<String> {
        let targets = self.named_targets(specifier);
        if targets.iter().any(|target| is_installed(target)) { Vec::new() } else { targets }
    }

    /// Whether the `paths` option maps a specifier into `node_modules`.
    pub fn aliases_a_package(&self, specifier: &str) -> bool {
        self.named_targets(specifier).iter().any(|target| is_installed(target))
    }

    fn named_targets(&self, specifier: &str) -> Vec<String> {
        substitute(self.aliases.iter().filter(|(pattern, _)| pattern != "*"), specifier)
    }
}

fn is_installed(path: &str) -> bool {
    path.contains("node_modules/")
}

fn substitute<'a>(aliases: impl DoubleEndedIterator<Item = &'a (String, Vec<String>)>, specifier: &str) -> Vec<String> {
    let Some((targets, star)) = best_match(aliases.map(|(pattern, targets)| (pattern, targets)), specifier) else {
        return Vec::new();
    };
    targets.iter().filter_map(|target| paths::join("", &target.replacen('*', star, 1))).collect()
}

/// An entry of `include` or `exclude`, split into a literal path and a pattern below it.
#[derive(PartialEq)]
struct Glob {
    base: String,
    pattern: String,
}

impl Glob {
    fn new(path: &str) -> Self {
        let Some(wildcard) = path.find(['*', '?']) else {
            return Self { base: path.to_owned(), pattern: String::new() };
        };
        let base = paths::parent(&path[..wildcard]);
        let pattern = path[base.len()..].trim_start_matches('/').replace('[', "\\[").replace('{', "\\{");
        Self { base: base.to_owned(), pattern }
    }

    fn matches(&self, path: &str) -> bool {
        let Some(rest) = paths::below(path, &self.base) else { return false };
        let names_a_folder = !paths::name(&self.pattern).contains('.');
        let mut tried = paths::ancestors(rest).take(if names_a_folder { usize::MAX } else { 1 });
        self.pattern.is_empty()
            || tried.any(|candidate| !candidate.is_empty() && fast_glob::glob_match(&self.pattern, candidate))
    }

    /// Matches `path` by the rules of `include`, where a wildcard never matches a hidden name.
    fn includes(&self, path: &str) -> bool {
        let is_hidden = |path: &str| path.starts_with('.') || path.contains("/.");
        self.matches(path) && (is_hidden(&self.pattern) || !paths::below(path, &self.base).is_some_and(is_hidden))
    }
}

/// A config and the configs that it extends, in order of precedence.
struct Chain<'c> {
    dir: &'c str,
    configs: Vec<(Path, Arc<Document>)>,
}

impl Chain<'_> {
    /// Returns the value at a JSON pointer, and the folder of the config that sets it.
    fn get(&self, pointer: &str) -> Option<(&str, &Value)> {
        let mut values = self.configs.iter().filter_map(|(path, document)| Some((path, document.value.as_ref().ok()?)));
        let found = values.find_map(|(path, value)| Some((paths::parent(path), value.pointer(pointer)?)));
        found.filter(|(_, value)| !value.is_null())
    }

    fn texts(&self, pointer: &str) -> Vec<String> {
        self.get(pointer).into_iter().flat_map(|(_, value)| strings(value)).map(str::to_owned).collect()
    }

    fn paths(&self, pointer: &str) -> Vec<String> {
        self.get(pointer).map(|(dir, value)| self.paths_from(dir, value)).unwrap_or_default()
    }

    fn paths_from(&self, dir: &str, value: &Value) -> Vec<String> {
        let join = |text: String| match text.strip_prefix("${configDir}") {
            Some(rest) => paths::join(self.dir, rest),
            None => paths::join(dir, &text),
        };
        strings(value).filter_map(|text| join(text.replace('\\', "/"))).collect()
    }

    fn project(&self, path: &str, references: Vec<Path>) -> Project {
        let base_url = self.paths("/compilerOptions/baseUrl").pop();
        let aliases = self.get("/compilerOptions/paths").into_iter().flat_map(|(dir, table)| {
            let base = base_url.as_deref().unwrap_or(dir);
            let entries = table.as_object().into_iter().flatten();
            entries.map(move |(pattern, targets)| (pattern.clone(), self.paths_from(base, targets)))
        });
        let lowercase = |pointer| self.texts(pointer).pop().map(|text| text.to_lowercase());
        let strategy = lowercase("/compilerOptions/moduleResolution").or_else(|| lowercase("/compilerOptions/module"));
        let strategy = strategy.as_deref().unwrap_or("commonjs");
        let is_node10 = matches!(strategy, "node" | "node10" | "commonjs");
        let flag = |pointer| self.get(pointer).and_then(|(_, value)| value.as_bool());
        let allows_js = flag("/compilerOptions/allowJs").or(flag("/compilerOptions/checkJs"));
        let out_dirs = [self.paths("/compilerOptions/outDir"), self.paths("/compilerOptions/declarationDir")].concat();
        let include = match (self.get("/include"), self.get("/files")) {
            (None, None) => vec![self.dir.to_owned()],
            _ => self.paths("/include"),
        };
        let exclude = if self.get("/exclude").is_some() { self.paths("/exclude") } else { out_dirs.clone() };
        Project {
            sources: self.configs.iter().map(|(path, _)| path.clone()).collect(),
            references,
            aliases: aliases.collect(),
            base_url,
            root_dirs: self.paths("/compilerOptions/rootDirs"),
            module_suffixes: self.texts("/compilerOptions/moduleSuffixes"),
            conditions: self.texts("/compilerOptions/customConditions"),
            jsx_import_source: self.texts("/compilerOptions/jsxImportSource").pop(),
            out_dirs,
            root_dir: self.paths("/compilerOptions/rootDir").pop(),
            is_node10,
            targets_node: !is_node10 && strategy.starts_with("node"),
            allows_js: allows_js.unwrap_or(paths::name(path) == "jsconfig.json"),
            files: self.paths("/files"),
            include: include.iter().map(|path| Glob::new(path)).collect(),
            exclude: exclude.iter().map(|path| Glob::new(path)).collect(),
        }
    }
}

pub(super) fn read_all<'p>(
    configs: impl Iterator<Item = &'p str>,
    packages: &Packages,
    reader: &mut Reader,
) -> FxHashMap<Path, Project> {
    let (mut projects, mut direct) = (FxHashMap::default(), FxHashMap::default());
    for config in configs {
        // Collect the config and then its references, breadth first.
        let mut related = vec![Path::from(config)];
        let (mut next, mut seen) = (0, FxHashSet::from_iter(related.clone()));
        while let Some(member) = related.get(next).cloned() {
            let references = direct.entry(member).or_insert_with_key(|member| references_of(member, reader));
            related.extend(references.iter().filter(|&reference| seen.insert(reference.clone())).cloned());
            next += 1;
        }
        for member in &related[1..] {
            projects
                .entry(member.clone())
                .or_insert_with(|| read_chain(member, packages, reader).project(member, Vec::new()));
        }
        projects.insert(config.into(), read_chain(config, packages, reader).project(config, related.split_off(1)));
    }
    projects
}

fn references_of(config: &str, reader: &mut Reader) -> Vec<Path> {
    let document = reader.read(config);
    let listed = document.as_ref().and_then(|document| document.value.as_ref().ok()?["references"].as_array());
    let targets = listed
        .into_iter()
        .flatten()
        .filter_map(|reference| paths::join(paths::parent(config), reference["path"].as_str()?));
    targets
        .map(|path| if path.ends_with(".json") { path } else { paths::child(&path, "tsconfig.json") }.into())
        .collect()
}

fn read_chain<'c>(config: &'c str, packages: &Packages, reader: &mut Reader) -> Chain<'c> {
    let mut configs: Vec<(Path, Arc<Document>)> = Vec::new();
    // Later entries of `extends` take precedence, so a stack yields them in the right order.
    let mut pending = vec![config.to_owned()];
    while let Some(path) = pending.pop() {
        let Some(document) = reader.read(&path).filter(|_| configs.iter().all(|(seen, _)| **seen != path)) else {
            continue;
        };
        for base in document.value.iter().flat_map(|value| strings(&value["extends"])) {
            let candidates = base_candidates(paths::parent(&path), base, packages);
            pending.extend(candidates.into_iter().find(|candidate| reader.read(candidate).is_some()));
        }
        configs.push((path.into(), document));
    }
    Chain { dir: paths::parent(config), configs }
}

fn base_candidates(dir: &str, base: &str, packages: &Packages) -> Vec<String> {
    let mut stems = Vec::new();
    match Specifier::of(base) {
        Specifier::Package { name, subpath } => {
            if let Some(package) = packages.linked(dir, name) {
                let exported = super::package_entry::exported_targets(&package.exports.0, subpath, &|_| true);
                stems.extend(
                    exported
                        .iter()
                        .map(String::as_str)
                        .chain([subpath])
                        .filter_map(|target| paths::join(&package.dir, target)),
                );
            }
        }
        _ => stems.extend(paths::join(dir, base)),
    }
    let spellings = |stem: String| [format!("{stem}.json"), paths::child(&stem, "tsconfig.json")];
    stems
        .into_iter()
        .flat_map(|stem| if stem.ends_with(".json") { vec![stem] } else { spellings(stem).into() })
        .collect()
}
