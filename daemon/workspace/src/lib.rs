//! The files that Nexus keeps in a repository, and the rules over them.

pub mod agents;
pub mod checkpoints;
pub mod files;
pub mod memory;
pub mod saved;
pub mod settings;
pub mod workflow;
