use super::Language;
use super::java::JAVA;
use super::language::up_to_a_type;

pub(super) const KOTLIN: Language = Language {
    name: "kotlin",
    extensions: &["kt", "kts"],
    is_exact: false,
    unseen: "an extension function needs no import in its package, and injection finds classes by type",
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    query: include_str!("query.scm"),
    // Functions and properties can be top-level too.
    kept_names: |path, is_imported| if is_imported { 1 } else { up_to_a_type(path).unwrap_or(1) },
    ..JAVA
};
