//! Resolves each path in the code to a declaration or import of the file. The remaining paths are left for the graph.

use super::capture_kind::Zone;
use super::collector::{Collector, Global, MAX_TRACED_IMPORTS};
use super::scopes::{Referent, follows_a_dot};
use super::spans::Span;
use crate::languages::Undeclared;
use crate::{Access, Binding, DeclarationKind, IfMissing, Import, ImportKind, Item, Name};

/// The properties of an import that is inferred from a path in the code, rather than written as a statement.
struct InferredImport {
    kind: ImportKind,
    type_only: bool,
    optional: bool,
}

impl InferredImport {
    fn new(kind: ImportKind) -> Self {
        Self { kind, type_only: false, optional: false }
    }
}

impl<'s> Collector<'s> {
    pub fn reference_path(&mut self, path: &[&'s str], at: Span, referents: &[Referent]) {
        let (language, namespace) = (self.source.language, self.namespace_at(at));
        let is_macro = language.macro_suffix.is_some_and(|mark| {
            self.source.text[at.end as usize..].strip_prefix(mark).is_some_and(|rest| !rest.starts_with('='))
        });
        let imported = referents.iter().filter_map(|referent| match referent {
            Referent::Imported(index) => Some(Global::Imported(*index)),
            Referent::Local => None,
        });
        let mut found: Vec<_> = imported.collect();
        // In Rust, a variable `a` does not shadow the module in `a::b` or the macro in `a!()`.
        let can_be_variable =
            language.separator == "." || path[0].starts_with(char::is_uppercase) || path.len() == 1 && !is_macro;
        if found.is_empty() && !referents.is_empty() && can_be_variable {
            return self.locals_at.push(at.start);
        }
        let is_module_level = found.is_empty();
        if is_module_level {
            found.extend(self.globals.get(&(self.table(namespace), path[0])).into_iter().flatten());
        }
        self.filter_candidates(&mut found, path, is_macro);
        if self.source.captured[Zone::Key].covers(at) && !self.source.captured[Zone::Keep].covers(at) {
            return self.use_key(path[0], at, &found);
        }
        if found.is_empty() {
            return self.use_undeclared(path, at, namespace, is_macro);
        }
        if is_module_level && language.undeclared == Undeclared::StarImportIfSingleName && !is_macro {
            self.use_block_stars(path, at, namespace);
        }
        for global in found {
            match global {
                Global::Declaration(index) => self.use_item(Item::Declaration(index), 1, at, false),
                Global::Imported(index) => self.use_imported(index, path, at, namespace),
            }
        }
    }

    /// Records that a path may come from a `use a::*` in an enclosing block, which would shadow the module's own name.
    /// Only the graph can tell, so this is recorded as the first candidate.
    fn use_block_stars(&mut self, path: &[&str], at: Span, namespace: u16) {
        let language = self.source.language;
        let path = &path[..(language.significant_names)(path, true).clamp(1, path.len())];
        for (block, index) in self.block_star_imports.clone().into_iter().rev() {
            if block.contains(at) {
                let specifier = language.join_all(&self.source.captured.statements[index].path, path);
                let import = InferredImport { optional: true, ..InferredImport::new(ImportKind::Mention) };
                let binding = self.binding_for(specifier, import, at, namespace);
                self.use_item(Item::Binding(binding), path.len(), at, false);
            }
        }
    }

    /// Keeps only the candidates that the path can refer to, out of all that match its first name.
    fn filter_candidates(&self, found: &mut Vec<Global>, path: &[&str], is_macro: bool) {
        let (language, statements) = (self.source.language, &self.source.captured.statements);
        let is_submodule =
            |global: &Global| matches!(global, Global::Imported(at) if statements[*at].kind == ImportKind::Submodule);
        if language.qualifies_names {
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
        // The longest matching import wins: `a.b.c` uses `import a.b` and not `import a.d`.
        let fit = |global: &Global| match global {
            Global::Imported(at) => language.shared_names(statements[*at].local.as_deref().unwrap_or_default(), path),
            Global::Declaration(_) => 1,
        };
        let best = found.iter().map(fit).max();
        found.retain(|global| Some(fit(global)) == best);
    }

    fn use_imported(&mut self, index: usize, path: &[&str], at: Span, namespace: u16) {
        let (language, statement) = (self.source.language, &self.source.captured.statements[index]);
        let local = statement.local.as_deref().unwrap_or_default();
        let type_only = self.facts.imports[index].type_only && statement.kind != ImportKind::Submodule;
        self.is_used[index] = true;
        // After `import a.b`, the code writes `a.b.c` in full, so the import's path is not prepended.
        let is_spelled = local != path[0] || statement.kind == ImportKind::Submodule;
        let path = &path[..(language.significant_names)(path, true).clamp(1, path.len())];
        let specifier =
            if is_spelled { language.join_all("", path) } else { language.join_all(&statement.path, &path[1..]) };
        let binding = if specifier == statement.path {
            index as u32
        } else {
            let import =
                InferredImport { kind: ImportKind::Member, type_only, optional: self.facts.imports[index].optional };
            self.binding_for(specifier, import, at, namespace)
        };
        self.use_item(Item::Binding(binding), path.len(), at, type_only);
    }

    fn use_undeclared(&mut self, path: &[&str], at: Span, namespace: u16, is_macro: bool) {
        let language = self.source.language;
        if language.undeclared == Undeclared::StarImport {
            return self.use_through_star_imports(path, at);
        }
        let path = &path[..(language.significant_names)(path, false).min(path.len())];
        let needs_a_star = language.undeclared == Undeclared::StarImportIfSingleName && path.len() == 1 && !is_macro;
        if path.is_empty() || needs_a_star && self.star_imports.is_empty() {
            return;
        }
        let mut specifier = language.join_all("", path);
        if is_macro
            && path.len() == 1
            && let Some(suffix) = language.macro_suffix
        {
            specifier.push(suffix);
        }
        let import = InferredImport {
            optional: language.builtins.contains(&path[0]),
            ..InferredImport::new(ImportKind::Mention)
        };
        let binding = self.binding_for(specifier, import, at, namespace);
        self.use_item(Item::Binding(binding), path.len(), at, false);
    }

    /// Records the key in a Go literal such as `T{key: 1}`. Unless the key names a field, it can only be a constant or
    /// variable.
    fn use_key(&mut self, key: &str, at: Span, found: &[Global]) {
        let target = match *found {
            _ if self.fields.contains(key) => return,
            [] => Item::Binding(self.binding_for(key.into(), InferredImport::new(ImportKind::Key), at, 0)),
            [Global::Declaration(index)]
                if self.facts.declarations[index as usize].kind == DeclarationKind::Variable =>
            {
                Item::Declaration(index)
            }
            _ => return,
        };
        self.use_item(target, 1, at, false);
    }

    /// Records each method call for the graph to resolve, if an import may have brought a trait into scope.
    pub fn use_methods(&mut self) {
        let source = self.source;
        let mut statements = source.captured.statements.iter();
        if !statements
            .any(|statement| (source.language.may_import_trait)(statement, self.namespace_at(statement.at) != 0))
        {
            return;
        }
        for &(name, _) in source.captured.names.iter().filter(|(name, _)| follows_a_dot(&source.text, *name)) {
            if source.text[name.end as usize..].starts_with(['(', ':']) {
                let import = InferredImport { optional: true, ..InferredImport::new(ImportKind::Method) };
                let binding = self.binding_for(name.text(&source.text).into(), import, name, self.namespace_at(name));
                self.record(Item::Binding(binding), self.owner_at(name), name.start, false);
            }
        }
    }

    /// Records a name that may come from any of the file's `from a import *` statements.
    fn use_through_star_imports(&mut self, path: &[&str], at: Span) {
        let if_missing = if self.star_imports.len() == 1 { IfMissing::Undefined } else { IfMissing::Expected };
        for position in 0..self.star_imports.len().min(MAX_TRACED_IMPORTS) {
            let import = self.star_imports[position];
            let (access, line) = (Access::WHOLE.then(path.iter().copied()), self.lines.at(at.start));
            let binding = *self.star_bindings.entry((import, access.clone())).or_insert_with(|| {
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

    /// Returns the binding for a path in the code, and adds its import if this is the first use of the path.
    fn binding_for(&mut self, specifier: Name, import: InferredImport, at: Span, namespace: u16) -> u32 {
        let key = (namespace, import.kind, specifier.clone());
        if let Some(&known) = self.path_bindings.get(&key) {
            return known;
        }
        let InferredImport { kind, type_only, optional } = import;
        let import =
            Import { type_only, optional, namespace, ..Import::new(&specifier, self.lines.at(at.start), kind) };
        let binding = self.add_import(import, IfMissing::Undefined);
        self.path_bindings.insert(key, binding);
        binding
    }
}
