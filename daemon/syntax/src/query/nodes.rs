//! Adds short accessors for the children of a tree-sitter node.

use tree_sitter::Node;

pub(crate) trait NodeExt<'t>: Copy {
    fn field(self, name: &str) -> Option<Node<'t>>;

    /// Returns all named children in a field.
    fn fields(self, name: &str) -> Vec<Node<'t>>;

    /// Returns the named children, leaving out comments.
    fn parts(self) -> Vec<Node<'t>>;

    /// Returns the first child of this kind, which may be a keyword or punctuation.
    fn child_of_kind(self, kind: &str) -> Option<Node<'t>>;

    /// Returns the first named child that is not a comment.
    fn first_part(self) -> Option<Node<'t>>;
}

impl<'t> NodeExt<'t> for Node<'t> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.children_by_field_name(name, &mut self.walk())
            .filter(|child| child.is_named() && !child.is_extra())
            .collect()
    }

    fn parts(self) -> Vec<Node<'t>> {
        match self.named_child_count() {
            0 => Vec::new(),
            1 => Vec::from_iter(self.named_child(0).filter(|child| !child.is_extra())),
            _ => self.named_children(&mut self.walk()).filter(|child| !child.is_extra()).collect(),
        }
    }

    fn child_of_kind(self, kind: &str) -> Option<Node<'t>> {
        self.children(&mut self.walk()).find(|child| child.kind() == kind)
    }

    fn first_part(self) -> Option<Node<'t>> {
        self.named_child(0).filter(|child| !child.is_extra()).or_else(|| self.parts().first().copied())
    }
}

/// In broken code a node can be missing. A missing node behaves like one without children.
impl<'t> NodeExt<'t> for Option<Node<'t>> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self?.field(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.map(|node| node.fields(name)).unwrap_or_default()
    }

    fn parts(self) -> Vec<Node<'t>> {
        self.map(Node::parts).unwrap_or_default()
    }

    fn child_of_kind(self, kind: &str) -> Option<Node<'t>> {
        self?.child_of_kind(kind)
    }

    fn first_part(self) -> Option<Node<'t>> {
        self?.first_part()
    }
}
