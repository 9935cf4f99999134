//! Lowers calls, `new` expressions and JSX elements.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::Lowering;
use super::expressions::MemberName;
use crate::model::{Expr, ExprId, SymbolKind};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(&mut self, call: &CallExpression<'a>, expected: ExprId) -> ExprId {
        if call.callee.is_specific_id("require") {
            self.visit_arguments(&call.arguments);
            return self.module_at(call.span.start);
        }
        self.invocation(&call.callee, call.type_arguments.as_deref(), &call.arguments, expected)
    }

    pub(super) fn new_expression(&mut self, new: &NewExpression<'a>) -> ExprId {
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
            let has_context = callee != ExprId::UNKNOWN && uses_expected_type(argument);
            let expected =
                if has_context { self.model.expected_argument(callee, &values, None, result) } else { ExprId::UNKNOWN };
            values.push(self.value(argument, expected));
        }
        self.reference_call(named, spelled, &values);
        self.model.call(callee, &values)
    }

    /// Records a reference for a call, replacing arguments with "unknown" to keep the model small.
    ///
    /// Arguments do not decide which member is called. They are kept only in JavaScript, where they show what an
    /// untyped parameter holds. Closures are dropped even there, because they cost more space than they are worth.
    fn reference_call(&mut self, callee: ExprId, spelled: Option<MemberName>, arguments: &[ExprId]) {
        if let Some(MemberName { name, at }) = spelled {
            let is_kept = |argument: ExprId| match self.model[argument] {
                Expr::Spread => true,
                Expr::Symbol(symbol) if self.model[symbol].kind == SymbolKind::Function => false,
                _ => !self.file.dialect.is_typescript(),
            };
            let blank = |&argument: &ExprId| if is_kept(argument) { argument } else { ExprId::UNKNOWN };
            let arguments = Vec::from_iter(arguments.iter().map(blank));
            let call = self.model.call(callee, &arguments);
            self.model.add_reference(name, at, call);
        }
    }

    fn callee(&mut self, callee: &Expression<'a>) -> (ExprId, Option<MemberName<'a>>) {
        match callee {
            Expression::TSNonNullExpression(node) => self.callee(&node.expression),
            Expression::Identifier(id) => {
                let value = self.identifier(id);
                let is_declared = value != ExprId::UNKNOWN && self.variable_of(id).is_some();
                (value, is_declared.then_some(MemberName { name: id.name.as_str(), at: id.span.start }))
            }
            Expression::Super(keyword) => {
                let base = self.value(callee, ExprId::UNKNOWN);
                (
                    self.model.member(base, "constructor"),
                    Some(MemberName { name: "constructor", at: keyword.span.start }),
                )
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
        self.reference_call(tag, spelled, &values);
        self.model.call(tag, &values)
    }

    /// Lowers a JSX element. Its attributes and children are properties of the component's first parameter.
    pub(super) fn jsx_element(&mut self, element: &JSXElement<'a>) {
        let opening = &element.opening_element;
        let component = match &opening.name {
            JSXElementName::IdentifierReference(id) => Some(self.identifier(id)),
            JSXElementName::MemberExpression(member) => Some(self.component_member(member)),
            _ => None,
        };
        // The props of a plain element such as `<div>` come from the platform, not from the repository.
        let props = component.map_or(ExprId::FOREIGN, |component| self.model.add(Expr::Parameter(component, 0)));
        let mut listed = Vec::new();
        for attribute in &opening.attributes {
            match attribute {
                JSXAttributeItem::Attribute(node) if let JSXAttributeName::Identifier(name) = &node.name => {
                    let expected = self.literal_key(props, &name.name, name.span.start);
                    listed.push(expected);
                    match &node.value {
                        Some(JSXAttributeValue::ExpressionContainer(code)) => self.jsx_expression(code, expected),
                        Some(value) => self.visit_jsx_attribute_value(value),
                        None => {}
                    }
                }
                other => self.visit_jsx_attribute_item(other),
            }
        }
        if listed.len() == opening.attributes.len() {
            if !element.children.is_empty() {
                listed.push(self.implicit_member(props, "children"));
            }
            self.add_key_listing(opening.span.start, props, listed);
        }
        for child in &element.children {
            match child {
                JSXChild::ExpressionContainer(code) => {
                    let expected = self.implicit_member(props, "children");
                    self.jsx_expression(code, expected);
                }
                other => self.visit_jsx_child(other),
            }
        }
    }

    fn jsx_expression(&mut self, code: &JSXExpressionContainer<'a>, expected: ExprId) {
        if let Some(code) = code.expression.as_expression() {
            self.value(code, expected);
        }
    }

    fn component_member(&mut self, member: &JSXMemberExpression<'a>) -> ExprId {
        let receiver = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(id) => self.identifier(id),
            JSXMemberExpressionObject::MemberExpression(outer) => self.component_member(outer),
            JSXMemberExpressionObject::ThisExpression(_) => self.frame.this,
        };
        self.reference_member(receiver, &member.property.name, member.property.span.start)
    }
}

/// Whether the expression can take types from its context, as a closure takes the types of its parameters.
fn uses_expected_type(expression: &Expression) -> bool {
    use Expression::{ArrayExpression, ConditionalExpression, LogicalExpression, ObjectExpression};
    let inner = expression.get_inner_expression();
    inner.is_function()
        || matches!(inner, ObjectExpression(_) | ArrayExpression(_) | ConditionalExpression(_) | LogicalExpression(_))
}
