//! The local API: its description, its guards and its errors.

use std::os::unix::fs::{PermissionsExt, symlink};

use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use crate::support::{World, assert_has};

const PROJECT: &str = "--- a.ts\nexport const a = 1\n--- b.ts\nimport { a } from './a'\nexport const b = a";

#[track_caller]
fn refused(request: RequestBuilder, status: u16) -> Value {
    let response = request.send().unwrap();
    assert_eq!(response.status(), status);
    assert_eq!(response.headers()["content-type"], "application/problem+json");
    assert!(!response.headers().contains_key("access-control-allow-origin"));
    let problem: Value = serde_json::from_str(&response.text().unwrap()).unwrap();
    assert_eq!(problem["status"], status);
    problem
}

#[test]
fn the_committed_description_is_the_served_one() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    let served = world.anonymous_request("GET", "/openapi.json").send().unwrap().text().unwrap();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == served, "run this test with UPDATE_OPENAPI=1");
}

#[test]
fn every_route_but_health_needs_the_token_and_none_gives_it_out() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["status"]).exits(0);
    let description = world.anonymous_request("GET", "/openapi.json").send().unwrap().text().unwrap();
    let description: Value = serde_json::from_str(&description).unwrap();
    let token = world.daemon_info()["token"].as_str().unwrap().to_owned();
    for (route, methods) in description["paths"].as_object().unwrap() {
        let route = format!("{route}?repo={}", repo.root.display());
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            if !route.starts_with("/health?") {
                refused(world.anonymous_request(&method, &route), 401);
                refused(world.anonymous_request(&method, &route).bearer_auth("0".repeat(64)), 401);
            }
            if method == "GET" {
                assert!(!world.request("GET", &route).send().unwrap().text().unwrap().contains(&token));
            }
        }
    }
    assert!(!world.nexus(&["daemon", "logs"]).exits(0).contains(&token));
    assert!(!world.nexus(&["daemon", "status", "--json"]).exits(0).contains(&token));
    let mode = |name: &str| world.state().join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(""), mode("daemon.json"), mode("nexusd.log")], [0o700, 0o600, 0o600]);
    assert_has(world.daemon_info()["url"].as_str().unwrap(), "http://127.0.0.1:");
}

#[test]
fn requests_that_a_web_page_could_make_are_refused() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["status"]).exits(0);
    let refresh = || world.request("POST", &format!("/refresh?repo={}", repo.root.display()));
    refused(refresh().header("host", "rebound.example"), 403);
    refused(world.request("GET", "/health").header("host", "rebound.example"), 403);
    refused(refresh().header("origin", "https://page.example"), 403);
    refused(refresh().header("origin", "null"), 403);
    refused(refresh().header("content-type", "text/plain").body("{}"), 415);
    assert_eq!(refresh().header("origin", world.daemon_info()["url"].as_str().unwrap()).send().unwrap().status(), 202);
}

#[test]
fn faults_are_problems_that_name_the_cause() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["status"]).exits(0);
    let root = repo.root.display();
    let cases = [
        ("/blast".to_owned(), 400, "repo"),
        ("/blast?repo=relative".into(), 400, "absolute"),
        (format!("/blast?repo={root}&depth=deep"), 400, "depth: invalid digit"),
        (format!("/lessons?repo={root}&stale=1"), 400, "stale: "),
        (format!("/blast?repo={root}&targets=a.ts"), 400, "no parameter `targets`"),
        (format!("/blast?repo={root}&target=c.ts"), 404, "c.ts"),
        (format!("/status?repo={root}&format=dot"), 400, "diagram"),
        ("/nothing".into(), 404, "route"),
        ("/refresh".into(), 405, "method"),
    ];
    for (route, status, cause) in cases {
        assert_has(refused(world.request("GET", &route), status)["detail"].as_str().unwrap(), cause);
    }
}

#[test]
fn a_request_that_was_meant_for_one_note_never_removes_all() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.nexus(&["note", "Cents"]).exits(0);
    let notes = |method, query: &str| world.request(method, &format!("/notes?repo={}{query}", repo.root.display()));
    let with_body = |method, body| notes(method, "").header("content-type", "application/json").body::<&str>(body);
    assert_eq!(refused(notes("DELETE", "&note=abcd"), 400)["hint"], "it takes repo, format, limit, id");
    refused(notes("DELETE", "&id="), 404);
    refused(with_body("DELETE", r#"{"id": "abcd"}"#), 400);
    repo.nexus(&["note", "--remove", ""]).fails(2, &["no note"]);
    assert!(!refused(with_body("POST", r#"{"txet": "a"}"#), 422).to_string().contains("MiB"));
    assert_has(&repo.nexus(&["note"]).exits(0), "Cents");
    assert_eq!(notes("DELETE", "").send().unwrap().status(), 200);
    assert_eq!(repo.nexus(&["note"]).exits(0), "No notes.\n");
}

#[test]
fn nothing_outside_the_root_is_read_or_written() {
    let world = World::new();
    let outside = world.folder("outside", "--- secret.ts\nexport const secret = 1");
    let repo = world.repo("--- a.ts\nimport './link'\nimport './folder/secret'\nimport '../outside/secret'");
    repo.nexus(&["status"]).exits(0);
    symlink(outside.path("secret.ts"), repo.path("link.ts")).unwrap();
    symlink("../outside", repo.path("folder")).unwrap();
    assert_eq!(repo.json(&["graph", "find", "secret"])["total"], 0);
    assert_eq!(repo.json(&["status"])["index"]["unresolved_imports"], 3);
    for target in ["../outside/secret.ts", "folder/secret.ts", outside.path("secret.ts").to_str().unwrap()] {
        repo.nexus(&["graph", "outline", target]).fails(2, &["outside"]);
    }
    assert_eq!(repo.json(&["blast", "link.ts"])["level"], "UNKNOWN");

    symlink("../outside", repo.path(".opencode")).unwrap();
    repo.nexus(&["graph", "build"]).fails(2, &["outside the repository"]);
    repo.nexus(&["blast", "a.ts", "--task", "../../x"]).fails(2, &["not a task id"]);
    assert_eq!(std::fs::read_dir(&outside.root).unwrap().count(), 1);
}

#[test]
fn home_and_the_file_system_root_are_refused() {
    let world = World::new();
    let home = world.home();
    for dir in ["/", home.to_str().unwrap()] {
        for command in [
            &["status"][..],
            &["repos", "add"],
            &["graph", "build"],
            &["refresh"],
            &["init"],
            &["status", "--no-daemon"],
        ] {
            world.nexus(&[&["-C", dir], command].concat()).fails(2, &["is not indexed"]);
        }
    }
    assert!(!home.join(".opencode").exists());
    assert_eq!(world.nexus(&["repos", "--json"]).json(0)["repos"], serde_json::json!([]));
}
