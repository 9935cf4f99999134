//! Finds the declaration that a reference to a method, field, constructor or variant refers to.
//!
//! No types are inferred while a file is indexed. A query looks only at the references that have the right name, and
//! infers the types of their receivers on demand. One evaluator serves every language, and [`languages`] holds the
//! differences.

mod ancestry;
mod cache;
mod callers;
mod calls;
pub(crate) mod conformance;
mod evaluate;
pub(crate) mod exhaustiveness;
mod hierarchy;
mod inference;
mod items;
mod javascript;
mod languages;
mod lookup;
mod narrowing;
mod types;
mod uses;
pub(crate) mod validity;
mod visibility;

pub use self::uses::{Member, MemberUse, Members, UseKind};
