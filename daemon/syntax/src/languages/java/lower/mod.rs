//! Lowers Java into the model of symbols and references.

mod declarations;
mod expressions;
mod generated;
mod statements;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowering, NodeExt, deref_to_lowering};

/// A constructor's name in the model.
const CONSTRUCTOR: &str = "constructor";

struct Java<'l, 's> {
    file: &'l mut Lowering<'s>,
    /// The enclosing classes, with the innermost last.
    classes: Vec<Class<'s>>,
    /// The type parameters and classes in scope, by name, with the innermost last. Variables do not shadow them.
    types: FxHashMap<&'s str, Vec<SymbolId>>,
    /// The names in `types`, in the order in which they came into scope.
    type_names: Vec<&'s str>,
    /// The declared or expected return type of the current function.
    result: ExprId,
    /// The values that the current `switch` has yielded so far.
    yielded: Vec<ExprId>,
    /// The classes that are imported with `import static a.B.*`.
    static_star_imports: Vec<ExprId>,
    uses_lombok: bool,
}

struct Class<'s> {
    symbol: SymbolId,
    name: &'s str,
    superclass: Option<Node<'s>>,
    fields: FxHashSet<&'s str>,
    methods: FxHashSet<&'s str>,
    /// Whether the class may have members that its body does not declare, through supertypes or Lombok.
    inherits: bool,
}

deref_to_lowering!(Java);

pub(super) fn lower<'s>(file: &mut Lowering<'s>, root: Node<'s>) {
    let parts = root.parts();
    let uses_lombok = file.text.contains("lombok.") || file.text.contains("@Builder");
    let (classes, types, type_names, yielded, static_star_imports) = Default::default();
    let mut java =
        Java { file, classes, types, type_names, result: ExprId::UNKNOWN, yielded, static_star_imports, uses_lombok };
    for part in parts {
        java.top_level(part);
    }
}

/// The kind of thing that a name refers to. In Java, a variable, a method and a type can share a name.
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

    /// Lowers `import static`. Importing one member counts as a reference, because the import fails without that
    /// member.
    fn static_import(&mut self, node: Node<'s>) {
        let name = node.child_of_kind("scoped_identifier").field("name");
        if let (Some(name), Some(_), Some(_), true) = (
            name,
            node.child_of_kind("static"),
            node.child_of_kind("asterisk"),
            self.static_star_imports.len() < MAX_STATIC_STAR_IMPORTS,
        ) {
            let class = self.imported_by(node, name);
            self.static_star_imports.push(class);
        }
        if let (Some(name), Some(_), None) = (name, node.child_of_kind("static"), node.child_of_kind("asterisk")) {
            let imported = self.imported_by(node, name);
            self.add_reference(name, imported);
        }
    }

    /// Resolves a name that is not a local: it may be a member of an enclosing class, or something imported.
    fn non_local_name(&mut self, name: Node<'s>, namespace: Namespace) -> ExprId {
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
                return self.model.first_of(&alternatives);
            }
        }
        if let Some(&id) = self.types.get(spelled).and_then(|ids| ids.last()).filter(|_| namespace != Namespace::Method)
        {
            return self.model.add(Expr::Symbol(id));
        }
        // The graph takes the first alternative that resolves, or else the first that it cannot rule out. So an import
        // goes last for a name that is probably an inherited member, and first for any other name.
        let imported = self.path(&[name])[0];
        let is_a_member = namespace == Namespace::Method
            || !spelled.starts_with(char::is_uppercase) && namespace == Namespace::Variable;
        if imported != ExprId::UNKNOWN && !(is_a_member && matches!(self.model[imported], Expr::Global(_))) {
            alternatives.insert(if is_a_member { alternatives.len() } else { 0 }, imported);
        } else if let (true, Some(class)) = (alternatives.is_empty(), self.classes.last()) {
            // The name may be a member that was just removed. Looking it up on the class lets the graph report that.
            let this = self.file.model.add(Expr::This(class.symbol));
            alternatives.push(self.member(this, name));
        }
        if namespace != Namespace::Type {
            alternatives.extend(self.static_star_imports.iter().map(|&class| self.file.member(class, name)));
        }
        if alternatives.is_empty() { ExprId::UNKNOWN } else { self.model.first_of(&alternatives) }
    }

    fn bind_type(&mut self, name: Option<Node<'s>>, id: SymbolId) {
        let name = name.map_or("", |name| self.text_of(name));
        self.types.entry(name).or_default().push(id);
        self.type_names.push(name);
    }

    /// Runs `lower` in a new type scope, so that the types it binds are dropped afterwards.
    fn in_type_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.type_names.len();
        let lowered = lower(self);
        for name in self.type_names.split_off(start) {
            self.types.get_mut(name).and_then(Vec::pop);
        }
        lowered
    }
}

/// How many enclosing classes are searched for a name.
const MAX_OUTER_CLASSES: usize = 8;
/// How many `import static a.B.*` classes are searched for a name.
const MAX_STATIC_STAR_IMPORTS: usize = 32;
