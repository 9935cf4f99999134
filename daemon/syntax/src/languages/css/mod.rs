//! Describes CSS, SCSS and Less.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::Language;
use crate::pattern;

/// All three are parsed with the SCSS grammar, which reads the imports of CSS and Less too.
pub(super) const CSS: Language = Language {
    extensions: &["css", "scss", "less"],
    file_patterns: &[
        "*.scss",
        "_*.scss",
        "*.sass",
        "_*.sass",
        "*.less",
        "*.css",
        "*",
        "_*",
        "*/_index.scss",
        "*/index.scss",
    ],
    search_folders: &[""],
    hidden_uses: "a page or a bundler's config can load it by name",
    prefilter: at_rules,
    ..Language::new("css", tree_sitter_scss::language, include_str!("query.scm"))
};

/// Keeps only the imports, one per rule, and the heads of mixins and functions. The grammar is slow on everything else,
/// and misparses lists of imports.
fn at_rules(text: &str) -> Option<Cow<'_, str>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"@(?:use|forward|import)(?:[ \t]*\([a-z, ]*\))?|@(?:mixin|function)[ \t]+[^ \t\r\n(){;]+",
            // An unclosed comment or `url(` must match too, or each one would rescan the rest of the text.
            r#"|/\*(?s:.*?)(?:\*/|\z)|//[^\n]*|"[^"\n]*"|'[^'\n]*'|url\([^)\n]*\)?"#
        ))
    });
    if !["@use", "@forward", "@import", "@mixin", "@function"].iter().any(|rule| text.contains(rule)) {
        return None;
    }
    let (mut kept, mut end, mut is_in_import) = (String::new(), 0, false);
    for found in TOKEN.find_iter(text) {
        let (gap, token) = (&text[end..found.start()], found.as_str());
        is_in_import &= gap.bytes().all(|byte| byte == b',' || byte.is_ascii_whitespace());
        kept.extend(text[end..found.end()].matches('\n'));
        end = found.end();
        match token.as_bytes() {
            [b'@', b'm', ..] | [b'@', b'f', b'u', ..] => kept.extend([token, "() {}"]),
            [b'@', ..] => is_in_import = true,
            [b'/', ..] => {}
            _ if is_in_import => kept.extend(["@import ", token, ";"]),
            _ => {}
        }
    }
    Some(kept.into())
}
