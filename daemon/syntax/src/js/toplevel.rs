//! Splits a program into declarations, imports and exports, and other code.
//!
//! Facts and outlines both start from this split, so they always agree on what is declared.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashSet;

use super::loaders::{is_simple_pattern, loaded_module};
use crate::{DeclarationKind, WHOLE_EXPORT};

pub(super) enum TopLevel<'a> {
    Declaration(Declared<'a>),
    /// An import or export statement that declares nothing.
    ImportOrExport(&'a Statement<'a>),
    /// A declaration that acts as an import: `const a = require("a")`.
    Require(&'a VariableDeclarator<'a>),
    /// An export of an existing name or a loaded module, as in `export default a` or `exports.b = require("b")`.
    Export {
        name: &'a str,
        value: &'a Expression<'a>,
        assigned: bool,
    },
    /// A re-export of a whole module: `module.exports = require("a")` or `module.exports = { ...require("a") }`.
    ExportAll(&'a Expression<'a>),
    /// Any other top-level statement.
    Code(&'a Statement<'a>),
}

pub(super) struct Declared<'a> {
    pub name: &'a str,
    /// The declared variable, or `None` if the name is only an export, as in `exports.a = 1`.
    pub id: Option<&'a BindingIdentifier<'a>>,
    pub node: Node<'a>,
    pub span: Span,
    pub exported: Exported<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exported<'a> {
    No,
    As(&'a str),
    /// The declaration is exported by assignment, through `module.exports` or `export =`.
    Assigned,
}

#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
    Variable(&'a VariableDeclarator<'a>),
    Interface(&'a TSInterfaceDeclaration<'a>),
    Enum(&'a TSEnumDeclaration<'a>),
    Other(&'a Declaration<'a>),
    Value(&'a Expression<'a>),
    /// An assignment such as `Button.displayName = ..`, which counts as a part of the declaration `Button`.
    Extension(&'a Expression<'a>),
}

impl Declared<'_> {
    /// Returns the declaration's span including a class's decorators, which may come before `export`.
    pub fn extent(&self) -> Span {
        let Node::Class(class) = self.node else { return self.span };
        class.decorators.first().map_or(self.span, |first| first.span.merge(self.span))
    }
}

impl<'a> Node<'a> {
    /// Returns the expression that gives the name its value.
    pub fn value(self) -> Option<&'a Expression<'a>> {
        match self {
            Self::Variable(variable) => variable.init.as_ref().map(Expression::get_inner_expression),
            Self::Value(value) => Some(value.get_inner_expression()),
            _ => None,
        }
    }

    pub fn kind(self) -> DeclarationKind {
        match (self, self.value()) {
            (Self::Function(_), _) => DeclarationKind::Function,
            (_, Some(value)) if value.is_function() => DeclarationKind::Function,
            (Self::Class(_), _) | (_, Some(Expression::ClassExpression(_))) => DeclarationKind::Class,
            (Self::Interface(_), _) => DeclarationKind::Interface,
            (Self::Enum(_), _) => DeclarationKind::Enum,
            (Self::Other(Declaration::TSTypeAliasDeclaration(_)), _) => DeclarationKind::Type,
            (Self::Other(Declaration::TSNamespaceDeclaration(_)), _) => DeclarationKind::Namespace,
            _ => DeclarationKind::Variable,
        }
    }
}

#[derive(Default)]
struct Splitter<'a> {
    parts: Vec<TopLevel<'a>>,
    variables: FxHashSet<&'a str>,
}

pub(super) fn split<'a>(program: &'a Program<'a>) -> Vec<TopLevel<'a>> {
    let mut splitter = Splitter::default();
    for statement in &program.body {
        splitter.statement(statement);
    }
    splitter.parts
}

impl<'a> Splitter<'a> {
    fn statement(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(_)
            | Statement::ExportAllDeclaration(_)
            | Statement::ExportFromDeclaration(_)
            | Statement::ExportNamedDeclaration(_) => self.parts.push(TopLevel::ImportOrExport(statement)),
            Statement::ExportDeclaration(export) => self.declaration(statement, &export.declaration, true),
            Statement::ExportDefaultDeclaration(export) => self.default_export(export),
            Statement::TSExportAssignment(export) => self.assigned(WHOLE_EXPORT, &export.expression, export.span),
            Statement::ExpressionStatement(code) if self.assignment(&code.expression) => {}
            Statement::EmptyStatement(_) => {}
            _ => match statement.as_declaration() {
                Some(declaration) => self.declaration(statement, declaration, false),
                None => self.parts.push(TopLevel::Code(statement)),
            },
        }
    }

    fn declaration(&mut self, statement: &'a Statement<'a>, declaration: &'a Declaration<'a>, exported: bool) {
        let mut declare = |id: &'a BindingIdentifier<'a>, node, span| {
            let name = id.name.as_str();
            self.variables.insert(name);
            let exported = if exported { Exported::As(name) } else { Exported::No };
            TopLevel::Declaration(Declared { name, id: Some(id), node, span, exported })
        };
        let node = match declaration {
            Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    let loads = variable.init.as_ref().and_then(loaded_module).is_some();
                    if loads && !exported && is_simple_pattern(&variable.id) {
                        self.parts.push(TopLevel::Require(variable));
                        continue;
                    }
                    for id in variable.id.get_binding_identifiers() {
                        self.parts.push(declare(id, Node::Variable(variable), variable.span));
                    }
                }
                return;
            }
            Declaration::TSImportEqualsDeclaration(import) if !exported && import.module_reference.is_external() => {
                return self.parts.push(TopLevel::ImportOrExport(statement));
            }
            Declaration::FunctionDeclaration(function) => Node::Function(function),
            Declaration::ClassDeclaration(class) => Node::Class(class),
            Declaration::TSInterfaceDeclaration(interface) => Node::Interface(interface),
            Declaration::TSEnumDeclaration(variants) => Node::Enum(variants),
            other => Node::Other(other),
        };
        self.parts.push(match declaration.id() {
            Some(id) => declare(id, node, declaration.span()),
            None => TopLevel::Code(statement),
        });
    }

    fn default_export(&mut self, export: &'a ExportDefaultDeclaration<'a>) {
        let (id, node) = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(node) => (node.id.as_ref(), Node::Function(node)),
            ExportDefaultDeclarationKind::ClassDeclaration(node) => (node.id.as_ref(), Node::Class(node)),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(node) => (Some(&node.id), Node::Interface(node)),
            other => match other.to_expression() {
                value @ Expression::Identifier(_) => {
                    return self.parts.push(TopLevel::Export { name: "default", value, assigned: false });
                }
                value => (None, Node::Value(value)),
            },
        };
        let name = id.map_or("default", |id| id.name.as_str());
        self.variables.insert(name);
        let span = export.declaration.span();
        self.parts.push(TopLevel::Declaration(Declared { name, id, node, span, exported: Exported::As("default") }));
    }

    /// Handles an assignment that exports or extends something, and returns `false` for any other expression.
    fn assignment(&mut self, expression: &'a Expression<'a>) -> bool {
        let Expression::AssignmentExpression(assignment) = expression else { return false };
        let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return false };
        if is_module_exports(target) {
            self.assigned(WHOLE_EXPORT, &assignment.right, assignment.span);
        } else if is_exports_object(&target.object) {
            self.assigned(target.property.name.as_str(), &assignment.right, assignment.span);
        } else if let Some(name) = root_name(&target.object).filter(|name| self.variables.contains(name)) {
            let (node, span) = (Node::Extension(expression), assignment.span);
            self.parts.push(TopLevel::Declaration(Declared { name, id: None, node, span, exported: Exported::No }));
        } else {
            return false;
        }
        true
    }

    fn assigned(&mut self, name: &'a str, value: &'a Expression<'a>, span: Span) {
        let loaded = loaded_module(value);
        self.parts.push(match value {
            Expression::ObjectExpression(object) if name == WHOLE_EXPORT && has_plain_keys(object) => {
                for property in object.properties.iter() {
                    self.assigned_property(property);
                }
                return;
            }
            _ if name == WHOLE_EXPORT && loaded.as_ref().is_some_and(|module| module.access.is_whole()) => {
                TopLevel::ExportAll(value)
            }
            _ if loaded.is_some() || value.is_identifier_reference() => {
                TopLevel::Export { name, value, assigned: true }
            }
            _ => TopLevel::Declaration(Declared {
                name,
                id: None,
                node: Node::Value(value),
                span,
                exported: Exported::Assigned,
            }),
        });
    }

    fn assigned_property(&mut self, property: &'a ObjectPropertyKind<'a>) {
        match property {
            ObjectPropertyKind::SpreadProperty(spread) => self.assigned(WHOLE_EXPORT, &spread.argument, spread.span),
            ObjectPropertyKind::ObjectProperty(property) => {
                self.assigned(key_name(&property.key).unwrap_or(WHOLE_EXPORT), &property.value, property.span);
            }
        }
    }
}

fn has_plain_keys(object: &ObjectExpression) -> bool {
    object.properties.iter().all(|property| property.as_property().is_none_or(|plain| key_name(&plain.key).is_some()))
}

pub(super) fn key_name<'a>(key: &PropertyKey<'a>) -> Option<&'a str> {
    match key {
        PropertyKey::StaticIdentifier(id) => Some(id.name.as_str()),
        PropertyKey::PrivateIdentifier(id) => Some(id.name.as_str()),
        PropertyKey::StringLiteral(text) => Some(text.value.as_str()),
        _ => None,
    }
}

pub(super) fn is_module_exports(member: &StaticMemberExpression) -> bool {
    member.property.name == "exports" && member.object.is_specific_id("module")
}

pub(super) fn is_exports_object(expression: &Expression) -> bool {
    match expression {
        Expression::StaticMemberExpression(member) => is_module_exports(member),
        other => other.is_specific_id("exports"),
    }
}

/// Returns the first name of a chain: `a` for `a.b(c).d`.
pub(super) fn root_name<'a>(mut expression: &Expression<'a>) -> Option<&'a str> {
    for _ in 0..8 {
        expression = match expression {
            Expression::Identifier(id) => return Some(id.name.as_str()),
            Expression::StaticMemberExpression(member) => &member.object,
            Expression::CallExpression(call) => &call.callee,
            Expression::TaggedTemplateExpression(call) => &call.tag,
            _ => break,
        };
    }
    None
}
