// In each project one test uses the target and passes, and another does not use it and always fails.
// So the printed command must succeed, and must fail once the target gives another answer.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

/** A package in a subfolder, whose test has a name that a shell or a pattern would misread. */
const script = (manifest, prelude) => ({
  "my app/lib.js": "exports.answer = 42;",
  "my app/package.json": JSON.stringify(manifest),
  "my app/test/[id] (it's).test.js": `${prelude} const { answer } = require("../lib"); it("uses", () => { if (answer !== 40 + 2) throw answer; });`,
  "my app/test/other.test.js": `${prelude} it("fails", () => { throw 1; });`,
});

/** The first file of each is the target. */
const PROJECTS = {
  node: script({ scripts: { test: "node --test" } }, 'const { it } = require("node:test");'),
  jest: script({ devDependencies: { jest: "*" } }, ""),
  mocha: script({ devDependencies: { mocha: "*" } }, ""),
  vitest: {
    "my app/lib.ts": "export const answer: number = 42;",
    "my app/package.json": '{ "devDependencies": { "vitest": "*" } }',
    "my app/[id] (it's).test.ts": 'import { expect, it } from "vitest"; import { answer } from "./lib"; it("uses", () => expect(answer).toBe(40 + 2));',
    "my app/other.test.ts": 'import { it } from "vitest"; it("fails", () => { throw 1; });',
  },
  pytest: {
    "my app/shop/money.py": "ANSWER = 42",
    "my app/shop/__init__.py": "",
    "my app/pyproject.toml": '[project]\nname = "shop"',
    "my app/tests/pytest.ini": "[pytest]",
    "my app/tests/test_money.py": "from shop.money import ANSWER\ndef test_uses(): assert ANSWER == 40 + 2",
    "my app/tests/test_other.py": "def test_fails(): assert False",
  },
  go: {
    "my app/money/money.go": "package money\nconst Answer = 42",
    "my app/go.mod": "module example.com/shop\ngo 1.19",
    "my app/shop_test.go": 'package shop\nimport ("testing"; "example.com/shop/money")\nfunc TestUses(t *testing.T) { if money.Answer != 40+2 { t.Fail() } }',
    "my app/other/other_test.go": 'package other\nimport "testing"\nfunc TestFails(t *testing.T) { t.Fail() }',
  },
  cargo: {
    "shop/src/money.rs": "pub const ANSWER: u8 = 42;",
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"',
    "shop/Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"',
    "shop/src/lib.rs": "pub mod money; mod cart; mod till; mod other;",
    "shop/src/cart.rs": "#[test] fn uses() { assert!(crate::money::ANSWER > 0) }",
    "shop/src/till.rs": "#[cfg(test)] mod tests { #[test] fn uses() { assert_eq!(crate::money::ANSWER, 40 + 2) } }",
    "shop/src/other.rs": "#[test] fn fails() { panic!() }",
    "shop/tests/outer.rs": "#[test] fn uses() { assert!(shop::money::ANSWER > 0) }",
  },
};

for (const [runner, files] of Object.entries(PROJECTS)) {
  test(`${runner} runs the tests that reach a file, and no others`, (t) => {
    const scratch = mkdtempSync(join(tmpdir(), "nexus-runners-"));
    t.after(() => rmSync(scratch, { recursive: true }));
    const root = join(scratch, "project");
    const write = (path, text) => {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), `${text}\n`);
    };
    Object.entries(files).forEach(([path, text]) => write(path, text));
    symlinkSync(fileURLToPath(new URL("node_modules", import.meta.url)), join(scratch, "node_modules"));
    const env = { ...process.env, NEXUS_HOME: join(scratch, "state"), npm_config_offline: "true", NODE_TEST_CONTEXT: undefined };
    const run = (program, ...args) => spawnSync(program, args, { cwd: root, env, encoding: "utf8" });
    run("git", "init");

    const [[target, source]] = Object.entries(files);
    const { commands } = JSON.parse(run(process.env.NEXUS_BIN, "tests", target, "--json", "--no-daemon").stdout);
    assert.ok(commands.length > 0 && commands.every((command) => command.includes(runner)), commands.join("\n"));
    const passing = run("sh", "-c", commands.join(" && "));
    assert.equal(passing.status, 0, [...commands, passing.stdout, passing.stderr].join("\n"));
    write(target, source.replace("42", "100"));
    assert.notEqual(run("sh", "-c", commands.join(" && ")).status, 0);
  });
}
