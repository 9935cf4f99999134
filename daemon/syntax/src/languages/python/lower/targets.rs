//! Assignments, which bind locals and declare the variables of modules and classes.

use tree_sitter::Node;

use super::Python;
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};
use crate::query::{Lowers, Nodes};

impl<'s> Python<'_, 's> {
    /// Gives the name of a class or function its meaning.
    pub(super) fn name_symbol(&mut self, name: Option<Node<'s>>, id: SymbolId) {
        let Some(name) = name.map(|name| self.text_of(name)) else { return };
        if !self.is_in_function() {
            self.declared.insert((self.owner, name), id);
        }
        // At the top the name stands for all of its declarations, which may be overloads.
        if self.owner.is_some() || self.locals.get(name).is_some() {
            let value = self.model.add(Expr::Symbol(id));
            self.set(name, value);
        }
    }

    pub(super) fn assignment(&mut self, node: Node<'s>) -> ExprId {
        let (Some(left), right, ty) = (node.field("left"), node.field("right"), node.field("type")) else {
            return ExprId::UNKNOWN;
        };
        if right.field("function").is_some_and(|it| self.standard_name(it) == "TypeVar") {
            self.type_variable(node, left, right.field("arguments"));
            return ExprId::UNKNOWN;
        }
        let form = ty.first_part().map_or("", |it| self.standard_name(it));
        let stated = ty.filter(|_| !matches!(form, "TypeAlias" | "Final" | "ClassVar")).map(|ty| self.annotation(ty));
        let value = match right {
            Some(right) if form == "TypeAlias" => {
                let instance = self.annotation(right);
                self.model.add(Expr::TypeOf(instance))
            }
            Some(right) if right.kind() == "lambda" => self.lambda(right, stated.unwrap_or(ExprId::UNKNOWN)),
            _ => self.expression(right),
        };
        self.assign(left, value, stated);
        value
    }

    fn type_variable(&mut self, node: Node<'s>, name: Node<'s>, arguments: Option<Node<'s>>) {
        let id = self.define(node, Some(name), SymbolKind::TypeParameter, ExprId::UNKNOWN, Flags::NONE);
        self.name_symbol(Some(name), id);
        let bound = |argument: Node<'s>| match argument.field("name") {
            Some(keyword) => argument.field("value").filter(|_| self.text_of(keyword) == "bound"),
            None => Some(argument),
        };
        let bounds: Vec<_> = arguments.parts().into_iter().skip(1).filter_map(bound).collect();
        let bounds = self.annotations_of(&bounds);
        self.set_supertypes(id, &bounds);
    }

    pub(super) fn type_alias(&mut self, node: Node<'s>) {
        let name = node.field("left").first_part().map(|it| it.part("identifier").unwrap_or(it));
        let alias = self.define(node, name, SymbolKind::Alias, ExprId::UNKNOWN, Flags::NONE);
        self.name_symbol(name, alias);
        self.inside(alias, |this| {
            this.type_parameters(node);
            this.model.symbol(alias).ty = this.annotation(node.field("right"));
        });
    }

    /// `stated` is the target's annotation.
    pub(super) fn assign(&mut self, target: Node<'s>, value: ExprId, stated: Option<ExprId>) {
        match target.kind() {
            "identifier" => self.assign_name(target, value, stated),
            "attribute" => self.assign_attribute(target, value, stated),
            "subscript" => {
                let container = self.expression(target.field("value"));
                target.fields("subscript").into_iter().for_each(|index| _ = self.expression(index));
                self.store(container, value);
            }
            "parenthesized_expression" | "as_pattern_target" => {
                target.first_part().into_iter().for_each(|inner| self.assign(inner, value, stated));
            }
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                let mut is_counted = true;
                for (position, part) in target.parts().into_iter().enumerate() {
                    let element = self.element(value, false);
                    if matches!(part.kind(), "list_splat_pattern" | "list_splat") {
                        let rest = self.model.builtin("list", &[element]);
                        part.first_part().into_iter().for_each(|name| self.assign(name, rest, None));
                        is_counted = false;
                    } else {
                        let exact = self.model.member(value, &position.to_string());
                        let value = if is_counted { self.model.first(&[exact, element]) } else { element };
                        self.assign(part, value, None);
                    }
                }
            }
            _ => _ = self.expression(target),
        }
    }

    /// Notes what is put into a collection, which may be in a field of `self`.
    pub(super) fn store(&mut self, collection: ExprId, value: ExprId) {
        let assigned = self.fields.get(&collection).and_then(|field| self.assigned.get(field)).cloned();
        assigned.unwrap_or_else(|| vec![collection]).into_iter().for_each(|collection| self.put(collection, value));
    }

    fn assign_name(&mut self, target: Node<'s>, value: ExprId, stated: Option<ExprId>) {
        let name = self.text_of(target);
        if !self.is_in_function() {
            // `except ImportError: Cart = None` leaves the name what the import made it.
            if value == ExprId::NOTHING && stated.is_none() && self.owner.is_none() && self.imported.contains_key(name)
            {
                return;
            }
            self.declare_variable(self.owner, target, value, stated);
            return self.set(name, stated.unwrap_or(value));
        }
        let value = match (stated, self.annotations.get(name).copied()) {
            (Some(stated), _) => {
                self.annotations.insert(name, stated);
                stated
            }
            // What is assigned is of the annotated type, or narrower.
            (None, Some(earlier)) if earlier != ExprId::UNKNOWN => {
                if value == ExprId::UNKNOWN {
                    earlier
                } else {
                    self.model.union(&[earlier, value])
                }
            }
            (None, _) => value,
        };
        self.set(name, value);
    }

    fn assign_attribute(&mut self, target: Node<'s>, value: ExprId, stated: Option<ExprId>) {
        let (member, name) = self.callee(target);
        let (Expr::Member(receiver, _), Some(name)) = (self.model[member], name) else { return };
        let assigned = self.model.add(Expr::Assigned(member));
        self.refer(name, assigned);
        if self.locals.get(self.text_of(target)).is_some() {
            self.set(self.text_of(target), member);
        }
        let instance = if let Expr::TypeOf(instance) = self.model[receiver] { instance } else { receiver };
        if let Expr::This(class) = self.model[instance] {
            let is_new = !self.declared.contains_key(&(Some(class), self.text_of(name)));
            let field = self.declare_variable(Some(class), name, value, stated);
            self.model.symbol(field).flags |= Flags::ASSIGNED.when(is_new && stated.is_none());
            self.fields.insert(member, field);
        }
    }

    /// Without an annotation, a variable has the type of all that is assigned to it.
    fn declare_variable(
        &mut self,
        owner: Option<SymbolId>,
        name: Node<'s>,
        value: ExprId,
        stated: Option<ExprId>,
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
            self.annotated.extend(stated.map(|_| id));
            let mut values = self.assigned.remove(&id).unwrap_or_else(|| vec![symbol.ty]);
            values.extend((values.len() < MAX_ASSIGNMENTS).then_some(value));
            let overflow = (values.len() == MAX_ASSIGNMENTS).then_some(ExprId::UNKNOWN);
            self.model.symbol(id).ty =
                stated.unwrap_or_else(|| self.model.union(&[&values, overflow.as_slice()].concat()));
            self.assigned.insert(id, values);
        }
        id
    }
}

/// A variable that is assigned more often than this may hold anything.
const MAX_ASSIGNMENTS: usize = 16;
