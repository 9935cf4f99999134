//! Expressions. Each is lowered to its value, and leaves a reference for every member that it names.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::{ELEMENT, INDEX, Lowering, Meaning, Named};
use crate::WHOLE_EXPORT;
use crate::js::nesting::with_room;
use crate::js::toplevel::{is_exports_object, is_module_exports};
use crate::model::{Expr, ExprId, SymbolKind};

/// A member that the code spells.
pub(super) struct Spelled<'a> {
    pub name: &'a str,
    pub at: u32,
}

impl<'a> Lowering<'_, 'a> {
    /// `expected` is the type that the place of the expression asks for, from which a closure learns its parameters.
    pub(super) fn value(&mut self, expression: &Expression<'a>, expected: ExprId) -> ExprId {
        with_room(|| self.common_value(expression, expected))
    }

    fn common_value(&mut self, expression: &Expression<'a>, expected: ExprId) -> ExprId {
        match expression {
            Expression::Identifier(id) => self.identifier(id),
            Expression::ThisExpression(_) => self.narrowing_of(expression).unwrap_or(self.frame.this),
            Expression::Super(_) => {
                self.frame.class.map_or(ExprId::UNKNOWN, |class| self.model.add(Expr::Super(class)))
            }
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                let member = self.member(expression.to_member_expression());
                self.narrowing_of(expression).unwrap_or(member)
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call, expected),
                ChainElement::TSNonNullExpression(it) => self.value(&it.expression, expected),
                member => self.member(member.to_member_expression()),
            },
            Expression::CallExpression(call) => self.call(call, expected),
            Expression::NewExpression(new) => self.construction(new),
            Expression::TaggedTemplateExpression(tagged) => self.tagged_template(tagged),
            Expression::ObjectExpression(object) => self.object(object, expected),
            Expression::ArrayExpression(array) => self.array(array, expected),
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::LogicalExpression(logical) => self.logical(logical, expected),
            Expression::ConditionalExpression(choice) => self.choice(choice, expected),
            Expression::BinaryExpression(binary) => {
                self.value(&binary.left, ExprId::UNKNOWN);
                self.value(&binary.right, ExprId::UNKNOWN);
                ExprId::FOREIGN
            }
            Expression::UnaryExpression(unary) => {
                self.value(&unary.argument, ExprId::UNKNOWN);
                ExprId::FOREIGN
            }
            Expression::StringLiteral(_) => self.string(),
            Expression::NullLiteral(_) => ExprId::NOTHING,
            _ => self.rarer_value(expression, expected),
        }
    }

    /// These are apart so that the frame of [`Self::common_value`], which nests deepest, stays small.
    #[inline(never)]
    fn rarer_value(&mut self, expression: &Expression<'a>, expected: ExprId) -> ExprId {
        let symbol = match expression {
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, Named::anonymous(arrow.span), expected),
            Expression::FunctionExpression(function) => {
                let symbol = self.declare(Named::anonymous(function.span), SymbolKind::Function);
                self.bind_symbol(function.id.as_ref(), symbol, &[Meaning::Value]);
                self.function(function, symbol, expected, None);
                symbol
            }
            Expression::ClassExpression(class) => self.class(class, Named::by_optional(class.id.as_ref(), class.span)),
            Expression::TSAsExpression(it) => return self.assertion(&it.expression, &it.type_annotation, expected),
            Expression::TSTypeAssertion(it) => return self.assertion(&it.expression, &it.type_annotation, expected),
            Expression::TSSatisfiesExpression(it) => {
                let required = self.ty(&it.type_annotation);
                return self.value(&it.expression, required);
            }
            Expression::TSNonNullExpression(it) => return self.value(&it.expression, expected),
            Expression::ParenthesizedExpression(it) => return self.value(&it.expression, expected),
            Expression::TSInstantiationExpression(it) => {
                let generic = self.value(&it.expression, ExprId::UNKNOWN);
                let arguments = self.type_arguments(Some(&it.type_arguments));
                return self.model.apply(generic, &arguments);
            }
            Expression::SequenceExpression(it) => {
                return it.expressions.iter().fold(ExprId::UNKNOWN, |_, each| self.value(each, expected));
            }
            Expression::AwaitExpression(it) => {
                let promise = self.value(&it.argument, expected);
                return self.awaited(promise);
            }
            Expression::YieldExpression(it) => {
                let given = it.argument.as_ref().map_or(ExprId::NOTHING, |given| self.value(given, ExprId::UNKNOWN));
                let yielded = if it.delegate { self.part(given, ELEMENT) } else { given };
                self.frame.yielded.push(yielded);
                return ExprId::UNKNOWN;
            }
            Expression::ImportExpression(it) => {
                self.visit_expression(&it.source);
                let module = self.module_at(it.span.start);
                return self.model.builtin("Promise", &[module]);
            }
            Expression::TemplateLiteral(it) => {
                self.visit_expressions(&it.expressions);
                return self.string();
            }
            Expression::NewTarget(_) => return ExprId::UNKNOWN,
            _ => {
                walk::walk_expression(self, expression);
                return ExprId::FOREIGN;
            }
        };
        self.model.add(Expr::Symbol(symbol))
    }

    pub(super) fn identifier(&mut self, id: &IdentifierReference<'a>) -> ExprId {
        if id.name == "arguments" && self.variable_of(id).is_none() {
            self.frame.reads_arguments = true;
            return ExprId::UNKNOWN;
        }
        self.narrowing_of_name(id).unwrap_or_else(|| self.name(id, Meaning::Value))
    }

    fn assertion(&mut self, operand: &Expression<'a>, ty: &TSType<'a>, expected: ExprId) -> ExprId {
        if ty.is_const_type_reference() {
            return self.value(operand, expected);
        }
        let asserted = self.ty(ty);
        self.value(operand, asserted);
        asserted
    }

    pub(super) fn member(&mut self, member: &MemberExpression<'a>) -> ExprId {
        let (value, spelled) = self.unreferenced_member(member);
        spelled.into_iter().for_each(|Spelled { name, at }| self.model.refer(name, at, value));
        value
    }

    /// `exports.name` or `module.exports`, which stand for what the file exports.
    fn own_export(&mut self, member: &MemberExpression<'a>) -> Option<(ExprId, Option<Spelled<'a>>)> {
        let MemberExpression::StaticMemberExpression(member) = member else { return None };
        let (spelled, facts) =
            (Spelled { name: member.property.name.as_str(), at: member.property.span.start }, &self.file.facts);
        let whole = || facts.export(WHOLE_EXPORT).map(|export| export.target);
        let (item, spelled) = if is_module_exports(member) {
            (whole()?, None)
        } else if is_exports_object(&member.object) && self.file.item_named("exports").is_none() {
            (Some(facts.export(spelled.name)?.target).filter(|&item| Some(item) != whole())?, Some(spelled))
        } else {
            return None;
        };
        let name = self.model.name(&member.property.name);
        Some((self.model.add(Expr::Item { item, name, following: 0 }), spelled))
    }

    /// A path that stands alone is what a component's markup is turned into. A name that the scripts do not declare is
    /// then one of the markup's own, and no global.
    pub(super) fn lone_path(&mut self, path: &Expression<'a>) -> ExprId {
        match path {
            Expression::StaticMemberExpression(member) => {
                let receiver = self.lone_path(&member.object);
                self.spelled_member(receiver, &member.property.name, member.property.span.start)
            }
            Expression::Identifier(id) if self.variable_of(id).is_none() => ExprId::UNKNOWN,
            _ => self.value(path, ExprId::UNKNOWN),
        }
    }

    /// JavaScript hides a field under a symbol that a module declares. Its name is the key with the brackets, as in `[kCart]`.
    pub(super) fn constant_key(&self, key: &Expression<'a>) -> Option<Spelled<'a>> {
        let Expression::Identifier(id) = key else { return None };
        let variable = self.variable_of(id).filter(|_| !self.file.dialect.is_typescript())?;
        let at = id.span.start.checked_sub(1)?;
        let name = self.text.get(at as usize..=id.span.end as usize)?;
        let is_constant = self.file.items.contains_key(&variable) && !self.file.scoping.symbol_is_mutated(variable);
        (is_constant && name.starts_with('[') && name.ends_with(']')).then_some(Spelled { name, at })
    }

    /// A member whose reference is left to the caller, since that may be a call of it.
    pub(super) fn unreferenced_member(&mut self, member: &MemberExpression<'a>) -> (ExprId, Option<Spelled<'a>>) {
        if let Some(export) = self.own_export(member) {
            return export;
        }
        let receiver = self.value(member.object(), ExprId::UNKNOWN);
        let (name, at) = match member {
            MemberExpression::StaticMemberExpression(it) if it.property.name == "prototype" => {
                return (self.model.instance(receiver, &[]), None);
            }
            MemberExpression::StaticMemberExpression(it) if it.property.name == "constructor" => {
                return (self.model.add(Expr::TypeOf(receiver)), None);
            }
            MemberExpression::StaticMemberExpression(it) => (it.property.name.as_str(), it.property.span.start),
            MemberExpression::PrivateFieldExpression(it) => (it.field.span.source_text(self.text), it.field.span.start),
            MemberExpression::ComputedMemberExpression(it) => match &it.expression {
                Expression::StringLiteral(name) => (name.value.as_str(), name.span.start + 1),
                Expression::NumericLiteral(position) => {
                    return (self.part(receiver, position.span().source_text(self.text)), None);
                }
                key if let Some(spelled) = self.constant_key(key) => {
                    let readings = [self.model.member(receiver, spelled.name), self.part(receiver, INDEX)];
                    return (self.model.first(&readings), Some(spelled));
                }
                key => {
                    self.visit_expression(key);
                    return (self.part(receiver, INDEX), None);
                }
            },
        };
        let is_surely_foreign = receiver == ExprId::FOREIGN;
        (self.model.member(receiver, name), (!is_surely_foreign).then_some(Spelled { name, at }))
    }
}
