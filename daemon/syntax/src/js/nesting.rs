//! Keeps oxc's recursion from overflowing the stack, which would abort the whole process.
//!
//! Each level of recursion consumes a token, so a stack sized by the number of tokens is enough
//! for any input. Its pages cost nothing until touched, and are given back afterwards.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Flaw;

/// Unoptimised frames are several times larger.
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 8 << 10 } else { 1 << 10 };
const STACK_FLOOR: usize = 256 << 10;

/// Beyond any real code, and low enough that little of the stack is ever touched.
const MAX_BRACKET_DEPTH: usize = 2_000;

pub(super) fn with_enough_stack<T>(text: &str, work: impl FnOnce() -> T) -> Result<T, Flaw> {
    let stack_for = |tokens: usize| STACK_FLOOR + tokens * STACK_PER_TOKEN;
    let mut needed = stack_for(text.len());
    if stacker::remaining_stack().is_none_or(|remaining| remaining < needed) {
        needed = stack_for(nesting_tokens(text.as_bytes()).ok_or(Flaw::TooDeep)?);
    }
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(needed, needed, work))).map_err(|_| Flaw::Unreadable)
}

/// An upper bound on the tokens that can open a level, unless the brackets alone go too deep.
fn nesting_tokens(bytes: &[u8]) -> Option<usize> {
    let (mut tokens, mut depth, mut in_word) = (0, 0usize, false);
    for &byte in bytes {
        let is_word = byte.is_ascii_alphanumeric();
        match byte {
            b'(' | b'[' | b'{' if depth == MAX_BRACKET_DEPTH => return None,
            b'(' | b'[' | b'{' => (depth, tokens) = (depth + 1, tokens + 1),
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b';' | b'"' | b'\'' => {}
            _ => tokens += usize::from(!(is_word && in_word)),
        }
        in_word = is_word;
    }
    Some(tokens)
}
