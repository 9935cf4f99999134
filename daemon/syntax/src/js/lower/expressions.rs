//! Lowers each expression to its value, and records a reference for every member that it names.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::{DeclaredName, ELEMENT, INDEX, Lowering, NameKind};
use crate::WHOLE_EXPORT;
use crate::js::stack::with_spare_stack;
use crate::js::toplevel::{is_exports_object, is_module_exports};
use crate::model::{Expr, ExprId, SymbolKind};

/// A member name as it is written in the code, with its offset.
pub(super) struct MemberName<'a> {
    pub name: &'a str,
    pub at: u32,
}

impl<'a> Lowering<'_, 'a> {
    /// Lowers an expression. `expected` is the type that its context asks for, which gives a closure its parameter
    /// types.
    pub(super) fn value(&mut self, expression: &Expression<'a>, expected: ExprId) -> ExprId {
        with_spare_stack(|| self.common_value(expression, expected))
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
                ChainElement::TSNonNullExpression(node) => self.value(&node.expression, expected),
                member => self.member(member.to_member_expression()),
            },
            Expression::CallExpression(call) => self.call(call, expected),
            Expression::NewExpression(new) => self.new_expression(new),
            Expression::TaggedTemplateExpression(tagged) => self.tagged_template(tagged),
            Expression::ObjectExpression(object) => self.object(object, expected),
            Expression::ArrayExpression(array) => self.array(array, expected),
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::LogicalExpression(logical) => self.logical(logical, expected),
            Expression::ConditionalExpression(choice) => self.conditional(choice, expected),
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
            _ => self.rare_value(expression, expected),
        }
    }

    /// Lowers the less common expressions. Keeping them out of [`Self::common_value`], which recurses deepest, keeps
    /// that function's stack frame small.
    #[inline(never)]
    fn rare_value(&mut self, expression: &Expression<'a>, expected: ExprId) -> ExprId {
        let symbol = match expression {
            Expression::ArrowFunctionExpression(arrow) => {
                self.arrow(arrow, DeclaredName::anonymous(arrow.span), expected)
            }
            Expression::FunctionExpression(function) => {
                let symbol = self.declare(DeclaredName::anonymous(function.span), SymbolKind::Function);
                self.bind_symbol(function.id.as_ref(), symbol, &[NameKind::Value]);
                self.function(function, symbol, expected, None);
                symbol
            }
            Expression::ClassExpression(class) => {
                self.class(class, DeclaredName::by_optional(class.id.as_ref(), class.span))
            }
            Expression::TSAsExpression(node) => {
                return self.assertion(&node.expression, &node.type_annotation, expected);
            }
            Expression::TSTypeAssertion(node) => {
                return self.assertion(&node.expression, &node.type_annotation, expected);
            }
            Expression::TSSatisfiesExpression(node) => {
                let required = self.ty(&node.type_annotation);
                return self.value(&node.expression, required);
            }
            Expression::TSNonNullExpression(node) => return self.value(&node.expression, expected),
            Expression::ParenthesizedExpression(node) => return self.value(&node.expression, expected),
            Expression::TSInstantiationExpression(node) => {
                let generic = self.value(&node.expression, ExprId::UNKNOWN);
                let arguments = self.type_arguments(Some(&node.type_arguments));
                return self.model.apply(generic, &arguments);
            }
            Expression::SequenceExpression(node) => {
                return node.expressions.iter().fold(ExprId::UNKNOWN, |_, each| self.value(each, expected));
            }
            Expression::AwaitExpression(node) => {
                let promise = self.value(&node.argument, expected);
                return self.awaited(promise);
            }
            Expression::YieldExpression(node) => {
                let given = node.argument.as_ref().map_or(ExprId::NOTHING, |given| self.value(given, ExprId::UNKNOWN));
                let yielded = if node.delegate { self.implicit_member(given, ELEMENT) } else { given };
                self.frame.yielded.push(yielded);
                return ExprId::UNKNOWN;
            }
            Expression::ImportExpression(node) => {
                self.visit_expression(&node.source);
                let module = self.module_at(node.span.start);
                return self.model.builtin("Promise", &[module]);
            }
            Expression::TemplateLiteral(node) => {
                self.visit_expressions(&node.expressions);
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
        self.narrowing_of_name(id).unwrap_or_else(|| self.name(id, NameKind::Value))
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
        if let Some(MemberName { name, at }) = spelled {
            self.model.add_reference(name, at, value);
        }
        value
    }

    /// Resolves `exports.name` or `module.exports` to the item that this file exports.
    fn own_export(&mut self, member: &MemberExpression<'a>) -> Option<(ExprId, Option<MemberName<'a>>)> {
        let MemberExpression::StaticMemberExpression(member) = member else { return None };
        let (spelled, facts) =
            (MemberName { name: member.property.name.as_str(), at: member.property.span.start }, &self.file.facts);
        let whole = || facts.export(WHOLE_EXPORT).map(|export| export.target);
        let (item, spelled) = if is_module_exports(member) {
            (whole()?, None)
        } else if is_exports_object(&member.object) && self.file.item_named("exports").is_none() {
            (Some(facts.export(spelled.name)?.target).filter(|&item| Some(item) != whole())?, Some(spelled))
        } else {
            return None;
        };
        let name = self.model.intern(&member.property.name);
        Some((self.model.add(Expr::Item { item, name, following: 0 }), spelled))
    }

    /// Lowers an expression statement such as `a.b;`. A component's markup is rewritten to such statements, so an
    /// undeclared name here is a variable of the markup, not a global.
    pub(super) fn statement_path(&mut self, path: &Expression<'a>) -> ExprId {
        match path {
            Expression::StaticMemberExpression(member) => {
                let receiver = self.statement_path(&member.object);
                self.reference_member(receiver, &member.property.name, member.property.span.start)
            }
            Expression::Identifier(id) if self.variable_of(id).is_none() => ExprId::UNKNOWN,
            _ => self.value(path, ExprId::UNKNOWN),
        }
    }

    /// Treats `this[kCart]` as a field named `[kCart]` if `kCart` is a top-level constant. JavaScript code uses such
    /// symbol keys for private fields.
    pub(super) fn constant_key(&self, key: &Expression<'a>) -> Option<MemberName<'a>> {
        let Expression::Identifier(id) = key else { return None };
        let variable = self.variable_of(id).filter(|_| !self.file.dialect.is_typescript())?;
        let at = id.span.start.checked_sub(1)?;
        let name = self.text.get(at as usize..=id.span.end as usize)?;
        let is_constant = self.file.items.contains_key(&variable) && !self.file.scoping.symbol_is_mutated(variable);
        (is_constant && name.starts_with('[') && name.ends_with(']')).then_some(MemberName { name, at })
    }

    /// Lowers a member access without recording a reference. The caller records it, because it knows whether the member
    /// is called.
    pub(super) fn unreferenced_member(&mut self, member: &MemberExpression<'a>) -> (ExprId, Option<MemberName<'a>>) {
        if let Some(export) = self.own_export(member) {
            return export;
        }
        let receiver = self.value(member.object(), ExprId::UNKNOWN);
        let (name, at) = match member {
            MemberExpression::StaticMemberExpression(node) if node.property.name == "prototype" => {
                return (self.model.instance(receiver, &[]), None);
            }
            MemberExpression::StaticMemberExpression(node) if node.property.name == "constructor" => {
                return (self.model.add(Expr::TypeOf(receiver)), None);
            }
            MemberExpression::StaticMemberExpression(node) => (node.property.name.as_str(), node.property.span.start),
            MemberExpression::PrivateFieldExpression(node) => {
                (node.field.span.source_text(self.text), node.field.span.start)
            }
            MemberExpression::ComputedMemberExpression(node) => match &node.expression {
                Expression::StringLiteral(name) => (name.value.as_str(), name.span.start + 1),
                Expression::NumericLiteral(position) => {
                    return (self.implicit_member(receiver, position.span().source_text(self.text)), None);
                }
                key if let Some(spelled) = self.constant_key(key) => {
                    let readings = [self.model.member(receiver, spelled.name), self.implicit_member(receiver, INDEX)];
                    return (self.model.first_of(&readings), Some(spelled));
                }
                key => {
                    self.visit_expression(key);
                    return (self.implicit_member(receiver, INDEX), None);
                }
            },
        };
        let is_surely_foreign = receiver == ExprId::FOREIGN;
        (self.model.member(receiver, name), (!is_surely_foreign).then_some(MemberName { name, at }))
    }
}
