//! Turns the bytes of one source file into facts.
//!
//! This crate does no I/O and never sees a second file, so a result depends only on the bytes and the [`Dialect`] and
//! can be cached by content. Broken source is ordinary input: it gives fewer facts and a [`Flaw`], never an error.
//! Parsing has a time limit, which only pathological input reaches.

mod access;
mod dialect;
mod extras;
mod facts;
mod js;
mod languages;
mod lines;
pub mod model;
mod outline;
mod query;
mod shell_line;
mod terms;

use std::borrow::Cow;

pub use access::Access;
pub use dialect::{Dialect, FileClass, language_of};
pub use extras::Extras;
pub use facts::*;
pub use languages::{Language, LanguageId, Linking, Runner, TestSigns};
pub use outline::{Entry, Fingerprint, Input, Member, Outline, Party, SignaturePart};
pub use shell_line::ShellLine;
pub use terms::Terms;

/// The size limit for a source file. A larger file still appears in the graph, but is not read.
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// The stack that a thread should have so that most files are parsed without switching stacks.
pub const PREFERRED_STACK_BYTES: usize = 64 << 20;

/// Returns what a file imports, declares, exports and uses.
pub fn extract(bytes: &[u8], dialect: Dialect) -> Facts {
    match dialect {
        Dialect::Queried(language) => query::extract(&decode(bytes), language),
        _ => js::extract(&decode(bytes), dialect),
    }
}

/// Returns the spans, signatures and fingerprints of a file's declarations, or `None` if the file does not parse.
pub fn outline(bytes: &[u8], dialect: Dialect) -> Option<Outline> {
    match dialect {
        Dialect::Queried(language) => query::outline(&decode(bytes), language),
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
