//! Renders gates and a task's scope.

use super::{text_section, write_next_step};
use crate::render::{Page, Render, code, counted, styled, text};
use crate::workflow::*;

impl std::fmt::Display for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(command) = &self.command else { return f.write_str(&self.expected) };
        write!(f, "`{command}`")?;
        if self.expected.is_empty() { Ok(()) } else { write!(f, " – expected: {}", self.expected) }
    }
}

impl Gate {
    /// Returns the gate as it is written, or `Manual:` and its text if it has no command.
    pub fn described(&self) -> String {
        if self.command.is_some() { self.to_string() } else { format!("Manual: {}", self.expected) }
    }
}

/// How many of the last lines of a failure's output are shown outside a review.
const SHOWN_LINES: usize = 16;

impl std::fmt::Display for GateReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.padded_label(), self.description())
    }
}

impl GateReport {
    fn padded_label(&self) -> String {
        format!("{:11}  ", self.label())
    }

    fn description(&self) -> String {
        let origin = if self.baseline { "baseline: " } else { "" };
        format!("{origin}{} ({})", self.gate.to_string().replace('\n', " ⏎ "), self.reason)
    }

    /// Returns the gate's state, and the end of its output if someone has to read that.
    pub fn lines(&self) -> Vec<String> {
        [vec![self.to_string()], self.output_lines(self.usual_output_lines())].concat()
    }

    fn usual_output_lines(&self) -> usize {
        if matches!(self.state, GateState::Failed | GateState::NeedsReader) { SHOWN_LINES } else { 0 }
    }

    /// Returns the end of the gate's output, and of its output before the task if it failed then too.
    fn output_lines(&self, max_lines: usize) -> Vec<String> {
        let tail = |output: &str| {
            let lines: Vec<_> = output.lines().map(|line| format!("  | {}", line.replace('\t', "    "))).collect();
            lines[lines.len().saturating_sub(max_lines)..].to_vec()
        };
        let mut lines = tail(self.output.as_deref().unwrap_or_default());
        if let Some(EarlierFailure { commit, reason, output }) = &self.on_base {
            lines.push(format!("  Before the task, at {}: {reason}", short(commit)));
            lines.extend(tail(output));
        }
        lines
    }

    pub(super) fn write(&self, page: &mut Page, max_output_lines: usize) {
        page.item([styled(self.state.style(), self.padded_label()), text(self.description())]);
        for line in self.output_lines(max_output_lines) {
            page.item([text(line)]);
        }
    }
}

impl Render for DetectedCommands {
    fn write(&self, page: &mut Page) {
        if self.commands.is_empty() {
            page.line([text("No build, test, lint or type-check command was detected at the root.")]);
        }
        self.commands.iter().for_each(|it| page.line([text(format!("{:11}", it.kind)), code(&it.command)]));
    }
}

impl Render for GatesReport {
    fn write(&self, page: &mut Page) {
        page.line([text(format!("Gates of {}: {}", self.task.as_deref().unwrap_or("the baseline"), self.tally()))]);
        for gate in &self.gates {
            let shows_all = !page.is_brief() && gate.state != GateState::Passed;
            gate.write(page, if shows_all { usize::MAX } else { gate.usual_output_lines() });
        }
        self.notes.iter().for_each(|note| page.line([text(note)]));
        write_next_step(page, self.next.as_ref());
    }
}

impl Render for ScopeReport {
    fn write(&self, page: &mut Page) {
        let (files, breaches) = (counted(self.files.len(), "file"), self.breaches());
        let verdict = match (breaches.is_empty(), self.has_scope) {
            (true, true) => "within its scope",
            (true, false) => "and has no scope that limits its files",
            (false, _) => "and goes outside its scope",
        };
        page.line([text(format!("{} changes {files}, {verdict}. Its diff: ", self.task)), code(&self.diff_command)]);
        text_section(page, "Scope violations", 20, &breaches);
        let remark = |file| if self.uncommitted.contains(file) { " (not committed)" } else { "" };
        page.section(
            "Changed",
            self.files.len(),
            20,
            self.files.iter().map(|file| vec![code(file), text(remark(file))]),
        );
    }
}

impl Render for GateOrders {
    fn write(&self, page: &mut Page) {
        page.line([text(format!(
            "Gates of {}, to run in {}:",
            self.task.as_deref().unwrap_or("the baseline"),
            self.root
        ))]);
        let setup = self.setup.iter().map(|order| ("setup: ".to_owned(), order));
        let numbered = (1..).zip(&self.gates).map(|(number, order)| (format!("{number}. "), order));
        for (label, order) in setup.chain(numbered) {
            let origin = order.foreign.as_ref().map(|commit| format!(" [from {commit}]")).unwrap_or_default();
            page.item([text(format!("{label}{}{origin}", order.gate))]);
        }
    }
}

impl Render for BranchOrders {
    fn write(&self, page: &mut Page) {
        page.line([text(format!(
            "{}: {} from {}",
            self.task,
            self.branch.as_deref().unwrap_or("no branch"),
            self.parent
        ))]);
    }
}
