//! The agent hosts, and where each keeps its files.

mod wiring;

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use nexus_api::Problem;
use serde::{Deserialize, Serialize};

pub use self::wiring::{SESSION_END_SECONDS, SearchServer, Wiring};
use crate::outcome::Result;
use crate::system::on_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    Opencode,
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Cursor,
    #[value(alias = "ag")]
    Antigravity,
    Hermes,
    #[value(alias = "desktop")]
    ClaudeDesktop,
}

struct Facts {
    title: &'static str,
    programs: &'static [&'static str],
    /// The environment variable that moves the host's folder, and the path of that folder relative to its value.
    variable: Option<(&'static str, &'static str)>,
    /// The host's folder in a project, if it reads one.
    project_folder: Option<&'static str>,
}

impl Host {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn id(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn title(self) -> &'static str {
        self.facts().title
    }

    fn facts(self) -> Facts {
        let (title, programs, variable, project_folder): (_, &[_], _, _) = match self {
            Self::Opencode => ("OpenCode", &["opencode"], Some(("OPENCODE_CONFIG_DIR", "")), Some(".opencode")),
            Self::Claude => ("Claude Code", &["claude"], Some(("CLAUDE_CONFIG_DIR", "")), Some(".claude")),
            Self::Codex => ("Codex", &["codex"], Some(("CODEX_HOME", "")), Some(".codex")),
            Self::Gemini => ("Gemini CLI", &["gemini"], Some(("GEMINI_CLI_HOME", ".gemini")), Some(".gemini")),
            Self::Cursor => ("Cursor", &["cursor", "cursor-agent"], None, Some(".cursor")),
            Self::Antigravity => ("Antigravity", &["antigravity", "agy"], None, Some(".agents")),
            Self::Hermes => ("Hermes", &["hermes"], Some(("HERMES_HOME", "")), None),
            Self::ClaudeDesktop => ("Claude Desktop", &["claude-desktop"], None, None),
        };
        Facts { title, programs, variable, project_folder }
    }

    fn usual_folder(self, home: &Path) -> PathBuf {
        let config = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        match self {
            Self::Opencode => config.join("opencode"),
            Self::Antigravity => home.join(".gemini/config"),
            Self::ClaudeDesktop if cfg!(target_os = "macos") => home.join("Library/Application Support/Claude"),
            Self::ClaudeDesktop => config.join("Claude"),
            _ => home.join(format!(".{}", self.id())),
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

pub fn user_home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Problem::failure("no-home", "cannot tell where the home folder is").hint("set HOME"))
}

/// Expands a leading `~/` in a path that did not go through a shell.
pub fn expanded(path: &str) -> PathBuf {
    path.strip_prefix("~/").zip(env::home_dir()).map_or_else(|| path.into(), |(below, home)| home.join(below))
}

/// One place where Nexus can be installed for a host: the host's folder for the user, or its folder in one project.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub host: Host,
    pub folder: PathBuf,
    /// The root of the project, or `None` for the user's folder.
    pub project: Option<PathBuf>,
}

impl Site {
    pub fn of_user(host: Host, chosen: Option<&PathBuf>) -> Result<Self> {
        let moved = || {
            let (name, below) = host.facts().variable?;
            Some(variable(name)?.join(below).components().collect())
        };
        let folder = match chosen.cloned().or_else(moved) {
            Some(folder) => folder,
            None => host.usual_folder(&user_home()?),
        };
        Ok(Self { host, folder, project: None })
    }

    pub fn of_project(host: Host, root: &Path) -> Option<Self> {
        Some(Self { host, folder: root.join(host.facts().project_folder?), project: Some(root.into()) })
    }

    pub fn is_detected(&self) -> bool {
        let names_in = |dir: &Path| -> Vec<_> {
            dir.read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.file_name().to_string_lossy().into_owned())
                .collect()
        };
        // Antigravity keeps its files inside Gemini CLI's folder, so those do not show that Gemini CLI is installed.
        let is_antigravity = |name: &String| name == "config" || name.starts_with("antigravity");
        let has_folder = match self.host {
            Host::Gemini => {
                let names = names_in(&self.folder);
                self.folder.is_dir() && (names.is_empty() || !names.iter().all(is_antigravity))
            }
            Host::Antigravity => {
                self.folder.is_dir() || self.folder.parent().map(names_in).iter().flatten().any(is_antigravity)
            }
            _ => self.folder.is_dir(),
        };
        has_folder || self.host.facts().programs.iter().any(|program| !on_path(program).is_empty())
    }

    /// The folder that holds `.agents` and `.claude.json`, unless the host's own folder was moved.
    fn outer(&self) -> Option<PathBuf> {
        self.project.clone().or_else(|| user_home().ok().filter(|home| self.host.usual_folder(home) == self.folder))
    }

    /// Where Claude Code keeps its MCP servers and, for the user, which folders are trusted.
    pub fn claude_json(&self) -> PathBuf {
        match &self.project {
            Some(root) => root.join(".mcp.json"),
            None => {
                let is_told = variable("CLAUDE_CONFIG_DIR").is_some();
                self.outer().filter(|_| !is_told).unwrap_or(self.folder.clone()).join(".claude.json")
            }
        }
    }

    /// Lists every config file that OpenCode merges for this site, highest precedence first.
    pub fn opencode_configs(&self) -> Vec<PathBuf> {
        let folders = [&self.folder].into_iter().chain(&self.project);
        folders.flat_map(|dir| ["opencode.jsonc", "opencode.json"].map(|name| dir.join(name))).collect()
    }

    /// Returns the folder for skills. Hosts that read `.agents/skills` share it, since some list a skill once per copy.
    pub fn skills_folder(&self) -> PathBuf {
        let shares = matches!(self.host, Host::Opencode | Host::Codex | Host::Gemini | Host::Cursor);
        self.outer().filter(|_| shares).map_or(self.folder.clone(), |outer| outer.join(".agents")).join("skills")
    }
}
