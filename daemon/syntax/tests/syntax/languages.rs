use nexus_syntax::{Dialect, Facts, Flaw, Item, LanguageId, extract, outline};

#[test]
fn every_query_fits_its_grammar() {
    let fits = |id: &LanguageId| std::panic::catch_unwind(|| outline(b"", Dialect::TreeSitter(*id))).is_ok();
    let broken: Vec<_> = LanguageId::all().filter(|id| !fits(id)).map(|id| id.language().name).collect();
    assert_eq!(broken, [""; 0]);
}

#[test]
fn no_grammar_is_troubled_by_nesting_or_garbage() {
    let openers = ["(", "{", "a.", "a::{", "mod a {", "class A {", "if a:\n ", "\"${", "<?php [", "use a::*; é "];
    let garbage: Vec<u8> = (0..2048u32).map(|at| (at * 71 % 251 + 1) as u8).collect();
    // These languages parse a file only if it seems to import or declare something, and none of this text does.
    let prefiltered = ["a.sh", "a.css"].map(dialect);
    for dialect in LanguageId::all().map(Dialect::TreeSitter) {
        for source in openers.iter().map(|opener| opener.repeat(500).into_bytes()).chain([garbage.clone()]) {
            let (facts, outline) = (extract(&source, dialect), outline(&source, dialect));
            let start = String::from_utf8_lossy(&source[..20]);
            if prefiltered.contains(&dialect) {
                assert_eq!(facts, Facts::default(), "{dialect:?}: {start}");
            } else {
                assert_eq!(facts.flaw.is_none(), outline.is_some(), "{dialect:?}: {start}");
            }
        }
        assert_eq!(extract(b"a\0b", dialect).flaw, Some(Flaw::Binary));
    }
    let deep = format!("import kept\nx = {}1{}", "[".repeat(20_000), "]".repeat(20_000));
    let facts = extract(deep.as_bytes(), dialect("a.py"));
    assert_eq!((facts.flaw, facts.imports[0].specifier.as_str()), (Some(Flaw::TooDeep), "kept"));
}

fn dialect(path: &str) -> Dialect {
    Dialect::of(path).expect("the language is known")
}

#[test]
fn declarations_are_named_as_their_language_spells_them() {
    let samples = [
        ("a.py", "@d\ndef f():\n  def g(): pass\nclass C:\n  x = 1\nif a:\n  V = 1", "f C V"),
        (
            "a.go",
            "package a\nconst (A = iota; B)\nvar x, y int\ntype T struct{}\nfunc (t *T) M() { var z int }",
            "A B x y T T.M",
        ),
        (
            "a.rs",
            "struct S; impl<T> Tr for &S<T> { fn m() { fn n() {} } } mod i { fn f() {} }",
            "S impl Tr for S S::m i i::f",
        ),
        ("A.java", "package a; class A { class B {} void m() {} } enum E { X }", "A E"),
        ("a.kt", "package a\n\nclass A {\n  fun m() {}\n}\n\nfun f() {\n  val x = 1\n}\n\nval v = 1\n", "A f v"),
        ("a.kt", "package a\n\n@Retention(RUNTIME) @Target(FUNCTION) public annotation class A\n", "A"),
        ("a.cs", "namespace N { class A { void M() {} } interface I {} }", "A I"),
        ("a.php", "<?php namespace N; class A { function m() {} } function f() {}", "A f"),
        ("a.rb", "module M\n  class A\n    X = 1\n    def m; end\n  end\nend", "M M::A M::A::X"),
        ("a.swift", "struct A { func m() {} }\nextension A { func n() {} }\nfunc f() {}", "A extension A f"),
        ("a.c", "#define N 1\nstruct s { int x; };\nchar *f(void) { return 0; }", "N s f"),
        ("a.sh", "f() { :; }", "f"),
        ("a.scss", "@mixin m($a) { color: $a; }", "m"),
    ];
    for (path, source, expected) in samples {
        let names: Vec<_> =
            extract(source.as_bytes(), dialect(path)).declarations.into_iter().map(|it| it.name).collect();
        assert_eq!(names.join(" "), expected, "{path}");
    }
}

pub fn kind_of_edit(path: &str, before: &str, after: &str) -> &'static str {
    let [old, new] =
        [before, after].map(|it| outline(it.as_bytes(), dialect(path)).expect(it).entries.remove(0).fingerprint);
    match () {
        () if old == new => "nothing",
        () if new.has_signature_of(&old) => "body",
        () if new.only_extends(&old) => "extension",
        () => "break",
    }
}

#[test]
fn an_edit_is_a_body_an_extension_or_a_break() {
    let edits = [
        ("a.py", "def f(a):\n  if a:\n    b()\n    c()", "def f(a):\n  if a:\n    b()\n  c()", "body"),
        ("a.py", "def f(a): return (a + 1) * 2", "def f(a): return a + 1 * 2", "body"),
        ("a.py", "def f(a): return (a,)", "def f(a): return (a)", "body"),
        ("a.py", "def f(): return 'a\\n b'", "def f(): return 'a\\n  b'", "body"),
        ("a.py", "def f(a): pass", "def f(a, b=1): pass", "extension"),
        ("a.py", "def f(a, b=1): pass", "def f(a, c=2, b=1): pass", "break"),
        ("a.py", "class C:\n  def m(s): pass", "class C:\n  def m(s): pass\n  def n(s): pass", "extension"),
        ("a.py", "class C:\n  def _m(s): pass", "class C:\n  def _m(s, a): pass", "body"),
        ("a.go", "package a\ntype T struct{ A int }", "package a\ntype T struct{ A int; B int }", "extension"),
        ("a.go", "package a\ntype T interface{ A() }", "package a\ntype T interface{ A(); B() }", "break"),
        ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }", "body"),
        ("a.rs", "#[derive(Clone)] struct S;", "struct S;", "break"),
        ("a.rs", "enum E { A }", "enum E { A, B }", "break"),
        ("a.rs", "trait T { fn a(); }", "trait T { fn a(); fn b() {} }", "extension"),
        ("A.java", "class A { private int m() { return 1; } }", "class A { private long m() { return 1; } }", "body"),
        ("A.java", "interface A { void m(); }", "interface A { void m(); void n(); }", "break"),
        ("a.rs", "fn f() { vec![0; 5] }", "fn f() { vec![0, 5] }", "body"),
        ("a.rs", "fn f() { [0; 5] }", "fn f() { [0, 5] }", "body"),
        ("a.rs", "fn f() { g!(a, -b) }", "fn f() { g!(a - b) }", "body"),
        ("a.rs", "fn f() { g!([a, b], [c]) }", "fn f() { g!(\n[a, b,],\n[c,],\n) }", "nothing"),
        ("a.rs", "fn f(a: (u8,)) {}", "fn f(a: (u8)) {}", "break"),
        ("a.rs", "fn f(a: (u8, u8)) {}", "fn f(a: (u8, u8,)) {}", "nothing"),
        ("a.rs", "fn f() { match a { 1 => { k() } } }", "fn f() { match a { 1 => k(), } }", "nothing"),
        ("a.rs", "fn f() { match a { 1 => { return; } } }", "fn f() { match a { 1 => return } }", "nothing"),
        ("a.rs", "fn f() { g(|| { if a { k() } }) }", "fn f() { g(|| if a { k() }) }", "nothing"),
        ("a.rs", "fn f() { g(|| { k(); }) }", "fn f() { g(|| k()) }", "body"),
        ("a.py", "def f(): return x[0,]", "def f(): return x[0]", "body"),
        ("a.py", "def f(): return x[0, 1,]", "def f(): return x[0, 1]", "nothing"),
        ("a.go", "package a\nfunc F() { for g();; {} }", "package a\nfunc F() { for ;;g() {} }", "body"),
        ("a.go", "package a\ntype T struct{ A int; B int }", "package a\ntype T struct{ B int; A int }", "break"),
        (
            "a.go",
            "package a\ntype T struct{ A int; B int }",
            "package a\ntype T struct{ A int; C int; B int }",
            "extension",
        ),
        ("a.py", "@dataclass\nclass C:\n  a: int", "@dataclass\nclass C:\n  a: int\n  b: int", "break"),
        (
            "a.py",
            "@dataclass\nclass C:\n  a: int",
            "@dataclass\nclass C:\n  a: int\n  b: int = field(repr=False)",
            "break",
        ),
        (
            "a.py",
            "@dataclass\nclass C:\n  a: int",
            "@dataclass\nclass C:\n  k: ClassVar[int]\n  a: int\n  b: int = 0",
            "extension",
        ),
        ("a.py", "class C(NamedTuple):\n  a: int\n  b: int", "class C(NamedTuple):\n  b: int\n  a: int", "break"),
        ("a.py", "class C:\n  a: int\n  b: int", "class C:\n  b: int\n  a: int", "body"),
        ("a.py", "class C:\n  a = 1", "class C:\n  a = 1\n  @abc.abstractmethod\n  def m(s): pass", "break"),
        ("a.py", "class C:\n  a = 1", "class C:\n  a = 1\n  def __init__(s, a): pass", "break"),
        ("a.py", "class C:\n  a = 1", "class C:\n  a = 1\n  def __init__(s, a=1): pass", "extension"),
        ("a.py", "class C(B):\n  a = 1", "class C(B):\n  a = 1\n  def __init__(s, a): pass", "extension"),
        ("A.java", "class A { int x; }", "class A { int x; A(int x) {} }", "break"),
        ("A.java", "class A { int x; }", "class A { int x; A() {} A(int x) {} }", "extension"),
        ("A.java", "class A { A(int x) {} }", "class A { A(int x) {} A(long x) {} }", "extension"),
    ];
    for (path, before, after, expected) in edits {
        assert_eq!(kind_of_edit(path, before, after), expected, "{after}");
    }
}

#[test]
fn a_change_beside_a_declaration_is_laid_to_what_it_bears_on() {
    let edits = [
        ("a.rs", "mod a;", "#[cfg(unix)] mod a;", "module"),
        ("a.rs", "#[macro_use] mod a;", "mod a;", "module"),
        ("a.rs", "#[cfg(unix)] pub use a::B; fn f() { B }", "#[cfg(windows)] pub use a::B; fn f() { B }", "module"),
        ("a.rs", "use a::B; fn f() { B } fn g() {}", "#[cfg(unix)] use a::B; fn f() { B } fn g() {}", "f"),
        ("a.rs", "use a::Trait; fn f() {}", "#[cfg(unix)] use a::Trait; fn f() {}", "module"),
        ("a.rs", "#[cfg(a)] mod a; #[cfg(b)] mod b;", "#[cfg(b)] mod b; #[allow(unused)] #[cfg( a )] mod a;", ""),
        ("a.go", "package a\nconst (A = iota; B; C; D;)", "package a\nconst (A = iota; C; B; D;)", "C B"),
        ("a.go", "package a\nconst (A = iota; B; C = 9;)", "package a\nconst (A = iota; N; B; C = 9;)", "N B"),
        ("a.go", "package a\nconst (A = 1; B = 2;)", "package a\nconst (B = 2; A = 1;)", ""),
        ("a.py", "def f(): pass", "__all__ = ['f']\ndef f(): pass", "module __all__"),
    ];
    for (path, before, after, expected) in edits {
        let [old, new] = [before, after].map(|it| outline(it.as_bytes(), dialect(path)).expect(it));
        let changed =
            new.entries.iter().filter(|it| old.entry(&it.name).is_none_or(|old| old.fingerprint != it.fingerprint));
        let module = (old.module_code != new.module_code).then_some("module");
        assert_eq!(
            Vec::from_iter(module.into_iter().chain(changed.map(|it| &*it.name))).join(" "),
            expected,
            "{after}"
        );
    }
}

#[test]
fn only_a_class_is_loaded_by_name() {
    let source = "class A { void m() {\nCharset.forName(a);\nClass.forName(a);\nloader.loadClass(a); } }";
    assert_eq!(extract(source.as_bytes(), dialect("A.java")).computed_imports, [3, 4]);
}

#[test]
fn a_stylesheet_gives_its_rules_on_their_lines_and_nothing_that_only_looks_like_one() {
    let sheet = r#"/* @import "a";
*/ @use 'b' with ($x: "@import 'c'");
.d { background: url(//host/e.png); @import "f",
  'g'; } // @import "h";
@import (reference) "i"; @import url("j.css") screen;
@mixin k($a: 1) { a: b; }
@function l-m($n) { @return 1; }"#;
    let facts = extract(sheet.as_bytes(), dialect("a.scss"));
    let imports: Vec<_> = facts.imports.iter().map(|it| (it.specifier.as_str(), it.line)).collect();
    assert_eq!(imports, [("b", 2), ("f", 3), ("g", 4), ("i", 5), ("j.css", 5)]);
    let declared: Vec<_> = facts.declarations.iter().map(|it| (it.name.as_str(), it.line)).collect();
    assert_eq!(declared, [("k", 6), ("l-m", 7)]);
}

#[test]
fn many_imports_that_could_supply_a_name_do_not_multiply_its_uses() {
    const COPIES: usize = 600;
    let go = |at| format!("import b \"x.io/b{at}\"\nfunc F{at}() {{ b.F() }}\n");
    let python = |at| format!("from b{at} import *\ndef f{at}(): g{at}()\n");
    let samples: [(_, String); 2] =
        [("a.go", (0..COPIES).map(go).collect()), ("a.py", (0..COPIES).map(python).collect())];
    for (path, source) in samples {
        let facts = extract(source.as_bytes(), dialect(path));
        assert_eq!(facts.imports.iter().filter(|it| it.kind.is_stated()).count(), COPIES);
        assert!(facts.uses.len() < COPIES * COPIES / 8, "{path}");
    }
    let facts = extract((0..COPIES).map(python).collect::<String>().as_bytes(), dialect("a.py"));
    assert_eq!(facts.uses_of(Item::Binding(COPIES as u32 - 1))[0].owner, None);
}
