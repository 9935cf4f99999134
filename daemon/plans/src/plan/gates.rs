//! Turns the text under a task's `Verification gates` into gates.
//!
//! Only structure decides what runs: a list item that is nothing but a command, and the lines of a bare shell fence.
//! Words beside a command could forbid running it, so they make the gate manual. All text ends up in some gate.

use std::ops::Range;

use nexus_api::workflow::Gate;

use super::labels::{expected_value, is_plain_gates_label, is_reconcile_stamp};
use crate::command::is_whole_command;
use crate::markdown::{Block, Kind, joined};
use crate::templates::is_template_comment;

/// The longest `Expected:` line of a fence. Each command gets a copy, so without a limit the cost would be quadratic.
const MAX_FENCE_EXPECTATION_BYTES: usize = 1_000;

/// A label of gates, and the blocks under it.
pub(super) struct GateList {
    pub label: Block,
    /// The rest of the label's line, which counts as an item.
    pub value: Block,
    /// Whether the label stands inside other text.
    pub is_nested: bool,
    pub entries: Vec<Block>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The rest of the label's line, with what is nested under it.
    Value,
    /// A list item with its children.
    Item,
    /// A fence with its `Expected:` line.
    Fence,
    Text,
}

/// A group of blocks that either all run or are all manual.
struct Part<'b> {
    form: Form,
    head: &'b Block,
    rest: &'b [Block],
}

impl GateList {
    pub fn gates(&self, file: &str, source: &str) -> Vec<Gate> {
        let label = source.get(self.label.range.start..self.value.range.start).unwrap_or_default();
        let opening = if !is_plain_gates_label(label.trim_end_matches(['|', ' '])) {
            Some((Form::Text, &self.label))
        } else if self.value.range.is_empty() {
            None
        } else if label.contains('\n') {
            Some((Form::Text, &self.value))
        } else {
            Some((Form::Value, &self.value))
        };
        let (first_form, first) = opening.unzip();
        let blocks = self.blocks(first, source);
        let parts = parts(&blocks, first_form, source);

        let mut explicit: Vec<_> = parts.iter().map(|part| part.explicit_gates(file, source)).collect();
        // A fence becomes manual if text follows it directly, since the text may be about it.
        for at in (1..parts.len()).rev() {
            if explicit[at].is_none() && parts[at - 1].form == Form::Fence {
                explicit[at - 1] = None;
            }
        }
        let interruption = self.interruption();
        let (mut gates, mut is_rest_manual, mut follows_manual) = (Vec::new(), self.is_nested, false);
        for (part, explicit) in parts.iter().zip(explicit) {
            is_rest_manual |= part.head.range.start >= interruption || follows_manual && part.form == Form::Fence;
            follows_manual = is_rest_manual || explicit.is_none();
            match explicit {
                Some(explicit) if !is_rest_manual => gates.extend(explicit),
                _ => {
                    gates.push(part.manual_gate(file, source));
                    is_rest_manual |= part.may_speak_of_what_follows(source);
                }
            }
        }
        gates
    }

    /// Returns the blocks of the list with the hidden text between them. Text that Nexus wrote is left out.
    fn blocks(&self, first: Option<&Block>, source: &str) -> Vec<Block> {
        let hidden_after = |block: &Block| {
            block.hidden_text_after(source).filter(|hidden| !is_template_comment(source[hidden.range.clone()].trim()))
        };
        let mut blocks = Vec::from_iter(first.cloned());
        blocks.extend(hidden_after(&self.label));
        for entry in &self.entries {
            let is_stamp = entry.kind == Kind::Paragraph && entry.is_quoted && is_reconcile_stamp(&entry.text);
            if !is_stamp && !entry.range.is_empty() {
                blocks.push(entry.clone());
            }
            blocks.extend(hidden_after(entry));
        }
        blocks
    }

    /// Returns the offset at which the list resumes after another field, or `usize::MAX` if none interrupts it.
    fn interruption(&self) -> usize {
        let previous = std::iter::once(&self.label).chain(&self.entries);
        let resumed = previous.zip(&self.entries).find(|(previous, entry)| previous.next_start != entry.range.start);
        resumed.map_or(usize::MAX, |(_, entry)| entry.range.start)
    }
}

fn parts<'b>(mut blocks: &'b [Block], mut first_form: Option<Form>, source: &str) -> Vec<Part<'b>> {
    let mut parts = Vec::new();
    while let [head, after @ ..] = blocks {
        let form = first_form.take().unwrap_or(match head.kind {
            Kind::Item => Form::Item,
            Kind::Fence { .. } => Form::Fence,
            _ => Form::Text,
        });
        let belongs = |previous: &Block, block: &Block| {
            let is_paragraph = block.kind == Kind::Paragraph;
            let is_expected_line = is_paragraph && expected_value(&block.text).is_some();
            let is_next_line = is_paragraph && source.get(previous.range.end..block.range.start) == Some("\n");
            match form {
                Form::Value | Form::Item => block.is_inside(head) || is_next_line || is_expected_line,
                Form::Fence => is_expected_line,
                Form::Text => false,
            }
        };
        let length = blocks.iter().zip(after).take_while(|(previous, block)| belongs(previous, block)).count();
        parts.push(Part { form, head, rest: &after[..length] });
        blocks = &after[length..];
    }
    parts
}

impl Part<'_> {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        std::iter::once(self.head).chain(self.rest)
    }

    /// Returns the part's gates, if it is in the form that can be run.
    fn explicit_gates(&self, file: &str, source: &str) -> Option<Vec<Gate>> {
        if self.blocks().any(|block| block.is_quoted || !block.is_fence() && has_lazy_line(&block.range, source)) {
            return None;
        }
        let expected_below = match self.rest {
            [] => None,
            [line] if matches!(line.kind, Kind::Item | Kind::Paragraph) => {
                Some(expectation(&source[line.range.clone()])?)
            }
            _ => return None,
        };
        let gate = |command: String, expected: String, line| Gate {
            command: Some(command),
            expected,
            file: file.into(),
            line,
        };
        match self.form {
            Form::Value | Form::Item => {
                let (command, expected) = item_command(self.head, expected_below, source)?;
                Some(vec![gate(command, expected, self.head.line)])
            }
            Form::Fence if expected_below.as_ref().is_some_and(|text| text.len() > MAX_FENCE_EXPECTATION_BYTES) => None,
            Form::Fence => {
                let (commands, expected) = (fence_commands(self.head)?, expected_below.unwrap_or_default());
                Some(commands.into_iter().map(|(command, line)| gate(command, expected.clone(), line)).collect())
            }
            Form::Text => None,
        }
    }

    fn manual_gate(&self, file: &str, source: &str) -> Gate {
        let mut text = self.head.whole_text(source);
        for block in self.rest {
            text += if block.kind == Kind::Item { "\n- " } else { "\n" };
            text += &block.whole_text(source);
        }
        Gate { expected: text, file: file.into(), line: self.head.line, ..Gate::default() }
    }

    /// Whether the part's words may be about the gates after it. Those of a list item are not, unless they reach out of
    /// it.
    fn may_speak_of_what_follows(&self, source: &str) -> bool {
        let last = self.rest.last().unwrap_or(self.head);
        self.form != Form::Item
            || last.is_lead_in()
            || self.blocks().any(|block| block.kind == Kind::Hidden || block.is_quoted)
            || has_lazy_line(&(self.head.range.start..last.range.end), source)
    }
}

/// Whether a later line is indented no further than the first. Markdown joins it to the block, but a person reads it
/// as a paragraph of its own.
fn has_lazy_line(range: &Range<usize>, source: &str) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let line_start = source[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let mut lines = source[line_start..range.end].lines();
    let first = lines.next().map_or(0, indent);
    lines.any(|line| !line.trim().is_empty() && indent(line) <= first)
}

/// Returns the text after `expected:`, if that label starts the text and it has no comment.
fn expectation(written: &str) -> Option<String> {
    let text = joined(written);
    let value = expected_value(&text)?;
    (!value.is_empty() && !written.contains("<!--")).then(|| value.into())
}

/// Returns the command of an item and what is expected of it, if the item is in the form that can be run.
fn item_command(item: &Block, expected_below: Option<String>, source: &str) -> Option<(String, String)> {
    let code = item.codes.first()?;
    let (before, after) = (&source[item.range.start..code.range.start], source[code.range.end..item.range.end].trim());
    let after_dash = after.trim_start_matches(['-', '–', '—']);
    let expected = match expected_below {
        Some(expected) if after_dash.is_empty() => expected,
        None if after.is_empty() => String::new(),
        None if after_dash != after => expectation(after_dash)?,
        _ => return None,
    };
    let is_bare = pattern!(r"(?i-u)^\s*(?:run:?\s+)?$").is_match(before);
    let command = code.text.trim();
    (is_bare && is_whole_command(command)).then(|| (command.into(), expected))
}

pub(super) fn is_shell_fence(block: &Block) -> bool {
    let Kind::Fence { language, is_closed: true } = &block.kind else { return false };
    matches!(language.to_lowercase().as_str(), "sh" | "bash" | "shell")
}

/// Returns each command with its line number, if every line of a shell fence is a whole command.
fn fence_commands(fence: &Block) -> Option<Vec<(String, u32)>> {
    if !is_shell_fence(fence) {
        return None;
    }
    let (mut commands, mut pending, mut first_line) = (Vec::new(), String::new(), fence.line + 1);
    for (line, number) in fence.text.lines().zip(fence.line + 1..) {
        pending += line;
        let backslashes = line.len() - line.trim_end_matches('\\').len();
        if backslashes % 2 == 1 {
            pending.push('\n');
            continue;
        }
        let command = pending.trim();
        if !command.is_empty() {
            commands.push(is_whole_command(command).then(|| (command.replace("\\\n", ""), first_line))?);
        }
        (pending, first_line) = (String::new(), number + 1);
    }
    (pending.is_empty() && !commands.is_empty()).then_some(commands)
}
