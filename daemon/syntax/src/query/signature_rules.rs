//! Holds what a language knows about its signatures beyond their tokens. Only outlines need this.

use tree_sitter::Node;

use super::spans::Span;

/// The corrections that a language makes to the default rule, under which every token outside a body is signature.
#[derive(Default)]
pub(crate) struct SignatureRules {
    /// The spans whose tokens are left out of the signature. Any elements and annotations inside them still count.
    pub ignored: Vec<Span>,
    pub elements: Vec<Element>,
    /// The names of parameters that are passed only by position. They can be renamed, but not reordered.
    pub positional_names: Vec<Element>,
    pub annotations: Vec<Annotation>,
}

/// One element of a signature that users can rely on, such as a parameter or a derive.
#[derive(Clone, Copy, Default)]
pub(crate) struct Element {
    pub span: Span,
    /// The name of the function that the element belongs to, if any.
    pub function_name: Span,
    /// The element's position. Elements whose order does not matter share one position.
    pub position: u64,
    /// Whether users must supply or handle the element.
    pub is_required: bool,
}

/// The type annotation of a name, in a language that does not enforce it.
pub(crate) struct Annotation {
    pub name: Span,
    /// The name of the function that the annotation belongs to, if any.
    pub function_name: Span,
    pub allowed: Vec<String>,
}

impl SignatureRules {
    /// Leaves the tokens of these nodes out of the signature.
    pub fn ignore<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        self.ignored.extend(nodes.into_iter().map(Span::of));
    }

    /// Records the names of a function's parameters, which can be renamed but not reordered.
    pub fn add_positional_names<'t>(&mut self, function: Node, names: impl Iterator<Item = Node<'t>>) {
        let function_name = function.child_by_field_name("name").map(Span::of).unwrap_or_default();
        for (span, position) in names.map(Span::of).zip(0..) {
            self.ignored.push(span);
            self.positional_names.push(Element { span, function_name, position, is_required: false });
        }
    }

    /// Records an element that is safe to add but not to remove, such as a derive.
    pub fn add_optional(&mut self, node: Node) {
        self.elements.push(Element { span: Span::of(node), ..Element::default() });
    }
}

/// Returns the children of a function's parameter list.
pub(crate) fn parameters(function: Node) -> impl Iterator<Item = Node> {
    function.child_by_field_name("parameters").into_iter().flat_map(children)
}

/// Returns the children of a node, including punctuation but not comments.
pub(crate) fn children(node: Node) -> impl Iterator<Item = Node> {
    let all: Vec<_> = node.children(&mut node.walk()).filter(|child| !child.is_extra()).collect();
    all.into_iter()
}
