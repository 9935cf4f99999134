//! Disks that are full or cannot be written.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::namespace::confined;
use super::{USER, assert_nothing_is_lost, assert_users, furnished};
use crate::support::{World, assert_has, files_below};

const NO_SPACE: &str = "No space left";

/// Takes all the room that is left on the disk of `dir`, and returns the file that has it.
fn fill_up(dir: &Path) -> PathBuf {
    let ballast = tempfile::Builder::new().prefix("ballast").tempfile_in(dir).unwrap().into_temp_path().keep().unwrap();
    assert_eq!(fs::write(&ballast, vec![0; 9 << 20]).unwrap_err().kind(), ErrorKind::StorageFull);
    ballast
}

#[test]
fn with_a_full_state_folder_questions_are_answered_and_settings_are_refused() {
    confined(|namespace| {
        let world = World::new();
        namespace.mount_small_disk(&world.state());
        // On a disk of its own, where it cannot make room by starting afresh.
        namespace.mount_small_disk(&world.state().join("cache"));
        let repo = furnished(&world);
        let mut ballast = vec![fill_up(&world.state()), fill_up(&world.state().join("cache"))];
        (0..300).for_each(|at| repo.write(&format!("filler/{at}.ts"), format!("export const v{at} = 1")));
        repo.write("second.ts", USER);
        assert_users(&repo, &["second.ts", "user.ts"]);
        assert_users(&world.folder("new", "--- lib.ts"), &[]);
        repo.nexus(&["repos", "off"]).fails(3, &["list of repositories", NO_SPACE]);
        assert_nothing_is_lost(&repo);

        // Stopping frees a little.
        world.nexus(&["daemon", "stop"]).exits(0);
        ballast.push(fill_up(&world.state()));
        world.nexus(&["daemon", "start"]).fails(3, &[NO_SPACE]);
        assert_eq!(repo.users("lib.ts"), ["second.ts", "user.ts"]);
        assert_nothing_is_lost(&repo);

        ballast.into_iter().for_each(|file| fs::remove_file(file).unwrap());
        assert_nothing_is_lost(&repo);
        assert_users(&repo, &["second.ts", "user.ts"]);
    });
}

#[test]
fn a_full_cache_disk_changes_no_answer() {
    confined(|namespace| {
        let world = World::new();
        let cache = world.state().join("cache");
        namespace.mount_small_disk(&cache);
        let repo = furnished(&world);
        for round in 0..3 {
            fill_up(&cache);
            (0..300).for_each(|at| repo.write(&format!("filler/{at}.ts"), format!("export const v{at} = {round}")));
            assert_users(&repo, &["user.ts"]);
            world.nexus(&["daemon", "stop"]).exits(0);
            assert_nothing_is_lost(&repo);
        }
    });
}

#[test]
fn in_a_full_or_read_only_repository_every_write_fails_clearly_and_changes_nothing() {
    confined(|namespace| {
        let world = World::new();
        namespace.mount_small_disk(&world.path("repo"));
        let repo = furnished(&world);
        repo.write(".git/info/exclude", "ballast*");
        repo.nexus(&["note", "Stay calm"]).exits(0);
        // Deleting a lesson's own file takes no room, but rewriting LESSONS.md does.
        repo.write(".opencode/knowledge/LESSONS.md", "- Otters swim\n- Pandas sleep\n");
        let lesson = repo.json(&["lessons", "search", "otter"])["lessons"][0]["id"].take();
        let writes_fail = |cause: &str| {
            let before = files_below(&repo.path(".opencode"));
            for write in [
                &["lessons", "add", "Another"][..],
                &["lessons", "remove", lesson.as_str().unwrap()],
                &["note", "Another"],
                &["plan", "set", "--mode", "checkpoint"],
                &["plan", "handover", "--summary", "Over to you"],
                &["plan", "new", "other", "--phased"],
                &["reconcile"],
                &["graph", "build"],
                &["checkpoint", "add", "one two three", "four five six", "--session", "s"],
            ] {
                repo.nexus(write).fails(3, &[cause, "hint:"]);
                assert_eq!(files_below(&repo.path(".opencode")), before, "{write:?}");
            }
            assert_users(&repo, &["user.ts"]);
            assert_nothing_is_lost(&repo);
        };
        let ballast = fill_up(&repo.root);
        writes_fail(NO_SPACE);
        fs::remove_file(ballast).unwrap();
        namespace.make_read_only(&repo.root);
        writes_fail("Read-only");
        namespace.unmount(&repo.root);
        repo.nexus(&["lessons", "add", "Another"]).exits(0);
        repo.nexus(&["plan", "new", "other", "--phased"]).exits(0);
    });
}

#[test]
fn a_read_only_cache_or_state_folder_changes_no_answer() {
    confined(|namespace| {
        let world = World::new();
        let repo = furnished(&world);
        world.nexus(&["daemon", "stop"]).exits(0);
        namespace.make_read_only(&world.state().join("cache"));
        repo.write("second.ts", USER);
        assert_nothing_is_lost(&repo);
        assert_users(&repo, &["second.ts", "user.ts"]);

        world.nexus(&["daemon", "stop"]).exits(0);
        namespace.make_read_only(&world.state());
        repo.remove("user.ts");
        assert_eq!(repo.users("lib.ts"), ["second.ts"]);
        repo.nexus(&["repos", "off"]).fails(3, &["Read-only", "NEXUS_HOME"]);
        assert_nothing_is_lost(&repo);
        assert_has(&world.nexus(&["daemon", "status"]).exits(1), "not running");
    });
}
