//! Lays out headings and lists as styled text, and shortens the lists of a brief answer.

use super::span::{Span, Style, StyledText, longest_backtick_run, printable, styled, text};
use crate::{Hint, Interface};

/// The size that a brief page of text should fit in.
const BRIEF_BYTES: usize = 2_000;

/// Lists are scaled in steps of an eighth of their usual length.
const USUAL_SCALE: usize = 8;
/// Markdown is read in a pull request or a file, which has more room than a screen.
const MARKDOWN_SCALE: usize = 4 * USUAL_SCALE;

pub struct Page {
    spans: Vec<Span>,
    pub is_markdown: bool,
    /// How much of each list to show, in eighths of its usual length. `None` shows every entry.
    scale: Option<usize>,
    has_omitted_entries: bool,
    indent: &'static str,
}

impl Page {
    /// The usual length of a list that is never shortened.
    pub const ALL: usize = usize::MAX;

    /// Lays out a page of text. A brief page shortens its lists until it fits.
    pub fn text(is_brief: bool, write: impl Fn(&mut Self)) -> StyledText {
        let mut scale = USUAL_SCALE;
        loop {
            let laid_out = Self::new(is_brief.then_some(scale)).lay_out(&write);
            if !is_brief || scale == 1 || laid_out.to_plain(Interface::CommandLine).len() <= BRIEF_BYTES {
                return laid_out;
            }
            scale -= 1;
        }
    }

    pub fn markdown(is_brief: bool, write: impl Fn(&mut Self)) -> String {
        Self { is_markdown: true, ..Self::new(is_brief.then_some(MARKDOWN_SCALE)) }.lay_out(write).to_markdown()
    }

    fn new(scale: Option<usize>) -> Self {
        Self { spans: Vec::new(), is_markdown: false, scale, has_omitted_entries: false, indent: "" }
    }

    fn lay_out(mut self, write: impl Fn(&mut Self)) -> StyledText {
        write(&mut self);
        if self.has_omitted_entries {
            self.blank_line();
            self.line([styled(Style::Dim, "Some lists are shortened; "), Span::Hint(Hint::ShowEverything), text(".")]);
        }
        StyledText(self.spans)
    }

    pub fn is_brief(&self) -> bool {
        self.scale.is_some()
    }

    /// Appends text without escaping it. Nexus must have written that text itself, or escaped it already.
    pub fn raw(&mut self, text: &str) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.spans.push(Span::Newline);
            }
            if !line.is_empty() {
                self.spans.push(Span::Verbatim(line.into()));
            }
        }
    }

    /// Adds a blank line, unless the page is empty or ends with one.
    pub fn blank_line(&mut self) {
        if !self.spans.is_empty() && !self.spans.ends_with(&[Span::Newline, Span::Newline]) {
            self.spans.push(Span::Newline);
        }
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.spans.extend(spans);
        self.spans.push(Span::Newline);
    }

    /// Adds the line `label: value`, if there is a value.
    pub fn field(&mut self, label: &str, value: Option<impl std::fmt::Display>) {
        if let Some(value) = value {
            self.line([text(format!("{label}: {value}"))]);
        }
    }

    pub fn item(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.raw(self.indent);
        self.raw(if self.is_markdown { "- " } else { "  " });
        self.line(spans);
    }

    /// Adds a list that is nested under the last item.
    pub fn subitems(&mut self, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span>>) {
        self.indent = "  ";
        self.items(total, usual, items);
        self.indent = "";
    }

    pub fn heading(&mut self, title: &str, total: usize) {
        self.styled_heading(Style::Heading, title, total);
    }

    fn styled_heading(&mut self, style: Style, title: &str, total: usize) {
        self.blank_line();
        if self.is_markdown {
            self.raw("## ");
        }
        self.line([styled(style, format!("{title} ({total})"))]);
        if self.is_markdown {
            self.blank_line();
        }
    }

    /// Returns how many entries to show of a list that usually shows `usual`.
    pub fn max_entries(&self, usual: usize) -> usize {
        self.scale.map_or(usize::MAX, |scale| usual.saturating_mul(scale).div_ceil(USUAL_SCALE))
    }

    /// Lists the items that there is room for, and says how many of `total` were left out.
    pub fn items(&mut self, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span>>) {
        let mut shown = 0;
        for spans in items.into_iter().take(self.max_entries(usual)) {
            self.item(spans);
            shown += 1;
        }
        self.left_out(total.saturating_sub(shown));
    }

    pub fn left_out(&mut self, count: usize) {
        if count > 0 {
            self.has_omitted_entries = true;
            self.item([styled(Style::Dim, format!("… {count} more"))]);
        }
    }

    /// Adds a heading and its list, unless the list is empty.
    pub fn section(&mut self, title: &str, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span>>) {
        if total > 0 {
            self.heading(title, total);
            self.items(total, usual, items);
        }
    }

    /// Adds the section that lists what a change broke, unless the list is empty.
    pub fn broken_section(&mut self, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span>>) {
        if total > 0 {
            self.styled_heading(Style::Bad, "Broken", total);
            self.items(total, usual, items);
        }
    }

    /// Adds text that is meant to be copied as it is, such as a command or a diagram.
    pub fn block(&mut self, language: &str, content: &str) {
        self.blank_line();
        let lines = content.lines().map(printable).collect::<Vec<_>>().join("\n");
        if self.is_markdown {
            let fence = "`".repeat(longest_backtick_run(content).max(2) + 1);
            self.raw(&format!("{fence}{language}\n{lines}\n{fence}\n"));
        } else {
            self.raw(&format!("{lines}\n"));
        }
    }
}
