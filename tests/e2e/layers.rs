//! Nexus checks the structure of its own source.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::{Repo, World, files_below};

/// Copies one of Nexus's crates, since the checkout itself must stay untouched.
fn copy_of<'w>(world: &'w World, name: &str) -> Repo<'w> {
    let repo = world.folder(name, &format!("--- Cargo.toml\n[package]\nname = \"{name}\"\nedition = \"2024\""));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    for (path, bytes) in files_below(&source.join("src")) {
        repo.write(path.strip_prefix(&source).unwrap().to_str().unwrap(), bytes);
    }
    repo
}

/// Lists the imports between the top-level modules that lie on a cycle, or between two cycles.
fn cyclic_imports(repo: &Repo) -> BTreeSet<(String, String)> {
    let module = |path: &Value| Some(path.as_str()?.strip_prefix("src/")?.split(['/', '.']).next()?.to_owned());
    let graph = repo.json(&["graph", "export"]);
    let edges = graph["edges"].as_array().unwrap().iter();
    let mut imports: BTreeSet<_> = edges.filter_map(|edge| module(&edge["from"]).zip(module(&edge["to"]))).collect();
    imports.retain(|(from, to)| from != to);
    assert!(imports.len() > 15, "too few imports were resolved: {imports:?}");
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
        let count = imports.len();
        imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if imports.len() == count {
            return imports;
        }
    }
}

#[test]
fn the_folders_of_the_daemon_and_the_client_import_each_other_in_no_cycle() {
    let world = World::new();
    for (name, low, high) in [("daemon", "src/index/mod.rs", "routes::router"), ("client", "src/system.rs", "cli::Cli")]
    {
        let repo = copy_of(&world, name);
        assert_eq!(cyclic_imports(&repo), BTreeSet::new(), "{name}");
        repo.write(low, format!("{}\nuse crate::{high};\n", repo.read(low)));
        assert_ne!(cyclic_imports(&repo), BTreeSet::new(), "an upward import in {name} went unnoticed");
    }
}
