//! The checkpoint log, its metrics and its dashboard.

mod dashboard;

use serde_json::{Value, json};

use crate::support::{Repo, World, assert_has, column};

const LOG: &str = ".agent-checkpoints/s.jsonl";

fn add(repo: &Repo, done: &str, next: &str, flags: &[&str]) -> String {
    repo.nexus(&[&["checkpoint", "add", done, next, "--session", "s"], flags].concat()).exits(0)
}

fn append(repo: &Repo, text: &str) {
    repo.write(LOG, repo.read(LOG) + text);
}

#[test]
fn the_log_has_exactly_the_keys_that_other_readers_expect() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    add(
        &repo,
        "Read invoice module",
        "Write rounding test",
        &["--agent", "implementer", "--input-tokens", "50000", "--close"],
    );
    let log = repo.read(LOG);
    let undated = |line: &str| {
        let (timestamp, rest) = line.strip_prefix("{\"timestamp\":\"").unwrap().split_at(24);
        assert_eq!(timestamp.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00T00:00:00.000Z");
        rest.to_owned()
    };
    let expected = [
        r#"","session_id":"s","event":"session_status","status":"open"}"#,
        r#"","session_id":"s","done":"Read invoice module","next":"Write rounding test","step_failed":false,"context_used":0.25,"agent":"implementer","session_title":null}"#,
        r#"","session_id":"s","event":"session_status","status":"closed"}"#,
    ];
    assert_eq!(log.lines().map(undated).collect::<Vec<_>>(), expected);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_reply_says_how_much_room_is_left_and_when_to_hand_over() {
    let world = World::new();
    let repo = world.repo("--- .opencode/nexus.toml\n[checkpoints]\ninput_limit = 372000");
    let expected = "Checkpoint saved.\nInput usage (previous completed step, 372k limit): ~25%\nInput K-tokens (previous completed step): ~93k\n\
                    Remaining input K-tokens (to 372k limit): ~279k\nHand over at 272k.\n";
    assert_eq!(add(&repo, "a", "b", &["--input-tokens", "93000"]), expected);
    assert_has(&add(&repo, "a", "b", &["--input-tokens", "230000"]), "Check that you have room");
    assert_has(
        &add(&repo, "a", "b", &["--input-tokens", "400000"]),
        "~100%\nInput K-tokens (previous completed step): ~400k",
    );
    assert_has(&add(&repo, "a", "b", &[]), "(to 372k limit): unknown");
}

#[test]
fn what_a_hook_announces_tells_whose_checkpoint_it_is() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    add(&repo, "first", "second", &[]);
    let caller =
        json!({ "session": "s--helper", "agent": "nexus-explorer", "input_tokens": 30_000, "input_limit": 32_000 });
    let announcement = json!({ "done": "x", "next": "y", "caller": caller }).to_string();
    world
        .request("POST", "/checkpoints/announcements")
        .header("content-type", "application/json")
        .body(announcement)
        .send()
        .unwrap();
    assert_has(&add(&repo, "x", "y", &[]), "Hand over now");
    add(&repo, "x", "y", &[]);
    let sessions = repo.json(&["checkpoint", "list"])["sessions"].take();
    assert_eq!([column(&sessions, "id"), column(&sessions, "checkpoints")], [["s", "s--helper"], ["2", "1"]]);
}

#[test]
fn the_inspector_measures_chain_work_and_words_over_old_and_new_records() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    let old = r#"{"timestamp":"2026-05-04T09:20:11Z","session_id":"s","done":"Read the module","next":"Write a test","step_failed":false,"context_used":null}"#;
    repo.write(LOG, format!("\u{feff}{old}\r\n\r\n"));
    assert_has(&repo.nexus(&["checkpoint", "inspect", "s"]).exits(0), "Session state: UNKNOWN\n");
    add(&repo, "Write a test", "Repair the fixture", &["--failed"]);
    add(&repo, "repair the fixture", "Finish", &["--input-tokens", "1000", "--title", "Rounding"]);
    let text = world.nexus(&["checkpoint", "inspect", &format!("repo/{LOG}")]).exits(0);
    let expected = "Last attempted: repair the fixture\nNext announced: Finish\nWork status: COMPLETED\nInput used: 0.5%\n\
                    Chain: 1/2 (50%)\nWork: 2/3 (66.67%)\nThree-word compliance: 5/6 (83.33%)\n";
    assert!(
        text.starts_with(&format!("File: {LOG}\nSession: s\nSession state: OPEN\n")) && text.ends_with(expected),
        "{text}"
    );
    repo.nexus(&["checkpoint", "inspect", "nobody"]).fails(2, &["no log for nobody"]);
}

#[test]
fn a_torn_or_foreign_line_costs_that_line_and_a_rewritten_log_is_read_again() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    let counts = || {
        let session: Value = repo.json(&["checkpoint", "list"])["sessions"][0].take();
        [&session["checkpoints"], &session["skipped_lines"]].map(|count| count.as_u64().unwrap())
    };
    add(&repo, "a", "b", &[]);
    assert_eq!(counts(), [1, 0]);
    let whole = repo.read(LOG).lines().nth(1).unwrap().to_owned();
    append(&repo, &format!("{{\"someone\":\"else\"}}\n{}", &whole[..40]));
    assert_eq!(counts(), [1, 2]);
    append(&repo, &whole[40..]);
    assert_eq!(counts(), [2, 1]);
    append(&repo, "\n{\"timestamp\":");
    add(&repo, "b", "c", &[]);
    assert_eq!(counts(), [3, 2]);
    repo.write(LOG, format!("{whole}\n").repeat(20));
    assert_eq!(counts(), [20, 0]);
}

#[test]
fn many_writers_lose_nothing_and_no_id_leaves_the_folder() {
    let world = World::new();
    let repo = world.repo("--- a.ts");
    std::thread::scope(|scope| {
        (0..16).for_each(|at| {
            _ = scope.spawn({
                let repo = &repo;
                move || add(repo, "a", "b", &["--no-daemon"][..at % 2])
            })
        })
    });
    assert_eq!(repo.json(&["checkpoint", "inspect", "s"])["checkpoints"], 16);
    let saved = repo.json(&["checkpoint", "add", "a", "b", "--session", "../../é x"]);
    assert_eq!(saved["file"], ".agent-checkpoints/..%2F..%2F%C3%A9%20x.jsonl");
    repo.nexus(&["checkpoint", "add", "a", "b", "--session", &"é".repeat(100)]).fails(2, &["too long"]);
    repo.nexus(&["checkpoint", "add", "a", "b"]).fails(2, &["which session", "--session ID"]);
}
