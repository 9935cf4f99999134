//! The rules of plans, with no disk or git.

mod context;
mod expectations;
mod following;
mod plans;
