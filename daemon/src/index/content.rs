//! Turns a file into what the graph holds for it.

use std::path::Path;
use std::sync::Arc;

use nexus_files::{Entry, EntryKind, Root};
use nexus_graph::{Content, paths};
use nexus_syntax::{Dialect, Facts, Flaw};

/// Returns what the graph should hold for an entry, or `None` for a link that leads out of the root.
pub(super) fn content_of(
    root: &Root,
    path: &str,
    entry: &Entry,
    parse: impl FnOnce(&[u8], Dialect) -> Content,
) -> Option<Content> {
    match entry.kind {
        EntryKind::Symlink => link_content(root, path, root.join(path).read_link().ok()?.to_str()?),
        EntryKind::Special => Some(parsed_content(path, || Err(Flaw::NotRegular), parse)),
        EntryKind::File => Some(parsed_content(path, || root.read_source(path), parse)),
    }
}

pub fn link_content(root: &Root, path: &str, target: &str) -> Option<Content> {
    let target = match Path::new(target).strip_prefix(&**root) {
        Ok(inside) => paths::join("", inside.to_str()?),
        Err(_) if target.starts_with('/') => None,
        Err(_) => paths::join(paths::parent(path), target),
    };
    Some(Content::Symlink(target?.into()))
}

/// Reads and parses a file. `read` is called only if the file's language is analysed.
pub fn parsed_content(
    path: &str,
    read: impl FnOnce() -> Result<Vec<u8>, Flaw>,
    parse: impl FnOnce(&[u8], Dialect) -> Content,
) -> Content {
    match Dialect::of(path).map(|dialect| read().map(|bytes| parse(&bytes, dialect))) {
        None => Content::Opaque,
        Some(Ok(content)) => content,
        Some(Err(flaw)) => {
            let hash = xxhash_rust::xxh3::xxh3_128(flaw.to_string().as_bytes());
            Content::Parsed { hash, facts: Arc::new(Facts::flawed(flaw)) }
        }
    }
}
