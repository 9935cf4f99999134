//! Builds a file's export table, and judges whether it is complete.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::collector::Collector;
use super::loaders::loaded_module;
use super::toplevel::{Exported, Part};
use crate::{Access, DeclarationKind, Dialect, Export, ImportKind, Item, Surface, Use, WHOLE_EXPORT};

impl<'a> Collector<'a> {
    pub fn collect_exports(&mut self, parts: &[Part<'a>]) {
        let (mut is_module, mut assigns, mut has_list) = (false, false, false);
        for part in parts {
            match part {
                Part::Declares(declared) => {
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
                Part::Links(statement) => {
                    is_module = true;
                    has_list |= self.export_statement(statement);
                }
                Part::Exports { name, value, assigned } => {
                    (assigns, is_module, has_list) = (assigns || *assigned, is_module || !assigned, true);
                    self.export_value(name, value);
                }
                Part::ExportsAll(value) => {
                    assigns = true;
                    if let Some(loaded) = loaded_module(value) {
                        let import = self.import(&loaded.specifier, loaded.span, loaded.kind, false);
                        self.facts.star_exports.push(import);
                    }
                }
                Part::Loads(_) | Part::Code(_) => {}
            }
        }
        if self.dialect == Dialect::TypeDeclarations && is_module && !has_list {
            self.export_every_declaration();
        }
        let has_unlisted_members = !self.export_members_of_whole(parts);
        // The last assignment to a name wins.
        self.facts.exports.reverse();
        self.facts.exports.sort_by(|a, b| a.name.cmp(&b.name));
        self.facts.exports.dedup_by(|a, b| a.name == b.name);
        self.link_export_uses();

        self.facts.surface = match (self.exports_escape || has_unlisted_members, assigns, is_module) {
            (false, true, _) => Surface::Assigned,
            (false, false, true) => Surface::Declared,
            // A script exports nothing. The compiler says so; at run time a name is merely undefined.
            (false, false, false) if self.dialect == Dialect::JavaScript => Surface::Assigned,
            (false, false, false) if self.dialect != Dialect::TypeDeclarations => Surface::Declared,
            _ => Surface::Open,
        };
    }

    /// Returns whether all the properties of what replaces the module, if anything does, are listed.
    fn export_members_of_whole(&mut self, parts: &[Part<'a>]) -> bool {
        let wholes: Vec<_> =
            self.facts.exports.iter().filter(|it| it.name == WHOLE_EXPORT).map(|it| it.target).collect();
        let [holder @ Item::Declaration(index)] = wholes[..] else { return wholes.is_empty() };
        let (name, assigned) = (self.facts.declarations[index as usize].name.clone(), self.facts.exports.len());
        let is_listed = self.export_members(&name, holder, parts);
        // An export that is assigned by its name says more exactly what it stands for, and so comes last.
        self.facts.exports.rotate_left(assigned);
        is_listed
    }

    /// Returns whether the statement is an export list, in the sense of a declaration file.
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
                let is_type = |it: &ExportSpecifier| it.export_kind.is_type();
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
        // A global, or a `var` from inside a block, has no declaration of its own yet.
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

    /// A declaration file with no export list exports even what it does not mark.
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
                None => self.exports_escape = true,
            }
        }
    }
}
