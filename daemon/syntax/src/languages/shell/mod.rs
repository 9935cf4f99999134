use super::Language;

pub(super) const SHELL: Language = Language {
    extensions: &["sh", "bash", "bats"],
    spellings: &["*", "*.bash"],
    search_folders: &[""],
    is_test: |signs| signs.declares_tests || signs.stem.ends_with("_test") || signs.stem.starts_with("test_"),
    unseen: "other programs can run it by name",
    // What follows the last expansion, as in `"$(dirname "$0")/lib.sh"`.
    clean_path: |_, written| {
        let written = written.replace(['"', '\''], "");
        let Some(expansion) = written.rfind(['$', ')', '}', '`']) else { return Some(written.into()) };
        Some(format!("$/{}", written[expansion..].split_once('/')?.1).into())
    },
    ..Language::new("shell", || tree_sitter_bash::LANGUAGE.into(), include_str!("query.scm"))
};
