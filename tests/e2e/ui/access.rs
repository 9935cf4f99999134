use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::{SHOP, answer};
use crate::support::{NEXUS, Repo, World, assert_has, run};

fn code_in(link: &str) -> String {
    link.split("code=").nth(1).unwrap()[..64].into()
}

fn redeem(world: &World, code: &str) -> (u16, Value) {
    answer(world.anonymous_request("POST", "/ui/tokens").bearer_auth(code))
}

fn page_token(repo: &Repo) -> String {
    let code = code_in(&repo.nexus(&["ui", "--print"]).exits(0));
    redeem(repo.world, &code).1["token"].as_str().unwrap().into()
}

fn status_with(token: &str, repo: &Repo) -> u16 {
    answer(repo.world.anonymous_request("GET", &format!("/status?repo={}", repo.root.display())).bearer_auth(token)).0
}

#[test]
fn the_browser_gets_only_the_name_of_a_private_file_whose_code_works_once() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let browser = "sh -c 'echo \"$@\" >../arguments' browser";
    let said = run(world.command(NEXUS).current_dir(&repo.root).env("BROWSER", browser).arg("ui")).exits(0);
    let arguments = fs::read_to_string(world.path("arguments")).unwrap();
    let file = std::path::Path::new(arguments.trim_end());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let redirect = fs::read_to_string(file).unwrap();
    let code = code_in(&redirect);

    assert_eq!(status_with(&code, &repo), 401);
    let (status, bought) = redeem(&world, &code);
    assert_eq!((status, redeem(&world, &code).0), (200, 401));
    let (token, info) = (bought["token"].as_str().unwrap(), world.daemon_info());
    assert_eq!(status_with(token, &repo), 200);
    assert_eq!(status_with(bought["id"].as_str().unwrap(), &repo), 401);
    assert_eq!(world.state().join("pages.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let seen = said + &arguments + &world.nexus(&["daemon", "logs"]).exits(0);
    for secret in [&code, token, info["token"].as_str().unwrap()] {
        assert!(!seen.contains(secret));
    }
    assert!(!(redirect + &bought.to_string()).contains(info["token"].as_str().unwrap()));
}

#[test]
fn without_a_browser_it_prints_a_link_with_the_targets_from_the_root() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let output = repo.nexus(&["-C", "src", "ui", "cart.ts#total"]);
    assert_has(&output.stderr, "No browser could be started");
    assert_has(&output.exits(0), "/ui/#/change?target=src%2Fcart.ts%23total&code=");
    repo.nexus(&["ui", "src/carts.ts"]).fails(2, &["did you mean src/cart.ts"]);
    repo.nexus(&["ui", "--no-daemon"]).fails(2, &["served by the daemon"]);
    world.nexus(&["-C", "/", "ui"]).fails(2, &["is not indexed"]);
}

#[test]
fn a_page_token_only_reads_and_only_about_its_repository() {
    let world = World::new();
    let (repo, other) = (world.repo(SHOP), world.folder("other", SHOP));
    let (token, root) = (page_token(&repo), repo.root.display());
    let ask = |method: &str, route: &str| answer(world.anonymous_request(method, route).bearer_auth(&token)).0;
    let (_, description) = answer(world.anonymous_request("GET", "/openapi.json"));
    for (route, methods) in description["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "get") {
            let expected = if route == "/ui/tokens" { 200 } else { 403 };
            assert_eq!(ask(&method.to_uppercase(), &format!("{route}?repo={root}")), expected, "{method} {route}");
        }
    }
    assert_eq!(status_with(&token, &other), 403);
    assert_eq!(ask("GET", &format!("/status?repo={root}&%72epo={}", other.root.display())), 403);
    assert_eq!(ask("GET", &format!("/sessions?repo={root}&all_repos=true")), 403);
    assert_eq!(ask("GET", &format!("/repos?repo={root}")), 403);
}

#[test]
fn a_page_token_outlives_the_daemon_but_not_its_port_or_its_time_and_a_reload_code_does_not() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let url = || world.daemon_info()["url"].as_str().unwrap().to_owned();
    let restart = |meanwhile: &dyn Fn() -> Option<TcpListener>| {
        world.nexus(&["daemon", "stop"]).exits(0);
        let _held = meanwhile();
        world.nexus(&["daemon", "start"]).exits(0);
    };
    // Another test can be given the port in the moment that it is free.
    let survivor = |_| {
        let (token, former) = (page_token(&repo), url());
        let reload_code = redeem(&world, &token).1["reload_code"].as_str().unwrap().to_owned();
        assert_eq!(
            (&redeem(&world, &reload_code).1["token"], status_with(&reload_code, &repo)),
            (&token.clone().into(), 401)
        );
        restart(&|| None);
        (status_with(&token, &repo) == 200).then_some((token, reload_code, former))
    };
    let (token, reload_code, former) = (0..3).find_map(survivor).unwrap();
    assert_eq!(redeem(&world, &reload_code).0, 401);
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    assert_eq!(answer(client.get(format!("{former}/status?repo={}", repo.root.display())).bearer_auth(&token)).0, 200);
    assert_ne!(url(), former, "new links lead where nobody else can have served a page");
    restart(&|| TcpListener::bind(former.trim_start_matches("http://")).ok());
    assert_eq!(status_with(&token, &repo), 401);

    let token = page_token(&repo);
    restart(&|| {
        let file = world.state().join("pages.json");
        let mut saved: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        saved["tokens"].as_array_mut().unwrap().iter_mut().for_each(|it| it["expires_at"] = 1.into());
        fs::write(file, saved.to_string()).unwrap();
        None
    });
    assert_eq!(status_with(&token, &repo), 401);
}

#[test]
fn every_file_of_the_page_is_served_under_a_strict_policy() {
    let world = World::new();
    world.nexus(&["daemon", "start"]).exits(0);
    let source = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/daemon/page"));
    for folder in ["", "style/", "views/"] {
        let names = source.join(folder).read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
        for name in names.filter(|name| name.contains('.') && name != "tsconfig.json") {
            let route = format!("/ui/{folder}{}", name.replace("index.html", ""));
            let response = world.anonymous_request("GET", &route).send().unwrap();
            assert_eq!(response.status(), 200, "add {folder}{name} to daemon/src/features/page/assets.rs");
            assert_has(response.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
            assert_eq!(response.text().unwrap(), fs::read_to_string(source.join(folder).join(name)).unwrap());
        }
    }
    assert_eq!(answer(world.anonymous_request("GET", "/ui/").header("host", "rebound.example")).0, 403);
}
