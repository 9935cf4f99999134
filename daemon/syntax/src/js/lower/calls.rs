//! Calls, constructions and JSX elements.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::Lowering;
use super::expressions::Spelled;
use crate::model::{Expr, ExprId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(&mut self, call: &CallExpression<'a>, expected: ExprId) -> ExprId {
        if call.callee.is_specific_id("require") {
            self.visit_arguments(&call.arguments);
            return self.module_at(call.span.start);
        }
        self.invocation(&call.callee, call.type_arguments.as_deref(), &call.arguments, expected)
    }

    pub(super) fn construction(&mut self, new: &NewExpression<'a>) -> ExprId {
        self.invocation(&new.callee, new.type_arguments.as_deref(), &new.arguments, ExprId::UNKNOWN)
    }

    fn invocation(
        &mut self,
        callee: &Expression<'a>,
        type_arguments: Option<&TSTypeParameterInstantiation<'a>>,
        arguments: &[Argument<'a>],
        result: ExprId,
    ) -> ExprId {
        let (named, spelled) = self.callee(callee);
        let type_arguments = self.type_arguments(type_arguments);
        let callee = self.model.apply(named, &type_arguments);
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let Some(argument) = argument.as_expression() else {
                self.visit_argument(argument);
                values.push(ExprId::SPREAD);
                continue;
            };
            let has_context = callee != ExprId::UNKNOWN && takes_context(argument);
            let expected =
                if has_context { self.model.expected(callee, &values, None, result) } else { ExprId::UNKNOWN };
            values.push(self.value(argument, expected));
        }
        self.refer_to_call(named, spelled, &values);
        self.model.call(callee, &values)
    }

    /// The arguments do not decide which member is meant, so the model need not keep them unless the result is used. Only
    /// in JavaScript do they show what a parameter holds, and even there a closure is too large for what it shows.
    fn refer_to_call(&mut self, callee: ExprId, spelled: Option<Spelled>, arguments: &[ExprId]) {
        if let Some(Spelled { name, at }) = spelled {
            let is_kept = |argument: ExprId| match self.model[argument] {
                Expr::Spread => true,
                Expr::Symbol(symbol) if self.model[symbol].kind == SymbolKind::Function => false,
                _ => !self.file.dialect.is_typescript(),
            };
            let blank = |&argument: &ExprId| if is_kept(argument) { argument } else { ExprId::UNKNOWN };
            let arguments = Vec::from_iter(arguments.iter().map(blank));
            let call = self.model.call(callee, &arguments);
            self.model.refer(name, at, call);
        }
    }

    fn callee(&mut self, callee: &Expression<'a>) -> (ExprId, Option<Spelled<'a>>) {
        match callee {
            Expression::TSNonNullExpression(it) => self.callee(&it.expression),
            Expression::Identifier(id) => {
                let value = self.identifier(id);
                let is_declared = value != ExprId::UNKNOWN && self.variable_of(id).is_some();
                (value, is_declared.then_some(Spelled { name: id.name.as_str(), at: id.span.start }))
            }
            Expression::Super(keyword) => {
                let base = self.value(callee, ExprId::UNKNOWN);
                (self.model.member(base, "constructor"), Some(Spelled { name: "constructor", at: keyword.span.start }))
            }
            _ => match callee.as_member_expression() {
                Some(member) => self.unreferenced_member(member),
                None => (self.value(callee, ExprId::UNKNOWN), None),
            },
        }
    }

    pub(super) fn tagged_template(&mut self, tagged: &TaggedTemplateExpression<'a>) -> ExprId {
        let (tag, spelled) = self.callee(&tagged.tag);
        let mut values = vec![ExprId::FOREIGN];
        values.extend(tagged.quasi.expressions.iter().map(|part| self.value(part, ExprId::UNKNOWN)));
        self.refer_to_call(tag, spelled, &values);
        self.model.call(tag, &values)
    }

    /// The attributes and children of an element are the properties of its component's first parameter.
    pub(super) fn element(&mut self, element: &JSXElement<'a>) {
        let opening = &element.opening_element;
        let component = match &opening.name {
            JSXElementName::IdentifierReference(id) => Some(self.identifier(id)),
            JSXElementName::MemberExpression(member) => Some(self.component_member(member)),
            _ => None,
        };
        // The platform hands its own events to the handlers of a plain element.
        let props = component.map_or(ExprId::FOREIGN, |component| self.model.add(Expr::Parameter(component, 0)));
        let mut listed = Vec::new();
        for attribute in &opening.attributes {
            match attribute {
                JSXAttributeItem::Attribute(it) if let JSXAttributeName::Identifier(name) = &it.name => {
                    let expected = self.keyed(props, &name.name, name.span.start);
                    listed.push(expected);
                    match &it.value {
                        Some(JSXAttributeValue::ExpressionContainer(code)) => self.embedded(code, expected),
                        other => other.iter().for_each(|value| self.visit_jsx_attribute_value(value)),
                    }
                }
                other => self.visit_jsx_attribute_item(other),
            }
        }
        if listed.len() == opening.attributes.len() {
            if !element.children.is_empty() {
                listed.push(self.part(props, "children"));
            }
            self.list_keys(opening.span.start, props, listed);
        }
        for child in &element.children {
            match child {
                JSXChild::ExpressionContainer(code) => {
                    let expected = self.part(props, "children");
                    self.embedded(code, expected);
                }
                other => self.visit_jsx_child(other),
            }
        }
    }

    fn embedded(&mut self, code: &JSXExpressionContainer<'a>, expected: ExprId) {
        code.expression.as_expression().into_iter().for_each(|code| _ = self.value(code, expected));
    }

    fn component_member(&mut self, member: &JSXMemberExpression<'a>) -> ExprId {
        let receiver = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(id) => self.identifier(id),
            JSXMemberExpressionObject::MemberExpression(outer) => self.component_member(outer),
            JSXMemberExpressionObject::ThisExpression(_) => self.frame.this,
        };
        self.spelled_member(receiver, &member.property.name, member.property.span.start)
    }
}

/// Whether the type that is expected of an expression may say something about what is inside it.
fn takes_context(expression: &Expression) -> bool {
    use Expression::{ArrayExpression, ConditionalExpression, LogicalExpression, ObjectExpression};
    let inner = expression.get_inner_expression();
    inner.is_function()
        || matches!(inner, ObjectExpression(_) | ArrayExpression(_) | ConditionalExpression(_) | LogicalExpression(_))
}
