//! Turns the bytes of one source file into facts.
//!
//! This crate does no I/O and never sees a second file, so a result depends only on the bytes and the [`Dialect`] and
//! can be cached by content. Broken source is ordinary input: it gives fewer facts and a [`Flaw`], never an error.
//! Parsing has a time limit, which only pathological input reaches.
//!
//! The crate uses these terms:
//!
//! - The [`Facts`] of a file are what it imports, declares, exports and uses. Every file has them.
//! - A [`Binding`] is the part of an imported module that a file takes, such as `a` in `import { a } from "./m"`.
//! - The [model] is the part of the facts that describes members and types. *Lowering* builds it from a syntax tree.
//! - An [`Outline`] has the spans, signatures and hashes of a file's declarations, for comparing two versions.
//! - The *head* of a declaration is its text before the body, such as `fn add(a: u8) -> u8`.

mod access;
mod dialect;
mod facts;
mod js;
mod language_facts;
mod languages;
mod lines;
pub mod model;
mod outline;
mod query;
mod shell_line;
mod signature_attributes;

use std::borrow::Cow;

pub use access::Access;
pub use dialect::{Dialect, FileClass, language_of};
pub use facts::*;
pub use language_facts::LanguageFacts;
pub use languages::{Language, LanguageId, Linking, Runner, TestEvidence};
pub use outline::{Entry, Fingerprint, Input, Member, Outline, SignaturePart, UserGroup};
pub use shell_line::ShellLine;
pub use signature_attributes::SignatureAttributes;

/// The size limit for a source file. A larger file still appears in the graph, but is not read.
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// The stack that a thread should have so that most files are parsed without switching stacks.
pub const PREFERRED_STACK_BYTES: usize = 64 << 20;

/// Returns what a file imports, declares, exports and uses.
pub fn extract(bytes: &[u8], dialect: Dialect) -> Facts {
    match dialect {
        Dialect::TreeSitter(language) => query::extract(&decode(bytes), language),
        _ => js::extract(&decode(bytes), dialect),
    }
}

/// Returns the spans, signatures and fingerprints of a file's declarations, or `None` if the file does not parse.
pub fn outline(bytes: &[u8], dialect: Dialect) -> Option<Outline> {
    match dialect {
        Dialect::TreeSitter(language) => query::outline(&decode(bytes), language),
        _ => js::outline(&decode(bytes), dialect),
    }
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and drops the mark.
///
/// If every line ends in a lone `\r`, the line ends become `\n`. In a file that has any `\n`, a lone `\r` does not end
/// a line, so line numbers agree with git's.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if !text.contains('\n') && text.contains('\r') { text.replace('\r', "\n").into() } else { text }
}

/// Compiles a regular expression that is written in this crate.
fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a bundled pattern is valid")
}
