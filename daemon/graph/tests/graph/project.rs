//! Builds a graph from a fixture, which is a whole project in one string. Each `--- path` line starts a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use nexus_graph::blast::{Part, Radius, Scope, Seed};
use nexus_graph::{Content, Files, Graph, Link};
use nexus_syntax::Dialect;

struct Sources(BTreeMap<String, String>);

impl Files for Sources {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into_bytes())
    }
}

/// Builds the graph at once and also file by file, last file first, and checks that the two agree.
pub fn build(fixture: &str) -> Graph {
    let fixture = format!("\n{fixture}");
    let files = fixture.split("\n--- ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")));
    let sources = Sources(files.map(|(path, text)| (path.to_owned(), text.to_owned())).collect());
    // Equal files share their facts, as they do in the daemon.
    let mut known = std::collections::HashMap::new();
    let updates = sources.0.iter().map(|(path, text)| {
        let parsed = |dialect| {
            let facts = known.entry((text, path.rsplit('/').next()));
            let facts = facts.or_insert_with(|| Arc::new(nexus_syntax::extract(text.as_bytes(), dialect)));
            Content::Parsed { hash: 1, facts: Arc::clone(facts) }
        };
        (path.as_str().into(), Some(Dialect::of(path).map_or(Content::Opaque, parsed)))
    });
    let updates: Vec<_> = updates.collect();
    let (mut whole, mut piecemeal) = (Graph::default(), Graph::default());
    whole.apply(updates.clone(), &sources);
    updates.into_iter().rev().for_each(|update| piecemeal.apply(vec![update], &sources));
    assert_eq!(edges(&piecemeal), edges(&whole), "edits must end where a fresh build does");
    whole
}

/// Lists each edge as `from -> to`, with `~>` if it is inferred, `-> ?` if it is unresolved, and any unusual relation.
fn edges(graph: &Graph) -> Vec<String> {
    let mut edges = Vec::new();
    for file in graph.files().map(|id| &graph[id]) {
        for (import, link) in file.imports() {
            edges.extend((*link == Link::Unresolved).then(|| format!("{} -> ?{}", file.path, import.specifier)));
            let arrow = if link.is_inferred() { "~>" } else { "->" };
            for (position, &target) in link.files().iter().enumerate() {
                let relation = Some(link.relation(import.kind, position)).filter(|relation| *relation != "imports");
                let relation = relation.map(|relation| format!(" ({relation})")).unwrap_or_default();
                edges.push(format!("{} {arrow} {}{relation}", file.path, graph[target].path));
            }
        }
    }
    edges
}

#[track_caller]
pub fn check_edges(fixture: &str, expected: &[&str]) {
    assert_eq!(edges(&build(fixture)), expected);
}

/// Checks the impacts of `path` or `path#name`, each as `depth chain:line`, with `type` if it is type-only.
#[track_caller]
pub fn check_impacts(fixture: &str, target: &str, expected: &[&str]) {
    let graph = build(fixture);
    let (path, name) = target.split_once('#').map_or((target, None), |(path, name)| (path, Some(name)));
    let file = graph.find(path).expect("the target is in the fixture");
    let part = name.map_or(Part::Everything, |name| {
        Part::Declaration(graph[file].facts().declaration(name).expect("it is declared"))
    });
    let reach = Radius::of(
        &graph,
        &[Seed { file, part, cause: 0 }],
        Scope { listed_tests: usize::MAX, ..Scope::without_tests(9) },
    )
    .reach;
    let describe = |impact| {
        let via: Vec<_> = reach.via(impact).0.into_iter().skip(1).map(|path| &**path).collect();
        let kind = if impact.type_only { " type" } else { "" };
        format!("{} {}:{}{kind}", impact.depth, via.join(" > "), impact.line.unwrap_or(0))
    };
    assert_eq!(reach.impacts.iter().map(describe).collect::<Vec<_>>(), expected);
}

/// Checks the edges between files, ignoring duplicates and edges to files that only re-export a name.
#[track_caller]
pub fn check_links(fixture: &str, expected: &[&str]) {
    let mut links = edges(&build(fixture));
    links.retain(|edge| {
        let (from, to) = edge.split_once("> ").unwrap_or_default();
        !to.ends_with("(through)") && !to.ends_with("__init__.py (loads)") && from[..from.len() - 2] != *to
    });
    links.sort();
    links.dedup();
    assert_eq!(links, expected);
}

/// Checks the commands that run the tests affected by `target`.
#[track_caller]
pub fn check_commands(fixture: &str, target: &str, expected: &[&str]) {
    let graph = build(fixture);
    let seed =
        Seed { file: graph.find(target).expect("the target is in the fixture"), part: Part::Everything, cause: 0 };
    let mut tests = Radius::of(&graph, &[seed], Scope { listed_tests: usize::MAX, ..Scope::without_tests(1) }).tests;
    tests.sort_by(|a, b| a.file.cmp(&b.file));
    let (commands, unknown) =
        nexus_graph::testing::commands(&graph, tests.iter().map(|test| &*test.file), &[target.into()]);
    assert_eq!(commands.iter().map(String::as_str).chain(unknown).collect::<Vec<_>>(), expected);
}

/// Checks what is broken in the whole project, each as `path:line specifier`.
#[track_caller]
pub fn check_problems(fixture: &str, expected: &[&str]) {
    let problems = nexus_graph::check::all_problems(&build(fixture), &|_| false);
    assert_eq!(
        problems
            .iter()
            .map(|problem| format!("{}:{} {}", problem.file, problem.line, problem.specifier))
            .collect::<Vec<_>>(),
        expected
    );
}
