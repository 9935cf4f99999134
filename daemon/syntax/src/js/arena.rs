//! Provides the fixed-size arena that oxc parses into, which also limits its running time.
//!
//! oxc first tries to parse `a < b` as type arguments and then backtracks, so a few hundred bytes of such code can keep
//! it busy forever. oxc cannot be interrupted, but every attempt allocates, and a full arena causes a panic that is
//! caught here.

use std::alloc::Layout;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Mutex;

use oxc_allocator::Allocator;

use crate::Flaw;

/// The arena size per byte of source. Real code needs under 30, and unused pages cost no memory.
const BYTES_PER_SOURCE_BYTE: usize = 96;
const SPARE_BYTES: usize = 1 << 20;
/// Arenas of this size are reused, so that their pages are already mapped for the next file.
const KEPT_BYTES: usize = 8 << 20;

#[repr(align(16))]
struct Block(#[expect(dead_code, reason = "only oxc reads it")] [u8; 16]);

const _: () = assert!(align_of::<Block>() == Allocator::RAW_MIN_ALIGN && SPARE_BYTES >= Allocator::RAW_MIN_SIZE);

type Memory = Box<[MaybeUninit<Block>]>;

pub(super) fn with_arena<T>(text: &str, work: impl FnOnce(&Allocator) -> T) -> Result<T, Flaw> {
    // Idle arenas are pooled rather than kept per thread, because most of a daemon's threads are idle.
    static IDLE: Mutex<Vec<Memory>> = Mutex::new(Vec::new());
    let [needed, kept] =
        [SPARE_BYTES + BYTES_PER_SOURCE_BYTE * text.len(), KEPT_BYTES].map(|bytes| bytes / size_of::<Block>());
    let idle = if needed <= kept { IDLE.lock().ok().and_then(|mut idle| idle.pop()) } else { None };
    let mut memory = idle.unwrap_or_else(|| Box::new_uninit_slice(needed.max(kept)));
    // An arena fills downwards, so using the end of the memory reuses the same pages.
    let start = memory.len() - needed;
    let result = run_in_memory(&mut memory[start..], work);
    if needed <= kept
        && result.is_ok()
        && let Ok(mut idle) = IDLE.lock()
    {
        idle.push(memory);
    }
    result
}

#[allow(unsafe_code)]
fn run_in_memory<T>(memory: &mut [MaybeUninit<Block>], work: impl FnOnce(&Allocator) -> T) -> Result<T, Flaw> {
    let (layout, start) = (Layout::for_value(memory), NonNull::from(memory).cast());
    // SAFETY: the memory is aligned and large enough, as asserted above, and borrowed for as long as the arena can be
    // reached. The arena is never dropped, so it frees nothing.
    let arena = ManuallyDrop::new(unsafe { Allocator::from_raw_parts(start, layout.size(), start, layout) });
    let is_full = || arena.used_bytes() > layout.size() / 2;
    catch_unwind(AssertUnwindSafe(|| work(&arena)))
        .map_err(|_| if is_full() { Flaw::TooDeep } else { Flaw::Unreadable })
}
