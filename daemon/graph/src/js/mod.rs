//! Resolves JS/TS imports as the compiler would if the workspace's packages were linked.
//!
//! Candidates are looked up in the graph and never on disk, so nothing has to be installed or built. Each miss is
//! recorded, so that the import is resolved again if that file appears.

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

/// Returns the name of the `@types` package for `name`.
pub(crate) fn types_package(name: &str) -> String {
    format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))
}
