//! Finds the parts of a Markdown text in which a line is only text, even if it looks like a heading or a list item.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The byte ranges of the fenced code blocks and HTML blocks of a text, in order. A comment is an HTML block.
#[derive(Default)]
pub struct Verbatim(Vec<Range<usize>>);

impl Verbatim {
    pub fn of(text: &str) -> Self {
        let mut verbatim = Self::default();
        verbatim.add(text, 0..text.len());
        verbatim
    }

    /// Parses the next part of a text on its own. A block that the part leaves open ends with it.
    pub fn add(&mut self, text: &str, part: Range<usize>) {
        // Most lessons have no such block, and a file can hold thousands of them.
        if !text[part.clone()].lines().any(|line| line.trim_start().starts_with(['`', '~', '<'])) {
            return;
        }
        for (event, range) in Parser::new(&text[part.clone()]).into_offset_iter() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)) | Tag::HtmlBlock) = event {
                self.0.push(part.start + range.start..part.start + range.end);
            }
        }
    }

    /// Returns the block that holds a byte.
    pub fn around(&self, offset: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|block| block.end <= offset)).filter(|block| block.start <= offset)
    }
}
