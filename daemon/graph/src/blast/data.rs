//! Finds the code that may read a changed data file, by searching string literals for the file's or its folder's name.

use nexus_syntax::FileClass;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Blind, Uncertainty, is_manifest};
use crate::testing::Role;
use crate::{Content, FileId, Files, Graph, Path, paths};

/// A file or folder name found in a string, with the folder that precedes it there if that is a plain name.
type Mention = (String, Option<String>);

/// Caches which source files mention the names of data files, so that a later query reads only edited sources.
#[derive(Default)]
pub struct Spellings {
    names: FxHashSet<String>,
    /// For the content hash of each source file, its mentions of `names` and the first line of each.
    found: FxHashMap<u128, Vec<(Mention, u32)>>,
}

impl Spellings {
    /// Returns an uncertainty for each data file in `changed` that nothing imports and some code may read.
    pub fn uncertainties(&mut self, graph: &Graph, changed: &[Path], files: &dyn Files) -> Vec<Uncertainty> {
        let data = changed.iter().filter(|path| is_unimported_data(graph, path));
        let data: Vec<_> = data.map(|path| (path, paths_naming(graph, path))).collect();
        if data.is_empty() {
            return Vec::new();
        }
        let names = data.iter().flat_map(|(_, places)| places).map(|place| paths::name(place).to_owned()).collect();
        let first = self.first_mentions(graph, names, files);
        let uncertainty = |(path, places): &(&Path, Vec<&str>)| {
            let mut mentions = places.iter().flat_map(|&place| {
                [None, Some(paths::name(paths::parent(place)).to_owned())]
                    .map(|folder| (paths::name(place).to_owned(), folder))
            });
            let ((name, _), (reader, line)) = mentions.find_map(|mention| first.get_key_value(&mention))?;
            let predicate = format!("may be read by {}:{line}, which mentions {name:?}", graph[*reader].path);
            Some(Uncertainty::about(path, Blind::NotAnalysed, true, predicate))
        };
        data.iter().filter_map(uncertainty).collect()
    }

    fn first_mentions(
        &mut self,
        graph: &Graph,
        names: FxHashSet<String>,
        files: &dyn Files,
    ) -> FxHashMap<Mention, (FileId, u32)> {
        let mut known = std::mem::take(&mut self.found);
        if !names.is_subset(&self.names) {
            known.clear();
            self.names = names;
        }
        let mut first = FxHashMap::default();
        for id in graph.files().filter(|&id| graph[id].role == Role::Code) {
            let &Content::Parsed { hash, .. } = graph[id].content() else { continue };
            let read = || Some(mentions_in(&nexus_syntax::decode(&files.read(&graph[id].path)?), &self.names));
            // A file that cannot be read is reported by the index. It is not cached here, so it is tried again.
            if !self.found.contains_key(&hash) {
                self.found.extend(known.remove(&hash).or_else(read).map(|mentions| (hash, mentions)));
            }
            for (mention, line) in self.found.get(&hash).into_iter().flatten() {
                first.entry(mention.clone()).or_insert((id, *line));
            }
        }
        first
    }
}

fn is_unimported_data(graph: &Graph, path: &str) -> bool {
    let is_unimported = |id| graph[id].role == Role::Code && graph.importers(id).len() == 0;
    FileClass::of(path) == FileClass::Data && graph.find(path).is_some_and(is_unimported) && !is_manifest(graph, path)
}

/// Returns the paths by which code may refer to a data file: its own, and the highest folder above it that holds no
/// code. Folders with code are mentioned by imports anyway, and hidden folders belong to tools.
fn paths_naming<'p>(graph: &Graph, path: &'p str) -> Vec<&'p str> {
    let holds_code = |folder| graph.files_below(folder).any(|id| FileClass::of(&graph[id].path) == FileClass::Source);
    let folders = paths::ancestors(paths::parent(path)).take_while(|folder| !folder.is_empty() && !holds_code(folder));
    [path].into_iter().chain(folders.last().filter(|folder| !paths::name(folder).starts_with('.'))).collect()
}

/// Finds `names` in the string literals of `text`. A name must be a whole path segment.
fn mentions_in(text: &str, names: &FxHashSet<String>) -> Vec<(Mention, u32)> {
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
