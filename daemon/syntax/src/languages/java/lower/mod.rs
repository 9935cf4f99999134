//! Lowers Java into the model.

mod declarations;
mod expressions;
mod generated;
mod statements;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowering, Nodes, lowers_into_file};

/// A constructor's name in the model.
const CONSTRUCTOR: &str = "constructor";

struct Java<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// The classes around the code, the innermost last.
    classes: Vec<Class<'s>>,
    /// The type parameters and classes in scope, which no variable hides. The innermost of a name comes last.
    types: FxHashMap<&'s str, Vec<SymbolId>>,
    /// The names in `types`, in the order in which they came into scope.
    type_names: Vec<&'s str>,
    /// What the present function is declared or expected to return.
    result: ExprId,
    /// What the present `switch` yields.
    yielded: Vec<ExprId>,
    /// The classes whose static members are all imported.
    starred: Vec<ExprId>,
    uses_lombok: bool,
}

struct Class<'s> {
    symbol: SymbolId,
    name: &'s str,
    superclass: Option<Node<'s>>,
    fields: FxHashSet<&'s str>,
    methods: FxHashSet<&'s str>,
    /// It may have members that it does not spell.
    inherits: bool,
}

lowers_into_file!(Java);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let parts = root.parts();
    let uses_lombok = file.text.contains("lombok.") || file.text.contains("@Builder");
    let (classes, types, type_names, yielded, starred) = Default::default();
    let mut java = Java { file, classes, types, type_names, result: ExprId::UNKNOWN, yielded, starred, uses_lombok };
    parts.into_iter().for_each(|part| java.top_level(part));
}

/// Java keeps the names of variables, methods and types apart.
#[derive(Clone, Copy, PartialEq)]
enum Namespace {
    Variable,
    Method,
    Type,
}

impl<'s> Java<'_, 's> {
    fn top_level(&mut self, node: Node<'s>) {
        match node.kind() {
            "package_declaration" | "module_declaration" => {}
            "import_declaration" => self.static_import(node),
            "method_declaration" => {
                let id = self.define(node, node.field("name"), SymbolKind::Function, ExprId::UNKNOWN, Flags::NONE);
                self.function(id, node, node.field("parameters"));
            }
            _ => self.statement(node),
        }
    }

    /// The import itself names the member, and stops compiling without it.
    fn static_import(&mut self, node: Node<'s>) {
        let name = node.part("scoped_identifier").field("name");
        if let (Some(name), Some(_), Some(_), true) =
            (name, node.part("static"), node.part("asterisk"), self.starred.len() < MAX_STARRED)
        {
            let class = self.imported_by(node, name);
            self.starred.push(class);
        }
        if let (Some(name), Some(_), None) = (name, node.part("static"), node.part("asterisk")) {
            let imported = self.imported_by(node, name);
            self.refer(name, imported);
        }
    }

    /// What a name that is no local may mean: a member of a class around it, or what is imported.
    fn outer_name(&mut self, name: Node<'s>, namespace: Namespace) -> ExprId {
        let (spelled, mut alternatives) = (self.text_of(name), Vec::new());
        for at in (0..self.classes.len()).rev().take(MAX_OUTER_CLASSES) {
            let Class { symbol, ref fields, ref methods, inherits, .. } = self.classes[at];
            let declares = match namespace {
                Namespace::Variable => fields.contains(spelled),
                Namespace::Method => methods.contains(spelled),
                Namespace::Type if fields.contains(spelled) => continue,
                Namespace::Type => false,
            };
            if declares || inherits {
                let this = self.model.add(Expr::This(symbol));
                alternatives.push(self.member(this, name));
            }
            if declares {
                return self.model.first(&alternatives);
            }
        }
        if let Some(&id) = self.types.get(spelled).and_then(|ids| ids.last()).filter(|_| namespace != Namespace::Method)
        {
            return self.model.add(Expr::Symbol(id));
        }
        // Whatever is found counts. If nothing is, the first alternative says whether the name is from outside.
        let outside = self.path(&[name])[0];
        let is_a_member = namespace == Namespace::Method
            || !spelled.starts_with(char::is_uppercase) && namespace == Namespace::Variable;
        if outside != ExprId::UNKNOWN && !(is_a_member && matches!(self.model[outside], Expr::Global(_))) {
            alternatives.insert(if is_a_member { alternatives.len() } else { 0 }, outside);
        } else if let (true, Some(class)) = (alternatives.is_empty(), self.classes.last()) {
            // A member that was removed is looked for in vain where it used to be.
            let this = self.file.model.add(Expr::This(class.symbol));
            alternatives.push(self.member(this, name));
        }
        if namespace != Namespace::Type {
            alternatives.extend(self.starred.iter().map(|&class| self.file.member(class, name)));
        }
        if alternatives.is_empty() { ExprId::UNKNOWN } else { self.model.first(&alternatives) }
    }

    fn bind_type(&mut self, name: Option<Node<'s>>, id: SymbolId) {
        let name = name.map_or("", |name| self.text_of(name));
        self.types.entry(name).or_default().push(id);
        self.type_names.push(name);
    }

    /// The types that `lower` binds end with it.
    fn with_types<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.type_names.len();
        let lowered = lower(self);
        for name in self.type_names.split_off(start) {
            self.types.get_mut(name).and_then(Vec::pop);
        }
        lowered
    }
}

/// A name is looked for in this many of the classes around it.
const MAX_OUTER_CLASSES: usize = 8;
/// And in this many of the classes that are imported with a star.
const MAX_STARRED: usize = 32;
