//! Describes PHP.

use super::language::unquoted;
use super::{Language, Linking};

pub(super) const PHP: Language = Language {
    extensions: &["php"],
    linking: Linking::Namespaces { family: "php", sees_outer: false, sees_root: true, folders: &[] },
    separator: "\\",
    search_folders: &[""],
    manifests: &["composer.json", "composer.lock"],
    is_test: |evidence| evidence.stem.ends_with("Test") && (evidence.in_test_folder || evidence.declares_tests),
    hidden_uses: "a container or the autoloader can load it by a name in a string",
    significant_names: |path, _| path.len(),
    // The query captures only `'/a.php'` from `__DIR__ . '/a.php'`, so the leading slash is dropped.
    clean_path: |_, written| Some(unquoted(written).trim_start_matches(['\\', '/']).into()),
    ..Language::new("php", || tree_sitter_php::LANGUAGE_PHP.into(), include_str!("query.scm"))
};
