//! What the imports of a file do beside supplying names: they run modules, in an order, and bring methods into sight.

use std::hash::BuildHasher;

use nexus_syntax::{Access, Binding, DeclarationKind, Import, ImportKind, Item, Linking, language_of};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::symbols::{Origin, Symbols};
use crate::{File, FileId, Graph, Link, Path, paths};

/// The traits of Rust's standard library that are imported for their methods, beside those in `ops` and `os`.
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

struct Load {
    /// A hash of the path that its file had before the diff, or else of the specifier.
    module: u64,
    /// It is there for what running it does.
    is_effect: bool,
    /// What runs before it matters.
    has_place: bool,
    /// A later style sheet wins over an earlier one.
    is_style: bool,
    /// Node needs the extension that the specifier has.
    is_spelled_out: bool,
}

/// Each module that a file runs, once and in order.
pub(super) struct Loads {
    all: Vec<Load>,
    /// Whether no use shows an effect, so that its coming or going is only seen here.
    hides_effects: bool,
}

impl Loads {
    pub fn of(graph: &Graph, file: &File, old_path: &dyn Fn(&Path) -> Path) -> Self {
        let (facts, is_python) = (file.facts(), file.language.is_some_and(|it| it.linking == Linking::Python));
        let is_es_module = file.path.ends_with(".mjs")
            || graph.layout.manifests_of(&file.path).next().is_some_and(|(_, it)| it.0["type"] == "module");
        let runs = |import: &Import| match import.kind {
            ImportKind::Static => file.language.is_none() || is_python,
            ImportKind::Named => is_python,
            kind => matches!(kind, ImportKind::Require | ImportKind::Searched),
        };
        let effects = if is_python { unused_modules(file) } else { run_for_effect(file) };
        let mut imports: Vec<_> = facts.imports.iter().zip(0..).filter(|(it, _)| runs(it) && !it.type_only).collect();
        imports.sort_by_key(|(import, _)| import.line);
        let loads = imports.into_iter().map(|(import, index)| {
            let path = file.link(index).files().first().map(|&id| old_path(&graph[id].path));
            let name = paths::name(&import.specifier);
            let is_effect = effects.contains(&index);
            Load {
                module: FxBuildHasher.hash_one(path.as_deref().unwrap_or(&import.specifier)),
                is_effect,
                // Python does not mark an effect, and an unused name from outside is mostly a leftover.
                has_place: is_effect && (!is_python || path.is_some()),
                is_style: !is_python && language_of(name) == "css",
                is_spelled_out: is_es_module && import.specifier.starts_with('.') && name.ends_with(".js"),
            }
        });
        let mut seen = FxHashSet::default();
        Self { all: loads.filter(|load| seen.insert(load.module)).collect(), hides_effects: is_python }
    }

    /// Whether an effect came, went or changed places with another load, or an import lost an extension that it needs.
    pub fn differ_from(&self, earlier: &Self) -> bool {
        let modules = |loads: &Self, wanted: fn(&Load) -> bool| -> FxHashSet<u64> {
            loads.all.iter().filter(|load| wanted(load)).map(|load| load.module).collect()
        };
        let shared = &modules(self, |_| true) & &modules(earlier, |_| true);
        let effects = &modules(self, |it| it.is_effect) | &modules(earlier, |it| it.is_effect);
        let placed = &modules(self, |it| it.has_place) | &modules(earlier, |it| it.has_place);
        let styles = |loads: &Self| -> Vec<u64> {
            loads.all.iter().filter(|it| it.is_style && shared.contains(&it.module)).map(|it| it.module).collect()
        };
        // Each effect, with the sum of what runs before it.
        let order = |loads: &Self| -> Vec<(u64, u64)> {
            let modules = loads.all.iter().map(|load| load.module).filter(|module| shared.contains(module));
            let sums = modules.scan(0u64, |sum, it| Some((it, std::mem::replace(sum, sum.wrapping_add(it)))));
            sums.filter(|(module, _)| placed.contains(module)).collect()
        };
        self.hides_effects && !effects.is_subset(&shared)
            || order(self) != order(earlier)
            || styles(self) != styles(earlier)
            || !modules(earlier, |it| it.is_spelled_out).is_disjoint(&modules(self, |it| !it.is_spelled_out))
    }
}

/// `import "a"`, `require("a").config()` and `#include "a"`.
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

/// Python's `from a import b` where nothing names `b`, and `b` is or may be a module.
fn unused_modules(file: &File) -> FxHashSet<u32> {
    let facts = file.facts();
    let members = facts.imports.iter().filter(|import| import.kind == ImportKind::Member);
    let entered: FxHashSet<_> =
        members.flat_map(|it| it.specifier.match_indices('.').map(|(at, _)| &it.specifier[..at])).collect();
    let unused = facts.exports.iter().filter(|_| !file.is_facade()).filter_map(|export| {
        let Item::Binding(index) = export.target else { return None };
        let binding = &facts.bindings[index as usize];
        let specifier = facts.imports[binding.import as usize].specifier.as_str();
        let is_named = !facts.uses_of(export.target).is_empty() || entered.contains(specifier);
        let may_be_module =
            file.source(binding).map_or(*file.link(binding.import) != Link::Nothing, |it| it.1.is_whole());
        (!is_named && may_be_module).then_some(binding.import)
    });
    unused.collect()
}

/// The bindings that code may need without naming them: a trait, an extension function, all of a package.
pub(super) fn openers(graph: &Graph, symbols: &Symbols, id: FileId) -> Vec<u32> {
    let file = &graph[id];
    let Some(language) = file.language.filter(|it| it.linking != Linking::Python) else { return Vec::new() };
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
            facts.uses_of(Item::Binding(index)).iter().any(|it| it.owner.is_none())
                && (!language.is_exact
                    || language.linking == Linking::Rust
                        && is_trait(&facts.bindings[index as usize], &import.specifier))
        }
        _ => false,
    };
    let bindings = facts.bindings.iter().zip(0..);
    bindings.filter(|(it, index)| opens(&facts.imports[it.import as usize], *index)).map(|(_, index)| index).collect()
}

/// For a Rust path that leads out of the repository, and its last name.
fn may_be_trait(path: &str, name: &str) -> bool {
    let mut names = path.trim_start_matches(':').split("::");
    let is_standard = matches!(names.next(), Some("std" | "core" | "alloc"));
    name.starts_with(char::is_uppercase)
        && (!is_standard || matches!(names.next(), Some("ops" | "os")) || STANDARD_TRAITS.contains(&name))
}
