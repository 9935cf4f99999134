mod conditions;
mod form;
mod formatting;
mod lower;
mod macros;
mod trees;

use super::language::{has_word, up_to_a_type};
use super::{Language, Linking, Runner, Undeclared};
use crate::query::Statement;
use crate::{DeclarationKind, ImportKind};

pub(super) const RUST: Language = Language {
    extensions: &["rs"],
    is_exact: true,
    linking: Linking::Rust,
    separator: "::",
    manifests: &["Cargo.toml", "Cargo.lock"],
    runner: Runner::Cargo,
    is_test: |signs| {
        let is_named =
            matches!(signs.stem, "test" | "tests") || signs.stem.ends_with("_test") || signs.stem.ends_with("_tests");
        signs.declares_tests && (signs.in_test_folder || is_named)
    },
    unseen: "a macro can name it",
    qualifies: true,
    extension_keyword: "impl",
    attribute: "attribute_item",
    is_private: |_, head| !has_word(head, "pub") && !head.starts_with("macro_rules"),
    is_confined: |head| head.starts_with("pub("),
    lists_members_of: &[DeclarationKind::Enum, DeclarationKind::Interface],
    macro_mark: Some('!'),
    undeclared: Undeclared::StarredIfAlone,
    needed_unused: &[ImportKind::Named],
    brings_methods: may_bring_a_trait,
    switches: conditions::features,
    has_doctests,
    punctuated: &[
        "token_tree",
        "token_tree_pattern",
        "token_repetition",
        "token_repetition_pattern",
        "array_expression",
    ],
    tuples: &["tuple_type", "tuple_pattern"],
    is_padding: formatting::is_padding,
    read_form: form::read,
    lower: Some(lower::lower),
    kept_names: |path, _| {
        if path[0] == "Self" || path == ["self"] { 0 } else { up_to_a_type(path).unwrap_or(path.len()) }
    },
    read_tree: trees::read,
    implied: |_, text| {
        let starts_a_program = ["CARGO_BIN_EXE_", "cargo_bin", "current_exe"].iter().any(|sign| text.contains(sign));
        if starts_a_program { &[("bin", false)] } else { &[] }
    },
    expand: macros::unwrap_items,
    ..Language::new("rust", || tree_sitter_rust::LANGUAGE.into(), include_str!("query.scm"))
};

/// A private `use` of a trait counts as used by itself, and the glob of an inline test module brings only its file's.
fn may_bring_a_trait(statement: &Statement, is_inline: bool) -> bool {
    match statement.kind {
        ImportKind::Star => statement.path != "super" || !is_inline,
        _ => !statement.private && statement.local.as_ref().is_some_and(|it| it.starts_with(char::is_uppercase)),
    }
}

/// Whether a doc comment has a fenced block that rustdoc compiles.
fn has_doctests(text: &str) -> bool {
    let is_rust = |word: &str| {
        matches!(word, "" | "rust" | "should_panic" | "no_run" | "compile_fail") || word.starts_with("edition")
    };
    let docs = text.lines().map(str::trim_start).filter_map(|it| it.strip_prefix("///").or(it.strip_prefix("//!")));
    let mut openers = docs.filter_map(|line| line.trim().strip_prefix("```")).step_by(2);
    openers.any(|words| words.trim_start_matches('`').split([',', ' ']).all(is_rust))
}
