//! Turns changes into seeds, which are the starting points of the search for affected files.

use rustc_hash::FxHashMap;

use super::{Cause, Change, ChangeKind, users};
use crate::blast::{self, Part, Seed, places};
use crate::{FileId, Graph, languages, paths};

pub(super) fn users_of_dropped_dependencies(graph: &Graph, changes: &[Change]) -> Vec<FileId> {
    let dropped =
        changes.iter().filter(|change| change.drops_a_dependency() && paths::name(&change.file) == "package.json");
    let seeds = seeds(graph, &dropped.cloned().collect::<Vec<_>>(), false).into_iter();
    seeds.flat_map(|seed| if let Part::Governs(users) = seed.part { users } else { Vec::new() }).collect()
}

/// Returns the seeds for one state of the graph. With `earlier` these are for removals and moves, whose users are in
/// the old graph. Without it they are for all other changes.
pub(super) fn seeds(graph: &Graph, changes: &[Change], earlier: bool) -> Vec<Seed> {
    let mut seeds = Vec::new();
    let mut dependencies = FxHashMap::<_, Vec<_>>::default();
    for (change, cause) in changes.iter().zip(0..) {
        let is_former = matches!(change.origin, Cause::FormerFile | Cause::FormerExport(_) | Cause::FormerMember(_));
        let Some(file) = graph.find(&change.file) else { continue };
        if let Cause::NewRequiredMember { former_sibling: Some(sibling), .. } = change.origin
            && earlier
        {
            seeds.push(Seed { file, part: Part::Implementers(sibling), cause });
        }
        if is_former != earlier {
            continue;
        }
        // No existing code relies on the behaviour of a new member.
        let of_method = if change.kind == ChangeKind::Added { Part::Member } else { Part::Behaviour };
        let method = |index| places::method_of(graph[file].facts(), index);
        let part = match (&change.origin, &change.symbol) {
            (Cause::Member(symbols) | Cause::FormerMember(symbols), _) => {
                seeds.extend(symbols.iter().map(|&symbol| Seed { file, part: of_method(symbol), cause }));
                continue;
            }
            (Cause::Declaration(index), _) if let Some(symbol) = method(*index) => of_method(symbol),
            (Cause::FormerExport(name), _)
                if let Some(symbol) = graph[file].facts().declaration(name).and_then(method) =>
            {
                of_method(symbol)
            }
            (Cause::File | Cause::FormerFile, _) => {
                seeds.extend(Seed::whole_file(graph, file, cause));
                continue;
            }
            (Cause::Dependency, Some(name)) => {
                dependencies.entry(file).or_default().push((name.as_str(), cause));
                continue;
            }
            (Cause::Declaration(index) | Cause::NewRequiredMember { declaration: index, .. }, _) => {
                Part::Declaration(*index)
            }
            (Cause::Export | Cause::Visibility, Some(name)) | (Cause::FormerExport(name), _) => {
                Part::Export(name.clone())
            }
            (Cause::Submodule(import), _) => Part::Governs(users::users_outside_module(graph, file, *import)),
            (Cause::Text, _) => Part::Governs(users::raw_text_importers(graph, file)),
            (Cause::Importers, _) => Part::Everything,
            _ => continue,
        };
        seeds.push(Seed { file, part, cause });
    }
    for file in graph.in_order(dependencies.keys().copied()) {
        let (names, causes): (Vec<_>, Vec<_>) = dependencies[&file].iter().copied().unzip();
        let manifest = &graph[file].path;
        let users = match paths::name(manifest) {
            "package.json" => blast::dependency_users(graph, manifest, &names).into_iter().map(Some).collect(),
            _ => languages::importers_of_dependencies(graph, manifest, &names),
        };
        for (users, cause) in users.into_iter().zip(causes) {
            // A dependency that no import leads to may still be used under another name, or by another dependency.
            let may_be_used = match changes[cause as usize].kind {
                ChangeKind::Added => false,
                ChangeKind::Removed => paths::name(manifest) != "go.mod",
                _ => true,
            };
            match users {
                Some(users) => seeds.push(Seed { file, part: Part::Governs(users), cause }),
                None if may_be_used => seeds.extend(Seed::whole_file(graph, file, cause)),
                None => {}
            }
        }
    }
    seeds
}
