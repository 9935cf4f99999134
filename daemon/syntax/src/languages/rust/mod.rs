mod macros;
mod trees;

use super::language::up_to_a_type;
use super::{Language, Linking, Runner};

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
    is_private: |_, head| !head.starts_with("pub") && !head.starts_with("macro_rules"),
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
