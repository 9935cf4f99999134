//! Checks that pathological input neither overflows the stack nor takes unbounded time.

use nexus_syntax::{Dialect, Flaw, extract, outline};

#[test]
fn no_nesting_overflows_the_stack() {
    let openers =
        ["(", "[", "{", "!", "a+", "a=>", "a?b:", "a.", "if(a)", "new ", "<a>", "`${", "a=", "do ", "x:", "-~"];
    for opener in openers {
        let source = format!("import './kept';\n{}a", opener.repeat(4_000));
        let facts = extract(source.as_bytes(), Dialect::Tsx);
        assert_eq!(facts.imports[0].specifier, "./kept", "{opener}");
        assert_eq!(outline(source.as_bytes(), Dialect::Tsx).is_some(), facts.flaw.is_none(), "{opener}");
    }
}

#[test]
fn no_chain_overflows_the_stack() {
    for link in ["!", "``", "()", "[0]", "?.a", "&&a", "||!a", " as A"] {
        let source = format!("if (a{}) {{}}", link.repeat(4_000));
        assert_eq!(extract(source.as_bytes(), Dialect::TypeScript).flaw, None, "{link}");
    }
}

#[test]
fn brackets_that_seem_closed_do_not_overflow_the_stack() {
    let source = format!("import './kept';\nx = {}a{}", "(')',".repeat(20_000), ")".repeat(20_000));
    assert_eq!(extract(source.as_bytes(), Dialect::TypeScript).flaw, None);
}

#[test]
fn binary_content_is_named() {
    let video: Vec<u8> = (0..4096u32).map(|at| (at * 71 % 251) as u8).collect();
    assert_eq!(extract(&video, Dialect::TypeScript).flaw, Some(Flaw::Binary));
}

#[test]
fn code_that_makes_the_parser_backtrack_without_end_gives_its_imports() {
    for body in ["f<[{[g(".repeat(60) + "1" + &")]:1}]".repeat(60), format!("[{}]", "a<b,".repeat(990))] {
        let facts = extract(format!("import './kept';\nx = {body}").as_bytes(), Dialect::TypeScript);
        assert_eq!((facts.flaw, facts.imports[0].specifier.as_str()), (Some(Flaw::TooDeep), "./kept"));
    }
}

#[test]
fn the_densest_code_fits_the_parsers_memory() {
    for item in ["a;", "1,", "a.b,", "[],", "``,", "a=>a,"] {
        let source = format!("{}a", item.repeat(100_000));
        assert_eq!(extract(source.as_bytes(), Dialect::TypeScript).flaw, None, "{item}");
        assert!(outline(source.as_bytes(), Dialect::TypeScript).is_some(), "{item}");
    }
}

#[test]
fn text_on_which_tree_sitter_is_quadratic_is_given_up() {
    for (path, piece) in [("a.go", "/* "), ("a.py", "("), ("A.java", "a < ")] {
        let facts = extract(piece.repeat(150_000).as_bytes(), Dialect::of(path).unwrap());
        assert_eq!(facts.flaw, Some(Flaw::TooCostly), "{path}");
    }
    let facts = extract(format!("import './kept'\n{}", "/* ".repeat(150_000)).as_bytes(), Dialect::TypeScript);
    assert_eq!((facts.flaw, facts.imports[0].specifier.as_str()), (Some(Flaw::TooCostly), "./kept"));
}
