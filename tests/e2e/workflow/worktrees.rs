//! A task in a work tree of its own.

use serde_json::json;

use super::{PLAN, planned};
use crate::support::{Repo, World, assert_has, column};

/// The main work tree, and that of the first task.
fn started_apart(world: &World) -> (Repo<'_>, Repo<'_>) {
    let repo = planned(world);
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../one");
    (repo, Repo { world, root: world.path("one") })
}

#[test]
fn a_tasks_own_worktree_finds_the_records() {
    for is_committed in [true, false] {
        let world = World::new();
        let repo = planned(&world);
        is_committed.then(|| repo.commit("Plan"));
        repo.ok("task start 1 --worktree ../one");
        let apart = Repo { world: &world, root: world.path("one") };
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
fn edits_in_a_tasks_own_worktree_are_seen_and_committed_from_the_main_one() {
    let world = World::new();
    let (repo, apart) = started_apart(&world);
    assert_eq!(repo.json(&["task", "scope", "1"])["files"], json!([]));
    apart.add_line("src/invoice.ts", "export const rounded = true");
    repo.write("unrelated.txt", "lying about");
    apart.ok("gates run");
    repo.ok("task handoff 1 --role implementer --status DONE");
    assert_eq!(repo.json(&["task", "scope", "1"])["uncommitted"], json!(["src/invoice.ts"]));
    let command = repo.next_step()["command"].clone();
    assert_eq!(apart.next_step()["command"], command);
    repo.follow_next("1");
    assert_eq!((repo.next_step()["step"].clone(), repo.git(&["ls-files", "*.txt"])), (json!("review"), String::new()));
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
    let apart = Repo { world: &world, root: world.path("one") };
    assert_eq!(repo.json(&["task", "scope", "1"])["files"], json!([]));
    apart.write("x.bin", "edited");
    assert_eq!(repo.try_line("task scope 1 --json").json(1)["files"], json!(["x.bin"]));
}

#[test]
fn a_tasks_own_worktree_looks_the_same_from_the_main_one() {
    let world = World::new();
    let (repo, apart) = started_apart(&world);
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
    let (repo, apart) = started_apart(&world);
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
fn edits_of_the_plan_in_a_tasks_own_worktree_come_to_the_base_with_its_work() {
    let world = World::new();
    let (repo, apart) = started_apart(&world);
    apart.replace(PLAN, "grep -c reduced", "grep -q reduced");
    apart.implement(1);
    apart.ok("gates run");
    apart.approve();
    apart.ok("task done");
    repo.ok("task finish 1 --keep");
    assert_has(&apart.git(&["show", &format!("HEAD:{PLAN}")]), "grep -q reduced");
    assert_eq!(repo.git(&["status", "--porcelain", "-uno"]), "");
    repo.ok("task finish 1 --merge");
    assert_has(&repo.read(PLAN), "grep -q reduced");
}

#[test]
fn a_worktree_that_moves_or_goes_is_not_taken_for_deleted_files() {
    let world = World::new();
    let (repo, apart) = started_apart(&world);
    apart.implement(1);
    let files = || repo.json(&["task", "scope", "1"])["files"].clone();
    assert_eq!(files(), json!(["src/invoice.ts"]));
    repo.git(&["worktree", "move", "../one", "../two"]);
    assert_eq!(files(), json!(["src/invoice.ts"]));
    std::fs::remove_dir_all(world.path("two")).unwrap();
    assert_eq!(files(), json!(["src/invoice.ts"]));
}
