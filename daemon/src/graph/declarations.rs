//! Declarations with their signatures and their numbers of users.

use std::cell::LazyCell;

use axum::extract::State;
use nexus_api::{Declaration, Declarations, FileQuery, FindQuery, Problem, Question};
use nexus_graph::FileId;
use nexus_graph::blast::{Part, Seed, Spread};
use nexus_syntax::{Facts, FileClass, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::http::{Answer, Answered, App, Params, Routes, routes_of};
use crate::tree::WorkTree;

const BRIEF_OUTLINE: usize = 160;
const BRIEF_MATCHES: usize = 12;

pub(super) fn routes() -> Routes {
    routes_of![outline, find]
}

/// Lists the top-level declarations of a file.
#[utoipa::path(get, path = "/graph/outline", tag = "graph", params(Question, FileQuery), responses((status = OK, body = Declarations)))]
async fn outline(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(FileQuery { file }): Params<FileQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        let id = tree.locate_file(&file)?;
        let (path, facts) = (&tree.graph[id].path, tree.graph[id].facts());
        let note = match facts.flaw {
            Some(flaw) => Some(format!("{path} {flaw}.")),
            None if FileClass::of(path) != FileClass::Source => {
                Some(format!("The declarations of {path} are not analysed."))
            }
            None => facts.declarations.is_empty().then(|| format!("{path} declares nothing of its own.")),
        };
        let all: Vec<_> = (0..facts.declarations.len() as u32).map(|index| (id, index)).collect();
        Answer::to(question, &tree.declarations(&all, question.cap(BRIEF_OUTLINE), note))
    })
    .await
}

/// Finds declarations by name: exact matches first, then those that hold it in any letter case.
#[utoipa::path(get, path = "/graph/find", tag = "graph", params(Question, FindQuery), responses((status = OK, body = Declarations)))]
async fn find(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(FindQuery { name }): Params<FindQuery>,
) -> Answered {
    app.ask(question, move |tree, question| {
        if name.is_empty() {
            return Err(Problem::bad_input("empty-name", "the name is empty").hint("give a name or a part of one"));
        }
        let mut found = Vec::new();
        for id in tree.graph.files() {
            let (file, facts) = (&tree.graph[id], tree.graph[id].facts());
            let exported = LazyCell::new(|| exported_items(facts));
            for (declaration, index) in facts.declarations.iter().zip(0..) {
                let declared = declaration.name.as_bytes();
                if declared.windows(name.len()).any(|part| part.eq_ignore_ascii_case(name.as_bytes())) {
                    let is_private = !exported.contains(&Item::Declaration(index));
                    found.push(((declaration.name != name, is_private, file.role, declared.len()), (id, index)));
                }
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        let found: Vec<_> = found.into_iter().map(|(_, declaration)| declaration).collect();
        let note = found.is_empty().then(|| format!("No top-level declaration has {name:?} in its name."));
        Answer::to(question, &tree.declarations(&found, question.cap(BRIEF_MATCHES), note))
    })
    .await
}

fn exported_items(facts: &Facts) -> FxHashSet<Item> {
    facts.exports.iter().map(|export| export.target).collect()
}

impl WorkTree {
    fn declarations(&mut self, all: &[(FileId, u32)], cap: usize, note: Option<String>) -> Declarations {
        let (graph, listed) = (&self.graph, &all[..all.len().min(cap)]);
        let seeds =
            listed.iter().zip(0..).map(|(&(file, index), cause)| Seed { file, part: Part::Declaration(index), cause });
        let files = graph.in_order(listed.iter().map(|(file, _)| *file));
        let exported: FxHashMap<_, _> = files.iter().map(|&id| (id, exported_items(graph[id].facts()))).collect();
        let is_exported = |file, index| exported[&file].contains(&Item::Declaration(index));
        let seeds: Vec<_> = seeds
            .filter(|seed| matches!(seed.part, Part::Declaration(index) if is_exported(seed.file, index)))
            .collect();
        let mut spread = Spread::new(graph, &seeds, false);
        spread.advance();
        let reach = spread.into_reach(1);

        let contents: Vec<_> = files.iter().map(|&id| (&graph[id].path, graph[id].content())).collect();
        let outlines = self.memo.versions.outlines(&contents, |path| self.root.read_source(path));
        let outlines = files.iter().zip(&outlines).filter_map(|(file, outline)| Some((*file, outline.as_deref()?)));
        let entries =
            outlines.flat_map(|(file, it)| it.entries.iter().rev().map(move |entry| ((file, &entry.name), entry)));
        let entries: FxHashMap<_, _> = entries.collect();
        let describe = |(&(file, index), cause): (&(FileId, u32), u32)| {
            let declaration = &graph[file].facts().declarations[index as usize];
            let entry = entries.get(&(file, &declaration.name));
            Declaration {
                file: graph[file].path.to_string(),
                name: declaration.name.to_string(),
                kind: declaration.kind.as_str().into(),
                line: declaration.line,
                end_line: entry.and_then(|entry| entry.spans.last()).map_or(declaration.line, |span| *span.end()),
                signature: entry.map_or(declaration.name.to_string(), |entry| entry.signature.clone()),
                exported: is_exported(file, index),
                users: reach.users_of(cause).len(),
                members: entry.iter().flat_map(|entry| &entry.members).map(|member| member.name.to_string()).collect(),
            }
        };
        Declarations {
            declarations: listed.iter().zip(0..).map(describe).collect(),
            total: all.len(),
            notes: note.into_iter().collect(),
        }
    }
}
