//! A tree-sitter grammar with its query, and the limits within which they run.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{
    Language, Node, ParseOptions, Parser, Point, Query, QueryCursor, QueryCursorOptions, Range, StreamingIterator, Tree,
};

use super::captures::Capture;

/// A query visits each open ancestor at every node, so it stops looking this far down.
pub(super) const MAX_QUERY_DEPTH: u32 = 400;

/// Scanners, error recovery and queries are each quadratic on some garbage. Real code takes a twentieth of this.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_A_BYTE: Duration = Duration::from_micros(2);

/// Each `a <` may open type arguments or compare. Both readings are kept, and unravelled in one step at a quadratic cost.
const MAX_OPEN_ANGLES: usize = 1_000;

pub(crate) struct Grammar {
    language: Language,
    query: Query,
    /// What each capture of the query means.
    captures: Vec<Capture>,
}

impl Grammar {
    pub fn new(language: impl Into<Language>, query: &str) -> Self {
        let language = language.into();
        let query = Query::new(&language, query).expect("the bundled query fits its grammar");
        let captures = query.capture_names().iter().map(|name| Capture::named(name)).collect();
        Self { language, query, captures }
    }

    /// Nothing if that would cost too much.
    pub fn parse(&self, text: &str) -> Option<Tree> {
        parse(&self.language, text)
    }

    /// Visits the captures of each match. Returns whether there was time for all.
    pub fn query<'t>(&self, tree: &'t Tree, text: &str, mut visit: impl FnMut(&[(Capture, Node<'t>)])) -> bool {
        let (budget, mut cursor, mut captures) = (Budget::of(text), QueryCursor::new(), Vec::new());
        let mut progress = |_: &_| budget.check();
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        cursor.set_max_start_depth(Some(MAX_QUERY_DEPTH));
        let mut matches = cursor.matches_with_options(&self.query, tree.root_node(), text.as_bytes(), options);
        while let Some(matched) = matches.next() {
            captures.clear();
            captures.extend(matched.captures().iter().map(|it| (self.captures[it.index as usize], it.node)));
            visit(&captures);
        }
        budget.check().is_continue()
    }
}

/// Parses without a query, which is slow to compile. Nothing if that would cost too much.
pub(crate) fn parse(language: &Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok().filter(|()| !has_too_many_open_angles(text))?;
    let budget = Budget::of(text);
    let mut progress = |_: &_| budget.check();
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

/// Parses parts of a text again, each as a statement of its own, with the offsets that they have in the text.
pub(crate) struct Reparser<'s> {
    text: &'s str,
    parser: Parser,
    budget: Budget,
    /// How many more bytes it will parse. Parts may lie inside one another.
    room: usize,
}

impl<'s> Reparser<'s> {
    pub fn new(language: &Language, text: &'s str) -> Self {
        let mut parser = Parser::new();
        let room = if parser.set_language(language).is_ok() { 4 * text.len() } else { 0 };
        Self { text, parser, budget: Budget::of(text), room }
    }

    /// Reads a node's text and then a semicolon. Nothing if that is no statement, is too deep, or would cost too much.
    pub fn parse(&mut self, node: Node) -> Option<Tree> {
        let (range, end) = (node.range(), node.end_byte());
        self.room = self.room.checked_sub(node.byte_range().len())?;
        let end_point = Point { column: range.end_point.column + 1, ..range.end_point };
        let is_cheap =
            self.budget.check().is_continue() && !has_too_many_open_angles(self.text.get(node.byte_range())?);
        self.parser.reset();
        self.parser
            .set_included_ranges(&[Range { end_byte: end + 1, end_point, ..range }])
            .ok()
            .filter(|()| is_cheap)?;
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

/// In the thread's own processor time, so that a busy machine gives the same facts.
struct Budget {
    allowed: Duration,
    started: (Instant, Duration),
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl Budget {
    fn of(text: &str) -> Self {
        Self { allowed: PATIENCE + PATIENCE_A_BYTE * text.len() as u32, started: (Instant::now(), processor_time()) }
    }

    fn check(&self) -> ControlFlow<()> {
        // The wall clock is far cheaper to read.
        let is_spent = self.started.0.elapsed() > self.allowed && processor_time() - self.started.1 > self.allowed;
        if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
