//! Lists the files of a repository for the map, and gives a few lines of one file.

use std::collections::BTreeSet;

use nexus_api::Problem;
use nexus_api::ui::{Excerpt, FileMap, LinesQuery, MappedFile, SourceLine};
use nexus_graph::testing::Role;
use nexus_graph::{File, FileId, Link};
use nexus_syntax::{Binding, FileClass, Item, Use};

use crate::common::Result;
use crate::index::WorkTree;

const NEIGHBOURS: usize = 2;
const MAX_MENTIONS: usize = 12;
const MAX_LINE_CHARS: usize = 300;

fn is_code(path: &str) -> bool {
    matches!(FileClass::of(path), FileClass::Source | FileClass::ForeignCode)
}

pub fn map_of(tree: &WorkTree) -> FileMap {
    let mapped = tree.graph.files().filter_map(|id| {
        let (file, importers) = (&tree.graph[id], tree.graph.importers(id).count());
        (importers > 0 || is_code(&file.path)).then(|| MappedFile {
            file: file.path.to_string(),
            bytes: tree.disk.entries.get(&file.path).map_or(0, |entry| entry.stamp.size),
            importers,
            test: file.role != Role::Code,
        })
    });
    FileMap { files: mapped.collect() }
}

pub fn excerpt(tree: &WorkTree, query: &LinesQuery) -> Result<Excerpt> {
    let file = &tree.graph[tree.locate_file(&query.file)?];
    let path = &file.path;
    let refuse = |why: &dyn std::fmt::Display| {
        Problem::bad_input("not-source", format!("{path} {why}")).hint("open it in an editor")
    };
    // Only source code is shown, because other files may hold keys and passwords.
    if !is_code(path) {
        return Err(refuse(&"is not source code, and is not shown"));
    }
    let bytes = tree.root.read_source(path).map_err(|flaw| refuse(&flaw))?;
    let text = nexus_syntax::decode(&bytes);
    let lines: Vec<_> = text.lines().collect();

    let from = query.from.as_deref().and_then(|from| tree.graph.find(from));
    let mut named = lines_that_use(file, from, query.symbol.as_deref());
    // The facts have one line for each declaration that uses a name, so the text is searched for the other lines.
    if let Some(name) = query.symbol.as_deref().filter(|name| !matches!(*name, "" | "default")) {
        let mentions =
            |line: &str| line.split(|c: char| !(c.is_alphanumeric() || "_$".contains(c))).any(|word| word == name);
        named.extend((1..=lines.len()).filter(|number| mentions(lines[number - 1])));
    }
    let asked = query.line.map(|line| line as usize);
    let marked: BTreeSet<_> = named.iter().copied().take(MAX_MENTIONS).chain(asked).collect();
    let around = |&number: &usize| number.saturating_sub(NEIGHBOURS).max(1)..=(number + NEIGHBOURS).min(lines.len());
    let shown: BTreeSet<_> = marked.iter().flat_map(around).collect();
    let line = |&number: &usize| SourceLine {
        number,
        text: lines[number - 1].chars().take(MAX_LINE_CHARS).collect(),
        marked: marked.contains(&number),
    };
    Ok(Excerpt {
        file: path.to_string(),
        lines: shown.iter().map(line).collect(),
        left_out: named.iter().filter(|number| !shown.contains(number)).count(),
    })
}

/// Returns the lines where a file imports or uses something from `from`, under any local name.
fn lines_that_use(file: &File, from: Option<FileId>, symbol: Option<&str>) -> BTreeSet<usize> {
    let (facts, links) = (file.facts(), file.imports().map(|(_, link)| link).collect::<Vec<_>>());
    let is_meant = |binding: &Binding| {
        matches!(links[binding.import as usize], Link::Files { files, .. } if from.is_some_and(|source| files.contains(&source)))
            && symbol.is_none_or(|symbol| binding.access.names().any(|name| name == symbol))
    };
    let is_of_meant =
        |usage: &&Use| matches!(usage.target, Item::Binding(at) if is_meant(&facts.bindings[at as usize]));
    let imports = facts.bindings.iter().filter(|binding| is_meant(binding)).map(|binding| binding.line);
    imports.chain(facts.uses.iter().filter(is_of_meant).map(|usage| usage.line)).map(|line| line as usize).collect()
}
