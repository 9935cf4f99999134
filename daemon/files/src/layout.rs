//! Where Nexus keeps its records in a repository.

use nexus_graph::paths;

pub const KNOWLEDGE: &str = ".opencode/knowledge";
pub const NOTES_FILE: &str = ".opencode/knowledge/NOTES.md";
pub const PLANS: &str = ".opencode/plans";
pub const TASKS: &str = ".opencode/tasks";

/// The paths of Nexus's own records, in the syntax of .gitignore. They do not count as code or as part of a change.
pub const OWN_FILES: [&str; 7] = [
    "/.opencode/knowledge/",
    "/.opencode/plans/",
    "/.opencode/tasks/",
    "/.opencode/handoffs/",
    "/.opencode/CONTEXT.md",
    "/.opencode/nexus.toml",
    "/.agent-checkpoints/",
];

/// Whether a path is one of Nexus's records. A record does not count as code or as part of a task's change.
pub fn is_record(path: &str, plan_folder: Option<&str>) -> bool {
    let mut own = OWN_FILES.iter().map(|own| own.trim_matches('/')).chain([".opencode/.gitignore"]);
    let is_in = |folder: &str| paths::below(path, folder).is_some();
    // Only Markdown counts in these folders. People keep code beside a plan too, such as a gate's script.
    if [PLANS, TASKS].into_iter().chain(plan_folder).any(is_in) { path.ends_with(".md") } else { own.any(is_in) }
}
