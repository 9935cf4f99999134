//! Each fault ends in a right answer or a clear error, and loses no lesson, plan or setting.

mod cache;
#[cfg(target_os = "linux")]
mod disk;
#[cfg(target_os = "linux")]
mod events;
#[cfg(target_os = "linux")]
mod git;
#[cfg(target_os = "linux")]
mod load;
#[cfg(target_os = "linux")]
mod namespace;
mod roots;
mod versions;

use serde_json::Value;

use crate::support::{Repo, World, column};

const PROJECT: &str = "--- lib.ts\nexport const lib = 1\n--- user.ts\nimport { lib } from './lib'; lib";
const USER: &str = "import { lib } from './lib'; lib";
#[cfg(target_os = "linux")]
const NESTED_USER: &str = "import { lib } from '../lib'; lib";

/// The project with a lesson, a plan, a choice and another folder that is switched off.
fn furnished(world: &World) -> Repo<'_> {
    let repo = world.repo(PROJECT);
    repo.nexus(&["lessons", "add", "Keep lib small", "--files", "lib.ts"]).exits(0);
    repo.nexus(&["plan", "new", "endure", "--goal", "Nothing is lost"]).exits(0);
    repo.nexus(&["plan", "set", "--mode", "continuous"]).exits(0);
    world.folder("private", "--- a.ts").nexus(&["repos", "off"]).exits(0);
    repo
}

#[track_caller]
fn assert_nothing_is_lost(repo: &Repo) {
    assert_eq!(column(&repo.json(&["lessons", "search", "small"])["lessons"], "title"), ["Keep lib small"]);
    let plan = repo.json(&["plan", "show"]);
    assert_eq!([&plan["goal"], &plan["execution_mode"]], ["Nothing is lost", "continuous"]);
    repo.world.nexus(&["-C", "private", "status"]).fails(2, &["switched off"]);
}

/// Asks the daemon itself, since the command line would hide its failure behind a fresh index.
#[track_caller]
fn ask(repo: &Repo, route: &str, query: &str) -> Value {
    let request = repo.world.request("GET", &format!("{route}?repo={}&{query}", repo.root.display()));
    let response = request.send().unwrap();
    let (status, text) = (response.status(), response.text().unwrap());
    assert_eq!(status, 200, "{text}");
    serde_json::from_str(&text).unwrap()
}

#[track_caller]
fn assert_users(repo: &Repo, expected: &[&str]) {
    let mut users = column(&ask(repo, "/blast", "target=lib.ts&depth=1")["impacts"], "file");
    users.sort();
    assert_eq!(users, expected);
}
