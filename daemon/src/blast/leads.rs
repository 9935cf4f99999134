//! Where imports are not known, the files that mention a name are the next best thing.

use nexus_graph::blast::Reach;
use nexus_graph::{Path, paths};
use nexus_syntax::{FileClass, language_of};
use rustc_hash::FxHashSet;

use crate::map_batch;
use crate::tree::WorkTree;

/// A folder of unanalysed files would otherwise cost a search for each.
const MAX_NAMES: usize = 20;

/// The files that hold the short name of one of `targets` as a word, those in its language first.
pub(super) fn mentioning(tree: &WorkTree, targets: &[&Path], reach: &Reach) -> Vec<Path> {
    let Some(language) = targets.first().map(|path| language_of(path)) else { return Vec::new() };
    let names: Vec<_> =
        targets.iter().take(MAX_NAMES).map(|path| memchr::memmem::Finder::new(paths::short_name(path))).collect();
    let known: FxHashSet<_> = reach.impacts.iter().map(|impact| &impact.file).chain(targets.iter().copied()).collect();
    let candidates =
        tree.disk.entries.keys().filter(|path| FileClass::of(path) != FileClass::Inert && !known.contains(path));
    let root = &tree.root;
    let mentions = |path: &Path| {
        let bytes = root.read_source(path).ok()?;
        let is_word = |at: Option<usize>| {
            at.and_then(|at| bytes.get(at)).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_')
        };
        let is_in = |name: &memchr::memmem::Finder| {
            name.find_iter(&bytes).any(|at| !is_word(at.checked_sub(1)) && !is_word(Some(at + name.needle().len())))
        };
        names.iter().any(is_in).then(|| path.clone())
    };
    let mut leads: Vec<_> = map_batch(candidates.collect(), mentions).into_iter().flatten().collect();
    leads.sort_by_key(|path| language_of(path) != language);
    leads
}
