//! Classes, their bases, and the constructors that are written for them.

use tree_sitter::Node;

use super::Python;
use super::annotations::application;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowers, Nodes};

impl<'s> Python<'_, 's> {
    pub(super) fn class_definition(&mut self, whole: Node<'s>, node: Node<'s>, decorators: &[Node<'s>]) {
        let (bases, options): (Vec<_>, Vec<_>) =
            node.field("superclasses").parts().into_iter().partition(|it| it.kind() != "keyword_argument");
        let heads: Vec<_> = bases.iter().map(|&it| self.standard_name(application(it).map_or(it, |it| it.0))).collect();
        let marks: Vec<_> = decorators.iter().map(|decorator| self.decorator_name(*decorator)).collect();
        let is_protocol = heads.contains(&"Protocol");
        let metaclass = options.iter().find(|it| it.field("name").is_some_and(|it| self.text_of(it) == "metaclass"));
        let metaclass = metaclass.and_then(|it| it.field("value")).map(|it| self.standard_name(it));
        let is_harmless = |mark: &&str| matches!(*mark, "dataclass" | "final" | "runtime_checkable" | "total_ordering");
        let is_open = !marks.iter().all(is_harmless) || metaclass.is_some_and(|name| name != "ABCMeta");
        let flags = Flags::STRUCTURAL.when(is_protocol)
            | Flags::OPEN.when(is_open)
            | Flags::ABSTRACT.when(heads.contains(&"ABC"));
        let kind = if is_protocol { SymbolKind::Interface } else { SymbolKind::Class };
        let class = self.define(whole, node.field("name"), kind, ExprId::UNKNOWN, flags);
        options.into_iter().for_each(|option| _ = self.expression(option.field("value")));
        let (outer, bound) = (self.class.replace(class), self.bound.len());
        self.inside(class, |this| {
            this.type_parameters(node);
            this.bases(class, node, &bases, &heads);
            let body = node.field("body");
            if heads.iter().any(|head| matches!(*head, "Enum" | "IntEnum" | "StrEnum" | "Flag" | "IntFlag")) {
                this.variants(class, body);
            }
            this.block(body);
            let is_record = marks.contains(&"dataclass") || heads.contains(&"NamedTuple");
            if is_record && !this.declared.contains_key(&(Some(class), "__init__")) {
                let has_options = decorators
                    .iter()
                    .any(|it| this.text_of(*it).contains("init") || this.text_of(*it).contains("kw_only"));
                let inherits = !this.model[this.model[class].supertypes].is_empty() && !heads.contains(&"NamedTuple");
                this.record_constructor(node, has_options || inherits);
            }
        });
        self.class = outer;
        self.bound.truncate(bound);
        let makes_up_members =
            ["__getattr__", "__getattribute__"].iter().any(|&it| self.declared.contains_key(&(Some(class), it)));
        self.model.symbol(class).flags |= Flags::OPEN.when(makes_up_members);
        self.name_symbol(node.field("name"), class);
    }

    fn bases(&mut self, class: SymbolId, node: Node<'s>, bases: &[Node<'s>], heads: &[&str]) {
        let (mut supertypes, mut parameters) = (Vec::new(), Vec::new());
        for (&base, &head) in bases.iter().zip(heads) {
            let arguments = application(base).map(|(_, arguments)| arguments).unwrap_or_default();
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

    /// Those in brackets after the name of a class, function or alias.
    pub(super) fn type_parameters(&mut self, node: Node<'s>) -> Vec<(&'s str, ExprId)> {
        let mut named = Vec::new();
        for parameter in
            node.field("type_parameters").or(node.field("left").first_part().part("type_parameter")).parts()
        {
            let bounded = parameter.part("constrained_type").parts();
            let name = bounded.first().copied().unwrap_or(parameter);
            let id = self.define(parameter, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
            self.bind_symbol(name, id);
            named.push((self.text_of(name), self.model.add(Expr::Symbol(id))));
            let bounds = self.annotations_of(bounded.get(1..).unwrap_or_default());
            self.set_supertypes(id, &bounds);
        }
        named
    }

    /// What an enum assigns in its body is an instance of it.
    fn variants(&mut self, class: SymbolId, body: Option<Node<'s>>) {
        let instance = self.instance_of(class);
        for assignment in assignments(body).filter(|it| it.field("right").is_some()) {
            let Some(name) = assignment.field("left").filter(|it| !self.text_of(*it).starts_with('_')) else {
                continue;
            };
            let id = self.define(assignment, Some(name), SymbolKind::Variant, instance, Flags::STATIC);
            self.declared.insert((Some(class), self.text_of(name)), id);
        }
    }

    /// `is_open` says that its parameters are not just the fields that are listed here.
    fn record_constructor(&mut self, class: Node<'s>, mut is_open: bool) {
        let (Some(name), owner) = (class.field("name"), self.owner) else { return };
        let constructor = self.generate(name, "__init__", SymbolKind::Constructor, ExprId::NOTHING, Flags::GENERATED);
        self.inside(constructor, |this| {
            let mut keyword_only = Flags::NONE;
            for assignment in assignments(class.field("body")) {
                let (Some(name), Some(ty)) = (assignment.field("left"), assignment.field("type")) else { continue };
                match application(ty).map(|it| it.0).or(ty.first_part()).map_or("", |it| this.standard_name(it)) {
                    "ClassVar" => continue,
                    "KW_ONLY" => {
                        keyword_only = Flags::KEYWORD_ONLY;
                        continue;
                    }
                    _ => {}
                }
                let value = assignment.field("right");
                let mut is_optional = value.is_some();
                if value.field("function").is_some_and(|it| this.standard_name(it) == "field") {
                    let options = value.field("arguments").parts().into_iter().filter_map(|it| it.field("name"));
                    let options: Vec<_> = options.map(|it| this.text_of(it)).collect();
                    is_optional = options.iter().any(|it| matches!(*it, "default" | "default_factory"));
                    is_open |= options.iter().any(|it| matches!(*it, "init" | "kw_only"));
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

/// Those that stand directly in a class and assign one name.
fn assignments(body: Option<Node>) -> impl Iterator<Item = Node> {
    let all = body.parts().into_iter().filter_map(|statement| statement.first_part());
    all.filter(|it| it.kind() == "assignment" && it.field("left").is_some_and(|left| left.kind() == "identifier"))
}
