//! Runs a batch of work on all cores, without letting one repository hold up another.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A batch smaller than this runs on the calling thread, since it finishes before another thread would wake.
const SMALL_BATCH: usize = 16;
/// A batch of this size gets its own threads, because it would keep other batches out of the shared pool.
const LARGE_BATCH: usize = 256;
const LONGEST_RUN: usize = 64;

/// Maps `work` over `items` in parallel, keeping their order.
pub fn map_batch<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    with_pool(items.len(), |pool| match pool {
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
        None => items.into_iter().map(work).collect(),
    })
}

/// Like [`map_batch`], but hands `work` several items at a time, for work that is cheaper in bulk.
pub fn map_runs<T: Sync, U: Send>(items: &[T], work: impl Fn(&[T]) -> Vec<U> + Send + Sync) -> Vec<U> {
    with_pool(items.len(), |pool| match pool {
        Some(pool) => pool.install(|| {
            items
                .par_chunks(items.len().div_ceil(SMALL_BATCH).clamp(SMALL_BATCH, LONGEST_RUN))
                .flat_map_iter(work)
                .collect()
        }),
        None => work(items),
    })
}

fn with_pool<T>(items: usize, run: impl FnOnce(Option<&ThreadPool>) -> T) -> T {
    static SHARED: LazyLock<Option<ThreadPool>> = LazyLock::new(|| pool(usize::MAX));
    match items {
        ..SMALL_BATCH => run(None),
        SMALL_BATCH..LARGE_BATCH => run(SHARED.as_ref()),
        LARGE_BATCH.. => run(pool(items / SMALL_BATCH).as_ref()),
    }
}

fn pool(most_threads: usize) -> Option<ThreadPool> {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    // Use one thread more than there are cores, since some of the work waits for the disk.
    let threads = ThreadPoolBuilder::new().num_threads(most_threads.min(*CORES + 1));
    threads.stack_size(nexus_syntax::PREFERRED_STACK_BYTES).build().ok()
}
