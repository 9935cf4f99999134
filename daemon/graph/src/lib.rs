//! Links the facts of many files into a graph, and answers questions about it.
//!
//! The only reading done here is of manifests and configs, through [`Files`]. Walks are iterative or
//! of bounded depth, and no result depends on file ids, so an edited graph answers exactly as a fresh one.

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
