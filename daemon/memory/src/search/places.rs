//! Where the cited paths are today: unchanged, renamed, or gone.

use std::collections::{BTreeMap, BTreeSet};

use nexus_api::memory::few;
use nexus_graph::blast::places::{last_name, named_members};
use nexus_graph::{Graph, Path, paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Citation, Index, is_glob};
use crate::Repository;

enum Fate {
    /// It was renamed, or was cited by the end of its path.
    At(Vec<String>),
    Deleted,
    NeverSeen,
}

/// A path that is just where it was cited has no entry.
#[derive(Default)]
pub struct Places {
    fates: FxHashMap<Box<str>, Fate>,
    /// From today's path to the other ways in which it is cited.
    aliases: FxHashMap<String, Vec<Box<str>>>,
    /// At today's paths.
    pub(super) globs: BTreeSet<String>,
}

/// What became of all that one document cites.
pub struct Standing {
    pub files: Vec<String>,
    pub stale_reason: Option<String>,
}

/// The folder that a glob starts with, or all of any other path.
pub fn fixed_part(path: &str) -> &str {
    if is_glob(path) { paths::parent(path.split(['*', '{']).next().unwrap_or_default()) } else { path }
}

fn exists(graph: &Graph, path: &str) -> bool {
    graph.find(path).is_some() || graph.files_below(path).next().is_some()
}

/// The file that a departed one became, through any chain of renames.
fn successor<'d>(graph: &Graph, departures: &'d BTreeMap<Path, Vec<Path>>, path: &'d str) -> Option<&'d str> {
    let (mut chain, mut next) = (vec![path], 0);
    while let Some(&step) = chain.get(next) {
        if graph.find(step).is_some() {
            return Some(step);
        }
        let onward = departures.get(step).into_iter().flatten().map(|to| &**to);
        chain.extend(onward.filter(|to| !chain.contains(to)).collect::<Vec<_>>());
        next += 1;
    }
    None
}

/// The folder that most of a departed folder's files went to.
fn folder_successor(graph: &Graph, departures: &BTreeMap<Path, Vec<Path>>, dir: &str) -> Option<Fate> {
    let mut votes = BTreeMap::<&str, usize>::new();
    paths::range_below(departures, dir).next()?;
    for (old, _) in paths::range_below(departures, dir) {
        let new_dir = successor(graph, departures, old).and_then(|new| new.strip_suffix(&old[dir.len()..]));
        new_dir.into_iter().for_each(|new_dir| *votes.entry(new_dir).or_default() += 1);
    }
    Some(votes.into_iter().max_by_key(|(_, votes)| *votes).map_or(Fate::Deleted, |(to, _)| Fate::At(vec![to.into()])))
}

impl Places {
    /// The cited paths that are not in the graph.
    pub fn missing(index: &Index, graph: &Graph) -> Vec<String> {
        let is_missing = |path: &&str| graph.find(path).is_none() && !exists(graph, fixed_part(path));
        index.citers.keys().map(|path| &**path).filter(is_missing).map(str::to_owned).collect()
    }

    pub fn find(index: &Index, missing: &[String], repo: &dyn Repository) -> Self {
        let (graph, departures) = (repo.graph(), repo.renames().departures);
        let mut namesakes: FxHashMap<_, Vec<&str>> = missing.iter().map(|path| (paths::name(path), vec![])).collect();
        if !missing.is_empty() {
            for path in graph.files().map(|id| &graph[id].path).chain(departures.keys()) {
                namesakes.get_mut(paths::name(path)).into_iter().for_each(|list| list.push(path));
            }
        }
        let fate_of = |cited: &str| {
            let dir = fixed_part(cited);
            let is_meant = |path: &&&str| path.strip_suffix(cited).is_some_and(|start| start.ends_with('/'));
            let meant: Vec<_> = match departures.contains_key(cited) {
                true => vec![cited],
                false => namesakes[paths::name(cited)].iter().filter(is_meant).copied().collect(),
            };
            let now: BTreeSet<_> = meant.iter().filter_map(|path| successor(graph, departures, path)).collect();
            match folder_successor(graph, departures, dir) {
                _ if !now.is_empty() => Fate::At(now.into_iter().map(str::to_owned).collect()),
                Some(Fate::At(to)) => Fate::At(vec![format!("{}{}", to[0], &cited[dir.len()..])]),
                None if meant.is_empty() => Fate::NeverSeen,
                _ => Fate::Deleted,
            }
        };
        let mut places = Self::default();
        for cited in missing.iter().map(String::as_str) {
            let fate = fate_of(cited);
            if let Fate::At(now) = &fate {
                now.iter().for_each(|path| places.aliases.entry(path.clone()).or_default().push(cited.into()));
            }
            places.fates.insert(cited.into(), fate);
        }
        let known = index.citers.keys().map(|path| &**path).chain(places.aliases.keys().map(String::as_str));
        places.globs = known.filter(|path| is_glob(path)).map(str::to_owned).collect();
        places
    }

    /// The documents that cite what is now at `path`, each with the number of files that it could mean.
    pub(super) fn citers<'s>(&'s self, index: &'s Index, path: &str) -> impl Iterator<Item = (u32, usize)> + use<'s> {
        let by_alias = self.aliases.get(path).into_iter().flatten().flat_map(move |cited| {
            let meanings = if let Some(Fate::At(now)) = self.fates.get(cited) { now.len() } else { 1 };
            index.citers(cited).iter().map(move |&document| (document, meanings))
        });
        index.citers(path).iter().map(|&document| (document, 1)).chain(by_alias)
    }

    /// Where a path that is cited as it was has gone.
    pub fn moved_to(&self, cited: &str) -> &[String] {
        if let Some(Fate::At(now)) = self.fates.get(cited) { now } else { &[] }
    }

    pub fn standing(&self, index: &Index, document: usize, repo: &dyn Repository) -> Standing {
        let graph = repo.graph();
        let (mut files, mut seen, mut gone) = (Vec::new(), FxHashSet::default(), Vec::new());
        for Citation { path, symbol, is_certain } in &index.documents[document].citations {
            let now = match self.fates.get(path.as_str()) {
                None => path,
                Some(Fate::At(now)) => {
                    if let [only] = now.as_slice() {
                        only
                    } else {
                        path
                    }
                }
                Some(Fate::NeverSeen) if !is_certain || is_foreign(graph, path) => continue,
                Some(_) if repo.may_exist(fixed_part(path)) => path,
                Some(_) => {
                    gone.push(path.clone());
                    path
                }
            };
            if let Some(symbol) = symbol.as_ref().filter(|symbol| has_lost(repo, now, symbol)) {
                gone.push(format!("{now}#{symbol}"));
            }
            files.extend(seen.insert(now).then(|| now.clone()));
        }
        gone.dedup();
        let verb = if gone.len() == 1 { "is" } else { "are" };
        Standing { files, stale_reason: (!gone.is_empty()).then(|| format!("{} {verb} gone", few(&gone))) }
    }
}

/// `lodash/get.js` is no path of a repository that has no `lodash` folder.
fn is_foreign(graph: &Graph, path: &str) -> bool {
    path.split_once('/').is_some_and(|(top, _)| !exists(graph, top))
}

/// A member is lost when its type is there without it. Any other name is lost only when the file has no such word either.
pub fn has_lost(repo: &dyn Repository, path: &str, symbol: &str) -> bool {
    let graph = repo.graph();
    let Some(facts) = graph.find(path).map(|id| graph[id].facts()) else { return false };
    if let Some((owner, _)) = symbol.rsplit_once('.') {
        let members: Vec<_> = named_members(&facts.model).into_iter().map(|id| facts.model.full_name(id)).collect();
        if members.iter().any(|member| member.rsplit_once('.').is_some_and(|it| it.0 == owner)) {
            return members.iter().all(|member| member != symbol);
        }
    }
    let symbol = last_name(symbol);
    let lacks_word = |bytes: Vec<u8>| {
        let text = nexus_syntax::decode(&bytes);
        let code =
            text.lines().filter(|line| !["//", "/*", "* ", "# "].iter().any(|it| line.trim_start().starts_with(it)));
        !code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c))).any(|it| it == symbol)
    };
    facts.declaration(symbol).is_none() && !path.ends_with(".md") && repo.root().read_source(path).is_ok_and(lacks_word)
}
