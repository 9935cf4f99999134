//! Reads the newest handover of a plan.

use nexus_api::workflow::Handover;

use super::markdown::blocks;
use super::plan::{PLANS, Plan};
use super::records::Files;
use super::templates::NO_MARKUP;

pub const SUMMARY: &str = "Session Summary";
pub const COMPLETED: &str = "Completed";
pub const DECISIONS: &str = "Key Decisions Made";
pub const NEXT_STEPS: &str = "Next Steps";
/// The prefix of the step that Nexus adds for readers who cannot run it. Nexus drops that step when it reads a
/// handover.
pub const COMPUTED_STEP: &str = "`nexus next` then said: ";

impl Plan {
    pub fn handover_folder(&self) -> String {
        format!("{}/handovers", self.folder.as_deref().unwrap_or(PLANS))
    }
}

/// Parses the date and number in a handover's name, so that `session-DATE-10.md` sorts after `session-DATE-9.md`.
pub fn date_and_number(name: &str) -> Option<(&str, u32)> {
    let (date, rest) = name.strip_prefix("session-")?.strip_suffix(".md")?.split_at_checked(10)?;
    Some((date, rest.trim_start_matches('-').parse().unwrap_or(1)))
}

pub struct WrittenHandover {
    pub whole: Handover,
    /// How many tasks were finished when the handover was written.
    finished: usize,
}

impl WrittenHandover {
    pub fn read_newest(files: &mut impl Files, plan: &Plan) -> Option<Self> {
        let names = files.list(&plan.handover_folder());
        let (_, newest) = names.iter().filter_map(|name| Some((date_and_number(name)?, name))).max()?;
        let file = format!("{}/{newest}", plan.handover_folder());
        let blocks = blocks(&files.read(&file)?, |_| false);
        let section = |title: &str| {
            let start = blocks
                .iter()
                .position(|block| block.heading_level().is_some() && block.text.eq_ignore_ascii_case(title));
            let after = blocks.iter().skip(start.map_or(blocks.len(), |start| start + 1));
            let entries = after.take_while(|block| block.heading_level().is_none());
            entries.map(|block| block.text.trim_start_matches(NO_MARKUP).to_owned()).collect::<Vec<_>>()
        };
        let mut next_steps = section(NEXT_STEPS);
        next_steps.retain(|step| !step.starts_with(COMPUTED_STEP));
        let whole = Handover { file, summary: section(SUMMARY), decisions: section(DECISIONS), next_steps };
        Some(Self { whole, finished: section(COMPLETED).len() })
    }

    /// Returns what still applies. Decisions last as long as the plan, and the rest is outdated once another task
    /// finishes.
    pub fn still_current(&self, finished: usize) -> Handover {
        if finished > self.finished {
            return Handover { summary: Vec::new(), next_steps: Vec::new(), ..self.whole.clone() };
        }
        self.whole.clone()
    }
}
