//! Mermaid and DOT. Names go in as quoted labels, never as syntax.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{counted, printable};
use crate::{BlastReport, GraphDocument};

/// The most nodes in one rank of a diagram. More would be unreadable.
const MAX_NODES_PER_RANK: usize = 8;

/// The node styles for changed files, re-exporting files, users at depth 1, and deeper users.
const STYLES: [&str; 4] = [
    "fill:#ff6b6b,stroke:#c92a2a,color:#fff",
    "fill:#e9ecef,stroke:#868e96,color:#000",
    "fill:#ffd43b,stroke:#e67700,color:#000",
    "fill:#ffe066,stroke:#f59f00,color:#000",
];

fn mermaid_label(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " ./-_".contains(c);
    printable(text).chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) }).collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The first `levels` folders of a path, or the path itself if it has no more parts than that.
fn group_of(path: &str, levels: usize) -> &str {
    match levels {
        0 => "",
        _ => path.match_indices('/').nth(levels - 1).map_or(path, |(at, _)| &path[..=at]),
    }
}

/// Groups the files of one rank by folder, using ever shorter prefixes until there are few enough groups.
fn group<'p>(files: &[&'p str]) -> BTreeMap<&'p str, Vec<&'p str>> {
    let deepest = files.iter().map(|path| path.split('/').count()).max().unwrap_or(0);
    let grouped = |levels| {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        files.iter().for_each(|&path| groups.entry(group_of(path, levels)).or_default().push(path));
        groups
    };
    let mut choices = (0..=deepest).rev().map(grouped).peekable();
    while let Some(mut groups) = choices.next() {
        let would_say_nothing = choices.peek().is_none_or(|coarser| coarser.len() < 3);
        if groups.len() > MAX_NODES_PER_RANK && !would_say_nothing {
            continue;
        }
        let mut by_size: Vec<_> =
            groups.iter().map(|(name, members)| (std::cmp::Reverse(members.len()), *name)).collect();
        if by_size.len() > MAX_NODES_PER_RANK {
            by_size.sort();
            let rest =
                by_size[MAX_NODES_PER_RANK - 1..].iter().flat_map(|(_, name)| groups.remove(name)).flatten().collect();
            groups.insert("", rest);
        }
        return groups;
    }
    BTreeMap::new()
}

pub(super) fn blast_diagram(report: &BlastReport) -> String {
    let mut ranks = BTreeMap::<&str, usize>::new();
    ranks.extend(report.impacts.iter().flat_map(|impact| &impact.via).map(|path| (path.as_str(), 1)));
    ranks.extend(report.impacts.iter().map(|impact| (impact.file.as_str(), if impact.direct { 2 } else { 3 })));
    let sources = report.impacts.iter().filter_map(|impact| impact.via.first());
    ranks.extend(report.files.iter().chain(sources).map(|path| (path.as_str(), 0)));

    let mut out = String::from("flowchart TD\n");
    let (mut nodes, mut node_of) = (Vec::new(), BTreeMap::new());
    for (rank, style) in STYLES.iter().enumerate() {
        let files: Vec<_> = ranks.iter().filter(|(_, it)| **it == rank).map(|(path, _)| *path).collect();
        for (folder, members) in group(&files) {
            let (name, label) = match members[..] {
                [path] if rank == 0 => {
                    (file_name(path), format!("{}<br/>{}", mermaid_label(file_name(path)), mermaid_label(path)))
                }
                [path] => (file_name(path), mermaid_label(file_name(path))),
                _ if folder.is_empty() => ("others", counted(members.len(), "other file")),
                _ => (folder, format!("{}<br/>{}", mermaid_label(folder), counted(members.len(), "file"))),
            };
            let id = format!("n{}_{}", nodes.len(), name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            let _ = writeln!(out, "  {id}[\"{label}\"]\n  style {id} {style}");
            node_of.extend(members.into_iter().map(|path| (path, (nodes.len(), rank))));
            nodes.push(id);
        }
    }
    // Each node keeps only its heaviest arrows from an earlier rank, since drawing all would be unreadable.
    let mut weights = BTreeMap::<usize, BTreeMap<usize, usize>>::new();
    for step in report.impacts.iter().flat_map(|impact| impact.via.windows(2).skip(usize::from(impact.via_omitted > 0)))
    {
        let ((from, _), (to, _)) = (node_of[step[0].as_str()], node_of[step[1].as_str()]);
        if from != to {
            *weights.entry(to).or_default().entry(from).or_default() += 1;
        }
    }
    for (to, sources) in weights {
        let mut sources: Vec<_> = sources.into_iter().collect();
        sources.sort_by_key(|&(from, weight)| (from > to, std::cmp::Reverse(weight)));
        sources.iter().take(2).for_each(|(from, _)| _ = writeln!(out, "  {} --> {}", nodes[*from], nodes[to]));
    }
    out
}

/// The files that have an edge inside the repository, and those edges.
fn inner_edges(graph: &GraphDocument) -> (BTreeMap<&str, usize>, BTreeSet<(&str, &str)>) {
    let inner = graph.edges.iter().filter(|edge| !edge.external && graph.files.contains_key(&edge.to));
    let edges: BTreeSet<_> = inner.map(|edge| (edge.from.as_str(), edge.to.as_str())).collect();
    let files: BTreeSet<_> = edges.iter().flat_map(|&(from, to)| [from, to]).collect();
    (files.into_iter().zip(0..).collect(), edges)
}

pub(super) fn graph_mermaid(graph: &GraphDocument) -> String {
    let (files, edges) = inner_edges(graph);
    let mut out = String::from("flowchart LR\n");
    files.iter().for_each(|(path, id)| _ = writeln!(out, "  n{id}[\"{}\"]", mermaid_label(path)));
    edges.iter().for_each(|(from, to)| _ = writeln!(out, "  n{} --> n{}", files[from], files[to]));
    out
}

pub(super) fn graph_dot(graph: &GraphDocument) -> String {
    let quoted = |path: &str| format!("\"{}\"", printable(path).replace('\\', "\\\\").replace('"', "\\\""));
    let mut out = String::from("digraph imports {\n  rankdir=LR;\n  node [shape=box];\n");
    inner_edges(graph).1.iter().for_each(|(from, to)| _ = writeln!(out, "  {} -> {};", quoted(from), quoted(to)));
    out + "}\n"
}
