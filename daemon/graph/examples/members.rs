//! Answers questions about the members of a checkout without a daemon, to help debug a language's model.
//!
//! It reads targets such as `src/cart.ts:41` from standard input. For each it prints one line of JSON with the uses of the
//! member there. For `?src/checkout.ts:18` it prints what each reference in that line means.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use nexus_graph::members::{Member, Members, UseKind};
use nexus_graph::{Content, Files, Graph, map_batch};
use nexus_syntax::Dialect;
use serde_json::{Value, json};

struct Checkout(PathBuf);

impl Files for Checkout {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(path)).ok()
    }
}

fn main() -> std::io::Result<()> {
    let checkout = Checkout(std::env::args().nth(1).unwrap_or_else(|| ".".into()).into());
    let listed = Command::new("git").arg("-C").arg(&checkout.0).args(["ls-files", "-z"]).output()?.stdout;
    let paths: Vec<_> = String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect();
    let read = |path: &String| {
        let source = Dialect::of(path).and_then(|dialect| Some((checkout.read(path)?, dialect)));
        let parsed = source.map(|(bytes, dialect)| Content::Parsed {
            hash: 1,
            facts: Arc::new(nexus_syntax::extract(&bytes, dialect)),
        });
        (path.as_str().into(), Some(parsed.unwrap_or(Content::Opaque)))
    };
    let mut graph = Graph::default();
    graph.apply(map_batch(paths.iter().collect(), read), &checkout);
    let members = Members::new(&graph);
    for target in std::io::stdin().lines() {
        println!("{}", answer(&graph, &members, &target?).unwrap_or(json!({})));
    }
    Ok(())
}

fn answer(graph: &Graph, members: &Members, target: &str) -> Option<Value> {
    let (path, line) = target.trim_start_matches('?').rsplit_once(':')?;
    let (file, line) = (graph.find(path)?, line.parse().ok()?);
    if target.starts_with('?') {
        return Some(json!(members.explain(file, line)));
    }
    // As in the daemon, each query starts with an empty cache.
    let uses = Members::new(graph).uses(Member { file, symbol: graph[file].facts().model.member_at(line)? });
    let listed = |is_possible: bool| {
        let chosen = uses.iter().filter(|used| (used.kind == UseKind::Possible) == is_possible);
        chosen
            .map(
                |used| json!({ "file": *graph[used.file].path, "line": used.line, "kind": format!("{:?}", used.kind) }),
            )
            .collect::<Vec<_>>()
    };
    Some(json!({ "impacts": listed(false), "possible": listed(true) }))
}
