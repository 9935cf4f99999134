//! Resolves JS/TS imports as the compiler would if the workspace's packages were linked.
//!
//! Candidates are looked up in the graph, never on disk: nothing has to be installed or built,
//! and each miss is remembered so that a new file can redirect an untouched import.

mod documents;
mod expected;
mod layout;
mod lookup;
mod nuxt;
mod package;
mod package_entry;
mod project;
mod published;
mod resolver;
mod specifier;
mod unbuilt;

pub(crate) use documents::{parse_document, strings};
pub(crate) use layout::Layout;
pub(crate) use package::DEPENDENCY_FIELDS;
pub(crate) use resolver::resolve_imports;
pub(crate) use specifier::{Specifier, match_pattern};

/// The name of a package's declarations in DefinitelyTyped.
pub(crate) fn types_package(name: &str) -> String {
    format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))
}
