//! A daemon that is busy, idle or short of descriptors.

use std::time::Duration;

use super::{PROJECT, USER, ask, assert_users};
use crate::support::{NEXUS, Repo, World, assert_has, eventually, run};

/// Files that are slow to parse, and all different.
fn fill_slowly(repo: &Repo, files: usize) {
    let body: String =
        (0..150).map(|at| format!("def f{at}(a, b):\n    return [f{}(a) + b for _ in a]\n", at / 2)).collect();
    (0..files).for_each(|at| repo.write(&format!("slow/m{at}.py"), format!("{body}NUMBER = {at}\n")));
}

/// Of the first repository.
fn files_left(repo: &Repo) -> u64 {
    let progress = ask(repo, "/repos", "")["repos"][0]["progress"].take();
    progress["total"].as_u64().unwrap_or(0) - progress["done"].as_u64().unwrap_or(0)
}

fn being_indexed(world: &World) -> Repo<'_> {
    let large = world.folder("large", "--- package.json\n{}");
    fill_slowly(&large, 1000 * std::thread::available_parallelism().unwrap().get().min(16));
    world.nexus(&["daemon", "start"]).exits(0);
    large.nexus(&["refresh", "--no-wait"]).exits(0);
    eventually("it is being read", || files_left(&large) > 0);
    large
}

#[test]
fn while_one_repository_is_indexed_another_is_indexed_and_answers() {
    let world = World::new();
    let small = world.folder("small", PROJECT);
    // Enough to be shared out among workers, which the large one keeps busy.
    (0..200).for_each(|at| small.write(&format!("more/{at}.ts"), format!("import './{}'", at / 2)));
    let large = being_indexed(&world);
    assert_users(&small, &["user.ts"]);
    small.write("second.ts", USER);
    assert_users(&small, &["second.ts", "user.ts"]);
    assert!(files_left(&large) > 100, "the small one waited for the large one");
}

#[test]
fn a_second_worktree_reuses_the_parses_of_the_first() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    fill_slowly(&repo, 100);
    repo.commit("Fill");
    let second = repo.worktree("second");
    world.nexus(&["daemon", "start"]).exits(0);
    let [first, second] = [&repo, &second].map(|repo| {
        let before = world.daemon_ticks();
        assert_users(repo, &["user.ts"]);
        world.daemon_ticks() - before
    });
    assert!(second * 2 < first, "{second} ticks after {first}");
}

#[test]
fn an_idle_daemon_uses_no_processor_and_is_not_told_of_reads() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["status"]).exits(0);
    let reads = libc::IN_ACCESS | libc::IN_OPEN | libc::IN_CLOSE_NOWRITE;
    assert_eq!(world.watches().iter().map(|mask| mask & reads).collect::<Vec<_>>(), [0, 0]);
    eventually("two seconds pass with no work", || {
        let before = world.daemon_ticks();
        std::thread::sleep(Duration::from_secs(2));
        world.daemon_ticks() == before
    });
}

#[test]
fn a_low_limit_on_descriptors_in_the_caller_does_not_bind_the_daemon() {
    let world = World::new();
    run(world.command("sh").args(["-c", "ulimit -Sn 40 && \"$0\" daemon start", NEXUS])).exits(0);
    for at in 0..16 {
        let repo = world.folder(&format!("repo{at}"), PROJECT);
        assert_users(&repo, &["user.ts"]);
        assert!(ask(&repo, "/status", "")["index"]["polling"].is_null());
    }
}

#[test]
fn a_hook_does_not_wait_for_an_index() {
    let world = World::new();
    let repo = being_indexed(&world);
    let payload = serde_json::json!({ "session_id": "s", "cwd": repo.root });
    std::fs::write(world.path("payload"), payload.to_string()).unwrap();
    let input = std::fs::File::open(world.path("payload")).unwrap();
    let said = run(world.command(NEXUS).args(["hook", "claude", "session-start"]).stdin(input)).exits(0);
    assert_has(&said, "Pick a lane");
    assert!(files_left(&repo) > 0, "the hook waited for the index");
}
