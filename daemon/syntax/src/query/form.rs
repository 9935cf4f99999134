//! What a language says about the signatures in a file, beyond their tokens. Only an outline asks for it.

use tree_sitter::Node;

use super::marks::Span;

#[derive(Default)]
pub(crate) struct Form {
    /// What does not count as it is spelled. The pieces and annotations inside it count in its place.
    pub details: Vec<Span>,
    pub pieces: Vec<Piece>,
    /// The names of parameters that are passed by position alone.
    pub labels: Vec<Piece>,
    pub annotations: Vec<Annotation>,
}

/// Something that users can rely on, such as a parameter or a derive.
#[derive(Clone, Copy, Default)]
pub(crate) struct Piece {
    pub span: Span,
    /// The name of its function.
    pub of: Span,
    /// Equal for pieces whose order does not count.
    pub place: u64,
    /// Whether users must supply or handle it.
    pub is_demanded: bool,
}

/// The types that a name is said to have.
pub(crate) struct Annotation {
    pub name: Span,
    /// The name of its function.
    pub of: Span,
    pub allowed: Vec<String>,
}

impl Form {
    pub fn pass_over<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        self.details.extend(nodes.into_iter().map(Span::of));
    }

    /// The names of a function's parameters, which can be spelled anew but not change places.
    pub fn label<'t>(&mut self, function: Node, names: impl Iterator<Item = Node<'t>>) {
        let of = function.child_by_field_name("name").map(Span::of).unwrap_or_default();
        for (span, place) in names.map(Span::of).zip(0..) {
            self.details.push(span);
            self.labels.push(Piece { span, of, place, is_demanded: false });
        }
    }

    /// Something that may come, but not go.
    pub fn offer(&mut self, node: Node) {
        self.pieces.push(Piece { span: Span::of(node), ..Piece::default() });
    }
}

/// The children of a function's list of parameters.
pub(crate) fn parameters(function: Node) -> impl Iterator<Item = Node> {
    function.child_by_field_name("parameters").into_iter().flat_map(children)
}

/// With punctuation, but without comments.
pub(crate) fn children(node: Node) -> impl Iterator<Item = Node> {
    let all: Vec<_> = node.children(&mut node.walk()).filter(|it| !it.is_extra()).collect();
    all.into_iter()
}
