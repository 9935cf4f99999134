//! What Nexus can tell about a work tree. A feature is handed what it reads, owns its state, and knows no route.

pub mod analysis;
pub mod blast;
pub mod delegation;
pub mod graph;
pub mod hooks;
pub mod memory;
pub mod page;
pub mod plans;
pub mod status;
