//! Renders plans, tasks, the next step and the results of commands that change a plan.

use super::{findings_section, full_section, text_section, write_next_step};
use crate::Interface;
use crate::render::{Page, Render, Span, StyledText, code, counted, status_row, text};
use crate::workflow::*;

impl Render for PlanReport {
    fn write(&self, page: &mut Page) {
        if let [task] = &self.tasks[..] {
            page.line([text(format!("Plan {}", self.name))]);
            page.field("Goal", self.goal.as_ref());
            page.blank_line();
            task.write(page);
        } else {
            let written = self.commit.as_deref().map(|it| format!(", written against {}", short(it)));
            page.line([
                text(format!("Plan {} (", self.name)),
                code(&self.file),
                text(")"),
                text(written.unwrap_or_default()),
            ]);
            page.field("Goal", self.goal.as_ref());
            if let (Some(policy), Some(mode), Some(base)) = (self.branch_policy, self.execution_mode, &self.base) {
                page.line([text(format!("Base branch: {base}; branch policy: {policy}; mode: {mode}"))]);
            }
            let width = self.tasks.iter().map(|task| task.id.len()).max().unwrap_or(0);
            let row = |task: &TaskReport| {
                let status = task.disposition.filter(|_| task.status == TaskStatus::Done);
                let status = status.map_or(task.status.as_str(), Disposition::as_str);
                let is_waiting = task.status == TaskStatus::Todo && !task.depends_on.is_empty();
                let after = if is_waiting { format!(" (after {})", task.depends_on.join(", ")) } else { String::new() };
                vec![text(format!("{:width$}  {status:11}  {}{after}", task.id, task.title))]
            };
            page.section("Tasks", self.tasks.len(), 40, self.tasks.iter().map(row));
        }
        findings_section(page, "Parts of the plan that could not be read", 5, &self.problems);
    }
}

/// Renders a task in full, since an implementer works from this text.
impl Render for TaskReport {
    fn write(&self, page: &mut Page) {
        page.line([text(format!("{}: {} ({}; {}:{})", self.id, self.title, self.status, self.file, self.line))]);
        let depends_on = Some(self.depends_on.join(", ")).filter(|list| !list.is_empty());
        let facts = [
            ("Branch", &self.branch),
            ("Effort", &self.effort),
            ("Confidence", &self.confidence),
            ("Risk", &self.risk),
            ("Depends on", &depends_on),
        ];
        for (label, value) in facts {
            page.field(label, value.as_ref());
        }
        let tick = |it: &Criterion| format!("[{}] {}", if it.checked { 'x' } else { ' ' }, it.text);
        let lists = [
            ("Evidence", &self.evidence),
            ("Scope", &self.scope),
            ("Do not touch", &self.out_of_scope),
            ("Remarks on the scope", &self.scope_remarks),
            ("Related callers", &self.related_callers),
            ("Acceptance criteria", &self.criteria.iter().map(tick).collect()),
            ("Gates", &self.gates.iter().map(Gate::described).collect()),
            ("STOP conditions", &self.stop_conditions),
            ("Steps", &self.steps),
        ];
        for (title, list) in lists {
            full_section(page, title, list);
        }
        self.handoffs.iter().for_each(|handoff| handoff.write(page));
    }
}

impl HandoffSummary {
    fn spans(&self) -> Vec<Span> {
        let mut spans = vec![text(format!("{}: ", self.role)), self.result.span()];
        if let Some(reason) = &self.stale_because {
            spans.push(text(format!(" (stale: it {reason})")));
        }
        spans
    }
}

impl std::fmt::Display for HandoffSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&StyledText(self.spans()).to_plain(Interface::CommandLine))
    }
}

impl Render for HandoffSummary {
    fn write(&self, page: &mut Page) {
        page.blank_line();
        page.line(self.spans());
        self.remarks.iter().for_each(|remark| page.item([text(remark)]));
    }
}

impl Render for RecordFiles {
    fn write(&self, page: &mut Page) {
        self.paths.iter().for_each(|path| page.line([code(path)]));
    }
}

impl Render for RecordMerge {
    fn write(&self, page: &mut Page) {
        full_section(page, "Merged", &Vec::from_iter(self.edits.iter().map(|edit| edit.path.clone())));
        full_section(page, "In conflict", &self.conflicts);
    }
}

impl Render for PlanList {
    fn write(&self, page: &mut Page) {
        if self.plans.is_empty() {
            page.line([text("There are no plans. "), code("nexus plan new NAME"), text(" starts one.")]);
        }
        let row = |it: &PlanSummary| {
            vec![
                text(format!("{:9}  {}  {}/{} finished  ", it.state, it.name, it.finished, it.total)),
                code(it.file.clone()),
            ]
        };
        page.section("Plans", self.plans.len(), 20, self.plans.iter().map(row));
    }
}

impl Render for PlanLint {
    fn write(&self, page: &mut Page) {
        let (errors, warnings) = (counted(self.problems.len(), "error"), counted(self.warnings.len(), "warning"));
        page.line([text(format!("{errors} and {warnings} in {}.", counted(self.tasks, "task")))]);
        findings_section(page, "Errors", 24, &self.problems);
        findings_section(page, "Warnings", 12, &self.warnings);
    }
}

impl Render for Waves {
    fn write(&self, page: &mut Page) {
        if self.waves.is_empty() && self.reasons.is_empty() {
            page.line([text("No task is open.")]);
        }
        for (wave, number) in self.waves.iter().zip(1..) {
            page.line([text(format!("Wave {number}: {}", wave.join(", ")))]);
        }
        text_section(page, "Why some tasks cannot run together", 12, &self.reasons);
    }
}

impl Briefing {
    /// Writes the rows that `nexus status` and `nexus plan resume` share.
    pub(crate) fn write_progress(&self, page: &mut Page) {
        let progress = format!("{}: {} of {} finished", self.plan, self.finished, counted(self.total, "task"));
        status_row(page, "Plan", [text(progress)]);
        if let Some(task) = &self.task {
            status_row(page, "Task", [text(format!("{}: {} ({})", task.id, task.title, task.status))]);
        }
        let reason = self.drift_reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        status_row(page, "Drift", [self.drift_level.span(), text(reason)]);
        if let Some(gates) = &self.gates {
            status_row(page, "Gates", [text(gates)]);
        }
    }
}

impl Render for Resumption {
    fn write(&self, page: &mut Page) {
        let Briefing { objective, blockers, last_reconcile, next, .. } = &self.briefing;
        self.briefing.write_progress(page);
        for (label, value) in [("Goal", objective), ("Blocked", blockers), ("Checked", last_reconcile)] {
            if let Some(value) = value {
                status_row(page, label, [text(value)]);
            }
        }
        text_section(page, "Open tasks", 40, &self.upcoming);
        page.section("Read first", self.key_files.len(), 40, self.key_files.iter().map(|file| vec![code(file)]));
        if let (Some(file), Some(handover)) = (&self.handover_file, &self.handover) {
            page.blank_line();
            page.line([text("Last handover: "), code(file)]);
            let lines: Vec<_> = handover.lines().filter(|line| !line.trim().is_empty()).collect();
            page.items(lines.len(), 160, lines.iter().map(|line| vec![text(*line)]));
        }
        write_next_step(page, Some(next));
    }
}

impl Render for Receipt {
    fn write(&self, page: &mut Page) {
        page.line([text(&self.summary)]);
        page.items(self.details.len(), 24, self.details.iter().map(|detail| vec![text(detail)]));
        page.items(self.files.len(), 8, self.files.iter().map(|file| vec![text("wrote "), code(file)]));
        write_next_step(page, self.next.as_ref());
    }
}

impl Render for NextStep {
    fn write(&self, page: &mut Page) {
        let who = if self.ask_user { Some("ask the user") } else { self.role.as_deref() };
        page.line([text(format!("Next{}: {}", who.map(|who| format!(" ({who})")).unwrap_or_default(), self.summary))]);
        page.items(self.reasons.len(), 10, self.reasons.iter().map(|reason| vec![text(reason)]));
        if self.options.is_empty() {
            page.line([text("Run: "), code(&self.command)]);
        }
        for (choice, number) in self.options.iter().zip(1..) {
            page.line([text(format!("{number}. {}: ", choice.label)), code(&choice.command)]);
        }
    }
}

impl Render for Cleanup {
    fn write(&self, page: &mut Page) {
        let plan = &self.plan;
        let commit =
            if self.commits_archive { format!(", and commits that on {}", self.checkout.base) } else { String::new() };
        if self.is_archived {
            return page.line([text(format!("The plan {plan} is archived. Ending it only commits the archive."))]);
        } else if !self.regressed.is_empty() {
            page.line([text(format!(
                "The plan {plan} cannot end, since these tasks will be reopened. Nothing is deleted."
            ))]);
            return full_section(page, "No longer done", &self.regressed);
        }
        page.line([text(format!("Ending the plan {plan} reconciles it, archives it{commit}."))]);
        let describe = |fate: &BranchFate| {
            let outcome = match (&fate.kept_because, &fate.worktree) {
                (Some(reason), _) => format!("will be kept: {reason}"),
                (None, Some(dir)) => format!("will be deleted, with its work tree {dir}"),
                (None, None) => "will be deleted".into(),
            };
            format!("{} at {} {outcome}", fate.branch, short(&fate.commit))
        };
        full_section(page, "Branches", &Vec::from_iter(self.branches.iter().map(describe)));
    }
}
