//! Describes Ruby.

use super::{Language, Linking};

pub(super) const RUBY: Language = Language {
    extensions: &["rb", "rake"],
    linking: Linking::Namespaces { family: "ruby", sees_outer: true, sees_root: true, folders: &[] },
    separator: "::",
    spellings: &["*.rb", "*"],
    search_folders: &["lib", "test", "spec"],
    manifests: &["Gemfile", "Gemfile.lock"],
    is_test: |signs| {
        let is_named = ["_test", "_spec"].iter().any(|end| signs.stem.ends_with(end))
            || ["test_", "spec_"].iter().any(|start| signs.stem.starts_with(start));
        is_named && signs.in_test_folder && !signs.stem.ends_with("_helper")
    },
    unseen: "autoloading, mixins and `send` reach it without naming it",
    qualifies_names: true,
    nests_classes: true,
    ..Language::new("ruby", || tree_sitter_ruby::LANGUAGE.into(), include_str!("query.scm"))
};
