//! Resolves the imports that name a file by path: `#include`, `source`, `@import`, `require`, `include_str!` and
//! `//go:embed`.

use nexus_syntax::{Import, ImportKind};

use super::Resolve;
use super::search::{Provided, Search, provided};
use crate::{File, FileId, Link, paths};

const FILE_NAME: &str = "\0file";

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    vec![provided(FILE_NAME, paths::name(&file.path), ())]
}

pub(super) struct Resolver;

impl<'g> Resolve<'g> for Resolver {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        let written = import.specifier.as_str();
        if import.kind == ImportKind::Glob {
            return embedded(search, written).unwrap_or(Link::Nothing);
        }
        if written.starts_with(['/', '~']) || written.contains(':') {
            return Link::External;
        }
        // The prefix `$/` stands for a folder that is known only at run time.
        let path = written.trim_start_matches("$/");
        let beside = (import.kind != ImportKind::Searched).then(|| find_in_folder(search, search.dir, path)).flatten();
        let link =
            Link::to_files(beside, path != written).or_else(|| Link::to_files(find_on_search_path(search, path), true));
        link.unwrap_or(
            if (written.starts_with("./") || written.starts_with("../")) && import.kind == ImportKind::Require {
                Link::Unresolved
            } else {
                Link::External
            },
        )
    }
}

fn find_in_folder(search: &mut Search, dir: &str, path: &str) -> Option<FileId> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    search.language.file_patterns.iter().find_map(|spelling| {
        let (before, after) = spelling.split_once('*')?;
        search.find(&paths::join(dir, &format!("{folder}{before}{name}{after}"))?).filter(|&id| id != search.id)
    })
}

/// Looks for a file in the usual include folders, since the real search path is set by the build.
fn find_on_search_path(search: &mut Search, path: &str) -> Option<FileId> {
    let (graph, folders) = (search.graph, search.language.search_folders);
    let usual =
        paths::ancestors(search.dir).flat_map(|dir| folders.iter().filter_map(move |folder| paths::join(dir, folder)));
    let dir = search.dir;
    usual
        .filter(|folder| folder != dir || path.contains('/'))
        .find_map(|dir| find_in_folder(search, &dir, path))
        .or_else(|| {
            // As a last resort, accept the single nearest file that ends in this path. A bare file name is too weak for
            // that.
            let suffix = (path.contains('/') && !path.starts_with("sys/")).then(|| format!("/{path}"))?;
            let fitting = search
                .providers(FILE_NAME, paths::name(path))
                .iter()
                .copied()
                .filter(|&id| graph[id].path.ends_with(&suffix));
            <[FileId; 1]>::try_from(search.nearest(fitting)).ok().map(|[only]| only)
        })
}

fn embedded(search: &mut Search, patterns: &str) -> Option<Link> {
    let (graph, dir) = (search.graph, search.dir);
    let patterns: Vec<_> =
        patterns.split_whitespace().map(|pattern| pattern.trim_matches('"').trim_start_matches("all:")).collect();
    let is_embedded = |id: &FileId| {
        let mut places = paths::ancestors(paths::below(&graph[*id].path, dir).unwrap_or_default());
        places.any(|place| patterns.iter().any(|pattern| fast_glob::glob_match(pattern, place)))
    };
    Link::to_files(search.files_below(dir).filter(is_embedded), false)
}
