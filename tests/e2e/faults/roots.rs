//! Roots that are deleted, moved or replaced under the daemon.

use std::fs;

use super::{PROJECT, USER, ask, assert_nothing_is_lost, assert_users, furnished};
use crate::support::{Repo, World, column};

#[test]
fn a_moved_root_keeps_its_records_and_its_old_path_is_an_error() {
    let world = World::new();
    let repo = furnished(&world);
    let moved = Repo { world: &world, root: world.path("moved") };
    fs::rename(&repo.root, &moved.root).unwrap();
    moved.write("second.ts", USER);
    assert_users(&moved, &["second.ts", "user.ts"]);
    assert_nothing_is_lost(&moved);
    for command in [&["status"][..], &["lessons", "add", "Too late"]] {
        world.nexus(&[&["-C", "repo"], command].concat()).fails(2, &["cannot open", "repo"]);
    }
    assert!(!repo.root.exists());

    moved.remove("user.ts");
    fs::rename(&moved.root, &repo.root).unwrap();
    assert_users(&repo, &["second.ts"]);
    repo.write("third.ts", USER);
    assert_users(&repo, &["second.ts", "third.ts"]);
    assert_nothing_is_lost(&repo);
}

#[test]
fn a_root_that_is_switched_off_stays_off_when_it_is_moved() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["repos", "off"]).exits(0);
    let move_to = |from: &Repo, name: &str| {
        fs::rename(&from.root, world.path(name)).unwrap();
        Repo { world: &world, root: world.path(name) }
    };
    let moved = move_to(&repo, "moved");
    for mode in [&[][..], &["--no-daemon"]] {
        moved.nexus(&[&["status"], mode].concat()).fails(2, &["switched off"]);
    }
    moved.nexus(&["repos", "add"]).exits(0);
    assert_users(&move_to(&moved, "moved again"), &["user.ts"]);
}

/// No event tells of a move above the root.
#[test]
fn checkouts_that_trade_places_are_never_mixed() {
    let world = World::new();
    let (here, away) = (world.folder("here/repo", PROJECT), world.folder("away/repo", "--- lib.ts\n--- user.ts"));
    let trade = || {
        for (from, to) in [("here", "aside"), ("away", "here"), ("aside", "away")] {
            fs::rename(world.path(from), world.path(to)).unwrap();
        }
    };
    assert_eq!(here.users("lib.ts"), ["user.ts"]);
    trade();
    away.write("user.ts", format!("{USER} // edited while away"));
    // Time for the daemon to act on that event unasked. If it does not, this proves less and still passes.
    std::thread::sleep(std::time::Duration::from_millis(300));
    trade();
    assert_users(&here, &["user.ts"]);
    trade();
    assert_users(&here, &[]);
}

/// The file system may give the new folders the inodes of the old ones.
#[test]
fn a_root_that_is_deleted_and_made_again_is_another_repository() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    for (round, format) in ["sha1", "sha256", "sha1", "sha256"].into_iter().enumerate() {
        let (repo, user) = (world.folder("repo", "--- lib.ts\nexport const lib = 1"), format!("user{round}.ts"));
        repo.git(&["init", "-q", "--object-format", format]);
        repo.commit("Start");
        repo.write(&user, USER);
        assert_users(&repo, &[&user]);
        assert_eq!(ask(&repo, "/blast", "")["files"], serde_json::json!([user]));
        assert_eq!(ask(&repo, "/status", "")["commit"], repo.git(&["rev-parse", "HEAD"]));
        // The daemon sees no moment at which the root is missing.
        world.signal_daemon(rustix::process::Signal::STOP);
        fs::remove_dir_all(&repo.root).unwrap();
        fs::create_dir(&repo.root).and_then(|()| fs::create_dir(repo.path(".git"))).unwrap();
        world.signal_daemon(rustix::process::Signal::CONT);
    }
}

#[test]
fn a_deleted_root_is_named_and_the_others_go_on() {
    let world = World::new();
    let repo = furnished(&world);
    let doomed = repo.worktree("doomed");
    assert_users(&doomed, &["user.ts"]);
    std::thread::scope(|scope| {
        scope.spawn(|| fs::remove_dir_all(&doomed.root).unwrap());
        let output = world.nexus(&["-C", "doomed", "graph", "hubs"]);
        assert!(output.code == 0 || output.stderr.contains("cannot open"), "{}", output.stderr);
    });
    world.nexus(&["-C", "doomed", "status"]).fails(2, &["cannot open", "doomed"]);
    assert_eq!(column(&repo.json(&["repos"])["repos"], "state"), ["missing", "off", "loaded"]);
    repo.nexus(&["overlap"]).exits(0);
    assert_nothing_is_lost(&repo);
}

#[test]
fn a_worktree_whose_repository_is_deleted_still_answers_about_its_files() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let orphan = repo.worktree("orphan");
    orphan.nexus(&["blast"]).exits(0);
    fs::remove_dir_all(&repo.root).unwrap();
    orphan.write("second.ts", USER);
    assert_users(&orphan, &["second.ts", "user.ts"]);
    orphan.nexus(&["blast"]).fails(3, &["cannot read git"]);
}
