//! A concept's file: YAML front matter, the summary, and the reasons under `## Why`.

use nexus_api::memory::{ConceptKind, Word};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Link, Record};
use crate::text::{is_conflict_marker, tidy};

const WHY: &str = "## Why";
/// The most brackets that front matter may have. The YAML parser's time grows with the square of their depth.
const MAX_BRACKETS: usize = 5_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct FrontMatter {
    name: Option<String>,
    kind: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<String>,
    #[serde(flatten)]
    extra: yaml_serde::Mapping,
}

/// Whether a line of prose would be read as `## Why` or as a conflict marker, apart from any backslashes before it.
fn needs_escape(line: &str) -> bool {
    let line = line.trim_start_matches('\\');
    line.trim_end().eq_ignore_ascii_case(WHY) || is_conflict_marker(line)
}

pub fn render(record: &Record) -> String {
    let Record { name, kind, summary, why, files, links, task, removed, extra } = record.clone();
    let front = FrontMatter { name: Some(name), kind: Some(kind.as_str().into()), files, links, task, removed, extra };
    let prose = |text: &str| -> String {
        text.lines().map(|line| format!("{}{line}\n", if needs_escape(line) { "\\" } else { "" })).collect()
    };
    let why = why.map(|why| format!("\n{WHY}\n\n{}", prose(&why))).unwrap_or_default();
    format!("---\n{}---\n\n{}{why}", yaml_serde::to_string(&front).expect("it is plain data"), prose(&summary))
}

/// Renders a record as [`render`] does, and keeps what YAML would lose of the `old` file's front matter.
///
/// The comments move to the top, and the keys that Nexus does not read keep their spelling.
pub fn render_over(old: &str, record: &Record) -> String {
    let mut lines = old.lines().skip_while(|line| line.trim().is_empty() || is_conflict_marker(line));
    let front: Vec<_> = lines.next().filter(is_delimiter).into_iter().flat_map(|_| lines.clone()).collect();
    let front = &front[..front.iter().position(is_delimiter).unwrap_or(0)];
    let new = with_own_spelling(front, record).unwrap_or_else(|| render(record));
    let rendered: FxHashSet<_> = new.lines().map(str::trim).collect();
    let comments = front.iter().filter(|line| !rendered.contains(line.trim())).filter_map(|line| comment(line));
    let comments: String = comments.map(|comment| tidy(comment).replace('\n', " ") + "\n").collect();
    let new = new.replacen('\n', &format!("\n{comments}"), 1);
    with_own_body(&new, old, record).unwrap_or(new)
}

/// Keeps the old body if its meaning has not changed. Parsing tidies the prose, so rendering it could alter the text.
fn with_own_body(new: &str, old: &str, record: &Record) -> Option<String> {
    let (front, _) = new.split_once("\n---\n")?;
    let body = if old.starts_with("---") { old.split_once("\n---\n")?.1 } else { old };
    let text = format!("{front}\n---\n{body}");
    (!body.lines().any(is_conflict_marker) && parse("", &text).ok()? == std::slice::from_ref(record)).then_some(text)
}

/// Renders a record with the original lines for unknown keys, since YAML would turn `version: 1.10` into `1.1`.
///
/// Returns `None` if those lines would mean something else in their new place.
fn with_own_spelling(front: &[&str], record: &Record) -> Option<String> {
    let has_own_links = record.links.iter().any(|link| !link.extra.is_empty());
    let has_own_keys = has_own_links || !record.extra.is_empty();
    let front: Vec<_> = front.iter().copied().filter(|line| !line.starts_with('#') && has_own_keys).collect();
    let (mut rest, mut spelled) = (record.clone(), String::new());
    for entry in front.chunk_by(|_, line| line.is_empty() || line.starts_with([' ', '\t', '-', ']', '}'])) {
        let entry = entry.join("\n") + "\n";
        let read = (!has_too_many_brackets(&entry)).then(|| yaml_serde::from_str::<yaml_serde::Mapping>(&entry).ok());
        let Some((key, value)) = read.flatten().and_then(|mapping| mapping.into_iter().next()) else { continue };
        if rest.extra.get(&key) == Some(&value) {
            rest.extra.shift_remove(&key);
            spelled += &entry;
        } else if has_own_links
            && yaml_serde::from_str::<FrontMatter>(&entry).is_ok_and(|front| front.links == rest.links)
        {
            rest.links.clear();
            spelled += &entry;
        }
    }
    let text = render(&rest).replacen("\n---\n", &format!("\n{spelled}---\n"), 1);
    (parse("", &text).ok()? == std::slice::from_ref(record)).then_some(text)
}

fn has_too_many_brackets(front: &str) -> bool {
    front.matches(['[', '{']).nth(MAX_BRACKETS).is_some()
}

fn comment(line: &str) -> Option<&str> {
    let (mut quote, mut before) = (None, ' ');
    let starts = |c| {
        let follows_gap = " \t[{,".contains(std::mem::replace(&mut before, c));
        quote =
            if quote.is_none() && follows_gap && "\"'".contains(c) { Some(c) } else { quote.filter(|&open| open != c) };
        c == '#' && follows_gap && quote.is_none()
    };
    line.find(starts).map(|at| &line[at..])
}

fn is_delimiter(line: &&str) -> bool {
    line.trim_end() == "---"
}

/// Renders two versions in one file, with git's conflict markers.
pub fn conflicted(ours: &Record, theirs: &Record) -> String {
    format!("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", render(ours), render(theirs))
}

/// Parses a concept's file, which gives two versions if git left a conflict. The name defaults to that of the file.
pub fn parse(file_stem: &str, text: &str) -> Result<Vec<Record>, String> {
    let (mut sides, mut goes_to) = ([Vec::new(), Vec::new()], [true, true]);
    for line in text.lines() {
        match line.chars().next().filter(|_| is_conflict_marker(line)) {
            Some('<') => goes_to = [true, false],
            Some('|') if goes_to != [true, true] => goes_to = [false, false],
            Some('=') if goes_to != [true, true] => goes_to = [false, true],
            Some('>') => goes_to = [true, true],
            _ => sides.iter_mut().zip(goes_to).filter(|(_, goes)| *goes).for_each(|(side, _)| side.push(line)),
        }
    }
    let count = if sides[0] == sides[1] { 1 } else { 2 };
    sides[..count].iter().map(|lines| parse_version(file_stem, lines)).collect()
}

fn parse_version(file_stem: &str, lines: &[&str]) -> Result<Record, String> {
    let lines = &lines[lines.iter().take_while(|line| line.trim().is_empty()).count()..];
    let end = lines.first().filter(|first| is_delimiter(first)).and_then(|_| lines[1..].iter().position(is_delimiter));
    let (front, body) = end.map_or((&[][..], lines), |end| (&lines[1..=end], &lines[end + 2..]));
    let front = format!("\n{}", front.join("\n"));
    if has_too_many_brackets(&front) {
        return Err(format!("its front matter has more than {MAX_BRACKETS} brackets"));
    }
    let front: Option<FrontMatter> = yaml_serde::from_str(&front).map_err(|error| error.to_string())?;
    let FrontMatter { name, kind, files, links, task, removed, extra } = front.unwrap_or_default();
    let kind = kind
        .map_or(Ok(ConceptKind::Feature), |name| ConceptKind::parse(&name).ok_or(format!("{name:?} is not a kind")))?;

    let prose = |lines: &[&str]| {
        let plain = lines.iter().map(|line| line.strip_prefix('\\').filter(|_| needs_escape(line)).unwrap_or(line));
        tidy(&plain.collect::<Vec<_>>().join("\n"))
    };
    let why_at = body.iter().position(|line| line.trim_end().eq_ignore_ascii_case(WHY));
    let summary = prose(&body[..why_at.unwrap_or(body.len())]);
    let why = why_at.map(|at| prose(&body[at + 1..])).filter(|why| !why.is_empty());
    Ok(Record {
        name: name.unwrap_or_else(|| file_stem.into()),
        kind,
        summary,
        why,
        files,
        links,
        task,
        removed,
        extra,
    })
}
