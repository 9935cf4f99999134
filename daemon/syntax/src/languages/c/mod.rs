//! Describes C and C++.

use super::Language;

/// C is parsed with the C++ grammar, because a `.h` file can be either.
pub(super) const C: Language = Language {
    extensions: &["c", "h"],
    search_folders: &["", "include", "src"],
    manifests: &["CMakeLists.txt", "meson.build"],
    is_test: |evidence| {
        let is_named = ["_test", "_unittest", "-test"].iter().any(|end| evidence.stem.ends_with(end));
        evidence.declares_tests || is_named || evidence.in_test_folder && evidence.stem.starts_with("test")
    },
    hidden_uses: "the linker joins it to any file that declares the same name",
    ..Language::new("c", || tree_sitter_cpp::LANGUAGE.into(), include_str!("query.scm"))
};

pub(super) const CPP: Language = Language { name: "cpp", extensions: &["cc", "cpp", "cxx", "hh", "hpp", "hxx"], ..C };
