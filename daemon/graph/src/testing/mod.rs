//! Decides which files are tests, which tests a change can affect, and how to run them.

mod fixtures;
mod role;
mod runner;
mod select;
mod suite;

pub use role::Role;
pub use runner::commands;
pub(crate) use runner::{in_folder, is_runner_config, quoted, tests_run_by};
pub use select::AffectedTest;
pub(crate) use select::{Search, TestSearchFlags, rank};
