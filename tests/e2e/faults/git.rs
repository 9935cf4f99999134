//! What git does to a repository while the daemon has it open.

use std::fs;

use super::{PROJECT, USER, ask, assert_users};
use crate::support::{World, column, eventually};

#[test]
fn packs_that_git_has_replaced_are_let_go() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let first = repo.git(&["rev-parse", "HEAD"]);
    world.nexus(&["daemon", "start"]).exits(0);
    for round in 0..6 {
        repo.write("lib.ts", format!("export const lib = {round}0"));
        repo.commit("Change");
        repo.git(&["repack", "-q", "-a", "-d", "--write-midx"]);
        for base in ["HEAD~1", &first] {
            assert_eq!(column(&ask(&repo, "/blast", &format!("base={base}"))["impacts"], "file"), ["user.ts"]);
        }
    }
    eventually("no deleted pack is held", || {
        let held = fs::read_dir(world.daemon_proc("fd")).unwrap().filter_map(|it| it.unwrap().path().read_link().ok());
        !held.into_iter().any(|path| path.to_string_lossy().ends_with(".pack (deleted)"))
    });
}

/// libgit2 knows a pack from its index, and opens it only when an object in it is wanted.
#[test]
fn an_object_is_found_after_its_unopened_pack_was_replaced() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    for round in 0..4 {
        repo.write("lib.ts", format!("export const lib = {round}0"));
        repo.commit("Change");
        repo.git(&["repack", "-q", "-d", "--write-midx"]);
    }
    repo.commit("Loose");
    repo.nexus(&["graph", "hubs"]).exits(0);
    ask(&repo, "/blast", "range=HEAD~1..HEAD~1");
    repo.git(&["repack", "-q", "-a", "-d"]);
    assert_eq!(column(&ask(&repo, "/blast", "base=HEAD~4")["impacts"], "file"), ["user.ts"]);
}

#[test]
fn a_change_of_gits_own_ignore_file_is_followed() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.write("local.ts", USER);
    assert_eq!(repo.users("lib.ts"), ["local.ts", "user.ts"]);
    fs::write(world.path("ignored"), "local.ts").unwrap();
    for scope in ["--local", "--global"] {
        repo.git(&["config", scope, "core.excludesFile", world.path("ignored").to_str().unwrap()]);
        assert_users(&repo, &["user.ts"]);
        repo.git(&["config", scope, "--unset", "core.excludesFile"]);
        assert_users(&repo, &["local.ts", "user.ts"]);
    }
}

#[test]
fn a_damaged_index_is_named_until_it_is_mended() {
    let (world, mut rng) = (World::new(), fastrand::Rng::with_seed(5));
    let repo = world.repo(PROJECT);
    repo.git(&["update-index", "--split-index"]);
    repo.write("second.ts", USER);
    world.nexus(&["daemon", "start"]).exits(0);
    let sound = fs::read(repo.path(".git/index")).unwrap();
    let replace_index = |bytes: &[u8]| {
        repo.write(".git/index.lock", bytes);
        repo.rename(".git/index.lock", ".git/index");
    };
    for at in (0..sound.len() - 4).step_by(4) {
        let mut damaged = sound.clone();
        damaged[at..at + 4].fill(rng.choice([0x7f, 0xff]).unwrap());
        replace_index(&damaged);
        ask(&repo, "/status", "");
    }
    replace_index(&sound[..20]);
    repo.nexus(&["blast"]).fails(3, &["its index is damaged"]);
    assert_users(&repo, &["second.ts", "user.ts"]);
    replace_index(&sound);
    assert_eq!(ask(&repo, "/blast", "")["files"], serde_json::json!(["second.ts"]));
}
