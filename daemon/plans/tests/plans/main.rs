//! Tests the rules of plans without a daemon. Only `planner` needs the disk and git.
#![allow(clippy::unwrap_used)]

mod context;
mod expectations;
mod following;
mod planner;
mod plans;
