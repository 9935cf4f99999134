//! One version of a changed file, with its imports resolved in the graph of that version.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use nexus_syntax::{Access, Export, Facts, ImportKind, Item, Linking, Name, Outline};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Version;
use super::loads::{Loads, openers};
use crate::symbols::{Origin, Symbols};
use crate::{Content, FileId, Graph, Path};

/// What a binding or star export refers to. Files go by the path that they had before the diff.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Referent {
    Declared(Path, Name),
    Module(Path),
    /// A hash of the import as it is written.
    Outside(u64),
}

pub(super) struct View {
    pub facts: Arc<Facts>,
    pub outline: Option<Arc<Outline>>,
    /// For each binding: a hash of how it is written, and what it means.
    pub bindings: Vec<(u64, Referent)>,
    /// For each star export: its specifier, its module, and the names that come through it.
    pub stars: Vec<(Name, Option<Path>, Option<Vec<Name>>)>,
    pub loads: Loads,
    /// The exports of which only the type is given out, each with whether it is known to be a value too.
    pub erased: FxHashMap<Name, Option<bool>>,
    openers: Vec<u32>,
    /// `None` for JS/TS.
    linking: Option<Linking>,
    is_facade: bool,
}

/// The imports that a declaration, or top-level code, uses. Sorted, without repeats.
#[derive(Default)]
pub(super) struct Taken<'v> {
    written: Vec<u64>,
    meant: Vec<&'v Referent>,
    /// Those that it may need at run time, though they are not there then.
    erased: Vec<&'v Referent>,
}

impl Taken<'_> {
    /// Spelling an import another way changes nothing, and neither does a change at its other end.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.written != other.written && self.meant != other.meant || self.erased.len() != other.erased.len()
    }

    /// Whether `later` takes something new in place of something old, or needs more that is erased.
    pub fn is_swapped_in(&self, later: &Self) -> bool {
        let has_more = |one: &Self, other: &Self| one.meant.iter().any(|it| other.meant.binary_search(it).is_err());
        self.differs_from(later) && has_more(self, later) && has_more(later, self)
            || later.erased.len() > self.erased.len()
    }
}

impl View {
    pub fn of(graph: &Graph, symbols: &Symbols, version: &Version, old_path: &dyn Fn(&Path) -> Path) -> Option<Self> {
        let (id, Content::Parsed { facts, .. }) = (graph.find(&version.path)?, &version.content) else { return None };
        let bindings = facts.bindings.iter().map(|binding| {
            let import = &facts.imports[binding.import as usize];
            let written =
                FxBuildHasher.hash_one((&import.specifier, &binding.access, import.kind == ImportKind::Mention));
            let meant = match symbols.origin_of(id, binding) {
                Origin::Declaration(home, index) => {
                    let name = graph[home].facts().declarations[index as usize].name.clone();
                    Referent::Declared(old_path(&graph[home].path), name)
                }
                Origin::Missing { module, name, .. } => Referent::Declared(old_path(&graph[module].path), name.into()),
                Origin::Module(module) => Referent::Module(old_path(&graph[module].path)),
                Origin::Unknown => match graph[id].source(binding) {
                    Some((module, taken)) => {
                        Referent::Outside(FxBuildHasher.hash_one((old_path(&graph[module].path), taken)))
                    }
                    None => Referent::Outside(written),
                },
            };
            (written, meant)
        });
        let stars = facts.star_exports.iter().map(|&import| {
            let module = graph[id].starred(import);
            let names = module.and_then(|module| symbols.star_names(module));
            let names = names.map(|names| names.into_iter().map(Name::from).collect::<Vec<_>>());
            (facts.imports[import as usize].specifier.clone(), module.map(|it| old_path(&graph[it].path)), names)
        });
        let stars: Vec<_> = stars.collect();
        let erased = facts.star_exports.iter().zip(&stars).filter(|(it, _)| facts.imports[**it as usize].type_only);
        let erased = erased.flat_map(|(_, (.., names))| names.iter().flatten()).filter(|it| facts.export(it).is_none());
        let erased = erased.chain(facts.exports.iter().filter(|it| is_erased(facts, it)).map(|it| &it.name));
        let erased =
            erased.filter(|_| graph[id].language.is_none()).map(|it| (it.clone(), is_value(graph, symbols, id, it)));
        Some(Self {
            erased: erased.collect(),
            loads: Loads::of(graph, &graph[id], old_path),
            openers: openers(graph, symbols, id),
            facts: Arc::clone(facts),
            outline: version.outline.clone(),
            bindings: bindings.collect(),
            stars,
            linking: graph[id].language.map(|language| language.linking),
            is_facade: graph[id].is_facade(),
        })
    }

    /// By the name of the owner; top-level code has none.
    pub fn taken(&self) -> BTreeMap<Option<&str>, Taken<'_>> {
        let mut taken = BTreeMap::<_, Taken>::new();
        for used in &self.facts.uses {
            if let Item::Binding(index) = used.target
                && (used.owner.is_some() || !self.only_opens(index))
                && !self.is_idle_guess(index)
            {
                let owner = used.owner.map(|owner| self.facts.declarations[owner as usize].name.as_str());
                let (written, meant) = &self.bindings[index as usize];
                let taken = taken.entry(owner).or_default();
                taken.written.push(*written);
                taken.meant.push(meant);
                // Only in TypeScript does a use say whether it needs a value.
                let import = &self.facts.imports[self.facts.bindings[index as usize].import as usize];
                let is_needed = !used.type_only || self.linking == Some(Linking::Python);
                taken.erased.extend((import.type_only && is_needed).then_some(meant));
            }
        }
        for taken in taken.values_mut() {
            taken.written.sort_unstable();
            taken.written.dedup();
            taken.meant.sort_unstable();
            taken.meant.dedup();
            taken.erased.sort_unstable();
            taken.erased.dedup();
        }
        taken
    }

    /// Whether a binding merely brings names into sight, as importing a trait does, and runs nothing.
    fn only_opens(&self, binding: u32) -> bool {
        let import = &self.facts.imports[self.facts.bindings[binding as usize].import as usize];
        self.linking != Some(Linking::Python) && matches!(import.kind, ImportKind::Named | ImportKind::Star)
            || import.kind == ImportKind::Implied
    }

    /// A Rust method or lone name is only a binding while some import might supply it. One that none does says nothing.
    fn is_idle_guess(&self, binding: u32) -> bool {
        let import = &self.facts.imports[self.facts.bindings[binding as usize].import as usize];
        self.linking == Some(Linking::Rust)
            && matches!(import.kind, ImportKind::Method | ImportKind::Mention)
            && !import.specifier.contains("::")
            && matches!(self.bindings[binding as usize].1, Referent::Outside(_))
    }

    /// Whether `later` lacks an import that code may need without naming it.
    pub fn loses_an_opener(&self, later: &Self) -> bool {
        let (written, meant): (FxHashSet<u64>, FxHashSet<_>) = later.bindings.iter().map(|(a, b)| (*a, b)).unzip();
        let mut openers = self.openers.iter().map(|&index| &self.bindings[index as usize]);
        openers.any(|opener| !written.contains(&opener.0) && !meant.contains(&opener.1))
    }

    /// Whether a declaration is only there once the code above it has run.
    pub fn runs_in_order(&self) -> bool {
        matches!(self.linking, None | Some(Linking::Python))
    }

    /// Whether an export is only an import that others could take from here, but are not meant to.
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

    pub fn passes_on(&self, name: &str) -> bool {
        let mut lists = self.stars.iter().filter_map(|(_, _, names)| names.as_ref());
        lists.any(|names| names.binary_search_by(|known| known.as_str().cmp(name)).is_ok())
    }

    pub fn gives_out(&self, name: &str) -> bool {
        self.facts.export(name).is_some() || self.passes_on(name)
    }
}

fn is_erased(facts: &Facts, export: &Export) -> bool {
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
