//! Describes Rust.

mod conditions;
mod formatting;
mod imports;
mod lower;
mod macros;
mod signature;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::language::{has_word, names_up_to_type};
use super::{Language, Linking, Runner, Undeclared};
use crate::query::ImportStatement;
use crate::{DeclarationKind, ImportKind};

pub(super) const RUST: Language = Language {
    extensions: &["rs"],
    is_exact: true,
    linking: Linking::Rust,
    separator: "::",
    manifests: &["Cargo.toml", "Cargo.lock"],
    runner: Runner::Cargo,
    is_test: |evidence| {
        let is_named = matches!(evidence.stem, "test" | "tests")
            || evidence.stem.ends_with("_test")
            || evidence.stem.ends_with("_tests");
        evidence.declares_tests && (evidence.in_test_folder || is_named)
    },
    hidden_uses: "a macro can name it",
    qualifies_names: true,
    extension_keyword: "impl",
    attribute: "attribute_item",
    is_private: |_, head| !has_word(head, "pub") && !head.starts_with("macro_rules"),
    is_package_private: |head| head.starts_with("pub("),
    lists_members_of: &[DeclarationKind::Enum, DeclarationKind::Interface],
    macro_suffix: Some('!'),
    undeclared: Undeclared::StarImportIfSingleName,
    imports_with_effects: &[ImportKind::Named],
    may_import_trait: may_bring_a_trait,
    read_build_conditions: conditions::features,
    has_doctests,
    significant_punctuation: &[
        "token_tree",
        "token_tree_pattern",
        "token_repetition",
        "token_repetition_pattern",
        "array_expression",
    ],
    tuple_kinds: &["tuple_type", "tuple_pattern"],
    is_optional_wrapper: formatting::is_optional_wrapper,
    read_signature: signature::read,
    lower: Some(lower::lower),
    significant_names: |path, _| {
        if path[0] == "Self" || path == ["self"] { 0 } else { names_up_to_type(path).unwrap_or(path.len()) }
    },
    read_import_tree: imports::read,
    implicit_imports: |_, text| {
        let starts_a_program = ["CARGO_BIN_EXE_", "cargo_bin", "current_exe"].iter().any(|sign| text.contains(sign));
        if starts_a_program { &[("bin", false)] } else { &[] }
    },
    rewrite: macros::unwrap_items,
    ..Language::new("rust", || tree_sitter_rust::LANGUAGE.into(), include_str!("query.scm"))
};

/// Whether an import may bring a trait into scope unnoticed. Two cases are excluded: a private `use` by name always
/// counts as used anyway, and `use super::*` in an inline module brings only this file's names.
fn may_bring_a_trait(statement: &ImportStatement, is_inline: bool) -> bool {
    match statement.kind {
        ImportKind::Star => statement.path != "super" || !is_inline,
        _ => !statement.private && statement.local.as_ref().is_some_and(|name| name.starts_with(char::is_uppercase)),
    }
}

/// Whether a doc comment has a fenced block that rustdoc compiles.
fn has_doctests(text: &str) -> bool {
    if !text.contains("```") {
        return false;
    }
    let is_rust = |word: &str| {
        matches!(word, "" | "rust" | "should_panic" | "no_run" | "compile_fail") || word.starts_with("edition")
    };
    let docs =
        text.lines().map(str::trim_start).filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    let markdown = docs.map(str::trim).collect::<Vec<_>>().join("\n");
    Parser::new(&markdown).any(|event| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => words.split([',', ' ']).all(is_rust),
        _ => false,
    })
}
