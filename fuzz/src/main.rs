//! Runs the check that `NEXUS_CHECK` names. With `NEXUS_GROWTH`, it looks for time that grows faster than the input.
#![no_main]

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use nexus_checks::{CHECKS, Check};
use rustix::time::{ClockId, clock_gettime};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let name = std::env::var("NEXUS_CHECK").unwrap_or_default();
    CHECKS.iter().find(|(known, _)| *known == name).expect("NEXUS_CHECK names a folder of fuzz/seeds").1
});
static GROWTH: LazyLock<bool> = LazyLock::new(|| std::env::var_os("NEXUS_GROWTH").is_some());

libfuzzer_sys::fuzz_target!(|data: &[u8]| if *GROWTH { check_growth(data) } else { CHECK(data) });

/// Repeats a piece of the input. Eight times as much may take at most 24 times as long, where a square takes 64.
fn check_growth(data: &[u8]) {
    let choice = BuildHasherDefault::<DefaultHasher>::new().hash_one(data) as usize;
    let Some(start) = choice.checked_rem(data.len()) else { return };
    let end = data.len().min(start + 1 + (choice >> 32) % [4, 16, 64][(choice >> 24) % 3]);
    let piece = String::from_utf8_lossy(&data[start..end]);
    let seconds = |bytes: usize| {
        // Each copy has its own number, since some lists grow only with entries that differ.
        let copies: String = (0..bytes / piece.len()).map(|copy| piece.replace('1', &format!("{copy:05}"))).collect();
        let input = [&data[..start], copies.as_bytes(), &data[end..]].concat();
        let began = processor_seconds();
        CHECK(&input);
        processor_seconds() - began
    };
    let is_steep = |bytes| {
        let large = seconds(bytes * 8);
        large > 0.02 && large > 24.0 * seconds(bytes)
    };
    assert!(!(is_steep(2_000) && is_steep(6_000)), "time grows faster than the copies of {piece:?}");
}

fn processor_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
