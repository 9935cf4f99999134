//! The skills and the plugin, compiled in so that an installed binary needs no checkout.

pub const OPENCODE_PLUGIN: &str = include_str!("../../../plugins/opencode/nexus.js");

macro_rules! texts {
    ($folder:literal, $ending:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../", $folder, "/", $name, $ending)))),*]
    };
}

/// Claude Code's commands for handing work to OpenCode.
pub const CLAUDE_COMMANDS: &[(&str, &str)] = texts!["commands", ".md":
    "nexus-oc-cancel",
    "nexus-oc-exec",
    "nexus-oc-install",
    "nexus-oc-model",
    "nexus-oc-plan",
    "nexus-oc-result",
    "nexus-oc-status",
    "nexus-oc-verify",
];

/// The name and text of each skill. Every host gets the same bytes, since some read each other's folders.
pub const SKILLS: &[(&str, &str)] = texts!["skills", "/SKILL.md":
    "nexus-archive-docs",
    "nexus-blast-radius",
    "nexus-blueprint-then-execute",
    "nexus-brainstorm",
    "nexus-build-concept-memory",
    "nexus-check-in",
    "nexus-choose-lane",
    "nexus-debug",
    "nexus-delegate-to-opencode",
    "nexus-dispatch",
    "nexus-explore-graph",
    "nexus-finish-branch",
    "nexus-generate-docs",
    "nexus-hand-over",
    "nexus-reconcile-plan",
    "nexus-record-lessons",
    "nexus-resume-work",
    "nexus-review-code",
    "nexus-review-plan",
    "nexus-run-plan",
    "nexus-task-branches",
    "nexus-update-docs",
    "nexus-write-plan",
];

/// The commands that an allow rule may cover: whatever their arguments, none runs another command.
pub const QUESTIONS: [&str; 37] = [
    "status",
    "blast",
    "tests",
    "check",
    "overlap",
    "graph export",
    "graph deps",
    "graph why",
    "graph hubs",
    "graph cycles",
    "graph outline",
    "graph find",
    "graph unresolved",
    "next",
    "drift",
    "context",
    "instructions",
    "lessons search",
    "lessons list",
    "lessons show",
    "memory search",
    "memory list",
    "memory show",
    "plan list",
    "plan show",
    "plan lint",
    "plan waves",
    "plan resume",
    "gates detect",
    "gates status",
    "task scope",
    "task review",
    "docs status",
    "checkpoint list",
    "checkpoint inspect",
    "jobs list",
    "jobs show",
];
