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
    assert_has(&repo.ok("task finish --discard"), "is kept");
    assert_eq!(repo.statuses(), ["discarded", "todo", "todo"]);
    assert_has(&repo.ok("plan finish --abandon --dry-run"), "only with --force");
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
fn a_tasks_own_worktree_finds_the_records() {
    for is_committed in [true, false] {
        let world = World::new();
        let repo = planned(&world);
        is_committed.then(|| repo.commit("Plan"));
        repo.ok("task start 1 --worktree ../one");
        let apart = crate::support::Repo { world: &world, root: world.path("one") };
        apart.implement(1);
        assert_eq!(repo.next_step()["command"], format!("nexus -C {} gates run task-1", apart.root.display()));
        repo.try_line("gates run 1").fails(2, &["nexus -C"]);
        apart.ok("gates run");
        repo.approve();
        apart.ok("task done");
        apart.ok("task finish --merge");
        assert_eq!(repo.statuses()[0], "merged");
        assert_has(&repo.read("src/invoice.ts"), "rounded");
        repo.ok("plan finish --abandon");
        assert!(!apart.root.exists());
    }
}

#[test]
fn lint_waves_handover_and_resume() {
    let world = World::new();
    let repo = planned(&world);
    assert_has(&repo.ok("plan lint"), "task-1 has 1 caller outside its scope and its related callers: src/export.ts");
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
fn edits_in_a_tasks_own_worktree_are_seen_and_committed_from_the_main_one() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    let apart = crate::support::Repo { world: &world, root: world.path("one") };
    assert_eq!(repo.json(&["task", "scope", "1"])["files"], json!([]));
    apart.add_line("src/invoice.ts", "export const rounded = true");
    repo.write("unrelated.txt", "lying about");
    apart.ok("gates run");
    repo.ok("task handoff 1 --role implementer --status DONE");
    assert_eq!(repo.json(&["task", "scope", "1"])["uncommitted"], json!(["src/invoice.ts"]));
    let command = repo.next_step()["command"].clone();
    assert_eq!(apart.next_step()["command"], command);
    repo.follow_next("1");
    assert_eq!(
        (repo.next_step()["step"].clone(), repo.git(&["ls-files", "*.txt"])),
        (json!("spec-review"), String::new())
    );
}

#[test]
fn files_that_git_calls_clean_are_no_edits() {
    let world = World::new();
    let repo = planned(&world);
    repo.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    repo.git(&["config", "filter.upper.smudge", "tr A-Z a-z"]);
    repo.write_all("--- .nexusignore\nlocal/\n--- local/a\none\n--- local/b\none");
    repo.commit("Plan");
    for (flag, file) in [("--skip-worktree", "local/a"), ("--assume-unchanged", "local/b")] {
        repo.git(&["update-index", flag, file]);
        repo.write(file, "mine");
    }
    repo.ok("task start 3");
    repo.git(&["switch", "-q", "main"]);
    repo.write_all("--- .gitattributes\n*.bin filter=upper\n--- x.bin\nlarge");
    repo.commit("Add a filtered file");
    repo.ok("task start 1 --worktree ../one --force");
    let apart = crate::support::Repo { world: &world, root: world.path("one") };
    assert_eq!(repo.json(&["task", "scope", "1"])["files"], json!([]));
    apart.write("x.bin", "edited");
    assert_eq!(repo.try_line("task scope 1 --json").json(1)["files"], json!(["x.bin"]));
}

#[test]
fn a_tasks_own_worktree_looks_the_same_from_the_main_one() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    let apart = crate::support::Repo { world: &world, root: world.path("one") };
    apart.implement(1);
    apart.git(&["update-index", "--split-index"]);
    apart.ok("gates run");
    repo.ok("gates status 1");
    apart.add_line("src/tax.ts", "export const more = 1");
    for side in [&repo, &apart] {
        assert_has(&side.try_line("gates status 1").exits(1), "stale");
        let scope = side.try_line("task scope 1 --json").json(1);
        assert_eq!(
            (&scope["uncommitted"], column(&scope["outside"], "file")),
            (&json!(["src/tax.ts"]), vec!["src/tax.ts".into()])
        );
    }
    apart.git(&["checkout", "--", "src"]);
    repo.ok("gates status 1");
}

#[test]
fn a_gate_that_is_edited_only_in_a_tasks_own_worktree_is_refused() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    let apart = crate::support::Repo { world: &world, root: world.path("one") };
    apart.implement(1);
    repo.replace(PLAN, "grep -c rounded", "grep -n rounded");
    apart.ok("gates run");
    apart.replace(PLAN, "grep -c rounded", "grep -q rounded");
    for line in ["gates run", "task done"] {
        apart.try_line(line).fails(2, &["were edited in", &format!("{}/{PLAN}", repo.root.display())]);
    }
    repo.replace(PLAN, "grep -n rounded", "grep -q rounded");
    assert_has(&apart.ok("gates run"), "grep -q rounded");
    apart.write(".opencode/tasks/task-1.md", "## Verification gates\n- `false`\n");
    apart.try_line("gates run").fails(2, &["were edited in"]);
}

#[test]
fn edits_of_the_plan_in_a_tasks_own_worktree_come_to_the_base_when_it_is_kept() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    let apart = crate::support::Repo { world: &world, root: world.path("one") };
    apart.replace(PLAN, "grep -c reduced", "grep -q reduced");
    apart.implement(1);
    apart.ok("gates run");
    apart.approve();
    apart.ok("task done");
    assert_has(&repo.ok("task finish 1 --keep"), "came along");
    assert_has(&repo.read(PLAN), "grep -q reduced");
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
    assert_has(&repo.ok("task finish --keep"), "came along");
    assert_eq!(repo.read(PLAN), edited);
    repo.complete(3);
    repo.ok("task finish --keep");
    assert_eq!((repo.read(PLAN), repo.statuses()), (edited, ["done", "todo", "done", "todo"].map(String::from).into()));
    repo.ok("task finish 3 --merge");
    repo.ok("task finish 1 --merge");
    assert_eq!(repo.statuses(), ["merged", "todo", "merged", "todo"]);
    assert_eq!(repo.read(PLAN).matches("Task 4").count(), 1);
}
