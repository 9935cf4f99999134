//! Answers queries about imports: neighbours, chains, hubs, cycles and unresolved imports.

use std::collections::BTreeSet;

use nexus_api::render::counted;
use nexus_api::{
    ChainStep, Cycle, Cycles, CyclesQuery, Defect, Deps, DepsQuery, Findings, Hub, Hubs, Neighbour, Question, Why,
    WhyQuery,
};
use nexus_graph::{FileId, Link};

use crate::common::Result;
use crate::index::WorkTree;

const BRIEF_ENTRIES: usize = 60;

pub fn deps(tree: &WorkTree, question: &Question, query: &DepsQuery) -> Result<Deps> {
    let (id, graph) = (tree.locate_file(&query.file)?, &tree.graph);
    let [(imports, imports_total), (importers, importers_total)] = [false, true].map(|upwards| {
        let all = graph.neighbourhood(id, query.depth.unwrap_or(1).max(1), upwards);
        let listed = all.iter().take(question.cap(BRIEF_ENTRIES));
        (listed.map(|&(id, depth)| Neighbour { file: graph[id].path.to_string(), depth }).collect(), all.len())
    });
    let [external, unresolved] = [Link::External, Link::Unresolved].map(|kind| {
        let imports = graph[id]
            .imports()
            .filter(|(import, link)| **link == kind && (import.kind.is_stated() || kind == Link::Unresolved));
        imports.map(|(import, _)| import.specifier.to_string()).collect::<BTreeSet<_>>().into_iter().collect()
    });
    Ok(Deps {
        file: graph[id].path.to_string(),
        imports,
        imports_total,
        importers,
        importers_total,
        external,
        unresolved,
    })
}

pub fn why(tree: &WorkTree, query: &WhyQuery) -> Result<Why> {
    let (from, to, graph) = (tree.locate_file(&query.from)?, tree.locate_file(&query.to)?, &tree.graph);
    let forward = graph.chain(from, to);
    let backward = forward.is_none().then(|| graph.chain(to, from)).flatten();
    let (reversed, files) = (backward.is_some(), forward.or(backward).unwrap_or_default());
    let step = |(at, &id): (usize, &FileId)| ChainStep {
        file: graph[id].path.to_string(),
        line: files.get(at + 1).and_then(|&next| graph.import_line(id, next)),
    };
    let [from, to] = [from, to].map(|id| graph[id].path.to_string());
    Ok(Why { from, to, chain: files.iter().enumerate().map(step).collect(), reversed })
}

pub fn hubs(tree: &WorkTree, question: &Question) -> Hubs {
    let (graph, all) = (&tree.graph, tree.graph.hubs());
    let hub = |&(id, importers): &(FileId, _)| Hub {
        file: graph[id].path.to_string(),
        importers,
        imports: graph.imported(id).count(),
    };
    Hubs { hubs: all.iter().take(question.cap(BRIEF_ENTRIES)).map(hub).collect(), total: all.len() }
}

pub fn cycles(tree: &WorkTree, question: &Question, query: &CyclesQuery) -> Cycles {
    let (all, cap) = (tree.graph.cycles(query.types), question.cap(BRIEF_ENTRIES));
    let paths = |ids: &[FileId], cap| ids.iter().take(cap).map(|&id| tree.graph[id].path.to_string()).collect();
    let cycles = all.iter().take(cap).map(|cycle| Cycle {
        size: cycle.files.len(),
        files: paths(&cycle.files, cap),
        example: paths(&cycle.example, usize::MAX),
    });
    Cycles { cycles: cycles.collect(), total: all.len() }
}

pub fn unresolved(tree: &WorkTree, question: &Question) -> Findings {
    let (files, health) = (|| tree.graph.files().map(|id| &tree.graph[id]), tree.graph.health());
    let unresolved = files().flat_map(|file| {
        let imports = file.imports().filter(|(_, link)| **link == Link::Unresolved);
        imports.map(move |(import, _)| {
            (file, import.line, "unresolved-import", format!("{:?} leads to no indexed file", import.specifier))
        })
    });
    let computed = files().flat_map(|file| {
        file.facts()
            .computed_imports
            .iter()
            .map(move |&line| (file, line, "computed-import", "the name is computed".into()))
    });
    let listed = unresolved.chain(computed).take(question.cap(BRIEF_ENTRIES));
    Findings {
        problems: listed
            .map(|(file, line, kind, message)| Defect {
                change: None,
                file: file.path.to_string(),
                line,
                kind: kind.into(),
                message,
            })
            .collect(),
        total: health.unresolved_imports + health.computed_imports,
        possible: Vec::new(),
        possible_total: 0,
        summary: format!(
            "{}, and {} with a computed name.",
            counted(health.unresolved_imports, "unresolved import"),
            health.computed_imports
        ),
        uncertainties: Vec::new(),
    }
}
