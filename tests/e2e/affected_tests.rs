//! `nexus tests`.

use serde_json::json;

use crate::support::{World, assert_has, column, run};

#[test]
fn the_set_comes_from_run_time_imports_and_the_order_from_symbols() {
    let world = World::new();
    let repo = world.repo(
        "
--- package.json
{\"devDependencies\": {\"vitest\": \"3\"}}
--- lib.ts
export const used = () => 1
export const spare = () => 2
export type Shape = {}
--- a.test.ts
import { spare } from './lib'
it('spare', spare)
--- tests/helper.ts
import { used } from '../lib'
export const check = () => it('shared', used)
--- tests/through-helper.ts
import { check } from './helper'
describe('x', () => check())
--- tests/fixtures/sample.test.ts
import { used } from '../../lib'; used()
--- types.test.ts
import { Shape } from './lib'
let shape: Shape
--- z.test.ts
import { used } from './lib'
it('used', used)",
    );
    let report = repo.json(&["tests", "lib.ts#used"]);
    assert_eq!(column(&report["tests"], "file"), ["z.test.ts", "tests/through-helper.ts", "a.test.ts"]);
    assert_eq!(report["commands"], json!(["npx vitest run z.test.ts tests/through-helper.ts a.test.ts"]));
    assert_has(
        &repo.nexus(&["tests", "lib.ts#used", "--limit", "1"]).exits(0),
        "To run those listed from the root:\n\nnpx vitest run z.test.ts\n",
    );
    repo.replace("a.test.ts", "'spare'", "'still spare'");
    assert_eq!(column(&repo.json(&["tests"])["tests"], "file"), ["a.test.ts"]);
}

#[test]
fn behind_one_entry_point_the_test_that_speaks_of_the_change_comes_first() {
    let world = World::new();
    let repo = world.repo("--- checks.ts\nexport const _emoji = () => 1\n--- z.ts\nimport { _emoji } from './checks'\nexport const z = { emoji: _emoji }");
    for (name, call) in [("a", "email"), ("b", "emoji"), ("c", "url")] {
        repo.write(&format!("{name}.test.ts"), format!("import {{ z }} from './z'\nit('works', () => z.{call}())"));
    }
    assert_eq!(
        column(&repo.json(&["tests", "checks.ts#_emoji"])["tests"], "file"),
        ["b.test.ts", "a.test.ts", "c.test.ts"]
    );
}

#[test]
fn each_package_gets_its_own_runner_and_its_own_setup_files() {
    let world = World::new();
    let repo = world.repo(
        r#"
--- pnpm-lock.yaml
--- package.json
{}
--- shared.ts
export const shared = 1
--- api/package.json
{"scripts": {"test": "jest"}, "jest": {"setupFilesAfterEnv": ["<rootDir>/setup.js"]}}
--- api/setup.js
require('../shared')
--- api/a.test.js
--- web/package.json
{"devDependencies": {"vitest": "3"}}
--- web/vitest.config.ts
export default { esbuild: { jsxImportSource: './ui' } }
--- web/ui/jsx-runtime.ts
import '../../shared'
--- web/page.test.tsx
it('renders', () => <p />)
--- web/plain.test.ts"#,
    );
    let commands = json!([
        "(cd web && pnpm exec vitest run page.test.tsx)",
        "(cd api && pnpm exec jest --runTestsByPath a.test.js)"
    ]);
    assert_eq!(repo.json(&["tests", "shared.ts"])["commands"], commands);
    assert_eq!(repo.json(&["tests", "web/vitest.config.ts"])["total"], 2);
}

#[test]
fn a_command_passes_any_path_to_the_runner_as_it_is() {
    let world = World::new();
    let repo = world.repo("--- lib.mjs\nexport const lib = 1");
    let names = ["it's $(touch pwned) `a`.test.mjs", "--flag.test.mjs"];
    names
        .iter()
        .for_each(|name| repo.write(name, "import test from 'node:test'; import './lib.mjs'; test('x', () => {})"));
    let command = repo.json(&["tests", "lib.mjs"])["commands"][0].as_str().unwrap().to_owned();
    let script = format!("node() {{ printf '%s\\n' \"$@\"; }}; {command}");
    let arguments = run(world.command("sh").args(["-c", &script]).current_dir(&repo.root)).exits(0);
    assert_eq!(arguments, format!("--test\n./{}\n{}\n", names[1], names[0]));
    assert!(!repo.path("pwned").exists());
}

#[test]
fn a_snapshot_or_golden_file_selects_the_tests_that_read_it() {
    let cases: [(&str, &[&str]); 8] = [
        ("js/fetch.test.ts-snapshots/a.png", &["js/fetch.test.ts"]),
        ("py/__fixtures__/a.json", &["py/test_a.py", "py/test_ab.py"]),
        ("js/__snapshots__/fetch.test.ts.snap", &["js/fetch.test.ts"]),
        ("py/__snapshots__/test_a.ambr", &["py/test_a.py"]),
        ("py/__snapshots__/test_ab/one.json", &["py/test_ab.py"]),
        ("deb/testdata/deep/control.golden", &["deb/a_test.go", "deb/b_test.go"]),
        ("src/snapshots/shop__cart__tests__total.snap", &["src/cart.rs"]),
        ("js/snapshots/notes.md", &[]),
    ];
    let world = World::new();
    let repo = world.repo(&format!(
        "--- js/fetch.test.ts\n--- js/fetcher.test.ts\n--- py/test_a.py\ndef test_a(): pass\n--- py/test_ab.py\ndef test_b(): pass\n\
         --- go.mod\nmodule m\n--- deb/a_test.go\npackage deb\nfunc TestA(t *T) {{}}\n--- deb/b_test.go\npackage deb\nfunc TestB(t *T) {{}}\n\
         --- deb/sub/c_test.go\npackage sub\nfunc TestC(t *T) {{}}\n--- Cargo.toml\n[package]\nname = \"shop\"\n\
         --- src/lib.rs\nmod cart;\n#[test] fn a() {{ cart::f() }}\n--- src/cart.rs\npub fn f() {{}}\n#[test] fn total() {{}}\n{}",
        cases.map(|(file, _)| format!("--- {file}\nold\n")).concat()
    ));
    for (file, tests) in cases {
        repo.write(file, "new");
        let report = repo.json(&["blast"]);
        assert_eq!(column(&report["tests"], "file"), tests, "{file}");
        assert_eq!(report["level"], "LOW", "{file}");
        repo.git(&["checkout", "-q", "."]);
    }
}
