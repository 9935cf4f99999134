//! Checks that lowering takes bounded time and stack on deeply nested code.

use nexus_syntax::{Dialect, extract};

/// Nests `a.kept()` inside `depth` copies of `open` and `close`, and checks that the reference is still found.
#[track_caller]
fn check_nested(path: &str, [head, open, close, tail]: [&str; 4], depth: usize) {
    let source = format!("{head}{}a.kept(){}{tail}", open.repeat(depth), close.repeat(depth));
    let facts = extract(source.as_bytes(), Dialect::of(path).expect("the path has a language"));
    assert_eq!(facts.flaw, None, "{open}");
    assert!(facts.model.references().iter().any(|reference| facts.model.name(reference.name) == "kept"), "{open}");
}

#[test]
fn nothing_is_lowered_again_at_each_level() {
    check_nested("a.py", ["", "(isinstance(", ".x, A) and b)", ""], 35);
    check_nested("a.py", ["", "(isinstance(b, ", ".x) and b)", ""], 35);
    check_nested("A.java", ["class A { int a = ", "new B() { record R(@C(", ") int a) { R {} R {} } }", "; }"], 35);
    check_nested("a.rs", ["fn f() { ", "odd!{ @ { ", " } }", " }"], 60);
}

#[test]
fn the_deepest_code_fits_the_stack() {
    check_nested("a.py", ["", "lambda: ", "", ""], 380);
    check_nested("A.java", ["class A { B a = ", "x -> ", "", "; }"], 380);
    check_nested("a.go", ["package a\nvar b = ", "f(", ")", ""], 190);
    check_nested("a.rs", ["fn f() { ", "|x| ", "", " }"], 380);
    // A macro's tokens are a flat list at first, and nest only when they are parsed again as expressions.
    let closures = format!("m!({}", "|x| ".repeat(380));
    check_nested("a.rs", ["fn f() { ", &closures, ")", " }"], 8);
    check_nested("a.rs", ["fn f() { m!(", "|x| ", "", ") }"], 5_000);
}
