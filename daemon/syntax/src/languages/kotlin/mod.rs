//! Describes Kotlin, which shares most of Java's settings.

use super::Language;
use super::java::JAVA;
use super::language::names_up_to_type;
use crate::query::Span;

pub(super) const KOTLIN: Language = Language {
    name: "kotlin",
    extensions: &["kt", "kts"],
    is_exact: false,
    hidden_uses: "an extension function needs no import in its package, and injection finds classes by type",
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    query: include_str!("query.scm"),
    // A path without a capitalised name may still be a top-level function or property.
    significant_names: |path, is_imported| if is_imported { 1 } else { names_up_to_type(path).unwrap_or(1) },
    is_package_private: |_| false,
    lists_members_of: &[],
    missed_classes: unindented_classes,
    ..JAVA
};

/// Finds top-level classes by scanning lines, because the grammar misparses some annotated classes as expressions.
fn unindented_classes(text: &str) -> Vec<Span> {
    let name = |line: &str| {
        let mut words = line.split(' ').skip_while(|word| !matches!(*word, "class" | "interface" | "object"));
        let keyword = words.next()?.as_ptr().addr() - line.as_ptr().addr();
        let name =
            words.next()?.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|word| !word.is_empty())?;
        let start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let modifiers = line[..keyword].rsplit(')').next().unwrap_or_default();
        let has_only_modifiers = modifiers.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
        has_only_modifiers.then_some(Span { start, end: start + name.len() as u32 })
    };
    text.lines().filter(|line| line.starts_with(|c: char| c.is_lowercase() || c == '@')).filter_map(name).collect()
}
