//! Converts a file's bytes to plain text for parsing, and applies edits of that text back to the bytes.
//!
//! A parser sees no byte-order mark, and every line ends in `\n`. An edit keeps the bytes of each unchanged line, and
//! ends new lines the way the file's first line ends. A file in UTF-16 is the exception: an edit turns it into UTF-8.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// After this time, a diff returns a result that is correct but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Decodes a file, with `\n` for every line ending and a plain space for every no-break space.
///
/// Text that is copied from a web page often has no-break spaces, and one after `##` would hide the heading.
pub fn normalised(bytes: &[u8]) -> String {
    let text = with_plain_endings(bytes);
    if text.contains('\u{a0}') { text.replace('\u{a0}', " ") } else { text }
}

pub fn with_plain_endings(bytes: &[u8]) -> String {
    let text = nexus_syntax::decode(bytes);
    if !text.contains('\r') {
        return text.into_owned();
    }
    let (mut normal, mut start) = (String::with_capacity(text.len()), 0);
    for line in lines(text.as_bytes()) {
        let ending = ending(line).len();
        normal.extend([&text[start..start + line.len() - ending], if ending > 0 { "\n" } else { "" }]);
        start += line.len();
    }
    normal
}

/// Edits the bytes of a file so that its normalised text becomes `new`.
pub fn with_text(saved: &[u8], new: &str) -> Vec<u8> {
    let (old, saved) = (normalised(saved), editable(saved));
    let (mut edited, lines) = Edited::start(&saved);
    let [old, new] = [&old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for op in diff(&old, &new) {
        match op.tag() {
            DiffTag::Equal => lines[op.old_range()].iter().for_each(|line| edited.keep(line)),
            _ => new[op.new_range()].iter().for_each(|line| edited.add(line)),
        }
    }
    edited.bytes
}

/// Appends lines to the bytes of a file.
pub fn with_lines(saved: &[u8], added: &str) -> Vec<u8> {
    let saved = editable(saved);
    let (mut edited, lines) = Edited::start(&saved);
    edited.bytes = saved.to_vec();
    if lines.last().is_some_and(|last| ending(last).is_empty()) {
        edited.add("\n");
    }
    for line in added.split_inclusive('\n') {
        edited.add(line);
    }
    edited.bytes
}

/// Removes some lines, counted from 0, from the bytes of a file.
pub fn without_lines(saved: &[u8], is_removed: impl Fn(usize) -> bool) -> Vec<u8> {
    let saved = editable(saved);
    let (mut edited, lines) = Edited::start(&saved);
    for (_, line) in lines.iter().enumerate().filter(|(at, _)| !is_removed(*at)) {
        edited.keep(line);
    }
    edited.bytes
}

pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + DIFF_TIMEOUT))
}

fn editable(saved: &[u8]) -> Cow<'_, [u8]> {
    match saved {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => nexus_syntax::decode(saved).into_owned().into_bytes().into(),
        _ => saved.into(),
    }
}

/// Splits bytes into lines, each of which keeps its ending.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').flat_map(|run| {
        let before_ending = &run[..run.len() - ending(run).len()];
        let last = before_ending.iter().rposition(|&byte| byte == b'\r').map_or(0, |at| at + 1);
        run[..last].split_inclusive(|&byte| byte == b'\r').chain([&run[last..]])
    })
}

/// Returns the ending of a line. That can be `\r\r\n` in a file that was converted for Windows twice.
fn ending(line: &[u8]) -> &[u8] {
    let length = match line {
        [before @ .., b'\n'] => 1 + before.iter().rev().take_while(|&&byte| byte == b'\r').count(),
        [.., b'\r'] => 1,
        _ => 0,
    };
    &line[line.len() - length..]
}

struct Edited<'s> {
    bytes: Vec<u8>,
    ending: &'s [u8],
}

impl<'s> Edited<'s> {
    /// Returns an empty file in the format of `saved`, and the lines of `saved`.
    fn start(saved: &'s [u8]) -> (Self, Vec<&'s [u8]>) {
        let (mark, body) = saved.split_at(if saved.starts_with(BOM) { BOM.len() } else { 0 });
        let lines: Vec<_> = lines(body).collect();
        let ending = lines.first().map(|first| ending(first)).filter(|ending| !ending.is_empty()).unwrap_or(b"\n");
        (Self { bytes: mark.into(), ending }, lines)
    }

    fn keep(&mut self, line: &[u8]) {
        // A `\n` directly after a lone `\r` would merge with it into one ending, and the empty line would be lost.
        let would_merge = self.bytes.ends_with(b"\r") && ending(line) == line;
        self.bytes.extend(if would_merge { b"\r" } else { line });
    }

    fn add(&mut self, line: &str) {
        match line.strip_suffix('\n') {
            Some(text) => self.keep(&[text.as_bytes(), self.ending].concat()),
            None => self.keep(line.as_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_space_is_one() {
        assert_eq!(normalised("##\u{a0}Task".as_bytes()), "## Task");
        assert_eq!(normalised(b"\xEF\xBB\xBFa\r\nb\r\rc\nd\r\r\ne\r"), "a\nb\n\nc\nd\ne\n");
    }

    #[test]
    fn lines_that_stay_keep_their_bytes() {
        let saved = b"\xEF\xBB\xBFone\r\ncaf\xE9\nthree\r\n";
        let new = normalised(saved).replace("three", "3\n4");
        assert_eq!(with_text(saved, &new), b"\xEF\xBB\xBFone\r\ncaf\xE9\n3\r\n4\r\n");
        assert_eq!(without_lines(saved, |at| at == 0), b"\xEF\xBB\xBFcaf\xE9\nthree\r\n");
        assert_eq!(with_lines(b"one\rtwo", "\nthree\n"), b"one\rtwo\r\rthree\r");
    }

    #[test]
    fn an_empty_line_is_not_lost_between_two_kinds_of_ending() {
        assert_eq!(normalised(&without_lines(b"a\rb\n\nc", |at| at == 1)), "a\n\nc");
    }
}
