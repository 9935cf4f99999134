//! The settings in `.opencode/nexus.toml`.

use std::num::{NonZeroU32, NonZeroU64};

use nexus_api::secrets;
use serde::Deserialize;

pub const SETTINGS_FILE: &str = ".opencode/nexus.toml";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The branch that changes are measured from.
    pub base: Option<String>,
    /// How many levels of users a blast report follows.
    pub depth: Option<NonZeroU32>,
    pub watch: Watch,
    pub checkpoints: CheckpointSettings,
    pub agents: AgentSettings,
    pub workflow: WorkflowSettings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Watch {
    /// Nexus relies on file events wherever they are reliable.
    #[default]
    Auto,
    /// Nexus compares file stats before every answer.
    Poll,
}

/// The `[checkpoints]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointSettings {
    /// The model's input limit in tokens, for hosts that do not report it.
    pub input_limit: Option<NonZeroU64>,
}

/// The `[agents]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// The agent acts and reports. It asks only when the user has a real choice to make.
    #[default]
    ActDirectly,
    /// The agent says what it intends to do, and waits for the user.
    AskFirst,
}

/// The `[workflow]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkflowSettings {
    /// The seconds that one gate may take.
    pub gate_timeout: Option<NonZeroU64>,
    /// The command that prepares a task's new work tree.
    pub setup: Option<String>,
}

impl Settings {
    /// Parses the settings. An error names the line and says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let withheld = secrets::find(error.message()).map(|kind| format!("{kind} is no setting"));
            let fault = withheld.as_deref().unwrap_or(error.message());
            format!("{SETTINGS_FILE}:{}: {fault}", line_of(&error, text) + 1)
        })
    }

    pub fn without_faulty_lines(text: &str) -> Self {
        const MAX_FAULTS: usize = 16;
        let mut lines: Vec<_> = text.split('\n').collect();
        for _ in 0..MAX_FAULTS {
            let text = lines.join("\n") + "\n";
            match toml::from_str(&text) {
                Ok(settings) => return settings,
                Err(error) => lines.get_mut(line_of(&error, &text)).into_iter().for_each(|line| *line = ""),
            }
        }
        Self::default()
    }
}

/// Returns the line of an error, counted from 0.
fn line_of(error: &toml::de::Error, text: &str) -> usize {
    text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default().matches('\n').count()
}
