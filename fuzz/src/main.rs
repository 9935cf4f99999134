//! Runs the check that `NEXUS_CHECK` names. With `NEXUS_GROWTH`, it looks for time that grows faster than the input.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use nexus_checks::{CHECKS, Check, check_growth, with_other_lines};
use rustix::time::{ClockId, clock_gettime};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let name = std::env::var("NEXUS_CHECK").unwrap_or_default();
    CHECKS.iter().find(|(known, _)| *known == name).expect("NEXUS_CHECK names a folder of fuzz/seeds").1
});
static GROWTH: LazyLock<bool> = LazyLock::new(|| std::env::var_os("NEXUS_GROWTH").is_some());

fuzz_target!(|data: &[u8]| if *GROWTH { check_growth(*CHECK, data, processor_seconds) } else { CHECK(data) });

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match with_other_lines(&data[..size], seed).filter(|new| new.len() <= max_size) {
        Some(new) => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

fn processor_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
