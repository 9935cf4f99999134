//! Small readings of text that lessons, concepts and notes share.

use xxhash_rust::xxh3::xxh3_64;

/// Eight hex digits that stand for some text.
pub fn short_id(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) >> 32)
}

/// Typed text with `\n` as its only control character, and no blank line at an end or after another.
pub fn tidy(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n").replace('\t', "    ");
    let text = text.replace(|c: char| c.is_control() && c != '\n' || c == '\u{a0}', " ").replace('\u{feff}', "");
    let mut lines: Vec<_> = text.trim().lines().map(str::trim_end).collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    lines.join("\n")
}

/// Whether git wrote this line to mark a conflict.
pub(crate) fn is_conflict_marker(line: &str) -> bool {
    line.trim_end() == "=======" || ["<<<<<<< ", "||||||| ", ">>>>>>> "].iter().any(|mark| line.starts_with(mark))
}

/// The text of a list item, if the line starts one.
pub(crate) fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    unnumbered.strip_prefix(marks).filter(|rest| rest.starts_with([' ', '\t'])).map(str::trim)
}

/// The label, in lower case, and the value of `Label: value`, either of which may be bold.
pub(crate) fn labelled(line: &str) -> Option<(String, &str)> {
    let (label, value) = line.split_once(':').filter(|(label, _)| label.len() < 32)?;
    let value = if label.matches("**").count() == 1 { value.trim_start_matches('*') } else { value };
    Some((label.trim_matches(|c: char| c.is_whitespace() || "*_`".contains(c)).to_lowercase(), value.trim()))
}
