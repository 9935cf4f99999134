use super::Language;
use super::java::JAVA;
use super::language::up_to_a_type;
use crate::query::Span;

pub(super) const KOTLIN: Language = Language {
    name: "kotlin",
    extensions: &["kt", "kts"],
    is_exact: false,
    unseen: "an extension function needs no import in its package, and injection finds classes by type",
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    query: include_str!("query.scm"),
    // Functions and properties can be top-level too.
    kept_names: |path, is_imported| if is_imported { 1 } else { up_to_a_type(path).unwrap_or(1) },
    is_confined: |_| false,
    lists_members_of: &[],
    overlooked: unindented_classes,
    ..JAVA
};

/// The grammar takes some annotated classes for expressions.
fn unindented_classes(text: &str) -> Vec<Span> {
    let name = |line: &str| {
        let mut words = line.split(' ').skip_while(|word| !matches!(*word, "class" | "interface" | "object"));
        let keyword = words.next()?.as_ptr().addr() - line.as_ptr().addr();
        let name =
            words.next()?.split(|it: char| !it.is_alphanumeric() && it != '_').next().filter(|it| !it.is_empty())?;
        let start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let modifiers = line[..keyword].rsplit(')').next().unwrap_or_default();
        let has_only_modifiers = modifiers.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
        has_only_modifiers.then_some(Span { start, end: start + name.len() as u32 })
    };
    text.lines().filter(|line| line.starts_with(|it: char| it.is_lowercase() || it == '@')).filter_map(name).collect()
}
