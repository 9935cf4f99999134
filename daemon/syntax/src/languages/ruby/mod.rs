//! Describes Ruby.

use super::{Language, Linking};

pub(super) const RUBY: Language = Language {
    extensions: &["rb", "rake"],
    linking: Linking::Namespaces { family: "ruby", sees_outer: true, sees_root: true, folders: &[] },
    separator: "::",
    file_patterns: &["*.rb", "*"],
    search_folders: &["lib", "test", "spec"],
    manifests: &["Gemfile", "Gemfile.lock"],
    is_test: |evidence| {
        let is_named = ["_test", "_spec"].iter().any(|end| evidence.stem.ends_with(end))
            || ["test_", "spec_"].iter().any(|start| evidence.stem.starts_with(start));
        is_named && evidence.in_test_folder && !evidence.stem.ends_with("_helper")
    },
    hidden_uses: "autoloading, mixins and `send` reach it without naming it",
    qualifies_names: true,
    nests_classes: true,
    ..Language::new("ruby", || tree_sitter_ruby::LANGUAGE.into(), include_str!("query.scm"))
};
