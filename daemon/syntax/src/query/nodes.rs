//! Short ways to the children of a node.

use tree_sitter::Node;

pub(crate) trait Nodes<'t>: Copy {
    fn field(self, name: &str) -> Option<Node<'t>>;

    /// All named children in a field.
    fn fields(self, name: &str) -> Vec<Node<'t>>;

    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'t>>;

    /// The first child of a kind, which may be a keyword or punctuation.
    fn part(self, kind: &str) -> Option<Node<'t>>;

    fn first_part(self) -> Option<Node<'t>>;
}

impl<'t> Nodes<'t> for Node<'t> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.children_by_field_name(name, &mut self.walk()).filter(|it| it.is_named() && !it.is_extra()).collect()
    }

    fn parts(self) -> Vec<Node<'t>> {
        match self.named_child_count() {
            0 => Vec::new(),
            1 => Vec::from_iter(self.named_child(0).filter(|it| !it.is_extra())),
            _ => self.named_children(&mut self.walk()).filter(|it| !it.is_extra()).collect(),
        }
    }

    fn part(self, kind: &str) -> Option<Node<'t>> {
        self.children(&mut self.walk()).find(|it| it.kind() == kind)
    }

    fn first_part(self) -> Option<Node<'t>> {
        self.named_child(0).filter(|it| !it.is_extra()).or_else(|| self.parts().first().copied())
    }
}

/// A node that broken code lacks has no children.
impl<'t> Nodes<'t> for Option<Node<'t>> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self?.field(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.map(|node| node.fields(name)).unwrap_or_default()
    }

    fn parts(self) -> Vec<Node<'t>> {
        self.map(Node::parts).unwrap_or_default()
    }

    fn part(self, kind: &str) -> Option<Node<'t>> {
        self?.part(kind)
    }

    fn first_part(self) -> Option<Node<'t>> {
        self?.first_part()
    }
}
