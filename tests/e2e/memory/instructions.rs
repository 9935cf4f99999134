//! The cascade of AGENTS.md and CLAUDE.md, and the prompt rewrite.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use serde_json::{Value, json};

use crate::support::{Repo, World, assert_has};

fn team(world: &World) -> Repo<'_> {
    let fixture = "--- CLAUDE.md\nsrv\n--- team/AGENTS.md\nteam\n--- team/CLAUDE.md\nhidden\n\
        --- team/shop/AGENTS.md\nshop\n--- team/shop/api/AGENTS.md\napi";
    let srv = world.folder("srv", fixture);
    srv.git(&["init", "-q", "team/shop"]);
    srv
}

/// The files that count and those that are skipped, inside the fixture, each with its source or reason.
fn cascade(srv: &Repo, dir: &str) -> [Vec<String>; 2] {
    let answer = srv.json(&["instructions", dir]);
    [("files", "source"), ("skipped", "reason")].map(|(list, remark)| {
        let line = |file: &Value| {
            let path = file["path"].as_str()?.strip_prefix(srv.root.to_str()?)?;
            Some(format!("{} {}", &path[1..], file[remark].as_str()?))
        };
        answer[list].as_array().unwrap().iter().filter_map(line).collect()
    })
}

#[test]
fn the_cascade_runs_from_the_outside_in_and_loads_no_repository() {
    let world = World::new();
    let srv = team(&world);
    let [files, skipped] = cascade(&srv, "team/shop/api");
    assert_eq!(
        files,
        [
            "CLAUDE.md parent",
            "team/AGENTS.md parent",
            "team/shop/AGENTS.md repository",
            "team/shop/api/AGENTS.md repository"
        ]
    );
    assert_eq!(skipped, ["team/CLAUDE.md is hidden by the AGENTS.md beside it"]);
    assert!(srv.nexus(&["instructions", "team/shop", "--text"]).exits(0).ends_with("AGENTS.md\n\nshop\n"));
    world.nexus(&["instructions", "home"]).exits(0);
    srv.nexus(&["instructions", "tema"]).fails(2, &["cannot open"]);
    assert!(!world.nexus(&["repos", "list"]).exits(0).contains("srv"));
}

#[test]
#[ignore = "only root can give a file to another user"]
fn as_root_a_file_of_another_user_is_skipped_and_named() {
    let world = World::new();
    let srv = team(&world);
    chown(srv.path("team/shop/api/AGENTS.md"), Some(4242), None).expect("this test needs root");
    let [files, skipped] = cascade(&srv, "team/shop/api");
    assert_eq!(files.len(), 3, "{files:?}");
    assert_has(skipped.last().unwrap(), "team/shop/api/AGENTS.md belongs to another user");
}

#[test]
fn a_file_that_cannot_be_trusted_is_skipped_and_named() {
    let world = World::new();
    let srv = team(&world);
    let (dir, path) = ("team/shop/api", srv.path("team/shop/api/AGENTS.md"));
    let is_skipped = |reason: &str| {
        let [files, skipped] = cascade(&srv, dir);
        assert_eq!(files.len(), 3, "{files:?}");
        assert_has(skipped.last().unwrap(), &format!("{dir}/AGENTS.md {reason}"));
        fs::remove_file(&path).or_else(|_| fs::remove_dir(&path)).unwrap();
    };
    fs::set_permissions(&path, Permissions::from_mode(0o666)).unwrap();
    is_skipped("can be written by anyone");
    for (text, reason) in [(" \n".into(), "is empty"), ("x".repeat(300_000), "is larger than 256 KiB")] {
        fs::write(&path, text).unwrap();
        is_skipped(reason);
    }
    srv.write("private.txt", "private");
    for (target, reason) in [
        ("../../../private.txt", "is a link out"),
        ("../.git/config", "is a link out"),
        ("AGENTS.md", "is a link that leads nowhere"),
    ] {
        symlink(target, &path).unwrap();
        is_skipped(reason);
    }
    fs::create_dir(&path).unwrap();
    is_skipped("is not a regular file");
    symlink("../AGENTS.md", &path).unwrap();
    let [files, skipped] = cascade(&srv, dir);
    assert_eq!(files[2..], ["team/shop/api/AGENTS.md repository"]);
    assert_has(&skipped[1], "team/shop/AGENTS.md is the same file as");
}

#[test]
fn the_prompt_gains_the_files_from_above_with_the_innermost_last() {
    let world = World::new();
    let srv = team(&world);
    world.nexus(&["daemon", "start"]).exits(0);
    let block = |path: &str| format!("Instructions from: {}\n{}", srv.path(path).display(), srv.read(path));
    let rewrite = |system: &str| {
        let (directory, worktree) = (srv.path("team/shop/api"), srv.path("team/shop"));
        let body = json!({"system": system, "directory": directory, "worktree": worktree, "has_session": true});
        let request = world.request("POST", "/instructions/rewrite").header("content-type", "application/json");
        serde_json::from_str::<Value>(&request.body(body.to_string()).send().unwrap().text().unwrap()).unwrap()
    };
    let [outer, team, shop, api] =
        ["CLAUDE.md", "team/AGENTS.md", "team/shop/AGENTS.md", "team/shop/api/AGENTS.md"].map(block);
    let once = rewrite(&format!("Base\n{api}\n{shop}\nBe brief"));
    let system = once["system"].as_str().unwrap();
    assert!(
        system.starts_with("Base\n") && system.ends_with(&format!("\n{outer}\n{team}\n{shop}\n{api}\nBe brief")),
        "{system}"
    );
    assert_eq!((&once["changed"], &rewrite(system)["changed"]), (&json!(true), &json!(false)));
}
