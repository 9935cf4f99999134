//! Which declaration a reference to a method, field, constructor or variant means.
//!
//! Nothing is inferred when a file is indexed. A question looks only at the references with the right name, and evaluates
//! their receivers lazily. One evaluator serves every language; [`languages`] holds what differs between them.

mod ancestry;
mod callers;
mod calls;
pub(crate) mod conformance;
mod evaluate;
pub(crate) mod faults;
mod hierarchy;
mod inference;
mod items;
mod javascript;
mod languages;
pub(crate) mod listings;
mod lookup;
mod memory;
mod narrowing;
mod types;
mod uses;
mod visibility;

pub use self::uses::{Member, MemberUse, Members, UseKind};
