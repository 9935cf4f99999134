//! The project's own commands, before and after a task, and the setup of a task's work tree.

use super::{PLAN, planned};
use crate::support::{Repo, World, assert_has, column, path_with_nexus, run};

/// A committed plan in a project whose `make test` counts its runs and then runs `check`.
fn with_tests<'w>(world: &'w World, check: &str) -> Repo<'w> {
    let repo = planned(world);
    repo.write("Makefile", format!("test:\n\t@echo >>../runs\n\t@{check}\n"));
    repo.commit("Plan");
    repo
}

fn runs(repo: &Repo) -> usize {
    std::fs::read(repo.world.path("runs")).map_or(0, |bytes| bytes.len())
}

#[test]
fn a_task_that_breaks_the_projects_tests_is_neither_done_nor_merged() {
    let world = World::new();
    let repo = with_tests(&world, "! grep rounded src/invoice.ts");
    repo.ok("task start 1");
    repo.try_line("gates run").exits(1);
    assert_eq!(runs(&repo), 1, "the baseline waits for the task's own gates");
    repo.implement(1);
    assert_has(&repo.try_line("gates run").exits(1), "it passed before the task");
    repo.approve();
    assert_has(&repo.try_line("task done").exits(1), "baseline failed: `make test`");
    repo.try_line("task finish --merge").fails(2, &["is not done"]);
}

#[test]
fn the_baseline_runs_again_on_what_the_base_has_gained_and_only_then() {
    for (readme, code) in [("Fine", 0), ("Broken", 1)] {
        let world = World::new();
        let repo = with_tests(&world, "! grep Broken README.md");
        repo.complete(1);
        repo.ok("task finish --merge");
        let apart = repo.complete_apart(3);
        assert_eq!(runs(&repo), 3, "the first task's result is the record for the second");
        repo.write("README.md", readme);
        repo.git(&["commit", "-qam", "Upstream"]);
        apart.try_line("task finish --merge").exits(code);
        assert_eq!((runs(&repo), repo.read("src/tax.ts").contains("reduced")), (4, code == 0));
    }
}

#[test]
fn a_pull_request_waits_for_a_baseline_that_has_no_result() {
    let world = World::new();
    let repo = planned(&world);
    repo.commit("Plan");
    repo.publish();
    repo.complete(1);
    repo.replace(PLAN, "\n\n## Goal", "\n> Verification baseline:\n> - test: `false`\n\n## Goal");
    assert_has(&repo.try_line("task finish --pr").exits(1), "task-1 is not pushed");
    assert_eq!(repo.git(&["branch", "--remotes"]).trim(), "origin/main");
}

#[test]
fn a_failure_that_was_there_before_needs_a_sign_off_on_both_outputs() {
    let world = World::new();
    let repo = with_tests(&world, "echo lines $$(wc -l <src/invoice.ts); false");
    assert_has(&repo.ok("task start 1"), "fails before any change: `make test`");
    repo.implement(1);
    repo.approve();
    repo.ok("gates run");
    assert_has(&repo.try_line("task done").exits(1), "needs a sign-off");
    ["| lines 7", "Before the task", "| lines 6"].iter().for_each(|part| assert_has(&repo.ok("task review"), part));
    assert_has(&repo.ok("task handoff --role reviewer --verdict APPROVED"), "signed off: `make test`");
    assert_eq!(column(&repo.json(&["gates", "status"])["gates"], "signed_off"), ["false", "true"]);
    repo.ok("task done");
    repo.ok("task finish --merge");
}

#[test]
fn with_no_record_a_failure_blocks_until_one_is_made_on_the_base() {
    let world = World::new();
    let repo = with_tests(&world, "false");
    repo.ok("task start 1 --no-baseline");
    repo.implement(1);
    repo.try_line("gates run --baseline").exits(1);
    assert_has(&repo.try_line("gates run").exits(1), "nexus gates run --baseline");
    repo.git(&["switch", "-q", "main"]);
    repo.try_line("gates run --baseline").exits(1);
    repo.ok("task start 1");
    assert_has(&repo.ok("gates status"), "it failed before the task too");
}

#[test]
fn what_the_baseline_leaves_lying_about_is_no_part_of_the_task() {
    let world = World::new();
    let repo = with_tests(&world, "echo run >>test.log");
    repo.ok("task start 1");
    repo.add_line("src/invoice.ts", "export const rounded = true");
    repo.git(&["commit", "-qam", "Round"]);
    repo.ok("gates run");
    repo.approve();
    repo.ok("task done");
    repo.ok("task finish --merge");
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? test.log");
}

#[test]
fn a_strangers_baseline_does_not_run_when_a_task_starts() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "\n\n## Goal", "\n> Verification baseline:\n> - test: `echo >>../runs`\n\n## Goal");
    repo.write(".opencode/nexus.toml", "[workflow]\nsetup = 'echo >>../runs'\n");
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", "Plan", "--author=Other <other@example.com>"]);
    assert_has(&repo.ok("task start 3 --worktree ../apart"), "2 commands came in someone else's commit");
    assert_has(&repo.ok("task start 1"), "--yes");
    assert_eq!(runs(&repo), 0);
}

#[test]
fn a_new_work_tree_is_set_up_once_and_without_that_nexus_says_what_gates_may_use() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", "grep rounded installed/invoice.ts");
    repo.commit("Plan");
    assert_has(&repo.ok("task start 3 --worktree ../three"), "installed for the main checkout");
    assert_has(&repo.try_line("gates status 3").exits(1), "installed for the main checkout");

    repo.write(
        ".opencode/nexus.toml",
        "[workflow]\nsetup = 'test -e ../online; echo >>../runs; ln -s src installed'\n",
    );
    repo.try_line("task start 1 --worktree ../apart-1").fails(2, &["the setup command failed"]);
    repo.write("../online", "");
    assert!(!repo.ok("task start 1 --worktree ../apart-1").contains("main checkout"));
    let apart = Repo { world: &world, root: world.path("apart-1") };
    apart.add_line("src/invoice.ts", "export const rounded = true");
    apart.ok("gates run");
    assert_eq!((runs(&repo), column(&apart.json(&["task", "scope"])["outside"], "file").len()), (1, 0));
}

#[test]
fn a_stated_baseline_turns_detection_off_and_an_item_with_a_remark_needs_a_sign_off() {
    for (item, run_count, states) in [
        ("`make test` – do NOT run this locally", 0, &["not_run", "needs_reader"][..]),
        ("none", 0, &["not_run"]),
        ("none detected", 1, &["not_run", "not_run"]),
    ] {
        let world = World::new();
        let repo = with_tests(&world, "true");
        repo.replace(PLAN, "\n\n## Goal", &format!("\n> Verification baseline:\n> - test: {item}\n\n## Goal"));
        repo.ok("task start 1");
        assert_eq!(runs(&repo), run_count, "{item}");
        assert_eq!(column(&repo.try_line("gates status --json").json(1)["gates"], "state"), states, "{item}");
    }
}

#[test]
fn a_sign_off_does_not_excuse_a_failure_once_the_base_is_mended() {
    let world = World::new();
    let repo = with_tests(&world, "test -e mended && ! grep rounded src/invoice.ts");
    repo.complete_apart(1);
    repo.write("mended", "");
    repo.commit("Mend the tests");
    assert_has(&repo.try_line("task finish 1 --merge").exits(1), "task-1 is not merged");
}

#[test]
fn a_baseline_command_that_is_not_installed_cannot_be_signed_off() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "\n\n## Goal", "\n> Verification baseline:\n> - test: `no-such-runner`\n\n## Goal");
    assert_has(&repo.ok("task start 1"), "install it, or state the right command");
    repo.implement(1);
    repo.try_line("gates run").exits(1);
    repo.approve();
    assert_has(&repo.try_line("task done").exits(1), "baseline failed");
}

#[test]
fn gates_in_a_work_tree_find_its_own_programs_in_place_of_the_main_checkouts() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", "check");
    repo.script("bin/check", "false");
    repo.commit("Plan");
    repo.ok("task start 1 --worktree ../apart");
    let apart = Repo { world: &world, root: world.path("apart") };
    apart.script("bin/check", "true");
    let path = format!("{}:{}", repo.path("bin").display(), path_with_nexus());
    run(world.command("sh").current_dir(&apart.root).env("PATH", path).args(["-c", "nexus gates run"])).exits(0);
}
