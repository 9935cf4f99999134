//! The rules of plans, with no disk or git.
#![allow(clippy::unwrap_used)]

mod context;
mod expectations;
mod following;
mod plans;
