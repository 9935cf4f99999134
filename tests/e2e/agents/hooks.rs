//! What an agent is told, and when it is left in peace.

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{SHOP, hook, start_task, told, with_input};
use crate::support::{NEXUS, Repo, World, assert_has, eventually};

const ROUTING: &str = "Pick a lane";

fn started(world: &World) -> Repo<'_> {
    let repo = world.repo(SHOP);
    assert_has(&told(&repo, "session-start", Value::Null), ROUTING);
    repo
}

fn after_edit(repo: &Repo, path: &str) -> String {
    told(repo, "post-edit", json!({ "tool_name": "Edit", "tool_input": { "file_path": repo.path(path) } }))
}

fn after_shell(repo: &Repo) -> String {
    told(repo, "post-edit", json!({ "tool_name": "Bash", "tool_input": { "command": "make" } }))
}

#[test]
fn an_ordinary_start_adds_little_even_in_a_changed_tree_that_asks_first() {
    let world = World::new();
    let repo = world.repo(SHOP);
    assert!(!told(&repo, "session-start", Value::Null).contains("ask first"));
    repo.write(".opencode/nexus.toml", "[agents]\nmode = \"ask-first\"\n");
    repo.remove("src/tax.ts");
    let text = told(&repo, "session-start", Value::Null);
    assert_has(&text, "ask first");
    assert!(text.chars().count() < 1_000 && !text.contains(['<', '>']), "{text}");
    assert_eq!(after_shell(&repo), "", "what was broken before the session is not this edit's doing");
}

const MENDED: &str = "Nexus: all that was broken is mended.";

#[test]
fn mending_is_said_once_when_the_last_broken_use_is_gone() {
    let world = World::new();
    let repo = started(&world);
    let user = "import { Bus } from './bus'\nnew Bus().send()\n";
    repo.write_all(&format!(
        "--- src/bus.ts\nexport class Bus {{ send() {{}} }}\n--- src/a.ts\n{user}--- src/b.ts\n{user}"
    ));
    assert_eq!(after_shell(&repo), "");
    let after_rename = |file| {
        repo.replace(file, "send", "emit");
        after_edit(&repo, file)
    };
    assert_has(&after_rename("src/bus.ts"), "left 2 broken uses");
    assert_eq!([after_rename("src/a.ts"), after_rename("src/b.ts")], ["", MENDED]);
    repo.replace("src/b.ts", "emit()", "emit();");
    assert_eq!(after_edit(&repo, "src/b.ts"), "");
}

#[test]
fn a_broken_import_is_said_once_and_again_if_it_comes_back() {
    let world = World::new();
    let repo = started(&world);
    for _ in 0..2 {
        repo.replace("src/cart.ts", "total", "sum");
        assert_eq!(
            after_edit(&repo, "src/cart.ts"),
            "Nexus: this edit left 1 broken import.\n\
             - src/checkout.ts:1 imports total from \"./cart\", but src/cart.ts does not export it"
        );
        repo.replace("src/cart.ts", "prices.length", "prices.length + 1");
        assert_eq!(after_edit(&repo, "src/cart.ts") + &after_shell(&repo), "");
        repo.replace("src/cart.ts", "sum", "total");
        assert_eq!(after_edit(&repo, "src/cart.ts"), MENDED);
    }
}

#[test]
fn an_export_that_no_commit_ever_had_is_missed_too() {
    let world = World::new();
    let repo = started(&world);
    repo.write("src/tax.ts", "export const RATE = 0.2;\nexport const LOW = 0.1;\n");
    repo.write("src/books.ts", "import { LOW } from './tax';\nexport const tax = LOW;\n");
    assert_eq!(after_shell(&repo), "");
    repo.git(&["checkout", "src/tax.ts"]);
    assert_has(&after_shell(&repo), "src/books.ts:1 imports LOW");
}

#[test]
fn a_changed_signature_names_the_users_that_were_left_alone() {
    let world = World::new();
    let repo = started(&world);
    repo.replace("src/cart.ts", "number[])", "number[], round?: boolean)");
    assert_eq!(after_edit(&repo, "src/cart.ts"), "", "an optional parameter obliges nobody");
    repo.replace("src/cart.ts", "round?", "round");
    assert_eq!(
        after_edit(&repo, "src/cart.ts"),
        "Nexus: this edit left 1 broken use.\n- src/checkout.ts:3 calls total without an argument for round"
    );
    repo.replace("src/cart.ts", "round", "round?");
    assert_eq!(after_edit(&repo, "src/cart.ts"), MENDED);
    repo.replace("src/cart.ts", "number[]", "bigint[]");
    assert_eq!(
        after_edit(&repo, "src/cart.ts"),
        "Nexus: the signature of total in src/cart.ts changed. Check 1 use.\n- src/checkout.ts:3"
    );
    repo.replace("src/cart.ts", "bigint[]", "number[]");
    assert_eq!(after_edit(&repo, "src/cart.ts"), "", "going back is no news");
    repo.replace("src/cart.ts", "number[]", "string[]");
    repo.replace("src/checkout.ts", "[1]", "['1']");
    assert_eq!(after_shell(&repo), "", "its user changed with it");
}

#[test]
fn an_edit_of_a_method_names_its_own_callers() {
    let world = World::new();
    let repo = started(&world);
    repo.write_all(
        "--- src/bus.ts\nexport class Bus {\n  send(text: string) {}\n  close() {}\n}\n\
         --- src/say.ts\nimport { Bus } from './bus'\nnew Bus().send('a')\n\
         --- src/end.ts\nimport { Bus } from './bus'\nnew Bus().close()",
    );
    assert_eq!(after_shell(&repo), "");
    let after = |old, new| {
        repo.replace("src/bus.ts", old, new);
        after_edit(&repo, "src/bus.ts")
    };
    assert_eq!(
        after("send", "emit"),
        "Nexus: this edit left 1 broken use.\n- src/say.ts:2 uses Bus.send, which is gone from src/bus.ts"
    );
    assert_eq!(after("emit", "send"), MENDED);
    assert_eq!(
        after("string", "number"),
        "Nexus: the signature of Bus.send in src/bus.ts changed. Check 1 use.\n- src/say.ts:2"
    );
    assert_eq!(after("close() {}", "close() {}\n  idle() {}"), "");
    assert_eq!(after("idle()", "idle(time: number)"), "", "nothing calls it");
}

#[test]
fn shell_edits_count_even_if_committed_but_a_switch_of_branch_does_not() {
    let world = World::new();
    let repo = started(&world);
    repo.git(&["checkout", "-qb", "work"]);
    repo.rename("src/tax.ts", "src/vat.ts");
    repo.replace("src/cart.ts", "number[]", "string[]");
    repo.commit("Move");
    let text = after_shell(&repo);
    assert_has(&text, "src/checkout.ts:2 imports \"./tax\", which does not exist");
    assert_has(&text, "the signature of total");
    repo.git(&["checkout", "-q", "main"]);
    assert_eq!(told(&repo, "post-edit", json!({ "session_id": "another" })), "");
}

#[test]
fn a_half_typed_file_is_judged_once_it_parses() {
    let world = World::new();
    let repo = started(&world);
    repo.write("src/cart.ts", "export function sum(prices: {{{");
    assert_eq!(after_edit(&repo, "src/cart.ts"), "");
    repo.write("src/cart.ts", "export function sum() {}");
    assert_has(&after_edit(&repo, "src/cart.ts"), "imports total");
}

#[test]
fn a_config_edit_that_breaks_an_alias_is_reported() {
    let world = World::new();
    let repo = started(&world);
    repo.write("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }"#);
    repo.write("main.ts", "import { total } from '@/cart';\ntotal([]);\n");
    assert_eq!(after_shell(&repo), "");
    repo.replace("tsconfig.json", "./src/", "./lib/");
    assert_has(&after_edit(&repo, "tsconfig.json"), "main.ts:1 imports \"@/cart\"");
}

#[test]
fn each_agent_hears_of_its_own_edit_in_its_own_worktree() {
    let world = World::new();
    let repo = started(&world);
    repo.replace("src/cart.ts", "total", "sum");
    repo.replace("src/tax.ts", "RATE", "VAT");
    let text = after_edit(&repo, "src/tax.ts");
    assert!(text.contains("imports RATE") && !text.contains("imports total"), "{text}");

    let other = repo.worktree("other");
    other.remove("src/tax.ts");
    other.nexus(&["status"]);
    let input = json!({ "tool_input": { "file_path": other.path("src/tax.ts") } });
    assert_has(&told(&repo, "post-edit", input), "\"./tax\", which does not exist");
}

#[test]
fn it_works_without_git_and_when_the_start_was_missed() {
    let world = World::new();
    let plain = world.folder("plain", &format!("{SHOP}--- package.json\n{{}}"));
    told(&plain, "session-start", Value::Null);
    for repo in [plain, world.repo(SHOP)] {
        repo.replace("src/cart.ts", "number[]", "string[]");
        assert_has(&told(&repo, "post-edit", json!({ "session_id": repo.root })), "the signature of total");
    }
}

#[test]
fn a_hub_gives_a_short_list_with_the_true_total_and_a_flood_gives_one_line() {
    let world = World::new();
    let repo = started(&world);
    let write = |range: std::ops::Range<u32>| {
        range.for_each(|n| repo.write(&format!("src/u{n}.ts"), "import { RATE } from './tax'; RATE;"))
    };
    write(0..600);
    assert_has(&after_shell(&repo), "over 500 files changed at once");
    repo.replace("src/tax.ts", "RATE", "VAT");
    let text = after_edit(&repo, "src/tax.ts");
    assert!(
        text.contains("601 broken imports") && text.ends_with("596 more: `nexus check`") && text.len() < 1_000,
        "{text}"
    );
}

#[test]
fn it_is_silent_where_nexus_is_off_or_there_is_no_project() {
    let world = World::new();
    let repo = started(&world);
    repo.nexus(&["repos", "off"]).exits(0);
    repo.remove("src/tax.ts");
    let downloads = world.folder("home/Downloads", "--- a.ts\nimport './b';");
    for cwd in [repo.root.clone(), downloads.root, world.home(), "/".into()] {
        for event in ["session-start", "subagent-start", "post-edit", "compacted"] {
            assert_eq!(told(&repo, event, json!({ "cwd": cwd })), "");
        }
    }
    assert_eq!(repo.json(&["repos"])["repos"].as_array().unwrap().len(), 1, "nothing else was indexed");
}

#[test]
fn two_installations_speak_once() {
    let world = World::new();
    let repo = started(&world);
    let payload = json!({ "session_id": "s", "cwd": repo.root });
    assert_eq!(hook(&repo, &["claude", "session-start", "--from", "plugin"], payload), Value::Null);
}

#[test]
fn bad_input_never_blocks_the_agent() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let nested = "[".repeat(100_000);
    let payloads: [&[u8]; 8] =
        [b"", b"{", b"null", b"[1]", b"\xff\xfe", br#"{"cwd": 3}"#, br#"{"cwd": "/no/such"}"#, nested.as_bytes()];
    for payload in payloads {
        assert_eq!(with_input(world.command(NEXUS).args(["hook", "claude", "post-edit"]), payload).exits(0), "");
    }
    for words in [
        &[][..],
        &["claude"],
        &["nobody", "post-edit"],
        &["claude", "Stop"],
        &["--what"],
        &["claude", "post-edit", "--limit", "x"],
    ] {
        assert_eq!(with_input(world.command(NEXUS).current_dir(&repo.root).arg("hook").args(words), "{}").exits(0), "");
    }
}

#[test]
fn it_answers_from_a_folder_that_was_deleted() {
    let world = World::new();
    let repo = started(&world);
    let script = r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" hook claude session-start"#;
    let output = with_input(world.command("sh").args(["-c", script, NEXUS]), json!({ "cwd": repo.root }).to_string());
    assert_has(&output.exits(0), ROUTING);
}

#[test]
fn it_needs_no_end_of_input_and_outlives_no_deadline() {
    let world = World::new();
    let repo = started(&world);
    let with_open_stdin = |payload: &str| {
        let mut command = world.command(NEXUS);
        command.args(["hook", "claude", "session-start"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(payload.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let payload = json!({ "cwd": repo.root, "prompt": "x".repeat(300_000) }).to_string();
    assert_has(&with_open_stdin(&payload), ROUTING);
    assert_eq!(with_open_stdin(&payload[..100]), "");

    world.signal_daemon(Signal::STOP);
    let stuck = with_open_stdin(&payload);
    world.signal_daemon(Signal::KILL);
    assert_eq!(stuck, "");
    eventually("a hook starts a new daemon", || with_open_stdin(&payload).contains(ROUTING));
}

#[test]
fn a_lesson_comes_with_its_file_once_for_each_agent_and_again_after_a_compaction() {
    let world = World::new();
    let repo = started(&world);
    repo.write("README.md", "A shop.");
    repo.nexus(&["lessons", "add", "Prices are in cents, never in euros", "--files", "src/cart.ts"]).exits(0);
    assert_eq!(after_edit(&repo, "README.md"), "");
    assert_has(&after_edit(&repo, "src/cart.ts"), "Prices are in cents");
    assert_eq!(after_edit(&repo, "src/cart.ts"), "");
    let by_subagent = json!({ "agent_id": "a1", "tool_input": { "file_path": "src/cart.ts" } });
    assert_has(&told(&repo, "post-edit", by_subagent), "Prices are in cents");

    repo.nexus(&["note", "Move to whole cents", "--kind", "objective"]).exits(0);
    assert_has(&told(&repo, "session-start", json!({ "source": "compact" })), "Move to whole cents");
    assert_has(&after_edit(&repo, "src/cart.ts"), "Prices are in cents");
}

#[test]
fn a_step_outside_the_scope_is_said_once_and_a_step_back_is_not() {
    let world = World::new();
    let repo = started(&world);
    start_task(&repo);
    repo.replace("src/cart.ts", "prices.length", "0");
    assert_eq!(after_shell(&repo), "");
    for (rate, said) in [("0.21", true), ("0.22", false)] {
        repo.write("src/tax.ts", format!("export const RATE = {rate};"));
        assert_eq!(after_edit(&repo, "src/tax.ts").contains("src/tax.ts is outside the scope of task-1"), said);
    }
    repo.git(&["checkout", "src/tax.ts"]);
    assert_eq!(told(&repo, "post-edit", json!({ "session_id": "another" })), "");
}

#[test]
fn work_under_way_is_given_at_every_kind_of_start() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let subagent = || told(&repo, "subagent-start", json!({ "agent_id": "a1" }));
    assert!(subagent().len() < 400);
    start_task(&repo);
    let compacted = told(&repo, "session-start", json!({ "source": "compact" }));
    for text in [told(&repo, "session-start", Value::Null), subagent(), compacted] {
        assert_has(&text, "Round to cents");
        assert_has(&text, "No fractions");
    }
}

#[test]
fn a_long_context_in_any_script_fits_what_a_host_shows_and_comes_once() {
    for word in ["cents ", "金额以分为单位"] {
        let world = World::new();
        let repo = started(&world);
        start_task(&repo);
        for number in 0..14 {
            repo.nexus(&["note", &format!("{number} {}", word.repeat(120))]).exits(0);
        }
        let text = told(&repo, "session-start", json!({ "source": "compact" }));
        assert!((3_000..10_000).contains(&text.len()), "{} bytes", text.len());
        assert!(text.find("Round to cents").unwrap() < text.find(&word.repeat(2)).unwrap());
        assert_eq!(after_shell(&repo), "");
    }
}

#[test]
fn a_busy_daemon_holds_no_agent_up_and_says_the_rest_later() {
    let world = World::new();
    let repo = started(&world);
    // An edit of the notes waits for this lock, and the work tree's other questions wait for that.
    let lock = std::fs::File::open(&repo.root).unwrap();
    lock.lock().unwrap();
    let mut writer =
        world.command(NEXUS).current_dir(&repo.root).args(["note", "Cents"]).stdout(Stdio::null()).spawn().unwrap();
    let payload = json!({ "session_id": "s", "cwd": repo.root }).to_string();
    let hook = |event| with_input(world.command(NEXUS).args(["hook", "claude", event]), &payload).exits(0);
    eventually("the daemon is busy", || {
        repo.write("src/tax.ts", "export const RATE = 0.2;");
        hook("post-edit");
        repo.remove("src/tax.ts");
        hook("post-edit").is_empty()
    });
    assert_has(&hook("subagent-start"), "`nexus blast FILE`");
    drop(lock);
    writer.wait().unwrap();
    assert_has(&after_shell(&repo), "1 broken import");
}

#[test]
fn each_agent_gets_its_own_checkpoint_and_only_a_fresh_start_gets_anothers() {
    let world = World::new();
    let repo = started(&world);
    repo.nexus(&["note", "Cents"]).exits(0);
    for (session, next) in [("s", "Parent's step"), ("s--a1", "Subagent's step"), ("b", "Stranger's step")] {
        repo.nexus(&["checkpoint", "add", "Read the code", next, "--session", session]).exits(0);
    }
    let checkpoint = |fields| {
        told(&repo, "session-start", fields).lines().find(|line| line.contains("; next: ")).unwrap_or("").to_owned()
    };
    let own = "- Your last checkpoint: done: Read the code; next: Parent's step";
    assert_eq!([checkpoint(json!({ "source": "compact" })), checkpoint(json!({ "source": "resume" }))], [own, own]);
    assert_has(&checkpoint(json!({ "source": "compact", "agent_id": "a1" })), "Subagent's step");
    assert_eq!(checkpoint(json!({ "source": "compact", "session_id": "new" })), "");
    assert_has(&checkpoint(json!({ "session_id": "newer" })), "of session b, which may be another agent's");
}

#[test]
fn a_faulty_setting_is_named_once_and_costs_nothing_else() {
    let world = World::new();
    let repo = started(&world);
    start_task(&repo);
    repo.replace("src/cart.ts", "prices.length", "0");
    repo.write(".opencode/nexus.toml", "depht = 3\nwatch = \"\n[agents]\nmode = \"ask-first\"");
    let text = told(&repo, "session-start", json!({ "source": "compact" }));
    ["ask first", "Round to cents", "Risk"].iter().for_each(|part| assert_has(&text, part));
    assert_eq!(text.matches("nexus.toml:").count(), 1, "{text}");
    assert_eq!(after_shell(&repo).matches("nexus.toml:").count(), 0);
    let context = repo.nexus(&["context"]).exits(0);
    ["Round to cents", "nexus.toml:"].iter().for_each(|part| assert_has(&context, part));
    repo.nexus(&["blast"]).fails(2, &["nexus.toml:"]);
}
