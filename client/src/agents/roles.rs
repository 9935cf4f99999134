//! The ten roles: what each may do, and its file in each host's format.
//!
//! Each role's source file is a valid Claude Code agent, so that the marketplace plugin can use it unchanged.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::hosts::{Host, Site};
use super::library::QUESTIONS;
use super::models::{Choice, Tier};

pub struct Role {
    pub name: &'static str,
    pub tier: Tier,
    pub source: &'static str,
    edits: Rules,
    shell: Rules,
}

/// What a role may do with one tool. Without a rule for `*`, the user's own settings apply.
struct Rules {
    otherwise: Option<&'static str>,
    exceptions: (&'static str, &'static [&'static str]),
}

const INHERITED: Rules = Rules { otherwise: None, exceptions: ("", &[]) };
const NEVER: Rules = only(&[]);
const ON_REQUEST: Rules = Rules { otherwise: Some("ask"), ..NEVER };

const fn only(patterns: &'static [&'static str]) -> Rules {
    Rules { otherwise: Some("deny"), exceptions: ("allow", patterns) }
}

const PLAN_FILES: &[&str] = &[".opencode/plans/*", ".opencode/tasks/*", ".opencode/CONTEXT.md", "plans/*"];
const HANDOFF: &[&str] = &["nexus task handoff *"];
const USERS_WORD: &[&str] = &["git push*", "git merge", "git merge *", "nexus task finish*", "nexus plan finish*"];
const READING_GIT: [&str; 4] = ["git diff", "git log", "git show", "git status"];
/// Shell patterns with which a read-only command could write a file or run a program.
const ESCAPES: [&str; 4] = ["git *--output*", "git *--ext-diff*", "* > *", "* >> *"];

macro_rules! role {
    ($name:literal, $tier:ident, edits: $edits:expr, shell: $shell:expr) => {
        Role {
            name: $name,
            tier: Tier::$tier,
            source: include_str!(concat!("../../../agents/nexus-", $name, ".md")),
            edits: $edits,
            shell: $shell,
        }
    };
}

pub static ROLES: [Role; 10] = [
    role!("orchestrator", Reasoning, edits: INHERITED, shell: Rules { otherwise: None, exceptions: ("ask", USERS_WORD) }),
    role!("planner", Reasoning, edits: only(PLAN_FILES), shell: only(&["nexus plan new *", "nexus task add *"])),
    role!("implementer", Coding, edits: INHERITED, shell: Rules { otherwise: None, exceptions: ("deny", USERS_WORD) }),
    role!("spec-reviewer", Reasoning, edits: NEVER, shell: only(HANDOFF)),
    role!("code-reviewer", Reasoning, edits: NEVER, shell: only(HANDOFF)),
    role!("reconciler", Reasoning, edits: only(PLAN_FILES), shell: only(&["nexus reconcile", "nexus reconcile *"])),
    role!("explorer", Execution, edits: NEVER, shell: NEVER),
    role!("debugger", Reasoning, edits: NEVER, shell: ON_REQUEST),
    role!("devops", Execution, edits: INHERITED, shell: ON_REQUEST),
    role!("documenter", Execution, edits: Rules { exceptions: ("allow", &["docs/*", "docs-legacy/*"]), ..ON_REQUEST }, shell: ON_REQUEST),
];

/// One agent to install: a role and its model. A variant such as `implementer-fast` is a further copy of a role, with
/// its own name and model.
pub struct Member {
    /// The agent's name, without the `nexus-` prefix.
    pub name: String,
    pub role: &'static Role,
    pub choice: Choice,
}

#[derive(Deserialize)]
struct FrontMatter {
    description: String,
    tools: String,
}

impl Rules {
    /// Converts the rules to OpenCode's form. OpenCode obeys the last rule that matches, so the general ones come
    /// first.
    fn for_opencode(&self, reading: &[String], escapes: &[&str]) -> Map<String, Value> {
        let mut rules = Map::new();
        let mut add = |pattern: &str, action: &str| _ = rules.insert(pattern.into(), action.into());
        if let Some(otherwise) = self.otherwise {
            add("*", otherwise);
            reading.iter().for_each(|command| add(&format!("{command} *"), "allow"));
            escapes.iter().for_each(|pattern| add(pattern, otherwise));
        }
        self.exceptions.1.iter().for_each(|pattern| add(pattern, self.exceptions.0));
        rules
    }
}

impl Role {
    fn leads(&self) -> bool {
        self.name == "orchestrator"
    }

    fn opencode_permission(&self) -> Map<String, Value> {
        let reading: Vec<_> =
            QUESTIONS.map(|it| format!("nexus {it}")).into_iter().chain(READING_GIT.map(Into::into)).collect();
        let delegation = if self.leads() { only(&["nexus-*"]) } else { NEVER };
        let tools = [
            ("edit", self.edits.for_opencode(&[], &[])),
            ("bash", self.shell.for_opencode(&reading, &ESCAPES)),
            ("task", delegation.for_opencode(&[], &[])),
        ];
        tools
            .into_iter()
            .filter(|(_, rules)| !rules.is_empty())
            .map(|(tool, rules)| (tool.into(), rules.into()))
            .collect()
    }
}

fn gemini_tools(claude_tools: &str) -> Vec<&'static str> {
    let equivalents = |tool: &str| -> &[&str] {
        match tool {
            "Read" => &["read_file", "list_directory"],
            "Grep" => &["grep_search"],
            "Glob" => &["glob"],
            "Bash" => &["run_shell_command"],
            "Edit" => &["replace"],
            "Write" => &["write_file"],
            "Skill" => &["activate_skill"],
            "mcp__nexus" => &["mcp_nexus_*"],
            _ => &[],
        }
    };
    claude_tools.split(", ").flat_map(equivalents).copied().collect()
}

impl Member {
    /// Where a host looks for this role, and the text that it needs.
    pub fn file(&self, site: &Site) -> (PathBuf, String) {
        let source = self.role.source.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
        let (front, body) = source.expect("a role has front matter");
        let FrontMatter { mut description, tools } =
            yaml_serde::from_str(front).expect("a role's front matter is valid");
        if self.name != self.role.name {
            description =
                format!("nexus-{} on another model, for when it is asked for by name. {description}", self.role.name);
        }
        let name = format!("nexus-{}", self.name);
        let Choice { model, effort, options } = &self.choice;
        // A reviewer's verdict is written by nexus, which a read-only sandbox would stop.
        let only_reads = self.role.name == "explorer";

        let mut path = site.folder.join(format!("agents/{name}.md"));
        let mut fields = match site.host {
            Host::Opencode => json!({
                "description": description,
                "mode": if self.role.leads() { "primary" } else { "subagent" },
                "model": model,
                "reasoningEffort": effort,
                "temperature": options.get("temperature"),
                "top_p": options.get("top_p"),
                "maxTokens": options.get("maxTokens"),
                "permission": self.role.opencode_permission(),
            }),
            Host::Claude => {
                json!({ "name": name, "description": description, "tools": tools, "model": model, "effort": effort })
            }
            Host::Codex => json!({
                "name": name,
                "description": description,
                "model": model,
                "model_reasoning_effort": effort,
                "sandbox_mode": only_reads.then_some("read-only"),
                "developer_instructions": body.trim_start(),
            }),
            Host::Gemini => {
                json!({ "name": name, "description": description, "tools": gemini_tools(&tools), "model": model })
            }
            Host::Cursor => {
                json!({ "name": name, "description": description, "model": model, "readonly": only_reads.then_some(true) })
            }
            Host::Antigravity | Host::Hermes | Host::ClaudeDesktop => {
                // These hosts have no user folder for subagents, so outside a project a role is installed as a skill.
                path = match site.project {
                    Some(_) => site.folder.join(format!("agents/{name}/agent.md")),
                    None => site.skills_folder().join(&name).join("SKILL.md"),
                };
                json!({ "name": name, "description": description })
            }
        };
        fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        match site.host {
            Host::Codex => {
                (path.with_extension("toml"), toml_edit::ser::to_string_pretty(&fields).expect("fields are flat"))
            }
            _ => (path, format!("---\n{}---\n{body}", yaml_serde::to_string(&fields).expect("JSON is YAML"))),
        }
    }
}
