//! One version of a changed file, with its imports resolved in the graph of that version.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use nexus_syntax::{Export, Facts, ImportKind, Item, Linking, Name, Outline};
use rustc_hash::FxBuildHasher;

use super::Version;
use crate::symbols::{Origin, Symbols};
use crate::{Content, Graph, Path};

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
    runs_imports: bool,
    is_facade: bool,
}

/// The imports that a declaration, or top-level code, uses. Sorted, without repeats.
#[derive(Default)]
pub(super) struct Taken<'v> {
    written: Vec<u64>,
    meant: Vec<&'v Referent>,
}

impl Taken<'_> {
    /// Spelling an import another way changes nothing, and neither does a change at its other end.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.written != other.written && self.meant != other.meant
    }
}

impl View {
    pub fn of(graph: &Graph, symbols: &Symbols, version: &Version, old_path: &dyn Fn(&Path) -> Path) -> Option<Self> {
        let (id, Content::Parsed { facts, .. }) = (graph.find(&version.path)?, &version.content) else { return None };
        let bindings = facts.bindings.iter().map(|binding| {
            let written = FxBuildHasher.hash_one((&facts.imports[binding.import as usize].specifier, &binding.access));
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
            let names = names.map(|names| names.into_iter().map(Name::from).collect());
            (facts.imports[import as usize].specifier.clone(), module.map(|it| old_path(&graph[it].path)), names)
        });
        Some(Self {
            facts: Arc::clone(facts),
            outline: version.outline.clone(),
            bindings: bindings.collect(),
            stars: stars.collect(),
            runs_imports: graph[id].language.is_some_and(|language| language.linking == Linking::Python),
            is_facade: graph[id].is_facade(),
        })
    }

    /// By the name of the owner; top-level code has none.
    pub fn taken(&self) -> BTreeMap<Option<&str>, Taken<'_>> {
        let mut taken = BTreeMap::<_, Taken>::new();
        for used in &self.facts.uses {
            if let Item::Binding(index) = used.target
                && (used.owner.is_some() || !self.only_opens(index))
            {
                let owner = used.owner.map(|owner| self.facts.declarations[owner as usize].name.as_str());
                let (written, meant) = &self.bindings[index as usize];
                let taken = taken.entry(owner).or_default();
                taken.written.push(*written);
                taken.meant.push(meant);
            }
        }
        for taken in taken.values_mut() {
            taken.written.sort_unstable();
            taken.written.dedup();
            taken.meant.sort_unstable();
            taken.meant.dedup();
        }
        taken
    }

    /// Whether a binding merely brings names into sight, as importing a trait does, and runs nothing.
    fn only_opens(&self, binding: u32) -> bool {
        let import = &self.facts.imports[self.facts.bindings[binding as usize].import as usize];
        !self.runs_imports && matches!(import.kind, ImportKind::Named | ImportKind::Star)
            || import.kind == ImportKind::Implied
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
