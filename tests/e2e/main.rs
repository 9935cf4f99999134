//! The real binaries against real repositories.
#![allow(clippy::unwrap_used)]

mod affected_tests;
mod agents;
mod api;
mod blast;
mod change_kinds;
mod changes;
mod check;
mod checkpoints;
mod credentials;
mod daemon;
mod delegation;
mod faults;
mod freshness;
mod git;
mod languages;
mod layers;
mod limits;
mod members;
mod memory;
mod privacy;
mod scale;
mod setup;
mod support;
mod ui;
mod unseen;
mod watching;
mod workflow;
