//! Finds the users of a change that cannot be found by following a changed name.

use nexus_syntax::Import;
use rustc_hash::FxHashMap;

use super::{Change, ChangeKind};
use crate::blast::{Part, Seed};
use crate::check::Problem;
use crate::{FileId, Graph, paths};

fn importers_by(graph: &Graph, id: FileId, fits: impl Fn(FileId, &Import) -> bool) -> impl Iterator<Item = FileId> {
    graph.importers(id).filter(move |&importer| {
        graph[importer].imports().any(|(import, link)| link.files().contains(&id) && fits(importer, import))
    })
}

/// Returns the files that import a file as raw text, and so also depend on its comments and formatting.
pub(super) fn raw_text_importers(graph: &Graph, id: FileId) -> Vec<FileId> {
    let reads =
        |_, import: &Import| ["?raw", "&raw", "raw-loader!"].iter().any(|marker| import.specifier.contains(marker));
    graph.in_order(importers_by(graph, id, reads))
}

/// Returns the files that can reach a Rust module only because its `mod` statement is public.
pub(super) fn users_outside_module(graph: &Graph, parent: FileId, import: u32) -> Vec<FileId> {
    let Some(&module) = graph[parent].link(import).files().first() else { return Vec::new() };
    let path = &graph[module].path;
    let folder = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")).unwrap_or(path);
    let is_crate_wide = !graph[parent].facts().imports[import as usize].private;
    let is_outsider = |importer: FileId, import: &Import| {
        let mut names = import.specifier.split("::");
        let is_relative = matches!(names.next(), Some("crate" | "$crate" | "self" | "super"));
        let is_inside =
            is_crate_wide || importer == parent || paths::below(&graph[importer].path, paths::parent(folder)).is_some();
        !(is_inside && is_relative) && names.any(|name| name == paths::name(folder))
    };
    graph.in_order(graph.files_below(folder).chain([module]).flat_map(|id| importers_by(graph, id, is_outsider)))
}

/// Attributes each problem to the change whose path is nearest to what the broken file imported or used.
///
/// The graph must be in its state before the diff, and `changes` must have the old paths.
pub(super) fn of_problems(graph: &Graph, changes: &[Change], broken: &[&Problem]) -> Vec<Seed> {
    let mut causes: Vec<_> = changes.iter().zip(0..).filter(|(change, _)| change.kind != ChangeKind::Added).collect();
    causes.sort_by_key(|(change, _)| (!change.exported, change.kind));
    let mut nearest = FxHashMap::default();
    for (change, cause) in causes {
        let Some(file) = graph.find(&change.file) else { continue };
        for place in [&*change.file, paths::parent(&change.file)] {
            nearest.entry(place).or_insert((file, cause));
        }
    }
    let seed = |problem: &&Problem| {
        let (path, line) = (&problem.file, problem.line);
        let user = graph.find(path)?;
        let links = graph[user].imports().filter(|(import, _)| import.line == line);
        let imported = links.flat_map(|(_, link)| link.files()).map(|&id| &graph[id].path);
        let mut places =
            problem.declared_in().into_iter().chain(imported).chain([path]).flat_map(|path| paths::ancestors(path));
        let &(file, cause) = places.find_map(|place| nearest.get(place))?;
        Some(Seed { file, part: Part::ImportedAt(user, line), cause })
    };
    broken.iter().filter_map(seed).collect()
}
