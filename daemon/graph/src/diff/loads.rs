//! Compares the side effects of a file's imports: which modules run in which order, and which traits come into scope.

use std::hash::BuildHasher;

use nexus_syntax::{Access, Binding, DeclarationKind, Import, ImportKind, Item, Linking, language_of};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::symbols::{Origin, Symbols};
use crate::{File, FileId, Graph, Link, Path, paths};

/// The standard Rust traits that are imported for their methods. Those in `ops` and `os` are recognised by their path.
const STANDARD_TRAITS: [&str; 31] = [
    "Any",
    "Binary",
    "Borrow",
    "BorrowMut",
    "BufRead",
    "BuildHasher",
    "Debug",
    "Display",
    "Error",
    "FromIterator",
    "FromStr",
    "Future",
    "GlobalAlloc",
    "Hash",
    "Hasher",
    "IntoFuture",
    "IsTerminal",
    "LowerHex",
    "Pointer",
    "Product",
    "Read",
    "Seek",
    "Sum",
    "Termination",
    "ToOwned",
    "ToSocketAddrs",
    "ToString",
    "TryFrom",
    "TryInto",
    "UpperHex",
    "Write",
];

/// One module that a file runs by importing it.
struct Load {
    /// A hash of the module's path before the diff, or of the specifier if it resolves to no file.
    module: u64,
    /// Whether the module is imported only for its side effects.
    is_effect: bool,
    /// Whether it matters which modules run before this one.
    is_order_sensitive: bool,
    /// Whether the module is a style sheet. Their order matters, since a later one overrides an earlier one.
    is_style: bool,
    /// Whether the specifier has a `.js` extension that Node requires.
    needs_extension: bool,
}

/// The modules that a file runs, each once and in order.
pub(super) struct Loads {
    all: Vec<Load>,
    /// Whether adding or removing a side-effect import must be detected here, because it leaves no use in the facts.
    hides_effects: bool,
}

impl Loads {
    pub fn of(graph: &Graph, file: &File, old_path: &dyn Fn(&Path) -> Path) -> Self {
        let (facts, is_python) =
            (file.facts(), file.language.is_some_and(|language| language.linking == Linking::Python));
        let is_es_module = file.path.ends_with(".mjs")
            || graph.layout.manifests_of(&file.path).next().is_some_and(|(_, manifest)| manifest.0["type"] == "module");
        let runs = |import: &Import| match import.kind {
            ImportKind::Static => file.language.is_none() || is_python,
            ImportKind::Named => is_python,
            kind => matches!(kind, ImportKind::Require | ImportKind::Searched),
        };
        let effects = if is_python { unused_modules(file) } else { run_for_effect(file) };
        let mut imports: Vec<_> =
            facts.imports.iter().zip(0..).filter(|(import, _)| runs(import) && !import.type_only).collect();
        imports.sort_by_key(|(import, _)| import.line);
        let loads = imports.into_iter().map(|(import, index)| {
            let path = file.link(index).files().first().map(|&id| old_path(&graph[id].path));
            let name = paths::name(&import.specifier);
            let is_effect = effects.contains(&index);
            Load {
                module: FxBuildHasher.hash_one(path.as_deref().unwrap_or(&import.specifier)),
                is_effect,
                // Python has no syntax for a side-effect import, and an unused external import is usually a leftover.
                is_order_sensitive: is_effect && (!is_python || path.is_some()),
                is_style: !is_python && language_of(name) == "css",
                needs_extension: is_es_module && import.specifier.starts_with('.') && name.ends_with(".js"),
            }
        });
        let mut seen = FxHashSet::default();
        Self { all: loads.filter(|load| seen.insert(load.module)).collect(), hides_effects: is_python }
    }

    /// Whether a side-effect import was added, removed or reordered, or an import lost an extension that Node requires.
    pub fn differ_from(&self, earlier: &Self) -> bool {
        let modules = |loads: &Self, wanted: fn(&Load) -> bool| -> FxHashSet<u64> {
            loads.all.iter().filter(|load| wanted(load)).map(|load| load.module).collect()
        };
        let shared = &modules(self, |_| true) & &modules(earlier, |_| true);
        let effects = &modules(self, |load| load.is_effect) | &modules(earlier, |load| load.is_effect);
        let placed = &modules(self, |load| load.is_order_sensitive) | &modules(earlier, |load| load.is_order_sensitive);
        let styles = |loads: &Self| -> Vec<u64> {
            loads
                .all
                .iter()
                .filter(|load| load.is_style && shared.contains(&load.module))
                .map(|load| load.module)
                .collect()
        };
        // Pair each order-sensitive module with the sum of the hashes of the modules that run before it.
        let order = |loads: &Self| -> Vec<(u64, u64)> {
            let modules = loads.all.iter().map(|load| load.module).filter(|module| shared.contains(module));
            let sums =
                modules.scan(0u64, |sum, module| Some((module, std::mem::replace(sum, sum.wrapping_add(module)))));
            sums.filter(|(module, _)| placed.contains(module)).collect()
        };
        self.hides_effects && !effects.is_subset(&shared)
            || order(self) != order(earlier)
            || styles(self) != styles(earlier)
            || !modules(earlier, |load| load.needs_extension).is_disjoint(&modules(self, |load| !load.needs_extension))
    }
}

/// Returns the imports that are there for their side effects, such as `import "a"`, `require("a").config()` and
/// `#include "a"`.
fn run_for_effect(file: &File) -> FxHashSet<u32> {
    let facts = file.facts();
    let at_top_level = facts.uses.iter().filter(|used| used.owner.is_none());
    let effects = at_top_level.filter_map(|used| {
        let Item::Binding(index) = used.target else { return None };
        let binding = &facts.bindings[index as usize];
        let import = &facts.imports[binding.import as usize];
        let is_run_at_once = import.kind != ImportKind::Static && import.line == used.line;
        (binding.access == Access::LOAD || is_run_at_once).then_some(binding.import)
    });
    effects.collect()
}

/// Returns the Python imports `from a import b` where `b` is never used and may be a module.
fn unused_modules(file: &File) -> FxHashSet<u32> {
    let facts = file.facts();
    let members = facts.imports.iter().filter(|import| import.kind == ImportKind::Member);
    let entered: FxHashSet<_> =
        members.flat_map(|import| import.specifier.match_indices('.').map(|(at, _)| &import.specifier[..at])).collect();
    let unused = facts.exports.iter().filter(|_| !file.is_facade()).filter_map(|export| {
        let Item::Binding(index) = export.target else { return None };
        let binding = &facts.bindings[index as usize];
        let specifier = facts.imports[binding.import as usize].specifier.as_str();
        let is_named = !facts.uses_of(export.target).is_empty() || entered.contains(specifier);
        let may_be_module =
            file.source(binding).map_or(*file.link(binding.import) != Link::Nothing, |source| source.1.is_whole());
        (!is_named && may_be_module).then_some(binding.import)
    });
    unused.collect()
}

/// Returns the imported names that code may need without mentioning them: traits, extension functions and star imports.
pub(super) fn scope_imports(graph: &Graph, symbols: &Symbols, id: FileId) -> Vec<u32> {
    let file = &graph[id];
    let Some(language) = file.language.filter(|language| language.linking != Linking::Python) else {
        return Vec::new();
    };
    let facts = file.facts();
    let is_trait = |binding: &Binding, path: &str| match symbols.origin_of(id, binding) {
        Origin::Declaration(home, at) => {
            graph[home].facts().declarations[at as usize].kind == DeclarationKind::Interface
        }
        _ => may_be_trait(path, language.last_name(path)),
    };
    let opens = |import: &Import, index: u32| match import.kind {
        ImportKind::Star => import.private,
        ImportKind::Named => {
            facts.uses_of(Item::Binding(index)).iter().any(|used| used.owner.is_none())
                && (!language.is_exact
                    || language.linking == Linking::Rust
                        && is_trait(&facts.bindings[index as usize], &import.specifier))
        }
        _ => false,
    };
    let bindings = facts.bindings.iter().zip(0..);
    bindings
        .filter(|(binding, index)| opens(&facts.imports[binding.import as usize], *index))
        .map(|(_, index)| index)
        .collect()
}

/// Guesses whether an external Rust path names a trait. `name` is the last name of the path.
fn may_be_trait(path: &str, name: &str) -> bool {
    let mut names = path.trim_start_matches(':').split("::");
    let is_in_prelude = matches!(names.next(), Some("std" | "core" | "alloc"));
    name.starts_with(char::is_uppercase)
        && (!is_in_prelude || matches!(names.next(), Some("ops" | "os")) || STANDARD_TRAITS.contains(&name))
}
