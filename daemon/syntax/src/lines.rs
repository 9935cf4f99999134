//! Converts between byte offsets and line numbers.

/// The offset of each `\n` in a text.
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect())
    }

    pub fn start_of(&self, line: u32) -> u32 {
        line.checked_sub(2).map_or(0, |newline| self.0[newline as usize] + 1)
    }

    /// Returns the line that contains `offset`, counted from 1.
    pub fn at(&self, offset: u32) -> u32 {
        self.0.partition_point(|&newline| newline < offset) as u32 + 1
    }
}
