//! Turns styled text into colours and aligned columns for a person at a terminal.

use std::fmt::Write;
use std::io::IsTerminal;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{self, AnsiColor};
use nexus_api::render::{Span, Style, StyledText, printable};
use nexus_api::{Interface, Problem};
use unicode_width::UnicodeWidthStr;

/// Remarks are aligned up to this column, so that one very long path does not push them all off the screen.
const MAX_COLUMN: usize = 64;

/// Returns whether a person is there to answer a question.
pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn print_error(problem: &Problem) {
    let (error, hint) = (ansi_style(Style::Bad), AnsiColor::Cyan.on_default());
    anstream::eprintln!("{error}error:{error:#} {}", printable(&problem.detail));
    if let Some(advice) = &problem.hint {
        anstream::eprintln!("{hint}hint:{hint:#} {}", printable(advice));
    }
}

fn has_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// Returns whether standard output gets colours or columns. A pipe gets plain text, which is the briefest form.
pub fn shows_styles() -> bool {
    has_colour() || std::io::stdout().is_terminal()
}

/// Returns the text in the form that suits standard output.
pub fn for_stdout(text: &StyledText) -> String {
    if shows_styles() { lay_out(text, has_colour()) } else { text.to_plain(Interface::CommandLine) }
}

fn ansi_style(style: Style) -> styling::Style {
    let bold = |colour: AnsiColor| colour.on_default().bold();
    match style {
        Style::Plain | Style::Code => styling::Style::new(),
        Style::Heading => styling::Style::new().bold(),
        Style::Dim => styling::Style::new().dimmed(),
        Style::Good => bold(AnsiColor::Green),
        Style::Warning => bold(AnsiColor::Yellow),
        Style::Bad => bold(AnsiColor::Red),
        Style::Unknown => bold(AnsiColor::Magenta),
    }
}

fn lay_out(text: &StyledText, has_colour: bool) -> String {
    let lines: Vec<_> = text.0.split_inclusive(|span| *span == Span::Newline).collect();
    let mut out = String::new();
    for paragraph in lines.split_inclusive(|line| **line == [Span::Newline]) {
        let widths = paragraph.iter().filter_map(|line| width_before_remark(line));
        let column = widths.filter(|width| *width <= MAX_COLUMN).max().unwrap_or(0);
        for line in paragraph {
            write_line(&mut out, line, column, has_colour);
        }
    }
    out
}

fn width_before_remark(line: &[Span]) -> Option<usize> {
    let remark = line.iter().position(|span| *span == Span::Column)?;
    Some(line[..remark].iter().map(|span| span.to_plain(Interface::CommandLine).width()).sum())
}

fn write_line(out: &mut String, line: &[Span], column: usize, has_colour: bool) {
    let mut is_in_remark = false;
    for span in line {
        if *span == Span::Column && !is_in_remark {
            out.push_str(&" ".repeat(column.saturating_sub(width_before_remark(line).unwrap_or(column))));
            is_in_remark = true;
        }
        let style = ansi_style(match span {
            _ if !has_colour => Style::Plain,
            Span::Text(Style::Plain | Style::Code, _) if is_in_remark => Style::Dim,
            Span::Text(style, _) => *style,
            _ => Style::Plain,
        });
        let _ = write!(out, "{style}{}{style:#}", span.to_plain(Interface::CommandLine));
    }
}

#[cfg(test)]
mod tests {
    use nexus_api::render::{Page, text};

    use super::*;

    #[test]
    fn colour_comes_from_the_style_and_never_from_the_words() {
        let answer = Page::text(false, |page| {
            page.line([text("Broken HIGH  failed (1)")]);
            page.broken_section(1, 1, [vec![text("a.ts")]]);
        });
        assert_eq!(lay_out(&answer, true), "Broken HIGH  failed (1)\n\n\x1b[1m\x1b[31mBroken (1)\x1b[0m\n  a.ts\n");
    }
}
