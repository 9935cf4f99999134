//! Tests that each reference resolves to the declaration that the language's compiler would choose.
//!
//! A fixture is a project in one string. A line that ends in `target` declares the member that is asked about. Every line
//! that uses it ends in the kind of that use: `bound`, `dispatched`, `implements` or `possible`.

mod components;
mod go;
mod java;
mod javascript;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../graph/project.rs"]
mod project;
mod python;
mod rust;
mod typescript;

use nexus_graph::members::{Member, Members};

#[track_caller]
fn check_uses(fixture: &str) {
    let graph = project::build(fixture);
    let (mut path, mut number, mut target, mut expected) = ("", 0, None, Vec::new());
    for line in fixture.lines() {
        (path, number) = line.strip_prefix("--- ").map_or((path, number + 1), |next| (next, 0));
        match line.rsplit_once("// ").or(line.rsplit_once("# ")).map(|(_, mark)| mark) {
            Some("target") => target = Some((path, number)),
            Some(kind @ ("bound" | "dispatched" | "implements" | "possible")) => {
                expected.push(format!("{path}:{number} {kind}"))
            }
            _ => {}
        }
    }
    let (path, line) = target.expect("a line is marked as the target");
    let file = graph.find(path).expect("the target is in the graph");
    let symbol = graph[file].facts().model.member_at(line).expect("the target is a member");
    let uses = Members::new(&graph).uses(Member { file, symbol });
    let describe = |used: &nexus_graph::members::MemberUse| {
        format!("{}:{} {}", graph[used.file].path, used.line, format!("{:?}", used.kind).to_lowercase())
    };
    let mut found: Vec<_> = uses.iter().map(describe).collect();
    found.sort();
    found.dedup();
    expected.sort();
    assert_eq!(found, expected);
}
