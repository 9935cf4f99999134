//! Edits that look like less, or like more, than they are.

use serde_json::Value;

use crate::support::{Repo, World, assert_has, column};

const FORMATTING: &str = "only comments and formatting changed";
const REARRANGED: &str = "only imports, pragmas or the order of the code changed";

/// The report on one edit, which is then undone.
fn report(repo: &Repo, file: &str, old: &str, new: &str) -> Value {
    repo.replace(file, old, new);
    let report = repo.json(&["blast"]);
    repo.git(&["checkout", "-q", "."]);
    report
}

/// The changes as `kind symbol`, or else the reason that there are none.
fn summary(report: &Value) -> String {
    let describe = |it: &Value| format!("{} {}", it["kind"].as_str().unwrap(), it["symbol"].as_str().unwrap_or("-"));
    let mut changes: Vec<_> = report["changes"].as_array().unwrap().iter().map(describe).collect();
    changes.sort();
    if changes.is_empty() { report["reasons"][0].as_str().unwrap().into() } else { changes.join(", ") }
}

/// Whether the callers of a declaration may have to follow, and so whether its signature is an incompatible change.
fn obliges(report: &Value, symbol: &str) -> bool {
    report["changes"].as_array().unwrap().iter().any(|it| it["symbol"] == symbol && it["uses"].is_object())
}

/// Each case is the old text, the new text and the summary. Only formatting may go without a test.
fn check(project: &str, file: &str, cases: &[(&str, &str, &str)]) {
    let world = World::new();
    let repo = world.repo(project);
    let found = cases.iter().map(|&(old, new, _)| {
        let report = report(&repo, file, old, new);
        (old, summary(&report), report["totals"]["tests"] != 0)
    });
    let expected = cases.iter().map(|&(old, _, summary)| (old, summary.to_owned(), summary != FORMATTING));
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn in_typescript_only_formatting_is_formatting() {
    let project = "
--- package.json
{\"type\": \"module\"}
--- a.ts
import './env.js'
import { k } from './db.js'
import { S, other } from './s.js'
import one from './one.css'
import two from './two.css'
export { S as Again, Shape } from './s.js'
export * from './all.js'
function idle() {}
function helper() { return [k, other, one, two] }
const A = 1
export const B = A + 1
export function f() { return helper() }
export function make() { return new S() }
class Local {}
export { Local }
--- env.ts
--- one.css
--- two.css
--- db.ts
export const k = 1
--- all.ts
export const value = 1
export type Type = 1
--- s.ts
export class S {}
export interface Shape {}
export const other = 1
--- a.test.ts
import { f } from './a.js'
test('f', f)";
    let (env, db, s) = ("import './env.js'\n", "import { k } from './db.js'\n", "import { S, other } from './s.js'\n");
    let (one, two) = ("import one from './one.css'\n", "import two from './two.css'\n");
    check(
        project,
        "a.ts",
        &[
            (&[db, s].concat(), &["import { other, S } from \"./s.js\";\n", db].concat(), FORMATTING),
            (&[env, db].concat(), &[db, env].concat(), "module -"),
            (&[one, two].concat(), &[two, one].concat(), "module -"),
            (&[s, one].concat(), &[one, s].concat(), FORMATTING),
            ("'./db.js'", "'./db'", "module -"),
            ("function helper() { return [k, other, one, two] }", "", "body f, removed helper"),
            ("function helper", "function renamed", "added renamed, body f, removed helper"),
            ("function idle() {}", "", "removed idle"),
            ("const A = 1\nexport const B = A + 1", "export const B = A + 1\nconst A = 1", "body B"),
            ("class Local", "class Other", "added Other, removed Local"),
            ("export { Local }", "export type { Local }", "signature Local"),
            ("export { S as", "export type { S as", "signature Again"),
            ("export { S as", "export { type S as", "signature Again"),
            ("export *", "export type *", "signature value"),
            ("import { S, other }", "import { other } from './s.js'\nimport type { S }", "body make"),
            (", Shape }", ", type Shape }", REARRANGED),
            ("import { k }", "import { k, k as unused }", REARRANGED),
        ],
    );
}

#[test]
fn in_commonjs_only_formatting_is_formatting() {
    let (config, db) = ("require('dotenv').config()\n", "const db = require('./db')\n");
    check(
        &format!(
            "--- a.js\n{config}{db}function foo() {{ db }}\nmodule.exports = {{ foo }}\n--- db.js\n--- a.test.js\nrequire('./a')"
        ),
        "a.js",
        &[
            (&[config, db].concat(), &[db, config].concat(), "module -"),
            ("function foo() { db }", "", "removed foo"),
            ("{ foo }", "{\n  foo,\n};", FORMATTING),
        ],
    );
}

#[test]
fn in_python_only_formatting_is_formatting() {
    let project = "
--- p/__init__.py
--- p/plug.py
--- p/a.py
class K: pass
--- p/b.py
from p import plug
from typing import TYPE_CHECKING, Any
from p.a import K
if TYPE_CHECKING:
    import os
def _helper(): return K()
def f(): return _helper()
--- tests/test_b.py
from p.b import f
def test_f(): f()";
    check(
        project,
        "p/b.py",
        &[
            ("TYPE_CHECKING, Any", "(\n    Any,\n    TYPE_CHECKING,\n)", FORMATTING),
            ("from p.a import K\nif TYPE_CHECKING:", "if TYPE_CHECKING:\n    from p.a import K", "body _helper"),
            ("from p import plug\n", "", "module -"),
            ("from p.a", "from nosuch import zz\nfrom p.a", "module -"),
            ("def _helper(): return K()", "", "body f, removed _helper"),
            (", Any", "", REARRANGED),
            ("from p import", "from __future__ import annotations\nfrom p import", REARRANGED),
        ],
    );
}

#[test]
fn in_go_and_java_only_formatting_is_formatting() {
    check(
        "--- go.mod\nmodule m\n--- a.go\npackage m\nimport (\n\"os\"\n\"fmt\"\n)\nfunc helper() { fmt.Println() }\n\
         func F() { helper(); os.Exit(1) }\n--- a_test.go\npackage m\nfunc TestF(t *T) { F() }",
        "a.go",
        &[
            ("\"os\"\n\"fmt\"", "\"fmt\"\n\"os\"", FORMATTING),
            ("\"fmt\"\n", "", "body helper"),
            ("func helper() { fmt.Println() }", "", "body F, removed helper"),
        ],
    );
    let (all, file) = ("import java.util.*;\n", "import java.io.File;\n");
    check(
        &format!(
            "--- src/main/java/p/A.java\npackage p;\n{all}{file}public class A {{ Date d() {{ return h(); }} private Date h() {{}} }}\n\
             --- src/test/java/p/ATest.java\npackage p;\nclass ATest {{ @Test void t() {{ new A(); }} }}"
        ),
        "src/main/java/p/A.java",
        &[
            (&[all, file].concat(), &[file, all].concat(), FORMATTING),
            (all, "", "module -"),
            (file, "", REARRANGED),
            ("private Date h() {}", "", "removed A.h"),
        ],
    );
}

const CRATE: &str = "
--- Cargo.toml
[package]
name = \"shop\"
edition = \"2021\"
--- src/lib.rs
use std::io::{Write};
pub mod a;
mod inner;
pub use self::a::Json;
fn helper() { drop(std::io::stdout().flush()); }
pub fn top() { a::f(); }
pub fn second() { helper() }
--- src/a.rs
pub struct Json;
pub fn f() {}
--- src/inner.rs
use crate::a::f;
fn g() { f() }
--- src/main.rs
fn main() { shop::a::f() }
--- tests/all.rs
use shop::{Json, top};
#[test]
fn all() { top(); Json; }";

#[test]
fn in_rust_only_formatting_is_formatting() {
    check(
        CRATE,
        "src/lib.rs",
        &[
            ("{Write};\npub mod a;\nmod inner;", "Write;\nmod inner;\npub mod a;", FORMATTING),
            ("use std::io::{Write};", "", "module -"),
            ("mod inner;", "mod inner;\nuse std::fmt::*;", REARRANGED),
            ("pub use self", "use self", "signature Json"),
            ("pub use self", "pub(crate) use self", "signature Json"),
            ("fn helper() { drop(std::io::stdout().flush()); }", "", "body second, removed helper"),
            ("pub mod a;", "", "body top, removed a"),
        ],
    );
}

#[test]
fn an_unused_import_is_only_a_change_if_it_may_do_something() {
    let (map, shape) = ("use std::collections::HashMap;", "use a::Shape;");
    check(
        &CRATE
            .replace("mod inner;", &["mod inner;", map, shape].concat())
            .replace("pub struct Json;", "pub struct Json; pub trait Shape {}"),
        "src/lib.rs",
        &[(map, "", REARRANGED), (shape, "", "module -")],
    );
    check(
        &CRATE
            .replace("use crate::a::f;", "use crate::a::f; use crate::a::Json;")
            .replace("a::f(); }", "inner::g(); }"),
        "src/inner.rs",
        &[("use crate::a::Json;", "", REARRANGED)],
    );
    let (unused, os) = ("from requests import Session\n", "import os\n");
    check(
        &format!("--- a.py\n{unused}{os}def f(): os.x\n--- test_a.py\nfrom a import f\ndef test_f(): f()"),
        "a.py",
        &[(&[unused, os].concat(), &[os, unused].concat(), FORMATTING)],
    );
}

#[test]
fn a_narrower_use_is_only_a_danger_to_those_who_lose_sight_of_it() {
    let world = World::new();
    let users = (0..6).map(|at| format!("--- src/u{at}.rs\nfn g() {{ crate::a::f() }}\n"));
    let repo = world.repo(&format!(
        "--- Cargo.toml\n[package]\nname = \"k\"\nedition = \"2021\"\n--- src/a.rs\nmod x;\npub use x::f;\n--- src/a/x.rs\npub fn f() {{}}\n\
         --- src/lib.rs\npub mod a; mod u0; mod u1; mod u2; mod u3; mod u4; mod u5;\n{}",
        users.collect::<String>()
    ));
    assert_eq!(report(&repo, "src/a.rs", "pub use", "pub(crate) use")["level"], "MEDIUM");
    assert_eq!(report(&repo, "src/a.rs", "pub use", "use")["level"], "HIGH");
}

#[test]
fn a_module_that_goes_or_hides_has_users() {
    let world = World::new();
    let repo = world.repo(CRATE);
    let hidden = report(&repo, "src/lib.rs", "pub mod a", "mod a");
    assert_eq!(
        (summary(&hidden), column(&hidden["impacts"], "file")),
        ("signature a".into(), vec!["src/main.rs".into()])
    );
    let gone = report(&repo, "src/lib.rs", "pub mod a;", "");
    assert_eq!(column(&gone["impacts"], "file"), ["src/inner.rs", "src/main.rs", "tests/all.rs"]);
}

#[test]
fn a_file_whose_import_breaks_is_a_user() {
    let world = World::new();
    let repo = world.repo(
        "--- package.json\n{\"workspaces\": [\"p/*\"]}\n--- p/ui/package.json\n{\"name\": \"ui\", \"main\": \"src/index.ts\"}\n\
         --- p/ui/src/index.ts\nexport const a = 1\n--- p/web/package.json\n{\"dependencies\": {\"ui\": \"workspace:*\"}}\n\
         --- p/web/page.ts\nimport { a } from 'ui'\nexport const b = a\n--- p/web/page.test.ts\nimport './page'\n\
         --- j/a/A.java\npackage a; public class A {}\n--- j/b/B.java\npackage b; import a.A; class B { A a; }",
    );
    let users = |report: &Value| column(&report["impacts"], "file");
    assert_eq!(users(&report(&repo, "j/a/A.java", "package a", "package c")), ["j/b/B.java"]);
    let renamed = report(&repo, "p/ui/package.json", "\"ui\"", "\"kit\"");
    assert_has(&users(&renamed).join(" "), "p/web/page.ts");
    assert_eq!(column(&renamed["tests"], "file"), ["p/web/page.test.ts"]);
    repo.git(&["rm", "-rq", "p/ui"]);
    assert_has(&users(&repo.json(&["blast"])).join(" "), "p/web/page.ts");
}

#[test]
fn a_comment_changes_a_file_for_those_who_import_its_text() {
    let world = World::new();
    let repo = world.repo("--- t.ts\nexport const a = 1\n--- raw.ts\nimport t from './t.ts?raw'\nt\n--- plain.ts\nimport { a } from './t'\na");
    assert_eq!(column(&report(&repo, "t.ts", "export", "// Why.\nexport")["impacts"], "file"), ["raw.ts"]);
}

#[test]
fn what_callers_must_pass_is_signature_wherever_it_is_written() {
    let world = World::new();
    let users =
        (0..5).map(|at| format!("--- u{at}.ts\nimport {{ C, M, api, foo }} from './a'\nC(); M(); api.get(); foo()\n"));
    let repo = world.repo(&format!(
        "--- a.ts\ninterface Base {{ base: 1 }}\nexport interface P extends Base {{ a: 1 }}\ntype Inside = {{ inside: 1 }}\n\
         export function C(p: P) {{ const it: Inside = p }}\nconst Inner = (m: 1) => 1\nexport const M = memo(Inner)\n\
         export const api = {{ get(id: 1) {{}} }}\nfunction foo() {{}}\nexport {{ foo }}\n--- a.test.ts\nimport './u0'\nimport * as a from './a'\nall(a)\n{}",
        users.collect::<String>()
    ));
    let cases = [
        ("a: 1", "a: 1; b: 1", "C"),
        ("base: 1", "base: 1; b: 1", "C"),
        ("m: 1", "m: 1, n: 1", "M"),
        ("id: 1", "id: 1, n: 1", "api.get"),
        ("function foo", "function other", "foo"),
        ("a: 1", "a: 1; b?: 1", ""),
        ("inside: 1", "inside: 1; b: 1", ""),
        ("base: 1", "base?: 1", ""),
        ("base: 1", "base?: 2", "C"),
        ("base: 1", "", "C"),
        ("interface Base", "type Base =", ""),
        ("interface Base", "type Base<T> =", "C"),
    ];
    for (old, new, expected) in cases {
        let report = report(&repo, "a.ts", old, new);
        let obliging = ["C", "M", "api.get", "foo"].into_iter().filter(|symbol| obliges(&report, symbol));
        assert_eq!(obliging.collect::<String>(), expected, "{new}");
    }
}

#[test]
fn a_version_bump_reaches_nothing_even_with_its_lock() {
    let world = World::new();
    let repo = world.repo(
        "--- a.js\n--- package.json\n{\"version\": \"1.0.0\"}\n--- package-lock.json\n{\"version\": \"1.0.0\",\n\
         \"packages\": {\"\": {\"version\": \"1.0.0\"},\n\"node_modules/x\": {\"version\": \"3.0.0\"}}}",
    );
    for file in ["package.json", "package-lock.json"] {
        repo.write(file, repo.read(file).replace("1.0.0", "1.0.1"));
    }
    assert_eq!(repo.json(&["blast"])["totals"]["impacts"], 0);
    assert_eq!(column(&report(&repo, "package-lock.json", "3.0.0", "3.0.1")["impacts"], "file"), ["a.js"]);
}

#[test]
fn a_method_on_a_prototype_is_a_member() {
    let world = World::new();
    let repo = world.repo(
        "--- reply.js\nfunction Reply() {}\nReply.prototype.send = function () {}\nmodule.exports = Reply\n\
         --- user.js\nconst Reply = require('./reply')\nnew Reply().send()\n--- idle.js\nconst Reply = require('./reply')\nnew Reply()",
    );
    for target in ["reply.js#Reply.send", "reply.js#Reply.prototype.send", "reply.js#send"] {
        assert_eq!(repo.users(target), ["user.js"]);
    }
}

#[test]
fn a_decorator_before_export_belongs_to_its_class() {
    let project = "--- a.ts\nimport { A, B } from './g'\n@Guards(A)\nexport class X {}\n@Page('a')\nexport default class Y {}\n\
         --- g.ts\nexport class A {}\nexport class B {}\n--- a.test.ts\nimport { X } from './a'\ntest('x', X)";
    check(project, "a.ts", &[("(A)", "(B)", "body X"), ("'a'", "'b'", "body Y"), ("@Page('a')", "", "body Y")]);
    let world = World::new();
    let repo = world.repo(project);
    assert_eq!(repo.users("a.ts:2"), ["a.test.ts"]);
    assert_eq!(column(&repo.json(&["blast", "g.ts#A"])["impacts"], "file"), ["a.ts", "a.test.ts"]);
}

#[test]
fn a_type_breaks_a_function_by_the_direction_in_which_it_is_passed() {
    let world = World::new();
    let users = (0..5).map(|at| format!("--- u{at}.ts\nimport {{ C, F }} from './a'\nC(); F()\n"));
    let repo = world.repo(&format!(
        "--- a.ts\ninterface Detail {{ told: 1 }}\ninterface Event {{ detail: Detail }}\ntype Q = {{ q: 1 }}\n\
         interface P {{ given: 1; on: (event: Event) => void }}\nexport function C(p: P) {{}}\nexport const F: FC<Q> = (q) => 1\n\
         --- a.test.ts\nimport * as a from './a'\nall(a)\n{}",
        users.collect::<String>()
    ));
    let cases = [
        ("given: 1", "given: 1 | 2", false),
        ("q: 1", "q?: 1 | 2", false),
        ("q: 1", "q: 1; r: 1", true),
        ("event: Event", "event: Event, at: 1", false),
        ("told: 1", "told: 1; more: 1", false),
        ("told: 1", "told: 1 | 2", true),
        ("told: 1", "told?: 1", true),
    ];
    let breaks = |report: Value| obliges(&report, "C") || obliges(&report, "F");
    assert_eq!(cases.map(|(old, new, _)| breaks(report(&repo, "a.ts", old, new))), cases.map(|it| it.2));
}

#[test]
fn a_declaration_that_goes_while_its_file_uses_it_is_a_danger() {
    let world = World::new();
    let repo = world.repo(
        "--- a.ts\nexport const f = () => 1\nexport const g = () => f()\nconst h = 1\nrun(h)\n--- b.ts\nexport const f = () => 1\n\
         --- a.py\ndef f(): pass\ndef g(): f()\n--- go.mod\nmodule m\n--- a.go\npackage m\nfunc f() {}\nfunc G() { f() }",
    );
    let verdict = |file, old, new| {
        let report = report(&repo, file, old, new);
        let problem = &report["problems"][0];
        format!("{} {}: {}", report["level"], problem["line"], problem["message"]).replace('"', "")
    };
    let f = "export const f = () => 1\n";
    assert_eq!(verdict("a.ts", f, ""), "HIGH 1: uses f, which is gone from this file");
    assert_eq!(verdict("a.ts", "const h = 1", ""), "HIGH 4: uses h, which is gone from this file");
    assert_eq!(verdict("a.py", "def f(): pass", ""), "HIGH 2: uses f, which is gone from this file");
    assert_has(&verdict("a.ts", f, "import { f } from './b'\n"), "LOW");
    assert_has(&verdict("a.ts", "const h = 1\nrun(h)", "run(1)"), "LOW");
    repo.write("b.go", "package m\nfunc f() {}");
    assert_has(&verdict("a.go", "func f() {}", ""), "LOW");
}

#[test]
fn small_edits_of_manifests_exports_and_specifications_reach_their_users() {
    let world = World::new();
    let repo = world.repo(
        r#"--- package.json
{"name": "p", "exports": {"import": "./a.js", "default": "./b.js"}, "devDependencies": {"@types/babel__core": "1"}}
--- a.js
export const c = 1
--- b.js
--- babel.ts
import '@babel/core'
--- index.ts
export * as ns from './a.js'
--- serve.js
read('openapi.spec.json')
--- src/openapi.spec.json
{"v": 1}"#,
    );
    let (old, new) = (r#""import": "./a.js", "default": "./b.js""#, r#""default": "./b.js", "import": "./a.js""#);
    assert_eq!(column(&report(&repo, "package.json", old, new)["changes"], "kind"), ["module"]);
    assert_eq!(column(&report(&repo, "package.json", r#""1""#, r#""2""#)["impacts"], "file"), ["babel.ts"]);
    assert_eq!(column(&report(&repo, "index.ts", "export *", "export type *")["changes"], "kind"), ["signature"]);
    assert_eq!(report(&repo, "src/openapi.spec.json", "1", "2")["level"], "UNKNOWN");
}
