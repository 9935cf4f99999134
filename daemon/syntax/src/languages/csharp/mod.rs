//! Describes C#.

use super::{Language, Linking};

pub(super) const CSHARP: Language = Language {
    extensions: &["cs"],
    linking: Linking::Namespaces { family: "dotnet", sees_outer: true, sees_root: true, folders: &[] },
    hidden_uses: "extension methods, injection and reflection reach it without naming it",
    significant_names: |path, is_imported| match is_imported {
        true => 1,
        false if path[0].starts_with(char::is_uppercase) => 6,
        false => 0,
    },
    ..Language::new("csharp", || tree_sitter_c_sharp::LANGUAGE.into(), include_str!("query.scm"))
};
