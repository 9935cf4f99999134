//! One way to lay out headings and lists, for the terminal and for Markdown.

use std::borrow::Cow;
use std::fmt::Write;

/// What a brief page of text should fit in.
const BRIEF_BYTES: usize = 2_000;

pub enum Span<'a> {
    Text(Cow<'a, str>),
    /// A path, name or command.
    Code(Cow<'a, str>),
}

pub fn text<'a>(text: impl Into<Cow<'a, str>>) -> Span<'a> {
    Span::Text(text.into())
}

pub fn code<'a>(text: impl Into<Cow<'a, str>>) -> Span<'a> {
    Span::Code(text.into())
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with nothing in it that could move a terminal's cursor or start a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub fn markdown_code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

pub struct Page {
    out: String,
    pub is_markdown: bool,
    /// The share, in eighths, of each list's usual length to show; `None` shows all there is.
    eighths: Option<usize>,
    has_cut: bool,
    indent: &'static str,
}

impl Page {
    /// A brief page of text shortens its lists until it fits.
    pub fn fitted(is_markdown: bool, is_brief: bool, write: impl Fn(&mut Self)) -> String {
        let mut eighths = if is_markdown { 32 } else { 8 };
        loop {
            let mut page = Self {
                out: String::new(),
                is_markdown,
                eighths: is_brief.then_some(eighths),
                has_cut: false,
                indent: "",
            };
            write(&mut page);
            if page.has_cut {
                page.gap();
                page.line([text("Lists are cut; "), code("--limit 0"), text(" shows everything.")]);
            }
            if page.out.len() <= BRIEF_BYTES || is_markdown || !is_brief || eighths == 1 {
                return page.out;
            }
            eighths -= 1;
        }
    }

    /// Text that Nexus wrote itself, or has made safe already.
    pub fn raw(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn gap(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    pub fn line<'a>(&mut self, spans: impl IntoIterator<Item = Span<'a>>) {
        for span in spans {
            match span {
                Span::Code(code) if self.is_markdown => self.out.push_str(&markdown_code(&code)),
                Span::Text(text) if self.is_markdown => {
                    for c in printable(&text).chars() {
                        // `@` and `#` would notify a person or link an issue in a pull request.
                        let _ = match c {
                            '@' | '#' => write!(self.out, "{c}\u{2060}"),
                            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                                write!(self.out, "\\{c}")
                            }
                            _ => write!(self.out, "{c}"),
                        };
                    }
                }
                Span::Text(text) | Span::Code(text) => self.out.push_str(&printable(&text)),
            }
        }
        self.out.push('\n');
    }

    pub fn item<'a>(&mut self, spans: impl IntoIterator<Item = Span<'a>>) {
        self.raw(self.indent);
        self.raw(if self.is_markdown { "- " } else { "  " });
        self.line(spans);
    }

    /// The list that belongs to the item before it.
    pub fn subitems<'a>(&mut self, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span<'a>>>) {
        self.indent = "  ";
        self.items(total, usual, items);
        self.indent = "";
    }

    pub fn heading(&mut self, title: &str, total: usize) {
        self.gap();
        self.raw(if self.is_markdown { "## " } else { "" });
        self.line([text(format!("{title} ({total})"))]);
        if self.is_markdown {
            self.gap();
        }
    }

    /// How many entries to show of a list that usually shows `usual`.
    pub fn room(&self, usual: usize) -> usize {
        self.eighths.map_or(usize::MAX, |eighths| (usual * eighths).div_ceil(8))
    }

    /// Lists what there is room for, and says how many of `total` were left out.
    pub fn items<'a>(&mut self, total: usize, usual: usize, items: impl IntoIterator<Item = Vec<Span<'a>>>) {
        let shown = items.into_iter().take(self.room(usual)).map(|spans| self.item(spans)).count();
        self.left_out(total.saturating_sub(shown));
    }

    pub fn left_out(&mut self, count: usize) {
        if count > 0 {
            self.has_cut = true;
            self.item([text(format!("… {count} more"))]);
        }
    }

    /// A heading and its list, unless the list is empty.
    pub fn section<'a>(
        &mut self,
        title: &str,
        total: usize,
        usual: usize,
        items: impl IntoIterator<Item = Vec<Span<'a>>>,
    ) {
        if total > 0 {
            self.heading(title, total);
            self.items(total, usual, items);
        }
    }

    /// Text to be copied as it is, such as a command or a diagram.
    pub fn block(&mut self, language: &str, content: &str) {
        self.gap();
        let lines: Vec<_> = content.lines().map(printable).collect();
        let fence = "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let _ = match self.is_markdown {
            true => writeln!(self.out, "{fence}{language}\n{}\n{fence}", lines.join("\n")),
            false => writeln!(self.out, "{}", lines.join("\n")),
        };
    }
}
