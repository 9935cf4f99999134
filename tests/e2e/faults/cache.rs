//! Damage to the cache and the rest of the state folder, and kills. `measure/run kills` aims many more.

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::Signal;

use super::{ask, assert_nothing_is_lost, furnished};
use crate::support::{Repo, World, files_below};

/// Enough files that damage anywhere in the cache is likely to hit the facts of one.
fn fill(repo: &Repo, round: usize) {
    for at in 0..200 {
        let text = format!("import {{ v }} from './{}'\nexport const v{at} = v + {round}\nexport const v = 1", at / 2);
        repo.write(&format!("filler/{at}.ts"), text);
    }
}

#[test]
fn a_damaged_cache_is_rebuilt_unasked() {
    let (world, mut rng) = (World::new(), Rng::with_seed(3));
    let repo = furnished(&world);
    fill(&repo, 0);
    let edges = repo.json(&["graph", "export", "--no-daemon"])["edges"].take();
    let damages: [fn(&mut Vec<u8>, &mut Rng); 6] = [
        |bytes, _| bytes.clear(),
        |bytes, rng| bytes.truncate(rng.usize(..bytes.len())),
        |bytes, rng| rng.fill(bytes),
        |bytes, rng| bytes.iter_mut().skip(rng.usize(..4096)).take(512).for_each(|byte| *byte = 0xff),
        |bytes, rng| bytes.iter_mut().filter(|_| rng.u16(..2000) == 0).for_each(|byte| *byte ^= 1),
        // This leaves lengths and framing whole, and would make wrong edges if it went unnoticed.
        |bytes, _| (2..bytes.len()).for_each(|at| bytes[at] ^= u8::from(bytes[at - 2..at] == *b"./")),
    ];
    for (damage, only_the_largest) in damages.iter().flat_map(|damage| [(damage, true), (damage, false)]) {
        world.nexus(&["daemon", "stop"]).exits(0);
        let mut files = files_below(&world.state().join("cache"));
        files.retain(|(_, bytes)| !bytes.is_empty());
        files.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.len()));
        assert!(!files.is_empty());
        for (path, mut bytes) in files.into_iter().take(if only_the_largest { 1 } else { usize::MAX }) {
            damage(&mut bytes, &mut rng);
            fs::write(path, bytes).unwrap();
        }
        world.nexus(&["daemon", "start"]).exits(0);
        assert_eq!(ask(&repo, "/graph", "")["edges"], edges);
        assert_nothing_is_lost(&repo);
    }
}

#[test]
fn a_cache_that_is_damaged_or_deleted_under_a_daemon_changes_no_answer() {
    let world = World::new();
    let repo = furnished(&world);
    let cache = world.state().join("cache");
    let damages: [&dyn Fn(); 3] = [
        &|| files_below(&cache).into_iter().for_each(|(path, bytes)| _ = fs::write(path, vec![0x5a; bytes.len()])),
        &|| files_below(&cache).into_iter().for_each(|(path, _)| _ = fs::write(path, "")),
        &|| _ = fs::remove_dir_all(&cache),
    ];
    for (round, damage) in damages.into_iter().enumerate() {
        fill(&repo, round);
        let edges = repo.json(&["graph", "export"])["edges"].take();
        world.nexus(&["daemon", "stop"]).exits(0);
        world.nexus(&["-C", "private", "status"]).exits(2);
        damage();
        assert_eq!(ask(&repo, "/graph", "")["edges"], edges);
        assert_nothing_is_lost(&repo);
    }
}

#[test]
fn after_a_kill_at_any_moment_the_next_answer_is_right() {
    let (world, mut rng) = (World::new(), Rng::with_seed(7));
    let repo = furnished(&world);
    for round in 0..6 {
        fill(&repo, round);
        world.nexus(&["daemon", "start"]).exits(0);
        std::thread::scope(|scope| {
            scope.spawn(|| assert_eq!(repo.users("lib.ts"), ["user.ts"]));
            std::thread::sleep(Duration::from_millis(rng.u64(..100)));
            world.signal_daemon(Signal::KILL);
        });
        assert_eq!(repo.users("lib.ts"), ["user.ts"]);
    }
    assert_nothing_is_lost(&repo);
}

#[test]
fn what_a_killed_write_left_goes_with_the_next_write_and_nothing_else_does() {
    let world = World::new();
    let repo = world.repo("--- .opencode/knowledge/lessons/.nexus-config\nMine.");
    repo.write(".opencode/knowledge/lessons/.nexus-a1B2c3.partial", "# Half");
    let added = repo.json(&["lessons", "add", "Tidy up"]);
    let status = repo.git(&["status", "--porcelain", "--ignored", "-uall"]);
    assert_eq!(status, format!("?? {}", added["file"].as_str().unwrap()));
}

#[test]
fn a_write_whose_answer_is_lost_is_not_sent_again() {
    let world = World::new();
    let repo = furnished(&world);
    let id = repo.json(&["lessons", "list"])["lessons"][0]["id"].take();
    world.signal_daemon(Signal::STOP);
    let removal = repo.nexus(&["lessons", "remove", id.as_str().unwrap()]);
    world.signal_daemon(Signal::KILL);
    removal.fails(3, &["did not answer", "may have succeeded"]);
    assert_nothing_is_lost(&repo);
}
