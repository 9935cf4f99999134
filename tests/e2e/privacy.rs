//! What the daemon keeps, and who can reach it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{NEXUS, Output, World, assert_has, files_below, run, tool_call};

const PROJECT: &str = "--- a.ts\nexport const a = 1\n--- b.ts\nimport { a } from './a'\nexport const b = a";

fn with_input(world: &World, arguments: &[&str], input: Value) -> Output {
    fs::write(world.path("input"), format!("{input}\n")).unwrap();
    run(world.command(NEXUS).args(arguments).stdin(File::open(world.path("input")).unwrap()))
}

#[test]
fn a_secret_in_a_prompt_a_command_or_a_config_is_not_stored_logged_or_echoed() {
    let world = World::new();
    let (repo, secret) = (world.repo(PROJECT), format!("ghp_{}", "a1B2".repeat(9)));
    run(world.command(NEXUS).args(["daemon", "start"]).env("NEXUS_LOG", "trace").env("API_TOKEN", &secret)).exits(0);
    let mut outputs = vec![repo.nexus(&["status"])];
    repo.write_all(&format!(
        "--- .env\nTOKEN={secret}\n--- package.json\n{{\"config\": {{\"token\": \"{secret}\"}}}}\n\
         --- one/package.json\n{{\"token\": {secret}}}\n--- two/tsconfig.json\n{{\"compilerOptions\": \"{secret}\"}}\n\
         --- three/pyproject.toml\ntoken = \"{secret}\n--- four/Cargo.toml\npackage = \"{secret}\"\n--- a.ts"
    ));
    for event in ["session-start", "turn", "post-edit", "compacted"] {
        let call = json!({ "command": format!("curl -H 'Authorization: {secret}'") });
        let payload =
            json!({ "session_id": "s", "cwd": repo.root, "prompt": secret, "tool_name": "Bash", "tool_input": call });
        outputs.push(with_input(&world, &["hook", "claude", event], payload));
    }
    for garbled in [json!({ "cwd": repo.root, "workspace_roots": secret }), json!(secret)] {
        outputs.push(with_input(&world, &["hook", "claude", "post-edit"], garbled));
    }
    for question in [&["status"][..], &["blast", "--json"], &["check", "--all"], &["graph", "export"], &["context"]] {
        outputs.push(repo.nexus(question));
    }
    assert_has(&outputs[7].stdout, "one/package.json");
    for settings in [format!("token = '{secret}'"), format!("depth = '{secret}'"), format!("watch = '{secret}'")] {
        repo.write(".opencode/nexus.toml", settings);
        outputs.push(repo.nexus(&["blast", "a.ts"]));
        assert_has(&outputs.last().unwrap().stderr, "nexus.toml:1");
    }
    repo.remove(".opencode/nexus.toml");
    world.nexus(&["daemon", "stop"]).exits(0);

    let said = outputs.into_iter().map(|output| output.stdout + &output.stderr);
    let kept = [world.state(), world.home(), repo.path(".opencode"), repo.path(".agent-checkpoints")];
    let kept = kept.iter().flat_map(|dir| files_below(dir)).map(|(_, bytes)| String::from_utf8_lossy(&bytes).into());
    assert_eq!(said.chain(kept).filter(|text| text.contains(&secret)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn state_is_owner_only_even_in_a_folder_that_others_can_read() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    fs::create_dir(world.state()).unwrap();
    fs::set_permissions(world.state(), fs::Permissions::from_mode(0o755)).unwrap();
    repo.nexus(&["status"]).exits(0);
    let modes = || {
        let entries = fs::read_dir(world.state()).unwrap().map(Result::unwrap);
        entries.map(|it| (it.file_name(), it.metadata().unwrap().permissions().mode())).collect::<Vec<_>>()
    };
    let running = modes();
    world.nexus(&["daemon", "stop"]).exits(0);
    assert!(running.iter().any(|(name, _)| name == "repos"));
    assert_eq!(running.into_iter().chain(modes()).filter(|(_, mode)| mode & 0o077 != 0).collect::<Vec<_>>(), []);
}

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_listens_on_loopback_only() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    let held = fs::read_dir(world.daemon_proc("fd")).unwrap().filter_map(|it| it.unwrap().path().read_link().ok());
    let held: Vec<_> = held.collect();
    let tables = ["net/tcp", "net/tcp6"].map(|table| fs::read_to_string(world.daemon_proc(table)).unwrap_or_default());
    let rows = tables.iter().flat_map(|table| table.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());
    let own = rows.filter(|row| held.contains(&format!("socket:[{}]", row[9]).into()));
    let loopback = format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1]));
    assert_eq!(own.map(|row| row[1].split_once(':').unwrap().0).collect::<Vec<_>>(), [loopback]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_out_of_the_root_is_not_watched() {
    let world = World::new();
    let (repo, outside) = (world.repo(PROJECT), world.folder("outside", "--- deep/secret.ts"));
    symlink(&outside.root, repo.path("early")).unwrap();
    repo.nexus(&["status"]).exits(0);
    symlink(&outside.root, repo.path("late")).unwrap();
    assert_eq!(repo.json(&["status"])["index"]["sources"], 2);
    assert_eq!(world.watches().len(), 2, "the root and the barrier's folder");
}

#[test]
fn no_route_or_tool_takes_the_home_folder_for_a_repository() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    let before = files_below(&world.home());
    let api: Value =
        serde_json::from_str(&world.request("GET", "/openapi.json").send().unwrap().text().unwrap()).unwrap();
    let mut refusals = 0;
    // Instruction files are listed for any folder, which indexes and writes nothing.
    for (route, methods) in api["paths"].as_object().unwrap().iter().filter(|(route, _)| *route != "/instructions") {
        for (method, operation) in methods.as_object().unwrap() {
            if operation["parameters"].as_array().into_iter().flatten().any(|parameter| parameter["name"] == "repo") {
                let request =
                    world.request(&method.to_uppercase(), &format!("{route}?repo={}", world.home().display()));
                let response = request.header("content-type", "application/json").body("{}").send().unwrap();
                assert!(response.status().is_client_error(), "{method} {route}");
                refusals += usize::from(response.text().unwrap().contains("is not indexed"));
            }
        }
    }
    assert!(refusals > 30, "only {refusals} routes got as far as the root");
    let call = tool_call("blast", json!({ "repo": world.home() }));
    assert_has(&with_input(&world, &["mcp"], call).exits(0), "is not indexed");
    assert_eq!(files_below(&world.home()), before);
}
