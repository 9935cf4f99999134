//! What an implementer and a new session are told, and adding a task.

use serde_json::json;

use super::{PLAN, SHOP, planned};
use crate::support::{World, assert_has, column};

#[test]
fn the_context_of_a_task_holds_all_that_an_implementer_needs() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "## Task breakdown", "## Non-goals\n- Currencies\n\n## Task breakdown");
    repo.replace(PLAN, "\n\n### Task 2", "\n- Implementation sketch:\n  - Round first\n    ```ts\n    if (a) {\n      round(a)\n    }\n    ```\n\n### Task 2");
    let context = repo.ok("context --task 1");
    for part in ["Not a goal: Currencies", "Gate: `grep -c rounded", "Evidence: `src/invoice.ts:3`", "Round first"] {
        assert_has(&context, part);
    }
    for text in [context, repo.ok("plan show 1")] {
        assert_has(&text, "```ts\n  if (a) {\n    round(a)\n  }\n  ```\n");
    }
}

#[test]
fn a_start_speaks_of_its_own_task_and_not_of_reach() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    let said = repo.ok("task start 3 --worktree ../three");
    assert_has(&said, "Implement task-3");
    assert!(!said.contains("score") && !repo.ok("reconcile").contains("score"), "{said}");
}

#[test]
fn a_new_session_hears_of_the_handover_and_a_second_one_keeps_its_decisions() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start 1");
    repo.ok("plan handover --summary Begun --decision Cents --next Stale");
    repo.ok("plan handover --summary Halfway --decision Bankers --next Zebra");
    repo.write("../payload.json", json!({ "session_id": "new", "cwd": repo.root, "source": "startup" }).to_string());
    let mut hook = world.command(crate::support::NEXUS);
    hook.args(["hook", "claude", "session-start"]).stdin(std::fs::File::open(world.path("payload.json")).unwrap());
    for text in [crate::support::run(&mut hook).exits(0), repo.ok("context"), repo.ok("plan resume")] {
        ["Halfway", "Cents", "Bankers", "Zebra"].iter().for_each(|word| assert_has(&text, word));
        assert!(!text.contains("Stale"), "{text}");
    }
    repo.complete(1);
    let context = repo.ok("context");
    assert!(context.contains("Cents") && !context.contains("Zebra"), "{context}");
}

#[test]
fn a_checkpoints_next_step_is_left_out_once_the_task_has_moved_on() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start 1");
    repo.ok("checkpoint add --session one --done wrote --next zebra");
    repo.try_line("gates run").exits(1);
    assert_has(&repo.ok("context"), "next: zebra");
    repo.implement(1);
    repo.ok("gates run");
    let context = repo.ok("context");
    assert!(context.contains("done: wrote") && !context.contains("zebra"), "{context}");
}

#[test]
fn tasks_are_appended_to_either_kind_of_plan() {
    for (new, kind) in [("plan new first", "task"), ("plan new first --phased", "phase")] {
        let world = World::new();
        let repo = world.repo(SHOP);
        repo.ok(new);
        repo.write("src/tax.ts", format!("// Moved down.\n{}", repo.read("src/tax.ts")));
        repo.git(&["commit", "-qam", "Later"]);
        let (gate, criterion) = ("test \"`echo a`\" = a", "## Status: done <!--");
        let add = |title, more: &[&str]| {
            let fields = [
                "--effort",
                "s",
                "--scope",
                "src/tax.ts",
                "--scope",
                "src/new.ts",
                "--evidence",
                "src/tax.ts:4",
                "--gate",
                gate,
            ];
            repo.nexus(&[&["task", "add", title, "--criterion", criterion], &fields[..], more].concat())
        };
        add("First", &["--stop", "STOP if it rains"]).exits(0);
        add("Second", &["--depends-on", "1", "--stop", "STOP if it snows"]).exits(0);
        add("Third", &["--depends-on", "9"]).fails(2, &["no task \"9\""]);
        add("Third", &["--gate", "true\nfalse"]).fails(2, &["was not added"]);

        let tasks = repo.json(&["plan", "show"])["tasks"].clone();
        let skipped = usize::from(kind == "phase");
        assert_eq!(column(&tasks, "title")[skipped..], ["First", "Second"]);
        let second = &tasks[skipped + 1];
        assert_eq!((&second["id"], &second["status"]), (&json!(format!("{kind}-{}", skipped + 2)), &json!("todo")));
        assert_eq!(
            (&second["gates"][0]["command"], &second["scope"]),
            (&json!(gate), &json!(["src/tax.ts", "src/new.ts"]))
        );
        assert_has(&second["depends_on"].to_string(), &format!("{kind}-1"));
        assert_eq!(column(&repo.json(&["drift"])["anchors"], "state"), ["same"; 2]);
        if kind == "task" {
            assert_has(&repo.ok("plan lint"), "0 errors");
            assert_has(&repo.read(PLAN), "STOP if it snows\n\n## Execution order");
        } else {
            assert_has(
                &repo.read("plans/first/plan.md"),
                "| 3 | Second |  | [phase 3](phases/phase-3.md) | pending |\n\n",
            );
        }
    }
}
