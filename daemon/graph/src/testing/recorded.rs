//! Snapshots and golden files, which tests find by their place and do not import.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FileId, Graph, paths};

/// The tests beside the folder that holds each of `files`, or else those further down.
pub(super) fn tests_reading(graph: &Graph, files: impl Iterator<Item = FileId>) -> FxHashSet<FileId> {
    let (mut tests_by_home, mut readers) = (FxHashMap::default(), FxHashSet::default());
    for (home, snapshot) in files.filter_map(|id| place_of(graph, id)) {
        let tests: &Vec<_> = tests_by_home.entry(home).or_insert_with(|| {
            let below: Vec<_> = graph.files_below(home).filter(|&id| graph[id].holds_tests()).collect();
            preferring(&below, |id| paths::parent(&graph[id].path) == home)
        });
        readers.extend(preferring(tests, |id| snapshot.is_some_and(|it| is_named_after(it, &graph[id].path))));
    }
    readers
}

/// The folder above the one for recordings and, for a snapshot, its name there.
fn place_of(graph: &Graph, id: FileId) -> Option<(&str, Option<&str>)> {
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

/// `cart.test.ts.snap`, syrupy's `test_cart.ambr` and `test_cart/total.json`, insta's `shop__cart__total.snap`.
fn is_named_after(snapshot: &str, test: &str) -> bool {
    let (stem, _) = paths::name(test).rsplit_once('.').unwrap_or_default();
    let mut rests = snapshot.split("__").chain([snapshot]).filter_map(|word| word.strip_prefix(stem));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

/// Those that fit, or all if none does.
fn preferring(tests: &[FileId], fits: impl Fn(FileId) -> bool) -> Vec<FileId> {
    let fitting: Vec<_> = tests.iter().copied().filter(|&id| fits(id)).collect();
    if fitting.is_empty() { tests.to_vec() } else { fitting }
}
