//! `.opencode/nexus.toml`.

use std::num::NonZeroU32;

use serde::Deserialize;

use crate::memory::secrets;

pub const SETTINGS_FILE: &str = ".opencode/nexus.toml";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The branch that changes are measured from.
    pub base: Option<String>,
    /// How many uses away a blast report looks.
    pub depth: Option<NonZeroU32>,
    pub watch: Watch,
    pub checkpoints: crate::checkpoints::Settings,
    pub agents: crate::agents::Settings,
    pub workflow: crate::workflow::Settings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Watch {
    /// Trust file events wherever they prove something.
    #[default]
    Auto,
    /// Compare file stats before every answer.
    Poll,
}

impl Settings {
    /// An error names the line and what is wrong with it.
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

/// Counted from 0.
fn line_of(error: &toml::de::Error, text: &str) -> usize {
    text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default().matches('\n').count()
}
