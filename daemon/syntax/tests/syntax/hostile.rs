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
fn binary_content_is_named() {
    let video: Vec<u8> = (0..4096u32).map(|at| (at * 71 % 251) as u8).collect();
    assert_eq!(extract(&video, Dialect::TypeScript).flaw, Some(Flaw::Binary));
}
