//! From a diff to changes, users, a level and broken imports.

use serde_json::{Value, json};

use crate::support::{Repo, World, assert_has, column};

const PROJECT: &str = "
--- package.json
{\"version\": \"1.0.0\", \"dependencies\": {\"left-pad\": \"1\", \"zod\": \"3\"}}
--- lib.ts
import 'left-pad'
export function used(a: number) { return a }
export function spare() { return 1 }
--- index.ts
export * from './lib'
export * as space from './lib'
--- direct.ts
import { used } from './lib'
export const direct = () => used(1)
--- barrel.ts
import { used } from './index'
used(1)
--- namespace.ts
import * as all from './index'
all.space.used(1)
--- bystander.ts
import { spare } from './index'
spare()
--- lib.test.ts
import { used } from './lib'
test('used', () => used(1))";

const USERS: [&str; 4] = ["barrel.ts", "direct.ts", "namespace.ts", "lib.test.ts"];

fn changes(report: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        format!(
            "{} {}#{}",
            it["kind"].as_str().unwrap(),
            it["file"].as_str().unwrap(),
            it["symbol"].as_str().unwrap_or("")
        )
    };
    report["changes"].as_array().unwrap().iter().map(describe).collect()
}

fn problems(repo: &Repo, arguments: &[&str]) -> Vec<String> {
    let output = repo.nexus(&[&["check", "--json"], arguments].concat());
    let found: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(output.code, i32::from(found["total"] != 0));
    column(&found["problems"], "file")
        .iter()
        .zip(column(&found["problems"], "line"))
        .map(|(file, line)| format!("{file}:{line}"))
        .collect()
}

#[test]
fn each_kind_of_change_reaches_only_its_own_users() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let cases: [(&str, &str, &[&str], &[&str]); 7] = [
        ("{ return a }", "{\r\n  // Why.\r\n  return a;\r\n}", &[], &[]),
        ("return a", "return -a", &["body lib.ts#used"], &USERS),
        ("a: number", "a: string", &["signature lib.ts#used"], &USERS),
        ("return 1 }", "return 1 }\nexport const more = 2", &["added lib.ts#more"], &[]),
        ("export function spare() { return 1 }", "", &["removed lib.ts#spare"], &["bystander.ts"]),
        ("export function spare", "function spare", &["removed lib.ts#spare"], &["bystander.ts"]),
        (
            "import 'left-pad'",
            "start()",
            &["module lib.ts#"],
            &["barrel.ts", "bystander.ts", "direct.ts", "namespace.ts", "lib.test.ts"],
        ),
    ];
    for (old, new, expected, users) in cases {
        repo.replace("lib.ts", old, new);
        let report = repo.json(&["blast"]);
        assert_eq!(changes(&report), expected);
        assert_eq!(column(&report["impacts"], "file"), users, "{new}");
        repo.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn an_import_that_means_the_same_is_no_change_and_one_that_does_not_is() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.replace("direct.ts", "'./lib'", "'./index'");
    assert_eq!(changes(&repo.json(&["blast"])), [""; 0]);
    repo.replace("direct.ts", "{ used }", "{ spare as used }");
    assert_eq!(changes(&repo.json(&["blast"])), ["body direct.ts#direct"]);
}

#[test]
fn reach_alone_is_never_high() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let write_users = |argument: &str| {
        (0..8).for_each(|at| {
            repo.write(
                &format!("u{at}.ts"),
                format!("import {{ used, spare }} from './lib'\nused({argument}); spare()"),
            )
        })
    };
    write_users("1");
    repo.commit("Users");
    let level = |old: &str, new: &str| {
        repo.replace("lib.ts", old, new);
        let report = repo.json(&["blast"]);
        repo.git(&["checkout", "-q", "."]);
        format!("{} {}", report["level"], report["reasons"][0]).replace('"', "")
    };
    assert_has(&level("return a", "return -a"), "MEDIUM 11 files use it directly");
    assert_has(&level("a: number", "a: number, b = 1"), "MEDIUM");
    assert_has(&level("a: number", "a: number, b: number"), "HIGH 12 uses are broken");
    assert_has(&level("a: number", "a: string"), "UNKNOWN the signature of used changed, and barrel.ts:2 was not");
    assert_has(&level("return 1", "return 2"), "MEDIUM 9 files use it directly");
    assert_has(&level("spare", "renamed"), "HIGH 9 imports are broken");

    write_users("1, 2");
    ["barrel.ts", "direct.ts", "namespace.ts"].iter().for_each(|user| repo.replace(user, "used(1)", "used(1, 2)"));
    repo.replace("lib.test.ts", "used(1)", "used(1, 2)");
    assert_has(&level("a: number", "a: number, b: number"), "MEDIUM");
}

#[test]
fn the_report_puts_untouched_users_first_and_names_untested_changes() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    repo.replace("lib.ts", "return a", "return -a");
    repo.replace("lib.ts", "return 1", "return 2");
    repo.replace("barrel.ts", "used(1)", "used(2)");
    let expected = "MEDIUM: 2 files changed since main
  4 files use it directly

Changes (3)
  body      lib.ts#used
  body      lib.ts#spare
  module    barrel.ts

Used by (4)
  bystander.ts:2  spare
  direct.ts:2  used
  namespace.ts:2  used
  barrel.ts:2  used  (edited)

Re-exported by (1)
  index.ts

Tests, likeliest to fail first (1)
  lib.test.ts

Changes that no test reaches (2)
  lib.ts#spare
  barrel.ts

What Nexus could not see (1)
  barrel.ts is imported by nothing, but a command or a page may start it by its path
";
    assert_eq!(repo.nexus(&["blast"]).exits(0), expected);
    assert_has(&repo.nexus(&["status"]).exits(0), "Change  MEDIUM: 2 files since main, 1 affected test");
}

#[test]
fn the_report_leads_with_what_to_do_change_by_change() {
    let world = World::new();
    let repo = world.repo(
        "--- cart.ts\nexport class Cart {\n  add(item: string) {}\n  total() {}\n  tag(name: string) {}\n}\n\
         --- till.ts\nimport { Cart } from './cart'\nexport const buy = (cart: Cart) => cart.add('tea')\n\
         export const gift = (cart: Cart) => cart.add('mug')\nexport const mark = (cart: Cart) => cart.tag('new')",
    );
    for (old, new) in
        [("item: string", "item: string, count: number"), ("total", "sum"), ("name: string", "name: number")]
    {
        repo.replace("cart.ts", old, new);
    }
    repo.replace("till.ts", "'tea'", "'tea', 1");
    let expected = "Breaking changes (3)
  cart.ts:2  Cart.add has a new signature; 2 uses: 1 updated, 1 broken
    add(item: string) -> add(item: string, count: number)
    till.ts:3: calls Cart.add without an argument for count
  cart.ts:4  Cart.tag has a new signature; 1 use: 1 not updated
    tag(name: string) -> tag(name: number)
    till.ts:4: not updated
  cart.ts  Cart.total renamed to Cart.sum; no use is known to be broken
";
    assert_has(&repo.nexus(&["blast"]).exits(0), expected);
    let change = &repo.json(&["blast"])["changes"][0];
    assert_eq!([&change["symbol"], &change["before"]], ["Cart.add", "add(item: string)"]);
}

#[test]
fn a_huge_change_is_brief_with_true_totals_and_a_way_to_the_rest() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    for at in 0..200 {
        repo.write(&format!("some/rather/long/path/made-{at}.ts"), "import './gone'\nexport const made = 1");
        repo.write(&format!("some/rather/long/path/made-{at}.test.ts"), format!("import './made-{at}'\nit('is')"));
    }
    for (question, total) in [("blast", "400 files"), ("check", "200"), ("tests", "200")] {
        let text = repo.nexus(&[question]).stdout;
        assert!(text.len() <= 2048 && text.contains(total) && text.contains("--limit 0"), "{text}");
        assert!(repo.nexus(&[question, "--limit", "0"]).stdout.matches("made-").count() >= 200);
    }
}

#[test]
fn a_component_is_changed_by_its_script_or_its_markup_and_its_exports_are_checked() {
    for (name, template) in [("A.vue", "<template><p>{{ limit }}</p></template>"), ("A.svelte", "<p>{limit}</p>")] {
        let world = World::new();
        let repo = world.repo(&format!(
            "--- {name}\n<script module lang=\"ts\">\nexport const limit = 1\n</script>\n{template}\n\
             --- page.ts\nimport A from './{name}'\nA\n--- limits.ts\nimport {{ limit }} from './{name}'\nlimit"
        ));
        for (old, new, broken) in
            [("<p>", "<p hidden>", &[][..]), ("= 1", "= 2", &[]), ("const limit", "const most", &["limits.ts:1"])]
        {
            repo.replace(name, old, new);
            assert_eq!(column(&repo.json(&["blast"])["impacts"], "file"), ["limits.ts", "page.ts"], "{name} {new}");
            assert_eq!(problems(&repo, &[]), broken, "{name} {new}");
            repo.git(&["checkout", "-q", "."]);
        }
    }
}

#[test]
fn a_renamed_export_is_caught_in_every_file_that_uses_it() {
    let world = World::new();
    let repo = world.repo(&format!(
        "{PROJECT}\n--- named.ts\nexport {{ used as again }} from './lib'\n--- far.ts\nimport {{ again }} from './named'\n\
         --- lazy.js\nimport('./index').then(m => m.used)\n--- old.ts\nimport {{ never }} from './lib'\n\
         --- common.js\nmodule.exports = {{ kept() {{}} }}\n--- required.js\nconst {{ kept, maybe }} = require('./common')"
    ));
    assert_eq!(problems(&repo, &[]), [""; 0]);
    assert_eq!(problems(&repo, &["--all"]), ["old.ts:1"]);
    repo.replace("lib.ts", "used", "renamed");
    repo.replace("common.js", "kept", "gone");
    repo.replace("old.ts", "import", "\nimport");
    assert_eq!(
        problems(&repo, &[]),
        ["barrel.ts:1", "direct.ts:1", "lazy.js:1", "lib.test.ts:1", "named.ts:1", "namespace.ts:2", "required.js:1"]
    );
    assert_has(
        &repo.nexus(&["check"]).exits(1),
        "direct.ts:1: imports used from \"./lib\", but lib.ts does not export it",
    );
}

#[test]
fn a_lost_export_is_caught_even_where_not_every_name_can_be_listed() {
    let world = World::new();
    let repo = world.repo(
        "--- open.ts\nexport * from 'zod'\nexport const a = 1\n--- added.ts\nexport const b = 1\n--- own.ts\nexport const c = 1\n\
         --- user.ts\nimport { a } from './open'\nimport { b } from './added'\nimport { c } from './own'\ndeclare module './added' {}",
    );
    repo.write("own.ts", "export * from 'a-package-that-has-c'");
    assert_eq!(problems(&repo, &[]), [""; 0]);
    repo.commit("Use the package");
    repo.replace("open.ts", "const a", "const renamed");
    repo.replace("added.ts", "const b", "const renamed");
    assert_eq!(problems(&repo, &[]), ["user.ts:1", "user.ts:2"]);
}

#[test]
fn what_cannot_be_decided_is_not_a_problem() {
    let world = World::new();
    let repo = world.repo(
        "--- .gitignore\ngenerated/\n--- open.ts\nexport * from 'zod'\n--- dynamic.js\nObject.assign(exports, more())\n\
         --- half.ts\nexport const a = (\n--- closed.ts\nexport const a = 1\n--- types.d.ts\ndeclare module '*.svg'\n\
         --- augment.ts\nimport './added'\ndeclare module './added' { export const extra: 1 }\n--- added.ts\nexport {}",
    );
    repo.write(
        "new.ts",
        "import { a } from './open'; import { b } from './dynamic'; import { c } from './half'; import { extra } from './added'\n\
         import './generated/client'; import './logo.svg'; import text from './closed?raw'; import '~/alias'; import 'undeclared'\n\
         import './$types'; try { require('./optional') } catch {}\n// @ts-expect-error\nimport { gone } from './closed'",
    );
    assert_eq!([problems(&repo, &[]), problems(&repo, &["--all"])], [[""; 0]; 2]);
    repo.write("typo.ts", "import './closd'\nimport { b } from './closed'");
    assert_eq!(problems(&repo, &[]), ["typo.ts:1", "typo.ts:2"]);
}

#[test]
fn renamed_and_deleted_files_keep_their_former_users() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let everyone = ["barrel.ts", "bystander.ts", "direct.ts", "lib.test.ts", "namespace.ts"];
    repo.rename("lib.ts", "möved.ts");
    let report = repo.json(&["blast"]);
    assert_eq!(
        (changes(&report), &report["changes"][0]["renamed_from"]),
        (vec!["module möved.ts#".to_owned()], &json!("lib.ts"))
    );
    assert_eq!((&report["level"], &report["totals"]["impacts"]), (&json!("HIGH"), &json!(5)));
    assert_eq!(problems(&repo, &[]), ["direct.ts:1", "index.ts:1", "lib.test.ts:1"]);

    ["direct.ts", "index.ts", "lib.test.ts"].iter().for_each(|user| repo.replace(user, "./lib", "./möved"));
    assert_eq!(problems(&repo, &[]), [""; 0]);
    assert_eq!(changes(&repo.json(&["blast"])), ["module möved.ts#"]);

    repo.git(&["checkout", "-q", "."]);
    ["lib.ts", "möved.ts"].iter().for_each(|path| repo.remove(path));
    assert_eq!(changes(&repo.json(&["blast"])), ["removed lib.ts#used", "removed lib.ts#spare", "removed lib.ts#"]);
    assert_eq!(column(&repo.json(&["tests"])["tests"], "file"), ["lib.test.ts"]);
    assert_eq!(repo.users("lib.ts"), everyone);
    repo.commit("Delete");
    assert!(repo.users("lib.ts").contains(&"direct.ts".to_owned()));
}

#[test]
fn a_config_affects_what_it_governs() {
    let world = World::new();
    let repo = world.repo(&format!(
        "{PROJECT}\n--- web/tsconfig.json\n{{\"compilerOptions\": {{\"paths\": {{\"@/*\": [\"../*\"]}}}}}}\n--- web/a.ts\nimport '@/direct'"
    ));
    assert_eq!(repo.users("web/tsconfig.json"), ["web/a.ts"]);
    assert_eq!(repo.json(&["blast", "package.json"])["level"], "HIGH");
    repo.replace("package.json", "1.0.0", "1.0.1");
    assert_eq!(repo.json(&["blast"])["level"], "LOW");
    repo.replace("package.json", "\"left-pad\": \"1\"", "\"left-pad\": \"2\"");
    let bumped = repo.json(&["blast", "--depth", "1"]);
    assert_eq!(
        (changes(&bumped)[0].as_str(), column(&bumped["impacts"], "file")),
        ("body package.json#left-pad", vec!["lib.ts".to_owned()])
    );
    repo.replace("web/tsconfig.json", "@/*", "~/*");
    assert_eq!(problems(&repo, &[]), ["web/a.ts:1"]);
}

#[test]
fn files_that_nearly_always_change_together_are_missed() {
    let world = World::new();
    let repo = world.repo("--- schema.ts\n--- schema.sql\n--- notes.md");
    for round in 0..5 {
        let touched = ["schema.ts", "schema.sql", "notes.md"];
        touched[..2 + round % 2].iter().for_each(|path| repo.write(path, format!("// {round}")));
        repo.commit("Change the schema");
    }
    repo.write("schema.ts", "export const table = 1");
    let expected = json!([{ "file": "schema.sql", "with": "schema.ts", "together": 5, "commits": 5 }]);
    assert_eq!(repo.json(&["blast", "--no-daemon"])["co_changes"], expected);
    crate::support::eventually("history is read", || repo.json(&["blast"])["co_changes"] == expected);
    repo.write("schema.sql", "");
    assert_eq!(repo.json(&["blast"])["co_changes"], json!([]));
}

#[test]
fn worktrees_are_warned_before_they_merge() {
    let world = World::new();
    let repo = world.repo(PROJECT);
    let (left, right) = (repo.worktree("left"), repo.worktree("right"));
    left.replace("lib.ts", "return a", "return -a");
    right.replace("lib.ts", "return 1", "return 2");
    assert_eq!(left.nexus(&["overlap"]).exits(0), "No overlap with 2 other worktrees.\n");

    right.replace("lib.ts", "a: number", "a: string");
    right.commit("Take a string");
    left.write("new.ts", "import { used } from './index'\nused(3)");
    let messages = |repo: &Repo| column(&repo.nexus(&["overlap", "--json"]).json(1)["problems"], "message");
    assert_eq!(
        messages(&left),
        [
            "right also changed lib.ts#used",
            "right changed the signature of lib.ts#used, which this file has begun to use"
        ]
    );
    assert_has(&messages(&right)[1], "which left has begun to use in new.ts:1");
}
