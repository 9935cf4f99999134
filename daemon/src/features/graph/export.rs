//! Exports the whole graph as one document.

use std::collections::BTreeMap;

use nexus_api::{GraphDocument, GraphEdge, GraphNode, GraphStats, secrets};
use nexus_graph::{File, Graph, Link, paths};
use nexus_syntax::{Flaw, language_of};

use crate::index::WorkTree;

const CERTAIN: f64 = 1.0;
const LIKELY: f64 = 0.9;
const UNRESOLVED: f64 = 0.75;

pub fn graph_document(tree: &WorkTree) -> GraphDocument {
    let graph = &tree.graph;
    let is_listed = |&id: &_| language_of(&graph[id].path) != "unknown" || graph.importers(id).next().is_some();
    let files: Vec<&File> = graph.files().filter(is_listed).map(|id| &graph[id]).collect();
    let edges: Vec<_> = files.iter().flat_map(|file| edges_of(graph, file)).collect();
    GraphDocument {
        version: 1,
        root: tree.root.display().to_string(),
        generated_at: nexus_files::now(),
        stats: GraphStats {
            total_files: files.len(),
            nodes: files.len(),
            edges: edges.len(),
            external_edges: edges.iter().filter(|edge| edge.external).count(),
            unresolved_edges: edges.iter().filter(|edge| edge.confidence_score == UNRESOLVED).count(),
        },
        nodes: files.iter().map(|file| node(tree, file)).collect(),
        edges,
        files: files.iter().map(|file| (file.path.to_string(), file.path.to_string())).collect(),
    }
}

fn node(tree: &WorkTree, file: &File) -> GraphNode {
    let is_truncated = file.facts().flaw == Some(Flaw::TooLarge);
    GraphNode {
        id: file.path.to_string(),
        label: paths::name(&file.path).into(),
        path: file.path.to_string(),
        lang: language_of(&file.path).into(),
        kind: "file".into(),
        symbol_count: file.facts().declarations.len(),
        evidence: format!("{}:1", file.path),
        size_bytes: tree.disk.entries.get(&file.path).filter(|_| !is_truncated).map(|entry| entry.stamp.size),
        truncated: is_truncated.then_some(true),
    }
}

/// Returns the edges from a file, one for each pair of target and relation.
fn edges_of(graph: &Graph, file: &File) -> impl Iterator<Item = GraphEdge> {
    let mut edges = BTreeMap::<(&str, &str), GraphEdge>::new();
    for (import, link) in file.imports() {
        let (targets, score): (Vec<&str>, _) = match link {
            Link::Files { .. } | Link::Parts(_) => (
                link.files().iter().map(|&id| &*graph[id].path).collect(),
                if link.is_inferred() { LIKELY } else { CERTAIN },
            ),
            Link::External if !import.kind.is_stated() => continue,
            Link::External => (vec![&import.specifier], LIKELY),
            Link::Unresolved => (vec![&import.specifier], UNRESOLVED),
            Link::Nothing => continue,
        };
        for (position, to) in targets.into_iter().enumerate().filter(|(_, to)| **to != *file.path) {
            let relation = link.relation(import.kind, position);
            let edge = edges.entry((to, relation)).or_insert_with(|| GraphEdge {
                from: file.path.to_string(),
                // An import may be a URL with a password in it.
                to: if link.files().is_empty() { secrets::redact(to).into() } else { to.into() },
                relation: relation.into(),
                confidence: if score == CERTAIN { "EXTRACTED" } else { "INFERRED" }.into(),
                confidence_score: score,
                source_file: file.path.to_string(),
                external: *link == Link::External,
                line: import.line,
                type_only: true,
            });
            if score > edge.confidence_score {
                (edge.confidence, edge.confidence_score) = ("EXTRACTED".into(), score);
            }
            edge.line = edge.line.min(import.line);
            edge.type_only &= import.type_only;
        }
    }
    // A `through` edge adds nothing if the same file is also imported directly.
    let is_redundant = |&(to, relation): &(&str, &str)| relation == "through" && edges.contains_key(&(to, "imports"));
    let redundant: Vec<_> = edges.keys().copied().filter(is_redundant).collect();
    for key in redundant.iter() {
        edges.remove(key);
    }
    edges.into_values().collect::<Vec<_>>().into_iter()
}
