//! Lists the properties of `x` in `module.exports = x`, because importers use them as named exports.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::collector::Collector;
use super::loaders::first_argument;
use super::toplevel::{Node, TopLevel, key_name};
use crate::Item;

impl<'a> Collector<'a> {
    /// Records `object.name = ..` if `object` is a top-level declaration.
    pub fn record_added_member(&mut self, object: &Expression<'a>, name: Option<&'a str>, span: Span) {
        if let Expression::Identifier(id) = object
            && let Some(item @ Item::Declaration(_)) = self.item_of(id)
        {
            self.added_members.push((item, name, span));
        }
    }

    /// Records a call such as `Object.assign(object, ..)`, which adds unknown properties.
    pub fn record_extending_call(&mut self, call: &CallExpression<'a>, object: &Expression<'a>) {
        if matches!(call.callee_name(), Some("assign" | "defineProperty" | "defineProperties" | "setPrototypeOf")) {
            self.record_added_member(object, None, call.span);
        }
    }

    /// Exports the properties of the declaration `name`, and returns whether those are all of its properties.
    pub fn export_members(&mut self, name: &str, holder: Item, parts: &[TopLevel<'a>]) -> bool {
        let added = self.added_members.iter().filter(|(item, ..)| *item == holder);
        let mut members: Vec<_> = added.map(|&(_, name, span)| name.map(|name| (name, holder, span))).collect();
        let mut is_declared = false;
        for part in parts {
            if let TopLevel::Declaration(declared) = part
                && declared.name == name
            {
                is_declared = true;
                self.list_properties(declared.node, holder, &mut members);
            }
        }
        // `default` and `prototype` are not exports: an ES import of `default` gets the value itself, and every
        // function has a prototype.
        for &(name, target, span) in
            members.iter().flatten().filter(|(name, ..)| !matches!(*name, "default" | "prototype"))
        {
            self.export(name, target, span);
        }
        is_declared && members.iter().all(Option::is_some)
    }

    fn list_properties(&self, node: Node<'a>, holder: Item, members: &mut Vec<Property<'a>>) {
        let member = |key: &PropertyKey<'a>, span| Some((key_name(key)?, holder, span));
        let statics = |class: &'a Class<'a>| {
            let own = class.body.body.iter().filter(|element| element.r#static());
            let own = own.map(move |element| member(element.property_key()?, element.span()));
            // A superclass may have more static members, which cannot be listed.
            let inherited = class.heritage.as_ref().map(|_| None);
            own.chain(inherited)
        };
        match (node, node.value().map(without_freeze)) {
            (Node::Function(_) | Node::Interface(_) | Node::Extension(_), _) => {}
            (_, Some(value)) if value.is_function() => {}
            (Node::Class(class), _) => members.extend(statics(class)),
            (_, Some(Expression::ClassExpression(class))) => members.extend(statics(class)),
            (_, Some(Expression::ObjectExpression(object))) => members.extend(
                object
                    .properties
                    .iter()
                    .map(|entry| entry.as_property().and_then(|property| member(&property.key, property.span))),
            ),
            (Node::Other(Declaration::TSNamespaceDeclaration(namespace)), _)
                if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body =>
            {
                for statement in &block.body {
                    self.list_namespace_members(statement, holder, members);
                }
            }
            _ => members.push(None),
        }
    }

    fn list_namespace_members(&self, statement: &'a Statement<'a>, holder: Item, members: &mut Vec<Property<'a>>) {
        let declaration = match statement {
            Statement::ExportNamedDeclaration(list) => {
                return members.extend(list.specifiers.iter().map(|specifier| {
                    let ModuleExportName::IdentifierReference(id) = &specifier.local else { return None };
                    Some((specifier.exported.name().as_str(), self.item_of(id).unwrap_or(holder), specifier.span))
                }));
            }
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            // A `declare namespace` exports its members even without the `export` keyword.
            other => other.as_declaration(),
        };
        let ids = match declaration {
            Some(Declaration::VariableDeclaration(variables)) => {
                variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()).collect()
            }
            other => Vec::from_iter(other.and_then(Declaration::id)),
        };
        members.extend(ids.into_iter().map(|id| Some((id.name.as_str(), holder, id.span))));
    }
}

/// A property's name, target and span, or `None` for properties whose names are unknown.
type Property<'a> = Option<(&'a str, Item, Span)>;

fn without_freeze<'e, 'a>(value: &'e Expression<'a>) -> &'e Expression<'a> {
    match value {
        Expression::CallExpression(call) if call.callee.is_specific_member_access("Object", "freeze") => {
            first_argument(&call.arguments).unwrap_or(value)
        }
        _ => value,
    }
}
