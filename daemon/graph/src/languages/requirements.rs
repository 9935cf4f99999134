//! Splits a manifest into its dependencies and the settings that affect all of its code.

use std::collections::BTreeMap;

use serde_json::Value;

use super::manifests::{entries, parse_toml};
use super::{go, python};
use crate::js::strings;
use crate::paths;

/// The manifest keys that only describe a package, and affect no code.
const METADATA: &str = "version description readme license license-file license-files authors maintainers keywords \
    categories classifiers homepage repository documentation urls publish";
/// The tools in pyproject.toml that never run the project's code.
const LINTERS: [&str; 7] = ["black", "codespell", "flake8", "isort", "mypy", "pyright", "ruff"];

/// Returns the folder that a manifest covers, and its kind. All of pip's requirement lists count as `requirements.txt`.
pub(crate) fn manifest_dir_and_kind(path: &str) -> (&str, &str) {
    let (dir, name) = (paths::parent(path), paths::name(path));
    match name.strip_suffix(".txt").or(name.strip_suffix(".in")) {
        Some(_) if paths::name(dir) == "requirements" => (paths::parent(dir), "requirements.txt"),
        Some(stem) if stem.split(['-', '_', '.']).any(|word| word == "requirements") => (dir, "requirements.txt"),
        _ => (dir, name),
    }
}

#[derive(Default)]
pub(crate) struct Requirements {
    /// Everything that the manifest says about each dependency, by name.
    pub dependencies: BTreeMap<String, Vec<String>>,
    /// The remaining settings, without those that only describe the package.
    pub settings: Value,
}

impl Requirements {
    /// Returns the parser for manifests called `name`, if there is one. The parser returns `None` for invalid text.
    pub fn reader_of(name: &str) -> Option<fn(&str) -> Option<Self>> {
        Some(match name {
            "Cargo.toml" => |text| parse_toml(text).ok().map(Self::of_cargo),
            "pyproject.toml" => |text| parse_toml(text).ok().map(Self::of_pyproject),
            "requirements.txt" => |text| Some(Self::of_list(text)),
            "go.mod" => |text| Self::of_go_module(text),
            _ => return None,
        })
    }

    /// Returns the pinned versions of each external package in Cargo.lock, uv.lock or poetry.lock. It scans the lines,
    /// because these files are too long to parse as TOML for every query.
    pub fn pins(lock: &str) -> BTreeMap<&str, Vec<&str>> {
        let mut pins = BTreeMap::<_, Vec<_>>::new();
        let marks_outside = !lock.contains("content-hash = ");
        for package in lock.split("[[package]]").skip(1) {
            let values = |key| package.lines().filter_map(move |line| line.strip_prefix(key));
            let source = values("source = ").next();
            let is_own = source
                .map_or(marks_outside, |source| source.starts_with("{ editable") || source.starts_with("{ virtual"));
            if let Some(name) = values("name = ").next().filter(|_| !is_own) {
                let pin = ["version = ", "source = ", "resolved_reference = "].into_iter().flat_map(values);
                pins.entry(name).or_default().extend(pin);
            }
        }
        pins
    }

    fn add(&mut self, name: &str, wanted: impl ToString) {
        self.dependencies.entry(name.to_owned()).or_default().push(wanted.to_string());
    }

    fn add_requirement(&mut self, requirement: &str) {
        self.add(&python::import_name(requirement), requirement);
    }

    fn of_cargo(mut document: Value) -> Self {
        let mut this = Self::default();
        let targets = entries(&document["target"]).map(|(target, _)| vec!["target".to_owned(), target.clone()]);
        let owners: Vec<_> = targets.chain([vec![], vec!["workspace".to_owned()]]).collect();
        for owner in &owners {
            for table in ["dependencies", "dev-dependencies", "build-dependencies"] {
                let keys: Vec<_> = owner.iter().map(String::as_str).chain([table]).collect();
                for (name, wanted) in entries(&take(&mut document, &keys)) {
                    let mut wanted = wanted.clone();
                    // A path dependency uses the code in its folder, whichever version is written.
                    if wanted["path"].is_string() {
                        take(&mut wanted, &["version"]);
                    }
                    this.add(name, format!("{keys:?} {wanted}"));
                }
            }
        }
        for key in METADATA.split(' ').chain(["metadata", "include", "exclude"]) {
            take(&mut document, &["package", key]);
            take(&mut document, &["workspace", "package", key]);
        }
        Self { settings: document, ..this }
    }

    fn of_pyproject(mut document: Value) -> Self {
        let mut this = Self::default();
        strings(&take(&mut document, &["project", "dependencies"]))
            .for_each(|requirement| this.add_requirement(requirement));
        for groups in [&["project", "optional-dependencies"][..], &["dependency-groups"]] {
            entries(&take(&mut document, groups))
                .flat_map(|group| strings(group.1))
                .for_each(|requirement| this.add_requirement(requirement));
        }
        let [main, groups] = ["dependencies", "group"].map(|key| take(&mut document, &["tool", "poetry", key]));
        for (name, wanted) in entries(&groups).map(|group| &group.1["dependencies"]).chain([&main]).flat_map(entries) {
            this.add(&python::import_name(name), wanted);
        }
        for key in METADATA.split(' ') {
            take(&mut document, &["project", key]);
            take(&mut document, &["tool", "poetry", key]);
        }
        LINTERS.into_iter().for_each(|tool| _ = take(&mut document, &["tool", tool]));
        Self { settings: document, ..this }
    }

    fn of_list(text: &str) -> Self {
        let (mut this, mut options) = (Self::default(), Vec::new());
        for line in text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim()) {
            match line {
                _ if line.is_empty() || line.starts_with('#') || line.starts_with("--hash") => {}
                _ if line.starts_with(char::is_alphanumeric) && !line.contains('/') => this.add_requirement(line),
                _ => options.push(line),
            }
        }
        Self { settings: options.into(), ..this }
    }

    fn of_go_module(text: &str) -> Option<Self> {
        let (mut this, mut others) = (Self::default(), Vec::new());
        for words in go::directives(text).ok()? {
            match words[..] {
                ["require", path, version] => this.add(path, version),
                ["retract", ..] => {}
                _ => others.push(words),
            }
        }
        Some(Self { settings: others.into(), ..this })
    }
}

/// Removes and returns the value at the path `keys`. Tables that become empty are removed too.
fn take(value: &mut Value, keys: &[&str]) -> Value {
    let (Some(table), [key, rest @ ..]) = (value.as_object_mut(), keys) else { return Value::Null };
    let Some(inner) = table.get_mut(*key) else { return Value::Null };
    let taken = if rest.is_empty() { inner.take() } else { take(inner, rest) };
    if inner.is_null() || inner.as_object().is_some_and(|table| table.is_empty()) {
        table.remove(*key);
    }
    taken
}
