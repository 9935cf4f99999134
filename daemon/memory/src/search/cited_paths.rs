//! Finds out what became of the cited paths: each is unchanged, renamed or gone.

use std::collections::{BTreeMap, BTreeSet};

use nexus_api::memory::few;
use nexus_graph::blast::places::{last_name, named_members};
use nexus_graph::{Graph, Path, paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Citation, Index, is_glob};
use crate::Repository;

enum PathStatus {
    /// The file is at these paths. It was renamed, or was cited by only the end of its path.
    At(Vec<String>),
    Deleted,
    NeverSeen,
}

/// The status of each cited path. A path that still exists where it was cited has no entry.
#[derive(Default)]
pub struct CitedPaths {
    statuses: FxHashMap<Box<str>, PathStatus>,
    /// For each present path, the other paths by which it is cited.
    aliases: FxHashMap<String, Vec<Box<str>>>,
    /// The cited globs, with renamed folders replaced by their present paths.
    pub(super) globs: BTreeSet<String>,
}

/// The present paths of the files that one document cites, and why the document is stale if it is.
pub struct CitedFiles {
    pub files: Vec<String>,
    pub stale_reason: Option<String>,
}

/// Returns the folder that a glob starts with. Any other path is returned whole.
pub fn fixed_part(path: &str) -> &str {
    if is_glob(path) { paths::parent(path.split(['*', '{']).next().unwrap_or_default()) } else { path }
}

fn exists(graph: &Graph, path: &str) -> bool {
    graph.find(path).is_some() || graph.files_below(path).next().is_some()
}

/// Follows a removed file through any chain of renames to its present path.
fn successor<'d>(graph: &Graph, removals: &'d BTreeMap<Path, Vec<Path>>, path: &'d str) -> Option<&'d str> {
    let (mut chain, mut next) = (vec![path], 0);
    while let Some(&step) = chain.get(next) {
        if graph.find(step).is_some() {
            return Some(step);
        }
        let onward = removals.get(step).into_iter().flatten().map(|to| &**to);
        chain.extend(onward.filter(|to| !chain.contains(to)).collect::<Vec<_>>());
        next += 1;
    }
    None
}

/// Finds the folder that most of a removed folder's files were moved to.
fn folder_successor(graph: &Graph, removals: &BTreeMap<Path, Vec<Path>>, dir: &str) -> Option<PathStatus> {
    let mut votes = BTreeMap::<&str, usize>::new();
    paths::range_below(removals, dir).next()?;
    for (old, _) in paths::range_below(removals, dir) {
        let new_dir = successor(graph, removals, old).and_then(|new| new.strip_suffix(&old[dir.len()..]));
        if let Some(new_dir) = new_dir {
            *votes.entry(new_dir).or_default() += 1;
        }
    }
    Some(
        votes
            .into_iter()
            .max_by_key(|(_, votes)| *votes)
            .map_or(PathStatus::Deleted, |(to, _)| PathStatus::At(vec![to.into()])),
    )
}

impl CitedPaths {
    /// Returns the cited paths that are not in the graph.
    pub fn missing(index: &Index, graph: &Graph) -> Vec<String> {
        let is_missing = |path: &&str| graph.find(path).is_none() && !exists(graph, fixed_part(path));
        index.citers.keys().map(|path| &**path).filter(is_missing).map(str::to_owned).collect()
    }

    pub fn find(index: &Index, missing: &[String], repo: &dyn Repository) -> Self {
        let (graph, removals) = (repo.graph(), repo.renames().removals);
        let mut namesakes: FxHashMap<_, Vec<&str>> = missing.iter().map(|path| (paths::name(path), vec![])).collect();
        if !missing.is_empty() {
            for path in graph.files().map(|id| &graph[id].path).chain(removals.keys()) {
                if let Some(list) = namesakes.get_mut(paths::name(path)) {
                    list.push(path);
                }
            }
        }
        let status_of = |cited: &str| {
            let dir = fixed_part(cited);
            let is_meant = |path: &&&str| path.strip_suffix(cited).is_some_and(|start| start.ends_with('/'));
            let meant: Vec<_> = if removals.contains_key(cited) {
                vec![cited]
            } else {
                namesakes[paths::name(cited)].iter().filter(is_meant).copied().collect()
            };
            let now: BTreeSet<_> = meant.iter().filter_map(|path| successor(graph, removals, path)).collect();
            match folder_successor(graph, removals, dir) {
                _ if !now.is_empty() => PathStatus::At(now.into_iter().map(str::to_owned).collect()),
                Some(PathStatus::At(to)) => PathStatus::At(vec![format!("{}{}", to[0], &cited[dir.len()..])]),
                None if meant.is_empty() => PathStatus::NeverSeen,
                _ => PathStatus::Deleted,
            }
        };
        let mut cited_paths = Self::default();
        for cited in missing.iter().map(String::as_str) {
            let status = status_of(cited);
            if let PathStatus::At(now) = &status {
                for path in now.iter() {
                    cited_paths.aliases.entry(path.clone()).or_default().push(cited.into());
                }
            }
            cited_paths.statuses.insert(cited.into(), status);
        }
        let known = index.citers.keys().map(|path| &**path).chain(cited_paths.aliases.keys().map(String::as_str));
        cited_paths.globs = known.filter(|path| is_glob(path)).map(str::to_owned).collect();
        cited_paths
    }

    /// Returns the documents that cite the file now at `path`, each with the number of files that its citation could
    /// mean.
    pub(super) fn citers<'s>(&'s self, index: &'s Index, path: &str) -> impl Iterator<Item = (u32, usize)> + use<'s> {
        let by_alias = self.aliases.get(path).into_iter().flatten().flat_map(move |cited| {
            let meanings = if let Some(PathStatus::At(now)) = self.statuses.get(cited) { now.len() } else { 1 };
            index.citers(cited).iter().map(move |&document| (document, meanings))
        });
        index.citers(path).iter().map(|&document| (document, 1)).chain(by_alias)
    }

    /// Returns the present paths of a file that is cited by an old path.
    pub fn moved_to(&self, cited: &str) -> &[String] {
        if let Some(PathStatus::At(now)) = self.statuses.get(cited) { now } else { &[] }
    }

    pub fn cited_files(&self, index: &Index, document: usize, repo: &dyn Repository) -> CitedFiles {
        let graph = repo.graph();
        let (mut files, mut seen, mut gone) = (Vec::new(), FxHashSet::default(), Vec::new());
        for Citation { path, symbol, is_certain } in &index.documents[document].citations {
            let now = match self.statuses.get(path.as_str()) {
                None => path,
                Some(PathStatus::At(now)) => {
                    if let [only] = now.as_slice() {
                        only
                    } else {
                        path
                    }
                }
                Some(PathStatus::NeverSeen) if !is_certain || is_foreign(graph, path) => continue,
                Some(_) if repo.may_exist(fixed_part(path)) => path,
                Some(_) => {
                    gone.push(path.clone());
                    path
                }
            };
            if let Some(symbol) = symbol.as_ref().filter(|symbol| has_lost(repo, now, symbol)) {
                gone.push(format!("{now}#{symbol}"));
            }
            if seen.insert(now) {
                files.push(now.clone());
            }
        }
        gone.dedup();
        let verb = if gone.len() == 1 { "is" } else { "are" };
        CitedFiles { files, stale_reason: (!gone.is_empty()).then(|| format!("{} {verb} gone", few(&gone))) }
    }
}

/// Whether a path belongs to another project, as `lodash/get.js` does if the repository has no `lodash` folder.
fn is_foreign(graph: &Graph, path: &str) -> bool {
    path.split_once('/').is_some_and(|(top, _)| !exists(graph, top))
}

/// Whether a file no longer has a symbol.
///
/// A member is lost if its type exists without it. Any other name is lost only if the code does not contain the word.
pub fn has_lost(repo: &dyn Repository, path: &str, symbol: &str) -> bool {
    let graph = repo.graph();
    let Some(facts) = graph.find(path).map(|id| graph[id].facts()) else { return false };
    if let Some((owner, _)) = symbol.rsplit_once('.') {
        let members: Vec<_> = named_members(&facts.model).into_iter().map(|id| facts.model.full_name(id)).collect();
        if members.iter().any(|member| member.rsplit_once('.').is_some_and(|halves| halves.0 == owner)) {
            return members.iter().all(|member| member != symbol);
        }
    }
    let symbol = last_name(symbol);
    let lacks_word = |bytes: Vec<u8>| {
        let text = nexus_syntax::decode(&bytes);
        let code = text
            .lines()
            .filter(|line| !["//", "/*", "* ", "# "].iter().any(|marker| line.trim_start().starts_with(marker)));
        !code
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)))
            .any(|word| word == symbol)
    };
    facts.declaration(symbol).is_none() && !path.ends_with(".md") && repo.root().read_source(path).is_ok_and(lacks_word)
}
