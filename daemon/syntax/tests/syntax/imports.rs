//! Checks which imports are found in a file, and on which lines.

use nexus_syntax::{Dialect, Flaw, extract};

#[track_caller]
fn check(path: &str, source: impl AsRef<[u8]>, expected: &[&str]) -> Option<Flaw> {
    let facts = extract(source.as_ref(), Dialect::of(path).expect("a source file"));
    let mut found: Vec<_> = facts.imports.iter().filter(|import| !import.specifier.is_empty()).collect();
    found.sort_by_key(|import| import.line);
    let found: Vec<_> = found.iter().map(|import| format!("{}:{}", import.line, import.specifier)).collect();
    assert_eq!(found, expected);
    facts.flaw
}

#[test]
fn every_import_form_is_found() {
    let source = r#"import a, { b as c, type D } from "1";
import * as e from "2" with { type: "json" };
import "3";
import defer * as f from "4";
import g = require("5");
export * from "6";
export type * as h from "7";
export { i as "i j", default } from "8";
export import k = require("9");
type L = import("10").M.N;
async function nested() { await import(`11`); require("12").x; using z = require("13") }
declare module "14" { export * from "15" }
export {} from "16";"#;
    let lines = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11, 11, 12, 12, 13];
    let expected: Vec<_> = lines.iter().zip(1..).map(|(line, name)| format!("{line}:{name}")).collect();
    assert_eq!(check("a.ts", source, &expected.iter().map(String::as_str).collect::<Vec<_>>()), None);
}

#[test]
fn text_that_only_looks_like_an_import_is_not_one() {
    let source = "// import a from 'a'\n/* require('b') */\nconst s = `import c from 'c'`;\nother.require('d');\n\
                  /** @example import('e') */\nconst jsx = <p>import f from 'f'</p>";
    check("a.js", source, &[]);
}

#[test]
fn comments_that_the_compiler_reads_are_imports() {
    let source = "/// <reference path='globals.d.ts' />\n/** @import { A } from './a' */\n/** @type {{ b: import('./b').B }} */ let x";
    check("a.js", source, &["1:./globals.d.ts", "2:./a", "3:./b"]);
}

#[test]
fn a_half_typed_file_keeps_its_imports() {
    for broken in [
        "function f( {",
        "const x = <div>",
        "import { a,",
        "const s = 'open",
        "if (a) { foo(",
        "<<<<<<< HEAD",
        "let t = `",
        "\u{1}",
        "/* open",
    ] {
        let source = format!(
            "import a from './a'\nconst r = require('./r');\n{broken}\nimport {{\n b }} from './b'\nexport * from './c'\n"
        );
        let flaw = check("a.tsx", &source, &["1:./a", "2:./r", "5:./b", "6:./c"]);
        assert!(matches!(flaw, Some(Flaw::Syntax { .. })), "{broken}");
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "import { a } from './a'\n// caf\nexport const b = a\n";
    let facts = |bytes: &[u8]| extract(bytes, Dialect::TypeScript);
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = b"import { a } from './a'\n// caf\xe9\nexport const b = a\n".to_vec();
    let [crlf, cr] = ["\r\n", "\r"].map(|line_end| clean.replace('\n', line_end).into_bytes());
    for saved in [format!("\u{feff}{clean}").into_bytes(), crlf, cr, utf16, latin1] {
        assert_eq!(facts(&saved), facts(clean.as_bytes()));
    }
}

#[test]
fn markup_around_scripts_is_not_code() {
    let component = "<template>import no from './no'</template>\n<!-- <script>import './old'</script> -->\n\
                     <script setup lang=\"ts\" generic=\"T extends Array<U>\">\nimport A from './a.vue'\n</script>\n<script src='./b.ts' />";
    check("a.vue", component, &["4:./a.vue", "6:./b.ts"]);
    check("a.astro", "---\nimport A from './a'\n---\n<A />", &["2:./a"]);
    check("a.mdx", "import A from './a'\n\n```js\nimport B from './b'\n```\nimportant 'words'", &["1:./a"]);
}

#[test]
fn both_scripts_of_a_svelte_component_are_read() {
    let component = "<script module>import './a'</script>\n<p>import b from './b'</p>{'<script>'}\n\
                     <script lang='ts'>import './c'</script>\n<style>/* import './d' */</style>";
    check("a.svelte", component, &["1:./a", "3:./c"]);
    check("a.svelte", "<script src='./e.ts'></script>", &["1:./e.ts"]);
}

#[test]
fn a_go_package_may_be_imported_under_a_predeclared_name() {
    let source = "package a\nimport error \"fmt\"\nvar b = error.Sprint()";
    let facts = nexus_syntax::extract(source.as_bytes(), nexus_syntax::Dialect::of("a.go").unwrap());
    assert_eq!((facts.imports[0].specifier.as_str(), facts.uses.len()), ("fmt", 1));
}
