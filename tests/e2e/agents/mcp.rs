//! The MCP server, spoken to as a host speaks to it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{SHOP, start_task};
use crate::support::{NEXUS, World, assert_has};

pub struct Server(Child, BufReader<ChildStdout>);

impl Server {
    pub fn start(world: &World, dir: &Path) -> Self {
        let mut command = world.command(NEXUS);
        let mut child =
            command.arg("mcp").current_dir(dir).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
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
    assert_has(&server.call("blast", json!({ "depth": -1 })).unwrap_err(), "`depth` must fit");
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
fn a_plan_has_a_next_step_and_drift() {
    let world = World::new();
    let repo = world.repo(SHOP);
    start_task(&repo);
    let mut server = Server::start(&world, &repo.root);
    assert_has(&server.call("next", Value::Null).unwrap(), &repo.nexus(&["next"]).exits(0));
    assert_has(&server.call("drift", json!({ "task": 1 })).unwrap(), &repo.nexus(&["drift", "1"]).exits(0));
}
