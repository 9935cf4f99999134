//! Checks how an edit of JS/TS is classified: as formatting, body, a compatible extension or a break.

use nexus_syntax::{Dialect, outline};

#[track_caller]
fn check(old: &str, new: &str, expected: &str) {
    let [old, new] = [old, new].map(|source| outline(source.as_bytes(), Dialect::Tsx).expect("valid source"));
    let (before, after) = (&old.entries[0].fingerprint, &new.entries[0].fingerprint);
    let found = if old.module_code != new.module_code {
        "module"
    } else if !after.has_signature_of(before) {
        if after.only_extends(before) { "extended" } else { "signature" }
    } else if before.whole != after.whole {
        "body"
    } else if old.all_code != new.all_code {
        "rest"
    } else {
        "same"
    };
    assert_eq!(found, expected);
}

/// Checks that each edit is of the `expected` kind. An edit is written inside its code as `«old→new»`.
#[track_caller]
fn check_edits(expected: &str, edits: &[&str]) {
    for edit in edits {
        let (start, rest) = edit.split_once('«').expect("an edit");
        let (sides, end) = rest.split_once('»').expect("an edit");
        let (old, new) = sides.split_once('→').expect("an edit");
        println!("{edit}");
        check(&[start, old, end].concat(), &[start, new, end].concat(), expected);
    }
}

#[test]
fn formatting_and_comments_are_no_change() {
    check(
        "function f(a,b){return(a+b)}",
        "/** Adds. */\nfunction f(\r\n  a, // left\r\n  b,\r\n) {\r\n  return a + b;\r\n}",
        "same",
    );
    check("const f = x => ({'k': 'it\\'s', n: 1.50})", "const f = (x) => ({ k: \"it's\", n: 1.5 });", "same");
    check("const f = () => a && (b && c)", "const f = () => a && b && c", "same");
    check("const f = () => a + 1", "const f = () => (a + 1);", "same");
    check("type T = 'a' | 'b'", "type T =\n  | \"a\"\n  | \"b\";", "same");
    check("interface I { a: string, b(): void }", "interface I {\n  a: string;\n  b(): void;\n}", "same");
    check("class C { a = 1\n b: string\n m() {} }", "class C { a = 1; b: string; m() {} }", "same");
    check(
        "const C = () => <p>one <b>two</b></p>",
        "const C = () => (\n <p>\n  one{\" \"}\n  {/* c */}<b>two</b>\n </p>\n)",
        "same",
    );
    check("function R(){}\nR.prototype.f = function(){}", "function R() {};\nR.prototype.f = function () {};", "same");
    check("module.exports.K = {a:1}", "module.exports.K = { a: 1 };", "same");
    check(
        "import {b,a} from 'x'\nimport c from 'c'\nlet d",
        "import c from 'c';\nimport { a, b } from 'x';\nlet d;",
        "same",
    );
    check("const a = 1\nrun(a)", "const a = 1;\n;run(\n  a,\n);", "same");
}

#[test]
fn punctuation_that_means_something_is_a_change() {
    check("const f = () => (a + b) * c", "const f = () => a + b * c", "body");
    check("function f() { return a }", "function f() { return\na }", "body");
    check("const f = () => a", "const f = () => 'a'", "body");
    check("const f = () => g(a)(b)", "const f = () => g(a, b)", "body");
    check("const C = () => <p>Hi <b/></p>", "const C = () => <p>Hi<b/></p>", "body");
    check("const C = () => <p>Hi <b/></p>", "const C = () => <p>Hi\n<b/></p>", "body");
    check("function f() { for (a;;) {} }", "function f() { for (;a;) {} }", "body");
    check("const f = () => a && (b || c)", "const f = () => a && b || c", "body");
    check("let a = 1", "const a = 1", "body");
    check("#!/usr/bin/env node\nlet a", "#!/usr/bin/env bun\nlet a", "module");
    check("import a from 'a' with { type: 'json' }\nlet b", "import a from 'a'\nlet b", "rest");
    check("// @vitest-environment jsdom\nlet a", "// @vitest-environment node\nlet a", "rest");
    check("const s = 'a b'", "const s = 'a  b'", "body");
}

#[test]
fn signatures_are_told_from_bodies() {
    check("function f(a: number) { return 1 }", "function f(renamed: number) { return 2 }", "body");
    check("function f(a: number) {}", "function f(a: string) {}", "signature");
    check("function f(a) {}", "function f(a, b) {}", "signature");
    check("function f(a) {}", "async function f(a) {}", "signature");
    check("const f = (): A => a", "const f = (): B => a", "signature");
    check("const limit = 1", "const limit = 2", "body");
    check("const api = { a() {}, b() {} }", "const api = { a() {} }", "signature");
    check("class C { private p() {} m() { 1 } }", "class C { private p(x) {} m() { 2 } }", "body");
    check("class C { m(a: A) {} }", "class C { m(a: B) {} }", "signature");
    check("const C = memo((p: { a: A }) => 1)", "const C = memo((p: { a: A; b: B }) => 1)", "signature");
    check("const C = memo((p: P) => 1, same)", "const C = memo((p: P) => 2, other)", "body");
    check("const all = list.map(a => 1)", "const all = list.map((a, at) => 1)", "body");
    check("const api = { users: { get(a) {} } }", "const api = { users: { get(a, b) {} } }", "signature");
    check("const api = { get(a) { 1 } }", "const api = { get: b => 2 }", "body");
    check("const plugin: Plugin = { load(a) {} }", "const plugin: Plugin = { load(a, b) {} }", "body");
    check(
        "function R() {}; R.prototype.a = function () {}",
        "function R() {}; R.prototype.b = function () {}",
        "signature",
    );
    check("function C() {}; C.displayName = 'C'", "function C() {}", "body");
    check("const a = 1; run(1)", "const a = 1; run(2)", "module");
}

#[test]
fn optional_additions_only_extend() {
    check("function f(a: A) {}", "function f(a: A, b?: B) {}", "extended");
    check("function f(o: { a: A }) {}", "function f(o: { a: A; b?: B }) {}", "extended");
    check("interface I { a: A }", "interface I { a: A; b?: B }", "extended");
    check("interface I { a: A }", "interface I { a: A; b: B }", "signature");
    check("class C { a() {} }", "class C { a() {} b(x: X) {} }", "extended");
    check("const api = { a() {} }", "const api = { a(x?: X) {}, b(y) {} }", "extended");
    check("function R() {}", "function R() {}; R.prototype.a = function (x) {}", "extended");
    check("enum E { A }", "enum E { A, B }", "extended");
}

#[test]
fn what_changes_no_type_is_body() {
    check_edits(
        "body",
        &[
            "@Controller(«'a'→'b'»)\nexport class X {}",
            "@A() «@B()→» export default class {}",
            "export @A(«1→2») class X {}",
            "@A(«1→2») class X {}",
            "class X { @Get(«'a'→'b'») f(@Param('id') a: A) {} }",
            "class X «→implements I» {}",
            "class X extends E { «→public override» f() {} }",
            "class X { «→constructor() { this.a = 1 }» }",
            "class X { «a: A; constructor(a: A)→constructor(public a: A)» {} }",
            "class X { constructor(private «a→readonly b»: A) {} }",
            "«function f(a: A)→const f = (a: A) =>» {}",
            "const C = «(p: P) => 1→React.memo((p: P) => 1)»",
            "function f(«a, b, ...c→x, y, ...z») {}",
            "function f(«_, b→a, _») {}",
        ],
    );
}

#[test]
fn an_edit_that_no_user_can_notice_is_an_extension() {
    check_edits(
        "extended",
        &[
            "function f(a«→?»: A) {}",
            "function f(a: A«→ = x») {}",
            "function f(a: A«→ | B») {}",
            "function f(a: A[]«→ | B») {}",
            "function f(o: { a«→?»: A }) {}",
            "function f(o: { a: { b: 'x'«→ | 'y'» }[] }) {}",
            "function f(a«→, o: { b: B } = x») {}",
            "function f(back: (a: A«→, b: B») => void) {}",
            "function f(back: () => void«→ | Promise<void>») {}",
            "function f()«→: A» {}",
            "function f(): { a: A«→; b: B» } {}",
            "function f(a: A): A; «→function f(a: B): B;» function f(a) {}",
            "const seen«→: Set<A>» = new Set()",
            "class X { toString()«→: string» {} }",
            "class X { «protected→» f() {} }",
            "class X { «→constructor(a?: A) {}» }",
            "class X { «→f(o: { a: A }) {}» }",
            "interface I { f(a: A«→, b?: B»): void }",
            "interface I { f: (a: A«→, b?: B») => void }",
            "interface I { a: { b: B«→; c?: C» } }",
            "interface I { «→a?: { b: B }» }",
            "interface I«→<T = A>» {}",
            "type T = A | { a: A }«→ | { b: B }»",
        ],
    );
}

#[test]
fn an_edit_that_some_user_can_notice_is_a_break() {
    check_edits(
        "signature",
        &[
            "function f(«a: A, b: A→b: A, a: A») {}",
            "function f(«a, b→b, a») {}",
            "function f(a, «→c = 1, »b = 1) {}",
            "const api = { get(«a, b→b, a») {} }",
            "interface I { f(«a: A, b: A→b: A, a: A»): void }",
            "class X { constructor(public «a→b»: A) {} }",
            "class X { constructor(«public→private» a: A) {} }",
            "class X { private constructor(«readonly→» a: A) {} }",
            "class X { «→protected» a = 1 }",
            "class X { «→private constructor() {}» }",
            "class X { «→constructor(a: A) {}» }",
            "class X extends E { «→constructor() { super() }» }",
            "class X extends «A→B» {}",
            "class X { «→static» f() {} }",
            "class X { «→get» f() {} }",
            "class X { a: A«→ | B» }",
            "class X { f(o: { a: A«→; b: B» }) {} }",
            "abstract class X { «→abstract f(): void» }",
            "function f(a«?→»: A) {}",
            "function f(a: A« | B→») {}",
            "function f(a«→: A») {}",
            "function f(a«, b?: B→») {}",
            "function f(o?: { a?: A«→; b: B» }) {}",
            "function f(back: (a: A«→ | B») => void) {}",
            "function f(back: (a«→?»: A) => void) {}",
            "function f(a: Box<A«→ | B»>) {}",
            "function f(): A«→ | B» {}",
            "function f(): { a«→?»: A } {}",
            "function f()«: A→» {}",
            "function«→*» f() {}",
            "function f(a: A): A; «function f(a: A, b: B): A;→» function f(a, b?) {}",
            "«→function f(a: B);» function f(a) {}",
            "const f = «() => {}→debounce(() => {})»",
            "const f = ((a) => {}) as «A→B»",
            "const C: FC<«A→B»> = (p) => 1",
            "const C = forwardRef<R, «A→B»>((p, ref) => 1)",
            "const f = «make()→() => {}»",
            "const api = { a: { b(x«→, y») {} } }",
            "interface I { a«→?»: A }",
            "interface I { a: A«→ | B» }",
            "interface I { f(a: A«→, b: B»): void }",
            "interface I { a: { b: B«→; c: C» } }",
            "interface I «→extends J» {}",
            "type T = A«→ | null»",
            "type T = A«→ & B»",
        ],
    );
}
