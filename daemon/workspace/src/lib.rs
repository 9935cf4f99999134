//! The files that Nexus keeps in a repository, and the rules over them.

pub mod files;
pub mod settings;
