use super::{sentences, then};
use crate::render::{Page, Render, code, counted, text};
use crate::workflow::*;

impl std::fmt::Display for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(command) = &self.command else { return f.write_str(&self.expected) };
        write!(f, "`{command}`")?;
        self.alternative.iter().try_for_each(|other| write!(f, " or `{other}`"))?;
        if self.expected.is_empty() { Ok(()) } else { write!(f, " – expected: {}", self.expected) }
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
        for it in &self.gates {
            page.item([text(format!("{:12}  {} ({})", it.state.as_str().replace('_', " "), it.gate, it.reason))]);
            if let (GateState::Failed | GateState::NeedsReader, Some(output)) = (it.state, &it.output) {
                let lines: Vec<_> = output.lines().collect();
                let hidden = lines.len().saturating_sub(page.room(16));
                page.left_out(hidden);
                lines[hidden..].iter().for_each(|line| page.item([text("  | "), text(line.replace('\t', "    "))]));
            }
        }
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
        for (order, number) in self.gates.iter().zip(1..) {
            let origin = order.foreign.as_ref().map(|commit| format!(" [from {commit}]")).unwrap_or_default();
            page.item([text(format!("{number}. {}{origin}", order.gate))]);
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
