//! Searches for the files that mention a name. This is the fallback for targets whose imports are not analysed.

use memchr::memmem::Finder;
use nexus_graph::blast::Reach;
use nexus_graph::{Path, map_batch, paths};
use nexus_syntax::{FileClass, Name, language_of};
use rustc_hash::FxHashSet;

use crate::index::WorkTree;

/// The most names that are searched for. Without a limit, a large folder would cost one search for each file.
const MAX_NAMES: usize = 20;

/// Returns the files that contain a name of one of `targets` as a whole word.
///
/// Files that mention the target's file name or an export come first, and within each rank so do files in the target's
/// language. If `symbols` lists some exports of a target, only those are searched for.
pub(super) fn mentioning(tree: &WorkTree, targets: &[&Path], symbols: &[(Path, Name)], reach: &Reach) -> Vec<Path> {
    let Some(language) = targets.first().map(|path| language_of(path)) else { return Vec::new() };
    let (mut specific, mut generic) = (Vec::new(), Vec::new());
    for &path in targets {
        let exports = tree.graph.find(path).map_or(&[][..], |id| &tree.graph[id].facts().exports);
        let asked: Vec<_> = symbols.iter().filter(|(file, _)| file == path).map(|(_, name)| name).collect();
        let exports = exports.iter().map(|export| &export.name).filter(|name| *name != "default");
        let exports: Vec<_> = exports.filter(|name| asked.is_empty() || asked.contains(name)).collect();
        if exports.is_empty() {
            generic.push(paths::short_name(path));
        }
        specific.extend(exports.into_iter().map(Name::as_str).chain([paths::name(path)]));
    }
    let [specific, generic] =
        [specific, generic].map(|names| names.into_iter().take(MAX_NAMES).map(Finder::new).collect::<Vec<_>>());
    let known: FxHashSet<_> = reach.impacts.iter().map(|impact| &impact.file).chain(targets.iter().copied()).collect();
    let candidates =
        tree.disk.entries.keys().filter(|path| FileClass::of(path) != FileClass::Inert && !known.contains(path));
    let root = &tree.root;
    let rank_of = |path: &Path| {
        let bytes = root.read_source(path).ok()?;
        let is_word = |at: Option<usize>| {
            at.and_then(|at| bytes.get(at)).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let is_in = |name: &Finder| {
            name.find_iter(&bytes).any(|at| !is_word(at.checked_sub(1)) && !is_word(Some(at + name.needle().len())))
        };
        let rank = [&specific, &generic].iter().position(|names| names.iter().any(is_in))?;
        Some((rank, path.clone()))
    };
    let mut mentions: Vec<_> = map_batch(candidates.collect(), rank_of).into_iter().flatten().collect();
    mentions.sort_by_key(|(rank, path)| (*rank, language_of(path) != language));
    mentions.into_iter().map(|(_, path)| path).collect()
}
