//! Runs a tree-sitter grammar and its query within limits of time and depth.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{
    Language, Node, ParseOptions, Parser, Point, Query, QueryCursor, QueryCursorOptions, Range, StreamingIterator, Tree,
};

use super::capture_kind::Capture;

/// The deepest level that a query searches. Its cost at each node grows with the number of ancestors.
pub(super) const MAX_QUERY_DEPTH: u32 = 400;

/// The time budget is this much plus [`BUDGET_PER_BYTE`] for each byte. Real code needs a twentieth of it, but
/// scanners, error recovery and queries all take quadratic time on some bad input.
const BASE_BUDGET: Duration = Duration::from_secs(2);
const BUDGET_PER_BYTE: Duration = Duration::from_micros(2);

/// The most unclosed `<` in a row. Each may start type arguments or a comparison, and the parser resolves them all in
/// one step that takes quadratic time.
const MAX_OPEN_ANGLES: usize = 1_000;

pub(crate) struct Grammar {
    language: Language,
    query: Query,
    /// The meaning of each capture in the query, by index.
    captures: Vec<Capture>,
}

impl Grammar {
    pub fn new(language: impl Into<Language>, query: &str) -> Self {
        let language = language.into();
        let query = Query::new(&language, query).expect("the bundled query fits its grammar");
        let captures = query.capture_names().iter().map(|name| Capture::named(name)).collect();
        Self { language, query, captures }
    }

    /// Parses `text`, or returns `None` if that would take too long.
    pub fn parse(&self, text: &str) -> Option<Tree> {
        parse(&self.language, text)
    }

    /// Calls `visit` with the captures of each match, and returns whether the query finished in time.
    pub fn query<'t>(&self, tree: &'t Tree, text: &str, mut visit: impl FnMut(&[(Capture, Node<'t>)])) -> bool {
        let (budget, mut cursor, mut captures) = (Budget::of(text), QueryCursor::new(), Vec::new());
        let mut progress = |_: &_| budget.check();
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        cursor.set_max_start_depth(Some(MAX_QUERY_DEPTH));
        let mut matches = cursor.matches_with_options(&self.query, tree.root_node(), text.as_bytes(), options);
        while let Some(matched) = matches.next() {
            captures.clear();
            captures
                .extend(matched.captures().iter().map(|capture| (self.captures[capture.index as usize], capture.node)));
            visit(&captures);
        }
        budget.check().is_continue()
    }
}

/// Parses `text` without compiling a query, which is slow. It returns `None` if parsing would take too long.
pub(crate) fn parse(language: &Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    if has_too_many_open_angles(text) {
        return None;
    }
    let budget = Budget::of(text);
    let mut progress = |_: &_| budget.check();
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

/// Parses ranges of a text again, each as a separate statement. The nodes keep their offsets in the whole text.
pub(crate) struct Reparser<'s> {
    text: &'s str,
    parser: Parser,
    budget: Budget,
    /// How many more bytes may be parsed. The limit is needed because ranges can nest.
    room: usize,
}

impl<'s> Reparser<'s> {
    pub fn new(language: &Language, text: &'s str) -> Self {
        let mut parser = Parser::new();
        let room = if parser.set_language(language).is_ok() { 4 * text.len() } else { 0 };
        Self { text, parser, budget: Budget::of(text), room }
    }

    /// Parses a node's text followed by a semicolon. It returns `None` if that is not a valid statement, nests too
    /// deeply or would take too long.
    pub fn parse(&mut self, node: Node) -> Option<Tree> {
        let (range, end) = (node.range(), node.end_byte());
        self.room = self.room.checked_sub(node.byte_range().len())?;
        let end_point = Point { column: range.end_point.column + 1, ..range.end_point };
        let is_cheap =
            self.budget.check().is_continue() && !has_too_many_open_angles(self.text.get(node.byte_range())?);
        self.parser.reset();
        self.parser.set_included_ranges(&[Range { end_byte: end + 1, end_point, ..range }]).ok()?;
        if !is_cheap {
            return None;
        }
        let (text, budget) = (self.text.as_bytes(), &self.budget);
        let mut progress = |_: &_| budget.check();
        let mut read = |at, _| if at == end { &b";"[..] } else { text.get(at..end).unwrap_or_default() };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let tree = self.parser.parse_with_options(&mut read, None, Some(options))?;
        (!tree.root_node().has_error() && !super::is_too_deep(tree.root_node())).then_some(tree)
    }
}

fn has_too_many_open_angles(text: &str) -> bool {
    let (bytes, mut open, mut last) = (text.as_bytes(), 0, 0);
    memchr::memchr_iter(b'<', bytes).any(|at| {
        let between = &bytes[std::mem::replace(&mut last, at + 1)..at];
        let is_closed = between.iter().rev().any(|byte| matches!(byte, b'>' | b';' | b')' | b'}'));
        open = if is_closed { 0 } else { open + usize::from(!between.is_empty()) };
        open > MAX_OPEN_ANGLES
    })
}

/// A time limit. It counts the thread's processor time, so that a busy machine produces the same facts as an idle one.
struct Budget {
    allowed: Duration,
    started: Instant,
    processor_time_at_start: Duration,
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl Budget {
    fn of(text: &str) -> Self {
        Self {
            allowed: BASE_BUDGET + BUDGET_PER_BYTE * text.len() as u32,
            started: Instant::now(),
            processor_time_at_start: processor_time(),
        }
    }

    fn check(&self) -> ControlFlow<()> {
        // The wall clock is checked first, because it is far cheaper to read.
        let is_spent =
            self.started.elapsed() > self.allowed && processor_time() - self.processor_time_at_start > self.allowed;
        if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
