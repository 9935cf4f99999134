//! The MCP server, spoken to as a host speaks to it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{SHOP, start_task};
use crate::support::{NEXUS, World, assert_has};

pub struct Server(Child, BufReader<ChildStdout>);

impl Server {
    pub fn start(world: &World, dir: &Path) -> Self {
        Self::spawn(world.command(NEXUS).current_dir(dir))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut child = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    fn exchange(&mut self, lines: &str) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "{lines}").unwrap();
        serde_json::from_str(&(&mut self.1).lines().next().unwrap().unwrap()).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string())
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Server {
    /// It ends when its input does.
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

#[test]
fn the_handshake_needs_no_daemon_or_repository_and_the_schemas_are_small() {
    let world = World::new();
    let mut server = Server::start(&world, &world.home());
    assert_eq!(server.request("server/discover", json!({}))["error"]["code"], -32601);
    assert_eq!(
        server.request("initialize", json!({ "protocolVersion": "1999" }))["result"]["protocolVersion"],
        "2025-11-25"
    );
    let hello = server.request("initialize", json!({ "protocolVersion": "2025-03-26" }))["result"].take();
    assert_eq!(hello["protocolVersion"], "2025-03-26");
    let tools = server.request("tools/list", Value::Null)["result"]["tools"].take();
    assert!(tools.to_string().len() < 6_000, "{} bytes", tools.to_string().len());
    assert_eq!(tools.as_array().unwrap().len(), 12);
    for tool in tools.as_array().unwrap() {
        assert_has(hello["instructions"].as_str().unwrap(), tool["name"].as_str().unwrap());
    }
    assert!(!world.state().exists());

    assert_eq!(server.exchange("{\"method\":\"notifications/initialized\"}\n\n{oops")["error"]["code"], -32700);
    assert_eq!(server.exchange("7")["error"]["code"], -32600);
    assert_eq!(
        server.exchange(r#"[{"id":"a","method":"ping"}]"#),
        json!([{ "jsonrpc": "2.0", "id": "a", "result": {} }])
    );
    assert_eq!(server.request("tools/call", json!({ "name": "gates" }))["error"]["code"], -32602);
    assert_has(&server.call("check", Value::Null).unwrap_err(), "or pass `repo`");
}

#[test]
fn each_call_chooses_and_names_its_repository_and_outlives_the_daemon() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let other = repo.worktree("other");
    other.remove("src/tax.ts");
    let mut server = Server::start(&world, &repo.path("src"));
    let twin = repo.nexus(&["blast", "src/cart.ts"]).exits(0);
    assert_eq!(
        server.call("blast", json!({ "targets": "cart.ts" })),
        Ok(format!("{twin}\nRepository: {}", repo.root.display()))
    );
    repo.nexus(&["daemon", "stop"]).exits(0);
    assert_has(&server.call("check", json!({ "repo": other.root })).unwrap(), "1 broken import");
    assert!(server.call("find", json!({ "file": other.path("src/cart.ts") })).unwrap().ends_with("/other"));
    assert_has(&server.call("check", json!({ "all": true })).unwrap(), "No broken imports in 3 files");
    assert_has(&server.call("tests", json!({ "targets": ["src/cart.ts"], "limit": 1 })).unwrap(), "No test");
}

#[test]
fn a_wrong_argument_is_an_error_and_never_another_question() {
    let world = World::new();
    let mut server = Server::start(&world, &world.repo(SHOP).root);
    assert_has(&server.call("blast", json!({ "file": "src/cart.ts" })).unwrap_err(), "it takes targets");
    assert_has(&server.call("blast", json!({ "depth": -1 })).unwrap_err(), "`depth` must match");
    assert_has(&server.call("blast", json!({ "targets": ["src/carts.ts"] })).unwrap_err(), "did you mean src/cart.ts");
    assert_has(&server.call("find", json!({})).unwrap_err(), "either `name` or `file`");
    assert_has(&server.call("remember", json!({ "text": "" })).unwrap_err(), "needs `text`");
}

#[test]
fn what_is_recorded_comes_back() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let mut server = Server::start(&world, &repo.root);
    let mut call = |name, arguments| server.call(name, arguments).unwrap();
    assert_has(&call("context", Value::Null), "Nothing to report");
    call("remember", json!({ "text": "Prices are in cents", "files": ["src/cart.ts"] }));
    call("remember", json!({ "text": "Keep the old name", "kind": "constraint" }));
    assert_has(&call("lessons", json!({ "files": [repo.path("src/cart.ts")] })), "Prices are in cents");
    assert_has(&call("lessons", json!({ "text": "price" })), "Prices are in cents");
    assert_has(&call("context", json!({ "budget": 500 })), "Keep the old name");

    call(
        "save_concept",
        json!({ "name": "Billing", "kind": "module", "summary": "Makes invoices", "files": "src/tax.ts" }),
    );
    call("save_concept", json!({ "id": "billing", "why": "Floats lost cents" }));
    assert_has(&call("concepts", json!({ "id": "billing" })), "Floats lost cents");
    for arguments in [json!({}), json!({ "text": "invoice" })] {
        assert_has(&call("concepts", arguments), "Makes invoices");
    }
}

#[test]
fn a_host_that_starts_it_in_the_home_folder_names_the_project() {
    let world = World::new();
    let repo = world.folder("home/shop", SHOP);
    let started_with =
        |workspace| Server::spawn(world.command(NEXUS).current_dir(world.home()).env("NEXUS_WORKSPACE", workspace));
    let find = json!({ "name": "total" });
    for workspace in [repo.root.to_str().unwrap(), "~/shop"] {
        assert_has(&started_with(workspace).call("find", find.clone()).unwrap(), "src/cart.ts");
    }
    assert_has(&started_with("${workspaceFolder}").call("find", find).unwrap_err(), "pass `repo`");
}

#[test]
fn every_tool_has_a_command_that_says_the_same() {
    let world = World::new();
    let repo = world.repo(SHOP);
    start_task(&repo);
    repo.remove("src/tax.ts");
    let mut server = Server::start(&world, &repo.root);
    let writers = [
        ("remember", json!({ "text": "Cents", "files": "src/cart.ts" }), "lessons add Whole --files src/cart.ts"),
        (
            "save_concept",
            json!({ "name": "A", "kind": "module", "summary": "a" }),
            "memory add B --kind module --summary b",
        ),
        ("checkpoint", json!({ "done": "a", "next": "b", "session": "s" }), "checkpoint add b c --session s"),
    ];
    let readers = [
        ("blast", json!({}), "blast"),
        ("tests", json!({}), "tests"),
        ("check", json!({}), "check"),
        ("find", json!({ "name": "total" }), "graph find total"),
        ("next", json!({}), "next"),
        ("drift", json!({ "task": 1 }), "drift 1"),
        ("context", json!({}), "context"),
        ("lessons", json!({ "files": "src/cart.ts" }), "lessons search --files src/cart.ts"),
        ("concepts", json!({}), "memory list"),
    ];
    let tools = server.request("tools/list", Value::Null)["result"]["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), writers.len() + readers.len());
    let command = |line: &str| repo.nexus(&line.split(' ').collect::<Vec<_>>());
    for (tool, arguments, line) in writers {
        server.call(tool, arguments).unwrap();
        command(line).exits(0);
    }
    assert_has(&server.call("save_concept", json!({ "id": "a", "parent": "b" })).unwrap_err(), "leave out `parent`");
    assert_has(&server.call("save_concept", json!({ "name": "C" })).unwrap_err(), "`kind` and `summary`");
    for (tool, arguments, line) in readers {
        let expected = format!("{}\nRepository: {}", command(line).stdout, repo.root.display());
        assert_eq!(server.call(tool, arguments), Ok(expected));
    }
}

#[test]
fn an_incomplete_answer_says_so_in_text_json_and_mcp_alike() {
    let cases = [
        ("--- src/half.ts\nimport { total } from './cart'\nexport function f( {", "src/half.ts"),
        ("--- src/aliased.ts\nimport { total } from '~/cart'", "~/cart"),
    ];
    for (files, cause) in cases {
        let world = World::new();
        let repo = world.repo(&format!("{SHOP}{files}"));
        let report = repo.json(&["blast", "src/cart.ts"]);
        let message = report["uncertainties"][0]["message"].as_str().unwrap();
        assert_eq!(report["complete"], false);
        assert_has(&report["uncertainties"].to_string(), cause);
        assert_has(&repo.nexus(&["blast", "src/cart.ts"]).exits(0), message);
        assert_has(
            &Server::start(&world, &repo.root).call("blast", json!({ "targets": "src/cart.ts" })).unwrap(),
            message,
        );
    }
}
