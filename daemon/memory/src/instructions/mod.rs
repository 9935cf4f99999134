//! The AGENTS.md and CLAUDE.md files that govern a directory, and their place in a prompt.

mod cascade;
mod rewrite;

pub use self::cascade::{cascade, read_loaded};
pub use self::rewrite::{Loaded, rewrite};
