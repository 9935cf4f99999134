//! Lessons, concepts, notes, context and instructions.

pub mod concepts;
pub mod context;
pub mod instructions;
pub mod lessons;
pub mod notes;
pub mod search;
pub mod secrets;

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

/// Eight hex digits that stand for some text.
pub fn short_id(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) >> 32)
}

/// Typed text with `\n` as its only control character, and no blank line at an end or after another.
pub fn tidy(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n").replace('\t', "    ");
    let text = text.replace(|c: char| c.is_control() && c != '\n', " ").replace('\u{feff}', "");
    let mut lines: Vec<_> = text.trim().lines().map(str::trim_end).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    lines.join("\n")
}

/// A file's bytes in a form that UTF-8 lines can be added to. Only UTF-16 has to change.
fn editable(bytes: &[u8]) -> Cow<'_, [u8]> {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => nexus_syntax::decode(bytes).into_owned().into_bytes().into(),
        _ => bytes.into(),
    }
}

/// A file with more lines at its end, which take on its line endings.
pub fn with_lines(bytes: &[u8], lines: &str) -> Vec<u8> {
    let mut bytes = editable(bytes).into_owned();
    let is_crlf = bytes.split_inclusive(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r\n"));
    let lines = if bytes.last().is_some_and(|&last| last != b'\n') { format!("\n{lines}") } else { lines.into() };
    bytes.extend(if is_crlf { lines.replace('\n', "\r\n") } else { lines }.bytes());
    bytes
}

/// A file without some of its lines, counted from 0. Every other byte stays.
pub fn without_lines(bytes: &[u8], is_removed: impl Fn(usize) -> bool) -> Vec<u8> {
    let bytes = editable(bytes);
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').enumerate();
    lines.filter(|(at, _)| !is_removed(*at)).map(|(_, line)| line).collect::<Vec<_>>().concat()
}

/// Whether git wrote this line to mark a conflict.
fn is_conflict_marker(line: &str) -> bool {
    line.trim_end() == "=======" || ["<<<<<<< ", "||||||| ", ">>>>>>> "].iter().any(|mark| line.starts_with(mark))
}

/// The text of a list item, if the line starts one.
fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    unnumbered.strip_prefix(marks).filter(|rest| rest.starts_with([' ', '\t', '\u{a0}'])).map(str::trim)
}

/// The label, in lower case, and the value of `Label: value`, either of which may be bold.
fn labelled(line: &str) -> Option<(String, &str)> {
    let (label, value) = line.split_once(':').filter(|(label, _)| label.len() < 32)?;
    let value = if label.matches("**").count() == 1 { value.trim_start_matches('*') } else { value };
    Some((label.trim_matches(|c: char| c.is_whitespace() || "*_`".contains(c)).to_lowercase(), value.trim()))
}
