//! Describes Go.

mod lower;
mod signature;

use super::language::unquoted;
use super::{Language, Linking, Runner};
use crate::{DeclarationKind, ImportKind, Name};

/// Predeclared names that packages do not redeclare in practice, so their uses are not recorded.
const RESERVED: [&str; 13] =
    ["_", "any", "append", "bool", "byte", "error", "float64", "int", "int64", "len", "make", "panic", "string"];

pub(super) const GO: Language = Language {
    extensions: &["go"],
    is_exact: true,
    linking: Linking::Go,
    manifests: &["go.mod", "go.sum", "go.work", "go.work.sum"],
    runner: Runner::Go,
    is_test: |evidence| evidence.stem.ends_with("_test") && evidence.declares_tests,
    hidden_uses: "it can be called through an interface or by reflection",
    is_private: |name, _| !name.starts_with(char::is_uppercase),
    lists_members_of: &[DeclarationKind::Type],
    initializer: "init",
    builtins: &[
        "cap",
        "clear",
        "close",
        "comparable",
        "complex",
        "copy",
        "delete",
        "max",
        "min",
        "new",
        "print",
        "println",
        "recover",
        "rune",
    ],
    imports_with_effects: &[],
    read_build_conditions: build_tags,
    significant_punctuation: &["for_clause"],
    synonym: |kind, text| {
        matches!((kind, text), ("interface_type", "interface{}") | ("type_identifier", "any")).then_some("any")
    },
    read_signature: signature::read,
    lower: Some(lower::lower),
    significant_names: |path, _| if RESERVED.contains(&path[0]) { 0 } else { 2 },
    clean_path: |kind, written| match kind {
        ImportKind::Glob => Some(written.strip_prefix("//go:embed")?.trim().into()),
        _ => Some(unquoted(written).into()),
    },
    module_name: |path| Some(conventional_name(path)),
    implicit_imports: |facts, _| if facts.declares_tests { &[("init", false), ("TestMain", false)] } else { &[] },
    ..Language::new("go", || tree_sitter_go::LANGUAGE.into(), include_str!("query.scm"))
};

/// Returns the conventional name of the package at an import path. The graph handles packages with another name.
fn conventional_name(path: &str) -> &str {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok_and(|major| major > 1));
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    last.trim_start_matches("go-").split('.').next().unwrap_or(last)
}

/// Returns the tags in a `//go:build` line that are not negated.
fn build_tags(line: &str) -> Vec<Name> {
    let (mut tags, mut groups, mut is_negated) = (Vec::new(), vec![false], false);
    for piece in line.trim_start_matches("//go:build").split_inclusive(['(', ')', '!', '&', '|']) {
        let tag = piece.trim_end_matches(['(', ')', '!', '&', '|']).trim();
        let is_unwanted = is_negated != groups.last().is_some_and(|is_negated_group| *is_negated_group);
        if !tag.is_empty() && !is_unwanted {
            tags.push(tag.into());
        }
        match piece.chars().last() {
            Some('(') => groups.push(is_unwanted),
            Some(')') => _ = groups.pop(),
            _ => {}
        }
        is_negated = piece.ends_with('!');
    }
    tags
}
