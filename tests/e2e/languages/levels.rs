//! A change is only a danger to the users that must follow it.

use crate::support::{World, assert_has};

/// Each case is the old text of `file`, the new text, and the level with its first reason. `user` has a `#` for its number.
fn check(project: &str, user: &str, file: &str, cases: &[(&str, &str, &str)]) {
    let world = World::new();
    let users: String = (0..6).map(|at| user.replace('#', &at.to_string())).collect();
    let repo = world.repo(&format!("{project}\n{users}"));
    for (old, new, expected) in cases {
        repo.replace(file, old, new);
        let report = repo.json(&["blast"]);
        eprintln!("{old} -> {new}");
        assert_has(&format!("{} {}", report["level"], report["reasons"][0]).replace('"', ""), expected);
        repo.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn in_python() {
    check(
        "--- l.py\ndef _own(): pass\ndef _shared(): pass\nclass _Base:\n def m(s): pass\nclass _Tool:\n def t(s): pass\n\
         class X(_Base):\n def f(s): _own(); _shared(); _Tool()\n\
         --- near.py\nimport l\ndef n(): l._shared()\n--- test_l.py\nfrom l import X\ndef test_x(): X()",
        "--- u#.py\nfrom l import X\ndef u(): X()\n",
        "l.py",
        &[
            ("def _own()", "async def _own()", "UNKNOWN the signature of _own changed, and l.py:8 was not"),
            ("def _own()", "def _own(a)", "HIGH 1 use is broken"),
            ("t(s)", "t(s, a)", "MEDIUM"),
            ("def _shared()", "def _shared(a)", "HIGH 2 uses are broken"),
            ("def _shared()", "async def _shared()", "UNKNOWN the signature of _shared changed"),
            ("m(s)", "m(s, a)", "MEDIUM"),
            ("def f", "def g", "MEDIUM"),
        ],
    );
}

#[test]
fn a_member_is_used_through_a_subclass_or_an_instance_from_its_own_file() {
    let cases = |called: &'static str, idle: &'static str| {
        [("m(s)", called, "HIGH 6 uses are broken"), ("idle(s)", idle, "MEDIUM")]
    };
    for heir in ["class X(B): pass", "X = B()"] {
        let project = format!(
            "--- l.py\nclass B:\n def m(s): pass\n def idle(s): pass\n{heir}\n--- test_l.py\nfrom l import X\ndef test_x(): X"
        );
        check(&project, "--- u#.py\nfrom l import X\ndef u(): X.m()\n", "l.py", &cases("m(s, a)", "idle(s, a)"));
    }
    check(
        "--- l.ts\nclass B {\n m(s) {}\n idle(s) {}\n}\nexport default new B()\n--- l.test.ts\nimport b from './l'\ntest('b', () => b)",
        "--- u#.ts\nimport b from './l'\nexport const u = () => b.m(1)\n",
        "l.ts",
        &cases("m(s, a)", "idle(s, a)"),
    );
}

#[test]
fn a_go_method_is_called_on_what_a_function_returns() {
    check(
        "--- go.mod\nmodule m\n--- l/l.go\npackage l\ntype X struct{}\nfunc (x *X) F() {}\nfunc New() *X { return nil }",
        "--- u#/u.go\npackage u\nimport \"m/l\"\nfunc U() { l.New().F() }\n",
        "l/l.go",
        &[("F()", "G()", "HIGH 6 uses are broken")],
    );
}

#[test]
fn in_go() {
    check(
        "--- go.mod\nmodule m\n--- l/l.go\npackage l\ntype base struct{}\ntype X struct{ base }\nfunc (x *X) F() { h() }\nfunc (x *X) p() {}\nfunc h() {}\n\
         func (x *X) Idle() {}\n\
         --- far/f.go\npackage far\nimport \"m/u0\"\nfunc G() { u.New(nil).F() }\n\
         --- l/l_test.go\npackage l\nfunc TestX() { _ = X{} }",
        "--- u#/u.go\npackage u\nimport \"m/l\"\nfunc New(x l.X) l.X { x.F() }\n",
        "l/l.go",
        &[
            ("func h()", "func h() int", "UNKNOWN the signature of h changed, and l/l.go:4 was not"),
            ("func h()", "func h(a int)", "HIGH 1 use is broken"),
            ("p()", "p(a int)", "MEDIUM"),
            ("p()", "q()", "MEDIUM"),
            ("func (x *X) Idle() {}", "", "MEDIUM"),
            ("F()", "F() int", "UNKNOWN the signature of X.F changed"),
            ("F()", "F(a int)", "HIGH 7 uses are broken"),
            ("F()", "G()", "HIGH 7 uses are broken"),
            ("(x *X) F", "(x *base) F", "MEDIUM"),
        ],
    );
}

#[test]
fn in_rust() {
    check(
        "--- Cargo.toml\n[package]\nname = \"k\"\nedition = \"2021\"\n\
         --- src/lib.rs\npub mod l; mod u0; mod u1; mod u2; mod u3; mod u4; pub mod u5; pub fn all() { u5::u() }\n\
         --- src/l.rs\npub struct X;\nimpl Default for X {\nfn default() -> X { X }\n}\nimpl X {\npub fn f() { h() }\nfn p() {}\n}\n\
         fn h() {}\npub fn free() {}\n--- tests/t.rs\n#[test] fn t() { k::l::X; k::all() }",
        "--- src/u#.rs\nuse crate::l::{X, free};\npub fn u() { X::f(); free() }\n",
        "src/l.rs",
        &[
            ("pub fn free", "pub(crate) fn free", "MEDIUM"),
            ("fn h()", "fn h() -> u8", "UNKNOWN the signature of h changed"),
            ("fn h()", "fn h(a: u8)", "HIGH 1 use is broken"),
            ("fn p()", "fn p(a: u8)", "LOW"),
            ("pub struct", "pub(crate) struct", "HIGH 1 import is broken"),
            ("pub fn f()", "pub(crate) fn f()", "MEDIUM"),
            ("pub fn f()", "fn f()", "HIGH 6 uses are broken"),
            ("pub fn f()", "pub fn g()", "HIGH 6 uses are broken"),
            ("impl Default for X {\nfn default() -> X { X }\n}", "", "UNKNOWN impl Default for X is gone"),
            (
                "pub struct X;\nimpl Default for X {\nfn default() -> X { X }\n}",
                "#[derive(Default)] pub struct X;",
                "MEDIUM",
            ),
        ],
    );
}

#[test]
fn a_reason_says_what_changed_and_who_is_counted() {
    let world = World::new();
    let repo = world.repo(
        "--- .gitignore\nold\n--- package.json\n{\"name\": \"x\", \"exports\": {\"./package.json\": \"./package.json\"}}\n\
         --- a.py\ndef f(): return 1\ndef g(): f()\n--- b.py\nfrom a import g\ndef h(): g()\n\
         --- test_a.py\nfrom a import f\ndef test_f(): f()",
    );
    let cases = [
        (".gitignore", "old", "new", "only prose, images or settings for git and editors changed"),
        (
            "package.json",
            "\"x\",",
            "\"x\", \"dependencies\": {\"a\": \"1\"},",
            "no file outside tests is known to use it",
        ),
        ("a.py", "1", "2", "1 file uses it indirectly"),
    ];
    for (file, old, new, reason) in cases {
        repo.replace(file, old, new);
        assert_eq!(repo.json(&["blast"])["reasons"], serde_json::json!([reason]));
        repo.git(&["checkout", "-q", "."]);
    }
}
