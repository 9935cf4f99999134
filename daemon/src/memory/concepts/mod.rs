//! Keeps the concepts level with their files, and answers from them.

mod edit;
mod routes;

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::PathBuf;

use nexus_api::Problem;
use nexus_api::memory::{
    Concept, ConceptConflict, ConceptOutline, ConceptRoots, ConceptStats, ConceptVersion, Concepts, Conflicts,
    IncomingEdge, OutgoingEdge, SearchQuery,
};
use nexus_graph::{map_runs, paths};
use nexus_workspace::files::Workspace;
use nexus_workspace::memory::concepts::{self, CONCEPTS, Link, Record, file_of};
use nexus_workspace::memory::search::Standing;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

pub use self::routes::routes;
use super::shelf::Shelf;
use crate::git::lineage::Patience;
use crate::tree::{Stamp, WorkTree, nearest};
use crate::{Result, file_problem};

struct File {
    stamp: Stamp,
    hash: u64,
    /// Two if git left a conflict; or why the file cannot be read.
    versions: Result<Vec<Record>, String>,
}

#[derive(Default)]
pub(super) struct Store {
    /// The root that holds the files.
    home: PathBuf,
    /// By id.
    files: BTreeMap<String, File>,
    /// The ids that are not removed, sorted, which is their order on the shelf.
    live: Vec<String>,
    /// The ids that link to each id.
    linkers: BTreeMap<String, Vec<String>>,
    /// The live ids without a live parent, by name.
    roots: Vec<String>,
    /// How many links lead from a live concept to another.
    edges: usize,
    shelf: Shelf,
}

impl Store {
    fn workspace(&self) -> Workspace<'_> {
        Workspace(&self.home)
    }

    /// Each concept's id and the stamp of its file. A link to a folder is not followed.
    fn stamps(&self) -> Result<Vec<(String, Stamp)>> {
        let stamp = |(id, is_link, entry): &(String, bool, DirEntry)| {
            let metadata = if *is_link { entry.path().metadata() } else { entry.metadata() };
            Some((id.clone(), Stamp::of(&metadata.ok()?)))
        };
        let (mut pending, mut stamps) = (vec![String::new()], Vec::new());
        while let Some(dir) = pending.pop() {
            let (folder, mut files) = (paths::child(CONCEPTS, &dir), Vec::new());
            for entry in self.workspace().entries(&folder).map_err(file_problem)? {
                let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
                let Some(name) = name.to_str() else { continue };
                match name.strip_suffix(".md") {
                    Some(stem) => files.push((paths::child(&dir, stem), kind.is_symlink(), entry)),
                    None if kind.is_dir() => pending.push(paths::child(&dir, name)),
                    None => {}
                }
            }
            // Folder by folder, since an entry keeps its folder open.
            stamps.extend(map_runs(&files, |run| run.iter().filter_map(stamp).collect()));
        }
        Ok(stamps)
    }

    fn versions(&self, id: &str) -> &[Record] {
        self.files.get(id).and_then(|file| file.versions.as_deref().ok()).unwrap_or_default()
    }

    fn live(&self, id: &str) -> Option<&Record> {
        self.versions(id).iter().find(|record| record.removed.is_none())
    }

    fn get(&self, id: &str) -> Result<&Record> {
        self.live(id).ok_or_else(|| {
            let unknown = |detail| Problem::not_found("no-such-concept", detail);
            match self.files.get(id).map(|file| &file.versions) {
                Some(Err(fault)) => Problem::bad_input("bad-concept", fault).hint("correct the file"),
                Some(Ok(versions)) => {
                    unknown(format!("{id} was removed: {}", versions[0].removed.as_deref().unwrap_or_default()))
                        .hint("`nexus memory add` can use its name again")
                }
                None => {
                    let (typed, ids) = (concepts::slug(paths::name(id)), self.live.iter().map(String::as_str));
                    let close =
                        nearest(id, ids.filter(|it| strsim::normalized_levenshtein(paths::name(it), &typed) > 0.6));
                    unknown(format!("there is no concept {id}")).hint(match close.is_empty() {
                        true => "`nexus memory search TEXT` finds ids".into(),
                        false => format!("did you mean {}?", close.join(", ")),
                    })
                }
            }
        })
    }

    fn outline(&self, id: &str) -> Option<ConceptOutline> {
        let Record { name, kind, summary, .. } = self.live(id)?;
        Some(ConceptOutline { id: id.into(), name: name.clone(), kind: *kind, summary: summary.clone() })
    }

    /// The links of a concept that lead to one that is there.
    fn links(&self, id: &str) -> impl Iterator<Item = (&Link, &Record)> {
        self.live(id).into_iter().flat_map(|record| &record.links).filter_map(|link| Some((link, self.live(&link.to)?)))
    }

    fn faults(&self) -> impl Iterator<Item = String> {
        let conflicts = self.files.iter().filter(|(_, file)| file.versions.as_ref().is_ok_and(|it| it.len() > 1));
        let unread = self.files.values().filter_map(|file| file.versions.as_ref().err().cloned());
        unread.chain(conflicts.map(|(id, _)| format!("{id} is in conflict; see `nexus memory conflicts`")))
    }
}

impl WorkTree {
    fn load_concepts(&mut self, patience: Patience) -> Result<()> {
        self.memory.concepts.home = self.home_of(CONCEPTS);
        let stamps = self.memory.concepts.stamps()?;
        let mut store = std::mem::take(&mut self.memory.concepts);
        let mut has_changed = false;
        for (id, stamp) in &stamps {
            let old = store.files.get(id);
            if old.is_some_and(|old| old.stamp.vouches_for(stamp)) {
                continue;
            }
            let text = store.workspace().read(&file_of(id)).map_err(|error| error.to_string());
            let hash = xxh3_64(format!("{id} {text:?}").as_bytes());
            has_changed |= old.is_none_or(|old| old.hash != hash);
            let parse = |text: Option<String>| {
                concepts::parse(paths::name(id), &text.unwrap_or_default())
                    .map_err(|fault| format!("{} cannot be read: {fault}", file_of(id)))
            };
            store.files.insert(id.clone(), File { stamp: *stamp, hash, versions: text.and_then(parse) });
        }
        if store.files.len() > stamps.len() {
            let present: FxHashSet<_> = stamps.iter().map(|(id, _)| id).collect();
            store.files.retain(|id, _| present.contains(id));
            has_changed = true;
        }
        if has_changed {
            self.restock(&mut store);
        }
        self.memory.concepts = store;
        self.place(|memory| &mut memory.concepts.shelf, patience);
        Ok(())
    }

    fn restock(&self, store: &mut Store) {
        let mut shelf = std::mem::take(&mut store.shelf);
        let live: Vec<_> = store.files.keys().filter_map(|id| Some((id, store.live(id)?))).collect();
        let hashes: Vec<_> = live.iter().map(|(id, _)| store.files[*id].hash).collect();
        shelf.stock(self, "concepts", &hashes, |at| live[at].1.document());
        let mut linkers = BTreeMap::<_, Vec<_>>::new();
        for (id, record) in &live {
            record.links.iter().for_each(|link| linkers.entry(link.to.clone()).or_default().push(id.to_string()));
        }
        linkers.values_mut().for_each(Vec::dedup);
        (store.live, store.linkers, store.shelf) =
            (live.iter().map(|(id, _)| id.to_string()).collect(), linkers, shelf);
        let mut roots: Vec<_> =
            store.live.iter().filter(|id| store.live(paths::parent(id)).is_none()).cloned().collect();
        roots.sort_by_cached_key(|id| store.live(id).map(|record| record.name.to_lowercase()));
        (store.roots, store.edges) = (roots, store.live.iter().map(|id| store.links(id).count()).sum());
    }

    fn concept(&self, id: &str, matched: Option<String>) -> Result<Concept> {
        let store = &self.memory.concepts;
        let Record { name, kind, summary, why, files: file_refs, task, .. } = store.get(id)?.clone();
        let Standing { files, stale_reason } =
            store.shelf.standing(self, store.live.partition_point(|it| it.as_str() < id));
        let outgoing = |(link, to): (&Link, &Record)| {
            let Link { to: id, relation, description, .. } = link.clone();
            OutgoingEdge { to: id, to_name: to.name.clone(), relation, description }
        };
        let mut incoming_edges = Vec::new();
        for (from, record) in
            store.linkers.get(id).into_iter().flatten().filter_map(|from| Some((from, store.live(from)?)))
        {
            for Link { relation, description, .. } in record.links.iter().filter(|link| link.to == id).cloned() {
                incoming_edges.push(IncomingEdge {
                    from: from.clone(),
                    from_name: record.name.clone(),
                    relation,
                    description,
                });
            }
        }
        let below = paths::range_below(&store.files, id).filter(|(child, _)| paths::parent(child) == id);
        Ok(Concept {
            outline: ConceptOutline { id: id.into(), name, kind, summary },
            why,
            file_refs,
            files,
            stale: stale_reason.is_some(),
            stale_reason,
            parent: store.outline(paths::parent(id)),
            children: below.filter_map(|(child, _)| store.outline(child)).collect(),
            edges: store.links(id).map(outgoing).collect(),
            incoming_edges,
            created_by_task: task,
            removed_reason: None,
            conflicted: store.versions(id).len() > 1,
            matched,
            file: file_of(id),
        })
    }

    fn show_concept(&mut self, id: &str) -> Result<Concept> {
        self.load_concepts(Patience::Full)?;
        self.concept(id, None)
    }

    /// A concept whose parent was removed is a root.
    fn concept_roots(&mut self, limit: usize) -> Result<ConceptRoots> {
        self.load_concepts(Patience::Full)?;
        let store = &self.memory.concepts;
        let roots = &store.roots;
        let stats = ConceptStats {
            nodes: store.live.len(),
            edges: store.edges,
            removed: store.files.values().filter(|file| file.versions.is_ok()).count() - store.live.len(),
            stale: store.shelf.stale(self).iter().map(|&at| store.live[at].clone()).collect(),
        };
        Ok(ConceptRoots {
            total: roots.len(),
            roots: roots.iter().take(limit).map(|id| self.concept(id, None)).collect::<Result<_>>()?,
            stats,
            notes: store.faults().chain(store.shelf.doubt(self)).collect(),
        })
    }

    fn search_concepts(&mut self, query: &SearchQuery, limit: usize) -> Result<Concepts> {
        let asked = self.asked(query)?;
        self.load_concepts(Patience::Full)?;
        let store = &self.memory.concepts;
        let ((hits, total), notes) = self.search(&store.shelf, &asked, limit)?;
        let concepts =
            hits.into_iter().map(|(at, why)| self.concept(&store.live[at], Some(why))).collect::<Result<_>>()?;
        Ok(Concepts { concepts, total, notes: notes.into_iter().chain(store.faults()).collect() })
    }

    fn concept_conflicts(&mut self) -> Result<Conflicts> {
        self.load_concepts(Patience::Brief)?;
        let store = &self.memory.concepts;
        let version = |Record { name, summary, why, files, removed, .. }| ConceptVersion {
            name,
            summary,
            why,
            file_refs: files,
            removed_reason: removed,
        };
        let conflict = |id: &String| ConceptConflict {
            id: id.clone(),
            file: file_of(id),
            versions: store.versions(id).iter().cloned().map(version).collect(),
        };
        Ok(Conflicts {
            conflicts: store.files.keys().filter(|id| store.versions(id).len() > 1).map(conflict).collect(),
        })
    }
}
