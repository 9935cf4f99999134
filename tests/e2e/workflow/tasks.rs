//! One task's life, and the commands about the whole plan.

use serde_json::json;

use super::{PLAN, planned};
use crate::support::{World, assert_has, column};

const REJECT: &str = "task handoff --role spec-reviewer --verdict REQUEST_CHANGES --finding wrong";

#[test]
fn start_writes_a_brief_and_only_the_plan_shows_in_git() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.nexus(&["lessons", "add", "The export keeps its own sum", "--files", "src/invoice.ts"]).exits(0);
    repo.commit("Lesson");
    repo.write("scratch.txt", "lying about");
    repo.write(".opencode/tasks/task-1.md", "# Task 1: Round lines\nMy own words.\n");
    repo.try_line("task start 2").fails(2, &["depends on task-1"]);
    repo.ok("task start");
    let brief = repo.read(".opencode/tasks/task-1.md");
    ["My own words.", "keeps its own sum", "`src/export.ts` uses", "grep -c rounded"]
        .iter()
        .for_each(|it| assert_has(&brief, it));
    assert_eq!(repo.git(&["status", "--porcelain", "-uall"]), "?? .opencode/tasks/task-1.md\n?? scratch.txt");
    assert_eq!(repo.json(&["task", "scope"])["files"], json!([]));
    let status = repo.ok("status");
    ["Plan    rounding: 0 of 3", "Task    task-1: Round lines", "Drift   NONE", "Gates   1 not run"]
        .iter()
        .for_each(|it| assert_has(&status, it));
}

#[test]
fn a_clean_rebase_reruns_gates_and_keeps_reviews() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start");
    repo.implement(1);
    repo.ok("gates run");
    repo.try_line("task handoff --role code-reviewer --verdict APPROVED").fails(2, &["no spec approval"]);
    repo.approve();
    repo.git(&["switch", "-q", "main"]);
    repo.replace("src/invoice.ts", "import", "// Upstream.\nimport");
    repo.commit("Upstream");
    repo.ok("plan set --branches isolated --mode checkpoint");
    assert_eq!(repo.next_step()["step"], "switch");
    repo.ok("task start");
    assert_eq!(repo.next_step()["command"], "git rebase --autostash main");
    repo.git(&["rebase", "-q", "main"]);
    assert_eq!(repo.try_line("task done --json").json(1)["details"].as_array().unwrap().len(), 1);
    repo.ok("gates run");
    repo.replace(PLAN, "mentions rounded", "mentions nothing");
    assert_has(&repo.try_line("task done").exits(1), "criteria or gates changed");
    repo.git(&["checkout", "-q", PLAN]);
    repo.ok("task done");
    repo.add_line("src/invoice.ts", "export const late = 1");
    repo.try_line("task finish --merge").fails(2, &["uncommitted"]);
    repo.commit("[task-1] Late");
    repo.try_line("task finish --merge").fails(2, &["is not done"]);
}

#[test]
fn no_report_of_ones_own_makes_a_task_done() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start");
    repo.implement(1);
    repo.replace(PLAN, "- id: task-1", "- Status: done\n- id: task-1");
    repo.write(
        ".opencode/handoffs/task-1-implementer.json",
        r#"{"status": "DONE", "verification_gates": [{"pass": true}]}"#,
    );
    ["spec", "code"].iter().for_each(|kind| {
        repo.write(&format!(".opencode/handoffs/task-1-{kind}-reviewer.json"), r#"{"verdict": "APPROVED"}"#)
    });
    assert_eq!(repo.try_line("task done --json").json(1)["details"].as_array().unwrap().len(), 3);
    assert_eq!(repo.statuses()[0], "in_progress");
}

#[test]
fn a_block_and_the_third_failed_review_go_to_the_user() {
    let world = World::new();
    let repo = planned(&world);
    repo.ok("task start");
    repo.ok("task handoff --role implementer --status NEEDS_CONTEXT --note Halves?");
    assert_eq!(repo.next_step()["step"], "reconcile");
    assert_eq!(repo.json(&["reconcile"])["blocked"][0]["class"], "AUTH_BLOCK");
    let next = repo.next_step();
    assert_eq!(
        (&next["step"], &next["ask_user"], &next["reasons"]),
        (&json!("unblock"), &json!(true), &json!(["Halves?"]))
    );
    repo.ok("task start 1 --retry");
    for (round, step) in ["fix-review", "fix-review", "escalate"].into_iter().enumerate() {
        repo.add_line("src/invoice.ts", &format!("export const try{round} = 1"));
        repo.commit("[task-1] Try");
        repo.ok(REJECT);
        repo.ok(REJECT);
        assert_eq!(repo.next_step()["step"], step);
    }
    assert_has(&repo.try_line("task finish --discard").exits(1), "Nothing was changed");
    assert_eq!(repo.statuses(), ["in_progress", "todo", "todo"]);
    assert_has(&repo.ok("task finish 1 --discard --yes"), "deleted feature/task-1-round-lines");
    repo.complete(1);
}

#[test]
fn another_tasks_commits_are_a_breach_unless_stacked_on() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.complete(1);
    repo.ok("task finish --keep");
    repo.try_line("task start 2").fails(2, &["--merge", "--stack"]);
    repo.ok("task start 2 --stack");
    repo.complete(2);
    repo.try_line("task finish --merge").fails(2, &["stacked on task-1"]);
    repo.ok("task start 3");
    repo.git(&["merge", "-q", "feature/task-1-round-lines"]);
    assert_eq!(column(&repo.try_line("task scope --json").json(1)["foreign_commits"], "task")[0], "task-1");
    repo.git(&["reset", "-q", "--hard", "main"]);
    repo.try_line("plan finish").fails(2, &["open tasks: task-3"]);
    repo.ok("note Cents");
    repo.ok("plan finish --abandon --force");
    assert_has(&repo.git(&["grep", "--no-index", "-l", "Cents"]), "rounding/NOTES.md");
    assert_eq!(repo.git(&["branch", "--list", "feature/*"]).lines().count(), 3);
}

#[test]
fn a_squashed_pull_request_counts_as_merged_in_every_clone() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.publish();
    repo.complete(1);
    assert_has(&repo.ok("task finish --pr"), "pushed feature/task-1-round-lines");
    let host = repo.clone_of_remote("host");
    assert_eq!((&*repo.statuses()[0], &*host.statuses()[0]), ("done", "todo"));
    host.git(&["merge", "-q", "--squash", "origin/feature/task-1-round-lines"]);
    host.commit("Round lines (#1)");
    host.git(&["push", "-q"]);
    repo.git(&["fetch", "-q"]);
    assert_eq!((&*repo.statuses()[0], &*host.statuses()[0]), ("merged", "merged"));
    repo.ok("task start 2");
    assert_has(&repo.read("src/invoice.ts"), "rounded");
}

#[test]
fn lint_waves_handover_and_resume() {
    let world = World::new();
    let repo = planned(&world);
    assert_eq!(repo.ok("plan lint"), "0 errors and 0 warnings in 3 tasks.\n");
    let waves = repo.json(&["plan", "waves"]);
    assert_eq!(waves["waves"], json!([["task-1"], ["task-2", "task-3"]]));
    assert_has(&waves["reasons"].to_string(), "one changes src/invoice.ts");
    for summary in ["First", "## Second"] {
        repo.nexus(&["plan", "handover", "--summary", summary]).exits(0);
    }
    let resumed = repo.json(&["plan", "resume"]);
    assert!(resumed["handover_file"].as_str().unwrap().ends_with("-2.md"));
    assert!(!resumed["handover"].as_str().unwrap().contains("\n## Second"));

    repo.replace(PLAN, "Depends on: none", "Depends on: task-2");
    repo.replace(PLAN, "src/tax.ts:3", "src/tax.ts:300");
    repo.add_line(PLAN, "### Task 4: Bare\n- Depends on: 9");
    let lint = repo.try_line("plan lint").exits(1);
    ["task-1 → task-2 → task-1", "has no line 300", "task-4 has no verification gate", "task-4 has no STOP", "task-9"]
        .iter()
        .for_each(|it| assert_has(&lint, it));
}

#[test]
fn an_earlier_plans_commit_is_not_a_new_tasks_work() {
    let world = World::new();
    let repo = planned(&world);
    repo.git(&["commit", "-q", "--allow-empty", "-m", "[task-1] Merge: Something else"]);
    repo.ok("task start 1");
    assert_eq!(repo.statuses()[0], "in_progress");
}

#[test]
fn a_plan_that_was_written_on_a_feature_branch_has_that_for_its_base() {
    let world = World::new();
    let repo = planned(&world);
    repo.git(&["switch", "-qc", "billing"]);
    repo.add_line("src/tax.ts", "export const later = 1");
    repo.git(&["commit", "-qam", "Begin billing"]);
    repo.plan(&super::three_tasks().replace("src/tax.ts:3", "src/tax.ts#later"));
    assert_has(&repo.ok("task start 3"), "from billing");
    assert_eq!(
        (&repo.json(&["drift"])["level"], &repo.json(&["plan", "show"])["base"]),
        (&json!("NONE"), &json!("billing"))
    );
}

#[test]
fn edits_of_the_plan_outlast_a_branch_that_is_kept() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1");
    repo.replace(PLAN, "grep -c reduced", "grep -q reduced");
    repo.add_line(PLAN, "### Task 4: Later");
    let edited = repo.read(PLAN);
    repo.complete(1);
    assert_has(&repo.ok("task finish --keep"), "stays checked out");
    repo.ok("task start 3");
    assert_eq!(repo.read(PLAN).replace("- Status: todo\n", ""), edited);
    repo.complete(3);
    repo.ok("task finish --keep");
    assert_eq!(repo.statuses(), ["done", "todo", "done", "todo"]);
    repo.ok("task finish 3 --merge");
    assert_eq!(repo.statuses(), ["done", "todo", "merged", "todo"]);
    repo.ok("task finish 1 --merge");
    assert_eq!(repo.statuses(), ["merged", "todo", "merged", "todo"]);
    assert_eq!(repo.read(PLAN).matches("Task 4").count(), 1);
}
