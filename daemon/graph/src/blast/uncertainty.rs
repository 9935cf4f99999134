//! Reports the uncertainties of an answer: the ways in which a change may have users that the graph cannot see.
//!
//! An uncertainty is *decisive* if it could hide a user of this very change. Only decisive ones make the risk level
//! `UNKNOWN`. Otherwise one unparsable fixture would do that to every answer in the repository.

use std::cell::LazyCell;

use nexus_syntax::{FileClass, Linking, language_of};
use rustc_hash::FxHashSet;

use super::configs::is_other_manifest;
use super::conventions::{Convention, Conventions};
use super::{Reach, is_manifest};
use crate::js::Specifier;
use crate::linking::Probe;
use crate::testing::Role;
use crate::{FileId, Graph, Link, Path, languages, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blind {
    Git,
    NotAnalysed,
    BrokenFile,
    BrokenConfig,
    Globals,
    AutoImport,
    Entry,
    UnresolvedImport,
    ComputedImport,
    Depth,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uncertainty {
    pub kind: Blind,
    pub file: Option<Path>,
    pub message: String,
    pub decisive: bool,
}

impl Uncertainty {
    pub fn about(file: &Path, kind: Blind, decisive: bool, predicate: impl std::fmt::Display) -> Self {
        Self { kind, file: Some(file.clone()), message: format!("{file} {predicate}"), decisive }
    }

    pub fn general(kind: Blind, decisive: bool, message: impl Into<String>) -> Self {
        Self { kind, file: None, message: message.into(), decisive }
    }
}

/// A changed or queried file whose uncertainties are wanted.
#[derive(Clone, Copy)]
pub struct Subject {
    pub file: FileId,
    /// Whether the answer is about a symbol in the file that has no known user.
    pub has_unused_symbol: bool,
    /// Whether the change is compatible, so that it cannot break a user that we do not see.
    pub is_harmless: bool,
    pub loss: Option<Loss>,
}

/// What a change removed that matters to a tool which loads the file by its path.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Export,
    /// The file was deleted or moved.
    Path,
}

impl From<FileId> for Subject {
    fn from(file: FileId) -> Self {
        Self { file, has_unused_symbol: false, is_harmless: false, loss: None }
    }
}

impl Subject {
    fn seems_unused(&self, graph: &Graph) -> bool {
        self.has_unused_symbol
            || graph.importers(self.file).all(|importer| graph[importer].role != Role::Code)
                && graph.extended_by(self.file, None).is_empty()
    }
}

/// With more known users than this the risk is already high, so unseen users would not change it.
const FEW_USERS: u32 = 9;

/// Returns the uncertainties of an answer, with the decisive ones first.
pub fn uncertainties(graph: &Graph, subjects: &[Subject], reach: &Reach, depth: u32) -> Vec<Uncertainty> {
    let (mut found, mut conventions) = (Vec::new(), Conventions::new(graph));
    for &subject in subjects {
        let id = subject.file;
        let by_convention = conventions.of(id).map(|convention| loaded_by_convention(graph, subject, convention));
        let is_explained = by_convention.as_ref().is_some_and(|uncertainty| uncertainty.decisive);
        found.extend(
            about_file(graph, id)
                .filter(|uncertainty| !is_explained || uncertainty.kind != Blind::Globals)
                .into_iter()
                .chain(by_convention),
        );
        if subject.loss == Some(Loss::Path) {
            found.extend(published_entry(graph, id));
        }
        found.extend(possible_importers(graph, id));
        found.extend(found_at_run_time(graph, subject));
    }
    if reach.tally().files <= FEW_USERS {
        let users = reach.impacts.iter().filter(|impact| impact.role == Role::Code && impact.depth < depth);
        for id in users.filter_map(|impact| graph.find(&impact.file)) {
            let convention = conventions.of(id).filter(|convention| matches!(convention, Convention::AutoImported(_)));
            found.extend(convention.map(|convention| loaded_by_convention(graph, id.into(), convention)));
        }
    }
    if subjects.iter().any(|subject| FileClass::of(&graph[subject.file].path) == FileClass::Source) {
        about_repository(graph, subjects, reach, &mut found);
    }
    if reach.has_merged_causes {
        let message = "so many changes pass through re-exports that the users of each one may be undercounted";
        found.push(Uncertainty::general(Blind::Depth, true, message));
    }
    found.sort_by(|a, b| (!a.decisive, a).cmp(&(!b.decisive, b)));
    found.dedup_by(|a, b| a.message == b.message);
    found
}

fn loaded_by_convention(graph: &Graph, subject: Subject, convention: Convention) -> Uncertainty {
    let predicate = match convention {
        Convention::EntryPoint(None) => {
            "is imported by nothing, but a command or a page may start it by its path".into()
        }
        Convention::EntryPoint(Some(framework)) => format!("is a route, which {framework} finds by its path"),
        Convention::Applied(None) => "is a config, which a tool applies to files that do not import it".into(),
        Convention::Applied(Some(framework)) => format!("is applied by {framework} to files that do not import it"),
        Convention::AutoImported(framework) => {
            format!("is auto-imported by {framework}, so files can use it with no import")
        }
    };
    let kind = if matches!(convention, Convention::AutoImported(_)) { Blind::AutoImport } else { Blind::Entry };
    let decisive = subject.loss.is_some() || !matches!(convention, Convention::EntryPoint(_));
    Uncertainty::about(&graph[subject.file].path, kind, decisive, predicate)
}

pub(super) fn published_entry(graph: &Graph, id: FileId) -> Option<Uncertainty> {
    let package = graph.published_as(id)?;
    let predicate =
        format!("is an entry point of the package {package}, whose users outside this repository are not counted");
    Some(Uncertainty::about(&graph[id].path, Blind::Entry, true, predicate))
}

fn about_file(graph: &Graph, id: FileId) -> Option<Uncertainty> {
    let (file, path) = (&graph[id], &graph[id].path);
    let is_imported = graph.importers(id).next().is_some();
    let about = |kind, decisive, predicate: &str| Some(Uncertainty::about(path, kind, decisive, predicate));
    if let Some(flaw) = file.facts().flaw {
        return about(Blind::BrokenFile, file.role == Role::Code, &flaw.to_string());
    }
    if let Some(error) = graph.broken_configs().get(path) {
        return about(Blind::BrokenConfig, true, &format!("cannot be parsed: {error}"));
    }
    match FileClass::of(path) {
        FileClass::Source if file.facts().declares_globals && file.role == Role::Code => {
            about(Blind::Globals, !is_imported, "declares globals, which any file can use without an import")
        }
        FileClass::Source if !is_imported && path.ends_with(".vue") && path.contains("components/") => about(
            Blind::Globals,
            true,
            "is imported by nothing, but a template can use it if it is registered by its folder",
        ),
        FileClass::ForeignCode => about(Blind::NotAnalysed, !is_imported, "is in a language that is not analysed"),
        _ => None,
    }
}

/// Reports users that may exist through reflection, injection or autoloading. These are decisive only for a breaking
/// change to code that has no known user.
fn found_at_run_time(graph: &Graph, subject: Subject) -> Vec<Uncertainty> {
    let id = subject.file;
    let (file, path) = (&graph[id], &graph[id].path);
    let Some(language) = file.language.filter(|_| file.role == Role::Code && !is_manifest(graph, path)) else {
        return Vec::new();
    };
    let is_unused = subject.seems_unused(graph);
    let decisive = is_unused && !subject.is_harmless;
    let mut found = Vec::new();
    if !language.is_exact && (is_unused || language.linking != Linking::Paths) {
        let predicate = format!("may have more users than these: in {}, {}", language.name, language.hidden_uses);
        found.push(Uncertainty::about(path, Blind::ComputedImport, decisive, predicate));
    }
    if let Some(line) = file.facts().injected_at {
        let predicate = format!("is registered with a framework at line {line}, which can inject it without an import");
        found.push(Uncertainty::about(path, Blind::ComputedImport, decisive, predicate));
    }
    for (quoting, import) in
        languages::string_mentions(graph, id).into_iter().filter(|(quoting, _)| graph[*quoting].role == Role::Code)
    {
        let predicate =
            format!("line {} names {:?} in a string, and may load it by that name", import.line, import.specifier);
        found.push(Uncertainty::about(&graph[quoting].path, Blind::ComputedImport, decisive, predicate));
    }
    found
}

/// Reports the unresolved imports that end like this file's path. They may reach it through a bundler's alias.
fn possible_importers(graph: &Graph, id: FileId) -> Vec<Uncertainty> {
    let module = |path| {
        let stem = paths::without_extensions(path);
        stem.strip_suffix("/index").unwrap_or(stem)
    };
    let target = &graph[id].path;
    let mut found = Vec::new();
    for importer in graph.waiting_for(Probe::Name(target).key()).map(|importer| &graph[importer]) {
        for (import, link) in importer.imports().filter(|(_, link)| matches!(link, Link::Unresolved | Link::External)) {
            let specifier = Specifier::bare(&import.specifier);
            let tail = match Specifier::of(specifier) {
                Specifier::Package { name, .. }
                    if *link == Link::External && graph.layout.is_dependency(&importer.path, name) =>
                {
                    continue;
                }
                Specifier::Package { subpath: "", .. } if *link == Link::External => continue,
                Specifier::Package { .. } | Specifier::Alias => {
                    specifier.split_once('/').map_or(&specifier[1.min(specifier.len())..], |parts| parts.1)
                }
                _ => continue,
            };
            let names_other_kind = !matches!(language_of(tail), "unknown" | "javascript" | "typescript")
                && !target.ends_with(paths::name(tail));
            if !names_other_kind
                && module(target).strip_suffix(module(tail)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            {
                let predicate = format!(
                    "line {} imports {:?}, which is unresolved and may be {target}",
                    import.line, import.specifier
                );
                found.push(Uncertainty::about(&importer.path, Blind::UnresolvedImport, true, predicate));
            }
        }
    }
    found
}

fn about_repository(graph: &Graph, subjects: &[Subject], reach: &Reach, found: &mut Vec<Uncertainty>) {
    let changed: Vec<_> = subjects.iter().map(|subject| subject.file).collect();
    let health = graph.health();
    let reported: FxHashSet<_> = found.iter().filter_map(|uncertainty| uncertainty.file.clone()).collect();
    let flawed = health.flawed.iter().filter(|path| !reported.contains(*path)).filter_map(|path| graph.find(path));
    let users = LazyCell::new(|| reach.impacts.iter().map(|impact| &impact.file).collect::<FxHashSet<_>>());
    for (id, flaw) in flawed.filter_map(|id| Some((id, graph[id].facts().flaw?))) {
        // A file that does not parse matters only if its imports are unknown, or if it is one of the users.
        let path = &graph[id].path;
        let is_same_language = |&other: &FileId| {
            graph[other].language.map(|language| language.name) == graph[id].language.map(|language| language.name)
        };
        if !flaw.keeps_imports() && changed.iter().any(is_same_language) || users.contains(path) {
            // Code that was not read may be the only user of code that seems unused.
            let may_be_used = |subject: &Subject| {
                let file = &graph[subject.file];
                let is_code = file.role == Role::Code && FileClass::of(&file.path) == FileClass::Source;
                is_code && is_same_language(&subject.file) && !subject.is_harmless && subject.seems_unused(graph)
            };
            let decisive = !flaw.keeps_imports() && graph[id].role == Role::Code && subjects.iter().any(may_be_used);
            found.push(Uncertainty::about(path, Blind::BrokenFile, decisive, flaw));
        }
    }
    for (config, error) in graph.broken_configs() {
        // A manifest says nothing about the files of another language.
        let is_read_for = |file: &crate::File| {
            file.language
                .map_or(!is_other_manifest(config), |language| language.manifests.contains(&paths::name(config)))
        };
        if changed
            .iter()
            .any(|&id| is_read_for(&graph[id]) && paths::below(&graph[id].path, paths::parent(config)).is_some())
        {
            found.push(Uncertainty::about(config, Blind::BrokenConfig, true, format!("cannot be parsed: {error}")));
        }
    }
    // Mention computed imports only for a file that nothing imports. Other files are seldom loaded that way.
    let is_orphan = |&id: &FileId| {
        let file = &graph[id];
        FileClass::of(&file.path) == FileClass::Source && file.role == Role::Code && graph.importers(id).len() == 0
    };
    if health.computed_imports > 0 && changed.iter().any(is_orphan) {
        let message = format!("imports with a computed name: {} (nexus graph unresolved)", health.computed_imports);
        found.push(Uncertainty::general(Blind::ComputedImport, false, message));
    }
}
