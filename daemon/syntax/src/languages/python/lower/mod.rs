//! Lowers Python into the model.
//!
//! A local has the value that was last assigned on the way to its use. The body of a function is lowered after the scope
//! around it, since it runs later and sees all of that scope's names.

mod annotations;
mod classes;
mod expressions;
mod flow;
mod functions;
mod targets;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use self::functions::Body;
use crate::model::{ExprId, SymbolId, SymbolKind};
use crate::query::{Lowering, Lowers, Nodes, lowers_into_file};

struct Python<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// For each name that `from` imports, the one that its own module gives it.
    imported: FxHashMap<&'s str, &'s str>,
    /// What the module and each class have declared so far.
    declared: FxHashMap<(Option<SymbolId>, &'s str), SymbolId>,
    /// The variables that have an annotation, which no assignment changes.
    annotated: FxHashSet<SymbolId>,
    /// All that was assigned to each of the others.
    assigned: FxHashMap<SymbolId, Vec<ExprId>>,
    /// The field that each `self.name` has declared.
    fields: FxHashMap<ExprId, SymbolId>,
    /// The annotations of the present function's locals.
    annotations: FxHashMap<&'s str, ExprId>,
    /// The class whose body or method is being lowered.
    class: Option<SymbolId>,
    /// What pytest passes for a parameter of each name, in the module or in a class.
    fixtures: FxHashMap<(Option<SymbolId>, &'s str), SymbolId>,
    /// The bodies that wait for the end of the present scope.
    pending: Vec<Body<'s>>,
    /// Each name or attribute that was bound in the present scope, in order.
    bound: Vec<&'s str>,
    /// Each attribute that a type test has narrowed, with the result.
    narrowed: FxHashSet<(ExprId, ExprId)>,
    yielded: Vec<ExprId>,
    is_comprehending: bool,
}

lowers_into_file!(Python);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let mut python = Python {
        file,
        imported: Default::default(),
        declared: Default::default(),
        annotated: Default::default(),
        assigned: Default::default(),
        fields: Default::default(),
        annotations: Default::default(),
        class: Default::default(),
        fixtures: Default::default(),
        pending: Default::default(),
        bound: Default::default(),
        narrowed: Default::default(),
        yielded: Default::default(),
        is_comprehending: Default::default(),
    };
    python.scoped(|python| python.block(root));
    python.lower_pending();
}

impl<'s> Python<'_, 's> {
    fn note_imports(&mut self, statement: Node<'s>) {
        for name in statement.fields("name") {
            let [local, own] = ["alias", "name"].map(|field| self.text_of(name.field(field).unwrap_or(name)));
            self.imported.insert(local, own);
        }
    }

    /// The name by which the standard library would know `Optional`, `typing.Optional` or an alias of it.
    /// It is empty for what this file declares.
    fn standard_name(&self, node: Node) -> &'s str {
        let name = self.text_of(node);
        match node.kind() {
            "identifier" if self.declared.contains_key(&(None, name)) && !self.imported.contains_key(name) => "",
            "identifier" => self.imported.get(name).copied().unwrap_or(name),
            "attribute" => node.field("attribute").map_or("", |name| self.text_of(name)),
            _ => "",
        }
    }

    /// Whether a node is a name or a path of names, so that lowering it once more costs little.
    fn is_a_path(&self, node: Node) -> bool {
        matches!(node.kind(), "identifier" | "attribute")
            && self.text_of(node).chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'))
    }

    fn is_in_function(&self) -> bool {
        self.is_comprehending
            || self
                .owner
                .is_some_and(|owner| !matches!(self.model[owner].kind, SymbolKind::Class | SymbolKind::Interface))
    }

    fn set(&mut self, name: &'s str, value: ExprId) {
        self.locals.bind(name, value);
        self.bound.push(name);
    }
}
