//! Plans, and the citations and gates in them.

use std::collections::BTreeMap;

use nexus_api::workflow::{Gate, GateRun, GateState};
use nexus_files::text::normalised;
use nexus_graph::paths;
use nexus_memory::search::citations;
use nexus_plans::plan::{
    Mark, Plan, Task, phased_edits, phased_status, with_finding_retired, with_mark, with_phased_status,
};
use nexus_plans::records::Files;
use nexus_plans::scope::patterns;
use nexus_plans::waves::Footprint;
use nexus_plans::{citation, expectation};

use crate::{lost_lines, parts};

/// All that a task asks for, without its mark or its place.
fn demands(task: &Task) -> String {
    let (scope, digest) = ([&task.scope, &task.out_of_scope].map(|scope| patterns(scope)), task.criteria_digest());
    let Task { id, title, goal, depends_on, evidence, stop_conditions, steps, .. } = task;
    format!("{id} {title} {goal:?} {depends_on:?} {evidence:?} {stop_conditions:?} {steps:?} {scope:?} {digest}")
}

fn examine(plan: &Plan) {
    plan.lint("/repo", |_| true);
    let footprints: Vec<_> = plan.tasks.iter().map(|_| Some(Footprint::default())).collect();
    let waves = plan.waves(&footprints);
    let stuck = waves.reasons.iter().filter(|reason| reason.ends_with("cycle")).count();
    assert_eq!(waves.waves.concat().len() + stuck, plan.tasks.len());
    for (at, task) in plan.tasks.iter().enumerate() {
        assert_eq!(plan.position(&task.id), Some(at), "an id names one task");
        task.scope_match("src/billing/invoice.ts", |_| true);
    }
}

/// Marking a task gives it that mark, and changes nothing that the plan asks for.
pub fn plan(data: &[u8]) {
    let source = normalised(data);
    let Some(plan) = Plan::parse("PLAN.md", &source) else { return };
    examine(&plan);
    for cited in plan.tasks.iter().flat_map(|task| &task.citations).chain(&plan.evidence) {
        assert!(source.get(cited.range.clone()).is_some());
    }
    let (at, mark) = (data.len() % plan.tasks.len(), [Mark::Done, Mark::Reopened, Mark::Retired][data.len() % 3]);
    let marked = with_mark(&source, &plan.tasks[at].id, mark);
    let after = Plan::parse("PLAN.md", &marked).expect("it is still a plan");
    assert!(after.tasks.iter().map(demands).eq(plan.tasks.iter().map(demands)), "{marked}");
    let expected = plan.tasks.iter().enumerate().map(|(other, task)| if other == at { mark } else { task.mark });
    assert!(after.tasks.iter().map(|task| task.mark).eq(expected), "{marked}");
    assert!(lost_lines(&source, &marked, |line| line.contains('[')) <= 1, "{marked}");

    if !plan.findings.is_empty() {
        let retired = with_finding_retired(&plan, &source, &[(0, "4be91c2".into())]);
        assert!(Plan::parse("PLAN.md", &retired).is_some_and(|plan| plan.findings[0].is_retired), "{retired}");
        assert_eq!(retired.replace(" (fixed in 4be91c2)", ""), source.replace(" (fixed in 4be91c2)", ""));
    }
}

struct Folder(BTreeMap<String, String>);

impl Files for Folder {
    fn read(&mut self, path: &str) -> Option<String> {
        self.0.get(path).cloned()
    }

    fn list(&mut self, dir: &str) -> Vec<String> {
        self.0.keys().filter(|path| paths::parent(path) == dir).map(|path| paths::name(path).into()).collect()
    }
}

/// The same for a phase, whose status stands in three files.
pub fn phased(data: &[u8]) {
    let names = ["plan.md", "phases/phase-1.md", "implementation/phase-1-impl.md", "todo.md"];
    let mut files = Folder(names.map(|name| format!("plans/p/{name}")).into_iter().zip(parts::<4>(data)).collect());
    let head = files.0["plans/p/plan.md"].clone();
    let ended = with_phased_status(&head, "abandoned", "2026-05-04");
    assert_eq!(phased_status(&ended, true).as_deref(), Some("abandoned"), "{ended}");
    let is_stamp = |line: &str| ["status", "updated"].iter().any(|key| line.to_lowercase().starts_with(key));
    assert_eq!(lost_lines(&head, &ended, is_stamp), 0, "{ended}");

    let plan = Plan::read_phased(&mut files, "p").expect("it has a plan.md");
    examine(&plan);
    let at = plan.position("1").expect("it has a file");
    for (status, mark) in [("in_progress", Mark::Open), ("completed", Mark::Done)] {
        for (path, edit) in phased_edits(&plan, &plan.tasks[at], status, "2026-05-04") {
            files.0.entry(path).and_modify(|text| *text = edit(text));
        }
        let after = Plan::read_phased(&mut files, "p").expect("it has a plan.md");
        assert_eq!(
            (after.tasks[at].mark, demands(&after.tasks[at])),
            (mark, demands(&plan.tasks[at])),
            "{:?}",
            files.0
        );
    }
}

/// A citation is read back as it is spelled, and no path that is taken from prose leaves the repository.
pub fn citation(data: &[u8]) {
    let text = normalised(data);
    let is_inside = |path: &str| !path.starts_with('/') && path.split('/').all(|part| part != "..");
    for line in text.lines() {
        if let Some((path, targets)) = citation::split(line) {
            assert!(citation::inside("/repo", &path).is_none_or(|path| is_inside(&path)));
            let spelled = targets[0].spelled("src/a.ts");
            assert_eq!(citation::split(&spelled), Some(("src/a.ts".into(), vec![targets[0].clone()])), "{spelled}");
        }
        let mut found = Vec::new();
        [false, true].into_iter().for_each(|lists_paths| citations(line, lists_paths, &mut found));
        assert!(found.iter().all(|citation| is_inside(&citation.path)), "{found:?}");
    }
}

/// A command that was not found never passes, and nor does one that a reviewer must judge.
pub fn gate(data: &[u8]) {
    let [command, expected, output] = parts(data);
    let gate = expectation::runnable(&Gate { command: Some(command), expected, ..Gate::default() }, "main", "a b");
    let run = GateRun { gate, exit_code: Some(127), stopped: None, output, truncated: false };
    let (state, reason) = expectation::judge(&run, &expectation::readable(&run.output));
    assert_eq!(state, GateState::Failed, "{reason}");
    let run = GateRun { exit_code: Some(0), ..run };
    let (state, reason) = expectation::judge(&run, &run.output);
    assert!(state != GateState::Passed || expectation::is_explicit(&run.gate.expected), "{reason}");
}

/// Whatever a fence holds, none of it runs once a comment stands above it, and the comment is kept.
pub fn script(data: &[u8]) {
    const COMMENT: &str = "# Not on this machine";
    let script = normalised(data).replace("```", "");
    let gates = |fence: &str| {
        let plan = Plan::parse("PLAN.md", &format!("## Task 1\n### Gates\n```sh\n{fence}\n```\n"));
        plan.expect("it has a task").tasks.remove(0).gates
    };
    assert!(gates(&script).iter().flat_map(|gate| &gate.command).all(|command| !command.contains('\n')));
    let commented = gates(&format!("{COMMENT}\n{script}"));
    assert!(matches!(&commented[..], [Gate { command: None, expected, .. }] if expected.contains(COMMENT)));
}
