//! Tells whether a label is one of the task's own, or stands inside other text that may say when it applies.

use super::labels::expected_value;
use super::read::task_of;
use crate::markdown::{Block, Kind};

/// The headings and lead-ins that enclose the next block.
#[derive(Default)]
pub(super) struct Nesting {
    /// How many lists the task's heading is in.
    base_depth: usize,
    has_started: bool,
    /// The levels of the open headings inside the task, outermost first.
    headings: Vec<usize>,
    /// Whether the last paragraph outside any list ended with a colon.
    is_under_lead_in: bool,
    is_right_after_lead_in: bool,
    follows_fence: bool,
}

impl Nesting {
    pub fn new(is_in_list: bool) -> Self {
        Self { base_depth: is_in_list.into(), ..Self::default() }
    }

    pub fn pass(&mut self, block: &Block) {
        self.is_right_after_lead_in = false;
        match block.kind {
            Kind::Heading(level) => {
                self.headings.retain(|&outer| outer < level);
                let is_title = !self.has_started && (level == 1 || is_task_heading(block));
                if !is_title {
                    self.headings.push(level);
                }
                self.is_under_lead_in = false;
            }
            Kind::Paragraph if block.depth <= self.base_depth => {
                self.is_under_lead_in = block.is_lead_in();
                self.is_right_after_lead_in = self.is_under_lead_in;
            }
            _ => {}
        }
        self.follows_fence = block.is_fence() || self.follows_fence && expected_value(&block.text).is_some();
        self.has_started = true;
    }

    /// Whether the next block is in a quote, in another list item, under a sub-heading or under a lead-in.
    pub fn encloses(&self, block: &Block) -> bool {
        let is_in_text = match block.kind {
            Kind::Heading(level) => self.headings.first().is_some_and(|&outer| outer < level),
            Kind::Item => !self.headings.is_empty() || self.is_under_lead_in,
            _ => !self.headings.is_empty() || self.is_right_after_lead_in,
        };
        is_in_text || block.is_quoted || block.depth > self.base_depth + usize::from(block.starts_item)
    }

    /// Returns the level of the innermost open heading, or 0 if there is none.
    pub fn level(&self) -> usize {
        self.headings.last().copied().unwrap_or(0)
    }

    /// Whether the last block was a fence, or the `Expected:` line of one.
    pub fn follows_fence(&self) -> bool {
        self.follows_fence
    }
}

fn is_task_heading(block: &Block) -> bool {
    ["task", "phase"].iter().any(|kind| task_of(kind, block, "").is_some())
}
