//! Reads a Python project's name, source roots and dependencies from its settings files.

use serde_json::Value;

use crate::js::strings;
use crate::languages::manifests::{Manifest, Reader, entries, parse_toml};

/// A kind of settings file that can declare where a project's code is.
pub(in crate::languages) struct Settings {
    pub name: &'static str,
    pub makes_project: bool,
    pub read: Reader,
}

const INI: Reader = |text| Ok(Manifest::Python(Project::of_ini(text)));

pub(in crate::languages) const SETTINGS: [Settings; 5] = [
    Settings {
        name: "pyproject.toml",
        makes_project: true,
        read: |text| Ok(Manifest::Python(Project::of_pyproject(&parse_toml(text)?))),
    },
    Settings { name: "setup.cfg", makes_project: true, read: INI },
    Settings {
        name: "setup.py",
        makes_project: true,
        read: |text| Ok(Manifest::Python(Project::of_setup_script(text))),
    },
    Settings { name: "pytest.ini", makes_project: false, read: INI },
    Settings { name: "tox.ini", makes_project: false, read: INI },
];

#[derive(Default, PartialEq)]
pub(in crate::languages) struct Project {
    /// The project's name, as it would be imported.
    pub name: String,
    /// The folders that end up on `sys.path`.
    pub roots: Vec<String>,
    pub dependencies: Vec<String>,
    pub configures_pytest: bool,
}

/// Returns the package name at the start of a requirement, as it would be imported.
pub(in crate::languages) fn import_name(requirement: &str) -> String {
    let name =
        requirement.trim().split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character)).next();
    name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_")
}

impl Project {
    fn of_pyproject(document: &Value) -> Self {
        let (project, tool) = (&document["project"], &document["tool"]);
        let (setuptools, poetry, hatch) = (&tool["setuptools"], &tool["poetry"], &tool["hatch"]["build"]);
        let listed = [
            &setuptools["package-dir"][""],
            &setuptools["packages"]["find"]["where"],
            &tool["pdm"]["build"]["package-dir"],
            &tool["maturin"]["python-source"],
            &tool["uv"]["build-backend"]["module-root"],
            &tool["pytest"]["ini_options"]["pythonpath"],
            &tool["pytest"]["pythonpath"],
            &hatch["sources"],
        ];
        let froms = poetry["packages"].as_array().into_iter().flatten().filter_map(|package| package["from"].as_str());
        let wheels = strings(&hatch["targets"]["wheel"]["packages"]).map(crate::paths::parent);
        let groups = entries(&project["optional-dependencies"]).chain(entries(&document["dependency-groups"]));
        let required = groups.map(|(_, list)| list).chain([&project["dependencies"]]).flat_map(strings);
        let keyed =
            entries(&poetry["dependencies"]).chain(entries(&tool["uv"]["sources"])).map(|(name, _)| name.as_str());
        Self {
            name: import_name(project["name"].as_str().or(poetry["name"].as_str()).unwrap_or_default()),
            roots: listed.into_iter().flat_map(strings).chain(froms).chain(wheels).map(str::to_owned).collect(),
            dependencies: required.chain(keyed).map(import_name).collect(),
            configures_pytest: tool["pytest"].is_object(),
        }
    }

    /// Reads setup.cfg, pytest.ini or tox.ini.
    fn of_ini(text: &str) -> Self {
        let (mut project, mut section, mut key) = (Self::default(), "", "");
        for line in text.lines() {
            let mut value = line.trim();
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end().trim_end_matches(']');
                project.configures_pytest |= section.ends_with("pytest");
                continue;
            } else if !line.starts_with([' ', '\t']) {
                let (name, rest) = line.split_once('=').unwrap_or_default();
                (key, value) = (name.trim(), rest.trim());
            }
            match (section, key) {
                ("metadata", "name") => project.name = import_name(value),
                ("options", "package_dir") => {
                    project.roots.extend(value.strip_prefix('=').map(|root| root.trim().to_owned()))
                }
                ("pytest" | "tool:pytest", "pythonpath") => {
                    project.roots.extend(value.split_whitespace().map(str::to_owned))
                }
                _ => {}
            }
        }
        project
    }

    /// Reads setup.py. The script is not run, so only literal values are found.
    fn of_setup_script(text: &str) -> Self {
        let plain: String = text
            .chars()
            .filter(|character| !character.is_whitespace())
            .map(|character| if character == '\'' { '"' } else { character })
            .collect();
        let after = |start: &str| plain.split_once(start)?.1.split('"').next();
        let roots = after("package_dir={\"\":\"").map(str::to_owned).into_iter().collect();
        Self { name: import_name(after("name=\"").unwrap_or_default()), roots, ..Self::default() }
    }
}
