//! Each finding comes with a fix, and the fix clears it.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{SHOP, home, nexus};
use crate::support::{NEXUS, World, assert_has};

/// Each problem and its fix, on a line.
fn problems(world: &World) -> String {
    let output = nexus(world, "-C repo doctor --json");
    let has_failed = output.code != 0;
    let report = output.json(has_failed.into());
    let found = report["findings"].as_array().unwrap().iter().filter(|it| it["level"] == "problem");
    let lines: String =
        found.map(|it| format!("{}: {} {}\n", it["subject"], it["message"], it["fix"].as_str().unwrap())).collect();
    assert_eq!(has_failed, !lines.is_empty());
    lines
}

#[test]
fn it_follows_a_host_from_unwired_to_wired_to_damaged() {
    let world = World::new();
    let (home, _repo) = (home(&world), world.repo(SHOP));
    assert_eq!(problems(&world), "");
    home.write(".claude/settings.json", "{}");
    assert_has(&problems(&world), "Nexus is not installed in it\" run `nexus install --only claude`");
    nexus(&world, "install").exits(0);
    assert_has(&problems(&world), "to the PATH");
    symlink(NEXUS, world.folder("bin", "").path("nexus")).unwrap();
    assert_eq!(problems(&world), "", "another way to the same program is no fault");
    assert_has(&nexus(&world, "-C repo doctor").exits(0), "runs no hook in this folder until you trust it");

    home.write(".claude/settings.json", r#"{ "disableAllHooks": true }"#);
    let found = problems(&world);
    assert_has(&found, "missing or out of date: 1 file, such as ~/.claude/settings.json");
    assert_has(&found, "remove disableAllHooks");
    home.write(".claude/settings.json", "{");
    assert_has(&problems(&world), "cannot parse");
}

#[test]
fn it_names_a_predecessor_that_still_routes_and_hooks_that_await_approval() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.write("opencode.json", r#"{ "plugin": ["nexus@git+https://example.com/opencode-nexus.git", "other"] }"#);
    home(&world).write(".agents/skills/nexus-using-nexus/SKILL.md", "");
    nexus(&world, "install --only opencode,codex").exits(0);
    let found = problems(&world);
    assert_has(&found, "still injects its own router\" remove it from `plugin` in");
    assert_has(
        &found,
        "~/.agents/skills/nexus-using-nexus is left over from an older system, and competes with Nexus's skills",
    );
    assert_has(&found, "it skips 6 hooks until you approve them\" start codex, open /hooks");
}

#[test]
fn it_reads_gemini_s_trusted_folders_as_gemini_does() {
    let world = World::new();
    let repo = world.repo(SHOP);
    nexus(&world, "install --only gemini").exits(0);
    let [all, own, sibling] = [world.path(""), repo.root, world.path("other")].map(|it| it.display().to_string());
    for (rules, is_trusted) in [
        (json!({ &all: "TRUST_FOLDER" }), true),
        (json!({ &all: "TRUST_FOLDER", &own: "DO_NOT_TRUST" }), false),
        (json!({ &sibling: "TRUST_PARENT" }), true),
        (json!({ &sibling: "TRUST_FOLDER" }), false),
    ] {
        home(&world).write(".gemini/trustedFolders.json", rules.to_string());
        assert_eq!(!nexus(&world, "-C repo doctor").stdout.contains("until you trust it"), is_trusted, "{rules}");
    }
}
