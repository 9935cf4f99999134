//! `nexusd`: keeps a graph of each work tree up to date with the disk, and serves the API over it.
//!
//! The folders are layers, and each imports only from those before it:
//! `common`, `index`, `features`, `repos`, `http`, `routes`, `process`.
//!
//! The daemon never runs a command, and it only reads git. A hook or a route that could run one would let an agent go
//! around the permissions of its host.

mod common;
mod features;
mod http;
mod index;
mod process;
mod repos;
mod routes;

pub use process::main;
