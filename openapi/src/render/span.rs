//! Styled text: what a renderer produces, before it becomes plain text, Markdown or a terminal's colours.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Hint, Interface};

/// What a piece of text means. Each kind of output decides how that looks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Plain,
    /// A path, a name or a command.
    Code,
    Heading,
    /// A remark that matters less than the text around it.
    Dim,
    Good,
    Warning,
    Bad,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Span {
    /// Text on one line, without control characters. Markdown escapes it.
    Text(Style, String),
    /// Indentation or Markdown syntax, which is never escaped.
    Verbatim(String),
    Hint(Hint),
    /// Two spaces before a remark. A terminal lines up the remarks of a list, and dims them.
    Column,
    Newline,
}

pub fn styled(style: Style, text: impl Into<String>) -> Span {
    let text = text.into();
    Span::Text(style, if text.contains(is_unprintable) { printable(&text).into_owned() } else { text })
}

pub fn text(text: impl Into<String>) -> Span {
    styled(Style::Plain, text)
}

pub fn code(text: impl Into<String>) -> Span {
    styled(Style::Code, text)
}

/// The spans of an answer. This is the body of a response in the `spans` format.
#[derive(Default, Serialize, Deserialize)]
pub struct StyledText(pub Vec<Span>);

impl Span {
    pub fn to_plain(&self, interface: Interface) -> Cow<'_, str> {
        match self {
            Self::Text(_, text) | Self::Verbatim(text) => text.into(),
            Self::Hint(hint) => hint.text(interface).into(),
            Self::Column => "  ".into(),
            Self::Newline => "\n".into(),
        }
    }

    fn to_markdown(&self) -> Cow<'_, str> {
        match self {
            Self::Text(Style::Code, code) => markdown_code(code).into(),
            Self::Text(_, text) => escape_markdown(text).into(),
            Self::Hint(hint) => StyledText(hint.spans(Interface::CommandLine)).to_markdown().into(),
            Self::Verbatim(_) | Self::Column | Self::Newline => self.to_plain(Interface::CommandLine),
        }
    }
}

impl StyledText {
    pub fn to_plain(&self, interface: Interface) -> String {
        self.0.iter().map(|span| span.to_plain(interface)).collect()
    }

    pub fn to_markdown(&self) -> String {
        self.0.iter().map(Span::to_markdown).collect()
    }
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes every character that could move a terminal's cursor or start a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    text.chars().map(|c| if is_unprintable(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub(super) fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

pub fn markdown_code(text: &str) -> String {
    let longest_run = longest_backtick_run(text);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

fn escape_markdown(text: &str) -> String {
    const WORD_JOINER: char = '\u{2060}';
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            // In a pull request, `@` would notify a person and `#` would link an issue.
            '@' | '#' => escaped.extend([c, WORD_JOINER]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_worded_for_its_reader_and_text_that_looks_like_one_is_left_alone() {
        let answer = StyledText(vec![text("Never pass --limit 0; "), Span::Hint(Hint::ShowEverything)]);
        assert_eq!(answer.to_plain(Interface::CommandLine), "Never pass --limit 0; --limit 0 shows everything");
        assert_eq!(answer.to_plain(Interface::Mcp), "Never pass --limit 0; limit: 0 shows everything");
        assert_eq!(answer.to_markdown(), "Never pass --limit 0; `--limit 0` shows everything");
    }
}
