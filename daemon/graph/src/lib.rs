//! Links the facts of many files into a graph, and answers questions about it.
//!
//! The crate does no I/O: it reads manifests and configs through [`Files`]. No walk recurses without a limit. No result
//! depends on file ids, so a graph that was edited answers exactly as a freshly built one does.
//!
//! These terms are used throughout:
//!
//! - The *facts* of a file are what `nexus_syntax` extracts from it: imports, exports, declarations and their uses.
//! - A *binding* is one name that a file takes from an import. A *link* is where an import leads.
//! - The *model* of a file lists its types, members and expressions. [`members`] infers types from it.
//! - The *outline* of a file has the signature and a hash of each declaration. [`diff`] compares two of them.
//! - A *seed* is a changed part of a file, and an *impact* is a file that it affects. [`blast`] finds the impacts.

pub mod blast;
pub mod check;
pub mod diff;
mod edges;
mod extensions;
mod graph;
mod js;
mod languages;
mod link;
mod linking;
pub mod members;
mod parallel;
pub mod paths;
mod reexports;
pub mod shape;
pub mod symbols;
pub mod testing;

pub use graph::{Content, File, FileId, Files, Graph, Health, Path, Update};
pub use link::Link;
pub use parallel::{map_batch, map_runs};
