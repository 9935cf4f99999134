//! Reads the plan's build, test, lint and type-check commands.
//!
//! These commands run for every task, so the rule is strict: an item must be nothing but a command, directly under a
//! baseline label.

use nexus_api::workflow::{BaselineCommand, Gate};

use super::labels::label;
use super::{Plan, finding};
use crate::command::{is_ready_to_run, only_changes_the_shell, without_quoted_text};
use crate::detect::KINDS;
use crate::markdown::{Block, Kind};
use crate::templates::NONE_DETECTED;
use crate::text::{one_line, plain};

/// Whether a text is a baseline label and nothing more.
pub(super) fn is_label(text: &str) -> bool {
    pattern!(
        r"(?i-u)^[*_]*(?:verification[ _])?baseline(?: commands| verification)?[*_]*(?: \(detected(?: from [a-z.]+)?\))?[*_]*:?[*_]* *$"
    )
    .is_match(text)
}

impl Plan {
    /// Reads the baseline from `blocks`, which are the blocks outside all tasks.
    pub(super) fn read_baseline(&mut self, blocks: &[&Block], source: &str) {
        // This is the depth of the items under the label. It is `None` again once anything but an item follows.
        let mut list_depth = None;
        for (at, block) in blocks.iter().enumerate() {
            let has_hidden_text = block.hidden_text_after(source).is_some_and(|hidden| hidden.depth > 0);
            if let Some((kind, value)) = kind_and_value(block, source) {
                let has_children = has_hidden_text || blocks.get(at + 1).is_some_and(|next| next.is_inside(block));
                self.read_baseline_item(kind, &value, list_depth == Some(block.depth), has_children, source);
            } else if !block.is_fence() && is_label(&source[block.range.clone()]) {
                list_depth = block.hidden_text_after(source).is_none().then_some(block.depth + 1);
            } else if block.kind != Kind::Item || block.is_lead_in() || list_depth > Some(block.depth) {
                list_depth = None;
            }
        }
    }

    fn read_baseline_item(&mut self, kind: String, value: &Block, is_listed: bool, has_children: bool, source: &str) {
        let is_none = pattern!(r"(?i-u)^(?:none\b|n/a\b|not? |-?$)").is_match(plain(&value.text));
        let is_prose = !is_listed && !value.text.starts_with('`');
        self.states_baseline |= !is_prose && plain(&value.text) != NONE_DETECTED;
        if is_none || is_prose {
            return;
        }
        let fault = match command_of(value, source).filter(|_| !has_children) {
            _ if !is_listed => "it is not directly under `Verification baseline:`",
            None => "a baseline item must be one command in backticks, with no remark",
            Some(_) if self.baseline.iter().any(|(known, _)| known.kind == kind) => "the baseline already has one",
            Some(command) => return self.baseline.push((BaselineCommand { kind, command }, value.line)),
        };
        self.warnings.push(finding(&self.file, value.line, format!("this {kind} command is not run: {fault}")));
        let expected = format!("{kind}: {}", one_line(&source[value.range.clone()]));
        self.manual_baseline.push(Gate { command: None, expected, file: self.file.clone(), line: value.line });
    }
}

/// Splits an item such as `test: npm test` into its kind and its value.
fn kind_and_value(block: &Block, source: &str) -> Option<(String, Block)> {
    let written = &source[block.range.clone()];
    let (name, length) = label(written).filter(|_| block.kind == Kind::Item)?;
    let kind = name.replace(' ', "").replace("tests", "test");
    // A remark in the label is kept with the value, so that it stops the command from running.
    let is_plain = pattern!(r"^[A-Za-z*_`: \t-]*$").is_match(&written[..length]);
    KINDS.contains(&kind.as_str()).then(|| (kind, block.after_label(source, if is_plain { length } else { 0 })))
}

/// Returns the command, if the value is nothing but a command.
fn command_of(value: &Block, source: &str) -> Option<String> {
    let written = source[value.range.clone()].trim();
    let command = match &value.codes[..] {
        [code] if source[code.range.clone()] == *written => code.text.trim(),
        [] if !is_punctuated_like_prose(written) => written,
        _ => return None,
    };
    (is_ready_to_run(command) && !only_changes_the_shell(command)).then(|| command.into())
}

/// Whether a text looks like prose. Older plans have commands without backticks, and bash would take a remark for
/// arguments.
fn is_punctuated_like_prose(text: &str) -> bool {
    pattern!(r"[^ -~]|[(\[`]|[,;:] | - |[-=]>|<!|~~|[A-Za-z][.!?:]$|^[*_]|^[A-Z][A-Za-z]*(?: |$)")
        .is_match(&without_quoted_text(text))
}
