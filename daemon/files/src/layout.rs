//! Where Nexus keeps its records in a repository.

use nexus_graph::paths;

pub const KNOWLEDGE: &str = ".opencode/knowledge";
pub const NOTES_FILE: &str = ".opencode/knowledge/NOTES.md";
pub const PLANS: &str = ".opencode/plans";
pub const TASKS: &str = ".opencode/tasks";

/// Nexus's own records, in the syntax of .gitignore. They are not part of the code or of a change.
pub const OWN_FILES: [&str; 7] = [
    "/.opencode/knowledge/",
    "/.opencode/plans/",
    "/.opencode/tasks/",
    "/.opencode/handoffs/",
    "/.opencode/CONTEXT.md",
    "/.opencode/nexus.toml",
    "/.agent-checkpoints/",
];

/// Whether a path is one of Nexus's records, and so no part of the code or of a task's change.
pub fn is_record(path: &str, plan_folder: Option<&str>) -> bool {
    let mut own = OWN_FILES.iter().map(|own| own.trim_matches('/')).chain([".opencode/.gitignore"]);
    let is_in = |folder: &str| paths::below(path, folder).is_some();
    // People keep other files beside a plan, such as a gate's script, and those are code.
    if [PLANS, TASKS].into_iter().chain(plan_folder).any(is_in) { path.ends_with(".md") } else { own.any(is_in) }
}
