//! Answers as text, Markdown and diagrams. Whatever a user wrote stays text in each of them.

mod blast;
mod changes;
mod diagram;
mod graph;
mod lists;
mod page;
mod status;

pub use blast::task_report;
pub use page::{Page, Span, code, counted, markdown_code, printable, text};

use crate::Format;

pub trait Render {
    /// Writes the answer as text or Markdown, whichever the page is.
    fn write(&self, page: &mut Page);

    /// The answer as Mermaid or DOT, if it has a picture.
    fn diagram(&self, _format: Format) -> Option<String> {
        None
    }

    /// `is_brief` allows leaving things out to fit a screen. `None` if there is no such form.
    fn render(&self, format: Format, is_brief: bool) -> Option<String> {
        match format {
            Format::Text | Format::Markdown => {
                Some(Page::fitted(format == Format::Markdown, is_brief, |page| self.write(page)))
            }
            _ => self.diagram(format),
        }
    }
}
