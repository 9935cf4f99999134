//! Resolves the imports of every language except JS/TS, each by its own rules and from the checkout alone.
//!
//! In these languages an import can depend on what other files declare. So each file *provides* keys for its names, and
//! a resolver records each key that it looks up. When a key's providers change, those imports are resolved again.

mod commands;
mod composer;
mod dependents;
mod go;
mod includes;
mod jvm;
mod manifests;
mod namespaces;
mod python;
mod requirements;
mod rust;
mod search;

use nexus_syntax::{Import, ImportKind, Linking};

pub(crate) use self::commands::commands;
pub(crate) use self::dependents::{importers_of_dependencies, imports_of_dropped};
pub(crate) use self::manifests::{Manifests, parse_toml};
pub(crate) use self::requirements::{Requirements, manifest_dir_and_kind};
pub(crate) use self::search::Provided;
use self::search::Search;
use crate::testing::Role;
use crate::{File, FileId, Graph, Link, paths};

trait Resolve<'g> {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link;
}

fn resolver<'g>(search: &mut Search<'g>) -> Box<dyn Resolve<'g> + 'g> {
    match search.language.linking {
        Linking::Python => Box::new(python::Resolver::new(search)),
        Linking::Go => Box::new(go::Resolver::default()),
        Linking::Rust => Box::new(rust::Resolver::default()),
        Linking::Namespaces { .. } => Box::new(namespaces::Resolver::new(search)),
        Linking::Paths => Box::new(includes::Resolver),
    }
}

/// Returns a file's links and the keys that they depend on, or `None` if the file is JS/TS or is not source code.
pub(crate) fn resolve_imports(graph: &Graph, id: FileId) -> Option<(Vec<Link>, Vec<u64>)> {
    let mut search = Search::new(graph, id)?;
    let mut resolver = resolver(&mut search);
    let link = |import| match (import as &Import).kind {
        ImportKind::Require | ImportKind::Searched | ImportKind::Path | ImportKind::Glob => {
            includes::Resolver.link(&mut search, import)
        }
        // A test that names a module in a string, as `mock.patch` does, loads that module.
        ImportKind::Quoted if graph[id].role != Role::Code => {
            Link::to_files(resolver.link(&mut search, import).files().first().copied(), true).unwrap_or(Link::Nothing)
        }
        // Outside tests such a string makes no edge. It is recorded, so that it can be reported as an uncertainty.
        ImportKind::Quoted => {
            let named = resolver.link(&mut search, import).files().first().copied();
            named.into_iter().for_each(|named| search.note_string_mention(named));
            Link::Nothing
        }
        _ => resolver.link(&mut search, import),
    };
    let links = graph[id].facts().imports.iter().map(link).collect();
    Some((links, search.into_probes()))
}

/// Returns the paths at which a generated, git-ignored file would satisfy the import.
pub(crate) fn expected_paths(graph: &Graph, id: FileId, import: &Import) -> Vec<String> {
    let Some(mut search) = Search::new(graph, id) else { return Vec::new() };
    resolver(&mut search).link(&mut search, import);
    search.expected
}

/// Returns the files that have the full name of `target` in a string, each with the first such string.
pub(crate) fn string_mentions(graph: &Graph, target: FileId) -> Vec<(FileId, &Import)> {
    let quoting = graph.in_order(graph.waiting_for(search::string_mention_key(&graph[target].path)));
    let quotation = |id: FileId| {
        let mut search = Search::new(graph, id).filter(|_| id != target)?;
        let mut resolver = resolver(&mut search);
        let mut quoted = graph[id].facts().imports.iter().filter(|import| import.kind == ImportKind::Quoted);
        Some((id, quoted.find(|import| resolver.link(&mut search, import).files().first() == Some(&target))?))
    };
    quoting.into_iter().filter_map(quotation).collect()
}

/// Returns the root file of the crate that a Rust file belongs to.
pub(crate) fn crate_of(graph: &Graph, id: FileId) -> Option<FileId> {
    Some(rust::Tree::default().root(&mut Search::new(graph, id)?, id).0)
}

/// Whether `user` can see the private methods in `home`: it is in the same Go package, or below the Rust module.
pub(crate) fn sees_private_methods(user: &str, home: &str) -> bool {
    match home.strip_suffix(".rs") {
        Some(stem) if matches!(paths::name(stem), "lib" | "main" | "mod") => {
            paths::below(user, paths::parent(home)).is_some()
        }
        Some(stem) => paths::below(user, stem).is_some(),
        None => paths::parent(user) == paths::parent(home),
    }
}

/// Returns the sorted keys under which other files can find what `file` declares.
pub(crate) fn provided_by(file: &File) -> Vec<Provided> {
    let Some(language) = file.language else { return Vec::new() };
    let mut provided = match language.linking {
        Linking::Python => Vec::new(),
        Linking::Go => go::provided_by(file),
        Linking::Rust => rust::provided_by(file),
        Linking::Namespaces { .. } => namespaces::provided_by(file, language),
        Linking::Paths => includes::provided_by(file),
    };
    provided.extend(search::provided_members(file));
    provided.sort_unstable();
    provided.dedup();
    provided
}
