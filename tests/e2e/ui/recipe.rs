//! Runs the steps of the workflow in docs/ci.md on a checkout like the service's, with a stand-in for `gh`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{SHOP, path_with_nexus};
use crate::support::{Output, Repo, World, assert_has, run};

const RECIPE: &str = include_str!("../../../docs/ci.md");
/// Filters the comments in a file as `gh api --jq` does, and keeps what is sent.
const GH: &str = r#"--- gh
#!/bin/sh
cd "$RUNNER_TEMP"
if [ "$2" = --paginate ]; then jq -r "$5" comments.json; else { echo "$@"; cat; } >posted; fi"#;

fn step(checkout: &Repo, name: &str) -> Output {
    let world = checkout.world;
    let script = RECIPE.split_once(&format!("- name: {name}\n")).unwrap().1.split_once("run: |\n").unwrap().1;
    let script: Vec<_> = script.lines().take_while(|line| line.starts_with("          ")).collect();
    let mut bash = world.command("bash");
    bash.current_dir(&checkout.root).args(["-e", "-c", &script.join("\n")]);
    bash.env("PATH", format!("{}:{}", world.path("bin").display(), path_with_nexus()));
    bash.env("RUNNER_TEMP", world.path("")).env("GITHUB_STEP_SUMMARY", world.path("summary.md"));
    run(bash.envs([
        ("NEXUS_NO_DAEMON", "1"),
        ("BASE", "origin/main"),
        ("PULL_REQUEST", "7"),
        ("GITHUB_REPOSITORY", "o/r"),
    ]))
}

#[test]
fn the_recipe_posts_the_report_and_fails_on_broken_imports_only() {
    let world = World::new();
    let bin = world.folder("bin", GH);
    fs::set_permissions(bin.path("gh"), fs::Permissions::from_mode(0o755)).unwrap();
    let origin =
        world.repo(&format!("{SHOP}\n--- src/<img src=x> @team.ts\nimport {{ total }} from './cart'\ntotal([])"));
    origin.git(&["checkout", "-qb", "topic"]);
    origin.replace("src/cart.ts", "prices.length", "prices.length + 1");
    origin.commit("Count one more");
    origin.git(&["checkout", "-q", "main"]);
    origin.write("src/later.ts", "export {}");
    origin.commit("Move on");

    let checkout = world.folder("checkout", "");
    checkout.git(&["clone", "-q", origin.root.to_str().unwrap(), "."]);
    checkout.git(&["checkout", "-q", "--detach"]);
    checkout.git(&["merge", "-q", "--no-edit", "origin/topic"]);
    step(&checkout, "Write the report").exits(0);
    step(&checkout, "Fail on broken imports").exits(0);
    let summary = fs::read_to_string(world.path("summary.md")).unwrap();
    let comment = |id, login, body| json!({ "id": id, "user": { "login": login }, "body": body });
    let bot = "github-actions[bot]";
    let comments =
        [comment(1, bot, "<!-- nexus -->\nEarlier"), comment(2, bot, "Coverage"), comment(3, "a", "<!-- nexus -->")];
    for (present, place) in
        [(&comments[1..], "repos/o/r/issues/7/comments"), (&comments, "-X PATCH repos/o/r/issues/comments/1")]
    {
        fs::write(world.path("comments.json"), json!(present).to_string()).unwrap();
        step(&checkout, "Post the report").exits(0);
        let posted = fs::read_to_string(world.path("posted")).unwrap();
        assert_eq!(posted, format!("api --silent {place} -F body=@-\n<!-- nexus -->\n{summary}"));
    }
    assert_has(&summary, "Changed files (1)");
    assert_has(&summary, "`src/<img src=x> @team.ts:2`");

    checkout.replace("src/cart.ts", "function total", "function sum");
    checkout.commit("Rename");
    step(&checkout, "Write the report").exits(0);
    assert_has(&step(&checkout, "Fail on broken imports").exits(1), "src/checkout.ts:1");
    assert_eq!(checkout.git(&["status", "--porcelain", "--ignored"]), "");
}
