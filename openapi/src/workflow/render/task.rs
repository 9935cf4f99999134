use super::{sentences, then};
use crate::render::{Page, Render, code, counted, text};
use crate::workflow::*;

impl std::fmt::Display for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(command) = &self.command else { return f.write_str(&self.expected) };
        write!(f, "`{command}`")?;
        if self.expected.is_empty() { Ok(()) } else { write!(f, " – expected: {}", self.expected) }
    }
}

impl Gate {
    /// As it is written, or marked as manual.
    pub fn described(&self) -> String {
        if self.command.is_some() { self.to_string() } else { format!("Manual: {}", self.expected) }
    }
}

/// How many of the last lines of a failure's output are shown outside a review.
const SHOWN_LINES: usize = 16;

impl std::fmt::Display for GateReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let origin = if self.baseline { "baseline: " } else { "" };
        let gate = self.gate.to_string().replace('\n', " ⏎ ");
        write!(f, "{:11}  {origin}{gate} ({})", self.label(), self.reason)
    }
}

impl GateReport {
    /// Its state, and the end of its output if someone has to read that.
    pub fn lines(&self) -> Vec<String> {
        let must_be_read = matches!(self.state, GateState::Failed | GateState::NeedsReader);
        self.lines_with_output(if must_be_read { SHOWN_LINES } else { 0 })
    }

    pub(super) fn lines_with_output(&self, most: usize) -> Vec<String> {
        let tail = |output: &str| {
            let lines: Vec<_> = output.lines().map(|line| format!("  | {}", line.replace('\t', "    "))).collect();
            lines[lines.len().saturating_sub(most)..].to_vec()
        };
        let mut lines = vec![self.to_string()];
        lines.extend(tail(self.output.as_deref().unwrap_or_default()));
        if let Some(EarlierFailure { commit, reason, output }) = &self.on_base {
            lines.push(format!("  Before the task, at {}: {reason}", short(commit)));
            lines.extend(tail(output));
        }
        lines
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
            let shows_all = page.room(1) == usize::MAX && gate.state != GateState::Passed;
            let lines = if shows_all { gate.lines_with_output(usize::MAX) } else { gate.lines() };
            lines.into_iter().for_each(|line| page.item([text(line)]));
        }
        self.notes.iter().for_each(|note| page.line([text(note)]));
        then(page, self.next.as_ref());
    }
}

impl Render for ScopeReport {
    fn write(&self, page: &mut Page) {
        let (files, breaches) = (counted(self.files.len(), "file"), self.breaches());
        let verdict = match (breaches.is_empty(), self.has_scope) {
            (true, true) => "within its scope",
            (true, false) => "and names no files as its scope",
            (false, _) => "and has left its scope",
        };
        page.line([text(format!("{} changes {files}, {verdict}. Its diff: ", self.task)), code(&self.diff_command)]);
        sentences(page, "Breaches", 20, &breaches);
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
