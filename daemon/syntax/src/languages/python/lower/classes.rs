//! Lowers Python classes, their bases and their generated constructors.

use tree_sitter::Node;

use super::Python;
use super::annotations::split_generic;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Python<'_, 's> {
    pub(super) fn class_definition(&mut self, whole: Node<'s>, node: Node<'s>, decorators: &[Node<'s>]) {
        let (bases, options): (Vec<_>, Vec<_>) =
            node.field("superclasses").parts().into_iter().partition(|argument| argument.kind() != "keyword_argument");
        let heads: Vec<_> =
            bases.iter().map(|&base| self.standard_name(split_generic(base).map_or(base, |(head, _)| head))).collect();
        let decorator_names: Vec<_> = decorators.iter().map(|decorator| self.decorator_name(*decorator)).collect();
        let is_protocol = heads.contains(&"Protocol");
        let metaclass =
            options.iter().find(|option| option.field("name").is_some_and(|name| self.text_of(name) == "metaclass"));
        let metaclass = metaclass.and_then(|option| option.field("value")).map(|value| self.standard_name(value));
        let is_harmless =
            |decorator: &&str| matches!(*decorator, "dataclass" | "final" | "runtime_checkable" | "total_ordering");
        let is_open = !decorator_names.iter().all(is_harmless) || metaclass.is_some_and(|name| name != "ABCMeta");
        let flags = Flags::STRUCTURAL.when(is_protocol)
            | Flags::OPEN.when(is_open)
            | Flags::ABSTRACT.when(heads.contains(&"ABC"));
        let kind = if is_protocol { SymbolKind::Interface } else { SymbolKind::Class };
        let class = self.define(whole, node.field("name"), kind, ExprId::UNKNOWN, flags);
        for option in options {
            self.expression(option.field("value"));
        }
        let (outer, bound) = (self.class.replace(class), self.bound.len());
        self.inside(class, |this| {
            this.type_parameters(node);
            this.bases(class, node, &bases, &heads);
            let body = node.field("body");
            if heads.iter().any(|head| matches!(*head, "Enum" | "IntEnum" | "StrEnum" | "Flag" | "IntFlag")) {
                this.variants(class, body);
            }
            this.block(body);
            let is_record = decorator_names.contains(&"dataclass") || heads.contains(&"NamedTuple");
            if is_record && !this.declared.contains_key(&(Some(class), "__init__")) {
                let has_options = decorators.iter().any(|decorator| {
                    this.text_of(*decorator).contains("init") || this.text_of(*decorator).contains("kw_only")
                });
                let inherits = !this.model[this.model[class].supertypes].is_empty() && !heads.contains(&"NamedTuple");
                this.dataclass_constructor(node, has_options || inherits);
            }
        });
        self.class = outer;
        self.bound.truncate(bound);
        let has_dynamic_members = ["__getattr__", "__getattribute__"]
            .iter()
            .any(|&method| self.declared.contains_key(&(Some(class), method)));
        self.model.symbol(class).flags |= Flags::OPEN.when(has_dynamic_members);
        self.bind_declaration(node.field("name"), class);
    }

    fn bases(&mut self, class: SymbolId, node: Node<'s>, bases: &[Node<'s>], heads: &[&str]) {
        let (mut supertypes, mut parameters) = (Vec::new(), Vec::new());
        for (&base, &head) in bases.iter().zip(heads) {
            let arguments = split_generic(base).map(|(_, arguments)| arguments).unwrap_or_default();
            if matches!(head, "Generic" | "Protocol") && !arguments.is_empty() {
                parameters.splice(0..0, self.annotations_of(&arguments));
            } else if base.kind() == "call" {
                self.expression(base);
                supertypes.push(ExprId::UNKNOWN);
            } else if !matches!(head, "object" | "ABC" | "Protocol") {
                supertypes.push(self.annotation(base));
                parameters.extend(self.annotations_of(&arguments));
            }
        }

        self.set_supertypes(class, &supertypes);
        if node.field("type_parameters").is_none() && !parameters.is_empty() {
            let mut seen = rustc_hash::FxHashSet::default();
            parameters.retain(|parameter| seen.insert(*parameter));
            self.model.symbol(class).ty = self.model.tuple(&parameters);
        }
    }

    /// Declares the type parameters in `class A[T]`, `def f[T]` or `type A[T]`, and returns the name and value of each.
    pub(super) fn type_parameters(&mut self, node: Node<'s>) -> Vec<(&'s str, ExprId)> {
        let mut named = Vec::new();
        for parameter in
            node.field("type_parameters").or(node.field("left").first_part().child_of_kind("type_parameter")).parts()
        {
            let bounded = parameter.child_of_kind("constrained_type").parts();
            let name = bounded.first().copied().unwrap_or(parameter);
            let id = self.define(parameter, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
            self.bind_symbol(name, id);
            named.push((self.text_of(name), self.model.add(Expr::Symbol(id))));
            let bounds = self.annotations_of(bounded.get(1..).unwrap_or_default());
            self.set_supertypes(id, &bounds);
        }
        named
    }

    /// Declares each public name that an enum's body assigns as a variant of the enum.
    fn variants(&mut self, class: SymbolId, body: Option<Node<'s>>) {
        let instance = self.instance_of(class);
        for assignment in assignments(body).filter(|assignment| assignment.field("right").is_some()) {
            let Some(name) = assignment.field("left").filter(|left| !self.text_of(*left).starts_with('_')) else {
                continue;
            };
            let id = self.define(assignment, Some(name), SymbolKind::Variant, instance, Flags::STATIC);
            self.declared.insert((Some(class), self.text_of(name)), id);
        }
    }

    /// Declares the `__init__` of a dataclass or named tuple. `is_open` means that it may take other parameters than
    /// the fields listed in this class.
    fn dataclass_constructor(&mut self, class: Node<'s>, mut is_open: bool) {
        let (Some(name), owner) = (class.field("name"), self.owner) else { return };
        let constructor =
            self.define_generated(name, "__init__", SymbolKind::Constructor, ExprId::NOTHING, Flags::GENERATED);
        self.inside(constructor, |this| {
            let mut keyword_only = Flags::NONE;
            for assignment in assignments(class.field("body")) {
                let (Some(name), Some(ty)) = (assignment.field("left"), assignment.field("type")) else { continue };
                match split_generic(ty)
                    .map(|(head, _)| head)
                    .or(ty.first_part())
                    .map_or("", |head| this.standard_name(head))
                {
                    "ClassVar" => continue,
                    "KW_ONLY" => {
                        keyword_only = Flags::KEYWORD_ONLY;
                        continue;
                    }
                    _ => {}
                }
                let value = assignment.field("right");
                let mut is_optional = value.is_some();
                if value.field("function").is_some_and(|function| this.standard_name(function) == "field") {
                    let options =
                        value.field("arguments").parts().into_iter().filter_map(|argument| argument.field("name"));
                    let options: Vec<_> = options.map(|name| this.text_of(name)).collect();
                    is_optional = options.iter().any(|option| matches!(*option, "default" | "default_factory"));
                    is_open |= options.iter().any(|option| matches!(*option, "init" | "kw_only"));
                }
                let field = this.declared.get(&(owner, this.text_of(name))).copied();
                let ty = field.map_or(ExprId::UNKNOWN, |field| this.model.symbol(field).ty);
                this.define(
                    assignment,
                    Some(name),
                    SymbolKind::Parameter,
                    ty,
                    keyword_only | Flags::OPTIONAL.when(is_optional),
                );
            }
        });
        self.model.symbol(constructor).flags |= Flags::OPEN.when(is_open);
    }
}

/// Returns the statements of a class body that assign to a single name.
fn assignments(body: Option<Node>) -> impl Iterator<Item = Node> {
    let all = body.parts().into_iter().filter_map(|statement| statement.first_part());
    all.filter(|node| node.kind() == "assignment" && node.field("left").is_some_and(|left| left.kind() == "identifier"))
}
