//! Lessons as text: one in each file of the lessons folder, and any number in LESSONS.md.

mod edit;
mod entry;
mod files;
mod groups;
mod name;
mod patterns;
mod store;

mod remove;
mod split;
mod write;

pub use self::entry::Entry;
pub use self::groups::{Group, Member, groups};
pub use self::name::{file_stem, id_of};
pub use self::remove::{is_interleaved, without};
pub use self::split::{Span, split};
pub(crate) use self::store::Store;
pub use self::write::{Origin, render, title_of};

pub const LESSONS_FOLDER: &str = ".opencode/knowledge/lessons";
pub const LESSONS_FILE: &str = ".opencode/knowledge/LESSONS.md";

/// Returns the id in a line's last comment, and the text before and after the comment.
fn tag(line: &str) -> Option<(&str, [&str; 2])> {
    let (before, comment) = line.rsplit_once("<!--")?;
    let (id, after) = comment.split_once("-->").map(|(id, after)| (id.trim(), after))?;
    is_id(id).then_some((id, [before.trim_end(), after]))
}

fn is_id(text: &str) -> bool {
    text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Returns the id that Nexus wrote in the first line of an entry of LESSONS.md.
fn own_id(entry: &str) -> Option<&str> {
    Some(tag(entry.lines().next()?)?.0)
}

/// Returns the level and text of a heading. A line indented by two spaces or more is part of a list item.
fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    ((1..=6).contains(&level) && rest.starts_with([' ', '\t', '['])).then(|| (level, rest.trim()))
}

/// Splits a title into the date that it starts with, in brackets or not, and the rest.
fn dated(title: &str) -> Option<(&str, &str)> {
    let (date, rest) = match title.strip_prefix('[') {
        Some(inside) => inside.split_once(']').unwrap_or((inside, "")),
        None => title.split_once(' ').unwrap_or((title, "")),
    };
    let is_date = date.starts_with(|c: char| c.is_ascii_digit()) && date.matches(['-', '/', '.']).count() >= 2;
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "–—:".contains(c));
    // A dash that stands alone separates the date from the title. The dashes of `-1` or `--force` are kept.
    let rest = Some(rest.trim_start_matches('-')).filter(|rest| rest.starts_with(' ')).map_or(rest, str::trim_start);
    (is_date && date.len() >= 8).then_some((date.trim_end_matches(':'), rest))
}

fn is_rule(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && ['-', '*', '_'].iter().any(|&mark| line.chars().all(|c| c == mark))
}
