//! Plans that are absent, foreign, damaged or written at once.

use super::{PLAN, SHOP, planned};
use crate::support::{World, assert_has, column};

#[test]
fn no_plan_and_someone_elses_notes_are_said_plainly_and_left_alone() {
    let world = World::new();
    let repo = world.repo(SHOP);
    assert_eq!(repo.next_step()["step"], "plan");
    repo.try_line("drift").fails(2, &["there is no plan", "nexus plan new"]);
    assert!(!repo.path(".opencode").exists());
    repo.write(PLAN, "# Holiday\n- [ ] pack\n");
    for line in ["plan show", "plan new mine", "reconcile --fix", "plan finish", "task start"] {
        repo.try_line(line).fails(2, &["no task headings"]);
    }
    assert_has(&repo.ok("next"), "is left alone");
    assert_eq!(repo.read(PLAN), "# Holiday\n- [ ] pack\n");
}

#[test]
fn task_headings_alone_are_a_plan() {
    let world = World::new();
    let repo = world.folder("repo", "--- .opencode/plans/PLAN.md\n## Task 4\n## Task 5");
    assert_eq!((repo.statuses().len(), &repo.next_step()["command"]), (2, &"git init".into()));
    repo.git(&["init", "-q"]);
    repo.commit("Start");
    repo.ok("task start");
    repo.write("a.txt", "a");
    repo.commit("Work");
    assert_eq!(repo.next_step()["step"], "fix-plan");
    repo.try_line("gates run").fails(2, &["no gate"]);
    repo.try_line("task done 6").fails(2, &["no task \"6\"", "task-4"]);
}

#[test]
fn a_malformed_handoff_is_named_and_the_rest_is_read() {
    let world = World::new();
    let repo = planned(&world);
    repo.write(".opencode/handoffs/task-1-implementer.json", "{\n\"status\": DONE}");
    repo.write(".opencode/handoffs/task-3-implementer-fix1.json", "\u{feff}{\"task\": 3, \"status\": \"blocked\"}");
    assert_has(&repo.ok("plan show"), ".opencode/handoffs/task-1-implementer.json:2");
    assert_eq!(repo.statuses(), ["todo", "todo", "blocked"]);
    repo.ok("task start 1");
    let cases = [
        ("{\n\"verdict\": }", "line 2"),
        (r#"{"verdict": "DONE"}"#, "REQUEST_CHANGES"),
        (r#"{"verdict": "REQUEST_CHANGES"}"#, "needs a note"),
        (r#"{"verdict": "APPROVED", "acceptance": [{"criterion": "rounds", "pass": false}]}"#, "rounds"),
        (r#"{"verdict": "APPROVED", "task_id": "task-2"}"#, "not task-1"),
    ];
    for (json, cause) in cases {
        std::fs::write(world.path("handoff.json"), json).unwrap();
        repo.try_line("task handoff 1 --role spec-reviewer --file ../handoff.json").fails(2, &[cause]);
    }
    assert!(!repo.path(".opencode/handoffs/task-1-spec-reviewer.json").exists());
}

#[test]
fn the_published_schemas_are_the_committed_ones() {
    let world = World::new();
    for role in ["implementer", "spec-reviewer", "code-reviewer", "reviewer"] {
        let printed = world.nexus(&["task", "handoff", "--role", role, "--schema"]).exits(0);
        let path = format!("{}/openapi/handoffs/{role}.schema.json", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_OPENAPI").is_some() {
            std::fs::write(&path, &printed).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == printed, "run this test with UPDATE_OPENAPI=1");
    }
}

#[test]
fn a_path_in_a_plan_cannot_reach_outside() {
    let world = World::new();
    let outside = world.folder("outside", "--- secret.ts\nexport const hidden = 1");
    let repo = world.repo(SHOP);
    std::os::unix::fs::symlink("../outside", repo.path("link")).unwrap();
    repo.plan(&format!(
        "### Task 1: Out\n- Evidence: `../outside/secret.ts:1`, `link/secret.ts:1`, `{}:1`\n- In: `../outside/`",
        outside.path("secret.ts").display()
    ));
    assert_eq!(
        column(&repo.json(&["drift"])["anchors"], "detail"),
        ["it is outside the repository, and was not read"; 3]
    );
    assert_has(&repo.try_line("plan lint").exits(1), "../outside/ in its scope, which is outside");
}

#[test]
fn writers_at_once_lose_nothing() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start 3");
    repo.ok("task start 1");
    std::thread::scope(|scope| {
        let lines = [
            "task handoff 1 --role spec-reviewer --verdict REQUEST_CHANGES --note a",
            "task handoff 3 --role spec-reviewer --verdict REQUEST_CHANGES --note b",
        ];
        for line in lines.into_iter().chain([
            "plan set --mode continuous",
            "plan set --branches stacked",
            "reconcile",
            "reconcile",
        ]) {
            let repo = &repo;
            scope.spawn(move || repo.ok(&format!("{line} --no-daemon")));
        }
    });
    let plan = repo.json(&["plan", "show"]);
    assert_eq!(column(&plan["tasks"], "failed_reviews"), ["1", "0", "1"]);
    assert_eq!((&plan["branch_policy"], &plan["execution_mode"]), (&"stacked".into(), &"continuous".into()));
    assert_eq!(repo.read(PLAN).matches("> Reconciled").count(), 2);
}
