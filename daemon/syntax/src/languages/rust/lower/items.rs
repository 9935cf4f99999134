//! Lowers Rust modules, types, traits and `impl` blocks.

use tree_sitter::Node;

use super::{Rust, variant_fields_member};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt, children};

fn kind_of(item: Node) -> Option<SymbolKind> {
    Some(match item.kind() {
        "function_item" | "function_signature_item" => SymbolKind::Function,
        "struct_item" | "union_item" | "enum_item" => SymbolKind::Class,
        "trait_item" => SymbolKind::Interface,
        "impl_item" => SymbolKind::Extension,
        "type_item" | "associated_type" => SymbolKind::Alias,
        "const_item" | "static_item" => SymbolKind::Variable,
        "mod_item" if item.field("body").is_some() => SymbolKind::Namespace,
        _ => return None,
    })
}

fn visibility(node: Node) -> Flags {
    match node.child(0).filter(|first| first.kind() == "visibility_modifier") {
        // A modifier with arguments, such as `pub(crate)`, restricts the visibility.
        Some(modifier) => Flags::PACKAGE_PRIVATE.when(modifier.child_count() > 1),
        None => Flags::PRIVATE,
    }
}

impl Rust<'_, '_> {
    /// Lowers a file, an item's body or a block, and returns the value of its last expression.
    pub(super) fn items(&mut self, list: Node) -> ExprId {
        let (parts, is_block) = (list.parts(), list.kind() == "block");
        // Items are declared first, because an item is in scope in its whole block.
        let declare = |&part: &Node| {
            let id = self.define(part, part.field("name"), kind_of(part)?, ExprId::UNKNOWN, Flags::NONE);
            if is_block && let Some(name) = part.field("name") {
                self.bind_symbol(name, id);
            }
            Some(id)
        };
        let symbols: Vec<_> = parts.iter().map(declare).collect();
        let (mut value, mut attributes) = (ExprId::FOREIGN, 0..0);
        for (at, (&part, symbol)) in parts.iter().zip(symbols).enumerate() {
            match (part.kind(), symbol) {
                ("attribute_item", _) => {
                    attributes.end = at + 1;
                    continue;
                }
                (_, Some(id)) => self.item(part, id, &parts[attributes]),
                ("use_declaration" | "extern_crate_declaration" | "inner_attribute_item" | "mod_item" | "label", _) => {
                }
                ("foreign_mod_item", _) => {
                    if let Some(body) = part.field("body") {
                        self.items(body);
                    }
                }
                _ => {
                    value = self.expression(part);
                    // A macro call in an `impl` or trait may declare more members.
                    if let Some(owner) = self.owner.filter(|&owner| !is_block && self.model[owner].kind.has_members()) {
                        self.model.symbol(owner).flags |= Flags::OPEN;
                    }
                }
            }
            attributes = at + 1..at + 1;
        }
        value
    }

    fn item(&mut self, node: Node, id: SymbolId, attributes: &[Node]) {
        let (outer, owner) = (self.this, self.owner.map(|owner| self.model[owner]));
        let is_member = owner.is_some_and(|owner| owner.kind.has_members());
        let is_inherent =
            owner.is_some_and(|owner| owner.kind == SymbolKind::Extension && self.model[owner.supertypes].is_empty());
        let is_required = owner.is_some_and(|owner| owner.kind == SymbolKind::Interface)
            && ["body", "value"].iter().all(|field| node.field(field).is_none())
            && node.kind() != "type_item";
        let is_static = is_member && !super::functions::takes_self(node);
        let is_of_a_trait = owner.is_some_and(|owner| owner.kind == SymbolKind::Extension) && !is_inherent;
        self.model.symbol(id).flags |= Flags::ABSTRACT.when(is_required)
            | Flags::STATIC.when(is_static)
            | Flags::OVERRIDES.when(is_of_a_trait)
            | visibility(node).when(is_inherent);
        self.inside(id, |this| {
            let parameters = this.type_parameters(node);
            match this.model[id].kind {
                SymbolKind::Function => return this.function(node, id),
                SymbolKind::Class => return this.data_type(node, id, &parameters, attributes),
                SymbolKind::Extension => this.extension(node, id),
                SymbolKind::Interface => this.this = this.model.add(Expr::This(id)),
                SymbolKind::Namespace => {}
                _ => this.model.symbol(id).ty = this.ty(node.field("type")),
            }
            if let Some(bounds) = node.field("bounds") {
                let bounds = this.bounds(Some(bounds));
                this.set_supertypes(id, &bounds);
            }
            this.value(node.field("value"), this.model[id].ty);
            if let Some(body) = node.field("body") {
                this.items(body);
            }
        });
        self.this = outer;
    }

    fn extension(&mut self, node: Node, id: SymbolId) {
        let mut head = node.field("type");
        while let Some(inner) = head.field("type").or(head.field("trait")).or(head.field("name")) {
            head = Some(inner);
        }
        let is_parameter = |name| {
            self.locals.get(name).is_some_and(
                |local| matches!(self.model[local], Expr::Symbol(symbol) if self.model[symbol].owner == Some(id)),
            )
        };
        let name = match head {
            Some(head) if head.kind() == "array_type" => "__Slice",
            Some(head) if head.named_child_count() > 0 => "__Unnamed",
            _ => head.map(|head| self.text_of(head)).filter(|name| !is_parameter(name)).unwrap_or_default(),
        };
        self.model.symbol(id).name = self.model.intern(name);
        self.model.symbol(id).ty = self.ty(node.field("type"));
        self.this = self.model.add(Expr::This(id));
        let implemented = node.field("trait").map(|path| self.ty(path));
        self.set_supertypes(id, implemented.as_slice());
    }

    fn data_type(&mut self, node: Node, id: SymbolId, parameters: &[ExprId], attributes: &[Node]) {
        let (named, body, name) =
            (self.model.add(Expr::Symbol(id)), node.field("body"), node.field("name").unwrap_or(node));
        let instance = self.model.instance(named, parameters);
        self.this = instance;
        match body.map(|body| body.kind()) {
            Some("enum_variant_list") => {
                for (variant, flags) in self.members_in(body) {
                    self.variant(variant, flags);
                }
            }
            Some("ordered_field_declaration_list") => {
                let constructor =
                    self.define_generated(name, "constructor", SymbolKind::Constructor, instance, Flags::GENERATED);
                for (position, (field, ty)) in self.positional_fields(constructor, body).into_iter().enumerate() {
                    self.define_generated(field, &position.to_string(), SymbolKind::Variable, ty, Flags::GENERATED);
                }
            }
            Some(_) => self.fields(body, true),
            // The name of a unit struct is also a value of it.
            None => {
                _ = self.define_generated(
                    name,
                    "__unit",
                    SymbolKind::Variable,
                    instance,
                    Flags::STATIC | Flags::GENERATED,
                )
            }
        }
        let derives = attributes
            .iter()
            .filter_map(|item| item.first_part())
            .filter(|attribute| attribute.first_part().is_some_and(|name| self.text_of(name) == "derive"));
        let arguments = derives.flat_map(|derive| children(derive.field("arguments").unwrap_or(derive)));
        let tokens: Vec<_> = arguments.filter(|token| token.is_named() || matches!(token.kind(), "," | ")")).collect();
        for path in tokens.split(|token| !token.is_named()) {
            let Some(&last) = path.last() else { continue };
            match self.text_of(last) {
                "Clone" => _ = self.define_generated(name, "clone", SymbolKind::Function, instance, Flags::GENERATED),
                "Default" => {
                    _ = self.define_generated(
                        name,
                        "default",
                        SymbolKind::Function,
                        instance,
                        Flags::GENERATED | Flags::STATIC,
                    )
                }
                "Copy" | "Debug" | "Eq" | "Hash" | "Ord" | "PartialEq" | "PartialOrd" | "Serialize" | "Deserialize" => {
                }
                // An unknown derive may generate any method, and by convention implements the trait of its name.
                _ => {
                    self.model.symbol(id).flags |= Flags::OPEN;
                    let named = self.path_from_names(None, path).value;
                    let (implemented, flags) = (self.model.instance(named, &[]), Flags::GENERATED | Flags::OPEN);
                    let name = self.text_of(name);
                    let block = self.define_generated(last, name, SymbolKind::Extension, instance, flags);
                    self.set_supertypes(block, &[implemented]);
                }
            }
        }
    }

    /// Declares named fields. `may_be_private` is false for a variant's fields, which are as visible as their enum.
    fn fields(&mut self, list: Option<Node>, may_be_private: bool) {
        for (field, flags) in self.members_in(list) {
            let ty = self.ty(field.field("type"));
            self.define(
                field,
                field.field("name"),
                SymbolKind::Variable,
                ty,
                visibility(field).when(may_be_private) | flags,
            );
        }
    }

    /// Returns the fields or variants in a list. A member under `#[cfg]` is optional, because some builds lack it.
    fn members_in<'t>(&self, list: Option<Node<'t>>) -> Vec<(Node<'t>, Flags)> {
        let (mut members, mut flags) = (Vec::new(), Flags::NONE);
        for part in list.parts() {
            if matches!(part.kind(), "field_declaration" | "enum_variant") {
                members.push((part, std::mem::take(&mut flags)));
            } else if part.first_part().first_part().is_some_and(|name| self.text_of(name) == "cfg") {
                flags = Flags::OPTIONAL;
            }
        }
        members
    }

    /// Makes the fields of a tuple struct or variant the parameters of the function that constructs it.
    fn positional_fields<'t>(&mut self, function: SymbolId, list: Option<Node<'t>>) -> Vec<(Node<'t>, ExprId)> {
        let fields: Vec<_> = list.fields("type").into_iter().map(|field| (field, self.ty(field))).collect();
        self.inside(function, |this| {
            for &(field, ty) in fields.iter() {
                this.define(field, None, SymbolKind::Parameter, ty, Flags::NONE);
            }
        });
        fields
    }

    fn variant(&mut self, node: Node, flags: Flags) {
        let (Some(name), body) = (node.field("name"), node.field("body")) else { return };
        let id = self.file.define(node, Some(name), SymbolKind::Variant, self.this, Flags::STATIC | flags);
        self.expression(node.field("value"));
        if body.is_some_and(|body| body.kind() == "field_declaration_list") {
            let holder = self.define(node, None, SymbolKind::Class, ExprId::UNKNOWN, Flags::NONE);
            self.inside(holder, |this| this.fields(body, false));
            let (holder, member) = (self.instance_of(holder), variant_fields_member(self.text_of(name)));
            self.define_generated(node, &member, SymbolKind::Variable, holder, Flags::GENERATED);
        } else {
            self.positional_fields(id, body);
        }
    }
}
