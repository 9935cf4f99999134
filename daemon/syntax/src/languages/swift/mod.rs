//! Describes Swift.

use super::{Language, Linking};

pub(super) const SWIFT: Language = Language {
    extensions: &["swift"],
    linking: Linking::Namespaces {
        family: "swift",
        sees_outer: false,
        sees_root: true,
        folders: &["Sources", "Tests"],
    },
    manifests: &["Package.swift", "Package.resolved"],
    hidden_uses: "an inferred type or a protocol reaches it without naming it",
    extension_keyword: "extension",
    is_private: |_, head| head.split_whitespace().any(|word| matches!(word, "private" | "fileprivate")),
    significant_names: |_, _| 1,
    ..Language::new("swift", || tree_sitter_swift::LANGUAGE.into(), include_str!("query.scm"))
};
