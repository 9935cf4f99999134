//! The folder in which Nexus keeps its own state, and the ways in which both programs lock and write files.
//!
//! The client and the daemon find each other through this folder, so every path in it is named here.

mod atomic;
mod home;
mod jobs;
pub mod lock;

pub use atomic::{stage, write_atomically};
pub use home::Home;
pub use jobs::JobFolder;
