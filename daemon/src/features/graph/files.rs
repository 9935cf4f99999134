//! Writes graph.json, graph.md and index.md.

use std::collections::BTreeMap;

use nexus_api::render::markdown_code;
use nexus_api::{GraphDocument, Written};
use nexus_files::KNOWLEDGE;

use super::graph_document;
use crate::common::{Result, pretty_json};
use crate::index::WorkTree;

const NAMES: [&str; 3] = ["graph.json", "graph.md", "index.md"];

/// Rewrites the graph files that exist. Tracked ones are skipped, or they would show in `git status` after each commit.
pub fn refresh_graph_files(tree: &WorkTree) -> Result<()> {
    let is_tracked = |path: &str| tree.git.as_ref().is_ok_and(|git| git.tracks(path, false));
    write_graph_files(tree, |path| tree.root.join(path).exists() && !is_tracked(path)).map(drop)
}

pub fn write_graph_files(tree: &WorkTree, is_wanted: impl Fn(&str) -> bool) -> Result<Written> {
    let paths = NAMES.map(|name| Some(format!("{KNOWLEDGE}/{name}")).filter(|path| is_wanted(path)));
    if paths.iter().any(Option::is_some) {
        let graph = graph_document(tree);
        let texts = [pretty_json(&graph)?, summary(&graph), include_str!("index.md").into()];
        for (path, text) in paths.iter().zip(texts).filter_map(|(path, text)| Some((path.as_ref()?, text))) {
            tree.root.files().write_local(path, text.as_bytes())?;
        }
    }
    Ok(Written { files: paths.into_iter().flatten().collect() })
}

/// Lists the `limit` most frequent of `keys`, one on each line.
fn most_frequent<'k>(
    keys: impl Iterator<Item = &'k str>,
    limit: usize,
    line: impl Fn(&str, usize) -> String,
) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for key in keys {
        *counts.entry(key).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(limit).map(|(key, count)| format!("- {}\n", line(key, count))).collect()
}

fn summary(graph: &GraphDocument) -> String {
    let GraphDocument { generated_at, root, stats, nodes, edges, files, .. } = graph;
    let inner = || edges.iter().filter(|edge| !edge.external && files.contains_key(&edge.to));
    let languages =
        most_frequent(nodes.iter().map(|node| node.lang.as_str()), 20, |lang, count| format!("{lang}: {count}"));
    let imported = most_frequent(inner().map(|edge| edge.to.as_str()), 5, |id, count| {
        format!("{} (in: {count})", markdown_code(id))
    });
    let importing = most_frequent(inner().map(|edge| edge.from.as_str()), 5, |id, count| {
        format!("{} (out: {count})", markdown_code(id))
    });
    format!(
        "# Nexus Knowledge Graph\n\nGenerated: {generated_at}\nRoot: {root}\n\n\
         ## Stats\n\n- Files indexed: {}\n- Nodes: {}\n- Edges: {}\n- Unresolved: {}\n\n\
         ## Languages\n\n{languages}\n\
         ## Hub Nodes (most imported)\n\n{imported}\n\
         ## Most imports\n\n{importing}\n\
         ## How to use\n\n\
         This is a snapshot. `nexus blast FILE` and `nexus graph deps FILE` always answer from the present tree.\n\
         index.md has `jq` recipes for graph.json.\n",
        stats.total_files, stats.nodes, stats.edges, stats.unresolved_edges,
    )
}
