//! Small text helpers that lessons, concepts and notes share.

use xxhash_rust::xxh3::xxh3_64;

/// Hashes a text to eight hex digits.
pub fn short_id(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) >> 32)
}

/// Cleans up a user's text. The result has no control character but `\n`, and no leading, trailing or double blank
/// line.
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

/// Returns the text of a list item, if the line starts one.
pub(crate) fn bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    unnumbered.strip_prefix(marks).filter(|rest| rest.starts_with([' ', '\t'])).map(str::trim)
}

/// Splits `Label: value` into the label, in lower case, and the value. Either may be bold.
pub(crate) fn labelled(line: &str) -> Option<(String, &str)> {
    let (label, value) = line.split_once(':').filter(|(label, _)| label.len() < 32)?;
    let value = if label.matches("**").count() == 1 { value.trim_start_matches('*') } else { value };
    Some((label.trim_matches(|c: char| c.is_whitespace() || "*_`".contains(c)).to_lowercase(), value.trim()))
}
