//! Turns the marks of a file into facts.
//!
//! Each distinct path that leaves the file becomes an import of its own, because only the graph
//! knows which file declares it and where in the path the module ends.

use rustc_hash::FxHashMap;

use super::Source;
use super::marks::{Span, Statement, Zone};
use super::scopes::{Locals, Meaning, Nest, each_path};
use crate::lines::Lines;
use crate::{
    Access, Binding, Declaration, DeclarationKind, Export, Facts, IfMissing, Import, ImportKind, Item, Linking, Name,
    Surface, Use,
};

/// How many statements a name is traced to, or the cost would be their product. Top-level code uses all of a later one.
const MAX_SOURCES: usize = 64;

/// What a name stands for at the top of a module.
#[derive(Clone, Copy, PartialEq)]
enum Global {
    Declaration(u32),
    /// A position in the statements, which is also that of its import and of its binding.
    Imported(usize),
}

struct Collector<'s> {
    source: &'s Source<'s>,
    facts: Facts,
    lines: Lines,
    regions: Nest,
    parts: Nest,
    /// The declaration of each part.
    owners: Vec<u32>,
    declared: FxHashMap<&'s str, u32>,
    globals: FxHashMap<(u16, &'s str), Vec<Global>>,
    mentioned: FxHashMap<(u16, ImportKind, Name), u32>,
    starred: FxHashMap<(u32, Access), u32>,
    stars: Vec<u32>,
    is_used: Vec<bool>,
    /// The first thing that is named at each position, for receivers.
    named_at: Vec<(u32, Item)>,
}

pub(super) fn collect(source: &Source) -> Facts {
    let (marks, structure) = (&source.marks, &source.structure);
    let scopes = Nest::new(marks.scopes.clone());
    let mut locals = Locals::new(source, &scopes);
    let mut collector = Collector {
        source,
        facts: Facts { namespaces: structure.namespaces.clone(), flaw: source.flaw(), ..Facts::default() },
        lines: Lines::new(&source.text),
        regions: Nest::new(structure.regions.iter().map(|(span, _)| *span).collect()),
        parts: Nest::new(structure.parts.iter().map(|part| part.span).collect()),
        owners: Vec::new(),
        declared: FxHashMap::default(),
        globals: FxHashMap::default(),
        mentioned: FxHashMap::default(),
        starred: FxHashMap::default(),
        stars: Vec::new(),
        is_used: vec![false; marks.statements.len()],
        named_at: Vec::new(),
    };
    collector.declare_all(&locals.globals);
    marks.statements.iter().for_each(|it| collector.import(it, scopes.around(it.at).next().is_none()));
    let mut meanings = Vec::new();
    each_path(source, |path, first, whole| {
        if !locals.binding.holds(first) {
            meanings.clear();
            meanings.extend(locals.meanings(path[0], first.start));
            collector.use_path(path, whole, &meanings);
        }
    });
    collector.finish()
}

impl<'s> Collector<'s> {
    fn namespace_at(&self, span: Span) -> u16 {
        self.regions.positions(span).next().map_or(0, |at| self.source.structure.regions[at].1)
    }

    /// Where a top-level name is visible: in its own module, or in all of the file.
    fn table(&self, namespace: u16) -> u16 {
        if self.source.language.qualifies { namespace } else { 0 }
    }

    fn declare_all(&mut self, globals: &[Span]) {
        let source = self.source;
        for (at, part) in source.structure.parts.iter().enumerate() {
            let local = part.local.map(|name| name.text(&source.text));
            let index = self.declare(&part.name, local, part.kind, part.name_at, part.namespace, part.private);
            self.owners.push(index);
            // Uses go to the last of the names that share a statement. A bare constant repeats the one before.
            let Some(previous) = at.checked_sub(1) else { continue };
            if source.structure.parts[previous].span == part.span {
                self.record(Item::Declaration(index), Some(self.owners[previous]), part.name_at, false);
            } else if part.local == Some(part.span) && part.kind == DeclarationKind::Variable {
                self.record(Item::Declaration(self.owners[previous]), Some(index), part.name_at, false);
            }
        }
        for name in globals {
            let word = name.text(&source.text);
            self.declare(
                word,
                Some(word),
                DeclarationKind::Variable,
                name.start,
                0,
                (source.language.is_private)(word, ""),
            );
        }
    }

    fn declare(
        &mut self,
        name: &'s str,
        local: Option<&'s str>,
        kind: DeclarationKind,
        at: u32,
        namespace: u16,
        private: bool,
    ) -> u32 {
        if let Some(&known) = self.declared.get(name) {
            return known;
        }
        let (index, line) = (self.facts.declarations.len() as u32, self.lines.at(at));
        self.declared.insert(name, index);
        self.facts.declarations.push(Declaration { name: name.into(), kind, line });
        // Whoever includes a file takes all of it, and Go's `init` runs for every importer.
        let linking = self.source.language.linking;
        let is_included = linking == Linking::Paths || linking == Linking::Go && name == "init";
        let private = private || is_included;
        self.facts.exports.push(Export {
            name: name.into(),
            target: Item::Declaration(index),
            line,
            private,
            namespace,
        });
        if is_included {
            self.record(Item::Declaration(index), None, at, false);
        }
        if let Some(local) = local {
            self.globals.entry((self.table(namespace), local)).or_default().push(Global::Declaration(index));
        }
        index
    }

    fn add_import(&mut self, import: Import, if_missing: IfMissing) -> u32 {
        let if_missing = if import.optional { IfMissing::Expected } else { if_missing };
        let binding =
            Binding { import: self.facts.imports.len() as u32, access: Access::WHOLE, line: import.line, if_missing };
        self.facts.imports.push(import);
        self.facts.bindings.push(binding);
        self.facts.bindings.len() as u32 - 1
    }

    fn import(&mut self, statement: &'s Statement, is_top_level: bool) {
        let (marks, language) = (&self.source.marks, self.source.language);
        let Statement { path, kind, local, at, .. } = statement;
        let (line, namespace) = (self.lines.at(at.start), self.namespace_at(*at));
        let private = statement.private || !is_top_level;
        let import = Import {
            // A module does not run its submodules by naming them.
            type_only: marks[Zone::Types].holds(*at) || *kind == ImportKind::Submodule,
            optional: marks[Zone::Attempt].holds(*at),
            private,
            namespace,
            ..Import::new(path, line, *kind)
        };
        let index = self.add_import(import, IfMissing::Error);
        if *kind == ImportKind::Star {
            self.stars.push(index);
            let is_passed_on = is_top_level && namespace == 0 && language.linking.passes_imports_on();
            self.facts.star_exports.extend(is_passed_on.then_some(index));
        }
        let Some(local) = local.as_deref().filter(|_| is_top_level) else { return };
        let first = language.first_name(local);
        let sources = self.globals.entry((self.table(namespace), first)).or_default();
        sources.extend((sources.len() < MAX_SOURCES).then_some(Global::Imported(index as usize)));
        if language.linking.passes_imports_on() && first == local {
            let name = language.join(self.facts.namespace(namespace), local);
            self.facts.exports.push(Export { name, target: Item::Binding(index), line, private, namespace });
        }
    }

    fn use_path(&mut self, path: &[&'s str], at: Span, meanings: &[Meaning]) {
        let (language, namespace) = (self.source.language, self.namespace_at(at));
        let is_macro = language.linking == Linking::Rust && {
            let rest = &self.source.text[at.end as usize..];
            rest.starts_with('!') && !rest.starts_with("!=")
        };
        let imported = meanings.iter().filter_map(|meaning| match meaning {
            Meaning::Imported(index) => Some(Global::Imported(*index)),
            Meaning::Local => None,
        });
        let mut found: Vec<_> = imported.collect();
        // A variable does not hide a module or macro that is written so that it cannot be meant.
        let can_be_variable =
            language.separator == "." || path[0].starts_with(char::is_uppercase) || path.len() == 1 && !is_macro;
        if found.is_empty() && !meanings.is_empty() && can_be_variable {
            return;
        }
        if found.is_empty() {
            found.extend(self.globals.get(&(self.table(namespace), path[0])).into_iter().flatten());
        }
        self.narrow(&mut found, path, is_macro);
        if found.is_empty() {
            return self.mention(path, at, namespace, is_macro);
        }
        for global in found {
            match global {
                Global::Declaration(index) => self.use_item(Item::Declaration(index), at, false),
                Global::Imported(index) => self.use_imported(index, path, at, namespace),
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
                    kind => !language.is_namespace(kind) || path.len() == 1 && language.linking != Linking::Rust,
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
        let path = &path[..(language.kept_names)(path, true).min(path.len())];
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
        self.use_item(Item::Binding(binding), at, type_only);
    }

    fn mention(&mut self, path: &[&str], at: Span, namespace: u16, is_macro: bool) {
        let language = self.source.language;
        if language.linking == Linking::Python {
            return self.use_starred(path, at);
        }
        let path = &path[..(language.kept_names)(path, false).min(path.len())];
        // In Rust only a glob can supply a lone name.
        if path.is_empty() || language.linking == Linking::Rust && path.len() == 1 && !is_macro && self.stars.is_empty()
        {
            return;
        }
        let mut specifier = language.join_all("", path);
        specifier.extend((is_macro && path.len() == 1).then_some('!'));
        let binding = self.binding_for(specifier, Import::new("", 0, ImportKind::Mention), at, namespace);
        self.use_item(Item::Binding(binding), at, false);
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
            self.use_item(Item::Binding(binding), at, self.facts.imports[import as usize].type_only);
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

    fn owner_at(&self, at: Span) -> Option<u32> {
        self.parts.positions(at).next().map(|part| self.owners[part])
    }

    fn use_item(&mut self, target: Item, at: Span, type_only: bool) {
        self.named_at.push((at.start, target));
        self.record(target, self.owner_at(at), at.start, type_only);
    }

    fn record(&mut self, target: Item, owner: Option<u32>, at: u32, type_only: bool) {
        if owner.map(Item::Declaration) != Some(target) {
            self.facts.uses.push(Use { target, owner, line: self.lines.at(at), type_only });
        }
    }

    /// A statement whose name never comes up is there for its effect, or for the methods that it brings.
    fn use_the_unused(&mut self) {
        let linking = self.source.language.linking;
        for (index, statement) in self.source.marks.statements.iter().enumerate() {
            let is_needed = match statement.kind {
                ImportKind::Static => !self.is_used[index] && linking != Linking::Go,
                ImportKind::Named => !self.is_used[index] && statement.private && linking != Linking::Python,
                ImportKind::Star if linking == Linking::Python => {
                    self.stars.get(MAX_SOURCES).is_some_and(|&untraced| index as u32 >= untraced)
                }
                ImportKind::Star => matches!(linking, Linking::Namespaces { .. }),
                ImportKind::Submodule | ImportKind::Quoted | ImportKind::Everywhere => false,
                _ => true,
            };
            if is_needed {
                let type_only = self.facts.imports[index].type_only;
                self.record(Item::Binding(index as u32), self.owner_at(statement.at), statement.at.start, type_only);
            }
        }
    }

    fn finish(mut self) -> Facts {
        self.use_the_unused();
        let Source { marks, structure, language, .. } = self.source;
        for (part, &owner) in structure.parts.iter().zip(&self.owners) {
            for span in part.extends.iter().flatten() {
                let named = &self.named_at[self.named_at.partition_point(|(at, _)| *at < span.start)..];
                let inside = named.iter().take_while(|(at, _)| *at < span.end);
                self.facts.extensions.extend(inside.take(4).map(|(_, item)| (owner, *item)));
            }
        }
        let mut facts = self.facts;
        facts.extensions.sort_by_key(|(owner, _)| *owner);
        facts.extensions.dedup();
        let lines = |zone: Zone| marks[zone].0.iter().map(|span| self.lines.at(span.start));
        facts.computed_imports = lines(Zone::Computed).collect();
        facts.injected_at = lines(Zone::Injected).next();
        facts.declares_tests = !marks[Zone::Test].0.is_empty();
        let is_listed = language.is_exact && facts.flaw.is_none() && marks[Zone::Open].0.is_empty();
        facts.surface = if is_listed { Surface::Declared } else { Surface::Open };
        for &(specifier, is_used) in (language.implied)(&facts, &self.source.text) {
            let import = Import::new(specifier, 1, ImportKind::Implied);
            if is_used { facts.push_opaque_import(import) } else { facts.imports.push(import) }
        }
        facts.exports.sort_by(|a, b| a.name.cmp(&b.name));
        facts.settle();
        facts
    }
}
