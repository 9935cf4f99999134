//! A plan in progress, as the first released format holds it. The files in stored/ were written by that release.

use serde_json::json;

use crate::support::{World, assert_has, column, run};

#[test]
fn plans_lessons_gate_results_and_verdicts_of_the_first_format_open_whole() {
    let world = World::new();
    let repo = world.folder("repo", "");
    repo.write("../history.txt", include_str!("stored/history.txt"));
    let import = "git init -q && git fast-import --quiet <../history.txt && git checkout -qf main";
    run(world.command("sh").current_dir(&repo.root).args(["-c", import])).exits(0);
    repo.write_all(include_str!("stored/local.txt"));

    let plan = repo.json(&["plan", "show"]);
    assert_eq!(
        (repo.statuses(), &plan["problems"]),
        (["done", "in_progress", "done"].map(String::from).into(), &json!([]))
    );
    assert_has(&repo.ok("lessons list"), "Values are read twice");
    assert_has(&repo.ok("memory show values"), "The three values");
    assert_has(&repo.ok("context"), "Keep numbers");

    let states = |task| column(&repo.json(&["gates", "status", task])["gates"], "state");
    let stale = |task: usize| column(&plan["tasks"][task]["handoffs"], "stale");
    assert_eq!((states("1"), stale(0)), (vec!["passed".into(); 2], vec!["false".into(); 3]));
    assert_has(&repo.ok("plan show 2"), "spec-reviewer: REQUEST_CHANGES\n  f2.ts:1: no test");
    // Its gates were judged by their wording, so now a reviewer has to sign them off.
    assert_eq!(states("3"), ["needs_reader"; 3]);
    assert_has(&repo.ok("plan show 3"), "Manual: Lint passes: `true`\n  Manual: Look at the page");

    repo.ok("task finish 1 --merge");
    repo.try_line("task finish 3 --merge").fails(2, &["APPROVED is stale"]);
    repo.ok("gates run 3");
    repo.ok("task handoff 3 --role reviewer --verdict APPROVED");
    repo.ok("task done 3");
    repo.ok("task finish 3 --merge");
    assert_eq!(repo.statuses(), ["merged", "in_progress", "merged"]);
}
