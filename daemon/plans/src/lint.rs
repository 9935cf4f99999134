//! Finds the problems of a plan that can be seen in its text alone.

use nexus_api::memory::one_line;
use nexus_api::secrets;
use nexus_api::workflow::{Gate, PlanLint};

use super::citation::inside;
use super::expectation::{is_explicit, only_changes_the_shell, runnable};
use super::plan::{Plan, Task, finding};

const GATE_TEMPLATE: &str = "a gate runs only if it is a list item of the form \
    \"`command` – expected: exit 0\", with no other words in it and no other text above it under its label";

impl Plan {
    /// Checks the plan. Only the tasks for which `is_open` is true are checked, since a finished one needs no
    /// correction.
    pub fn lint(&self, root: &str, is_open: impl Fn(usize) -> bool) -> PlanLint {
        let mut lint =
            PlanLint { problems: self.problems.clone(), warnings: self.warnings.clone(), tasks: self.tasks.len() };
        if self.tasks.is_empty() {
            lint.problems.push(finding(&self.file, 1, "the plan has no phases"));
        }
        if self.commit.is_none() {
            lint.warnings.push(finding(
                &self.file,
                1,
                "the plan names no commit; add a line such as `plan_commit: 4be91c2`",
            ));
        }
        if self.goal.is_none() {
            lint.warnings.push(finding(&self.file, 1, "the plan states no goal"));
        }
        let mut template = None;
        for (at, task) in self.tasks.iter().enumerate().filter(|(at, _)| is_open(*at)) {
            let (errors, warnings) = self.faults(at, task, root);
            let about = |message| finding(&task.file, task.line, format!("{} {message}", task.id));
            lint.problems.extend(errors.into_iter().map(about));
            lint.warnings.extend(warnings.into_iter().map(about).chain(task.warnings.iter().cloned()));
            for gate in &task.gates {
                lint_gate(task, gate, &mut lint);
                if template.is_none() && is_manual(gate) {
                    template = Some(finding(&gate.file, gate.line, GATE_TEMPLATE));
                }
            }
        }
        lint.warnings.extend(template);
        lint
    }

    fn faults(&self, at: usize, task: &Task, root: &str) -> (Vec<String>, Vec<String>) {
        if task.is_placeholder() {
            return (vec!["is still the placeholder; give it a title and fill it in".into()], Vec::new());
        }
        let holding = |checks: &[(bool, &str)]| {
            checks.iter().filter(|check| check.0).map(|check| check.1.to_owned()).collect::<Vec<_>>()
        };
        let is_phase = self.folder.is_some();
        let lacks_gates = task.gates.is_empty();
        let has_only_manual_gates = !lacks_gates && task.gates.iter().all(is_manual);
        let mut errors = holding(&[
            (task.criteria.is_empty(), "has no acceptance criteria"),
            (lacks_gates && !is_phase, "has no verification gate with a command"),
            (task.has_unreadable_scope, "has no readable path under In; start an entry with a path in backticks"),
            (task.stop_conditions.is_empty() && !is_phase, "has no STOP conditions"),
        ]);
        let warnings = holding(&[
            (lacks_gates && is_phase, "has no verification gate with a command, so the baseline stands in"),
            (has_only_manual_gates, "has only manual gates, so the baseline and a reviewer's sign-off stand in"),
            (task.stop_conditions.len() == 1, "has only one STOP condition"),
            (task.citations.is_empty(), "cites no evidence, so its drift cannot be followed"),
            (
                task.scope.is_empty() && !task.has_unreadable_scope,
                "names no files in its scope, so any change is allowed",
            ),
            (task.effort.as_deref() == Some("XL"), "has the effort XL, and should be split"),
            (task.confidence.as_deref() == Some("LOW"), "has LOW confidence; look into it before it starts"),
        ]);
        let unknown = task.depends_on.iter().filter(|id| self.position_of_id(id).is_none());
        errors.extend(unknown.map(|id| format!("depends on {id}, which is not in the plan")));
        let cycle = self.cycle_from(at).filter(|cycle| cycle.iter().all(|&other| other >= at));
        let name = |cycle: Vec<usize>| {
            cycle.iter().map(|&other| self.tasks[other].id.as_str()).collect::<Vec<_>>().join(" → ")
        };
        errors.extend(cycle.map(|cycle| format!("is in a dependency cycle: {}", name(cycle))));
        let outside = task.scope.iter().filter(|path| inside(root, &path.pattern).is_none());
        errors
            .extend(outside.map(|path| format!("has {} in its scope, which is outside the repository", path.pattern)));
        (errors, warnings)
    }

    /// Finds a shortest chain of dependencies from a task back to itself.
    fn cycle_from(&self, start: usize) -> Option<Vec<usize>> {
        let (mut reached_from, mut pending) = (vec![None; self.tasks.len()], std::collections::VecDeque::from([start]));
        // The first task of a cycle depends on itself or on a later task, so no other task needs the search.
        self.dependencies(start).find(|&other| other >= start)?;
        while let Some(task) = pending.pop_front() {
            for next in self.dependencies(task) {
                if next == start {
                    let mut chain: Vec<_> = std::iter::successors(Some(task), |&task| reached_from[task]).collect();
                    chain.reverse();
                    chain.push(start);
                    return Some(chain);
                } else if reached_from[next].is_none() {
                    reached_from[next] = Some(task);
                    pending.push_back(next);
                }
            }
        }
        None
    }
}

fn is_manual(gate: &Gate) -> bool {
    runnable(gate, "base", "branch").command.is_none()
}

fn lint_gate(task: &Task, gate: &Gate, lint: &mut PlanLint) {
    let about = |message: String| finding(&gate.file, gate.line, format!("{} {message}", task.id));
    if let Some(kind) = secrets::find(&gate.to_string()) {
        lint.warnings
            .push(about(format!("has a gate that seems to hold {kind}; read it from the environment instead")));
    } else if is_manual(gate) {
        let text = excerpt(&gate.to_string());
        lint.warnings.push(about(format!("has a manual gate, which is not run: {text}")));
    } else if let Some(command) = gate.command.as_deref().filter(|command| only_changes_the_shell(command)) {
        lint.problems.push(about(format!(
            "has the gate `{}`, which only changes its own shell; join it to the command that needs it with `&&`",
            excerpt(command)
        )));
    } else if !is_explicit(&gate.expected) {
        lint.warnings.push(about(format!(
            "has an expectation that a reviewer must judge ({}); Nexus judges `passes`, `no output`, `N passing`, \
             `prints \"text\"`, `does not print \"text\"` and `exit N`, which needs a `prints` unless N is 0",
            excerpt(&gate.expected)
        )));
    }
}

/// Shortens a text to one line that is long enough to recognise it by.
fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    let line = one_line(text);
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
