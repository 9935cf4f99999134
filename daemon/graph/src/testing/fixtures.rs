//! Finds the tests that read a snapshot or fixture file. Tests locate these by path and do not import them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FileId, Graph, paths};

/// Returns the tests that may read `files`: those next to the fixture folder, or else all tests further down.
pub(super) fn tests_reading(graph: &Graph, files: impl Iterator<Item = FileId>) -> FxHashSet<FileId> {
    let (mut tests_by_home, mut readers) = (FxHashMap::default(), FxHashSet::default());
    for (home, snapshot) in files.filter_map(|id| fixture_location(graph, id)) {
        let tests: &Vec<_> = tests_by_home.entry(home).or_insert_with(|| {
            let below: Vec<_> = graph.files_below(home).filter(|&id| graph[id].holds_tests()).collect();
            preferring(&below, |id| paths::parent(&graph[id].path) == home)
        });
        readers.extend(preferring(tests, |id| snapshot.is_some_and(|name| is_named_after(name, &graph[id].path))));
    }
    readers
}

/// For a file in a fixture or snapshot folder, returns that folder's parent. For a snapshot it also returns its name.
fn fixture_location(graph: &Graph, id: FileId) -> Option<(&str, Option<&str>)> {
    let path = &*graph[id].path;
    let places = paths::ancestors(paths::parent(path)).filter_map(|folder| {
        let snapshot = match paths::name(folder) {
            "testdata" => None,
            "fixtures" | "__fixtures__" | "test_data" | "golden" if graph.importers(id).next().is_none() => None,
            // Playwright names the folder after its test.
            name if name.ends_with("-snapshots") => name.strip_suffix("-snapshots"),
            "__snapshots__" => paths::below(path, folder),
            "snapshots" if path.ends_with(".snap") => paths::below(path, folder),
            _ => return None,
        };
        Some((paths::parent(folder), snapshot))
    });
    places.last()
}

/// Whether a snapshot is named after a test file, like `cart.test.ts.snap`, syrupy's `test_cart.ambr` and
/// `test_cart/total.json`, or insta's `shop__cart__total.snap`.
fn is_named_after(snapshot: &str, test: &str) -> bool {
    let (stem, _) = paths::name(test).rsplit_once('.').unwrap_or_default();
    let mut rests = snapshot.split("__").chain([snapshot]).filter_map(|word| word.strip_prefix(stem));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

/// Returns the tests that satisfy `fits`, or all of them if none does.
fn preferring(tests: &[FileId], fits: impl Fn(FileId) -> bool) -> Vec<FileId> {
    let fitting: Vec<_> = tests.iter().copied().filter(|&id| fits(id)).collect();
    if fitting.is_empty() { tests.to_vec() } else { fitting }
}
