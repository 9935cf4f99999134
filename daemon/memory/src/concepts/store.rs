//! Keeps the concepts up to date with their files, and answers questions about them.

use std::collections::BTreeMap;

use nexus_api::Problem;
use nexus_api::memory::{
    Concept, ConceptConflict, ConceptOutline, ConceptRoots, ConceptStats, ConceptVersion, Concepts, Conflicts,
    IncomingEdge, OutgoingEdge, SearchQuery,
};
use nexus_files::nearest;
use nexus_graph::paths;

use super::{CONCEPTS, Link, Record};
use crate::folder::{Content, Folder};
use crate::search::CitedFiles;
use crate::search_index::SearchIndex;
use crate::{Memory, Result, Wait};

/// One version of a concept, or two if git left a conflict.
pub(super) struct ConceptFile(Vec<Record>);

impl Content for ConceptFile {
    const FOLDER: &str = CONCEPTS;

    fn parse(id: &str, text: String) -> Result<Self, String> {
        super::parse(paths::name(id), &text).map(Self)
    }
}

#[derive(Default)]
pub(crate) struct Store {
    /// The files, each of which is named after its concept's id.
    pub(super) folder: Folder<ConceptFile>,
    /// The sorted ids of the concepts that are not removed. The search index has them in the same order.
    live: Vec<String>,
    /// The ids that link to each id.
    linkers: BTreeMap<String, Vec<String>>,
    /// The ids of the live concepts that have no live parent, sorted by name.
    roots: Vec<String>,
    /// How many links lead from a live concept to another.
    edges: usize,
    search_index: SearchIndex,
}

impl Store {
    pub(super) fn versions(&self, id: &str) -> &[Record] {
        self.folder.get(id).map_or(&[], |file| &file.0)
    }

    fn conflicted(&self) -> impl Iterator<Item = &String> {
        self.folder.files.keys().filter(|id| self.versions(id).len() > 1)
    }

    fn live(&self, id: &str) -> Option<&Record> {
        self.versions(id).iter().find(|record| record.removed.is_none())
    }

    pub(super) fn get(&self, id: &str) -> Result<&Record> {
        self.live(id).ok_or_else(|| {
            let unknown = |detail| Problem::not_found("no-such-concept", detail);
            match self.folder.files.get(id).map(|file| &file.content) {
                Some(Err(fault)) => Problem::bad_input("bad-concept", fault).hint("correct the file"),
                Some(Ok(ConceptFile(versions))) => {
                    unknown(format!("{id} was removed: {}", versions[0].removed.as_deref().unwrap_or_default()))
                        .hint("`nexus memory add` can use its name again")
                }
                None => {
                    let (input, ids) = (super::slug(paths::name(id)), self.live.iter().map(String::as_str));
                    let close = nearest(
                        id,
                        ids.filter(|known| strsim::normalized_levenshtein(paths::name(known), &input) > 0.6),
                    );
                    unknown(format!("there is no concept {id}")).hint(if close.is_empty() {
                        "`nexus memory search TEXT` finds ids".into()
                    } else {
                        format!("did you mean {}?", close.join(", "))
                    })
                }
            }
        })
    }

    fn outline(&self, id: &str) -> Option<ConceptOutline> {
        let Record { name, kind, summary, .. } = self.live(id)?;
        Some(ConceptOutline { id: id.into(), name: name.clone(), kind: *kind, summary: summary.clone() })
    }

    /// Returns the links of a concept whose targets exist, each with its target.
    fn links(&self, id: &str) -> impl Iterator<Item = (&Link, &Record)> {
        self.live(id).into_iter().flat_map(|record| &record.links).filter_map(|link| Some((link, self.live(&link.to)?)))
    }

    fn faults(&self) -> impl Iterator<Item = String> {
        let conflicts = self.conflicted().map(|id| format!("{id} is in conflict; see `nexus memory conflicts`"));
        self.folder.faults().chain(conflicts)
    }
}

impl Memory<'_> {
    pub(super) fn load_concepts(&mut self, wait: Wait) -> Result<()> {
        let home = self.root_of_record(CONCEPTS);
        if self.state.concepts.folder.refresh(home)? {
            let mut store = std::mem::take(&mut self.state.concepts);
            self.reindex(&mut store);
            self.state.concepts = store;
        }
        self.locate_citations(|memory| &mut memory.concepts.search_index, wait);
        Ok(())
    }

    fn reindex(&self, store: &mut Store) {
        let mut search_index = std::mem::take(&mut store.search_index);
        let live: Vec<_> = store.folder.files.keys().filter_map(|id| Some((id, store.live(id)?))).collect();
        let hashes: Vec<_> = live.iter().map(|(id, _)| store.folder.files[*id].hash).collect();
        search_index.update(&*self.repo, "concepts", &hashes, |at| live[at].1.document());
        let mut linkers = BTreeMap::<_, Vec<_>>::new();
        for (id, record) in &live {
            for link in record.links.iter() {
                linkers.entry(link.to.clone()).or_default().push(id.to_string());
            }
        }
        linkers.values_mut().for_each(Vec::dedup);
        (store.live, store.linkers, store.search_index) =
            (live.iter().map(|(id, _)| id.to_string()).collect(), linkers, search_index);
        let mut roots: Vec<_> =
            store.live.iter().filter(|id| store.live(paths::parent(id)).is_none()).cloned().collect();
        roots.sort_by_cached_key(|id| store.live(id).map(|record| record.name.to_lowercase()));
        (store.roots, store.edges) = (roots, store.live.iter().map(|id| store.links(id).count()).sum());
    }

    pub(super) fn concept(&self, id: &str, matched: Option<String>) -> Result<Concept> {
        let store = &self.state.concepts;
        let Record { name, kind, summary, why, files: file_refs, task, .. } = store.get(id)?.clone();
        let CitedFiles { files, stale_reason } =
            store.search_index.cited_files(&*self.repo, store.live.partition_point(|known| known.as_str() < id));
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
        let below = paths::range_below(&store.folder.files, id).filter(|(child, _)| paths::parent(child) == id);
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
            file: ConceptFile::path(id),
        })
    }

    pub fn show_concept(&mut self, id: &str) -> Result<Concept> {
        self.load_concepts(Wait::Full)?;
        self.concept(id, None)
    }

    /// Lists the concepts that have no parent, or whose parent was removed.
    pub fn concept_roots(&mut self, limit: usize) -> Result<ConceptRoots> {
        self.load_concepts(Wait::Full)?;
        let store = &self.state.concepts;
        let roots = &store.roots;
        let stats = ConceptStats {
            nodes: store.live.len(),
            edges: store.edges,
            removed: store.folder.files.values().filter(|file| file.content.is_ok()).count() - store.live.len(),
            stale: store.search_index.stale(&*self.repo).iter().map(|&at| store.live[at].clone()).collect(),
        };
        Ok(ConceptRoots {
            total: roots.len(),
            roots: roots.iter().take(limit).map(|id| self.concept(id, None)).collect::<Result<_>>()?,
            stats,
            notes: store.faults().chain(store.search_index.history_warning(&*self.repo)).collect(),
        })
    }

    pub fn search_concepts(&mut self, query: &SearchQuery, limit: usize) -> Result<Concepts> {
        let search_input = self.search_input(query)?;
        self.load_concepts(Wait::Full)?;
        let store = &self.state.concepts;
        let ((hits, total), notes) = self.search(&store.search_index, &search_input, limit)?;
        let concepts =
            hits.into_iter().map(|(at, why)| self.concept(&store.live[at], Some(why))).collect::<Result<_>>()?;
        Ok(Concepts { concepts, total, notes: notes.into_iter().chain(store.faults()).collect() })
    }

    pub fn concept_conflicts(&mut self) -> Result<Conflicts> {
        self.load_concepts(Wait::Brief)?;
        let store = &self.state.concepts;
        let version = |Record { name, summary, why, files, removed, .. }| ConceptVersion {
            name,
            summary,
            why,
            file_refs: files,
            removed_reason: removed,
        };
        let conflict = |id: &String| ConceptConflict {
            id: id.clone(),
            file: ConceptFile::path(id),
            versions: store.versions(id).iter().cloned().map(version).collect(),
        };
        Ok(Conflicts { conflicts: store.conflicted().map(conflict).collect() })
    }
}
