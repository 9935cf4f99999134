//! Turns the results of a language's query into the facts of a file.
//!
//! Each distinct path that the file cannot resolve becomes an import of its own. Only the graph knows which file
//! declares it, and which of its names are modules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;
use super::capture_kind::Zone;
use super::captured::ImportStatement;
use super::lowering::{Lowering, NamedItem};
use super::scopes::{Locals, each_path};
use super::spans::{Span, SpanTree};
use crate::languages::Undeclared;
use crate::lines::Lines;
use crate::{
    Access, Binding, Declaration, DeclarationKind, Export, Facts, Flaw, IfMissing, Import, ImportKind, Item,
    LanguageFacts, Name, Surface, Use,
};

/// The most import statements that one name is traced to, which keeps the cost linear. Top-level code counts as using
/// everything from any further star imports.
pub(super) const MAX_TRACED_IMPORTS: usize = 64;

const LOWERING_STACK_BYTES: usize = 8 << 20;

/// What a top-level name refers to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Global {
    Declaration(u32),
    /// The index of an import statement, which is also the index of its import and of its binding.
    Imported(usize),
}

pub(super) struct Collector<'s> {
    pub source: &'s Source<'s>,
    pub facts: Facts,
    pub lines: Lines,
    namespace_spans: SpanTree,
    top_level: SpanTree,
    /// The index in [`Facts::declarations`] of each top-level declaration.
    pub declaration_indices: Vec<u32>,
    declared: FxHashMap<&'s str, u32>,
    /// The index of each declaration's export.
    export_of: Vec<usize>,
    /// What each top-level name refers to, keyed by [`Self::table`] and name.
    pub globals: FxHashMap<(u16, &'s str), Vec<Global>>,
    /// The binding that was made for each path in the code, keyed by namespace, kind and path.
    pub path_bindings: FxHashMap<(u16, ImportKind, Name), u32>,
    /// The binding that was made for each path that may come from a star import.
    pub star_bindings: FxHashMap<(u32, Access), u32>,
    /// The indices of the star imports.
    pub star_imports: Vec<u32>,
    /// Each star import inside a block, as the block's span and the statement's index.
    pub block_star_imports: Vec<(Span, usize)>,
    pub is_used: Vec<bool>,
    /// The item that each path in the code starts with, in source order.
    named_at: Vec<NamedItem>,
    /// The offsets of the paths that start with a local, in source order.
    pub locals_at: Vec<u32>,
    /// The names of the fields that the file declares. They are collected only if a literal has keys that may name one.
    pub fields: FxHashSet<&'s str>,
}

pub(super) fn collect(source: &Source) -> Facts {
    let (captured, structure) = (&source.captured, &source.structure);
    let scopes = SpanTree::new(captured.scopes.clone());
    let mut locals = Locals::new(source, &scopes);
    let declared = captured.declared.iter().filter(|_| !captured[Zone::Key].0.is_empty());
    let fields =
        declared.filter(|field| captured[Zone::Ordered].covers(field.name)).map(|field| field.name.text(&source.text));
    // `use Enum::*` is left out: any path into an enum resolves to the enum, so it would seem to provide every name.
    let is_module_path = |path: &str| !path.rsplit(':').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    let star_imports = captured.statements.iter().enumerate();
    let star_imports =
        star_imports.filter(|(_, statement)| statement.kind == ImportKind::Star && is_module_path(&statement.path));
    let block_star_imports = star_imports.filter_map(|(index, star)| Some((scopes.around(star.at).next()?, index)));
    let mut collector = Collector {
        source,
        facts: Facts { namespaces: structure.namespaces.clone(), flaw: source.flaw(), ..Facts::default() },
        lines: Lines::new(&source.text),
        namespace_spans: SpanTree::new(structure.namespace_spans.iter().map(|(span, _)| *span).collect()),
        top_level: SpanTree::new(structure.top_level.iter().map(|declaration| declaration.span).collect()),
        declaration_indices: Vec::new(),
        declared: FxHashMap::default(),
        export_of: Vec::new(),
        globals: FxHashMap::default(),
        path_bindings: FxHashMap::default(),
        star_bindings: FxHashMap::default(),
        star_imports: Vec::new(),
        block_star_imports: block_star_imports.take(MAX_TRACED_IMPORTS).collect(),
        is_used: vec![false; captured.statements.len()],
        named_at: Vec::new(),
        locals_at: Vec::new(),
        fields: fields.collect(),
    };
    collector.declare_all(&locals.globals);
    for statement in captured.statements.iter() {
        collector.import(statement, scopes.around(statement.at).next().is_none());
    }
    let mut referents = Vec::new();
    each_path(source, |path, first, whole| {
        if !locals.binding.covers(first) {
            referents.clear();
            referents.extend(locals.referents(path[0], first.start));
            collector.reference_path(path, whole, &referents);
        }
    });
    collector.use_methods();
    collector.finish()
}

impl<'s> Collector<'s> {
    pub fn namespace_at(&self, span: Span) -> u16 {
        self.namespace_spans.indices_around(span).next().map_or(0, |at| self.source.structure.namespace_spans[at].1)
    }

    /// Returns the table of [`Self::globals`] for a namespace. There is one per module if the language qualifies names,
    /// and otherwise one for the whole file.
    pub fn table(&self, namespace: u16) -> u16 {
        if self.source.language.qualifies_names { namespace } else { 0 }
    }

    fn declare_all(&mut self, globals: &[Span]) {
        let source = self.source;
        for (at, declaration) in source.structure.top_level.iter().enumerate() {
            let local = declaration.local.map(|name| name.text(&source.text));
            let export = Export {
                private: declaration.private,
                package_private: declaration.package_private,
                namespace: declaration.namespace,
                ..self.next_export(&declaration.name, declaration.name_at)
            };
            let index = self.declare(&declaration.name, local, declaration.kind, declaration.name_at, export);
            for name in source.captured[Zone::Exported].inside(Span { end: declaration.name_at, ..declaration.span }) {
                let line = self.lines.at(name.start);
                self.facts.exports.push(Export::new(name.text(&source.text).into(), Item::Declaration(index), line));
            }
            self.declaration_indices.push(index);
            // In `var a, b = f()`, the uses are recorded for `b`, so `a` is made to depend on `b`. A Go constant
            // without a value depends on the one before it.
            let Some(previous) = at.checked_sub(1) else { continue };
            let previous_index = self.declaration_indices[previous];
            if source.structure.top_level[previous].span == declaration.span {
                self.record(Item::Declaration(index), Some(previous_index), declaration.name_at, false);
            } else if declaration.local == Some(declaration.span) && declaration.kind == DeclarationKind::Variable {
                self.record(Item::Declaration(previous_index), Some(index), declaration.name_at, false);
            }
        }
        for name in globals {
            let word = name.text(&source.text);
            let export =
                Export { private: (source.language.is_private)(word, ""), ..self.next_export(word, name.start) };
            self.declare(word, Some(word), DeclarationKind::Variable, name.start, export);
        }
    }

    /// Returns an export for the declaration that will be added next.
    fn next_export(&self, name: &str, at: u32) -> Export {
        Export::new(name.into(), Item::Declaration(self.facts.declarations.len() as u32), self.lines.at(at))
    }

    fn declare(
        &mut self,
        name: &'s str,
        local: Option<&'s str>,
        kind: DeclarationKind,
        at: u32,
        export: Export,
    ) -> u32 {
        let language = self.source.language;
        let is_included = language.linking.takes_whole_files() || name == language.initializer;
        let export = Export { private: export.private || is_included, ..export };
        if let Some(&known) = self.declared.get(name) {
            // If several declarations share a name, the most visible one decides the export's visibility.
            let first = &mut self.facts.exports[self.export_of[known as usize]];
            (first.private, first.package_private) =
                (first.private, first.package_private).min((export.private, export.package_private));
            return known;
        }
        let (index, line, namespace) = (self.facts.declarations.len() as u32, export.line, export.namespace);
        self.declared.insert(name, index);
        self.facts.declarations.push(Declaration { name: name.into(), kind, line });
        self.export_of.push(self.facts.exports.len());
        self.facts.exports.push(export);
        if is_included {
            self.record(Item::Declaration(index), None, at, false);
        }
        if let Some(local) = local {
            self.globals.entry((self.table(namespace), local)).or_default().push(Global::Declaration(index));
        }
        index
    }

    pub fn add_import(&mut self, import: Import, if_missing: IfMissing) -> u32 {
        let if_missing = if import.optional { IfMissing::Expected } else { if_missing };
        let binding =
            Binding { import: self.facts.imports.len() as u32, access: Access::WHOLE, line: import.line, if_missing };
        self.facts.imports.push(import);
        self.facts.bindings.push(binding);
        self.facts.bindings.len() as u32 - 1
    }

    fn import(&mut self, statement: &'s ImportStatement, is_top_level: bool) {
        let (captured, language) = (&self.source.captured, self.source.language);
        let ImportStatement { path, kind, local, at, .. } = statement;
        let (line, namespace) = (self.lines.at(at.start), self.namespace_at(*at));
        let private = statement.private || !is_top_level;
        let import = Import {
            // `mod a;` does not run any code of `a`, so it counts as type-only.
            type_only: captured[Zone::TypeOnly].covers(*at) || *kind == ImportKind::Submodule,
            optional: captured[Zone::MayFail].covers(*at),
            private,
            is_nested: !is_top_level,
            namespace,
            ..Import::new(path, line, *kind)
        };
        let index = self.add_import(import, IfMissing::Error);
        if *kind == ImportKind::Star {
            self.star_imports.push(index);
            let is_reexported = is_top_level && namespace == 0 && language.linking.reexports_imports();
            if is_reexported {
                self.facts.star_exports.push(index);
            }
        }
        let Some(local) = local.as_deref().filter(|_| is_top_level) else { return };
        let first = language.first_name(local);
        let sources = self.globals.entry((self.table(namespace), first)).or_default();
        if sources.len() < MAX_TRACED_IMPORTS {
            sources.push(Global::Imported(index as usize));
        }
        if language.linking.reexports_imports() && first == local {
            let name = language.join(self.facts.namespace(namespace), local);
            let (target, package_private) = (Item::Binding(index), statement.package_private);
            self.facts.exports.push(Export { private, package_private, namespace, ..Export::new(name, target, line) });
        }
    }

    pub fn owner_at(&self, at: Span) -> Option<u32> {
        self.top_level.indices_around(at).next().map(|declaration| self.declaration_indices[declaration])
    }

    /// Records a use of `target` by the path at `at`. The item stands for the first `covered` names of the path.
    pub fn use_item(&mut self, target: Item, covered: usize, at: Span, type_only: bool) {
        self.named_at.push(NamedItem { at: at.start, item: target, covered });
        self.record(target, self.owner_at(at), at.start, type_only);
    }

    pub fn record(&mut self, target: Item, owner: Option<u32>, at: u32, type_only: bool) {
        if owner.map(Item::Declaration) != Some(target) {
            self.facts.uses.push(Use { target, owner, line: self.lines.at(at), type_only });
        }
    }

    /// Records a use for each import whose name is never mentioned but which may still matter, for its side effects or
    /// for the trait methods that it brings into scope.
    fn record_unused_imports(&mut self) {
        let language = self.source.language;
        for (index, statement) in self.source.captured.statements.iter().enumerate() {
            let is_needed = match statement.kind {
                ImportKind::Star if language.undeclared == Undeclared::StarImport => {
                    self.star_imports.get(MAX_TRACED_IMPORTS).is_some_and(|&untraced| index as u32 >= untraced)
                }
                ImportKind::Static | ImportKind::Named | ImportKind::Star => {
                    !self.is_used[index] && statement.private && language.imports_with_effects.contains(&statement.kind)
                }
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
        self.record_unused_imports();
        let language_facts = super::language_facts::read(self.source, &self.declaration_indices);
        // A computed `__all__` can change what any importer gets, so it counts as used by top-level code.
        if let Some(&list) = self
            .declared
            .get(self.source.language.export_list_variable)
            .filter(|_| language_facts.export_list.is_none())
        {
            self.record(Item::Declaration(list), None, 0, false);
        }
        if language_facts != LanguageFacts::default() {
            self.facts.language_facts = Some(language_facts.into());
        }
        let Source { captured, structure, language, .. } = self.source;
        for (declaration, &owner) in structure.top_level.iter().zip(&self.declaration_indices) {
            for span in declaration.extends.iter().flatten() {
                let named = &self.named_at[self.named_at.partition_point(|named| named.at < span.start)..];
                let inside = named.iter().take_while(|named| named.at < span.end);
                self.facts.extensions.extend(inside.take(4).map(|named| (owner, named.item)));
            }
        }
        let mut facts = self.facts;
        // Lowering recurses, so it is skipped for a tree that is too deep.
        if let Some(lower) = language.lower.filter(|_| facts.flaw != Some(Flaw::TooDeep)) {
            let mut lowering =
                Lowering::new(&self.source.text, &self.lines, &self.named_at, &self.locals_at, &captured.statements);
            stacker::maybe_grow(LOWERING_STACK_BYTES, 2 * LOWERING_STACK_BYTES, || {
                lower(&mut lowering, self.source.tree.root_node())
            });
            facts.model = lowering.model.finish();
        }
        facts.extensions.sort_by_key(|(owner, _)| *owner);
        facts.extensions.dedup();
        let lines = |zone: Zone| captured[zone].0.iter().map(|span| self.lines.at(span.start));
        facts.computed_imports = lines(Zone::Computed).collect();
        facts.injected_at = lines(Zone::Injected).next();
        facts.declares_tests = !captured[Zone::Test].0.is_empty();
        let is_listed = language.is_exact && facts.flaw.is_none() && captured[Zone::GeneratesNames].0.is_empty();
        facts.surface = match is_listed {
            true if captured[Zone::ReadsNamesDynamically].0.is_empty() => Surface::Declared,
            true => Surface::Assigned,
            false => Surface::Open,
        };
        for &(specifier, is_used) in (language.implicit_imports)(&facts, &self.source.text) {
            let import = Import::new(specifier, 1, ImportKind::Implied);
            if is_used { facts.push_opaque_import(import) } else { facts.imports.push(import) }
        }
        facts.exports.sort_by(|a, b| a.name.cmp(&b.name));
        facts.sort_and_shrink();
        facts
    }
}
