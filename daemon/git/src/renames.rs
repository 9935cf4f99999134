//! Pairs deleted files with the added files that they became.

use nexus_graph::{Path, paths};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Blob, Difference, SnapshotFiles};

/// Two files are paired if they have half their content in common, which is git's own threshold.
const MIN_SIMILARITY: f64 = 0.5;
/// Beyond this many pairs, only files with the same name are compared.
const MAX_COMPARISONS: usize = 10_000;

pub type Side = Option<(Path, Blob)>;

/// Returns the earlier and later side of each changed file, sorted by its present path.
pub fn pair(differences: Vec<Difference>, before: SnapshotFiles, after: SnapshotFiles) -> Vec<[Side; 2]> {
    let (mut pairs, mut deleted, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for Difference { path, before, after } in differences {
        match (before, after) {
            (Some(blob), None) => deleted.push(Some((path, blob))),
            (None, Some(blob)) => added.push(Some((path, blob))),
            sides => pairs.push([sides.0, sides.1].map(|blob| Some((path.clone(), blob?)))),
        }
    }
    if !deleted.is_empty() && !added.is_empty() {
        for (old, new) in matches(&deleted, &added, before, after) {
            if deleted[old].is_some() && added[new].is_some() {
                pairs.push([deleted[old].take(), added[new].take()]);
            }
        }
    }
    pairs.extend(deleted.into_iter().flatten().map(|old| [Some(old), None]));
    pairs.extend(added.into_iter().flatten().map(|new| [None, Some(new)]));
    pairs.sort_by_cached_key(|[old, new]| new.as_ref().or(old.as_ref()).map(|(path, _)| path.clone()));
    pairs
}

/// Returns the pairs of positions in `deleted` and `added` whose files are alike, best first.
fn matches(deleted: &[Side], added: &[Side], before: SnapshotFiles, after: SnapshotFiles) -> Vec<(usize, usize)> {
    let [deleted, added] = [deleted, added].map(|sides| sides.iter().flatten().collect::<Vec<_>>());
    let is_large = deleted.len() * added.len() > MAX_COMPARISONS;
    let (mut by_blob, mut by_name) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    let group = |path| if is_large { paths::name(path) } else { "" };
    for (at, (path, blob)) in added.iter().enumerate().rev() {
        by_blob.entry(blob.id).or_default().push(at);
        by_name.entry(group(path)).or_default().push(at);
    }
    let (mut scored, mut added_lines) = (Vec::new(), FxHashMap::default());
    for (old, (path, blob)) in deleted.iter().enumerate() {
        if let Some(new) = by_blob.get_mut(&blob.id).and_then(Vec::pop) {
            scored.push((f64::INFINITY, old, new));
            continue;
        }
        let candidates =
            by_name.get(group(path)).filter(|bucket| bucket.len() * bucket.len() <= MAX_COMPARISONS || !is_large);
        let Some(candidates) = candidates else { continue };
        let old_lines = lines(before, path);
        for &new in candidates {
            let new_lines = added_lines.entry(new).or_insert_with(|| lines(after, &added[new].0));
            let shared =
                old_lines.intersection(new_lines).count() as f64 / old_lines.len().max(new_lines.len()).max(1) as f64;
            if shared >= MIN_SIMILARITY {
                scored.push((shared, old, new));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    scored.into_iter().map(|(_, old, new)| (old, new)).collect()
}

/// Hashes the lines of a file. Very short lines such as a closing brace are skipped, since every file has them.
fn lines(files: SnapshotFiles, path: &str) -> FxHashSet<u64> {
    let bytes = files.read_source(path).unwrap_or_default();
    bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| line.len() > 3).map(xxh3_64).collect()
}
