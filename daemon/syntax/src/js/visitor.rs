//! Walks code to find its uses of top-level names and the modules that it loads.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::collector::Collector;
use super::loaders::*;
use super::toplevel::{is_exports_object, is_module_exports, key_name, root_name};
use crate::{Access, IfMissing, ImportKind, Item};

/// The functions that compiled JSX usually calls when no pragma names one.
const USUAL_JSX_FACTORIES: [&str; 5] = ["React", "h", "jsx", "createElement", "Fragment"];

impl<'a> Visit<'a> for Collector<'a> {
    fn visit_identifier_reference(&mut self, id: &IdentifierReference<'a>) {
        self.has_unknown_exports |= id.name == "exports" && self.is_global(id);
        self.use_name(id, []);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let Some(name) = member.static_property_name() else {
            return walk::walk_member_expression(self, member);
        };
        if is_exports_object(member.object()) && self.item_named("exports").is_none() {
            return self.export_uses.push((name, self.owner, self.line(member.span())));
        }
        self.has_unknown_exports |=
            matches!(member, MemberExpression::StaticMemberExpression(node) if is_module_exports(node));
        match member_chain(member.object()) {
            (Expression::Identifier(id), members) if matches!(self.item_of(id), Some(Item::Binding(_))) => {
                self.use_name(id, members.chain([name]));
            }
            (Expression::ImportMeta(_), _) if name == "vitest" => self.facts.declares_tests = true,
            (Expression::CallExpression(_) | Expression::AwaitExpression(_), _)
                if let Some(loaded) = loaded_module(member.object()) =>
            {
                self.use_module(&loaded.specifier, loaded.span, loaded.kind, loaded.access.then([name]));
            }
            _ => walk::walk_member_expression(self, member),
        }
    }

    fn visit_ts_qualified_name(&mut self, mut name: &TSQualifiedName<'a>) {
        let mut names = vec![name.right.name.as_str()];
        while let TSTypeName::QualifiedName(outer) = &name.left {
            name = outer;
            names.push(name.right.name.as_str());
        }
        if let TSTypeName::IdentifierReference(id) = &name.left {
            self.use_name(id, names.into_iter().rev());
        }
    }

    fn visit_jsx_member_expression(&mut self, member: &JSXMemberExpression<'a>) {
        match &member.object {
            JSXMemberExpressionObject::IdentifierReference(id) => self.use_name(id, [member.property.name.as_str()]),
            _ => walk::walk_jsx_member_expression(self, member),
        }
    }

    fn visit_jsx_opening_element(&mut self, element: &JSXOpeningElement<'a>) {
        self.use_jsx_runtime(element.span, &["jsx", "jsxs", "jsxDEV"]);
        walk::walk_jsx_opening_element(self, element);
    }

    fn visit_jsx_opening_fragment(&mut self, fragment: &JSXOpeningFragment) {
        self.use_jsx_runtime(fragment.span, &["jsx", "jsxs", "jsxDEV", "Fragment"]);
    }

    fn visit_import_declaration(&mut self, node: &ImportDeclaration<'a>) {
        let import = self.import(&node.source.value, node.source.span, ImportKind::Static, node.import_kind.is_type());
        let Some(specifiers) = &node.specifiers else {
            return self.use_import(import, Access::LOAD, self.line(node.span));
        };
        for specifier in specifiers {
            let access = match specifier {
                // A bundler query or loader, as in `./a.js?raw`, changes the exports, so the imported names are not
                // checked.
                _ if node.source.value.contains(['?', '!']) => Access::WHOLE,
                ImportDeclarationSpecifier::ImportSpecifier(named) => Access::named(&named.imported.name()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Access::named("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Access::WHOLE,
            };
            self.bind(specifier.local(), import, access, true);
        }
    }

    fn visit_ts_import_equals_declaration(&mut self, node: &TSImportEqualsDeclaration<'a>) {
        match &node.module_reference {
            TSModuleReference::ExternalModuleReference(module) => {
                let import =
                    self.import(&module.expression.value, node.span, ImportKind::Require, node.import_kind.is_type());
                self.bind(&node.id, import, Access::WHOLE, false);
            }
            alias => self.visit_ts_module_reference(alias),
        }
    }

    // The next two methods run only inside `declare module`. At the top level, `exports.rs` handles these statements.
    fn visit_export_from_declaration(&mut self, node: &ExportFromDeclaration<'a>) {
        self.use_type(&node.source, ImportKind::Static, Access::WHOLE);
    }

    fn visit_export_all_declaration(&mut self, node: &ExportAllDeclaration<'a>) {
        self.use_type(&node.source, ImportKind::Static, Access::WHOLE);
    }

    fn visit_ts_import_type(&mut self, node: &TSImportType<'a>) {
        let (mut names, mut qualifier) = (Vec::new(), node.qualifier.as_ref());
        while let Some(part) = qualifier {
            let (name, outer) = match part {
                TSImportTypeQualifier::Identifier(id) => (id.name, None),
                TSImportTypeQualifier::QualifiedName(path) => (path.right.name, Some(&path.left)),
            };
            names.push(name.as_str());
            qualifier = outer;
        }
        self.use_type(&node.source, ImportKind::Static, Access::WHOLE.then(names.into_iter().rev()));
        walk::walk_ts_import_type(self, node);
    }

    fn visit_ts_external_module_declaration(&mut self, node: &TSExternalModuleDeclaration<'a>) {
        self.facts.declares_globals = true;
        self.facts.ambient_modules.push(node.id.value.as_str().into());
        self.use_type(&node.id, ImportKind::Augment, Access::LOAD);
        walk::walk_ts_external_module_declaration(self, node);
    }

    fn visit_ts_global_declaration(&mut self, node: &TSGlobalDeclaration<'a>) {
        self.facts.declares_globals = true;
        walk::walk_ts_global_declaration(self, node);
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        match variable.init.as_ref().and_then(loaded_module) {
            Some(loaded) if is_simple_pattern(&variable.id) => {
                let import = self.import(&loaded.specifier, loaded.span, loaded.kind, false);
                self.bind_pattern(&variable.id, import, loaded.access);
            }
            _ => self.visit_variable_uses(variable),
        }
    }

    fn visit_expression_statement(&mut self, statement: &ExpressionStatement<'a>) {
        match loaded_module(&statement.expression) {
            Some(loaded) => _ = self.use_module(&loaded.specifier, loaded.span, loaded.kind, Access::LOAD),
            None => walk::walk_expression_statement(self, statement),
        }
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.load(&import.source, import.span, ImportKind::Dynamic);
        walk::walk_import_expression(self, import);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let mut component = None;
        if let Some(argument) = first_argument(&call.arguments) {
            if self.bind_import_callback(call, argument) {
                return self.visit_arguments(&call.arguments);
            } else if self.is_require(&call.callee) {
                self.load(argument, call.span, ImportKind::Require);
            } else if let Some((kind, access)) = tool_call(&call.callee) {
                let first = self.facts.imports.len();
                self.load_through_tool(call, argument, kind, &access);
                for import in &mut self.facts.imports[first..] {
                    import.optional |= is_virtual_mock(call);
                }
            } else if let Some(specifier) = literal(argument).filter(|_| loads_with_stubs(&call.callee)) {
                self.use_module(specifier, call.span, ImportKind::Mock, Access::WHOLE);
            } else if loads_component(call, argument) {
                component = Some(self.facts.imports.len());
            } else if let Some(name @ ("fork" | "readFile" | "readFileSync")) = call.callee_name() {
                self.use_file(path_from_dirname(argument), argument.span(), name == "fork");
            } else {
                self.record_extending_call(call, argument);
            }
            self.facts.declares_tests |= self.owner.is_none() && registers_test(call);
        }
        walk::walk_call_expression(self, call);
        if let Some(first_import) = component {
            self.expect_default(first_import);
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if let Some(member) = assignment.left.as_member_expression() {
            self.record_added_member(member.object(), member.static_property_name(), assignment.span);
        }
        walk::walk_assignment_expression(self, assignment);
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        match first_argument(&new.arguments).filter(|_| new.callee.is_specific_id("Worker")) {
            Some(Expression::NewExpression(url)) if let Some(path) = path_from_url(url) => {
                self.use_file(Some(path), url.span, true);
                for argument in &new.arguments[1..] {
                    self.visit_argument(argument);
                }
                return;
            }
            Some(path) => self.use_file(path_from_dirname(path), path.span(), true),
            None => self.use_file(path_from_url(new), new.span, false),
        }
        walk::walk_new_expression(self, new);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if let Some(name) = key_name(&property.key) {
            self.read_setting(name, &property.value, property.span);
        }
        walk::walk_object_property(self, property);
    }

    fn visit_try_statement(&mut self, statement: &TryStatement<'a>) {
        let catches = u32::from(statement.handler.is_some());
        self.try_depth += catches;
        walk::walk_try_statement(self, statement);
        self.try_depth -= catches;
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.has_decorators = true;
        walk::walk_decorator(self, decorator);
    }
}

impl<'a> Collector<'a> {
    /// Walks a variable declaration. `const { a } = namespace` counts as a use of `namespace.a` only.
    pub fn visit_variable_uses(&mut self, variable: &VariableDeclarator<'a>) {
        if let (BindingPattern::ObjectPattern(object), Some(init)) = (&variable.id, &variable.init)
            && let (Expression::Identifier(id), members) = member_chain(init)
            && matches!(self.item_of(id), Some(Item::Binding(_)))
            && variable.type_annotation.is_none()
            && is_simple_pattern(&variable.id)
        {
            for property in &object.properties {
                self.use_name(id, members.clone().chain(key_name(&property.key)));
            }
        } else {
            walk::walk_variable_declarator(self, variable);
        }
    }

    /// Binds the parameter in `import("a").then(a => ..)` to the module, and returns whether `call` has that form.
    fn bind_import_callback(&mut self, call: &CallExpression<'a>, callback: &Expression<'a>) -> bool {
        if let Expression::StaticMemberExpression(member) = &call.callee
            && let Expression::ImportExpression(import) = &member.object
            && member.property.name == "then"
            && let Some(specifier) = literal(&import.source)
            && let Expression::ArrowFunctionExpression(arrow) = callback
            && let [module] = arrow.params.items.as_slice()
            && is_simple_pattern(&module.pattern)
        {
            let import = self.use_module(specifier, import.span, ImportKind::Dynamic, Access::LOAD);
            self.bind_pattern(&module.pattern, import, Access::WHOLE);
            return true;
        }
        false
    }

    /// Adds imports for the files named by a setting, such as Jest's `setupFiles` or Angular's `templateUrl`.
    pub fn read_setting(&mut self, name: &str, value: &Expression<'a>, span: Span) {
        let kind = match name {
            "setupFiles" | "setupFilesAfterEnv" | "globalSetup" | "globalTeardown" => ImportKind::TestSetup,
            "importSource" | "jsxImportSource" => ImportKind::TestJsxRuntime,
            "templateUrl" | "styleUrl" | "styleUrls" => ImportKind::Path,
            _ => return,
        };
        let mut specifiers = Vec::new();
        listed_strings(value, &mut specifiers);
        for specifier in specifiers {
            match kind {
                ImportKind::Path => self.use_module(&as_relative(specifier), span, kind, Access::WHOLE),
                _ => self.import(specifier, span, kind, false),
            };
        }
    }

    fn is_require(&self, callee: &Expression<'a>) -> bool {
        let Expression::Identifier(id) = callee else { return creates_require(callee) };
        id.name == "require"
            || !self.require_functions.is_empty()
                && self.item_of(id).is_some_and(|item| self.require_functions.contains(&item))
    }

    /// Records that `lazy(() => import("./a"))` uses the default export. This is guessed from the callee's name, so a
    /// missing default export is not a certain error.
    fn expect_default(&mut self, first_import: usize) {
        let mut imports = self.facts.imports.iter().zip(0..).skip(first_import);
        let Some((import, index)) = imports.find(|(import, _)| import.kind == ImportKind::Dynamic) else { return };
        let binding = self.binding(index, Access::named("default"), import.line, false);
        let if_missing = &mut self.facts.bindings[binding as usize].if_missing;
        if *if_missing == IfMissing::Error {
            *if_missing = IfMissing::Undefined;
        }
    }

    /// Adds an import for a file that the code names by path. Unless the file is run, it is optional, because the code
    /// may create it or check for it first.
    fn use_file(&mut self, path: Option<String>, span: Span, is_run: bool) {
        if let Some(specifier) = path {
            let import = self.use_module(&specifier, span, ImportKind::Path, Access::WHOLE);
            self.facts.imports[import as usize].optional |= !is_run;
        }
    }

    fn load(&mut self, source: &Expression<'a>, span: Span, kind: ImportKind) {
        if let Some(specifier) = constant_path(source) {
            self.use_module(&specifier, span, kind, Access::WHOLE);
        } else if let Expression::ConditionalExpression(choice) = source {
            self.load(&choice.consequent, span, kind);
            self.load(&choice.alternate, span, kind);
        } else if let Some(pattern) = computed_pattern(source) {
            self.use_module(&pattern, span, ImportKind::Glob, Access::WHOLE);
        } else {
            self.facts.computed_imports.push(self.line(span));
        }
    }

    fn load_through_tool(
        &mut self,
        call: &CallExpression<'a>,
        argument: &Expression<'a>,
        kind: ImportKind,
        access: &Access,
    ) {
        let mut specifiers = Vec::new();
        listed_strings(argument, &mut specifiers);
        for specifier in specifiers.into_iter().filter(|specifier| !specifier.starts_with('!')) {
            let everything_below = if call.callee_name() == Some("context") { "/**" } else { "" };
            self.use_module(&format!("{specifier}{everything_below}"), call.span, kind, access.clone());
        }
    }

    fn use_type(&mut self, source: &StringLiteral, kind: ImportKind, access: Access) {
        let import = self.import(&source.value, source.span, kind, true);
        self.use_import(import, access, self.line(source.span));
    }

    fn use_jsx_runtime(&mut self, span: Span, names: &[&str]) {
        let user = (self.owner, names.len());
        let source = self.directives.jsx_import_source.unwrap_or_default();
        let import = match self.jsx_runtime {
            Some((_, last_user)) if last_user == user => return,
            Some((import, _)) => import,
            None => self.import(source, span, ImportKind::JsxRuntime, false),
        };
        self.jsx_runtime = Some((import, user));
        let line = self.line(span);
        for name in names.iter() {
            self.use_import(import, Access::named(name), line);
        }
        let factories = self.directives.jsx_factories.iter().chain(&USUAL_JSX_FACTORIES);
        let imported: Vec<_> = factories.filter_map(|name| self.item_named(name)).collect();
        for factory in imported.into_iter().filter(|item| matches!(item, Item::Binding(_))) {
            self.record(factory, line, false);
        }
    }
}

fn registers_test(call: &CallExpression) -> bool {
    match root_name(&call.callee) {
        Some("describe" | "it" | "test" | "suite") => true,
        Some("Deno" | "t" | "tap" | "QUnit") => call.callee_name() == Some("test"),
        Some(name) => name.ends_with("Tester") && call.callee_name() == Some("run"),
        None => false,
    }
}
