//! Text as the readers here want it, and the way back to the bytes that a user saved.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use crate::files::{FileError, Workspace};

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// After this, a diff settles for an answer that is right but not the shortest.
const DIFF_PATIENCE: Duration = Duration::from_secs(1);

/// Without a byte-order mark, and with `\n` for every line ending.
pub fn normalised(bytes: &[u8]) -> String {
    nexus_syntax::decode(bytes).replace("\r\n", "\n")
}

pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + DIFF_PATIENCE))
}

/// Feeds `digest` an edit without its line numbers, so that it is the same wherever a rebase puts it.
/// One line on each side says where it is; git would not rebase it cleanly past a change of those.
pub fn digest_edit(old: &[u8], new: &[u8], digest: &mut xxhash_rust::xxh3::Xxh3) {
    let [old, new] = [old, new].map(|bytes| {
        bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect::<Vec<_>>()
    });
    for op in
        similar::capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().filter(|op| op.tag() != DiffTag::Equal)
    {
        let (removed, added) = (op.old_range(), op.new_range());
        let around = removed.start.saturating_sub(1)..old.len().min(removed.end + 1);
        for lines in [&old[around], &new[added]] {
            digest.update(&lines.join(&b'\n'));
            digest.update(&lines.len().to_le_bytes());
        }
    }
}

/// Edits a file's normalised text, which is empty if it is absent. Lines that stay keep their bytes.
pub fn rewrite(workspace: Workspace, path: &str, edit: impl FnOnce(&str) -> String) -> Result<bool, FileError> {
    let saved = workspace.read_bytes(path)?.unwrap_or_default();
    let old = normalised(&saved);
    let new = edit(&old);
    if new != old {
        workspace.write(path, &as_saved(&saved, &old, &new))?;
    }
    Ok(new != old)
}

fn as_saved(saved: &[u8], old: &str, new: &str) -> Vec<u8> {
    let is_utf16 = saved.starts_with(b"\xFF\xFE") || saved.starts_with(b"\xFE\xFF");
    let saved = if is_utf16 { old.as_bytes() } else { saved };
    let (mut bytes, body) = saved.strip_prefix(BOM).map_or((Vec::new(), saved), |body| (BOM.to_vec(), body));
    let saved_lines: Vec<_> = body.split_inclusive(|&byte| byte == b'\n').collect();
    let ending = if saved_lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for op in diff(&old, &new) {
        match op.tag() {
            DiffTag::Equal => bytes.extend(saved_lines[op.old_range()].concat()),
            _ => bytes.extend(new[op.new_range()].concat().replace('\n', ending).bytes()),
        }
    }
    bytes
}

/// A range of a text, and what is to stand there.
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

/// `addition` as a paragraph of its own after `text`.
pub fn appended(text: &str, addition: &str) -> String {
    let gap = if text.is_empty() { 0 } else { 2usize.saturating_sub(text.len() - text.trim_end_matches('\n').len()) };
    format!("{text}{}{addition}\n", "\n".repeat(gap))
}

/// What a user typed, as one line that cannot start a heading or a field of its own.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace("<!--", "&lt;!--")
}

/// A name for a file or a branch, in any script.
pub fn slug(title: &str) -> String {
    const MAX_CHARS: usize = 48;
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(MAX_CHARS).collect();
    slug.trim_end_matches('-').into()
}

/// Without the marks of emphasis and code around it.
pub fn plain(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "*_`~\"'".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_stay_keep_their_bytes() {
        let saved = b"\xEF\xBB\xBFone\r\ncaf\xE9\nthree\r\n";
        let old = normalised(saved);
        assert_eq!(as_saved(saved, &old, &old.replace("three", "3\n4")), b"\xEF\xBB\xBFone\r\ncaf\xE9\n3\r\n4\r\n");
    }
}
