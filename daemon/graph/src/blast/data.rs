//! Data files that nothing imports. One is a blind spot only if code spells its name, or that of its folder.

use nexus_syntax::FileClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Blind, Uncertainty, is_manifest};
use crate::testing::Role;
use crate::{Content, FileId, Files, Graph, Path, paths};

/// A name in a string, and the folder that stands before it there, if a plain one does.
type Spelling = (String, Option<String>);

/// Which sources spell some names. It is kept between questions, so that only what was edited is read again.
#[derive(Default)]
pub struct Spellings {
    names: FxHashSet<String>,
    /// By the hash of a source: how it spells any of the names, each with the first line.
    found: FxHashMap<u128, Vec<(Spelling, u32)>>,
}

impl Spellings {
    /// For those of `changed` that are data files.
    pub fn uncertainties(&mut self, graph: &Graph, changed: &[Path], files: &dyn Files) -> Vec<Uncertainty> {
        let data = changed.iter().filter(|path| is_loose_data(graph, path));
        let data: Vec<_> = data.map(|path| (path, places_of(graph, path))).collect();
        if data.is_empty() {
            return Vec::new();
        }
        let names = data.iter().flat_map(|(_, places)| places).map(|place| paths::name(place).to_owned()).collect();
        let first = self.first_spellings(graph, names, files);
        let uncertainty = |(path, places): &(&Path, Vec<&str>)| {
            let mut spellings = places.iter().flat_map(|&place| {
                [None, Some(paths::name(paths::parent(place)).to_owned())]
                    .map(|folder| (paths::name(place).to_owned(), folder))
            });
            let ((name, _), (reader, line)) = spellings.find_map(|spelling| first.get_key_value(&spelling))?;
            let predicate = format!("may be read by {}:{line}, which spells {name:?}", graph[*reader].path);
            Some(Uncertainty::about(path, Blind::NotAnalysed, true, predicate))
        };
        data.iter().filter_map(uncertainty).collect()
    }

    fn first_spellings(
        &mut self,
        graph: &Graph,
        names: FxHashSet<String>,
        files: &dyn Files,
    ) -> FxHashMap<Spelling, (FileId, u32)> {
        let mut known = std::mem::take(&mut self.found);
        if !names.is_subset(&self.names) {
            known.clear();
            self.names = names;
        }
        let mut first = FxHashMap::default();
        for id in graph.files().filter(|&id| graph[id].role == Role::Code) {
            let &Content::Parsed { hash, .. } = graph[id].content() else { continue };
            let read =
                || spelled_in(&nexus_syntax::decode(&files.read(&graph[id].path).unwrap_or_default()), &self.names);
            for (spelling, line) in self.found.entry(hash).or_insert_with(|| known.remove(&hash).unwrap_or_else(read)) {
                first.entry(spelling.clone()).or_insert((id, *line));
            }
        }
        first
    }
}

fn is_loose_data(graph: &Graph, path: &str) -> bool {
    let is_loose = |id| graph[id].role == Role::Code && graph.importers(id).len() == 0;
    FileClass::of(path) == FileClass::Data && graph.find(path).is_some_and(is_loose) && !is_manifest(graph, path)
}

/// The file, and the highest folder above it that holds no code. Imports spell the others, and a hidden one is some tool's.
fn places_of<'p>(graph: &Graph, path: &'p str) -> Vec<&'p str> {
    let holds_code = |folder| graph.files_below(folder).any(|id| FileClass::of(&graph[id].path) == FileClass::Source);
    let folders = paths::ancestors(paths::parent(path)).take_while(|folder| !folder.is_empty() && !holds_code(folder));
    [path].into_iter().chain(folders.last().filter(|folder| !paths::name(folder).starts_with('.'))).collect()
}

/// A name counts where it is all that stands between two quotes or slashes.
fn spelled_in(text: &str, names: &FxHashSet<String>) -> Vec<(Spelling, u32)> {
    let is_plain = |folder: &&str| folder.starts_with(char::is_alphanumeric) && !folder.contains(['{', '}', ' ']);
    let mut found = FxHashMap::default();
    for (line, number) in text.lines().zip(1..) {
        let mut strings = line.split(['"', '\'', '`']);
        strings.next_back();
        for string in strings.skip(1) {
            let folders = [""].into_iter().chain(string.split('/'));
            for (name, folder) in string.split('/').zip(folders).filter(|(name, _)| names.contains(*name)) {
                found.entry((name.to_owned(), Some(folder).filter(is_plain).map(str::to_owned))).or_insert(number);
            }
        }
    }
    found.into_iter().collect()
}
