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

/// Each case is some files, what is then written over them, and whether that breaks anything. `gone.js` is deleted.
fn assert_verdicts(project: &str, cases: &[(&str, &str, bool)]) {
    let world = World::new();
    let repo = world.repo(project);
    let is_misjudged = |&&(before, after, breaks): &&(&str, &str, bool)| {
        repo.write_all(&format!("--- gone.js\nexports.a = 1\n{before}"));
        repo.commit("Start");
        repo.remove("gone.js");
        repo.write_all(&format!("--- notes.md\n{after}"));
        let is_clean = repo.nexus(&["check"]).stdout.starts_with("No broken imports");
        repo.git(&["reset", "-q", "--hard", "HEAD~"]);
        repo.git(&["clean", "-qfd"]);
        is_clean == breaks
    };
    assert_eq!(cases.iter().filter(is_misjudged).collect::<Vec<_>>(), [&("", "", false); 0]);
}

#[test]
fn a_go_key_may_be_a_field() {
    let user = "--- b.go\npackage a\nfunc Open(d int) *S { db = d; return &S{} }";
    let fields = "--- a.go\npackage a\ntype S struct{ db int }";
    assert_verdicts(
        "--- go.mod\nmodule a\n--- a.go\npackage a\nvar db int\ntype S struct{}",
        &[
            (user, &format!("{fields}\n--- b.go\npackage a\nfunc Open(d int) *S {{ return &S{{db: d}} }}"), false),
            (user, fields, true),
            ("--- b.go\npackage a\nimport \"net/http\"\nvar c = http.Client{db: 2}", "--- a.go\npackage a", false),
        ],
    );
}

#[test]
fn a_rust_name_may_come_from_a_new_macro_call_or_a_public_twin() {
    let open = "--- src/a.rs\nid!(Y);\npub struct X;";
    assert_verdicts(
        "--- Cargo.toml\n[package]\nname = \"k\"\nedition = \"2021\"\n--- src/lib.rs\npub mod a;\npub mod u;\n\
         --- src/a.rs\npub struct X;\n--- src/u.rs\nuse crate::a::X;",
        &[
            ("", "--- src/a.rs\nid!(X);", false),
            ("", "--- src/a.rs\ninclude!(concat!(env!(\"OUT_DIR\"), \"/x.rs\"));", false),
            ("", "--- src/a.rs\nmod p { tonic::include_proto!(\"x\"); }\npub use p::*;", false),
            (open, "--- src/a.rs\nid!(Y);\nid!(X);", false),
            (open, "--- src/a.rs\nid!(Y, X);", false),
            (open, "--- src/a.rs\nid!(Y);", true),
            (
                "--- src/a.rs\npub struct Result<T, E>(T, E);\n--- src/u.rs\nuse crate::a::*;\nfn g(_: Result<u8, u8>) {}",
                "--- src/a.rs",
                false,
            ),
            ("", "--- src/a.rs\nstruct X { a: u8 }\npub fn X() {}", false),
            ("", "--- src/a.rs\n#[cfg(test)]\nfn X() {}\n#[cfg(not(test))]\npub fn X() {}", false),
            ("", "--- src/a.rs\nstruct X { a: u8 }\nfn X() {}", true),
        ],
    );
}

#[test]
fn a_java_member_may_be_inherited_or_generated() {
    let class = |code: &str| format!("--- a/A.java\npackage a; {code}");
    let user = |member: &str| format!("--- b/U.java\npackage b; import static a.A.{member}; class U {{}}");
    assert_verdicts(
        &class(
            "public class A { public static int N; public static void values() {} public static void builder() {} public static class ABuilder {} }",
        ),
        &[
            (&user("N"), &class("public class A implements B {}"), false),
            (&user("N"), &class("public interface A extends B {}"), false),
            (&user("N"), &class("public enum A implements B {}"), false),
            (&user("N"), &class("public enum A { X }"), true),
            (&user("values"), &class("public enum A { X }"), false),
            (&user("builder"), &class("@lombok.Builder public class A {}"), false),
            (&user("builder"), &class("public class A { @Builder A() {} }"), false),
            (&user("ABuilder"), &class("@Builder(toBuilder = true) public class A {}"), false),
            (&user("builder"), &class("@Deprecated public class A {}"), true),
        ],
    );
}

#[test]
fn a_commonjs_name_may_come_through_a_spread_or_a_base_class() {
    let without = "--- a.js\nconst c = require('./c'); module.exports = { ...c }";
    let class =
        |body: &str| format!("--- a.js\nconst B = require('./c'); class A extends B {{ {body} }}\nmodule.exports = A");
    assert_verdicts(
        "--- a.js\nconst c = require('./c'); module.exports = { ...c, f() {} }\n--- c.js\nexports.h = 1\n\
         --- u.js\nconst { f } = require('./a')",
        &[
            ("", without, true),
            ("--- c.js\nexports.f = 1", without, false),
            (
                "",
                &format!("{without}\n--- c.js\nmodule.exports = {{ ...require('./d') }}\n--- d.js\nexports.f = 1"),
                false,
            ),
            (&class("static f() {}"), &(class("") + "\n--- c.js\nmodule.exports = class { static f() {} }"), false),
        ],
    );
}

#[test]
fn a_file_that_is_not_run_need_not_be_there() {
    let script = |command: &str| format!("--- package.json\n{{\"scripts\": {{\"a\": \"{command}\"}}}}");
    assert_verdicts(
        "--- README.md",
        &[
            (&script("rimraf gone.js"), "", false),
            (&script("node build.js --outfile=gone.js > gone.js"), "", false),
            (&script("eslint . --ignore-pattern gone.js"), "", false),
            (&script("tsc && A=1 node -r dotenv/config --watch gone.js"), "", true),
            ("--- a.mjs\nwriteFileSync(new URL('./gone.js', import.meta.url), '')", "", false),
            ("--- a.js\nif (isThere) fs.readFileSync(path.join(__dirname, 'gone.js'))", "", false),
            ("--- a.js\nfork(path.join(__dirname, 'gone.js'))", "", true),
            ("--- a.test.js\njest.mock('./gone', () => ({}), { virtual: true })", "", false),
        ],
    );
}

#[test]
fn an_alias_or_the_host_may_supply_a_package() {
    let alias = |target: &str| {
        format!(
            "--- package.json\n{{}}\n--- tsconfig.json\n{{\"compilerOptions\": {{\"paths\": {{\"x\": [\"./node_modules/{target}\"]}}}}}}"
        )
    };
    assert_verdicts(
        "--- package.json\n{\"dependencies\": {\"x\": \"1\"}}\n--- a.ts\nimport 'x'",
        &[
            ("", &alias("preact/compat"), false),
            ("", "--- package.json\n{\"engines\": {\"x\": \"1\"}}", false),
            ("", "--- package.json\n{\"engines\": {\"node\": \"1\"}}", true),
        ],
    );
}

#[test]
fn a_first_star_list_takes_away_what_it_leaves_out() {
    let listing = |names: &str| format!("--- p/a.py\n__all__ = [{names}]\ndef f(): pass\ndef g(): pass");
    assert_verdicts(
        "--- p/__init__.py\nfrom .a import *\n--- p/a.py\ndef f(): pass\ndef g(): pass\n--- u.py\nfrom p import f",
        &[
            ("", &listing("'g'"), true),
            ("", &listing("'f'"), false),
            ("--- u.py\nfrom p.a import f", &listing("'g'"), false),
        ],
    );
}
