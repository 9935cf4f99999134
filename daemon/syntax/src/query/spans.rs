//! Defines byte spans, and two collections for finding the spans around a position.

use tree_sitter::Node;

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(node: Node) -> Self {
        Self { start: node.start_byte() as u32, end: node.end_byte() as u32 }
    }

    pub fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    pub fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// Returns a sort key that puts a span before the spans inside it.
    pub fn order(self) -> (u32, u32) {
        (self.start, !self.end)
    }
}

/// A sorted set of spans that do not overlap.
#[derive(Default)]
pub(super) struct SpanSet(pub Vec<Span>);

impl SpanSet {
    /// Builds the set, dropping each span that is inside another.
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_unstable_by_key(|span| span.order());
        spans.dedup_by(|inner, outer| outer.contains(*inner));
        Self(spans)
    }

    /// Whether one of the spans contains `span`.
    pub fn covers(&self, span: Span) -> bool {
        self.around(span).is_some()
    }

    /// Returns the span of the set that contains `span`.
    pub fn around(&self, span: Span) -> Option<Span> {
        self.0[..self.0.partition_point(|outer| outer.start <= span.start)]
            .last()
            .copied()
            .filter(|outer| outer.contains(span))
    }

    /// Returns the spans of the set that are inside `outer`.
    pub fn inside(&self, outer: Span) -> &[Span] {
        let rest = &self.0[self.0.partition_point(|span| span.start < outer.start)..];
        &rest[..rest.partition_point(|span| span.end <= outer.end)]
    }
}

/// A tree of spans, in which any two are either nested or disjoint.
pub(super) struct SpanTree {
    spans: Vec<Span>,
    parents: Vec<Option<usize>>,
}

impl SpanTree {
    /// Builds the tree from spans that are sorted by [`Span::order`].
    pub fn new(spans: Vec<Span>) -> Self {
        let mut parents: Vec<Option<usize>> = Vec::with_capacity(spans.len());
        for (at, span) in spans.iter().enumerate() {
            let mut earlier = std::iter::successors(at.checked_sub(1), |&index| parents[index]);
            let parent = earlier.find(|&index| spans[index].contains(*span));
            parents.push(parent);
        }
        Self { spans, parents }
    }

    /// Returns the indices of the spans that contain `inner`, innermost first.
    pub fn indices_around(&self, inner: Span) -> impl Iterator<Item = usize> {
        let last = self.spans.partition_point(|span| span.start <= inner.start).checked_sub(1);
        std::iter::successors(last, |&at| self.parents[at]).filter(move |&at| self.spans[at].contains(inner))
    }

    pub fn around(&self, inner: Span) -> impl Iterator<Item = Span> {
        self.indices_around(inner).map(|at| self.spans[at])
    }
}
