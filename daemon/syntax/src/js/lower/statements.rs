//! Walks statements, and passes each declaration and expression to the method that lowers it.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::ScopeFlags;

use super::{DeclaredName, ELEMENT, Lowering, NameKind};
use crate::model::{ExprId, Flags, SymbolKind};

impl<'a> Visit<'a> for Lowering<'_, 'a> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.value(expression, ExprId::UNKNOWN);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        self.member(member);
    }

    fn visit_ts_type(&mut self, ty: &TSType<'a>) {
        self.ty(ty);
    }

    fn visit_jsx_element(&mut self, element: &JSXElement<'a>) {
        self.jsx_element(element);
    }

    fn visit_expression_statement(&mut self, statement: &ExpressionStatement<'a>) {
        match &statement.expression {
            Expression::CallExpression(call) => self.statement_call(call),
            other => _ = self.statement_path(other),
        }
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        self.variable(variable);
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.function_declaration(function, DeclaredName::by_optional(function.id.as_ref(), function.span));
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        self.class(class, DeclaredName::by_optional(class.id.as_ref(), class.span));
    }

    fn visit_ts_interface_declaration(&mut self, interface: &TSInterfaceDeclaration<'a>) {
        self.interface(interface);
    }

    fn visit_ts_type_alias_declaration(&mut self, alias: &TSTypeAliasDeclaration<'a>) {
        self.alias(alias);
    }

    fn visit_ts_enum_declaration(&mut self, declaration: &TSEnumDeclaration<'a>) {
        self.enum_declaration(declaration);
    }

    fn visit_ts_namespace_declaration(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        let symbol = self.declare(DeclaredName::by(&namespace.id, namespace.span), SymbolKind::Namespace);
        self.bind_symbol(Some(&namespace.id), symbol, &[NameKind::Value, NameKind::Type]);
        self.inside(symbol, |lowering| lowering.visit_ts_namespace_declaration_body(&namespace.body));
    }

    /// Names the symbol for `declare module "a"` with its quotes, so that it cannot clash with an identifier.
    fn visit_ts_external_module_declaration(&mut self, module: &TSExternalModuleDeclaration<'a>) {
        let name = format!("\"{}\"", module.id.value);
        self.ambient(DeclaredName { name: &name, at: module.id.span.start, span: module.span }, module.body.as_deref());
    }

    fn visit_ts_global_declaration(&mut self, global: &TSGlobalDeclaration<'a>) {
        self.ambient(DeclaredName { name: "globalThis", at: global.span.start, span: global.span }, Some(&global.body));
    }

    fn visit_ts_import_equals_declaration(&mut self, import: &TSImportEqualsDeclaration<'a>) {
        let symbol = self.declare(DeclaredName::by(&import.id, import.span), SymbolKind::Variable);
        self.bind_symbol(Some(&import.id), symbol, &[NameKind::Value, NameKind::Type]);
        self.model.symbol(symbol).ty = match &import.module_reference {
            TSModuleReference::ExternalModuleReference(module) => self.module_at(module.span.start),
            TSModuleReference::IdentifierReference(id) => self.name(id, NameKind::Value),
            TSModuleReference::QualifiedName(path) => {
                let outer = self.type_name(&path.left, NameKind::Value);
                self.reference_member(outer, &path.right.name, path.right.span.start)
            }
        };
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.in_narrowing_scope(|lowering| lowering.visit_statements(&block.body));
    }

    fn visit_switch_case(&mut self, case: &SwitchCase<'a>) {
        self.in_narrowing_scope(|lowering| walk::walk_switch_case(lowering, case));
    }

    fn visit_if_statement(&mut self, branch: &IfStatement<'a>) {
        self.if_statement(branch);
    }

    fn visit_while_statement(&mut self, repetition: &WhileStatement<'a>) {
        self.while_statement(repetition);
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        if let Some(result) = &statement.argument {
            self.return_value(result);
        }
    }

    fn visit_for_of_statement(&mut self, each: &ForOfStatement<'a>) {
        let all = self.value(&each.right, ExprId::UNKNOWN);
        let element = self.implicit_member(all, ELEMENT);
        let element = if each.r#await { self.awaited(element) } else { element };
        self.for_loop(&each.left, element, &each.body);
    }

    fn visit_for_in_statement(&mut self, each: &ForInStatement<'a>) {
        self.visit_expression(&each.right);
        let key = self.string();
        self.for_loop(&each.left, key, &each.body);
    }

    fn visit_catch_parameter(&mut self, caught: &CatchParameter<'a>) {
        self.bind_pattern(&caught.pattern, ExprId::UNKNOWN);
    }
}

impl<'a> Lowering<'_, 'a> {
    fn for_loop(&mut self, target: &ForStatementLeft<'a>, element: ExprId, body: &Statement<'a>) {
        match target {
            ForStatementLeft::VariableDeclaration(variables) => {
                for variable in variables.declarations.iter() {
                    self.bind_pattern(&variable.id, element);
                }
            }
            target => self.assign(target.to_assignment_target(), element),
        }
        self.in_narrowing_scope(|lowering| lowering.visit_statement(body));
    }

    /// Lowers a `declare module` or `declare global` block. Its symbol is top-level, although it is not part of this
    /// module.
    fn ambient(&mut self, named: DeclaredName, block: Option<&TSModuleBlock<'a>>) {
        let outer = self.owner.take();
        let symbol = self.declare(named, SymbolKind::Namespace);
        self.model.symbol(symbol).flags = Flags::GENERATED;
        if let Some(block) = block {
            self.inside(symbol, |lowering| lowering.visit_statements(&block.body));
        }
        self.owner = outer;
    }
}
