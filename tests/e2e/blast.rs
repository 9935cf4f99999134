//! `nexus blast` on named targets, and `nexus graph`.

use serde_json::json;

use crate::support::{Repo, World, assert_has, column, run};

const SHOP: &str = "
--- src/price.ts
export function total(lines: number[]): number {
  return round(lines.length)
}
const round = (value: number) => value
export class Cart {
  add(item: string) {}
}
export interface Line { amount: number }
--- src/index.ts
export * from './price'
--- src/page.ts
import { total } from './index'
export const page = () => total([])
--- src/cart.ts
import { Cart } from './price'
export const cart = new Cart()
--- src/view.ts
import type { Line } from './price'
export let line: Line
--- src/app.ts
import { page } from './page'
import 'react'; import 'node:fs'
export const app = page
--- src/main.ts
import { app } from './app'
app()
--- src/price.test.ts
import { total } from './price'
test('total', () => total([]))
--- README.md";

#[test]
fn a_file_is_scored_by_its_users_outside_tests() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let report = repo.json(&["blast", "src/price.ts"]);
    assert_eq!(
        (&report["level"], &report["score"], &report["files"]),
        (&json!("MEDIUM"), &json!(11), &json!(["src/price.ts"]))
    );
    assert_eq!(
        column(&report["impacts"], "file"),
        ["src/cart.ts", "src/page.ts", "src/app.ts", "src/view.ts", "src/price.test.ts"]
    );
    let page = json!({
        "file": "src/page.ts", "depth": 1, "via": ["src/price.ts", "src/index.ts", "src/page.ts"], "direct": true,
        "test": false, "type_only": false, "touched": false, "line": 2, "symbol": "total", "uses": [],
    });
    assert_eq!(report["impacts"][1], page);
    assert!(
        report["edges"].as_array().unwrap().contains(&json!({ "from": "src/page.ts", "to": "src/app.ts", "depth": 2 }))
    );
    assert_eq!((&report["cut_off"], &report["complete"]), (&json!(true), &json!(true)));

    let deeper = repo.json(&["blast", "src/price.ts", "--depth", "3"]);
    assert_eq!((&deeper["score"], &deeper["cut_off"]), (&json!(12), &json!(false)));
    assert_eq!(repo.json(&["blast", "src/price.ts", "--by-file", "--depth", "1"])["totals"]["impacts"], 4);
    assert_eq!(repo.json(&["blast", "README.md"])["level"], "LOW");
    repo.nexus(&["blast", "src/price.ts", "--fail-on", "medium"]).exits(1);
    repo.nexus(&["blast", "src/price.ts", "--fail-on", "HIGH"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_path_gives_one_answer_however_it_is_typed() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let expected = repo.json(&["blast", "src/price.ts"]);
    let inside = Repo { world: &world, root: repo.path("src") };
    std::os::unix::fs::symlink(&repo.root, world.path("link")).unwrap();
    let absolute = [repo.path("src/price.ts"), world.path("link/src/price.ts")];
    for typed in [
        "price.ts",
        "./price.ts",
        "../src//price.ts",
        "src/price.ts",
        absolute[0].to_str().unwrap(),
        absolute[1].to_str().unwrap(),
    ] {
        assert_eq!(inside.json(&["blast", typed]), expected, "{typed}");
    }
    assert_eq!(inside.json(&["blast", "--files", "src/price.ts"]), expected);
    assert_eq!(
        repo.json(&["blast", "--files", "src/app.ts, src/cart.ts,"])["files"],
        json!(["src/app.ts", "src/cart.ts"])
    );
    assert_eq!(repo.json(&["blast", "src/"])["totals"]["files"], 8);
}

#[test]
fn a_symbol_a_line_and_a_member_narrow_the_answer() {
    let world = World::new();
    let repo = world.repo(SHOP);
    for target in
        ["src/price.ts#total", "src/price.ts:2", "src/price.ts:2:9", "src/price.ts#round", "src/index.ts#total"]
    {
        assert_eq!(repo.users(target), ["src/page.ts", "src/price.test.ts"], "{target}");
    }
    repo.write("src/buy.ts", "import { cart } from './cart'\ncart.add('tea')");
    for target in ["src/price.ts#Cart.add", "src/price.ts#add", "src/price.ts:6"] {
        assert_eq!(repo.users(target), ["src/buy.ts"]);
    }
}

#[test]
fn what_is_not_there_is_an_error_with_the_nearest_names() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let cases = [
        ("src/pirce.ts", "src/price.ts"),
        ("lib/price.js", "src/price.ts"),
        ("index.ts", "src/index.ts"),
        ("total", "src/price.ts#total"),
        ("src/price.ts#totl", "did you mean total"),
        ("src/price.ts:99", "has no line 99"),
        ("", "empty"),
    ];
    for (typed, help) in cases {
        repo.nexus(&["blast", typed]).fails(2, &[help]);
    }
    repo.write(".opencode/nexus.toml", "# Mine\ndeph = 3");
    repo.nexus(&["blast", "src/price.ts"]).fails(2, &["nexus.toml:2", "deph"]);
    repo.write(".opencode/nexus.toml", "base = 'nope'");
    repo.nexus(&["blast"]).fails(2, &["named nope, which is the `base` in .opencode/nexus.toml"]);
    repo.write(".opencode/nexus.toml", "\u{feff}depth = 3\r\n");
    assert_eq!(repo.json(&["blast", "src/price.ts"])["depth"], 3);
}

#[test]
fn what_cannot_be_seen_is_unknown_and_never_low() {
    let world = World::new();
    let repo = world.repo(
        "--- billing.ex\n--- app.ex\nalias billing\n--- other.ex\nrebilling\n--- src/ui/button.ts\nexport const button = 1\n\
         --- page.ts\nimport { button } from '@/ui/button'\n--- globals.d.ts\ndeclare const VERSION: string\n--- leaf.ts\nexport const leaf = 1",
    );
    let foreign = repo.json(&["blast", "billing.ex"]);
    assert_eq!((&foreign["level"], &foreign["leads"]), (&json!("UNKNOWN"), &json!(["app.ex"])));
    repo.nexus(&["blast", "billing.ex", "--fail-on", "medium"]).exits(1);
    let aliased = repo.nexus(&["blast", "src/ui/button.ts"]).exits(0);
    assert_has(&aliased, "UNKNOWN");
    assert_has(&aliased, "page.ts line 1 imports \"@/ui/button\"");
    assert_eq!(repo.json(&["blast", "globals.d.ts"])["level"], "UNKNOWN");
    let unrelated = repo.json(&["blast", "leaf.ts"]);
    assert_eq!((&unrelated["level"], &unrelated["complete"]), (&json!("LOW"), &json!(true)));
    assert_has(&repo.nexus(&["graph", "unresolved"]).exits(0), "page.ts:1: \"@/ui/button\"");
}

#[test]
fn an_ignored_file_is_unknown_and_says_why() {
    let world = World::new();
    let repo = world
        .repo("--- .gitignore\nmade/\n--- .nexusignore\nvendor/\n--- made/a.ts\nexport {}\n--- vendor/b.ts\nexport {}");
    for target in ["made/a.ts", "vendor/b.ts", "made/"] {
        let report = repo.json(&["blast", target]);
        assert_eq!(report["level"], "UNKNOWN", "{target}");
        assert_has(&report["reasons"].to_string(), "ignore");
    }
}

#[test]
fn a_name_in_two_places_joins_nothing_and_as_a_target_lists_both() {
    let world = World::new();
    let repo = world.repo(
        "--- a/util.ts\nexport const parse = 1\n--- b/util.ts\nexport const parse = 2\n--- user.ts\nimport { parse } from './a/util'\nparse\n\
         --- stray.ts\nexport const stray = parse\n--- shapes.ts\nexport class Disc { area() {} }\nexport class Box { area() {} }",
    );
    assert_eq!([repo.users("a/util.ts#parse"), repo.users("b/util.ts#parse")], [vec!["user.ts"], vec![]]);
    repo.nexus(&["blast", "parse"]).fails(2, &["a/util.ts#parse", "b/util.ts#parse"]);
    repo.nexus(&["blast", "util.ts"]).fails(2, &["a/util.ts", "b/util.ts"]);
    repo.nexus(&["blast", "shapes.ts#area"]).fails(2, &["Disc.area", "Box.area"]);
}

#[test]
fn users_are_counted_once_with_those_of_types_last_and_tests_apart() {
    let world = World::new();
    let text = world.repo(SHOP).nexus(&["blast", "src/price.ts"]).exits(0);
    assert_has(&text, "4 files use it, 3 of them directly\n\nUsed by, up to depth 2 (4)\n  src/cart.ts");
    assert_has(&text, "  src/view.ts:2  Line  types only\n\n");
    assert_has(&text, "fail first (1)\n  src/price.test.ts");
}

#[test]
fn a_hub_is_brief_with_true_totals() {
    let world = World::new();
    let repo = world.repo("--- hub.ts\nexport const hub = 1");
    for at in 0..300 {
        repo.write(
            &format!("area{}/a-rather-long-folder-name/and-a-long-file-name-{at}.ts", at % 20),
            "import { hub } from '../../hub'; hub",
        );
    }
    let text = repo.nexus(&["blast", "hub.ts"]).exits(0);
    assert!(text.len() <= 2048, "{text}");
    ["HIGH reach: hub.ts", "Used by (300)", "--limit 0"].iter().for_each(|part| assert_has(&text, part));
    assert_eq!(repo.nexus(&["blast", "hub.ts", "--limit", "0"]).exits(0).matches("long-file-name").count(), 300);
    let limited = repo.json(&["blast", "hub.ts", "--limit", "5"]);
    assert_eq!((column(&limited["impacts"], "file").len(), &limited["totals"]["impacts"]), (5, &json!(300)));
    let diagram = repo.nexus(&["blast", "hub.ts", "--mermaid", "--json"]).exits(0);
    assert!(diagram.starts_with("```mermaid\nflowchart TD\n") && diagram.matches("style").count() <= 9, "{diagram}");
    let explained = repo.nexus(&["blast", "--explain", "hub.ts"]).exits(0);
    assert!(explained.starts_with("File: hub.ts\nDirect dependents: 300\n  - area0/"));
    assert_eq!(explained.matches("\n  - ").count(), 100);
}

#[test]
fn names_stay_text_in_every_form() {
    let world = World::new();
    let repo = world.repo("--- lib.ts\nexport const lib = 1");
    repo.write("a\"]`|<b>\x1b[2J\n#x.ts", "import './lib'");
    let form = |arguments: &[&str]| repo.nexus(arguments).exits(0);
    assert_has(&form(&["blast", "lib.ts"]), "a\"]`|<b>\\u{1b}[2J\\n#x.ts:1");
    assert_has(&form(&["blast", "lib.ts", "--format", "markdown"]), "| `` a\"]`\\|<b>\\u{1b}[2J\\n#x.ts:1 `` | 1 |");
    for diagram in [form(&["blast", "lib.ts", "--mermaid"]), form(&["graph", "export", "--format", "mermaid"])] {
        assert_has(&diagram, "[\"a#34;#93;#96;#124;#60;b#62;");
    }
    assert_has(&form(&["graph", "export", "--format", "dot"]), "\"a\\\"]`|<b>\\\\u{1b}[2J\\\\n#x.ts\" -> \"lib.ts\";");
}

#[test]
fn task_reports_and_graph_files_are_written_and_stay_out_of_git_status() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let output = repo.nexus(&["blast", "src/price.ts", "--task", "3", "--json"]);
    assert_has(&output.stderr, "task-3.md");
    assert_eq!(output.exits(0), repo.read(".opencode/knowledge/blast/task-3.json"));
    let markdown = repo.read(".opencode/knowledge/blast/task-3.md");
    let parts = [
        "# Blast Radius – risk: **MEDIUM** (score 11)",
        "Changed files (1):",
        "| File | Depth | Via |",
        "## Mermaid",
        "## Implementer guidance",
        "## How graph was built",
    ];
    parts.iter().for_each(|part| assert_has(&markdown, part));

    repo.nexus(&["graph", "build"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    let graph: serde_json::Value = serde_json::from_str(&repo.read(".opencode/knowledge/graph.json")).unwrap();
    assert_eq!(
        graph["stats"],
        json!({ "total_files": 9, "nodes": 9, "edges": 8, "external_edges": 1, "unresolved_edges": 0 })
    );
    assert_has(&repo.read(".opencode/knowledge/graph.md"), "- `src/price.ts` (in: 4)");
    let index = repo.read(".opencode/knowledge/index.md").replace("NAME", "page").replace("PATH", "src/main.ts");
    let recipe =
        |line| run(world.command("sh").args(["-c", line]).current_dir(repo.path(".opencode/knowledge"))).exits(0);
    let results: Vec<_> = index.lines().filter(|line| line.starts_with("jq")).map(recipe).collect();
    let expected = ["src/app.ts\n", "4 src/price.ts\n", "2 src/app.ts\n", "\"to\": \"src/app.ts\"", "8 typescript\n"];
    assert_eq!(results.len(), expected.len());
    results.iter().zip(expected).for_each(|(result, part)| assert_has(result, part));
}

#[test]
fn the_graph_answers_questions_about_its_shape() {
    let world = World::new();
    let repo = world.repo(SHOP);
    let deps = repo.json(&["graph", "deps", "src/app.ts"]);
    assert_eq!(
        [column(&deps["imports"], "file"), column(&deps["importers"], "file")],
        [["src/page.ts"], ["src/main.ts"]]
    );
    assert_eq!(deps["external"], json!(["react"]));
    let why = repo.nexus(&["graph", "why", "src/app.ts", "src/price.ts"]).exits(0);
    assert_eq!(
        why,
        "src/app.ts depends on src/price.ts:\n  src/app.ts:1\n  src/page.ts:1\n  src/index.ts:1\n  src/price.ts\n"
    );
    assert_eq!(repo.json(&["graph", "why", "src/price.ts", "src/app.ts"])["reversed"], true);
    assert_eq!(
        repo.json(&["graph", "hubs"])["hubs"][0],
        json!({ "file": "src/price.ts", "importers": 4, "imports": 0 })
    );

    let outline = repo.json(&["graph", "outline", "src/price.ts"])["declarations"].take();
    let signatures = [
        "function total(lines: number[]): number",
        "round = (value: number)",
        "class Cart",
        "add(item: string)",
        "interface Line",
        "amount: number",
    ];
    assert_eq!(column(&outline, "signature"), signatures);
    assert_eq!(column(&outline, "users"), ["2", "0", "1", "0", "1", "0"]);
    assert_eq!(column(&repo.json(&["graph", "find", "Cart"])["declarations"], "file"), ["src/price.ts", "src/cart.ts"]);

    assert_eq!(repo.json(&["graph", "cycles"])["total"], 0);
    repo.write("src/price.ts", "import './cart'; import type {} from './main'");
    assert_eq!(
        repo.json(&["graph", "cycles"])["cycles"][0]["example"],
        json!(["src/cart.ts", "src/price.ts", "src/cart.ts"])
    );
    assert_eq!(repo.json(&["graph", "cycles", "--types"])["cycles"][0]["size"], 6);
}

#[test]
fn an_export_that_only_other_repositories_can_use_is_not_called_unused() {
    let world = World::new();
    let repo = world.repo(
        r#"
--- package.json
{"name": "shop", "exports": {".": "./dist/index.js", "./tax": "./dist/tax.js"}}
--- src/index.ts
export * from './cart'
--- src/cart.ts
export const total = 1
--- src/tax.ts
export const rate = 1
--- src/spare.ts
export const spare = 1"#,
    );
    let reasons = |target: &[&str]| repo.json(&[&["blast"], target].concat())["reasons"].to_string();
    assert_has(&reasons(&["src/cart.ts"]), "src/index.ts is an entry point of the package shop");
    assert_has(&reasons(&["src/tax.ts#rate"]), "src/tax.ts is an entry point of the package shop");
    assert!(!reasons(&["src/spare.ts"]).contains("entry"));
    repo.write("src/cart.ts", "export {}");
    assert_has(&reasons(&[]), "src/index.ts is an entry point of the package shop");
    repo.replace("package.json", r#""name""#, r#""private": true, "name""#);
    assert!(!reasons(&["src/tax.ts"]).contains("entry"));
}
