//! Colour and columns for a person. A pipe gets the daemon's text as it is, which is the briefest form.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::IsTerminal;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use nexus_api::render::printable;
use nexus_api::{Format, Problem};
use unicode_width::UnicodeWidthStr;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const UNSURE: Style = AnsiColor::Magenta.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default();

/// Two spaces this early pad a label such as `signature`; later ones start a remark.
const LABEL_WIDTH: usize = 12;
/// One very long path does not push every remark off the screen.
const MAX_COLUMN: usize = 64;

/// Whether a person can be asked something.
pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn complain(problem: &Problem) {
    anstream::eprintln!("{BAD}error:{BAD:#} {}", printable(&problem.detail));
    problem.hint.iter().for_each(|hint| anstream::eprintln!("{HINT}hint:{HINT:#} {}", printable(hint)));
}

/// An answer as standard output should get it.
pub fn styled(text: &str, format: Format) -> Cow<'_, str> {
    if format != Format::Text {
        return text.into();
    }
    let stdout = std::io::stdout();
    let is_coloured = AutoStream::choice(&stdout) != ColorChoice::Never;
    match (is_coloured, stdout.is_terminal()) {
        (true, _) => dressed(text).into(),
        (false, true) => anstream::adapter::strip_str(&dressed(text)).to_string().into(),
        (false, false) => text.into(),
    }
}

fn dressed(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').collect();
    let mut out = Vec::with_capacity(lines.len());
    for run in lines.chunk_by(|one, next| one.starts_with("  ") && next.starts_with("  ")) {
        let widths = run.iter().filter_map(|line| Some(columns(line)?.0.width()));
        let column = widths.filter(|width| *width <= MAX_COLUMN).max().unwrap_or(0);
        out.extend(run.iter().map(|line| match columns(line) {
            Some((subject, remark)) => {
                format!(
                    "{}{:padding$}{DIM}{remark}{DIM:#}",
                    marked(subject),
                    "",
                    padding = column.saturating_sub(subject.width())
                )
            }
            None if is_heading(line) => {
                let style = if line.starts_with("Broken") { BAD } else { BOLD };
                format!("{style}{line}{style:#}")
            }
            None if line.starts_with("  … ") || line.starts_with("Lists are cut") => format!("{DIM}{line}{DIM:#}"),
            None => marked(line),
        }));
    }
    out.join("\n")
}

/// A list item as its subject and its remark, which keeps the two spaces before it.
fn columns(line: &str) -> Option<(&str, &str)> {
    let is_gap = |&at: &usize| at >= LABEL_WIDTH && !line[..at].ends_with(' ') && !line[at + 2..].starts_with(' ');
    line.match_indices("  ")
        .map(|(at, _)| at)
        .find(is_gap)
        .filter(|_| line.starts_with("  "))
        .map(|at| line.split_at(at))
}

/// Such as `Users (4)`.
fn is_heading(line: &str) -> bool {
    let count = line.strip_suffix(')').and_then(|line| line.rsplit_once(" ("));
    !line.starts_with(' ') && count.is_some_and(|(_, count)| count.parse::<usize>().is_ok())
}

/// Colours levels and verdicts wherever they stand, and a state where it starts a line.
fn marked(line: &str) -> String {
    let (mut out, mut is_first) = (String::new(), true);
    for piece in line.split_inclusive(' ') {
        let word = piece.trim_end_matches([' ', ':', ',']);
        let style = match word {
            "LOW" | "NONE" | "APPROVED" | "VERIFIED" => GOOD,
            "MEDIUM" | "DRIFTED" => WARY,
            "HIGH" | "REGRESSED" | "REQUEST_CHANGES" | "BLOCKED" => BAD,
            "UNKNOWN" => UNSURE,
            "added" | "passed" | "ok" if is_first => GOOD,
            "signature" | "stale" | "warning" if is_first => WARY,
            "removed" | "failed" | "problem" if is_first => BAD,
            _ => Style::new(),
        };
        let _ = write!(out, "{style}{word}{style:#}{}", &piece[word.len()..]);
        is_first &= word.is_empty();
    }
    out
}
