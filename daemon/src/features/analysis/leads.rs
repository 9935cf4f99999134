//! Where imports are not known, the files that mention a name are the next best thing.

use memchr::memmem::Finder;
use nexus_graph::blast::Reach;
use nexus_graph::{Path, map_batch, paths};
use nexus_syntax::{FileClass, Name, language_of};
use rustc_hash::FxHashSet;

use crate::index::WorkTree;

/// A folder of unanalysed files would otherwise cost a search for each.
const MAX_NAMES: usize = 20;

/// The files that hold a name of one of `targets` as a word: first those with its file name or one of its exports, and
/// among equals those in its language. `symbols` are the exports that were asked about, if not all.
pub(super) fn mentioning(tree: &WorkTree, targets: &[&Path], symbols: &[(Path, Name)], reach: &Reach) -> Vec<Path> {
    let Some(language) = targets.first().map(|path| language_of(path)) else { return Vec::new() };
    let (mut telling, mut vague) = (Vec::new(), Vec::new());
    for &path in targets {
        let exports = tree.graph.find(path).map_or(&[][..], |id| &tree.graph[id].facts().exports);
        let asked: Vec<_> = symbols.iter().filter(|(file, _)| file == path).map(|(_, name)| name).collect();
        let exports = exports.iter().map(|export| &export.name).filter(|name| *name != "default");
        let exports: Vec<_> = exports.filter(|name| asked.is_empty() || asked.contains(name)).collect();
        vague.extend(exports.is_empty().then(|| paths::short_name(path)));
        telling.extend(exports.into_iter().map(Name::as_str).chain([paths::name(path)]));
    }
    let [telling, vague] =
        [telling, vague].map(|names| names.into_iter().take(MAX_NAMES).map(Finder::new).collect::<Vec<_>>());
    let known: FxHashSet<_> = reach.impacts.iter().map(|impact| &impact.file).chain(targets.iter().copied()).collect();
    let candidates =
        tree.disk.entries.keys().filter(|path| FileClass::of(path) != FileClass::Inert && !known.contains(path));
    let root = &tree.root;
    let mentions = |path: &Path| {
        let bytes = root.read_source(path).ok()?;
        let is_word = |at: Option<usize>| {
            at.and_then(|at| bytes.get(at)).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_')
        };
        let is_in = |name: &Finder| {
            name.find_iter(&bytes).any(|at| !is_word(at.checked_sub(1)) && !is_word(Some(at + name.needle().len())))
        };
        let rank = [&telling, &vague].iter().position(|names| names.iter().any(is_in))?;
        Some((rank, path.clone()))
    };
    let mut leads: Vec<_> = map_batch(candidates.collect(), mentions).into_iter().flatten().collect();
    leads.sort_by_key(|(rank, path)| (*rank, language_of(path) != language));
    leads.into_iter().map(|(_, path)| path).collect()
}
