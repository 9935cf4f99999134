//! Renders answers as styled text, Markdown and diagrams. Text that a user wrote is escaped in each of them.

mod blast;
mod changes;
mod diagram;
mod graph;
mod lists;
mod page;
mod span;
mod status;

pub use self::blast::task_report;
pub use self::lists::located_message;
pub use self::page::Page;
pub use self::span::{Span, Style, StyledText, code, markdown_code, printable, styled, text};
pub(crate) use self::status::status_row;
use crate::{Format, Interface};

pub trait Render {
    /// Writes the answer to a page of text or Markdown.
    fn write(&self, page: &mut Page);

    /// Returns the answer as Mermaid or DOT, if it has such a diagram.
    fn diagram(&self, _format: Format) -> Option<String> {
        None
    }

    /// Returns the answer in `format`, or `None` if it has no such form. A brief answer shortens its lists.
    fn render(&self, format: Format, is_brief: bool) -> Option<String> {
        let write = |page: &mut Page| self.write(page);
        match format {
            Format::Text => Some(Page::text(is_brief, write).to_plain(Interface::CommandLine)),
            Format::Spans => Some(serde_json::to_string(&Page::text(is_brief, write)).expect("spans are JSON")),
            Format::Markdown => Some(Page::markdown(is_brief, write)),
            Format::Json | Format::Mermaid | Format::Dot => self.diagram(format),
        }
    }
}

/// Joins a number and its noun, as in `1 file` and `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
