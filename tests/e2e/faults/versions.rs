//! Two releases in use at once.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::json;

use super::{PROJECT, assert_nothing_is_lost, furnished};
use crate::support::{NEXUS, NEXUSD, Output, World, assert_has, column, run, tool_call};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// As long as the real one, and older.
fn old_version() -> String {
    VERSION.replace(|character: char| character.is_ascii_digit(), "0")
}

/// Installs a program in a folder of the world, with some of its text replaced by other text of equal length.
fn install(world: &World, program: &str, folder: &str, edits: &[(&str, &str)]) -> PathBuf {
    let mut bytes = fs::read(program).unwrap();
    for (old, new) in edits {
        let places: Vec<_> = memchr::memmem::find_iter(&bytes, old).collect();
        assert!(!places.is_empty(), "{program} has no {old}");
        places.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
    }
    fs::write(world.path("program"), bytes).unwrap();
    fs::create_dir_all(world.path(folder)).unwrap();
    // A file that this process had open may still be open in another test's child, and then cannot be run.
    let installed = world.path(folder).join(Path::new(program).file_name().unwrap());
    run(world.command("install").arg("program").arg(&installed)).exits(0);
    installed
}

/// The old daemon misses a kind of Python import, so its cache is wrong for the new one.
fn old_release(world: &World) -> impl Fn(&[&str]) -> Output + Sync {
    let old = old_version();
    let rule = "(import_statement name: (dotted_name) @static)";
    install(world, NEXUSD, "old", &[(VERSION, &old), (rule, &" ".repeat(rule.len()))]);
    let nexus = install(world, NEXUS, "old", &[(VERSION, &old)]);
    move |arguments| run(world.command(&nexus).args(["-C", "repo"]).args(arguments))
}

fn starts(world: &World) -> usize {
    world.nexus(&["daemon", "logs"]).exits(0).matches("is listening").count()
}

#[test]
fn the_newer_release_replaces_the_daemon_once_and_both_are_answered() {
    let world = World::new();
    let (repo, old) = (furnished(&world), old_release(&world));
    repo.write_all("--- a.py\n--- b.py\nimport a");
    old(&["daemon", "stop"]).exits(0);
    assert_eq!(old(&["blast", "a.py", "--json"]).json(0)["impacts"], json!([]));
    assert_eq!(world.daemon_info()["version"], old_version());

    let before = starts(&world);
    let use_in_turn = |nexus: &(dyn Fn(&[&str]) -> Output + Sync), name: String| {
        let mut confirmed = Vec::new();
        for round in 0..4 {
            assert_eq!(column(&nexus(&["blast", "lib.ts", "--json"]).json(0)["impacts"], "file"), ["user.ts"]);
            let title = format!("Lesson {round} of {name}");
            match nexus(&["lessons", "add", &title, "--files", "user.ts"]) {
                Output { code: 0, .. } => confirmed.push(title),
                cut_off => cut_off.fails(3, &["did not answer"]),
            }
        }
        confirmed
    };
    let new = |arguments: &[&str]| repo.nexus(arguments);
    let confirmed: Vec<_> = std::thread::scope(|scope| {
        let release = |at: usize| if at % 3 == 2 { &new as &(dyn Fn(&[&str]) -> Output + Sync) } else { &old };
        let clients = [0, 1, 2, 3, 4, 5].map(|at| (release(at), format!("client {at}")));
        let clients = clients.map(|(nexus, name)| scope.spawn(|| use_in_turn(nexus, name)));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let lessons = column(&repo.json(&["lessons", "list"])["lessons"], "title");
    assert!(confirmed.len() >= 20, "each old client can be cut off once: {confirmed:?}");
    confirmed.iter().for_each(|title| assert_eq!(lessons.iter().filter(|it| *it == title).count(), 1, "{title}"));
    assert_eq!((starts(&world) - before, &world.daemon_info()["version"]), (1, &VERSION.into()));
    assert_eq!(repo.users("a.py"), ["b.py"]);
    assert_nothing_is_lost(&repo);

    old(&["daemon", "stop"]).exits(0);
    old(&["daemon", "start"]).exits(0);
    assert_eq!(world.nexus(&["daemon", "stop", "--json"]).json(0)["stopped"], true);
    old(&["daemon", "status"]).exits(1);
}

#[test]
fn a_new_client_beside_an_old_nexusd_starts_no_loop() {
    let world = World::new();
    world.repo(PROJECT);
    install(&world, NEXUSD, "mixed", &[(VERSION, &old_version())]);
    let nexus = install(&world, NEXUS, "mixed", &[]);
    for _ in 0..4 {
        assert_has(&run(world.command(&nexus).args(["-C", "repo", "blast", "lib.ts"])).exits(0), "user.ts");
    }
    assert_eq!(starts(&world), 1);
    run(world.command(&nexus).args(["daemon", "start"])).fails(3, &["install both again"]);
}

#[test]
fn a_server_whose_program_was_upgraded_still_finds_nexusd() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let [nexus, _] = [NEXUS, NEXUSD].map(|program| install(&world, program, "bin", &[]));
    let mut server = world.command(&nexus);
    server.arg("mcp").env("PATH", "").current_dir(&repo.root).stdin(Stdio::piped()).stdout(Stdio::piped());
    let server = server.spawn().unwrap();
    install(&world, NEXUS, "bin", &[]);
    writeln!(server.stdin.as_ref().unwrap(), "{}", tool_call("blast", json!({ "targets": ["lib.ts"] }))).unwrap();
    assert_has(&String::from_utf8(server.wait_with_output().unwrap().stdout).unwrap(), "user.ts");
}
