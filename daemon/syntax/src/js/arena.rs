//! The memory that oxc parses into, which is also what limits its time.
//!
//! oxc tries `a < b` as a type argument and backs out, so a few hundred bytes of those can keep it
//! busy for ever. It cannot be interrupted, but each attempt allocates, and a full arena unwinds.

use std::alloc::Layout;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Mutex;

use oxc_allocator::Allocator;

use crate::Flaw;

/// Real code takes under 30 bytes for each of its own. What is not used is never touched.
const BYTES_PER_SOURCE_BYTE: usize = 96;
const SPARE_BYTES: usize = 1 << 20;
/// An arena of this size is used again, so that its pages are mapped and warm for the next file.
const KEPT_BYTES: usize = 8 << 20;

#[repr(align(16))]
struct Block(#[expect(dead_code, reason = "only oxc reads it")] [u8; 16]);

const _: () = assert!(align_of::<Block>() == Allocator::RAW_MIN_ALIGN && SPARE_BYTES >= Allocator::RAW_MIN_SIZE);

type Memory = Box<[MaybeUninit<Block>]>;

pub(super) fn with_arena<T>(text: &str, work: impl FnOnce(&Allocator) -> T) -> Result<T, Flaw> {
    // Not one for each thread: most threads of a daemon are idle.
    static IDLE: Mutex<Vec<Memory>> = Mutex::new(Vec::new());
    let [needed, kept] =
        [SPARE_BYTES + BYTES_PER_SOURCE_BYTE * text.len(), KEPT_BYTES].map(|it| it / size_of::<Block>());
    let idle = (needed <= kept).then(|| IDLE.lock().ok()?.pop()).flatten();
    let mut memory = idle.unwrap_or_else(|| Box::new_uninit_slice(needed.max(kept)));
    // An arena fills downwards from its end.
    let start = memory.len() - needed;
    let result = within(&mut memory[start..], work);
    if needed <= kept
        && result.is_ok()
        && let Ok(mut idle) = IDLE.lock()
    {
        idle.push(memory);
    }
    result
}

#[allow(unsafe_code)]
fn within<T>(memory: &mut [MaybeUninit<Block>], work: impl FnOnce(&Allocator) -> T) -> Result<T, Flaw> {
    let (layout, start) = (Layout::for_value(memory), NonNull::from(memory).cast());
    // SAFETY: the memory is aligned and large enough, as asserted above, and borrowed for as long as the arena can be
    // reached. The arena is never dropped, so it frees nothing.
    let arena = ManuallyDrop::new(unsafe { Allocator::from_raw_parts(start, layout.size(), start, layout) });
    let is_full = || arena.used_bytes() > layout.size() / 2;
    catch_unwind(AssertUnwindSafe(|| work(&arena)))
        .map_err(|_| if is_full() { Flaw::TooDeep } else { Flaw::Unreadable })
}
