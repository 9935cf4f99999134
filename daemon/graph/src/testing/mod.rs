//! Which files are tests, which of them a change can reach, and how to run them.

mod recorded;
mod role;
mod runner;
mod select;
mod suite;

pub use role::Role;
pub use runner::commands;
pub(crate) use runner::{in_folder, is_runner_config, quoted, tests_run_by};
pub use select::AffectedTest;
pub(crate) use select::{Search, Signs, rank};
