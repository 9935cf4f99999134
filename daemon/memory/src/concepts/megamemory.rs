//! Reads the SQLite database of MegaMemory, of any schema version.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use nexus_api::memory::{ConceptKind, ConceptRelation, NewEdge, Word, one_line};
use nexus_api::secrets;
use rusqlite::Connection;

use super::{Record, slug};
use crate::text::{short_id, tidy};

const MAX_DATABASE_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub struct Export {
    /// The concepts by id. One with an unresolved conflict has two versions.
    pub concepts: BTreeMap<String, Vec<Record>>,
    pub skipped: Vec<String>,
}

/// Converts the id of a row to a concept's id. The two sides of a conflict, `id::left` and `id::right`, get the same
/// id.
fn id_of(old: &str, name: &str) -> String {
    let parts = old.split("::").next().unwrap_or(old).split('/');
    parts.map(|part| slug(if part.is_empty() { name } else { part })).collect::<Vec<_>>().join("/")
}

/// Looks for a credential in the raw fields, because YAML's escapes and the lower case of an id would hide one.
fn credential_in(id: &str, record: &Record) -> Option<&'static str> {
    let Record { name, summary, why, files, task, removed, .. } = record;
    let mut fields = [name, summary].into_iter().chain(files).chain([why, task, removed].into_iter().flatten());
    secrets::find(id).or_else(|| fields.find_map(|field| secrets::find(field)))
}

/// Reads all concepts of a database. `log` is its write-ahead log, which may hold the newest rows.
pub fn read_database(database: &Path, log: Option<PathBuf>) -> Result<Export, Box<dyn Error>> {
    for file in log.as_deref().into_iter().chain([database]) {
        if file.metadata()?.len() > MAX_DATABASE_BYTES {
            return Err(format!("it is larger than {} GiB", MAX_DATABASE_BYTES >> 30).into());
        }
    }
    // The database is copied first, because SQLite creates files beside one even to read it.
    let scratch = tempfile::tempdir()?;
    std::fs::copy(database, scratch.path().join("db"))?;
    log.map(|log| std::fs::copy(log, scratch.path().join("db-wal"))).transpose()?;
    let connection = Connection::open(scratch.path().join("db"))?;

    let (mut export, mut rows) = (Export::default(), BTreeMap::new());
    let mut nodes = connection.prepare("SELECT * FROM nodes ORDER BY id")?;
    let mut nodes = nodes.query([])?;
    while let Some(row) = nodes.next()? {
        let text = |column| {
            row.get::<_, Option<String>>(column)
                .map(|value| value.map(|value| tidy(&value)).filter(|value| !value.is_empty()))
        };
        let (old, name, kind) = (text("id")?.unwrap_or_default(), text("name")?.unwrap_or_default(), text("kind")?);
        let Some(kind) = kind.as_deref().and_then(ConceptKind::parse) else {
            export.skipped.push(format!("{old} has the unknown kind {:?}", kind.unwrap_or_default()));
            continue;
        };
        let files = text("file_refs")?.map(|refs| serde_json::from_str(&refs).unwrap_or_else(|_| vec![refs]));
        let reason = text("removed_reason")?.unwrap_or_else(|| "no reason was given".into());
        let record = Record {
            why: text("why")?,
            files: files.unwrap_or_default(),
            task: text("created_by_task")?,
            removed: text("removed_at")?.map(|_| reason),
            ..Record::new(one_line(&name), kind, text("summary")?.unwrap_or_default())
        };
        let mut id = id_of(&old, &name);
        if let Some(kind) = credential_in(&old, &record) {
            let is_in_id = secrets::find(&old).or(secrets::find(&name)).is_some();
            export.skipped.push(format!("{} seems to hold {kind}", if is_in_id { "a concept" } else { &id }));
            continue;
        }
        if export.concepts.get(&id).is_some_and(|versions| versions.len() > 1 || !old.contains("::")) {
            id = format!("{id}-{}", short_id(&old));
        }
        let versions = export.concepts.entry(id.clone()).or_default();
        rows.insert(old, (id, versions.len()));
        versions.push(record);
    }

    let mut edges = connection.prepare("SELECT from_id, to_id, relation, description FROM edges ORDER BY id")?;
    for edge in edges.query_map([], |row| <(String, String, String, Option<String>)>::try_from(row))? {
        let (from, to, relation, description) = edge?;
        if let Some(kind) = description.as_deref().and_then(secrets::find) {
            export.skipped.push(format!("the link {from} {relation} {to} seems to hold {kind}"));
            continue;
        }
        let target = rows.get(&to).or(rows.get(&format!("{to}::left")));
        match (rows.get(&from), target, ConceptRelation::parse(&relation)) {
            (Some((id, version)), Some((to, _)), Some(relation)) => {
                let edge = NewEdge { to: to.clone(), relation, description: description.as_deref().map(one_line) };
                export.concepts.entry(id.clone()).or_default()[*version].link(edge);
            }
            _ => export.skipped.push(format!("the link {from} {relation} {to} has an unknown end or relation")),
        }
    }
    for reason in export.skipped.iter_mut() {
        *reason = secrets::redact(reason).into();
    }
    Ok(export)
}
