//! Turns the marks of a file into facts.
//!
//! Each distinct path that leaves the file becomes an import of its own, because only the graph
//! knows which file declares it and where in the path the module ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;
use super::captures::Zone;
use super::lowering::{Lowering, NamedItem};
use super::marks::{Span, Statement};
use super::scopes::{Locals, Nest, each_path};
use crate::languages::Undeclared;
use crate::lines::Lines;
use crate::{
    Access, Binding, Declaration, DeclarationKind, Export, Extras, Facts, Flaw, IfMissing, Import, ImportKind, Item,
    Name, Surface, Use,
};

/// How many statements a name is traced to, or the cost would be their product. Top-level code uses all of a later one.
pub(super) const MAX_SOURCES: usize = 64;

const LOWERING_STACK_BYTES: usize = 8 << 20;

/// What a name stands for at the top of a module.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Global {
    Declaration(u32),
    /// A position in the statements, which is also that of its import and of its binding.
    Imported(usize),
}

pub(super) struct Collector<'s> {
    pub source: &'s Source<'s>,
    pub facts: Facts,
    pub lines: Lines,
    regions: Nest,
    parts: Nest,
    /// The declaration of each part.
    pub owners: Vec<u32>,
    declared: FxHashMap<&'s str, u32>,
    /// The position of each declaration's export.
    export_of: Vec<usize>,
    pub globals: FxHashMap<(u16, &'s str), Vec<Global>>,
    pub mentioned: FxHashMap<(u16, ImportKind, Name), u32>,
    pub starred: FxHashMap<(u32, Access), u32>,
    pub stars: Vec<u32>,
    /// Each star import that stands in a block, with that block and its position in the statements.
    pub block_stars: Vec<(Span, usize)>,
    pub is_used: Vec<bool>,
    /// What each path in the code starts with, in order.
    named_at: Vec<NamedItem>,
    /// Where a path starts with a local, in order.
    pub locals_at: Vec<u32>,
    /// The names of fields, if the file has keys that may be such.
    pub fields: FxHashSet<&'s str>,
}

pub(super) fn collect(source: &Source) -> Facts {
    let (marks, structure) = (&source.marks, &source.structure);
    let scopes = Nest::new(marks.scopes.clone());
    let mut locals = Locals::new(source, &scopes);
    let declared = marks.declared.iter().filter(|_| !marks[Zone::Key].0.is_empty());
    let fields = declared.filter(|it| marks[Zone::Ordered].holds(it.name)).map(|it| it.name.text(&source.text));
    // A path into an enum leads to the enum whatever follows, so it would seem to have every name.
    let is_of_a_module = |path: &str| !path.rsplit(':').next().is_some_and(|last| last.starts_with(char::is_uppercase));
    let stars = marks.statements.iter().enumerate();
    let stars = stars.filter(|(_, statement)| statement.kind == ImportKind::Star && is_of_a_module(&statement.path));
    let block_stars = stars.filter_map(|(index, star)| Some((scopes.around(star.at).next()?, index)));
    let mut collector = Collector {
        source,
        facts: Facts { namespaces: structure.namespaces.clone(), flaw: source.flaw(), ..Facts::default() },
        lines: Lines::new(&source.text),
        regions: Nest::new(structure.regions.iter().map(|(span, _)| *span).collect()),
        parts: Nest::new(structure.parts.iter().map(|part| part.span).collect()),
        owners: Vec::new(),
        declared: FxHashMap::default(),
        export_of: Vec::new(),
        globals: FxHashMap::default(),
        mentioned: FxHashMap::default(),
        starred: FxHashMap::default(),
        stars: Vec::new(),
        block_stars: block_stars.take(MAX_SOURCES).collect(),
        is_used: vec![false; marks.statements.len()],
        named_at: Vec::new(),
        locals_at: Vec::new(),
        fields: fields.collect(),
    };
    collector.declare_all(&locals.globals);
    marks.statements.iter().for_each(|it| collector.import(it, scopes.around(it.at).next().is_none()));
    let mut meanings = Vec::new();
    each_path(source, |path, first, whole| {
        if !locals.binding.holds(first) {
            meanings.clear();
            meanings.extend(locals.meanings(path[0], first.start));
            collector.reference_path(path, whole, &meanings);
        }
    });
    collector.use_methods();
    collector.finish()
}

impl<'s> Collector<'s> {
    pub fn namespace_at(&self, span: Span) -> u16 {
        self.regions.positions(span).next().map_or(0, |at| self.source.structure.regions[at].1)
    }

    /// Where a top-level name is visible: in its own module, or in all of the file.
    pub fn table(&self, namespace: u16) -> u16 {
        if self.source.language.qualifies { namespace } else { 0 }
    }

    fn declare_all(&mut self, globals: &[Span]) {
        let source = self.source;
        for (at, part) in source.structure.parts.iter().enumerate() {
            let local = part.local.map(|name| name.text(&source.text));
            let export = Export {
                private: part.private,
                confined: part.confined,
                namespace: part.namespace,
                ..self.next_export(&part.name, part.name_at)
            };
            let index = self.declare(&part.name, local, part.kind, part.name_at, export);
            for name in source.marks[Zone::Exported].inside(Span { end: part.name_at, ..part.span }) {
                let line = self.lines.at(name.start);
                self.facts.exports.push(Export::new(name.text(&source.text).into(), Item::Declaration(index), line));
            }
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
            let export =
                Export { private: (source.language.is_private)(word, ""), ..self.next_export(word, name.start) };
            self.declare(word, Some(word), DeclarationKind::Variable, name.start, export);
        }
    }

    /// The export of the declaration that comes next.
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
            // A name is as visible as the most visible thing that bears it.
            let first = &mut self.facts.exports[self.export_of[known as usize]];
            (first.private, first.confined) = (first.private, first.confined).min((export.private, export.confined));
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
            is_nested: !is_top_level,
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
            let (target, confined) = (Item::Binding(index), statement.confined);
            self.facts.exports.push(Export { private, confined, namespace, ..Export::new(name, target, line) });
        }
    }

    pub fn owner_at(&self, at: Span) -> Option<u32> {
        self.parts.positions(at).next().map(|part| self.owners[part])
    }

    /// `covered` is how many names of the path at `at` the item stands for.
    pub fn use_item(&mut self, target: Item, covered: usize, at: Span, type_only: bool) {
        self.named_at.push(NamedItem { at: at.start, item: target, covered });
        self.record(target, self.owner_at(at), at.start, type_only);
    }

    pub fn record(&mut self, target: Item, owner: Option<u32>, at: u32, type_only: bool) {
        if owner.map(Item::Declaration) != Some(target) {
            self.facts.uses.push(Use { target, owner, line: self.lines.at(at), type_only });
        }
    }

    /// A statement whose name never comes up is there for its effect, or for the methods that it brings.
    fn use_the_unused(&mut self) {
        let language = self.source.language;
        for (index, statement) in self.source.marks.statements.iter().enumerate() {
            let is_needed = match statement.kind {
                ImportKind::Star if language.undeclared == Undeclared::Starred => {
                    self.stars.get(MAX_SOURCES).is_some_and(|&untraced| index as u32 >= untraced)
                }
                ImportKind::Static | ImportKind::Named | ImportKind::Star => {
                    !self.is_used[index] && statement.private && language.needed_unused.contains(&statement.kind)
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
        self.use_the_unused();
        let extras = super::extras::read(self.source, &self.owners);
        // What a computed list lets a star take can be anything that the file has.
        if let Some(&list) = self.declared.get(self.source.language.star_list).filter(|_| extras.star_list.is_none()) {
            self.record(Item::Declaration(list), None, 0, false);
        }
        self.facts.extras = (extras != Extras::default()).then(|| extras.into());
        let Source { marks, structure, language, .. } = self.source;
        for (part, &owner) in structure.parts.iter().zip(&self.owners) {
            for span in part.extends.iter().flatten() {
                let named = &self.named_at[self.named_at.partition_point(|named| named.at < span.start)..];
                let inside = named.iter().take_while(|named| named.at < span.end);
                self.facts.extensions.extend(inside.take(4).map(|named| (owner, named.item)));
            }
        }
        let mut facts = self.facts;
        // Lowering recurses, which is safe on a tree of bounded depth.
        if let Some(lower) = language.lower.filter(|_| facts.flaw != Some(Flaw::TooDeep)) {
            let mut lowering =
                Lowering::new(&self.source.text, &self.lines, &self.named_at, &self.locals_at, &marks.statements);
            stacker::maybe_grow(LOWERING_STACK_BYTES, 2 * LOWERING_STACK_BYTES, || {
                lower(&mut lowering, self.source.tree.root_node())
            });
            facts.model = lowering.model.finish();
        }
        facts.extensions.sort_by_key(|(owner, _)| *owner);
        facts.extensions.dedup();
        let lines = |zone: Zone| marks[zone].0.iter().map(|span| self.lines.at(span.start));
        facts.computed_imports = lines(Zone::Computed).collect();
        facts.injected_at = lines(Zone::Injected).next();
        facts.declares_tests = !marks[Zone::Test].0.is_empty();
        let is_listed = language.is_exact && facts.flaw.is_none() && marks[Zone::Open].0.is_empty();
        facts.surface = match is_listed {
            true if marks[Zone::Ajar].0.is_empty() => Surface::Declared,
            true => Surface::Assigned,
            false => Surface::Open,
        };
        for &(specifier, is_used) in (language.implied)(&facts, &self.source.text) {
            let import = Import::new(specifier, 1, ImportKind::Implied);
            if is_used { facts.push_opaque_import(import) } else { facts.imports.push(import) }
        }
        facts.exports.sort_by(|a, b| a.name.cmp(&b.name));
        facts.settle();
        facts
    }
}
