//! Small helpers that read and edit text.

use std::borrow::Cow;
use std::ops::Range;

use similar::{Algorithm, DiffTag};
use unicode_normalization::UnicodeNormalization;

/// Adds an edit to `digest` without its line numbers, so that a rebase does not change the digest.
///
/// One line of context on each side identifies the place, since git cannot rebase cleanly past a change to those. If
/// the file repeats those lines, the number of earlier repeats is added too.
pub fn digest_edit(old: &[u8], new: &[u8], digest: &mut xxhash_rust::xxh3::Xxh3) {
    let [old, new] = [old, new].map(|bytes| {
        bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect::<Vec<_>>()
    });
    for op in
        similar::capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().filter(|op| op.tag() != DiffTag::Equal)
    {
        let (removed, added) = (op.old_range(), op.new_range());
        let around = removed.start.saturating_sub(1)..old.len().min(removed.end + 1);
        let place = &old[around.clone()];
        let repeats = old.windows(place.len()).take(around.start).filter(|lines| *lines == place).count();
        if repeats > 0 {
            digest.update(&repeats.to_le_bytes());
        }
        for lines in [place, &new[added]] {
            digest.update(&lines.join(&b'\n'));
            digest.update(&lines.len().to_le_bytes());
        }
    }
}

/// A range of a text, and its replacement.
pub type Splice = (Range<usize>, String);

pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in splices {
        if let Some(between) = text.get(copied..range.start) {
            result.extend([between, &replacement]);
            copied = range.end;
        }
    }
    result + text.get(copied..).unwrap_or_default()
}

/// Appends `addition` to `text` as a paragraph of its own.
pub fn appended(text: &str, addition: &str) -> String {
    let gap = if text.is_empty() { 0 } else { 2usize.saturating_sub(text.len() - text.trim_end_matches('\n').len()) };
    format!("{text}{}{addition}\n", "\n".repeat(gap))
}

/// Joins a user's text into one line that cannot start a heading, a field or a comment.
pub fn one_line(text: &str) -> String {
    nexus_api::memory::one_line(text).replace("<!--", "&lt;!--")
}

/// Turns a title in any alphabet into a name for a file or a branch.
pub fn slug(title: &str) -> String {
    const MAX_CHARS: usize = 48;
    let title = if title.is_ascii() { Cow::from(title) } else { title.nfc().collect() };
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(MAX_CHARS).collect();
    slug.trim_end_matches('-').into()
}

/// Strips the marks of emphasis and code from around a text.
pub fn plain(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "*_`~\"'".contains(c))
}
