//! The real binaries against real repositories.
#![allow(clippy::unwrap_used)]

mod agents;
mod api;
mod languages;
mod memory;
mod support;
mod workflow;
