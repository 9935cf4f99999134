//! Describes shell scripts.

use std::sync::LazyLock;

use regex::Regex;

use super::Language;
use crate::pattern;

/// Matches any script that may load or declare something. Other scripts are not parsed, because the grammar is slow to
/// set up.
static LOADS_OR_DECLARES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"source|load|(?:^|[^a-zA-Z0-9.])\.[ \t]|function|\([ \t]*\)|@test"));

pub(super) const SHELL: Language = Language {
    extensions: &["sh", "bash", "bats"],
    file_patterns: &["*", "*.bash"],
    search_folders: &[""],
    is_test: |evidence| {
        evidence.declares_tests || evidence.stem.ends_with("_test") || evidence.stem.starts_with("test_")
    },
    hidden_uses: "other programs can run it by name",
    // Only the text after the last expansion is kept: `"$(dirname "$0")/lib.sh"` gives `$/lib.sh`.
    clean_path: |_, written| {
        let written = written.replace(['"', '\''], "");
        let Some(expansion) = written.rfind(['$', ')', '}', '`']) else { return Some(written.into()) };
        Some(format!("$/{}", written[expansion..].split_once('/')?.1).into())
    },
    prefilter: |text| LOADS_OR_DECLARES.is_match(text).then(|| text.into()),
    ..Language::new("shell", || tree_sitter_bash::LANGUAGE.into(), include_str!("query.scm"))
};
