//! Source files, whole projects with their manifests, and the targets that name a place in them.

use std::collections::BTreeMap;
use std::sync::Arc;

use nexus_files::text::normalised;
use nexus_graph::{Content, Files, Graph, paths};
use nexus_syntax::{Dialect, Facts, Item, extract, outline};

use crate::resaved;
use crate::selector::Selector;

fn check_references(facts: &Facts, lines: usize) {
    let exists = |item| match item {
        Item::Declaration(at) => (at as usize) < facts.declarations.len(),
        Item::Binding(at) => (at as usize) < facts.bindings.len(),
    };
    let targets = facts.exports.iter().map(|export| export.target).chain(facts.uses.iter().map(|usage| usage.target));
    assert!(targets.chain(facts.uses.iter().filter_map(|usage| usage.owner.map(Item::Declaration))).all(exists));
    let mut imports = facts.bindings.iter().map(|binding| &binding.import).chain(&facts.star_exports);
    assert!(imports.all(|&at| (at as usize) < facts.imports.len()));
    let mut placed = facts
        .imports
        .iter()
        .map(|import| import.line)
        .chain(facts.declarations.iter().map(|declaration| declaration.line));
    assert!(placed.all(|line| line as usize <= lines), "{facts:?}");
}

/// The first line names the file. Facts refer only to what is there, and do not depend on how valid code is saved.
pub fn source(data: &[u8]) {
    let text = normalised(data);
    let Some((dialect, code)) = text.split_once('\n').and_then(|(name, code)| Some((Dialect::of(name)?, code))) else {
        return;
    };
    let marked = format!("\u{feff}{code}");
    let facts = extract(marked.as_bytes(), dialect);
    check_references(&facts, code.split('\n').count());
    // On broken code, a debug assertion of oxc can fail. The product catches that; libFuzzer would stop.
    facts.flaw.is_none().then(|| outline(marked.as_bytes(), dialect));
    let gist = |facts: &Facts| {
        let imports = facts.statements().map(|import| (import.line, import.specifier.replace('\r', "")));
        let declared =
            facts.declarations.iter().map(|declaration| (declaration.line, declaration.name.replace('\r', "")));
        (imports.chain(declared).collect::<Vec<_>>(), facts.uses.len())
    };
    let other = extract(&resaved(code)[data.len() % 3], dialect);
    if facts.flaw.is_none() && other.flaw.is_none() {
        assert_eq!(gist(&other), gist(&facts));
    }
}

struct Project<'p>(BTreeMap<&'p str, &'p str>);

impl Files for Project<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.get(path).map(|text| text.as_bytes().into())
    }
}

/// Each `--- path` line starts a file. A graph that is built file by file ends as one that is built at once.
pub fn project(data: &[u8]) {
    const MAX_FILES: usize = 24;
    const PATH_MAX: usize = 4096;
    let text = format!("\n{}", normalised(data));
    let is_path = |path: &str| {
        (1..PATH_MAX).contains(&path.len())
            && !path.starts_with('/')
            && paths::join("", path).is_some_and(|joined| joined == path)
    };
    let files = text.split("\n--- ").skip(1).filter_map(|file| file.split_once('\n')).filter(|file| is_path(file.0));
    let mut project = Project(files.take(MAX_FILES).collect());
    let folders: Vec<_> = project.0.keys().flat_map(|path| paths::ancestors(paths::parent(path))).collect();
    project.0.retain(|path, _| !folders.contains(path));
    let update = |(path, text): (&&str, &&str)| {
        let hash = xxhash_rust::xxh3::xxh3_128(text.as_bytes());
        let parsed = |dialect| Content::Parsed { hash, facts: Arc::new(extract(text.as_bytes(), dialect)) };
        ((*path).into(), Some(Dialect::of(path).map_or(Content::Opaque, parsed)))
    };
    let updates: Vec<_> = project.0.iter().map(update).collect();
    let (mut whole, mut piecemeal) = (Graph::default(), Graph::default());
    whole.apply(updates.clone(), &project);
    updates.into_iter().rev().for_each(|update| piecemeal.apply(vec![update], &project));
    let edges = |graph: &Graph| -> Vec<_> {
        let imported =
            |file| graph.in_order(graph.imported(file)).into_iter().map(|to| &graph[to].path).collect::<Vec<_>>();
        graph.files().map(|file| format!("{} -> {:?}", graph[file].path, imported(file))).collect()
    };
    assert_eq!(edges(&piecemeal), edges(&whole));
}

/// The path is the start of what was typed, and a line can be added to any path.
pub fn target(data: &[u8]) {
    let input = String::from_utf8_lossy(data);
    match Selector::split(&input) {
        Some((path, Selector::Symbol(name))) => assert_eq!(format!("{path}#{name}"), input),
        Some((path, selector)) => assert!(input.starts_with(path) && selector != Selector::Whole),
        None => assert!(Selector::split(&format!("{input}:12:5")) == Some((&input, Selector::Line(12)))),
    }
}
