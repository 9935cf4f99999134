//! Lowers Python into the model of symbols and references.
//!
//! A local has the value that was last assigned before its use. A function's body is lowered after the enclosing scope,
//! because it runs later and sees all of that scope's names.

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
use crate::query::{Lowering, LoweringScopes, NodeExt, deref_to_lowering};

struct Python<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// Maps each local name to its original name: `from a import b as c` maps `c` to `b`.
    imported: FxHashMap<&'s str, &'s str>,
    /// The symbols declared so far, keyed by class (`None` for the module) and name.
    declared: FxHashMap<(Option<SymbolId>, &'s str), SymbolId>,
    /// The variables that have an annotation. Assignments do not change their type.
    annotated: FxHashSet<SymbolId>,
    /// The values assigned to each variable that has no annotation.
    assigned: FxHashMap<SymbolId, Vec<ExprId>>,
    /// The field that each assignment to `self.name` declared.
    fields: FxHashMap<ExprId, SymbolId>,
    /// The annotations of the current function's locals.
    annotations: FxHashMap<&'s str, ExprId>,
    /// The class whose body or method is being lowered.
    class: Option<SymbolId>,
    /// The pytest fixtures, keyed by class (`None` for the module) and name.
    fixtures: FxHashMap<(Option<SymbolId>, &'s str), SymbolId>,
    /// The function bodies to lower when the current scope ends.
    pending: Vec<Body<'s>>,
    /// Each name or attribute that was bound in the current scope, in order.
    bound: Vec<&'s str>,
    /// Each attribute that a type test has narrowed, with its narrowed type.
    narrowed: FxHashSet<(ExprId, ExprId)>,
    yielded: Vec<ExprId>,
    in_comprehension: bool,
}

deref_to_lowering!(Python);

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
        in_comprehension: Default::default(),
    };
    python.scoped(|python| python.block(root));
    python.lower_pending();
}

impl<'s> Python<'_, 's> {
    fn record_imports(&mut self, statement: Node<'s>) {
        for name in statement.fields("name") {
            let [local, own] = ["alias", "name"].map(|field| self.text_of(name.field(field).unwrap_or(name)));
            self.imported.insert(local, own);
        }
    }

    /// Returns the original, unqualified name of `node`: `typing.Optional` and an imported alias of it both give
    /// `Optional`. A name that this file declares gives the empty string.
    fn standard_name(&self, node: Node) -> &'s str {
        let name = self.text_of(node);
        match node.kind() {
            "identifier" if self.declared.contains_key(&(None, name)) && !self.imported.contains_key(name) => "",
            "identifier" => self.imported.get(name).copied().unwrap_or(name),
            "attribute" => node.field("attribute").map_or("", |name| self.text_of(name)),
            _ => "",
        }
    }

    /// Whether a node is a name or a dotted path. Such a node is cheap to lower a second time.
    fn is_dotted_name(&self, node: Node) -> bool {
        matches!(node.kind(), "identifier" | "attribute")
            && self.text_of(node).chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
    }

    fn is_in_function(&self) -> bool {
        self.in_comprehension
            || self
                .owner
                .is_some_and(|owner| !matches!(self.model[owner].kind, SymbolKind::Class | SymbolKind::Interface))
    }

    fn bind_local(&mut self, name: &'s str, value: ExprId) {
        self.locals.bind(name, value);
        self.bound.push(name);
    }
}
