//! Creates, changes, links, removes and imports concepts, under the work tree's lock.

use nexus_api::Problem;
use nexus_api::memory::{
    Concept, ConceptChanges, ConceptLink, Import, Imported, NewConcept, NewEdge, RemovalQuery, Resolution, one_line,
};
use nexus_files::{FileError, TreeFiles};
use nexus_graph::paths;

use super::store::ConceptFile;
use super::{CONCEPTS, Export, Record, conflicted, keeping_sections, read_database, render, render_over, slug};
use crate::folder::Content;
use crate::input::{MAX_LINE_CHARS, MAX_TEXT_CHARS, optional, required};
use crate::{Memory, Result, Wait};

const MAX_NAME_CHARS: usize = 200;
const DEFAULT_DATABASE: &str = ".megamemory/knowledge.db";

impl Memory<'_> {
    /// Takes the lock and reloads the concepts. The lock is held until the result is dropped.
    fn lock_concepts(&mut self) -> Result<std::fs::File> {
        let lock = TreeFiles(&self.root_of_record(CONCEPTS)).lock()?;
        self.load_concepts(Wait::Brief).map(|()| lock)
    }

    /// Returns a copy of a concept to edit. It refuses one in conflict, since writing one side would lose the other.
    fn editable_concept(&self, id: &str) -> Result<Record> {
        if self.state.concepts.versions(id).len() > 1 {
            let conflict =
                Problem::new(409, "concept-in-conflict", format!("{} holds two versions", ConceptFile::path(id)));
            return Err(conflict.hint("settle it with `nexus memory resolve`"));
        }
        self.state.concepts.get(id).cloned()
    }

    fn write_concept(&self, id: &str, record: &Record) -> Result<()> {
        if self.state.concepts.versions(id) == std::slice::from_ref(record) {
            return Ok(());
        }
        let edit = |old: &str| render_over(old, record);
        self.state.concepts.folder.tree_files().rewrite(&ConceptFile::path(id), edit).map(drop).map_err(Into::into)
    }

    fn save_concept(&mut self, id: &str, record: &Record) -> Result<Concept> {
        self.write_concept(id, record)?;
        self.load_concepts(Wait::Brief)?;
        self.concept(id, None)
    }

    fn checked_edge(&self, edge: NewEdge) -> Result<NewEdge> {
        self.state.concepts.get(&edge.to)?;
        let description = optional("description", edge.description.as_deref(), MAX_LINE_CHARS)?;
        Ok(NewEdge { description: description.as_deref().map(one_line), ..edge })
    }

    fn apply_changes(&mut self, record: &mut Record, changes: ConceptChanges) -> Result<()> {
        if let Some(name) = changes.name {
            record.name = one_line(&required("name", &name, MAX_NAME_CHARS)?);
        }
        if let Some(summary) = changes.summary {
            // The first line is skipped, because a heading there is the summary's own and starts no section.
            let (_, below) = record.summary.split_once('\n').unwrap_or_default();
            record.summary = keeping_sections(below, &required("summary", &summary, MAX_TEXT_CHARS)?);
        }
        if let Some(why) = changes.why {
            let why = optional("reason", Some(&why), MAX_TEXT_CHARS)?.unwrap_or_default();
            record.why =
                Some(keeping_sections(record.why.as_deref().unwrap_or_default(), &why)).filter(|why| !why.is_empty());
        }
        if let Some(files) = changes.file_refs {
            record.files = self.cited_paths(&files)?;
        }
        record.kind = changes.kind.unwrap_or(record.kind);
        Ok(())
    }

    pub fn add_concept(&mut self, new: NewConcept) -> Result<Concept> {
        let _lock = self.lock_concepts()?;
        let mut record = Record::new(String::new(), new.kind, String::new());
        let (name, summary, file_refs) = (Some(new.name), Some(new.summary), Some(new.file_refs));
        self.apply_changes(&mut record, ConceptChanges { name, kind: None, summary, why: new.why, file_refs })?;
        record.task = optional("task", new.created_by_task.as_deref(), MAX_NAME_CHARS)?;
        for edge in new.edges {
            record.link(self.checked_edge(edge)?);
        }
        let (store, parent) = (&self.state.concepts, new.parent_id.unwrap_or_default());
        if !parent.is_empty() {
            store.get(&parent)?;
        }
        let id = paths::child(&parent, &slug(&record.name));
        let is_free =
            matches!(store.versions(&id), [only] if only.removed.is_some()) || !store.folder.files.contains_key(&id);
        if !is_free {
            let exists = Problem::new(409, "concept-exists", format!("there is a concept {id} already"));
            return Err(exists.hint(format!("change it with `nexus memory update {id}`, or choose another name")));
        }
        self.move_removed_file(&id)?;
        self.save_concept(&id, &record)
    }

    /// Moves the file of a removed concept, if there is one, to a name that no new concept can get.
    fn move_removed_file(&self, id: &str) -> Result<(), FileError> {
        let (store, file) = (&self.state.concepts, ConceptFile::path(id));
        let Some(bytes) = store.folder.tree_files().read_bytes(&file)? else { return Ok(()) };
        let aside =
            (1..).map(|number| format!("{id}.removed-{number}")).find(|name| !store.folder.files.contains_key(name));
        store.folder.tree_files().write(&ConceptFile::path(&aside.unwrap_or_default()), &bytes)?;
        store.folder.tree_files().remove(&file)
    }

    pub fn update_concept(&mut self, id: &str, changes: ConceptChanges) -> Result<Concept> {
        let _lock = self.lock_concepts()?;
        let mut record = self.editable_concept(id)?;
        self.apply_changes(&mut record, changes)?;
        self.save_concept(id, &record)
    }

    pub fn link_concepts(&mut self, ConceptLink { from, to, relation, description }: ConceptLink) -> Result<Concept> {
        let _lock = self.lock_concepts()?;
        let mut record = self.editable_concept(&from)?;
        record.link(self.checked_edge(NewEdge { to, relation, description })?);
        self.save_concept(&from, &record)
    }

    pub fn unlink_concepts(&mut self, ConceptLink { from, to, relation, .. }: ConceptLink) -> Result<Concept> {
        let _lock = self.lock_concepts()?;
        let mut record = self.editable_concept(&from)?;
        if record.links.extract_if(.., |link| link.to == to && link.relation == relation).count() == 0 {
            let unknown =
                Problem::not_found("no-such-link", format!("there is no link {from} {} {to}", relation.as_str()));
            return Err(unknown.hint(format!("`nexus memory show {from}` lists its links")));
        }
        self.save_concept(&from, &record)
    }

    /// Marks a concept as removed. Its file stays and records the reason, and the links to and from it are deleted.
    pub fn remove_concept(&mut self, RemovalQuery { id, reason }: RemovalQuery) -> Result<Concept> {
        let reason = one_line(&required("reason", &reason, MAX_LINE_CHARS)?);
        let _lock = self.lock_concepts()?;
        let (record, concept) = (self.editable_concept(&id)?, self.concept(&id, None)?);
        self.write_concept(&id, &Record { removed: Some(reason.clone()), links: Vec::new(), ..record })?;
        for from in concept.incoming_edges.iter().map(|edge| &edge.from).filter(|from| **from != id) {
            if let Ok(mut linker) = self.editable_concept(from) {
                linker.links.retain(|link| link.to != id);
                self.write_concept(from, &linker)?;
            }
        }
        Ok(Concept { removed_reason: Some(reason), edges: Vec::new(), incoming_edges: Vec::new(), ..concept })
    }

    pub fn resolve_concept(
        &mut self,
        Resolution { id, summary, why, file_refs, reason }: Resolution,
    ) -> Result<Concept> {
        let reason = one_line(&required("reason", &reason, MAX_LINE_CHARS)?);
        let _lock = self.lock_concepts()?;
        let store = &self.state.concepts;
        let [ours, theirs] = store.versions(&id) else {
            store.get(&id)?;
            let no_conflict = Problem::new(409, "no-conflict", format!("{id} is not in conflict"));
            return Err(no_conflict.hint("change it with `nexus memory update`"));
        };
        let (first, second) = if ours.removed.is_some() { (theirs, ours) } else { (ours, theirs) };
        let mut record = Record { removed: None, ..first.clone().merged(second.clone()) };
        record.extra.insert("resolved".into(), reason.into());
        self.apply_changes(
            &mut record,
            ConceptChanges { summary: Some(summary), why, file_refs, ..Default::default() },
        )?;
        self.save_concept(&id, &record)
    }

    /// Imports a MegaMemory database. No existing concept is replaced, so it is safe to run again.
    pub fn import_concepts(&mut self, import: &Import) -> Result<Imported> {
        let input = import.database.as_deref().unwrap_or(DEFAULT_DATABASE);
        let hint = "name a MegaMemory database; one from elsewhere has to be copied into the repository first";
        let path = self.input_path(input).map_err(|problem| problem.hint(hint))?.path;
        let file = |path: &str| self.repo.root().files().locate(path).ok().filter(|real| real.is_file());
        let database = file(&path)
            .ok_or_else(|| Problem::not_found("no-database", format!("there is no file {input}")).hint(hint))?;
        let Export { concepts, skipped } = read_database(&database, file(&format!("{path}-wal")))
            .map_err(|error| Problem::bad_input("bad-database", format!("cannot read {path}: {error}")).hint(hint))?;

        let _lock = self.lock_concepts()?;
        let (store, mut imported) = (&self.state.concepts, Imported { skipped, ..Imported::default() });
        for (id, versions) in concepts {
            let text = match &versions[..] {
                [ours, theirs] => conflicted(ours, theirs),
                _ => render(&versions[0]),
            };
            if store.versions(&id) == versions {
                imported.unchanged += 1;
            } else if store.folder.files.contains_key(&id) {
                imported.skipped.push(format!("{id} is here already, and differs"));
            } else {
                store.folder.tree_files().write(&ConceptFile::path(&id), text.as_bytes())?;
                imported.concepts += 1;
                imported.edges += versions[0].links.len();
            }
        }
        Ok(imported)
    }
}
