//! Lessons, concepts, notes, context and instructions.

use serde::Deserialize;

/// The `[memory]` table of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}
