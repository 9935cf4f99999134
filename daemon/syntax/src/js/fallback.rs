//! Recovers the imports of a file that oxc cannot parse. It uses tree-sitter, which accepts any text and does not
//! recurse.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::embedded::module_statements;
use crate::query::{Capture, Grammar};
use crate::{Dialect, Facts, Flaw, Import};

pub(super) fn recover_imports(text: &str, dialect: Dialect, flaw: Flaw) -> Facts {
    const QUERY: &str = include_str!("imports.scm");
    static TYPESCRIPT: LazyLock<Grammar> =
        LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, QUERY));
    static TSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX, QUERY));

    if text.contains('\0') {
        return Facts::flawed(Flaw::Binary);
    }
    let grammar = if matches!(dialect, Dialect::JavaScript | Dialect::Tsx) { &TSX } else { &TYPESCRIPT };
    let found = imports(grammar, text);
    let mut facts = Facts::flawed(if found.is_some() { flaw } else { Flaw::TooCostly });
    let mut found = found.unwrap_or_default();
    // An unclosed bracket or tag hides the code after it, so the import statements are also parsed on their own.
    let mut known: FxHashSet<_> = found.iter().map(|import| import.specifier.clone()).collect();
    let apart = imports(grammar, &module_statements(text)).unwrap_or_default();
    found.extend(apart.into_iter().filter(|import| known.insert(import.specifier.clone())));
    for import in found {
        facts.push_opaque_import(Import { optional: true, ..import });
    }
    facts
}

/// Returns the imports in source order, or `None` if the time limit was reached.
fn imports(grammar: &Grammar, text: &str) -> Option<Vec<Import>> {
    let mut found = Vec::new();
    let is_whole = grammar.query(&grammar.parse(text)?, text, |captures| {
        for (capture, node) in captures {
            if let Capture::Import(kind) = *capture {
                let specifier = text[node.byte_range()].trim_matches(['"', '\'', '`']);
                found.push((node.start_byte(), Import::new(specifier, node.start_position().row as u32 + 1, kind)));
            }
        }
    });
    found.sort_by_key(|(at, _)| *at);
    found.dedup_by_key(|(at, _)| *at);
    is_whole.then(|| found.into_iter().map(|(_, import)| import).collect())
}
