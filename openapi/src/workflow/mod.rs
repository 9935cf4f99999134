//! Plans, drift, gates, tasks and the next step.

mod drift;
mod gates;
mod handoff;
mod next;
mod plan;
mod render;
mod review;
mod task;

pub use drift::*;
pub use gates::*;
pub use handoff::*;
pub use next::*;
pub use plan::*;
pub use review::*;
pub use task::*;

/// The first digits of a commit's id.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
