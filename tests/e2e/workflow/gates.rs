//! Running gates, and what their results are bound to.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{PLAN, SHOP, planned};
use crate::support::{Repo, World, assert_has, column};

fn with_gates<'w>(world: &'w World, gates: &str) -> Repo<'w> {
    let repo = world.repo(SHOP);
    repo.plan(&format!("### Task 1: Check\n- Verification gates:\n{gates}"));
    repo.ok("task start");
    repo
}

#[test]
fn commands_are_detected_and_run_without_a_plan() {
    let world = World::new();
    let repo = world.repo("--- Makefile\ntest:\n\t@echo tested");
    assert_has(&repo.try_line("gates run").stderr, "$ make test");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.write_all("--- package.json\n{\"scripts\": {\"test\": \"vitest\", \"type-check\": \"tsc\"}}\n--- pnpm-lock.yaml\n--- go.mod\nmodule a");
    let expected = ["go build ./...", "pnpm test && go test ./...", "go vet ./...", "pnpm run type-check"];
    assert_eq!(column(&repo.json(&["gates", "detect"])["commands"], "command"), expected);
    let python = world.folder("python", "--- pytest.ini\n--- ruff.toml\n--- .venv/bin/pytest");
    assert_eq!(column(&python.json(&["gates", "detect"])["commands"], "command"), [".venv/bin/pytest", "ruff check"]);
    repo.ok("plan new first");
    assert_eq!(column(&repo.json(&["plan", "show"])["baseline"], "command"), expected);
}

#[test]
fn a_result_holds_for_the_content_that_it_ran_on() {
    let world = World::new();
    let repo =
        with_gates(&world, "  1. `echo 8 passing` – expected: 8 passing\n  2. `echo table` – expected: looks right\n");
    let states = |code| column(&repo.try_line("gates status --json").json(code)["gates"], "state");
    assert_eq!(states(1), ["not_run"; 2]);
    repo.write("new.txt", "one");
    let run = repo.try_line("gates run --json");
    assert!(run.stderr.find("2. `echo table`").unwrap() < run.stderr.find("\n8 passing").unwrap(), "{}", run.stderr);
    run.json(0);
    repo.commit("Committing changes nothing");
    assert_eq!(states(0), ["passed", "needs_reader"]);
    assert_has(&repo.ok("gates status"), "| table");

    // A write through a hard link raises no event in the tree.
    std::fs::hard_link(repo.path("new.txt"), world.path("link")).unwrap();
    std::fs::write(world.path("link"), "two").unwrap();
    assert_eq!(states(1), ["stale"; 2]);
    repo.write("new.txt", "one");
    repo.replace(PLAN, "echo 8", "echo 7");
    assert_eq!(states(1), ["not_run", "needs_reader"]);
    assert_has(&repo.try_line("gates run").exits(1), "7 passing, expected at least 8");
}

#[test]
fn a_change_of_mode_is_a_change_to_gates_and_reviews_but_not_to_the_graph() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `./check.sh`\n");
    let set_mode = |mode| fs::set_permissions(repo.path("check.sh"), fs::Permissions::from_mode(mode)).unwrap();
    repo.write("check.sh", "#!/bin/sh\n");
    repo.commit("[task-1] Add a check");
    set_mode(0o755);
    repo.ok("gates run");
    repo.approve();
    assert_has(&repo.try_line("task done").exits(1), "check.sh is not committed");
    assert!(!repo.ok("blast --base HEAD").contains("check.sh"));
    repo.commit("[task-1] Let it run");
    repo.ok("gates status");

    set_mode(0o644);
    assert_has(&repo.try_line("gates status").exits(1), "stale");
    repo.commit("[task-1] Undo that");
    let refusal = repo.try_line("task done").exits(1);
    ["gate stale", "before the task's diff changed"].iter().for_each(|part| assert_has(&refusal, part));

    // Where the file system keeps no modes, git believes its index.
    repo.git(&["config", "core.fileMode", "false"]);
    set_mode(0o755);
    assert_eq!(repo.json(&["task", "scope"])["uncommitted"], serde_json::json!([]));
}

#[test]
fn a_result_holds_for_the_commit_that_a_submodule_had() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `true`\n");
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "./", "inner"]);
    repo.commit("Add a submodule");
    repo.ok("gates run");
    repo.git(&["-C", "inner", "commit", "-q", "--allow-empty", "-m", "Move on"]);
    assert_has(&repo.try_line("gates status").exits(1), "stale");
    repo.ok("gates run");
    repo.commit("Take the newer one");
    repo.ok("gates status");
}

#[test]
fn a_credential_that_a_gate_prints_is_not_kept() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `cat ../output; false`\n");
    repo.write("../output", "connecting to postgres://shop:Zq8vK2mXw91t@db/shop\nrefused\n");
    let report = repo.try_line("gates run").exits(1);
    assert!(report.contains("| refused") && !report.contains("Zq8v"), "{report}");
    assert_eq!(repo.try_git(&["grep", "--no-index", "Zq8v"]).code, 1);
}

#[test]
fn a_gate_has_a_time_limit_and_leaves_no_process() {
    let world = World::new();
    let repo = with_gates(
        &world,
        "  1. `sleep 600 & echo $! > ../first`\n  2. `trap '' TERM; sleep 600 & echo $! > ../second; wait`\n",
    );
    let report = repo.try_line("gates run --timeout 2 --json").json(1);
    assert_eq!(column(&report["gates"], "reason"), ["exit 0", "it took longer than 2 s"]);
    for name in ["first", "second"] {
        let pid = std::fs::read_to_string(world.path(name)).unwrap().trim().parse().unwrap();
        let pid = rustix::process::Pid::from_raw(pid).unwrap();
        crate::support::eventually("the gate's child ends", || rustix::process::test_kill_process(pid).is_err());
    }
}

#[test]
fn a_strangers_command_is_confirmed_once_and_nothing_else_runs_it() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("My own plan");
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", "touch ../ran");
    repo.git(&["commit", "-qam", "Improve the plan", "--author=Other <other@example.com>"]);
    repo.replace(PLAN, "`touch ../ran` – expected: exit 0", "`touch ../ran` – expected: passes");
    repo.commit("Reword");
    for line in ["task start 1", "next", "status", "reconcile", "plan lint", "gates status", "task done"] {
        repo.try_line(line);
    }
    repo.try_line("gates run").fails(2, &["touch ../ran", "other@example.com", "--yes"]);
    assert!(!world.path("ran").exists());
    repo.ok("gates run --yes");
    assert!(world.path("ran").exists());
    repo.ok("gates run");
    assert_has(&repo.try_line("gates run 2").exits(1), "failed");
}

#[test]
fn a_tracked_file_that_nexusignore_hides_counts_for_gates_and_for_done() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `true`\n");
    repo.write_all("--- .nexusignore\nvendor/\n--- vendor/lib/a.js\none\n--- vendor/b.js\nkept");
    repo.commit("[task-1] Add a library");
    repo.ok("gates run");
    repo.write("vendor/lib/a.js", "two");
    assert_has(&repo.try_line("gates status").exits(1), "stale");
    repo.ok("gates run");
    repo.approve();
    assert_has(&repo.try_line("task done").exits(1), "vendor/lib/a.js is not committed");
    repo.commit("[task-1] Mend the library");
    repo.ok("gates status");
    repo.remove("vendor/b.js");
    assert_has(&repo.try_line("task done").exits(1), "vendor/b.js is not committed");
    repo.git(&["checkout", "--", "vendor"]);
    repo.ok("gates status");
    fs::remove_dir_all(repo.path("vendor")).unwrap();
    assert_has(&repo.try_line("gates status").exits(1), "stale");
}

#[test]
fn a_submodule_that_a_task_moves_is_part_of_what_is_reviewed() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `true`\n");
    let pin = |commit: &str| {
        repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},lib", commit.repeat(40))]);
        repo.git(&["commit", "-qm", "[task-1] Move the library"]);
        repo.ok("gates run");
    };
    repo.write(".gitmodules", "[submodule \"lib\"]\n\tpath = lib\n\turl = ../lib\n");
    repo.git(&["add", ".gitmodules"]);
    pin("a");
    assert_eq!(repo.json(&["task", "scope"])["files"], serde_json::json!([".gitmodules", "lib"]));
    repo.approve();
    pin("b");
    assert_has(&repo.try_line("task done").exits(1), "review");
    repo.approve();
    repo.ok("task done");
}

#[test]
fn a_strangers_command_is_confirmed_though_it_is_written_on_two_lines() {
    let world = World::new();
    let repo = with_gates(&world, "  ```sh\n  cd src && \\\n    touch ../../ran\n  ```\n");
    repo.git(&["add", PLAN]);
    repo.git(&["commit", "-qm", "Plan", "--author=Other <other@example.com>"]);
    repo.try_line("gates run").fails(2, &["other@example.com", "--yes"]);
    assert!(!world.path("ran").exists());
}

#[test]
fn without_bash_no_gate_runs() {
    let world = World::new();
    let repo = with_gates(&world, "  1. `true`\n");
    let mut nexus = world.command(env!("CARGO_BIN_EXE_nexus"));
    let refusal = crate::support::run(nexus.current_dir(&repo.root).env("PATH", "").args(["gates", "run"]));
    assert_has(&refusal.stderr, "gates need `bash`");
    assert_has(&repo.try_line("gates status").exits(1), "not run");
}
