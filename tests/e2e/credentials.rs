//! Text that a user gives is refused if it holds a credential, and text that Nexus captures loses that line.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{NEXUS, World, assert_has, column, files_below, run};

const PROJECT: &str = "--- a.ts\nexport const a = 1";
const LEFT_OUT: &str = "(a line with a credential is left out)";

fn token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

/// Looks for the start of the token in any case, so that one which was cut short or made into a name is found too.
#[track_caller]
fn assert_not_stored(dir: &Path) {
    let files = files_below(dir);
    assert!(!files.is_empty(), "there is nothing to search in {dir:?}");
    for (path, bytes) in files {
        let stored = format!("{} {}", path.display(), String::from_utf8_lossy(&bytes));
        assert!(!stored.to_lowercase().contains("a1b2a1b2"), "{stored}");
    }
}

#[test]
fn every_field_that_a_user_gives_is_checked() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.json(&["memory", "add", "Cart", "--kind", "module", "--summary", "Holds lines"]);
    for line in [
        "lessons add TOKEN",
        "lessons add Text --title TOKEN",
        "lessons add Text --when TOKEN",
        "lessons add Text --recommend TOKEN",
        "lessons add Text --task TOKEN",
        "lessons add Text --files a.ts#TOKEN",
        "note TOKEN",
        "memory add TOKEN --kind module --summary Text",
        "memory add Mail --kind module --summary TOKEN",
        "memory add Mail --kind module --summary Text --why TOKEN",
        "memory add Mail --kind module --summary Text --task TOKEN",
        "memory update cart --name TOKEN",
        "memory update cart --files TOKEN",
        "memory link cart calls cart --description TOKEN",
        "memory remove cart --reason TOKEN",
        "memory resolve cart --summary Text --reason TOKEN",
        "checkpoint add TOKEN Next --session s",
        "checkpoint add Done TOKEN --session s",
        "checkpoint add Done Next --session TOKEN",
        "checkpoint add Done Next --session s --agent TOKEN",
        "blast a.ts --task TOKEN",
    ] {
        let refusal = repo.nexus(&line.replace("TOKEN", &token()).split(' ').collect::<Vec<_>>());
        assert!(!refusal.stderr.contains(&token()), "{line}: {}", refusal.stderr);
        refusal.fails(2, &["a GitHub token", "nothing was saved"]);
    }
    assert_not_stored(&repo.root);
}

#[test]
fn a_session_s_title_loses_its_credential() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    world.nexus(&["daemon", "start"]).exits(0);
    let body = json!({ "done": "Read", "next": "Write", "caller": { "session": "s", "title": token() } });
    let request = world.request("POST", &format!("/checkpoints?repo={}", repo.root.display()));
    let response = request.header("content-type", "application/json").body(body.to_string()).send().unwrap();
    assert!(response.status().is_success());
    assert_has(&repo.read(".agent-checkpoints/s.jsonl"), &format!(r#""session_title":"{LEFT_OUT}""#));
}

#[test]
fn patterns_and_reports_leave_out_what_the_repository_s_own_files_hold() {
    let world = World::new();
    let (repo, token) = (world.repo(PROJECT), token());
    let entry = |day| format!("### [2026-05-0{day}] Deploy\nDeploy `a.ts` by hand\nwith {token}\n\n");
    repo.write(".opencode/knowledge/LESSONS.md", [1, 2, 3].map(entry).concat());
    repo.write("b.ts", format!("import 'https://deploy:{token}@example.invalid/mod.ts'\n"));
    repo.nexus(&["lessons", "reflect", "--write"]).exits(0);
    assert_eq!(repo.json(&["lessons", "list"])["lessons"][0]["text"], format!("Deploy `a.ts` by hand\n{LEFT_OUT}"));
    repo.nexus(&["blast", "a.ts", "--task", "1"]).exits(0);
    repo.nexus(&["graph", "build"]).exits(0);

    let stored =
        |name: &str| serde_json::from_str::<Value>(&repo.read(&format!(".opencode/knowledge/{name}"))).unwrap();
    assert_eq!(
        column(&stored("blast/task-1.json")["lessons"], "text"),
        vec![format!("Deploy `a.ts` by hand\n{LEFT_OUT}"); 3]
    );
    assert_eq!(column(&stored("graph.json")["edges"], "to"), [LEFT_OUT]);
    repo.remove(".opencode/knowledge/LESSONS.md");
    assert_not_stored(&repo.path(".opencode"));
}

#[test]
fn an_import_skips_each_concept_and_link_that_holds_one() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let rows = "
        CREATE TABLE nodes (id, name, kind, summary, why, file_refs, created_by_task, removed_at, removed_reason);
        CREATE TABLE edges (id INTEGER PRIMARY KEY, from_id, to_id, relation, description);
        INSERT INTO nodes (id, name, kind, summary, why, file_refs, created_by_task) VALUES
            ('cart', 'Cart', 'module', 'Clean', NULL, NULL, NULL),
            ('TOKEN', 'Id', 'module', 'Clean', NULL, NULL, NULL),
            ('kind', 'Kind', 'TOKEN', 'Clean', NULL, NULL, NULL),
            ('name', 'TOKEN', 'module', 'Clean', NULL, NULL, NULL),
            ('why', 'Why', 'module', 'Clean', 'TOKEN', NULL, NULL),
            ('files', 'Files', 'module', 'Clean', NULL, '[\"a.ts\\tTOKEN\"]', NULL),
            ('task', 'Task', 'module', 'Clean', NULL, NULL, 'TOKEN');
        INSERT INTO edges (from_id, to_id, relation, description) VALUES
            ('cart', 'cart', 'calls', 'TOKEN'), ('cart', 'TOKEN', 'calls', NULL);";
    rusqlite::Connection::open(repo.path("old.db")).unwrap().execute_batch(&rows.replace("TOKEN", &token())).unwrap();
    let imported = repo.json(&["memory", "import", "old.db"]);
    assert_eq!((&imported["concepts"], imported["skipped"].as_array().unwrap().len()), (&json!(1), 8));
    assert!(!imported.to_string().to_lowercase().contains("a1b2"), "{imported}");
    assert_not_stored(&repo.path(".opencode"));
}

#[test]
fn a_job_keeps_no_credential_from_its_prompt_its_output_or_its_diff() {
    let world = World::new();
    let (repo, token) = (world.repo(PROJECT), token());
    // The field is cut in the middle of the token.
    let state =
        json!({ "input": { "command": format!("echo {token}") }, "output": format!("{} {token}", "x".repeat(380)) });
    let events = [
        json!({ "type": "tool_use", "sessionID": "s", "part": { "tool": "bash", "state": state } }),
        json!({ "type": "text", "part": { "text": format!("Done.\nI used {token}") } }),
        json!({ "type": "step_finish", "part": { "reason": "stop" } }),
    ];
    let error =
        json!({ "type": "error", "error": { "name": "APIError", "data": { "message": token, "statusCode": 401 } } });
    let programs = world.folder("programs", "--- opencode");
    let exec = |events: &[Value], options: &[&str]| {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        programs.write(
            "opencode",
            format!("#!/bin/sh\nprintf '// Mail\\n// {token}\\n' >> a.ts\ncat <<'END'\n{lines}END\n"),
        );
        fs::set_permissions(programs.path("opencode"), fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", programs.root.display(), std::env::var("PATH").unwrap());
        let arguments = ["exec", "-d", "repo", "-m", "a/b", "-p", &format!("Use {token}")];
        run(world.command(NEXUS).env("PATH", path).args(arguments).args(options))
    };
    let result = &exec(&events, &[]).json(0)["result"]["result"];
    assert_eq!(result["message"], format!("Done.\n{LEFT_OUT}"));
    assert_has(result["diff"].as_str().unwrap(), &format!("+// Mail\n{LEFT_OUT}\n"));
    assert_has(&repo.read("a.ts"), &token);
    assert_eq!(exec(&[error], &[]).json(2)["error_type"], "OpencodeAuthError");
    for option in ["--agent", "--files"] {
        assert_has(exec(&events, &[option, &token]).json(2)["error_message"].as_str().unwrap(), "a GitHub token");
    }
    assert_not_stored(&world.state().join("jobs"));
    assert_not_stored(&repo.path(".opencode-plugin"));
}
