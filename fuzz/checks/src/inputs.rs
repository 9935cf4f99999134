//! Ways to vary an input that libFuzzer lacks.

use xxhash_rust::xxh3::xxh3_64;

use crate::Check;

/// Moves, copies, removes or marks a line, which changes of single bytes seldom do. `None` half of the time.
pub fn with_other_lines(data: &[u8], seed: u32) -> Option<Vec<u8>> {
    const MARKS: [&str; 12] = ["\n", "  ", "\t", "> ", "- ", "- [ ] ", "#", "## ", "---\n", "```\n", "<!--", "\r"];
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut lines: Vec<_> = data.split_inclusive(|&byte| byte == b'\n').collect();
    let (from, to) = (random.choice(0..lines.len())?, random.choice(0..lines.len())?);
    match random.u8(..8) {
        0 => lines.swap(from, to),
        1 => lines.insert(to, lines[from]),
        2 => _ = lines.remove(from),
        3 => lines.insert(to, random.choice(MARKS)?.as_bytes()),
        _ => return None,
    }
    Some(lines.concat())
}

/// Repeats a piece of the input. Eight times as much may take at most 24 times as long, where a square takes 64.
pub fn check_growth(check: Check, data: &[u8], processor_seconds: impl Fn() -> f64) {
    let choice = xxh3_64(data) as usize;
    let Some(start) = choice.checked_rem(data.len()) else { return };
    let end = data.len().min(start + 1 + (choice >> 32) % [4, 16, 64][(choice >> 24) % 3]);
    let piece = String::from_utf8_lossy(&data[start..end]);
    let seconds = |bytes: usize| {
        // Each copy has its own number, since some lists grow only with entries that differ.
        let copies: String = (0..bytes / piece.len()).map(|copy| piece.replace('1', &format!("{copy:05}"))).collect();
        let input = [&data[..start], copies.as_bytes(), &data[end..]].concat();
        let began = processor_seconds();
        check(&input);
        processor_seconds() - began
    };
    let is_steep = |bytes| {
        let large = seconds(bytes * 8);
        large > 0.02 && large > 24.0 * seconds(bytes)
    };
    // A regex changes its engine past some length, which is one step and not a curve.
    assert!(!(is_steep(2_000) && is_steep(20_000)), "time grows faster than the copies of {piece:?}");
}
