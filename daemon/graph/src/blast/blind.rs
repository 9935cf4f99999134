//! What the graph cannot see around a change.
//!
//! A blind spot is decisive when it could hide a user of this very change. Otherwise one broken
//! fixture would make every answer in the repository `UNKNOWN`, and the level would say nothing.

use std::cell::LazyCell;

use nexus_syntax::{FileClass, Linking, language_of};
use rustc_hash::FxHashSet;

use super::conventions::{Convention, Conventions};
use super::governed::is_other_manifest;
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

/// A file that an answer is about.
#[derive(Clone, Copy)]
pub struct Subject {
    pub file: FileId,
    /// The answer is about a symbol in it which no code is seen to use.
    pub has_unused_symbol: bool,
    /// The answer is about a change that no user has to follow, so an unseen one cannot be broken by it.
    pub is_harmless: bool,
    pub loss: Option<Loss>,
}

/// What a change takes from whoever finds a file by its path.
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

/// With more users than this, those that are not seen would change no decision.
const FEW_USERS: u32 = 9;

/// The blind spots of an answer, decisive ones first.
pub fn uncertainties(graph: &Graph, subjects: &[Subject], reach: &Reach, depth: u32) -> Vec<Uncertainty> {
    let (mut found, mut conventions) = (Vec::new(), Conventions::new(graph));
    for &subject in subjects {
        let id = subject.file;
        let by_place = conventions.of(id).map(|convention| found_by_place(graph, subject, convention));
        let is_told = by_place.as_ref().is_some_and(|it| it.decisive);
        found.extend(
            about_file(graph, id).filter(|it| !is_told || it.kind != Blind::Globals).into_iter().chain(by_place),
        );
        found.extend((subject.loss == Some(Loss::Path)).then(|| as_entry(graph, id)).flatten());
        found.extend(possible_importers(graph, id));
        found.extend(found_at_run_time(graph, subject));
    }
    if reach.tally().files <= FEW_USERS {
        let users = reach.impacts.iter().filter(|it| it.role == Role::Code && it.depth < depth);
        for id in users.filter_map(|impact| graph.find(&impact.file)) {
            let convention = conventions.of(id).filter(|it| matches!(it, Convention::AutoImported(_)));
            found.extend(convention.map(|convention| found_by_place(graph, id.into(), convention)));
        }
    }
    let changed: Vec<_> = subjects.iter().map(|subject| subject.file).collect();
    let has_source = changed.iter().any(|&id| FileClass::of(&graph[id].path) == FileClass::Source);
    if has_source {
        about_repository(graph, &changed, reach, &mut found);
    }
    if reach.has_merged_causes {
        let message = "so many changes pass through re-exports that the users of each one may be undercounted";
        found.push(Uncertainty::general(Blind::Depth, true, message));
    }
    found.sort_by(|a, b| (!a.decisive, a).cmp(&(!b.decisive, b)));
    found.dedup_by(|a, b| a.message == b.message);
    found
}

fn found_by_place(graph: &Graph, subject: Subject, convention: Convention) -> Uncertainty {
    let predicate = match convention {
        Convention::Started(None) => "is imported by nothing, but a command or a page may start it by its path".into(),
        Convention::Started(Some(framework)) => format!("is a route, which {framework} finds by its path"),
        Convention::Applied(None) => "is a config, which a tool applies to files that do not import it".into(),
        Convention::Applied(Some(framework)) => format!("is applied by {framework} to files that do not import it"),
        Convention::AutoImported(framework) => {
            format!("is auto-imported by {framework}, so files can use it with no import")
        }
    };
    let kind = if matches!(convention, Convention::AutoImported(_)) { Blind::AutoImport } else { Blind::Entry };
    let decisive = subject.loss.is_some() || !matches!(convention, Convention::Started(_));
    Uncertainty::about(&graph[subject.file].path, kind, decisive, predicate)
}

pub(super) fn as_entry(graph: &Graph, id: FileId) -> Option<Uncertainty> {
    let package = graph.published_as(id)?;
    let predicate = format!("is an entry of the package {package}, whose users elsewhere are not counted");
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

/// Reflection, injection and autoloading. They decide the level only for code that no other code is seen to use, and that could break its users.
fn found_at_run_time(
    graph: &Graph,
    Subject { file: id, has_unused_symbol, is_harmless, .. }: Subject,
) -> Vec<Uncertainty> {
    let (file, path) = (&graph[id], &graph[id].path);
    let Some(language) = file.language.filter(|_| file.role == Role::Code && !is_manifest(graph, path)) else {
        return Vec::new();
    };
    let is_unused = has_unused_symbol
        || graph.importers(id).all(|importer| graph[importer].role != Role::Code)
            && graph.extended_by(id, None).is_empty();
    let decisive = is_unused && !is_harmless;
    let mut found = Vec::new();
    if !language.is_exact && (is_unused || language.linking != Linking::Paths) {
        let predicate = format!("may have more users than these: in {}, {}", language.name, language.unseen);
        found.push(Uncertainty::about(path, Blind::ComputedImport, decisive, predicate));
    }
    if let Some(line) = file.facts().injected_at {
        let predicate = format!("is offered to a framework at line {line}, which can inject it without an import");
        found.push(Uncertainty::about(path, Blind::ComputedImport, decisive, predicate));
    }
    for (quoting, import) in
        languages::quotations(graph, id).into_iter().filter(|(it, _)| graph[*it].role == Role::Code)
    {
        let predicate =
            format!("line {} names {:?} in a string, and may load it by that name", import.line, import.specifier);
        found.push(Uncertainty::about(&graph[quoting].path, Blind::ComputedImport, decisive, predicate));
    }
    found
}

/// Imports that lead nowhere and whose text ends as this file's path does: a bundler's alias, say.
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
                    specifier.split_once('/').map_or(&specifier[1.min(specifier.len())..], |it| it.1)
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

fn about_repository(graph: &Graph, changed: &[FileId], reach: &Reach, found: &mut Vec<Uncertainty>) {
    let health = graph.health();
    let said: FxHashSet<_> = found.iter().filter_map(|uncertainty| uncertainty.file.clone()).collect();
    let flawed = health.flawed.iter().filter(|path| !said.contains(*path)).filter_map(|path| graph.find(path));
    let users = LazyCell::new(|| reach.impacts.iter().map(|impact| &impact.file).collect::<FxHashSet<_>>());
    for (id, flaw) in flawed.filter_map(|id| Some((id, graph[id].facts().flaw?))) {
        // With its imports known, a broken file only matters if it is among the users.
        let path = &graph[id].path;
        let is_kindred =
            |&other: &FileId| graph[other].language.map(|it| it.name) == graph[id].language.map(|it| it.name);
        if !flaw.keeps_imports() && changed.iter().any(is_kindred) || users.contains(path) {
            found.push(Uncertainty::about(path, Blind::BrokenFile, false, flaw));
        }
    }
    for (config, error) in graph.broken_configs() {
        // A manifest says nothing about the files of another language.
        let is_read_for = |file: &crate::File| {
            file.language.map_or(!is_other_manifest(config), |it| it.manifests.contains(&paths::name(config)))
        };
        if changed
            .iter()
            .any(|&id| is_read_for(&graph[id]) && paths::below(&graph[id].path, paths::parent(config)).is_some())
        {
            found.push(Uncertainty::about(config, Blind::BrokenConfig, true, format!("cannot be parsed: {error}")));
        }
    }
    // What is known to be imported could be loaded in such a way too, but then seldom is.
    let is_orphan = |&id: &FileId| {
        let file = &graph[id];
        FileClass::of(&file.path) == FileClass::Source && file.role == Role::Code && graph.importers(id).len() == 0
    };
    if health.computed_imports > 0 && changed.iter().any(is_orphan) {
        let message = format!("imports with a computed name: {} (nexus graph unresolved)", health.computed_imports);
        found.push(Uncertainty::general(Blind::ComputedImport, false, message));
    }
}
