//! Builds a file's list of exports, and decides whether that list is complete.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::collector::Collector;
use super::loaders::loaded_module;
use super::toplevel::{Exported, TopLevel};
use crate::{Access, DeclarationKind, Dialect, Export, ImportKind, Item, Surface, Use, WHOLE_EXPORT};

impl<'a> Collector<'a> {
    pub fn collect_exports(&mut self, parts: &[TopLevel<'a>]) {
        let (mut is_module, mut assigns, mut has_list) = (false, false, false);
        for part in parts {
            match part {
                TopLevel::Declaration(declared) => {
                    let name = match declared.exported {
                        Exported::No => continue,
                        Exported::As(name) => name,
                        Exported::Assigned => declared.name,
                    };
                    assigns |= declared.exported == Exported::Assigned;
                    is_module |= declared.exported != Exported::Assigned;
                    let index = self.declare(declared.name, declared.node.kind(), declared.span);
                    self.export(name, Item::Declaration(index), declared.span);
                }
                TopLevel::ImportOrExport(statement) => {
                    is_module = true;
                    has_list |= self.export_statement(statement);
                }
                TopLevel::Export { name, value, assigned } => {
                    (assigns, is_module, has_list) = (assigns || *assigned, is_module || !assigned, true);
                    self.export_value(name, value);
                }
                TopLevel::ExportAll(value) => {
                    assigns = true;
                    if let Some(loaded) = loaded_module(value) {
                        let import = self.import(&loaded.specifier, loaded.span, loaded.kind, false);
                        self.facts.star_exports.push(import);
                    }
                }
                TopLevel::Require(_) | TopLevel::Code(_) => {}
            }
        }
        if self.dialect == Dialect::TypeDeclarations && is_module && !has_list {
            self.export_every_declaration();
        }
        let has_unlisted_members = !self.export_properties_of_module_value(parts);
        // If a name is assigned more than once, the last assignment wins.
        self.facts.exports.reverse();
        self.facts.exports.sort_by(|a, b| a.name.cmp(&b.name));
        self.facts.exports.dedup_by(|a, b| a.name == b.name);
        self.link_export_uses();

        self.facts.surface = match (self.has_unknown_exports || has_unlisted_members, assigns, is_module) {
            (false, true, _) => Surface::Assigned,
            (false, false, true) => Surface::Declared,
            // A file without exports exports nothing. Importing a name from it is an error in TypeScript, but only
            // gives `undefined` in JavaScript.
            (false, false, false) if self.dialect == Dialect::JavaScript => Surface::Assigned,
            (false, false, false) if self.dialect != Dialect::TypeDeclarations => Surface::Declared,
            _ => Surface::Open,
        };
    }

    /// Exports the properties of `x` in `module.exports = x`. Returns `false` if `x` may have more that cannot be
    /// listed.
    fn export_properties_of_module_value(&mut self, parts: &[TopLevel<'a>]) -> bool {
        let wholes: Vec<_> = self
            .facts
            .exports
            .iter()
            .filter(|export| export.name == WHOLE_EXPORT)
            .map(|export| export.target)
            .collect();
        let [holder @ Item::Declaration(index)] = wholes[..] else { return wholes.is_empty() };
        let (name, assigned) = (self.facts.declarations[index as usize].name.clone(), self.facts.exports.len());
        let is_listed = self.export_members(&name, holder, parts);
        // An explicit `exports.name = ..` is more precise than a property, so it is moved last, where it wins.
        self.facts.exports.rotate_left(assigned);
        is_listed
    }

    /// Records a statement's exports. Returns whether it is an `export { .. }` or `export *`, as opposed to an import.
    fn export_statement(&mut self, statement: &'a Statement<'a>) -> bool {
        match statement {
            Statement::ExportNamedDeclaration(list) => {
                for specifier in &list.specifiers {
                    if let ModuleExportName::IdentifierReference(id) = &specifier.local {
                        self.export_name(&specifier.exported.name(), id);
                        self.mark_last_export(list.export_kind, specifier);
                    }
                }
            }
            Statement::ExportFromDeclaration(list) => {
                let is_type = |specifier: &ExportSpecifier| specifier.export_kind.is_type();
                let type_only = list.export_kind.is_type() || list.specifiers.iter().all(is_type);
                let import = self.import(&list.source.value, list.source.span, ImportKind::Static, type_only);
                for specifier in &list.specifiers {
                    let access = Access::named(&specifier.local.name());
                    let binding = self.binding(import, access, self.line(specifier.span), true);
                    self.export(&specifier.exported.name(), Item::Binding(binding), specifier.span);
                    self.mark_last_export(list.export_kind, specifier);
                }
            }
            Statement::ExportAllDeclaration(all) => {
                let import =
                    self.import(&all.source.value, all.source.span, ImportKind::Static, all.export_kind.is_type());
                match &all.exported {
                    Some(name) => {
                        let binding = self.binding(import, Access::WHOLE, self.line(all.span), true);
                        self.export(&name.name(), Item::Binding(binding), all.span);
                    }
                    None => self.facts.star_exports.push(import),
                }
            }
            _ => return false,
        }
        true
    }

    fn mark_last_export(&mut self, list: ImportOrExportKind, specifier: &ExportSpecifier) {
        if let Some(export) = self.facts.exports.last_mut() {
            export.type_only = list.is_type() || specifier.export_kind.is_type();
        }
    }

    fn export_value(&mut self, name: &str, value: &'a Expression<'a>) {
        if let Expression::Identifier(id) = value {
            self.export_name(name, id);
        } else if let Some(loaded) = loaded_module(value) {
            let target = self.bind_loaded(loaded);
            self.export(name, target, value.span());
        }
    }

    fn export_name(&mut self, name: &str, id: &IdentifierReference<'a>) {
        // A global, or a `var` from inside a block, has no top-level declaration yet, so one is made for it.
        let target = self
            .item_of(id)
            .or_else(|| self.item_named(&id.name))
            .unwrap_or_else(|| Item::Declaration(self.declare(id.name.as_str(), DeclarationKind::Variable, id.span)));
        self.export(name, target, id.span);
    }

    pub fn export(&mut self, name: &str, target: Item, span: Span) {
        let line = self.line(span);
        self.facts.exports.push(Export::new(name.into(), target, line));
    }

    /// Exports every declaration, which is what a `.d.ts` module does if it has no export list.
    fn export_every_declaration(&mut self) {
        for (declaration, index) in self.facts.declarations.iter().zip(0..) {
            let (name, line) = (declaration.name.clone(), declaration.line);
            self.facts.exports.push(Export::new(name, Item::Declaration(index), line));
        }
    }

    fn link_export_uses(&mut self) {
        for (name, owner, line) in std::mem::take(&mut self.export_uses) {
            match self.facts.export(name) {
                Some(export) => self.facts.uses.push(Use { target: export.target, owner, line, type_only: false }),
                None => self.has_unknown_exports = true,
            }
        }
    }
}
