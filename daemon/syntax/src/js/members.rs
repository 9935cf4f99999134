//! Lists the properties of a value that replaces the whole module, which importers take as its exports.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::collector::Collector;
use super::loaders::first_argument;
use super::toplevel::{Node, Part, key_name};
use crate::Item;

impl<'a> Collector<'a> {
    /// Notes `object.name = ..`, if `object` is a top-level declaration.
    pub fn note_member(&mut self, object: &Expression<'a>, name: Option<&'a str>, span: Span) {
        if let Expression::Identifier(id) = object
            && let Some(item @ Item::Declaration(_)) = self.item_of(id)
        {
            self.added_members.push((item, name, span));
        }
    }

    /// Notes `Object.assign(object, ..)` and the like.
    pub fn note_extending_call(&mut self, call: &CallExpression<'a>, object: &Expression<'a>) {
        if matches!(call.callee_name(), Some("assign" | "defineProperty" | "defineProperties" | "setPrototypeOf")) {
            self.note_member(object, None, call.span);
        }
    }

    /// Exports the properties of the declaration `name`. Returns whether it has no others.
    pub fn export_members(&mut self, name: &str, holder: Item, parts: &[Part<'a>]) -> bool {
        let added = self.added_members.iter().filter(|(item, ..)| *item == holder);
        let mut members: Vec<_> = added.map(|&(_, name, span)| name.map(|name| (name, holder, span))).collect();
        let mut is_declared = false;
        for part in parts {
            if let Part::Declares(declared) = part
                && declared.name == name
            {
                is_declared = true;
                self.add_listing(declared.node, holder, &mut members);
            }
        }
        // To an ES module the value itself is the default export, and every function has a prototype.
        for &(name, target, span) in members.iter().flatten().filter(|it| !matches!(it.0, "default" | "prototype")) {
            self.export(name, target, span);
        }
        is_declared && members.iter().all(Option::is_some)
    }

    fn add_listing(&self, node: Node<'a>, holder: Item, members: &mut Vec<Member<'a>>) {
        let member = |key: &PropertyKey<'a>, span| Some((key_name(key)?, holder, span));
        let statics = |class: &'a Class<'a>| {
            let own = class.body.body.iter().filter(|element| element.r#static());
            let own = own.map(move |element| member(element.property_key()?, element.span()));
            own.chain(class.heritage.is_some().then_some(None))
        };
        match (node, node.value().map(unfrozen)) {
            (Node::Function(_) | Node::Interface(_) | Node::Extension(_), _) => {}
            (_, Some(value)) if value.is_function() => {}
            (Node::Class(class), _) => members.extend(statics(class)),
            (_, Some(Expression::ClassExpression(class))) => members.extend(statics(class)),
            (_, Some(Expression::ObjectExpression(object))) => members
                .extend(object.properties.iter().map(|it| it.as_property().and_then(|it| member(&it.key, it.span)))),
            (Node::Other(Declaration::TSNamespaceDeclaration(namespace)), _)
                if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &namespace.body =>
            {
                block.body.iter().for_each(|statement| self.list_namespace_members(statement, holder, members));
            }
            _ => members.push(None),
        }
    }

    fn list_namespace_members(&self, statement: &'a Statement<'a>, holder: Item, members: &mut Vec<Member<'a>>) {
        let declaration = match statement {
            Statement::ExportNamedDeclaration(list) => {
                return members.extend(list.specifiers.iter().map(|specifier| {
                    let ModuleExportName::IdentifierReference(id) = &specifier.local else { return None };
                    Some((specifier.exported.name().as_str(), self.item_of(id).unwrap_or(holder), specifier.span))
                }));
            }
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            // A declared namespace exports even what it does not mark.
            other => other.as_declaration(),
        };
        let ids = match declaration {
            Some(Declaration::VariableDeclaration(variables)) => {
                variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
            }
            other => Vec::from_iter(other.and_then(Declaration::id)),
        };
        members.extend(ids.into_iter().map(|id| Some((id.name.as_str(), holder, id.span))));
    }
}

/// A property and what it stands for; `None` for properties that cannot be named.
type Member<'a> = Option<(&'a str, Item, Span)>;

fn unfrozen<'e, 'a>(value: &'e Expression<'a>) -> &'e Expression<'a> {
    match value {
        Expression::CallExpression(call) if call.callee.is_specific_member_access("Object", "freeze") => {
            first_argument(&call.arguments).unwrap_or(value)
        }
        _ => value,
    }
}
