//! Captures one version of a changed file, with its imports resolved in the graph of that version.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use nexus_syntax::{Access, Export, Facts, ImportKind, Item, Linking, Name, Outline};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Version;
use super::loads::{Loads, scope_imports};
use crate::symbols::{Origin, Symbols};
use crate::{Content, FileId, Graph, Path};

/// What an imported name refers to. Files are identified by their path before the diff, so that versions can be
/// compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ImportTarget {
    Declared(Path, Name),
    Module(Path),
    /// The target is not a known declaration or module. The number is a hash of the import.
    External(u64),
}

pub(super) struct FileView {
    pub facts: Arc<Facts>,
    pub outline: Option<Arc<Outline>>,
    /// For each imported name, a hash of how it is written and what it refers to.
    pub bindings: Vec<(u64, ImportTarget)>,
    /// For each `export *`, its specifier, the module's path and the names that it re-exports.
    pub stars: Vec<(Name, Option<Path>, Option<Vec<Name>>)>,
    pub loads: Loads,
    /// The type-only exports. Each says whether its declaration is also a value, if that is known.
    pub erased: FxHashMap<Name, Option<bool>>,
    /// The imported names that code may need without mentioning them, such as Rust traits.
    scope_imports: Vec<u32>,
    /// The kind of import resolution that the file's language uses, or `None` for JS/TS.
    linking: Option<Linking>,
    is_facade: bool,
}

/// The imports that one declaration, or the top-level code, uses. Each list is sorted and has no duplicates.
#[derive(Default)]
pub(super) struct UsedImports<'v> {
    written: Vec<u64>,
    target: Vec<&'v ImportTarget>,
    /// The type-only imports that the code uses as values. They do not exist at run time.
    erased: Vec<&'v ImportTarget>,
}

impl UsedImports<'_> {
    /// Whether the code now uses different imports. That takes a change in both the spelling and the target, or in the
    /// number of type-only imports that are used as values.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.written != other.written && self.target != other.target || self.erased.len() != other.erased.len()
    }

    /// Whether `later` replaces one import by another, or uses more type-only imports as values.
    pub fn is_replaced_in(&self, later: &Self) -> bool {
        let has_more =
            |one: &Self, other: &Self| one.target.iter().any(|target| other.target.binary_search(target).is_err());
        self.differs_from(later) && has_more(self, later) && has_more(later, self)
            || later.erased.len() > self.erased.len()
    }
}

impl FileView {
    pub fn of(graph: &Graph, symbols: &Symbols, version: &Version, old_path: &dyn Fn(&Path) -> Path) -> Option<Self> {
        let (id, Content::Parsed { facts, .. }) = (graph.find(&version.path)?, &version.content) else { return None };
        let bindings = facts.bindings.iter().map(|binding| {
            let import = &facts.imports[binding.import as usize];
            let written =
                FxBuildHasher.hash_one((&import.specifier, &binding.access, import.kind == ImportKind::Mention));
            let target = match symbols.origin_of(id, binding) {
                Origin::Declaration(home, index) => {
                    let name = graph[home].facts().declarations[index as usize].name.clone();
                    ImportTarget::Declared(old_path(&graph[home].path), name)
                }
                Origin::Missing { module, name, .. } => {
                    ImportTarget::Declared(old_path(&graph[module].path), name.into())
                }
                Origin::Module(module) => ImportTarget::Module(old_path(&graph[module].path)),
                Origin::Unknown => match graph[id].source(binding) {
                    Some((module, used_imports)) => {
                        ImportTarget::External(FxBuildHasher.hash_one((old_path(&graph[module].path), used_imports)))
                    }
                    None => ImportTarget::External(written),
                },
            };
            (written, target)
        });
        let stars = facts.star_exports.iter().map(|&import| {
            let module = graph[id].starred(import);
            let names = module.and_then(|module| symbols.star_names(module));
            let names = names.map(|names| names.into_iter().map(Name::from).collect::<Vec<_>>());
            (
                facts.imports[import as usize].specifier.clone(),
                module.map(|module| old_path(&graph[module].path)),
                names,
            )
        });
        let stars: Vec<_> = stars.collect();
        let erased =
            facts.star_exports.iter().zip(&stars).filter(|(import, _)| facts.imports[**import as usize].type_only);
        let erased =
            erased.flat_map(|(_, (.., names))| names.iter().flatten()).filter(|name| facts.export(name).is_none());
        let erased = erased
            .chain(facts.exports.iter().filter(|export| is_type_only_export(facts, export)).map(|export| &export.name));
        let erased = erased
            .filter(|_| graph[id].language.is_none())
            .map(|name| (name.clone(), is_value(graph, symbols, id, name)));
        Some(Self {
            erased: erased.collect(),
            loads: Loads::of(graph, &graph[id], old_path),
            scope_imports: scope_imports(graph, symbols, id),
            facts: Arc::clone(facts),
            outline: version.outline.clone(),
            bindings: bindings.collect(),
            stars,
            linking: graph[id].language.map(|language| language.linking),
            is_facade: graph[id].is_facade(),
        })
    }

    /// Returns the imports that each declaration uses, by its name. The key `None` is the top-level code.
    pub fn used_imports(&self) -> BTreeMap<Option<&str>, UsedImports<'_>> {
        let mut used_imports = BTreeMap::<_, UsedImports>::new();
        for used in &self.facts.uses {
            if let Item::Binding(index) = used.target
                && (used.owner.is_some() || !self.only_brings_into_scope(index))
                && !self.is_unmatched_guess(index)
            {
                let owner = used.owner.map(|owner| self.facts.declarations[owner as usize].name.as_str());
                let (written, target) = &self.bindings[index as usize];
                let used_imports = used_imports.entry(owner).or_default();
                used_imports.written.push(*written);
                used_imports.target.push(target);
                // Only TypeScript marks a use as type-only, so any use in Python may need the value.
                let import = &self.facts.imports[self.facts.bindings[index as usize].import as usize];
                let is_needed = !used.type_only || self.linking == Some(Linking::Python);
                if import.type_only && is_needed {
                    used_imports.erased.push(target);
                }
            }
        }
        for used_imports in used_imports.values_mut() {
            used_imports.written.sort_unstable();
            used_imports.written.dedup();
            used_imports.target.sort_unstable();
            used_imports.target.dedup();
            used_imports.erased.sort_unstable();
            used_imports.erased.dedup();
        }
        used_imports
    }

    /// Whether an import only brings names into scope and runs no code, as the import of a trait does.
    fn only_brings_into_scope(&self, binding: u32) -> bool {
        let import = &self.facts.imports[self.facts.bindings[binding as usize].import as usize];
        self.linking != Some(Linking::Python) && matches!(import.kind, ImportKind::Named | ImportKind::Star)
            || import.kind == ImportKind::Implied
    }

    /// Whether a binding is a Rust method or bare name that was recorded in case an import supplies it, and none does.
    fn is_unmatched_guess(&self, binding: u32) -> bool {
        let import = &self.facts.imports[self.facts.bindings[binding as usize].import as usize];
        self.linking == Some(Linking::Rust)
            && matches!(import.kind, ImportKind::Method | ImportKind::Mention)
            && !import.specifier.contains("::")
            && matches!(self.bindings[binding as usize].1, ImportTarget::External(_))
    }

    /// Whether `later` dropped an import that code may need without mentioning it, such as a trait.
    pub fn loses_a_scope_import(&self, later: &Self) -> bool {
        let (written, target): (FxHashSet<u64>, FxHashSet<_>) = later.bindings.iter().map(|(a, b)| (*a, b)).unzip();
        let mut scope_imports = self.scope_imports.iter().map(|&index| &self.bindings[index as usize]);
        scope_imports.any(|scope_import| !written.contains(&scope_import.0) && !target.contains(&scope_import.1))
    }

    /// Whether the language runs a file from top to bottom, so that the order of declarations matters.
    pub fn runs_in_order(&self) -> bool {
        matches!(self.linking, None | Some(Linking::Python))
    }

    /// Whether an export is merely one of the file's own imports, which other files can reach but are not meant to.
    pub fn is_incidental(&self, name: &str) -> bool {
        let imports = &self.facts.imports;
        !self.is_facade
            && match self.facts.export(name) {
                Some(&Export { target: Item::Binding(index), private, .. }) => {
                    private && imports[index as usize].kind != ImportKind::Submodule
                }
                Some(_) => false,
                None => self.facts.star_exports.iter().all(|&import| imports[import as usize].private),
            }
    }

    pub fn star_exports_name(&self, name: &str) -> bool {
        let mut lists = self.stars.iter().filter_map(|(_, _, names)| names.as_ref());
        lists.any(|names| names.binary_search_by(|known| known.as_str().cmp(name)).is_ok())
    }

    pub fn exports_name(&self, name: &str) -> bool {
        self.facts.export(name).is_some() || self.star_exports_name(name)
    }
}

fn is_type_only_export(facts: &Facts, export: &Export) -> bool {
    export.type_only
        || matches!(export.target, Item::Binding(at) if facts.imports[facts.bindings[at as usize].import as usize].type_only)
}

fn is_value(graph: &Graph, symbols: &Symbols, module: FileId, name: &str) -> Option<bool> {
    match symbols.origin(module, Access::named(name)) {
        Origin::Declaration(home, index) => Some(!graph[home].facts().declarations[index as usize].kind.is_type()),
        Origin::Module(_) => Some(true),
        _ => None,
    }
}
