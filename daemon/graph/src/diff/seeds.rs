//! Where the spread of each change starts.

use rustc_hash::FxHashMap;

use super::{Cause, Change, ChangeKind, users};
use crate::blast::{self, Part, Seed, places};
use crate::{FileId, Graph, languages, paths};

pub(super) fn users_of_dropped_dependencies(graph: &Graph, changes: &[Change]) -> Vec<FileId> {
    let dropped = changes.iter().filter(|it| it.drops_a_dependency() && paths::name(&it.file) == "package.json");
    let seeds = seeds(graph, &dropped.cloned().collect::<Vec<_>>(), false).into_iter();
    seeds.flat_map(|seed| if let Part::Governs(users) = seed.part { users } else { Vec::new() }).collect()
}

/// The seeds of the changes whose users are in the earlier graph, or of the others.
pub(super) fn seeds(graph: &Graph, changes: &[Change], earlier: bool) -> Vec<Seed> {
    let mut seeds = Vec::new();
    let mut dependencies = FxHashMap::<_, Vec<_>>::default();
    for (change, cause) in changes.iter().zip(0..) {
        let is_former = matches!(change.origin, Cause::FormerFile | Cause::FormerExport(_) | Cause::FormerMember(_));
        let Some(file) = graph.find(&change.file) else { continue };
        if let Cause::Demand { former_sibling: Some(sibling), .. } = change.origin
            && earlier
        {
            seeds.push(Seed { file, part: Part::Implementers(sibling), cause });
        }
        if is_former != earlier {
            continue;
        }
        // Nothing relied on what a new member does.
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
            (Cause::Declaration(index) | Cause::Demand { declaration: index, .. }, _) => Part::Declaration(*index),
            (Cause::Export | Cause::Visibility, Some(name)) | (Cause::FormerExport(name), _) => {
                Part::Export(name.clone())
            }
            (Cause::Submodule(import), _) => Part::Governs(users::outsiders(graph, file, *import)),
            (Cause::Text, _) => Part::Governs(users::readers(graph, file)),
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
            // One that no import leads to may be used under another name, or by another dependency.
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
