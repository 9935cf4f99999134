//! Nexus inside the agent hosts.

use serde::Deserialize;

/// The `[agents]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// The agent acts and reports, and asks only at a real fork.
    #[default]
    ActDirectly,
    /// The agent says what it means to do, and waits for the user.
    AskFirst,
}
