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

// Most of these formats are made of lines, which changes of single bytes seldom rearrange.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    const MARKS: [&str; 12] = ["\n", "  ", "\t", "> ", "- ", "- [ ] ", "#", "## ", "---\n", "```\n", "<!--", "\r"];
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut lines: Vec<_> = data[..size].split_inclusive(|&byte| byte == b'\n').collect();
    if lines.is_empty() || random.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let [from, to] = [(); 2].map(|()| random.usize(..lines.len()));
    match random.u8(..4) {
        0 => lines.swap(from, to),
        1 => lines.insert(to, lines[from]),
        2 => _ = lines.remove(from),
        _ => lines.insert(to, MARKS[random.usize(..MARKS.len())].as_bytes()),
    }
    let mutated = lines.concat();
    let size = mutated.len().min(max_size);
    data[..size].copy_from_slice(&mutated[..size]);
    size
});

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
    // A regex changes its engine past some length, which is one step and not a curve.
    assert!(!(is_steep(2_000) && is_steep(20_000)), "time grows faster than the copies of {piece:?}");
}

fn processor_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
