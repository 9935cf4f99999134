//! Lists the languages that are read with tree-sitter. Each has a folder with its query file and its [`Language`].

mod c;
mod csharp;
mod css;
mod go;
mod java;
mod kotlin;
mod language;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod swift;

use std::sync::OnceLock;

pub(crate) use self::language::Undeclared;
pub use self::language::{Language, Linking, Runner, TestEvidence};
use crate::query::Grammar;

const LANGUAGES: &[Language] = &[
    python::PYTHON,
    go::GO,
    rust::RUST,
    java::JAVA,
    kotlin::KOTLIN,
    csharp::CSHARP,
    php::PHP,
    ruby::RUBY,
    swift::SWIFT,
    c::C,
    c::CPP,
    shell::SHELL,
    css::CSS,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanguageId(u8);

impl LanguageId {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LANGUAGES.len() as u8).map(Self)
    }

    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        Self::all().find(|id| id.language().extensions.contains(&extension))
    }

    pub fn language(self) -> &'static Language {
        &LANGUAGES[usize::from(self.0)]
    }

    /// Returns the grammar, which is compiled on first use so that a repository pays only for its own languages.
    pub(crate) fn grammar(self) -> &'static Grammar {
        static COMPILED: [OnceLock<Grammar>; LANGUAGES.len()] = [const { OnceLock::new() }; LANGUAGES.len()];
        COMPILED[usize::from(self.0)].get_or_init(|| Grammar::new((self.language().grammar)(), self.language().query))
    }
}
