//! Renders `nexus task review`.

use super::{finding_row, full_section, write_next_step};
use crate::Hint;
use crate::render::{Page, Render, Span, code, counted, text};
use crate::workflow::*;

/// The size limit of the diff in a brief answer. Files beyond it are only named.
const BRIEF_DIFF_BYTES: usize = 24_000;
/// How many lines of a passing gate's output are shown, which is enough to see what ran.
const LINES_OF_A_PASS: usize = 5;

impl Render for ReviewReport {
    fn write(&self, page: &mut Page) {
        let Self { task, scope, .. } = self;
        page.line([text(format!("Review of {}: {}", task.id, task.title))]);
        page.field("Goal", self.goal.as_ref());
        full_section(
            page,
            "Acceptance criteria",
            &Vec::from_iter(task.criteria.iter().map(|criterion| criterion.text.clone())),
        );
        full_section(page, "Non-goals", &self.non_goals);
        let paths = |label, paths: &[String]| (!paths.is_empty()).then(|| format!("{label}: {}", paths.join(", ")));
        let entries = paths("In", &task.scope).into_iter().chain(paths("Out", &task.out_of_scope));
        full_section(page, "Scope", &Vec::from_iter(entries.chain(task.scope_remarks.iter().cloned())));
        let dropped = self.dropped_demands.iter().map(|demand| format!("was: {demand}"));
        let added = self.added_demands.iter().map(|demand| format!("now: {demand}"));
        full_section(page, "Edited in the plan after the task started", &Vec::from_iter(dropped.chain(added)));
        self.write_gates(page);

        let uncommitted = scope.uncommitted.iter().map(|file| format!("{file} is not committed"));
        full_section(page, "Scope violations", &Vec::from_iter(scope.breaches().into_iter().chain(uncommitted)));
        page.broken_section(self.problems.len(), Page::ALL, self.problems.iter().map(finding_row));
        if self.problems.is_empty() {
            page.blank_line();
            page.line([text("Nothing is known to be broken.")]);
        }
        full_section(page, "Unedited files that use the changed code", &self.unchanged_users);
        full_section(page, "Lessons about these files", &self.lessons);
        task.handoffs.iter().for_each(|handoff| handoff.write(page));
        self.write_diff(page);
        write_next_step(page, Some(&self.next));
    }
}

impl ReviewReport {
    fn write_gates(&self, page: &mut Page) {
        page.heading("Gates", self.gates.gates.len());
        for gate in &self.gates.gates {
            let most = if gate.state == GateState::Passed { LINES_OF_A_PASS } else { usize::MAX };
            gate.write(page, most);
            if gate.passed_before {
                page.item([text(
                    "  It also passed before the task changed anything, so it does not prove the change.",
                )]);
            }
        }
        if self.gates.gates.iter().any(|gate| gate.state == GateState::NeedsReader && !gate.signed_off) {
            page.line([text(
                "Approving also signs off each gate that is manual or awaiting sign-off, so check those first.",
            )]);
        }
        self.gates.notes.iter().for_each(|note| page.line([text(note)]));
    }

    fn write_diff(&self, page: &mut Page) {
        page.blank_line();
        let files = counted(self.diff.len(), "file");
        match &self.since {
            None => page.line([text(format!("The task changes {files}."))]),
            Some(commit) => page.line([
                text(format!("Since the rejection at {}, {files} changed. ", short(commit))),
                code("--whole"),
                text(" shows the task's whole diff."),
            ]),
        }
        let mut room = if page.is_brief() { BRIEF_DIFF_BYTES } else { usize::MAX };
        for FileDiff { file, patch } in &self.diff {
            page.blank_line();
            if patch.len() > room {
                let lines = counted(patch.lines().count(), "line");
                page.line([
                    text("--- "),
                    code(file),
                    text(format!(": {lines} left out; ")),
                    Span::Hint(Hint::ShowEverything),
                    text("."),
                ]);
                continue;
            }
            room -= patch.len();
            page.line([text("--- "), code(file)]);
            page.block("diff", &patch.replace('\t', "    "));
        }
    }
}
