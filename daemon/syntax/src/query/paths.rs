//! Traces each path in the code to what the file declares or imports, or else leaves it to the graph.

use super::captures::Zone;
use super::collector::{Collector, Global, MAX_SOURCES};
use super::marks::Span;
use super::scopes::{Meaning, follows_a_dot};
use crate::languages::Undeclared;
use crate::{Access, Binding, DeclarationKind, IfMissing, Import, ImportKind, Item, Name};

impl<'s> Collector<'s> {
    pub fn reference_path(&mut self, path: &[&'s str], at: Span, meanings: &[Meaning]) {
        let (language, namespace) = (self.source.language, self.namespace_at(at));
        let is_macro = language.macro_mark.is_some_and(|mark| {
            self.source.text[at.end as usize..].strip_prefix(mark).is_some_and(|rest| !rest.starts_with('='))
        });
        let imported = meanings.iter().filter_map(|meaning| match meaning {
            Meaning::Imported(index) => Some(Global::Imported(*index)),
            Meaning::Local => None,
        });
        let mut found: Vec<_> = imported.collect();
        // A variable does not hide a module or macro that is written so that it cannot be meant.
        let can_be_variable =
            language.separator == "." || path[0].starts_with(char::is_uppercase) || path.len() == 1 && !is_macro;
        if found.is_empty() && !meanings.is_empty() && can_be_variable {
            return self.locals_at.push(at.start);
        }
        let is_of_the_module = found.is_empty();
        if is_of_the_module {
            found.extend(self.globals.get(&(self.table(namespace), path[0])).into_iter().flatten());
        }
        self.narrow(&mut found, path, is_macro);
        if self.source.marks[Zone::Key].holds(at) && !self.source.marks[Zone::Keep].holds(at) {
            return self.use_key(path[0], at, &found);
        }
        if found.is_empty() {
            return self.mention(path, at, namespace, is_macro);
        }
        if is_of_the_module && language.undeclared == Undeclared::StarredIfAlone && !is_macro {
            self.use_block_stars(path, at, namespace);
        }
        for global in found {
            match global {
                Global::Declaration(index) => self.use_item(Item::Declaration(index), 1, at, false),
                Global::Imported(index) => self.use_imported(index, path, at, namespace),
            }
        }
    }

    /// A glob in a block hides the module's own names, if it has them. Only the graph knows, so it is the first reading.
    fn use_block_stars(&mut self, path: &[&str], at: Span, namespace: u16) {
        let language = self.source.language;
        let path = &path[..(language.kept_names)(path, true).clamp(1, path.len())];
        for (block, index) in self.block_stars.clone().into_iter().rev() {
            if block.contains(at) {
                let specifier = language.join_all(&self.source.marks.statements[index].path, path);
                let import = Import { optional: true, ..Import::new("", 0, ImportKind::Mention) };
                let binding = self.binding_for(specifier, import, at, namespace);
                self.use_item(Item::Binding(binding), path.len(), at, false);
            }
        }
    }

    /// Keeps, of the things that share a first name, those that the path can mean.
    fn narrow(&self, found: &mut Vec<Global>, path: &[&str], is_macro: bool) {
        let (language, statements) = (self.source.language, &self.source.marks.statements);
        let is_submodule =
            |it: &Global| matches!(it, Global::Imported(at) if statements[*at].kind == ImportKind::Submodule);
        if language.qualifies {
            let has_submodule = found.iter().any(is_submodule);
            found.retain(|global| match *global {
                Global::Declaration(index) => match self.facts.declarations[index as usize].kind {
                    DeclarationKind::Macro => is_macro && path.len() == 1,
                    DeclarationKind::Function => path.len() == 1 && !is_macro,
                    kind => !language.is_namespace(kind) || path.len() == 1 && language.nests_classes,
                },
                Global::Imported(_) => is_submodule(global) == (has_submodule && path.len() > 1),
            });
        }
        // `a.b.c` goes through `import a.b` and not through `import a.d`.
        let fit = |global: &Global| match global {
            Global::Imported(at) => language.shared_names(statements[*at].local.as_deref().unwrap_or_default(), path),
            Global::Declaration(_) => 1,
        };
        let best = found.iter().map(fit).max();
        found.retain(|global| Some(fit(global)) == best);
    }

    fn use_imported(&mut self, index: usize, path: &[&str], at: Span, namespace: u16) {
        let (language, statement) = (self.source.language, &self.source.marks.statements[index]);
        let local = statement.local.as_deref().unwrap_or_default();
        let type_only = self.facts.imports[index].type_only && statement.kind != ImportKind::Submodule;
        self.is_used[index] = true;
        // A dotted import binds its first name, so a path through it is already spelled in full.
        let is_spelled = local != path[0] || statement.kind == ImportKind::Submodule;
        let path = &path[..(language.kept_names)(path, true).clamp(1, path.len())];
        let specifier =
            if is_spelled { language.join_all("", path) } else { language.join_all(&statement.path, &path[1..]) };
        let binding = if specifier == statement.path {
            index as u32
        } else {
            let import = Import {
                type_only,
                optional: self.facts.imports[index].optional,
                ..Import::new("", 0, ImportKind::Member)
            };
            self.binding_for(specifier, import, at, namespace)
        };
        self.use_item(Item::Binding(binding), path.len(), at, type_only);
    }

    fn mention(&mut self, path: &[&str], at: Span, namespace: u16, is_macro: bool) {
        let language = self.source.language;
        if language.undeclared == Undeclared::Starred {
            return self.use_starred(path, at);
        }
        let path = &path[..(language.kept_names)(path, false).min(path.len())];
        let needs_a_star = language.undeclared == Undeclared::StarredIfAlone && path.len() == 1 && !is_macro;
        if path.is_empty() || needs_a_star && self.stars.is_empty() {
            return;
        }
        let mut specifier = language.join_all("", path);
        specifier.extend(language.macro_mark.filter(|_| is_macro && path.len() == 1));
        let import =
            Import { optional: language.builtins.contains(&path[0]), ..Import::new("", 0, ImportKind::Mention) };
        let binding = self.binding_for(specifier, import, at, namespace);
        self.use_item(Item::Binding(binding), path.len(), at, false);
    }

    /// A key that is no field of this file's types can only mean a constant or a variable.
    fn use_key(&mut self, key: &str, at: Span, found: &[Global]) {
        let target = match *found {
            _ if self.fields.contains(key) => return,
            [] => Item::Binding(self.binding_for(key.into(), Import::new("", 0, ImportKind::Key), at, 0)),
            [Global::Declaration(index)]
                if self.facts.declarations[index as usize].kind == DeclarationKind::Variable =>
            {
                Item::Declaration(index)
            }
            _ => return,
        };
        self.use_item(target, 1, at, false);
    }

    /// Leaves each method that is called to the graph, if a statement may have brought its trait into sight.
    pub fn use_methods(&mut self) {
        let source = self.source;
        let mut statements = source.marks.statements.iter();
        if !statements.any(|it| (source.language.brings_methods)(it, self.namespace_at(it.at) != 0)) {
            return;
        }
        for &(name, _) in source.marks.names.iter().filter(|(name, _)| follows_a_dot(&source.text, *name)) {
            if source.text[name.end as usize..].starts_with(['(', ':']) {
                let import = Import { optional: true, ..Import::new("", 0, ImportKind::Method) };
                let binding = self.binding_for(name.text(&source.text).into(), import, name, self.namespace_at(name));
                self.record(Item::Binding(binding), self.owner_at(name), name.start, false);
            }
        }
    }

    /// A name that may come from any `from a import *`.
    fn use_starred(&mut self, path: &[&str], at: Span) {
        let if_missing = if self.stars.len() == 1 { IfMissing::Undefined } else { IfMissing::Expected };
        for position in 0..self.stars.len().min(MAX_SOURCES) {
            let import = self.stars[position];
            let (access, line) = (Access::WHOLE.then(path.iter().copied()), self.lines.at(at.start));
            let binding = *self.starred.entry((import, access.clone())).or_insert_with(|| {
                self.facts.bindings.push(Binding { import, access, line, if_missing });
                self.facts.bindings.len() as u32 - 1
            });
            self.use_item(
                Item::Binding(binding),
                path.len().min(Access::MAX_NAMES),
                at,
                self.facts.imports[import as usize].type_only,
            );
        }
    }

    fn binding_for(&mut self, specifier: Name, import: Import, at: Span, namespace: u16) -> u32 {
        let key = (namespace, import.kind, specifier.clone());
        if let Some(&known) = self.mentioned.get(&key) {
            return known;
        }
        let binding = self
            .add_import(Import { specifier, line: self.lines.at(at.start), namespace, ..import }, IfMissing::Undefined);
        self.mentioned.insert(key, binding);
        binding
    }
}
