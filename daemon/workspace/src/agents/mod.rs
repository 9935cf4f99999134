//! Nexus inside the agent hosts.

use serde::Deserialize;

/// The `[agents]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}
