//! Plans, drift, gates, tasks and the next step.

use serde::Deserialize;

/// The `[workflow]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}
