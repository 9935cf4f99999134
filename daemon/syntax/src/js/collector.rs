//! Collects the facts of a parsed program in two passes: first its declarations and imports, then their uses.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_semantic::{Scoping, SemanticBuilder, Stats, SymbolId};
use oxc_span::Span;
use rustc_hash::FxHashMap;

use super::directives::Directives;
use super::loaders::{LoadedModule, creates_require};
use super::toplevel::{self, Declared, Node, TopLevel, key_name};
use crate::lines::Lines;
use crate::{Access, Binding, DeclarationKind, Dialect, Facts, IfMissing, Import, ImportKind, Item, Surface, Use};

pub(super) struct Collector<'a> {
    pub facts: Facts,
    pub scoping: &'a Scoping,
    pub directives: Directives<'a>,
    pub dialect: Dialect,
    pub lines: Lines,
    /// The declaration or binding that each top-level or imported variable stands for.
    pub items: FxHashMap<SymbolId, Item>,
    /// The imported types whose name is also declared as a value in this file.
    pub imported_types: FxHashMap<SymbolId, Item>,
    pub imports_by_offset: FxHashMap<u32, u32>,
    declared: FxHashMap<&'a str, u32>,
    bound: FxHashMap<(u32, Access), u32>,
    /// The declaration whose code is being visited, or `None` in top-level code.
    pub owner: Option<u32>,
    pub try_depth: u32,
    /// The implicit import of the JSX runtime, with the last owner that used it and the number of names that owner
    /// took. The second part avoids recording the same uses for every element.
    pub jsx_runtime: Option<(u32, (Option<u32>, usize))>,
    pub has_decorators: bool,
    /// The name, owner and line of each use of `exports.name`. These are linked once every export is known.
    pub export_uses: Vec<(&'a str, Option<u32>, u32)>,
    /// Whether `exports` is used in a way that may add exports which cannot be listed.
    pub has_unknown_exports: bool,
    /// The properties that code assigns to declarations, as in `f.name = ..`. The name is `None` if it is computed.
    pub added_members: Vec<(Item, Option<&'a str>, Span)>,
    /// The variables that hold the result of `createRequire(..)`.
    pub require_functions: Vec<Item>,
}

pub(super) fn collect<'a>(program: &'a Program<'a>, dialect: Dialect) -> Facts {
    // With estimated sizes, oxc skips a pass that counts the nodes of the tree.
    let bytes = program.source_text.len() as u32;
    let estimate = Stats::new(bytes / 8, bytes / 128, bytes / 64, bytes / 32);
    let semantic = SemanticBuilder::new().with_stats(estimate).build(program).semantic;
    let lines = Lines::new(program.source_text);
    let mut collector = Collector {
        facts: Facts::default(),
        scoping: semantic.scoping(),
        directives: Directives::read(program, &lines, dialect),
        dialect,
        lines,
        items: FxHashMap::default(),
        imported_types: FxHashMap::default(),
        imports_by_offset: FxHashMap::default(),
        declared: FxHashMap::default(),
        bound: FxHashMap::default(),
        owner: None,
        try_depth: 0,
        jsx_runtime: None,
        has_decorators: false,
        export_uses: Vec::new(),
        has_unknown_exports: false,
        added_members: Vec::new(),
        require_functions: Vec::new(),
    };
    let parts = toplevel::split(program);
    for part in parts.iter() {
        collector.bind_part(part);
    }
    for part in parts.iter() {
        collector.visit_part(part);
    }
    collector.collect_exports(&parts);
    collector.finish(program, &parts)
}

impl<'a> Collector<'a> {
    pub fn line(&self, span: Span) -> u32 {
        self.lines.at(span.start)
    }

    fn bind_part(&mut self, part: &TopLevel<'a>) {
        match part {
            TopLevel::Declaration(declared) => {
                let index = self.declare(declared.name, declared.node.kind(), declared.span);
                if declared.node.value().is_some_and(creates_require) {
                    self.require_functions.push(Item::Declaration(index));
                }
                if let Some(symbol) = declared.id.map(BindingIdentifier::symbol_id)
                    && let Some(imported @ Item::Binding(_)) = self.items.insert(symbol, Item::Declaration(index))
                {
                    self.imported_types.insert(symbol, imported);
                }
            }
            TopLevel::ImportOrExport(
                statement @ (Statement::ImportDeclaration(_) | Statement::TSImportEqualsDeclaration(_)),
            ) => {
                self.visit_statement(statement);
            }
            TopLevel::Require(variable) => self.visit_variable_declarator(variable),
            _ => {}
        }
    }

    fn visit_part(&mut self, part: &TopLevel<'a>) {
        match part {
            TopLevel::Declaration(declared) => {
                self.owner = self.declared.get(declared.name).copied();
                self.visit_declared(declared);
                self.owner = None;
            }
            TopLevel::Code(statement) => self.visit_statement(statement),
            _ => {}
        }
    }

    fn visit_declared(&mut self, declared: &Declared<'a>) {
        match declared.node {
            Node::Function(function) => self.visit_function(function, oxc_semantic::ScopeFlags::Function),
            Node::Class(class) => self.visit_class(class),
            Node::Variable(variable) => self.visit_variable_uses(variable),
            Node::Interface(interface) => self.visit_ts_interface_declaration(interface),
            Node::Enum(variants) => self.visit_ts_enum_declaration(variants),
            Node::Other(Declaration::TSImportEqualsDeclaration(import)) => match &import.module_reference {
                TSModuleReference::ExternalModuleReference(module) => {
                    self.use_module(&module.expression.value, module.span, ImportKind::Require, Access::WHOLE);
                }
                alias => self.visit_ts_module_reference(alias),
            },
            Node::Other(declaration) => self.visit_declaration(declaration),
            Node::Value(value) => {
                // The keys of `module.exports = { .. }` were split into declarations, so the visitor will not see them
                // as properties. Settings among them are read here.
                self.read_setting(declared.name, value, declared.span);
                self.visit_expression(value);
            }
            Node::Extension(value) => self.visit_expression(value),
        }
    }

    pub fn declare(&mut self, name: &'a str, kind: DeclarationKind, span: Span) -> u32 {
        let line = self.line(span);
        *self.declared.entry(name).or_insert_with(|| {
            self.facts.declarations.push(crate::Declaration { name: name.into(), kind, line });
            self.facts.declarations.len() as u32 - 1
        })
    }

    pub fn import(&mut self, specifier: &str, span: Span, kind: ImportKind, type_only: bool) -> u32 {
        let line = self.line(span);
        if kind != ImportKind::Glob {
            self.imports_by_offset.insert(span.start, self.facts.imports.len() as u32);
        }
        let optional = self.try_depth > 0 || self.directives.suppresses(line);
        self.facts.imports.push(Import { type_only, optional, ..Import::new(specifier, line, kind) });
        self.facts.imports.len() as u32 - 1
    }

    /// Returns the binding for a part of an import. `is_named` means that an import or export list names that part.
    pub fn binding(&mut self, import: u32, access: Access, line: u32, is_named: bool) -> u32 {
        let source = &self.facts.imports[import as usize];
        let is_checked = source.kind != ImportKind::Require && self.dialect.is_typescript();
        let if_missing = if source.optional || self.directives.suppresses(line) {
            IfMissing::Expected
        } else if is_named || is_checked {
            IfMissing::Error
        } else {
            IfMissing::Undefined
        };
        *self.bound.entry((import, access.clone())).or_insert_with(|| {
            self.facts.bindings.push(Binding { import, access, line, if_missing });
            self.facts.bindings.len() as u32 - 1
        })
    }

    pub fn bind(&mut self, id: &BindingIdentifier, import: u32, access: Access, is_named: bool) {
        let binding = self.binding(import, access, self.line(id.span), is_named);
        self.items.insert(id.symbol_id(), Item::Binding(binding));
    }

    /// Binds each name of a pattern to its part of an import. The pattern must pass [`super::loaders::is_simple_pattern`].
    pub fn bind_pattern(&mut self, pattern: &BindingPattern, import: u32, access: Access) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => self.bind(id, import, access, false),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    self.bind_pattern(&property.value, import, access.then(key_name(&property.key)));
                }
            }
            _ => {}
        }
    }

    pub fn bind_loaded(&mut self, loaded: LoadedModule) -> Item {
        let import = self.import(&loaded.specifier, loaded.span, loaded.kind, false);
        Item::Binding(self.binding(import, loaded.access, self.line(loaded.span), false))
    }

    pub fn item_of(&self, id: &IdentifierReference) -> Option<Item> {
        let symbol = self.scoping.get_reference(id.reference_id.get()?).symbol_id()?;
        self.items.get(&symbol).copied()
    }

    pub fn item_named(&self, name: &str) -> Option<Item> {
        self.items.get(&self.scoping.get_root_binding(name.into())?).copied()
    }

    pub fn is_global(&self, id: &IdentifierReference) -> bool {
        id.reference_id.get().is_none_or(|reference| self.scoping.get_reference(reference).symbol_id().is_none())
    }

    /// Records that the current owner uses `id`. If `id` is an import, only the path `id.members` counts as used.
    pub fn use_name<'n>(&mut self, id: &IdentifierReference, members: impl IntoIterator<Item = &'n str>) {
        let Some(mut target) = self.item_of(id) else { return };
        let reference = self.scoping.get_reference(id.reference_id());
        let flags = reference.flags();
        if !self.imported_types.is_empty() && !flags.is_value() && !flags.is_value_as_type() {
            target =
                reference.symbol_id().and_then(|symbol| self.imported_types.get(&symbol).copied()).unwrap_or(target);
        }
        let line = self.line(id.span);
        let mut members = members.into_iter().peekable();
        if let Item::Binding(binding) = target
            && members.peek().is_some()
        {
            let Binding { import, access, .. } = &self.facts.bindings[binding as usize];
            let narrowed = access.then(members);
            if narrowed != *access {
                target = Item::Binding(self.binding(*import, narrowed, line, false));
            }
        }
        self.record(target, line, !flags.is_value() || flags.is_value_as_type());
    }

    pub fn use_module(&mut self, specifier: &str, span: Span, kind: ImportKind, access: Access) -> u32 {
        let import = self.import(specifier, span, kind, false);
        self.use_import(import, access, self.line(span));
        import
    }

    pub fn use_import(&mut self, import: u32, access: Access, line: u32) {
        let target = Item::Binding(self.binding(import, access, line, false));
        self.record(target, line, self.facts.imports[import as usize].type_only);
    }

    pub fn record(&mut self, target: Item, line: u32, type_only: bool) {
        if self.owner.map(Item::Declaration) != Some(target) {
            self.facts.uses.push(Use { target, owner: self.owner, line, type_only });
        }
    }

    fn finish(mut self, program: &Program<'a>, parts: &[TopLevel<'a>]) -> Facts {
        for (import, access) in std::mem::take(&mut self.directives.type_imports) {
            let line = import.line;
            self.facts.imports.push(import);
            self.use_import(self.facts.imports.len() as u32 - 1, access, line);
        }
        self.facts.model = super::lower::lower(&self, program, parts);
        self.facts.language_facts = self.directives.language_facts();
        self.mark_side_effect_initializers(parts);
        if self.dialect.is_typescript() && !self.has_decorators {
            self.erase_type_imports();
        }
        let mut facts = self.facts;
        facts.declares_globals |= self.dialect == Dialect::TypeDeclarations
            && facts.surface == Surface::Open
            && facts.exports.is_empty()
            && !facts.declarations.is_empty();
        facts.sort_and_shrink();
        facts
    }

    /// Marks an unused `const server = listen()` as used by top-level code, because it is there for its side effects.
    fn mark_side_effect_initializers(&mut self, parts: &[TopLevel<'a>]) {
        let mut wanted = vec![false; self.facts.declarations.len()];
        let exported = self.facts.exports.iter().map(|export| export.target);
        for item in self.facts.uses.iter().map(|used| used.target).chain(exported) {
            if let Item::Declaration(index) = item {
                wanted[index as usize] = true;
            }
        }
        for part in parts {
            if let TopLevel::Declaration(declared) = part
                && let Some(value) = declared.node.value()
                && (value.is_call_like_expression() || matches!(value, Expression::AwaitExpression(_)))
                && let index = self.declared[declared.name]
                && !wanted[index as usize]
            {
                self.record(Item::Declaration(index), self.line(declared.span), false);
            }
        }
    }

    /// Marks the imports that are never used as values as type-only, because TypeScript erases them. This does not hold
    /// in a file with decorators, which can turn types into values.
    fn erase_type_imports(&mut self) {
        let facts = &mut self.facts;
        let mut loaded: Vec<bool> = facts.imports.iter().map(|import| import.kind != ImportKind::Static).collect();
        let values = facts.uses.iter().filter(|used| !used.type_only).map(|used| used.target);
        for item in values.chain(facts.exports.iter().map(|export| export.target)) {
            if let Item::Binding(binding) = item {
                loaded[facts.bindings[binding as usize].import as usize] = true;
            }
        }
        for &import in facts.star_exports.iter() {
            loaded[import as usize] = true;
        }
        for (import, loaded) in facts.imports.iter_mut().zip(loaded) {
            import.type_only |= !loaded || self.dialect == Dialect::TypeDeclarations;
        }
    }
}
