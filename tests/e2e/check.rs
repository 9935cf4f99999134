//! `nexus check` on what worked before a change, and does not now.

use crate::support::{Repo, World, assert_has};

#[track_caller]
fn assert_breaks(repo: &Repo, message: &str) {
    assert_has(&repo.nexus(&["check"]).exits(1), message);
}

#[test]
fn a_name_that_commonjs_no_longer_exports_is_reported_unless_it_may_still_be_there() {
    let world = World::new();
    let repo = world.repo("--- user.js\nconst { foo } = require('./a')");
    let renamed = [
        "function R() {}; module.exports = R; module.exports.foo = 1",
        "function R() {}; R.foo = 1; module.exports = R",
        "module.exports = class { static foo() {} }",
        "const keys = { foo: 1 }; module.exports = keys",
        "module.exports = Object.freeze({ foo: 1 })",
        "module.exports = make(); module.exports.foo = 1",
        "exports = module.exports = make(); exports.foo = 1",
    ];
    for code in renamed {
        repo.write("a.js", code);
        repo.commit("Export");
        repo.replace("a.js", "foo", "bar");
        assert_breaks(&repo, "user.js:1: imports foo from \"./a\", but a.js does not export it");
    }
    repo.write("a.js", "function foo() {}; module.exports = { foo }");
    repo.commit("Export");
    let rewritten = [
        ("function foo() {}; module.exports = foo", 1),
        ("function foo() {}; foo.foo = foo; module.exports = foo", 0),
        ("const all = {}; Object.assign(all, { foo: 1 }); module.exports = all", 0),
        ("const all = {}; for (const it of names) all[it] = 1; module.exports = all", 0),
        ("const all = { ...more }; module.exports = all", 0),
        ("class A extends B {}; module.exports = A", 0),
        ("module.exports = make()", 0),
    ];
    for (code, status) in rewritten {
        repo.write("a.js", code);
        repo.nexus(&["check"]).exits(status);
    }
}

#[test]
fn a_package_that_goes_is_missed_unless_a_published_version_takes_its_place() {
    let world = World::new();
    let repo = world.repo(
        r#"
--- package.json
{"workspaces": ["p/*"]}
--- p/ui/package.json
{"name": "@r/ui"}
--- p/ui/index.ts
--- p/web/package.json
{"dependencies": {"@r/ui": "*", "lodash": "4"}}
--- p/web/a.ts
import '@r/ui'
import 'lodash/map'"#,
    );
    repo.replace("p/ui/package.json", "@r/ui", "@r/kit");
    assert_breaks(&repo, "p/web/a.ts:1: imports \"@r/ui\", whose package is no longer in the workspace");
    repo.remove("p/ui");
    assert_breaks(&repo, "p/web/a.ts:1");
    repo.replace("p/web/package.json", "*", "^2");
    repo.nexus(&["check"]).exits(0);
    repo.commit("Use the published package");

    repo.replace("p/web/package.json", r#", "lodash": "4""#, "");
    assert_breaks(&repo, "p/web/a.ts:2: imports \"lodash/map\", which is neither in the repository nor a dependency");
    repo.write("package.json", r#"{"workspaces": ["p/*"], "dependencies": {"lodash": "4"}}"#);
    repo.nexus(&["check"]).exits(0);
    repo.write("p/web/package.json", "{\"half");
    repo.nexus(&["check"]).exits(0);
}

#[test]
fn a_file_that_is_named_without_an_import_is_missed_when_it_moves() {
    let namers = [
        ("a.test.js", "jest.mock('./lib/a.js')"),
        ("start.js", "new Worker(new URL('./lib/a.js', import.meta.url))"),
        ("index.html", "<script type=\"module\" src=\"/lib/a.js\"></script>"),
        ("jest.config.js", "module.exports = { setupFiles: ['<rootDir>/lib/a.js'] }"),
        ("package.json", r#"{"exports": {".": {"default": "./lib/a.js"}}}"#),
        ("package.json", r#"{"scripts": {"start": "node lib/a.js"}}"#),
    ];
    let world = World::new();
    let repo = world.repo("--- README.md");
    for (namer, text) in namers {
        repo.write_all(&format!("--- lib/a.js\nexport const a = 1\n--- {namer}\n{text}"));
        repo.commit("Name it");
        repo.rename("lib/a.js", "lib/b.js");
        assert_breaks(&repo, &format!("{namer}:1: uses "));
        repo.replace(namer, "a.js", "b.js");
        repo.nexus(&["check"]).exits(0);
        [namer, "lib"].iter().for_each(|path| repo.remove(path));
    }
}

#[test]
fn a_lazy_component_needs_its_default_export() {
    let world = World::new();
    let repo = world.repo(
        "--- a.tsx\nexport default function A() {}\n--- tools.ts\nexport const tool = 1\n\
         --- app.tsx\nlazy(() => import('./a'))\nlazy(() => import('./tools'))",
    );
    repo.nexus(&["check", "--all"]).exits(0);
    repo.replace("a.tsx", "default ", "");
    assert_breaks(&repo, "app.tsx:1: imports default from \"./a\"");
}

#[test]
fn a_rust_path_that_leads_nowhere_is_reported_unless_another_crate_accounts_for_it() {
    let world = World::new();
    let repo = world.repo(
        "--- Cargo.toml\n[package]\nname = \"a\"\nedition = \"2021\"\n[dependencies]\nother = \"1\"\n\
         --- src/main.rs\nmod config;\nmod tools;\nmod walk;\nother::generate!(More);\nfn main() { tools::start() }\n\
         --- src/config.rs\nother::generate!(More);\npub struct Config;\n--- src/tools.rs\npub fn start() {}\n\
         --- src/walk.rs\nuse crate::config::Config;\npub fn walk(_: Config) {}",
    );
    let edits = [
        ("src/main.rs", "mod config;", "", Some("src/walk.rs:1")),
        ("src/main.rs", "mod tools;", "", Some("src/main.rs:5")),
        ("src/config.rs", "Config", "Settings", Some("src/walk.rs:1")),
        ("src/config.rs", "pub struct Config", "pub use other::Config", None),
        ("src/config.rs", "pub struct Config", "pub use other::*", None),
        ("src/main.rs", "mod config", "use other::config", None),
    ];
    for (path, old, new, broken) in edits {
        repo.replace(path, old, new);
        assert_has(&repo.nexus(&["check"]).exits(broken.is_some().into()), broken.unwrap_or("No broken imports"));
        repo.git(&["checkout", "-q", "."]);
    }
}
