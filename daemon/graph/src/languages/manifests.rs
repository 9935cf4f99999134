//! Reads the manifests of languages other than JS/TS, keeping only what resolution and test commands need.

use std::collections::BTreeMap;
use std::sync::Arc;

use quick_xml::events::Event;
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::{composer, go, python, rust};
use crate::js::parse_document;
use crate::{Files, Graph, Path, Update, paths};

#[derive(PartialEq)]
pub(super) enum Manifest {
    Python(python::Project),
    Go(go::Module),
    Cargo(rust::Package),
    /// The folders of the modules that a pom.xml lists.
    Maven(Vec<String>),
    /// Each PSR-4 namespace prefix with its folder.
    Composer(Vec<(String, String)>),
}

pub(super) type Reader = fn(&str) -> Result<Manifest, String>;

fn reader_of(path: &str) -> Option<Reader> {
    Some(match paths::name(path) {
        "go.mod" => |text| go::Module::read(text, true).map(Manifest::Go),
        "go.work" => |text| go::Module::read(text, false).map(Manifest::Go),
        "Cargo.toml" => |text| Ok(Manifest::Cargo(rust::Package::of(&parse_toml(text)?))),
        "pom.xml" => |text| maven_modules(text).map(Manifest::Maven).map_err(|error| error.to_string()),
        "composer.json" => |text| Ok(Manifest::Composer(composer::psr4(&parse_document("", text.as_bytes())?))),
        name => python::SETTINGS.iter().find(|settings| settings.name == name)?.read,
    })
}

#[derive(Clone, Default)]
pub(crate) struct Manifests {
    /// Each manifest's content hash and parse result, by path.
    read: BTreeMap<Path, (u128, Arc<Result<Manifest, String>>)>,
}

impl Manifests {
    /// Returns the manifests after the paths in `changed` were updated, or `None` if none of them is a manifest.
    pub fn updated(&self, graph: &Graph, changed: &[Update], files: &dyn Files) -> Option<Arc<Self>> {
        let mut updated = None;
        for (path, reader) in changed.iter().filter_map(|(path, _)| Some((path, reader_of(path)?))) {
            let read = &mut updated.get_or_insert_with(|| self.clone()).read;
            match graph.find(path).and_then(|_| files.read(path)) {
                Some(bytes) => {
                    let hash = xxh3_128_with_seed(&bytes, xxh3_64(path.as_bytes()));
                    read.insert(path.clone(), (hash, Arc::new(reader(&nexus_syntax::decode(&bytes)))))
                }
                None => read.remove(path),
            };
        }
        updated.map(Arc::new)
    }

    pub fn resolves_like(&self, other: &Self) -> bool {
        self.read
            .iter()
            .map(|(path, entry)| (path, &entry.1))
            .eq(other.read.iter().map(|(path, entry)| (path, &entry.1)))
    }

    pub fn digest(&self) -> u128 {
        self.read.values().fold(0, |digest, (hash, _)| digest ^ hash)
    }

    pub fn broken(&self) -> impl Iterator<Item = (&Path, &String)> {
        self.read.iter().filter_map(|(path, (_, parsed))| Some((path, parsed.as_ref().as_ref().err()?)))
    }

    /// Returns the manifest `name` in `dir`. The result is `None` if it is missing, and `Some(None)` if it does not
    /// parse.
    pub(super) fn at(&self, dir: &str, name: &str) -> Option<Option<&Manifest>> {
        Some(self.read.get(paths::child(dir, name).as_str())?.1.as_ref().as_ref().ok())
    }

    /// Returns the manifests called `name` in `dir` and above it, innermost first, each with its folder.
    pub(super) fn around<'m>(
        &'m self,
        dir: &'m str,
        name: &'m str,
    ) -> impl Iterator<Item = (&'m str, Option<&'m Manifest>)> {
        paths::ancestors(dir).filter_map(|dir| Some((dir, self.at(dir, name)?)))
    }

    /// Returns every manifest that parses, with its folder.
    pub(super) fn all(&self) -> impl Iterator<Item = (&str, &Manifest)> {
        self.read.iter().filter_map(|(path, (_, parsed))| Some((paths::parent(path), parsed.as_ref().as_ref().ok()?)))
    }
}

pub(crate) fn parse_toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} at line {}", error.message(), before.matches('\n').count() + 1)
    })
}

/// Returns the entries of a table, or nothing if the value is not a table.
pub(super) fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> + Clone {
    table.as_object().into_iter().flatten()
}

fn maven_modules(text: &str) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let (mut reader, mut modules, mut open) = (quick_xml::Reader::from_str(text), Vec::new(), 0usize);
    loop {
        match reader.read_event()? {
            Event::Start(tag) if tag.name() == quick_xml::events::BytesStart::new("module").name() => {
                let span = reader.read_to_end(tag.name())?;
                modules.extend(text.get(span.start as usize..span.end as usize).map(|module| module.trim().to_owned()));
            }
            Event::Start(_) => open += 1,
            Event::End(_) => open = open.saturating_sub(1),
            Event::Eof if open > 0 => return Err("an element is not closed".into()),
            Event::Eof => return Ok(modules),
            _ => {}
        }
    }
}
