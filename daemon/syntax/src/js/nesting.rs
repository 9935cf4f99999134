//! Keeps oxc's recursion from overflowing the stack, which would abort the whole process.
//!
//! Each level of recursion consumes a token, so a stack sized by the number of tokens is enough
//! for any input. Its pages cost nothing until touched, and are given back afterwards.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Flaw;

/// Unoptimised frames are several times larger.
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 8 << 10 } else { 1 << 10 };
/// A bracket leads through every level of the grammar, and counts as this many tokens.
const BRACKET_WEIGHT: u8 = 3;
const STACK_FLOOR: usize = 256 << 10;

/// Beyond any real code, and low enough that little of the stack is ever touched.
const MAX_BRACKET_DEPTH: i32 = 2_000;

pub(super) fn with_enough_stack<T>(text: &str, work: impl FnOnce() -> T) -> Result<T, Flaw> {
    let stack_for = |tokens: usize| STACK_FLOOR + tokens * STACK_PER_TOKEN;
    // A bound that is quick to find will do for nearly all files.
    let brackets: usize = b"([{".iter().map(|&bracket| memchr::memchr_iter(bracket, text.as_bytes()).count()).sum();
    let mut needed = stack_for(text.len() + brackets * usize::from(BRACKET_WEIGHT));
    if stacker::remaining_stack().is_none_or(|remaining| remaining < needed) {
        needed = stack_for(nesting_tokens(text.as_bytes()).ok_or(Flaw::TooDeep)?);
    }
    // It panics where the system will not lend that much memory.
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(needed, needed, work))).map_err(|_| Flaw::Unreadable)
}

/// For a recursion whose frames may be larger than a token allows for.
pub(super) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_FLOOR / 2, STACK_FLOOR * 16, work)
}

/// An upper bound on the weight of the tokens that can open a level, unless the brackets alone go too deep.
fn nesting_tokens(bytes: &[u8]) -> Option<usize> {
    let (mut tokens, mut depth, mut deepest, mut previous) = (0, 0i32, 0, SEPARATOR);
    // Without branches, which real code would mispredict at every few bytes.
    for class in bytes.iter().map(|&byte| CLASSES[usize::from(byte)]) {
        tokens += usize::from(class.weight * u8::from(!(class.is_word & previous.is_word)));
        depth = (depth + i32::from(class.nests)).max(0);
        deepest = deepest.max(depth);
        previous = class;
    }
    (deepest <= MAX_BRACKET_DEPTH).then_some(tokens)
}

#[derive(Clone, Copy)]
struct Class {
    weight: u8,
    is_word: bool,
    nests: i8,
}

const SEPARATOR: Class = Class { weight: 0, is_word: false, nests: 0 };

const CLASSES: [Class; 256] = {
    let (mut classes, mut at) = ([SEPARATOR; 256], 0);
    while at < classes.len() {
        classes[at] = match at as u8 {
            b'(' | b'[' | b'{' => Class { weight: BRACKET_WEIGHT, nests: 1, ..SEPARATOR },
            b')' | b']' | b'}' => Class { nests: -1, ..SEPARATOR },
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b';' | b'"' | b'\'' => SEPARATOR,
            byte => Class { weight: 1, is_word: byte.is_ascii_alphanumeric(), nests: 0 },
        };
        at += 1;
    }
    classes
};
