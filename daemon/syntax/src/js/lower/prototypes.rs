//! Members that top-level code assigns: `Cart.prototype.add = ..` and `Cart.empty = ..`.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::Frame;
use super::{Lowering, Meaning, Named, key_of};
use crate::js::toplevel::{Node, Part};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

#[derive(Default)]
pub(super) struct Prototypes<'a> {
    /// The top-level names whose `prototype` is assigned to.
    extended: FxHashSet<&'a str>,
    /// The top-level classes, constructor functions and object literals.
    holders: FxHashMap<&'a str, SymbolId>,
    /// The members that constructor functions were given by name, which assigning to `this` does not declare again.
    listed: FxHashMap<SymbolId, Vec<SymbolId>>,
}

/// What `holder.name`, `holder.prototype.name` or `holder.prototype` is assigned.
struct Addition<'e, 'a> {
    holder: &'a str,
    name: &'e IdentifierName<'a>,
    is_on_prototype: bool,
    assignment: &'e AssignmentExpression<'a>,
}

fn addition<'e, 'a>(code: &'e Expression<'a>) -> Option<Addition<'e, 'a>> {
    let Expression::AssignmentExpression(assignment) = code else { return None };
    let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return None };
    let (holder, is_on_prototype) = match &target.object {
        Expression::StaticMemberExpression(inner) if inner.property.name == "prototype" => (&inner.object, true),
        holder => (holder, target.property.name == "prototype"),
    };
    let holder = holder.get_identifier_reference()?.name.as_str();
    assignment.operator.is_assign().then_some(Addition { holder, name: &target.property, is_on_prototype, assignment })
}

impl<'a> Prototypes<'a> {
    pub fn of(parts: &[Part<'a>]) -> Self {
        let extended = |part: &Part<'a>| match part {
            Part::Declares(declared) if let Node::Extension(code) = declared.node => {
                addition(code).filter(|added| added.is_on_prototype).map(|added| added.holder)
            }
            _ => None,
        };
        Self { extended: parts.iter().filter_map(extended).collect(), ..Self::default() }
    }

    pub fn is_extended(&self, name: &str) -> bool {
        self.extended.contains(name)
    }
}

impl<'a> Lowering<'_, 'a> {
    /// A function that is given a prototype is a class, of which it is the constructor.
    pub(super) fn constructor_function(&mut self, function: &Function<'a>, named: Named<'a>) {
        let class = self.declare(named, SymbolKind::Class);
        // It may be given a base, or more members, in ways that are not followed.
        self.model.symbol(class).flags = Flags::OPEN;
        self.prototypes.holders.insert(named.name, class);
        self.prototypes.listed.insert(class, Vec::new());
        self.bind_symbol(function.id.as_ref(), class, &[Meaning::Value]);
        let frame = Frame::new(self.model.add(Expr::This(class)), Some(class));
        self.inside(class, |it| {
            let constructor = it.declare(Named { name: "constructor", ..named }, SymbolKind::Constructor);
            it.function(function, constructor, ExprId::UNKNOWN, Some(frame));
        });
    }

    /// Notes that later code may add members to what a top-level name was just declared as.
    pub(super) fn note_holder(&mut self, name: &'a str, symbol: SymbolId) {
        let literal = match self.model[self.model[symbol].ty] {
            Expr::Instance(named) if let Expr::Symbol(literal) = self.model[named] => literal,
            _ => symbol,
        };
        if self.model[literal].kind == SymbolKind::Class && !self.file.dialect.is_typescript() {
            self.prototypes.holders.insert(name, literal);
        }
    }

    pub(super) fn extension(&mut self, code: &Expression<'a>, span: Span) {
        let added = addition(code).and_then(|added| Some((*self.prototypes.holders.get(added.holder)?, added)));
        let Some((holder, Addition { name, is_on_prototype, assignment, .. })) = added else {
            return self.in_block(span, |it| it.visit_expression(code));
        };
        let is_static = !is_on_prototype && self.model[holder].owner.is_none();
        match &assignment.right {
            Expression::ObjectExpression(members) if name.name == "prototype" => {
                for member in members.properties.iter() {
                    match member.as_property().and_then(|it| Some((it, key_of(&it.key, self.text)?))) {
                        Some((it, (name, at))) => {
                            self.add_member(holder, Named { name, at, span: it.span }, &it.value, false)
                        }
                        None => self.in_block(span, |it| it.visit_object_property_kind(member)),
                    }
                }
            }
            base if name.name == "prototype" => self.in_block(span, |it| {
                let base = it.value(base, ExprId::UNKNOWN);
                it.model.symbol(holder).supertypes = it.model.list(&[base]);
            }),
            _ if name.name == "constructor" => self.in_block(span, |it| it.visit_expression(code)),
            value => {
                self.add_member(holder, Named { name: name.name.as_str(), at: name.span.start, span }, value, is_static)
            }
        }
    }

    fn add_member(&mut self, holder: SymbolId, named: Named<'a>, value: &Expression<'a>, is_static: bool) {
        let this = self.model.add(if is_static { Expr::Symbol(holder) } else { Expr::This(holder) });
        let member = self.inside(holder, |it| it.define(named, None, Some(value), ExprId::UNKNOWN, Some(this)));
        self.model.symbol(member).flags |= Flags::STATIC.when(is_static);
        self.prototypes.listed.entry(holder).and_modify(|listed| listed.push(member));
    }

    /// Declares the fields that constructor functions and their methods assign to `this`.
    pub(super) fn settle_prototypes(&mut self) {
        let mut classes = Vec::from_iter(self.prototypes.listed.drain());
        classes.sort_unstable();
        let mut assigned = std::mem::take(&mut self.assigned_fields);
        assigned.sort_by_key(|(class, ..)| *class);
        for fields in assigned.chunk_by(|one, other| one.0 == other.0) {
            if let Ok(at) = classes.binary_search_by_key(&fields[0].0, |(class, _)| *class) {
                let (class, listed) = &classes[at];
                self.assigned_fields = fields.to_vec();
                self.inside(*class, |it| it.declare_assigned_fields(*class, 0, listed));
            }
        }
    }
}
