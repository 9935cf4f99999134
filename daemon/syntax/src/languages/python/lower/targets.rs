//! Lowers Python assignments, which bind locals and declare the variables of modules and classes.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{LoweringScopes, NodeExt};

impl<'s> Python<'_, 's> {
    /// Binds the name of a class or function to its symbol.
    pub(super) fn bind_declaration(&mut self, name: Option<Node<'s>>, id: SymbolId) {
        let Some(name) = name.map(|name| self.text_of(name)) else { return };
        if !self.is_in_function() {
            self.declared.insert((self.owner, name), id);
        }
        // A top-level name is normally left unbound, so that it resolves to all of its declarations, including
        // overloads.
        if self.owner.is_some() || self.locals.get(name).is_some() {
            let value = self.model.add(Expr::Symbol(id));
            self.bind_local(name, value);
        }
    }

    pub(super) fn assignment(&mut self, node: Node<'s>) -> ExprId {
        let (Some(left), right, ty) = (node.field("left"), node.field("right"), node.field("type")) else {
            return ExprId::UNKNOWN;
        };
        if right.field("function").is_some_and(|function| self.standard_name(function) == "TypeVar") {
            self.type_variable(node, left, right.field("arguments"));
            return ExprId::UNKNOWN;
        }
        let form = ty.first_part().map_or("", |head| self.standard_name(head));
        let declared_type =
            ty.filter(|_| !matches!(form, "TypeAlias" | "Final" | "ClassVar")).map(|ty| self.annotation(ty));
        let value = match right {
            Some(right) if form == "TypeAlias" => {
                let instance = self.annotation(right);
                self.model.add(Expr::TypeOf(instance))
            }
            Some(right) if right.kind() == "lambda" => self.lambda(right, declared_type.unwrap_or(ExprId::UNKNOWN)),
            _ => self.expression(right),
        };
        self.assign(left, value, declared_type);
        value
    }

    fn type_variable(&mut self, node: Node<'s>, name: Node<'s>, arguments: Option<Node<'s>>) {
        let id = self.define(node, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
        self.bind_declaration(Some(name), id);
        let bound = |argument: Node<'s>| match argument.field("name") {
            Some(keyword) => argument.field("value").filter(|_| self.text_of(keyword) == "bound"),
            None => Some(argument),
        };
        let bounds: Vec<_> = arguments.parts().into_iter().skip(1).filter_map(bound).collect();
        let bounds = self.annotations_of(&bounds);
        self.set_supertypes(id, &bounds);
    }

    pub(super) fn type_alias(&mut self, node: Node<'s>) {
        let name = node.field("left").first_part().map(|left| left.child_of_kind("identifier").unwrap_or(left));
        let alias = self.define(node, name, SymbolKind::Alias, ExprId::UNKNOWN, Flags::NONE);
        self.bind_declaration(name, alias);
        self.inside(alias, |this| {
            this.type_parameters(node);
            this.model.symbol(alias).ty = this.annotation(node.field("right"));
        });
    }

    /// Assigns `value` to a target. `declared_type` is the target's annotation, if it has one.
    pub(super) fn assign(&mut self, target: Node<'s>, value: ExprId, declared_type: Option<ExprId>) {
        match target.kind() {
            "identifier" => self.assign_name(target, value, declared_type),
            "attribute" => self.assign_attribute(target, value, declared_type),
            "subscript" => {
                let container = self.expression(target.field("value"));
                for index in target.fields("subscript") {
                    self.expression(index);
                }
                self.store(container, value);
            }
            "parenthesized_expression" | "as_pattern_target" => {
                if let Some(inner) = target.first_part() {
                    self.assign(inner, value, declared_type);
                }
            }
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                let mut has_known_position = true;
                for (position, part) in target.parts().into_iter().enumerate() {
                    let element = self.element(value, false);
                    if matches!(part.kind(), "list_splat_pattern" | "list_splat") {
                        let rest = self.model.builtin("list", &[element]);
                        if let Some(name) = part.first_part() {
                            self.assign(name, rest, None);
                        }
                        has_known_position = false;
                    } else {
                        let exact = self.model.member(value, &position.to_string());
                        let value = if has_known_position { self.model.first_of(&[exact, element]) } else { element };
                        self.assign(part, value, None);
                    }
                }
            }
            _ => _ = self.expression(target),
        }
    }

    /// Records that `value` is inserted into a collection, which may be stored in a field of `self`.
    pub(super) fn store(&mut self, collection: ExprId, value: ExprId) {
        let assigned = self.fields.get(&collection).and_then(|field| self.assigned.get(field)).cloned();
        for collection in assigned.unwrap_or_else(|| vec![collection]) {
            self.record_insertion(collection, value);
        }
    }

    fn assign_name(&mut self, target: Node<'s>, value: ExprId, declared_type: Option<ExprId>) {
        let name = self.text_of(target);
        if !self.is_in_function() {
            // After `except ImportError: Cart = None`, the name still means the imported `Cart`.
            if value == ExprId::NOTHING
                && declared_type.is_none()
                && self.owner.is_none()
                && self.imported.contains_key(name)
            {
                return;
            }
            self.declare_variable(self.owner, target, value, declared_type);
            return self.bind_local(name, declared_type.unwrap_or(value));
        }
        let value = match (declared_type, self.annotations.get(name).copied()) {
            (Some(declared_type), _) => {
                self.annotations.insert(name, declared_type);
                declared_type
            }
            // The assigned value has the annotated type or a narrower one.
            (None, Some(earlier)) if earlier != ExprId::UNKNOWN => {
                if value == ExprId::UNKNOWN {
                    earlier
                } else {
                    self.model.union(&[earlier, value])
                }
            }
            (None, _) => value,
        };
        self.bind_local(name, value);
    }

    fn assign_attribute(&mut self, target: Node<'s>, value: ExprId, declared_type: Option<ExprId>) {
        let (member, name) = self.callee(target);
        let (Expr::Member(receiver, _), Some(name)) = (self.model[member], name) else { return };
        let assigned = self.model.add(Expr::Assigned(member));
        self.add_reference(name, assigned);
        if self.locals.get(self.text_of(target)).is_some() {
            self.bind_local(self.text_of(target), member);
        }
        let instance = if let Expr::TypeOf(instance) = self.model[receiver] { instance } else { receiver };
        if let Expr::This(class) = self.model[instance] {
            let is_new = !self.declared.contains_key(&(Some(class), self.text_of(name)));
            let field = self.declare_variable(Some(class), name, value, declared_type);
            self.model.symbol(field).flags |= Flags::ASSIGNED.when(is_new && declared_type.is_none());
            self.fields.insert(member, field);
        }
    }

    /// Declares or updates a variable of a module or class. Without an annotation, its type is the union of all
    /// assigned values.
    fn declare_variable(
        &mut self,
        owner: Option<SymbolId>,
        name: Node<'s>,
        value: ExprId,
        declared_type: Option<ExprId>,
    ) -> SymbolId {
        let spelled = self.text_of(name);
        let id = self.declared.get(&(owner, spelled)).copied().unwrap_or_else(|| {
            let id = self.declare(name, Some(name), SymbolKind::Variable, owner);
            self.declared.insert((owner, spelled), id);
            self.model.symbol(id).ty = ExprId::NOTHING;
            id
        });
        let symbol = *self.model.symbol(id);
        if symbol.kind == SymbolKind::Variable && !self.annotated.contains(&id) {
            if declared_type.is_some() {
                self.annotated.insert(id);
            }
            let mut values = self.assigned.remove(&id).unwrap_or_else(|| vec![symbol.ty]);
            if values.len() < MAX_ASSIGNMENTS {
                values.push(value);
            }
            let overflow = (values.len() == MAX_ASSIGNMENTS).then_some(ExprId::UNKNOWN);
            self.model.symbol(id).ty =
                declared_type.unwrap_or_else(|| self.model.union(&[&values, overflow.as_slice()].concat()));
            self.assigned.insert(id, values);
        }
        id
    }
}

/// The most assignments that are tracked for a variable. With more, its type also includes "unknown".
const MAX_ASSIGNMENTS: usize = 16;
