use std::io::{BufRead, BufReader};

use serde_json::Value;

use super::{SHOP, answer};
use crate::support::{World, column};

#[test]
fn the_pulse_changes_with_what_changed_and_with_nothing_else() {
    for settings in ["", "watch = 'poll'"] {
        let world = World::new();
        let repo = world.repo(&format!("{SHOP}\n--- .gitignore\n*.log\n--- .opencode/nexus.toml\n{settings}"));
        repo.nexus(&["status"]).exits(0);
        let pulse = || answer(world.request("GET", &format!("/events?repo={}", repo.root.display()))).1;
        let moved_by = |action: &dyn Fn()| {
            let before = pulse();
            action();
            let after = pulse();
            before.as_object().unwrap().keys().filter(|key| before[key] != after[key]).cloned().collect::<Vec<_>>()
        };
        assert_eq!(moved_by(&|| repo.write("debug.log", "noise")), [""; 0]);
        assert_eq!(moved_by(&|| repo.write("README.md", "words")), ["files"]);
        assert_eq!(moved_by(&|| repo.commit("Explain")), ["git"]);
        assert_eq!(moved_by(&|| _ = repo.json(&["lessons", "add", "src/cart.ts counts in cents"])), ["records"]);
        assert_eq!(
            moved_by(&|| _ = repo.json(&["checkpoint", "add", "a b c", "d e f", "--session", "s"])),
            ["records"]
        );
        assert_eq!(moved_by(&|| std::fs::create_dir_all(world.state().join("jobs/1")).unwrap()), ["jobs"]);
    }
}

#[test]
fn the_stream_sends_a_pulse_after_an_edit_and_ends_with_the_daemon() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.nexus(&["status"]).exits(0);
    let request = world.request("GET", &format!("/events?repo={}", repo.root.display()));
    let stream = BufReader::new(request.header("accept", "text/event-stream").send().unwrap());
    let data = |line: String| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok();
    let mut pulses = stream.lines().map(Result::unwrap).filter_map(data).take(6).filter(|it| it["files"].is_string());
    let first = pulses.next().unwrap();
    repo.write("src/new.ts", "export {}");
    assert_ne!(pulses.next().unwrap()["files"], first["files"]);
    world.nexus(&["daemon", "stop"]).exits(0);
    assert!(pulses.count() <= 1);
}

#[test]
fn lines_are_those_that_use_an_import_under_any_name_and_only_of_code() {
    let world = World::new();
    let repo = world.repo(&format!("{SHOP}\n--- .env\nKEY=1\n--- keys.json\n{{}}"));
    repo.nexus(&["status"]).exits(0);
    let lines =
        |query: &str| answer(world.request("GET", &format!("/graph/lines?repo={}&{query}", repo.root.display())));
    let marked = |query: &str| {
        let (_, excerpt) = lines(&format!("file=src/checkout.ts&{query}"));
        let marked = excerpt["lines"].as_array().unwrap().iter().filter(|line| line["marked"] == true);
        column(&marked.cloned().collect(), "number")
    };
    assert_eq!(marked("from=src/cart.ts&symbol=total"), ["1", "2"]);
    assert_eq!(marked("from=src/cart.ts&symbol=default"), ["1", "8"]);
    assert_eq!(marked("from=src/cart.ts"), ["1", "2", "8"]);
    assert_eq!(marked("line=4000"), [""; 0]);
    for file in [".env", "keys.json", "../home/.gitconfig"] {
        assert_eq!(lines(&format!("file={file}&line=1")).0, 400);
    }
}

#[test]
fn every_operation_has_a_description_and_an_example_that_the_daemon_understands() {
    let world = World::new();
    let repo = world.repo(SHOP);
    repo.nexus(&["status"]).exits(0);
    let description = world.anonymous_request("GET", "/openapi.json").send().unwrap().text().unwrap();
    let description: Value =
        serde_json::from_str(&description.replace("/home/me/shop", repo.root.to_str().unwrap())).unwrap();
    let mut lacking = Vec::new();
    for (route, methods) in description["paths"].as_object().unwrap().iter().filter(|(route, _)| *route != "/shutdown")
    {
        for (method, operation) in methods.as_object().unwrap() {
            let method = method.to_uppercase();
            assert!(operation["description"].is_string(), "give the function of {method} {route} a doc comment");
            assert!(operation["responses"]["default"].is_object(), "{method} {route} describes no errors");
            let mut url = reqwest::Url::parse("http://daemon/?").unwrap();
            for parameter in operation["parameters"].as_array().into_iter().flatten() {
                let example = parameter["example"].get(0).unwrap_or(&parameter["example"]);
                if !example.is_null() {
                    let value = example.as_str().map_or_else(|| example.to_string(), str::to_owned);
                    url.query_pairs_mut().append_pair(parameter["name"].as_str().unwrap(), &value);
                }
            }
            let body = &operation["requestBody"]["content"]["application/json"]["example"];
            let request = world.request(&method, &format!("{route}?{}", url.query().unwrap()));
            let (_, problem) = answer(request.header("content-type", "application/json").body(body.to_string()));
            match problem["type"].as_str() {
                Some("urn:nexus:bad-parameter") => {
                    lacking.push(format!("{method} {route}?NAME=VALUE  ({})", problem["detail"]))
                }
                Some("urn:nexus:bad-body") => {
                    lacking.push(format!("{method} {route} {{JSON}}  ({})", problem["detail"]))
                }
                _ => {}
            }
        }
    }
    assert!(
        lacking.is_empty(),
        "add to, or correct in, daemon/src/features/page/examples.txt:\n{}",
        lacking.join("\n")
    );
}
