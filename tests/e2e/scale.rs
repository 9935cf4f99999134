//! Repositories that are large in one direction. What is cut short there must still be counted right.

use serde_json::json;

use crate::support::{World, assert_has, column};

fn files(count: usize, file: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| format!("\n--- {}", file(at))).collect()
}

/// `m0.ts` declares `v`, and each later file passes it on.
fn reexports(length: usize, what: &str) -> String {
    let chain = files(length, |at| match at {
        0 => "m0.ts\nexport const v = 1".into(),
        _ => format!("m{at}.ts\nexport {what} from './m{}'", at - 1),
    });
    format!("{chain}\n--- user.ts\nimport {{ v }} from './m{}'\nexport const used = v", length - 1)
}

#[test]
fn tests_beyond_those_that_are_ranked_are_counted_and_can_be_listed() {
    let world = World::new();
    let tests = files(600, |at| format!("t/{at}.test.ts\nimport {{ a, b }} from '../lib'\nit('x', () => [a, b])"));
    let repo = world.repo(&format!("\n--- lib.ts\nexport const a = 1\nexport const b = 2{tests}"));
    let check = |target: &[&str]| {
        let [few, all] = ["3", "0"].map(|limit| repo.json(&[&["tests", "--limit", limit], target].concat()));
        assert_eq!((&few["total"], &all["total"]), (&json!(600), &json!(600)));
        let all = column(&all["tests"], "file");
        assert_eq!((all.len(), &all[..3]), (600, &column(&few["tests"], "file")[..]));
    };
    check(&["lib.ts"]);
    // The tests of a removed export are found in the earlier graph, and are the same ones.
    repo.write("lib.ts", "export const a = 3");
    check(&[]);
    assert_eq!(repo.json(&["status"])["change"]["tests"], 600);
}

#[test]
fn a_long_chain_is_shortened_in_via_and_whole_in_edges() {
    let world = World::new();
    let repo = world.repo(&reexports(60, "{ v }"));
    let report = repo.json(&["blast", "m0.ts"]);
    let (via, omitted) = (report["impacts"][0]["via"].as_array().unwrap(), &report["impacts"][0]["via_omitted"]);
    assert_eq!((via.len(), omitted), (50, &json!(11)));
    assert_eq!([&via[0], &via[1], &via[49]], ["m0.ts", "m12.ts", "user.ts"]);
    assert_eq!(column(&report["edges"], "from"), (0..60).map(|at| format!("m{at}.ts")).collect::<Vec<_>>());
    assert_has(&repo.nexus(&["blast", "m0.ts", "--format", "markdown"]).exits(0), "11 more");
}

#[test]
fn in_a_long_chain_of_re_exports_only_the_link_that_broke_is_blamed() {
    let world = World::new();
    let repo = world.repo(&reexports(30, "{ v }"));
    repo.write("m0.ts", "export const w = 1");
    assert_eq!(column(&repo.nexus(&["check", "--all", "--json"]).json(1)["problems"], "file"), ["m1.ts"]);
    repo.write_all(&reexports(30, "*"));
    assert_eq!(repo.json(&["check", "--all"])["total"], 0);
    assert_eq!(repo.users("m15.ts"), ["user.ts"]);
    repo.write("m0.ts", "export const w = 1");
    assert_eq!(column(&repo.nexus(&["check", "--all", "--json"]).json(1)["problems"], "file"), ["user.ts"]);
}

#[test]
fn when_changes_are_too_many_to_follow_apart_their_users_are_still_found_and_that_is_said() {
    let world = World::new();
    let repo = world.repo(&reexports(600, "*"));
    (0..600).for_each(|at| repo.write(&format!("m{at}.ts"), repo.read(&format!("m{at}.ts")) + "\nconsole.log(1)"));
    let report = repo.json(&["blast"]);
    assert_eq!(column(&report["impacts"], "file"), ["user.ts"]);
    assert_eq!(report["level"], "UNKNOWN");
    assert_has(&column(&report["uncertainties"], "message").concat(), "may be undercounted");
}

#[test]
fn each_change_on_a_chain_is_tested_only_if_a_test_lies_beyond_it() {
    let world = World::new();
    let link = |at: usize| match at {
        0 => "m0.ts\nexport const v0 = () => 0".into(),
        _ => format!("m{at}.ts\nimport {{ v{0} }} from './m{0}'\nexport const v{at} = () => v{0}() + 0", at - 1),
    };
    let repo = world.repo(&(files(9, link) + "\n--- a.test.ts\nimport { v5 } from './m5'\nit('x', v5)"));
    (1..9).for_each(|at| repo.replace(&format!("m{at}.ts"), "+ 0", "+ 1"));
    let report = repo.json(&["blast"]);
    let untested = report["changes"].as_array().unwrap().iter().filter(|change| change["untested"] == true);
    let mut untested: Vec<_> = untested.map(|change| change["symbol"].as_str().unwrap()).collect();
    untested.sort_unstable();
    assert_eq!(untested, ["v6", "v7", "v8"]);
}

#[test]
fn a_committed_yarn_release_is_not_parsed_and_so_never_called_harmless() {
    let world = World::new();
    let repo = world
        .repo("\n--- .yarn/releases/yarn-4.0.0.cjs\nrequire('./gone')\n--- yarn-setup.cjs\nrequire('./a')\n--- a.js");
    assert_eq!(repo.json(&["check", "--all"])["total"], 0);
    assert_eq!(repo.users("a.js"), ["yarn-setup.cjs"]);
    assert_eq!(repo.json(&["blast", ".yarn/releases/yarn-4.0.0.cjs"])["level"], "UNKNOWN");
}
