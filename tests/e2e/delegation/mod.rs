//! Work that is handed to OpenCode, in the foreground or as a job.
//!
//! What needs OpenCode itself is in tests/hosts.

use crate::support::{NEXUS, World, assert_has, run};

#[test]
fn without_opencode_nothing_starts_and_the_error_is_distinct() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    let output = run(world.command(NEXUS).args(["exec", "-d", "repo", "-p", "Work", "-m", "a/b"]).env("PATH", ""));
    assert_has(&output.stderr, "npm i -g opencode-ai");
    assert_eq!(output.json(3)["error_type"], "OpencodeNotInstalledError");
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_job_whose_runner_has_died_is_lost_and_cancelling_it_signals_nobody() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    let job = serde_json::json!({
        "id": "abc", "root": repo.root, "dir": repo.root, "title": "Work\u{1b}[2J", "scope": { "within": [], "forbidden": [] },
        "model": "a/b", "agent": "build", "state": "running", "revisions": 0, "started_at": "2027-01-01T00:00:00Z",
        "tokens_used": 0, "cost": 0,
    });
    world.folder("state/jobs/abc", &format!("--- job.json\n{job}"));
    assert_has(&repo.nexus(&["jobs"]).exits(0), "abc  lost      Work\\u{1b}[2J");
    assert_eq!(repo.json(&["jobs", "cancel", "abc"])["state"], "lost");
    repo.nexus(&["jobs", "show", "../jobs/abc"]).fails(2, &["there is no job"]);
}
