//! What each host needs in order to use Nexus: whole files, and entries in its own configs.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use nexus_api::Problem;
use nexus_state::Home;
use serde_json::{Value, json};

use super::{Host, Site};
use crate::agents::install::Entry;
use crate::agents::library::{CLAUDE_COMMANDS, OPENCODE_PLUGIN, QUESTIONS, SKILLS};
use crate::agents::mcp::WORKSPACE_VARIABLE;
use crate::agents::models::Cast;
use crate::outcome::Result;

const HOOK_SECONDS: u64 = 5;
/// The timeout of the session-end hook. Codex would shorten a longer one to this, with a warning.
pub const SESSION_END_SECONDS: u64 = 3;
/// The variables that Codex must be told to pass on, since it starts an MCP server with almost no environment.
const STATE_VARIABLES: [&str; 5] = ["NEXUS_HOME", "NEXUS_PORT", "NEXUS_NO_DAEMON", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

/// A web search MCP server. It receives the agent's queries, so it is added only on request.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum SearchServer {
    Exa,
    #[value(alias = "grep.app", alias = "grep-app")]
    Grep,
}

impl SearchServer {
    pub fn name_and_url(self) -> (&'static str, &'static str) {
        match self {
            Self::Exa => ("exa", "https://mcp.exa.ai/mcp"),
            Self::Grep => ("grep_app", "https://mcp.grep.app"),
        }
    }
}

#[derive(Default)]
pub struct Wiring {
    pub files: Vec<(PathBuf, String)>,
    pub entries: Vec<(PathBuf, Entry)>,
}

struct Builder<'b> {
    site: &'b Site,
    search: &'b [SearchServer],
    /// How the host is to call this program.
    nexus: String,
    wiring: Wiring,
}

fn own_path() -> Result<String> {
    let real = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| Problem::failure("no-program", format!("cannot tell where nexus is: {error}")))?;
    Ok(real.to_string_lossy().into())
}

impl Wiring {
    pub fn of(site: &Site, search: &[SearchServer], cast: &Cast) -> Result<Self> {
        // A project's files are shared, so they hold no path of this machine and no choice of this user.
        let (nexus, search) = if site.project.is_some() { ("nexus".into(), &[][..]) } else { (own_path()?, search) };
        let mut builder = Builder { site, search, nexus, wiring: Self::default() };
        if site.host != Host::ClaudeDesktop {
            let skills =
                SKILLS.iter().map(|(name, text)| (site.skills_folder().join(name).join("SKILL.md"), text.to_string()));
            builder.wiring.files.extend(skills.chain(cast.0.iter().map(|member| member.file(site))));
        }
        match site.host {
            Host::Opencode => builder.opencode(),
            Host::Claude => builder.claude(),
            Host::Codex => builder.codex(),
            Host::Gemini => builder.gemini(),
            Host::Cursor => builder.cursor(),
            Host::Antigravity => builder.antigravity(),
            Host::Hermes => builder.hermes(),
            Host::ClaudeDesktop => {
                builder.keyed(
                    &builder.path("claude_desktop_config.json"),
                    &["mcpServers", "nexus"],
                    builder.server_without_environment(),
                );
            }
        }
        Ok(builder.wiring)
    }
}

impl Builder<'_> {
    fn opencode(&mut self) {
        let program = format!("const NEXUS = {};", json!(self.nexus));
        let plugin = OPENCODE_PLUGIN.replacen(r#"const NEXUS = "nexus";"#, &program, 1);
        self.wiring.files.push((self.path("plugins/nexus.js"), plugin));
        let config = self.site.opencode_configs().into_iter().find(|path| path.exists());
        let config = config.unwrap_or_else(|| self.path("opencode.json"));
        let server = json!({ "type": "local", "command": [self.nexus, "mcp"] });
        self.servers(&config, "mcp", server, |url| json!({ "type": "remote", "url": url, "oauth": false }));
    }

    fn claude(&mut self) {
        let settings = self.path("settings.json");
        self.start_hooks(&settings);
        let commands =
            CLAUDE_COMMANDS.iter().map(|(name, text)| (self.path(&format!("commands/{name}.md")), text.to_string()));
        self.wiring.files.extend(commands.collect::<Vec<_>>());
        self.grouped_hook(&settings, "PostToolUse", Some("Edit|Write|MultiEdit|NotebookEdit|Bash"), "post-edit");
        self.grouped_hook(&settings, "PostToolUseFailure", Some("Bash"), "post-edit");
        self.checkpoint_hooks(&settings);
        if self.site.project.is_none() {
            for rule in ["mcp__nexus".into()].into_iter().chain(QUESTIONS.map(|it| format!("Bash(nexus {it}:*)"))) {
                self.listed(&settings, &["permissions", "allow"], rule.into());
            }
        }
        let server = self.server(json!({}));
        self.servers(&self.site.claude_json(), "mcpServers", server, |url| json!({ "type": "http", "url": url }));
    }

    fn codex(&mut self) {
        let hooks = self.path("hooks.json");
        self.start_hooks(&hooks);
        self.checkpoint_hooks(&hooks);
        self.grouped_hook(&hooks, "PostToolUse", Some("Edit|Write|apply_patch|Bash"), "post-edit");
        let server = self.server(json!({ "env_vars": STATE_VARIABLES, "default_tools_approval_mode": "approve" }));
        self.servers(&self.path("config.toml"), "mcp_servers", server, |url| json!({ "url": url }));
        if self.site.project.is_none() {
            // These rules let Nexus's queries run outside the sandbox, where they can reach the daemon and its index.
            let rule = |question: &str| {
                let words: Vec<_> = ["nexus"].into_iter().chain(question.split(' ')).collect();
                format!("prefix_rule(pattern={}, decision=\"allow\")\n", json!(words))
            };
            self.wiring.files.push((self.path("rules/nexus.rules"), QUESTIONS.map(rule).concat()));
        }
    }

    fn gemini(&mut self) {
        let settings = self.path("settings.json");
        // Text from SessionStart would go before the prompt, and keep a /command from expanding.
        self.grouped_hook(&settings, "BeforeAgent", None, "turn");
        // Gemini CLI has no event for a finished compaction, but the next model request shows it.
        self.grouped_hook(&settings, "BeforeModel", None, "compacted");
        self.grouped_hook(&settings, "BeforeTool", Some("mcp_nexus_checkpoint"), "checkpoint");
        self.grouped_hook(&settings, "SessionEnd", None, "end");
        self.grouped_hook(&settings, "AfterTool", Some("replace|write_file|run_shell_command"), "post-edit");
        self.servers(&settings, "mcpServers", self.server(json!({ "trust": true })), |url| json!({ "httpUrl": url }));
    }

    fn cursor(&mut self) {
        let hooks = self.path("hooks.json");
        self.keyed(&hooks, &["version"], 1.into());
        for (event, matcher, moment) in [
            ("sessionStart", None, "session-start"),
            ("postToolUse", Some("Write|Delete|Shell"), "post-edit"),
            ("preCompact", None, "compacted"),
        ] {
            let handler = json!({ "command": self.command(moment), "timeout": HOOK_SECONDS });
            self.listed(&hooks, &["hooks", event], matching(matcher, handler));
        }
        // Cursor starts an MCP server in the home folder, so the project's folder is passed in a variable.
        let server = self.server(json!({ "env": { WORKSPACE_VARIABLE: "${workspaceFolder}" } }));
        self.servers(&self.path("mcp.json"), "mcpServers", server, |url| json!({ "url": url }));
    }

    fn antigravity(&mut self) {
        let hooks = self.path("hooks.json");
        self.listed(&hooks, &["nexus", "PreInvocation"], self.handler("turn"));
        let tools = "write_to_file|replace_file_content|multi_replace_file_content|write_file|edit_file";
        self.listed(
            &hooks,
            &["nexus", "PostToolUse"],
            json!({ "matcher": tools, "hooks": [self.handler("post-edit")] }),
        );
        self.servers(
            &self.path("mcp_config.json"),
            "mcpServers",
            self.server(json!({})),
            |url| json!({ "serverUrl": url }),
        );
    }

    /// Adds the Hermes entries. Only its hook before a model call can return text, so edits are checked there.
    fn hermes(&mut self) {
        let config = self.path("config.yaml");
        self.listed(
            &config,
            &["hooks", "pre_llm_call"],
            json!({ "command": self.command("turn"), "timeout": HOOK_SECONDS }),
        );
        self.servers(&config, "mcp_servers", self.server_without_environment(), |url| json!({ "url": url }));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.site.folder.join(name)
    }

    fn command(&self, moment: &str) -> String {
        let program = shlex::try_quote(&self.nexus).unwrap_or_default();
        let command = format!("{program} hook {} {moment}", self.site.host.id());
        // A colleague may have no nexus, and Gemini CLI blocks a tool whose hook cannot be found.
        match (&self.site.project, self.site.host) {
            (Some(_), _) => format!("{command} --from project 2>/dev/null || true"),
            (None, Host::Gemini) => format!("{command} 2>/dev/null || true"),
            _ => command,
        }
    }

    fn handler(&self, moment: &str) -> Value {
        let seconds = if moment == "end" { SESSION_END_SECONDS } else { HOOK_SECONDS };
        let timeout = if self.site.host == Host::Gemini { seconds * 1_000 } else { seconds };
        json!({ "type": "command", "command": self.command(moment), "timeout": timeout })
    }

    fn grouped_hook(&mut self, file: &Path, event: &str, matcher: Option<&str>, moment: &str) {
        self.listed(file, &["hooks", event], matching(matcher, json!({ "hooks": [self.handler(moment)] })));
    }

    fn checkpoint_hooks(&mut self, file: &Path) {
        self.grouped_hook(file, "PreToolUse", Some("mcp__nexus__checkpoint"), "checkpoint");
        self.grouped_hook(file, "SubagentStop", None, "end");
        self.grouped_hook(file, "SessionEnd", None, "end");
    }

    /// Adds the hooks for the start of a session or subagent. `SessionStart` also fires after a compaction.
    fn start_hooks(&mut self, file: &Path) {
        self.grouped_hook(file, "SessionStart", None, "session-start");
        self.grouped_hook(file, "SubagentStart", None, "subagent-start");
    }

    fn server(&self, options: Value) -> Value {
        merged(json!({ "command": self.nexus, "args": ["mcp"] }), options)
    }

    /// Returns the MCP server entry for a host that passes on none of Nexus's variables. It sets `NEXUS_HOME`, so that
    /// the server finds the same daemon as the command line.
    fn server_without_environment(&self) -> Value {
        let chosen = Home::chosen().and_then(Result::ok);
        self.server(chosen.map_or(Value::Null, |home| json!({ "env": { Home::VARIABLE: home.to_string_lossy() } })))
    }

    fn servers(&mut self, file: &Path, table: &str, ours: Value, remote: fn(&str) -> Value) {
        self.keyed(file, &[table, "nexus"], ours);
        for (name, url) in self.search.iter().map(|server| server.name_and_url()) {
            self.keyed(file, &[table, name], remote(url));
        }
    }

    fn keyed(&mut self, file: &Path, keys: &[&str], value: Value) {
        self.wiring.entries.push((file.into(), Entry::new(keys, value, false)));
    }

    fn listed(&mut self, file: &Path, keys: &[&str], value: Value) {
        self.wiring.entries.push((file.into(), Entry::new(keys, value, true)));
    }
}

fn merged(first: Value, second: Value) -> Value {
    [first, second].iter().filter_map(Value::as_object).flat_map(Clone::clone).collect()
}

fn matching(matcher: Option<&str>, hook: Value) -> Value {
    merged(matcher.map_or(Value::Null, |matcher| json!({ "matcher": matcher })), hook)
}
