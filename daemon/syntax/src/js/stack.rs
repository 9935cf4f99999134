//! Keeps oxc's recursion from overflowing the stack, which would abort the whole process.
//!
//! Each level of recursion consumes a token, so a stack sized by the number of tokens is enough for any input. Its
//! pages cost nothing until they are touched, and are freed afterwards.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Flaw;

/// The stack bytes allowed for each token. Stack frames are several times larger in a debug build.
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 8 << 10 } else { 1 << 10 };
/// How many tokens an opening bracket counts as, because it recurses through every level of the grammar.
const BRACKET_WEIGHT: u8 = 3;
const STACK_FLOOR: usize = 256 << 10;

/// The deepest bracket nesting that oxc is given. Real code never reaches it, and it keeps the touched stack small.
const MAX_BRACKET_DEPTH: i32 = 2_000;

pub(super) fn with_enough_stack<T>(text: &str, work: impl FnOnce() -> T) -> Result<T, Flaw> {
    let stack_for = |tokens: usize| STACK_FLOOR + tokens * STACK_PER_TOKEN;
    // A cheap estimate that counts every byte as a token is enough for nearly all files.
    let brackets: usize = b"([{".iter().map(|&bracket| memchr::memchr_iter(bracket, text.as_bytes()).count()).sum();
    let mut needed = stack_for(text.len() + brackets * usize::from(BRACKET_WEIGHT));
    if stacker::remaining_stack().is_none_or(|remaining| remaining < needed) {
        needed = stack_for(nesting_tokens(text.as_bytes()).ok_or(Flaw::TooDeep)?);
    }
    // `maybe_grow` panics if the system refuses to allocate the stack.
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(needed, needed, work))).map_err(|_| Flaw::Unreadable)
}

/// Runs one step of a recursion with large frames, and grows the stack first if little is left.
pub(super) fn with_spare_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_FLOOR / 2, STACK_FLOOR * 16, work)
}

/// Returns an upper bound on the weight of the tokens that can recurse, or `None` if brackets nest too deeply.
fn nesting_tokens(bytes: &[u8]) -> Option<usize> {
    let (mut tokens, mut depth, mut deepest, mut previous) = (0, 0i32, 0, SEPARATOR);
    // This loop avoids branches, which the processor would mispredict every few bytes.
    for class in bytes.iter().map(|&byte| CLASSES[usize::from(byte)]) {
        tokens += usize::from(class.weight * u8::from(!(class.is_word & previous.is_word)));
        depth = (depth + i32::from(class.nests)).max(0);
        deepest = deepest.max(depth);
        previous = class;
    }
    (deepest <= MAX_BRACKET_DEPTH).then_some(tokens)
}

#[derive(Clone, Copy)]
struct ByteClass {
    weight: u8,
    is_word: bool,
    nests: i8,
}

const SEPARATOR: ByteClass = ByteClass { weight: 0, is_word: false, nests: 0 };

const CLASSES: [ByteClass; 256] = {
    let (mut classes, mut at) = ([SEPARATOR; 256], 0);
    while at < classes.len() {
        classes[at] = match at as u8 {
            b'(' | b'[' | b'{' => ByteClass { weight: BRACKET_WEIGHT, nests: 1, ..SEPARATOR },
            b')' | b']' | b'}' => ByteClass { nests: -1, ..SEPARATOR },
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b';' | b'"' | b'\'' => SEPARATOR,
            byte => ByteClass { weight: 1, is_word: byte.is_ascii_alphanumeric(), nests: 0 },
        };
        at += 1;
    }
    classes
};
