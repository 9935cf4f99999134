//! Lowers members that top-level code adds by assignment, as in `Cart.prototype.add = ..` and `Cart.empty = ..`.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::FunctionState;
use super::{DeclaredName, Lowering, NameKind, key_of};
use crate::js::toplevel::{Node, TopLevel};
use crate::model::{Expr, ExprId, Flags, SymbolId, SymbolKind};

#[derive(Default)]
pub(super) struct Prototypes<'a> {
    /// The top-level names whose `prototype` is assigned to.
    extended: FxHashSet<&'a str>,
    /// The top-level classes, constructor functions and object literals, which assignments can add members to.
    holders: FxHashMap<&'a str, SymbolId>,
    /// The members added to each constructor function. A later `this.name = ..` does not declare them again.
    listed: FxHashMap<SymbolId, Vec<SymbolId>>,
}

/// An assignment to `holder.name`, `holder.prototype.name` or `holder.prototype`.
struct MemberAssignment<'e, 'a> {
    holder: &'a str,
    name: &'e IdentifierName<'a>,
    is_on_prototype: bool,
    assignment: &'e AssignmentExpression<'a>,
}

fn member_assignment<'e, 'a>(code: &'e Expression<'a>) -> Option<MemberAssignment<'e, 'a>> {
    let Expression::AssignmentExpression(assignment) = code else { return None };
    let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return None };
    let (holder, is_on_prototype) = match &target.object {
        Expression::StaticMemberExpression(inner) if inner.property.name == "prototype" => (&inner.object, true),
        holder => (holder, target.property.name == "prototype"),
    };
    let holder = holder.get_identifier_reference()?.name.as_str();
    assignment.operator.is_assign().then_some(MemberAssignment {
        holder,
        name: &target.property,
        is_on_prototype,
        assignment,
    })
}

impl<'a> Prototypes<'a> {
    pub fn of(parts: &[TopLevel<'a>]) -> Self {
        let extended = |part: &TopLevel<'a>| match part {
            TopLevel::Declaration(declared) if let Node::Extension(code) = declared.node => {
                member_assignment(code).filter(|added| added.is_on_prototype).map(|added| added.holder)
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
    /// Declares a function whose `prototype` is assigned to as a class, with the function as its constructor.
    pub(super) fn constructor_function(&mut self, function: &Function<'a>, named: DeclaredName<'a>) {
        let class = self.declare(named, SymbolKind::Class);
        // Code that is not analysed may give the class a superclass or more members.
        self.model.symbol(class).flags = Flags::OPEN;
        self.prototypes.holders.insert(named.name, class);
        self.prototypes.listed.insert(class, Vec::new());
        self.bind_symbol(function.id.as_ref(), class, &[NameKind::Value]);
        let frame = FunctionState::new(self.model.add(Expr::This(class)), Some(class));
        self.inside(class, |lowering| {
            let constructor = lowering.declare(DeclaredName { name: "constructor", ..named }, SymbolKind::Constructor);
            lowering.function(function, constructor, ExprId::UNKNOWN, Some(frame));
        });
    }

    /// Remembers a top-level class or object literal, so that later assignments can add members to it.
    pub(super) fn remember_holder(&mut self, name: &'a str, symbol: SymbolId) {
        let literal = match self.model[self.model[symbol].ty] {
            Expr::Instance(named) if let Expr::Symbol(literal) = self.model[named] => literal,
            _ => symbol,
        };
        if self.model[literal].kind == SymbolKind::Class && !self.file.dialect.is_typescript() {
            self.prototypes.holders.insert(name, literal);
        }
    }

    pub(super) fn extension(&mut self, code: &Expression<'a>, span: Span) {
        let added =
            member_assignment(code).and_then(|added| Some((*self.prototypes.holders.get(added.holder)?, added)));
        let Some((holder, MemberAssignment { name, is_on_prototype, assignment, .. })) = added else {
            return self.in_block(span, |lowering| lowering.visit_expression(code));
        };
        let is_static = !is_on_prototype && self.model[holder].owner.is_none();
        match &assignment.right {
            Expression::ObjectExpression(members) if name.name == "prototype" => {
                for member in members.properties.iter() {
                    match member.as_property().and_then(|property| Some((property, key_of(&property.key, self.text)?)))
                    {
                        Some((property, (name, at))) => self.add_member(
                            holder,
                            DeclaredName { name, at, span: property.span },
                            &property.value,
                            false,
                        ),
                        None => self.in_block(span, |lowering| lowering.visit_object_property_kind(member)),
                    }
                }
            }
            base if name.name == "prototype" => self.in_block(span, |lowering| {
                let base = lowering.value(base, ExprId::UNKNOWN);
                lowering.model.symbol(holder).supertypes = lowering.model.list(&[base]);
            }),
            _ if name.name == "constructor" => self.in_block(span, |lowering| lowering.visit_expression(code)),
            value => self.add_member(
                holder,
                DeclaredName { name: name.name.as_str(), at: name.span.start, span },
                value,
                is_static,
            ),
        }
    }

    fn add_member(&mut self, holder: SymbolId, named: DeclaredName<'a>, value: &Expression<'a>, is_static: bool) {
        let this = self.model.add(if is_static { Expr::Symbol(holder) } else { Expr::This(holder) });
        let member =
            self.inside(holder, |lowering| lowering.define(named, None, Some(value), ExprId::UNKNOWN, Some(this)));
        self.model.symbol(member).flags |= Flags::STATIC.when(is_static);
        self.prototypes.listed.entry(holder).and_modify(|listed| listed.push(member));
    }

    /// Declares the fields that constructor functions and their methods assign to `this`.
    pub(super) fn declare_prototype_fields(&mut self) {
        let mut classes = Vec::from_iter(self.prototypes.listed.drain());
        classes.sort_unstable();
        let mut assigned = std::mem::take(&mut self.assigned_fields);
        assigned.sort_by_key(|(class, ..)| *class);
        for fields in assigned.chunk_by(|one, other| one.0 == other.0) {
            if let Ok(at) = classes.binary_search_by_key(&fields[0].0, |(class, _)| *class) {
                let (class, listed) = &classes[at];
                self.assigned_fields = fields.to_vec();
                self.inside(*class, |lowering| lowering.declare_assigned_fields(*class, 0, listed));
            }
        }
    }
}
