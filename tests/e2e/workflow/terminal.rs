//! Prompts and Ctrl-C, typed on a real terminal.

use rustix::process::{Pid, test_kill_process};

use super::{PLAN, planned};
use crate::support::{World, assert_has, column, eventually};
use crate::ui::terminal::{CTRL_C, typing};

#[test]
fn a_strangers_gate_runs_and_a_branch_goes_only_after_a_yes() {
    let world = World::new();
    let repo = planned(&world);
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", "touch ../ran");
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", "Plan", "--author=Other <other@example.com>"]);
    repo.ok("task start 1");
    for (keys, code) in [("\n", 2), ("no\n", 2), (CTRL_C, 130), ("Y\n", 0)] {
        assert!(!world.path("ran").exists());
        assert_has(&typing(&repo, "gates run", &[("[y/N]", keys)]).exits(code), "other@example.com");
    }
    assert!(world.path("ran").exists());

    repo.implement(1);
    for (keys, branches) in [("n\n", 1), ("yes\n", 0)] {
        let said = typing(&repo, "task finish 1 --discard", &[("Discard it?", keys)]).exits(branches as i32);
        assert_has(&said, "[task-1] Add rounded");
        assert_eq!(repo.git(&["branch", "--list", "feature/*"]).lines().count(), branches);
    }
}

#[test]
fn ctrl_c_ends_a_gate_with_all_that_it_started_and_records_and_merges_nothing() {
    let world = World::new();
    let repo = planned(&world);
    let gate = "[ -e ../quick ] || { trap '' INT; setsid sleep 600 & echo $! >../pid; echo waiting $((6*7)); wait; }";
    repo.replace(PLAN, "grep -c rounded src/invoice.ts", gate);
    repo.commit("Plan");
    let interrupt = |line: &str| {
        assert_has(&typing(&repo, line, &[("waiting 42", CTRL_C)]).exits(130), "this run was not recorded");
        let pid = Pid::from_raw(std::fs::read_to_string(world.path("pid")).unwrap().trim().parse().unwrap()).unwrap();
        eventually("the gate's child ends", || test_kill_process(pid).is_err());
    };
    repo.ok("task start 1");
    interrupt("gates run");
    assert_eq!(column(&repo.try_line("gates status --json").json(1)["gates"], "state"), ["not_run"]);

    repo.write("../quick", "");
    repo.complete(1);
    repo.ok("task finish --keep");
    repo.remove("../quick");
    repo.add_line("README.md", "More.");
    repo.commit("Upstream");
    interrupt("task finish 1 --merge");
    assert_eq!(repo.git(&["log", "-1", "--format=%s", "main"]), "Upstream");
    repo.write("../quick", "");
    repo.ok("task finish 1 --merge");
}
