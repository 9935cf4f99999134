//! Parses Markdown into a flat list of blocks, each with its position in the file.
//!
//! pulldown-cmark decides the structure and the code spans. The text is taken from the source unchanged, because
//! `src/__tests__/a.ts` in a sentence is a path and not emphasis.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    Heading(usize),
    Item,
    #[default]
    Paragraph,
    /// A table's head or row, with the ranges of its cells.
    Row {
        cells: Vec<Range<usize>>,
        is_head: bool,
    },
    Fence {
        /// The whole info string.
        language: String,
        is_closed: bool,
    },
    /// HTML or a link definition. Only [`Block::hidden_text_after`] gives these.
    Hidden,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub kind: Kind,
    /// How many lists the block is nested in.
    pub depth: usize,
    pub is_quoted: bool,
    /// Whether the block is the first of a list item. A fence can be that too.
    pub starts_item: bool,
    /// Whether the checkbox is ticked, and the offset of the character between its brackets.
    pub checkbox: Option<(bool, usize)>,
    pub range: Range<usize>,
    /// Where the next block starts, or the text ends.
    pub next_start: usize,
    pub line: u32,
    /// Where a heading's last line ends. That line may be its underline.
    pub heading_end: usize,
    /// The text, joined into one line unless the block is a fence.
    pub text: String,
    /// The code spans. Like the links, they are in the order of the text.
    pub codes: Vec<Span>,
    pub links: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub text: String,
    pub line: u32,
    pub range: Range<usize>,
}

/// Returns the length of the YAML front matter that a text starts with.
pub fn front_matter(text: &str) -> usize {
    let found = pattern!(r"\A---[ \t]*\n[A-Za-z_][A-Za-z0-9_-]*:(?s:.*?)\n---[ \t]*(?:\n|\z)").find(text);
    found.map_or(0, |found| found.end())
}

/// Returns the value of a key of the front matter, without quotes or a comment, and its range.
pub fn front_value<'t>(text: &'t str, key: &str) -> Option<(&'t str, Range<usize>)> {
    let entries = pattern!(r#"(?m)^([A-Za-z_]+):[ \t]*["']?([^"'#\n]*[^"'#\n \t])"#);
    let entry = entries.captures_iter(&text[..front_matter(text)]).find(|entry| entry[1].eq_ignore_ascii_case(key))?;
    entry.get(2).map(|value| (value.as_str(), value.range()))
}

/// Joins a text into one line, and removes its HTML comments.
pub fn joined(source: &str) -> String {
    unwrapped(&pattern!(r"<!--(?s:.*?)-->").replace_all(source, ""))
}

fn unwrapped(source: &str) -> String {
    let lines = source.lines().map(|line| line.trim_start_matches(['>', ' ', '\t']).trim_end());
    lines.collect::<Vec<_>>().join(" ").trim().to_owned()
}

/// Splits a text at the first fence that [`Block::whole_text`] wrote, into the text before, the fence and the text
/// after.
pub fn split_at_fence(text: &str) -> Option<(&str, &str, &str)> {
    let opening = pattern!(r"(?m)^(`{3,})[^`\n]*\n").captures(text)?;
    let (line, ticks) = (opening.get(0)?, &opening[1]);
    let closing = line.end() + text[line.end()..].find(ticks)?;
    let (fence, after) = text[line.start()..].split_at(closing + ticks.len() - line.start());
    let is_closed = text[..closing].ends_with('\n') && (after.is_empty() || after.starts_with('\n'));
    is_closed.then_some((&text[..line.start()], fence, after))
}

/// Parses a text. A line for which `starts_block` is true starts a new block, even where Markdown continues a
/// paragraph.
pub fn blocks(source: &str, starts_block: impl Fn(&str) -> bool) -> Vec<Block> {
    let skipped = front_matter(source);
    let line_starts: Vec<_> = source.match_indices('\n').map(|(at, _)| at + 1).collect();
    let mut reader = Reader { source, line_starts, done: Vec::new(), open: None, depth: 0, quote_depth: 0 };
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(&source[skipped..], options).into_offset_iter() {
        reader.read(event, range.start + skipped..range.end + skipped, &starts_block);
    }
    reader.close();
    reader.done
}

struct Reader<'s> {
    source: &'s str,
    line_starts: Vec<usize>,
    done: Vec<Block>,
    open: Option<Block>,
    depth: usize,
    quote_depth: usize,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, range: Range<usize>, starts_block: impl Fn(&str) -> bool) {
        let written = &self.source[range.clone()];
        match event {
            Event::Start(Tag::List(_)) => self.depth += 1,
            Event::End(TagEnd::List(_)) => self.depth -= 1,
            Event::Start(Tag::BlockQuote(_)) => self.quote_depth += 1,
            Event::End(TagEnd::BlockQuote(_)) => self.quote_depth -= 1,
            Event::Start(Tag::Item) => self.start(Kind::Item),
            // A field with `---` under it is a heading to Markdown, but its author meant a horizontal rule.
            Event::Start(Tag::Heading { .. })
                if !written.starts_with('#') && written.contains(':') && starts_block(written) =>
            {
                self.start(Kind::Paragraph)
            }
            Event::Start(Tag::Heading { level, .. }) => {
                self.start(Kind::Heading(level as usize));
                self.block().heading_end = range.start + written.trim_end_matches('\n').len();
            }
            Event::Start(tag @ (Tag::TableHead | Tag::TableRow)) => {
                self.start(Kind::Row { cells: Vec::new(), is_head: tag == Tag::TableHead })
            }
            Event::Start(Tag::TableCell) => {
                if let Kind::Row { cells, .. } = &mut self.block().kind {
                    cells.push(range);
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let is_closed =
                    written.trim_end().rsplit_once('\n').is_some_and(|(_, last)| last.ends_with(['`', '~']));
                self.start(Kind::Fence { language: language.to_string(), is_closed });
                self.cover(range);
            }
            Event::Start(Tag::CodeBlock(_)) => self.start(Kind::Fence { language: String::new(), is_closed: true }),
            Event::End(
                TagEnd::Item
                | TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => self.close(),
            Event::TaskListMarker(is_checked) => {
                self.block().checkbox = written.find('[').map(|at| (is_checked, range.start + at + 1));
            }
            Event::SoftBreak | Event::HardBreak => {
                let line = self.source[range.end..].lines().next().unwrap_or_default();
                if starts_block(line.trim_start_matches(['>', ' ', '\t'])) {
                    self.start(Kind::Paragraph);
                    if !pattern!(r"^(?:> ?)*").replace(line, "").starts_with([' ', '\t']) {
                        self.block().depth = 0;
                    }
                }
            }
            Event::Code(code) => {
                let span = self.span(&code, range.clone());
                self.cover(range).codes.push(span)
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let span = self.span(&dest_url, range.clone());
                self.cover(range).links.push(span)
            }
            Event::Text(text) => {
                let block = self.cover(range);
                if matches!(block.kind, Kind::Fence { .. }) {
                    block.text += &text;
                }
            }
            Event::InlineHtml(_) | Event::Start(Tag::Emphasis | Tag::Strong | Tag::Image { .. }) => {
                _ = self.cover(range)
            }
            _ => {}
        }
    }

    fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 + 1
    }

    fn span(&self, text: &str, range: Range<usize>) -> Span {
        Span { text: text.into(), line: self.line_of(range.start), range }
    }

    fn start(&mut self, kind: Kind) {
        let is_in_empty_item = self.open.as_ref().is_some_and(|open| open.starts_item && open.range.is_empty());
        self.close();
        let block = self.block();
        block.starts_item = kind == Kind::Item || is_in_empty_item;
        block.kind = kind;
    }

    fn block(&mut self) -> &mut Block {
        self.open.get_or_insert_with(|| Block { depth: self.depth, ..Block::default() })
    }

    fn cover(&mut self, range: Range<usize>) -> &mut Block {
        let is_quoted = self.quote_depth > 0;
        let block = self.block();
        block.is_quoted |= is_quoted;
        block.range = if block.range.is_empty() { range } else { block.range.start..block.range.end.max(range.end) };
        block
    }

    fn close(&mut self) {
        let Some(mut block) = self.open.take().filter(|block| !block.range.is_empty()) else { return };
        block.line = self.line_of(block.range.start);
        if !matches!(block.kind, Kind::Fence { .. }) {
            block.text = joined(&self.source[block.range.clone()]);
        }
        block.next_start = self.source.len();
        if let Some(previous) = self.done.last_mut() {
            previous.next_start = block.range.start;
        }
        self.done.push(block);
    }
}

impl Block {
    pub fn heading_level(&self) -> Option<usize> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    pub fn is_fence(&self) -> bool {
        matches!(self.kind, Kind::Fence { .. })
    }

    /// Whether the block ends with a colon, and so introduces what follows.
    pub fn is_lead_in(&self) -> bool {
        !self.is_fence() && self.text.trim_end_matches(['*', '_']).ends_with([':', '：'])
    }

    /// Whether the block lies inside the list item that `item` starts.
    pub fn is_inside(&self, item: &Self) -> bool {
        self.depth > item.depth || self.depth == item.depth && self.depth > 0 && !self.starts_item
    }

    /// Returns the block's whole text, including comments. A fence keeps its lines, its language and its backticks.
    pub fn whole_text(&self, source: &str) -> String {
        let Kind::Fence { language, .. } = &self.kind else { return unwrapped(&source[self.range.clone()]) };
        let longest_run = self.text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let ticks = "`".repeat(longest_run.max(2) + 1);
        format!("{ticks}{}\n{}\n{ticks}", language.replace('`', "'"), self.text.trim_end_matches('\n'))
    }

    /// Returns the HTML or link definitions between this block and the next.
    ///
    /// They count as part of this block's list item, unless they start at the margin after a blank line.
    pub fn hidden_text_after(&self, source: &str) -> Option<Self> {
        let markers = pattern!(r"^(?:[-*+_=#|:>\\ \t\n]|[0-9]+[.)]|\[[ xX]\])*$");
        let (mut end, mut found) = (self.range.end, None::<Range<usize>>);
        for line in source.get(self.range.end..self.next_start)?.split_inclusive('\n') {
            if !markers.is_match(line) {
                found = Some(found.map_or(end, |found| found.start)..end + line.len());
            }
            end += line.len();
        }
        let range = found?;
        let is_apart = source[..range.start].ends_with("\n\n") && !source[range.start..].starts_with([' ', '\t']);
        Some(Self {
            kind: Kind::Hidden,
            depth: if is_apart { 0 } else { self.depth.max(1) },
            line: self.line + source[self.range.start..range.start].matches('\n').count() as u32,
            range,
            ..Self::default()
        })
    }

    /// Returns the part of the block after a label of this length.
    pub fn after_label(&self, source: &str, length: usize) -> Self {
        let rest = source[self.range.start + length..self.range.end].trim_start();
        self.part(source, self.range.end - rest.len()..self.range.end)
    }

    /// Returns the part of the block that lies in `range`.
    pub fn part(&self, source: &str, range: Range<usize>) -> Self {
        let inside = |spans: &[Span]| {
            let [first, end] = [range.start, range.end].map(|at| spans.partition_point(|span| span.range.start < at));
            spans[first..end].to_vec()
        };
        let (codes, links) = (inside(&self.codes), inside(&self.links));
        Self { text: joined(&source[range.clone()]), range, codes, links, kind: self.kind.clone(), ..*self }
    }

    pub fn cells(&self, source: &str) -> Vec<Self> {
        let Kind::Row { cells, .. } = &self.kind else { return Vec::new() };
        cells.iter().map(|cell| self.part(source, cell.clone())).collect()
    }

    /// Returns the words that contain a dot or a slash, outside code spans and links.
    pub fn words(&self, source: &str) -> Vec<Span> {
        let covers = |spans: &[Span], at: usize| {
            spans.get(spans.partition_point(|span| span.range.end <= at)).is_some_and(|span| span.range.start <= at)
        };
        let (mut line, mut counted) = (self.line, self.range.start);
        let found = pattern!(r"[^ \t\n`|;()<>]+").find_iter(&source[self.range.clone()]).filter_map(|word| {
            let text = word.as_str().trim_start_matches(['"', '\'']).trim_start_matches("**");
            let start = self.range.start + word.end() - text.len();
            let text = text.trim_end_matches(['.', ',', ':', '"', '\'', '!', '?']);
            let text = if text.ends_with("/**") { text } else { text.trim_end_matches("**") };
            let is_free = text.contains(['.', '/']) && !covers(&self.codes, start) && !covers(&self.links, start);
            line += source[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u32;
            is_free.then(|| Span { text: text.into(), line, range: start..start + text.len() })
        });
        found.collect()
    }
}
