//! Summarises what a diff did to members, parameters and supertypes, by comparing the two models of each file.

use nexus_syntax::Facts;
use nexus_syntax::model::{Expr, Flags, Model, STRUCT_UPDATE, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Path;
use crate::blast::places::named_members;
use crate::diff::{FileDiff, Version};

/// A member or base type that a type has lost.
#[derive(Clone, Copy)]
pub(super) struct Removed<'d> {
    /// The name of the type that lost it.
    pub owner: &'d str,
    /// The file that declared it, by its path after the diff.
    pub file: &'d Path,
    /// Whether a supertype probably still has the member.
    pub may_be_inherited: bool,
}

/// The changes that can break other code. Keys are unqualified names, because references are indexed by those.
#[derive(Default)]
pub(super) struct ApiChanges<'d> {
    pub removed: FxHashMap<&'d str, Vec<Removed<'d>>>,
    /// The name of each supertype that was removed from a type.
    pub lost_bases: Vec<(&'d str, Removed<'d>)>,
    /// The members that became less visible. For a constructor, the name of its class is included too.
    pub hidden: FxHashSet<&'d str>,
    /// The types whose supertypes or member signatures changed, each with its file.
    pub types: FxHashMap<&'d str, &'d Path>,
    /// The members and top-level declarations that were added.
    pub added: FxHashSet<&'d str>,
    /// The types that gained a trait implementation.
    pub with_new_traits: FxHashSet<&'d str>,
    /// The functions whose parameters changed, each with its file and full name.
    pub callables: FxHashMap<&'d str, Vec<(&'d Path, String)>>,
    /// The files with a changed constructor or top-level function, which importers may call under another name.
    pub importable_callables: Vec<&'d Path>,
}

/// A function's flags, and the name and flags of each parameter.
type Parameters<'m> = (Flags, Vec<(&'m str, Flags)>);

impl<'d> ApiChanges<'d> {
    pub fn of(files: &'d [FileDiff]) -> Self {
        let mut api_changes = Self::default();
        for file in files {
            let facts = |side: &'d Option<Version>| side.as_ref().and_then(Version::facts);
            let sides = [facts(&file.before), facts(&file.after)];
            // Skip a file that does not parse: its members only seem to be missing.
            if sides.iter().flatten().all(|facts: &&Facts| facts.flaw.is_none()) {
                let [before, after] = sides.map(|facts| facts.map(|facts| &facts.model));
                api_changes.add_members(file.path(), before, after);
                if let Some((before, after)) = before.zip(after) {
                    api_changes.add_callables(file.path(), before, after);
                    api_changes.add_types(file.path(), before, after);
                    api_changes.add_hidden(before, after);
                }
            }
        }
        api_changes
    }

    fn add_members(&mut self, file: &'d Path, before: Option<&'d Model>, after: Option<&'d Model>) {
        let names = |model: Option<&'d Model>| -> FxHashMap<_, _> {
            let named = |model: &'d Model| {
                let is_listed = |&id: &SymbolId| model.is_member(id) || model[id].owner.is_none();
                model.symbols().filter(is_listed).map(move |id| (key(model, id), model.name(model[id].name)))
            };
            model.into_iter().flat_map(named).collect()
        };
        let mut implementers = Vec::from_iter(after.into_iter().flat_map(implementers_of_traits));
        for name in before.into_iter().flat_map(implementers_of_traits) {
            implementers.iter().position(|implementer| *implementer == name).map(|at| implementers.swap_remove(at));
        }
        self.with_new_traits.extend(implementers);
        let (old, new) = (names(before), names(after));
        self.added.extend(new.iter().filter(|(full, _)| !old.contains_key(*full)).map(|(_, name)| name));
        let Some(before) = before else { return };
        for id in named_members(before).into_iter().filter(|&id| before[id].kind != SymbolKind::Constructor) {
            let Some(owner) = before[id].owner.map(|owner| before.nearest_named(owner)) else { continue };
            // A removed type is reported as a broken import, so only members of surviving types count. Removing an
            // extension block leaves its type in place.
            let stays = before[owner].kind == SymbolKind::Extension
                || before[owner].owner.is_some()
                || new.contains_key(&key(before, owner));
            // Skip trait methods: the trait may have a default or be derived now. A removed `impl` is checked
            // elsewhere.
            if stays && !implements_a_trait(before, owner) && !new.contains_key(&key(before, id)) {
                let removed = Removed {
                    owner: before.name(before[owner].name),
                    file,
                    may_be_inherited: before[id].flags.has(Flags::OVERRIDES),
                };
                self.removed.entry(before.name(before[id].name)).or_default().push(removed);
            }
        }
    }

    fn add_callables(&mut self, file: &'d Path, before: &'d Model, after: &'d Model) {
        let old = signatures(before);
        for (full_name, (id, signatures)) in signatures(after) {
            // A new member counts as changed, because it may hide an inherited one with other parameters.
            if old.get(&full_name).map_or(!after.is_member(id), |(_, old)| *old == signatures) {
                continue;
            }
            let is_constructor = after[id].kind == SymbolKind::Constructor;
            if is_constructor || !after.is_member(id) {
                self.importable_callables.push(file);
            }
            for id in after.lineage(id).take(1 + usize::from(is_constructor)) {
                self.callables.entry(after.name(after[id].name)).or_default().push((file, full_name.clone()));
            }
        }
        self.importable_callables.dedup();
    }

    fn add_types(&mut self, file: &'d Path, before: &'d Model, after: &'d Model) {
        let (old, new) = (outlines(before), outlines(after));
        for (name, was) in &old {
            let Some(is) = new.get(name).filter(|is| *is != was) else { continue };
            self.types.insert(name, file);
            let lost = was.bases.iter().filter(|base| !is.bases.contains(base));
            self.lost_bases.extend(lost.map(|base| (*base, Removed { owner: name, file, may_be_inherited: true })));
        }
    }

    fn add_hidden(&mut self, before: &'d Model, after: &'d Model) {
        let reach = |model: &Model, id: SymbolId| {
            [Flags::PRIVATE, Flags::PROTECTED, Flags::PACKAGE_PRIVATE]
                .iter()
                .position(|&flag| model[id].flags.has(flag))
        };
        let old: FxHashSet<_> =
            named_members(before).into_iter().map(|id| (key(before, id), reach(before, id))).collect();
        for id in named_members(after) {
            if reach(after, id).is_some() && !old.contains(&(key(after, id), reach(after, id))) {
                let named = after.lineage(id).take(1 + usize::from(after[id].kind == SymbolKind::Constructor));
                self.hidden.extend(named.map(|id| after.name(after[id].name)));
                if after[id].kind == SymbolKind::Variable {
                    self.hidden.insert(STRUCT_UPDATE);
                }
            }
        }
    }

    pub fn has_callable(&self, file: &Path, model: &Model, id: SymbolId) -> bool {
        let (mut same_name, full_name) =
            (self.callables.get(model.name(model[id].name)).into_iter().flatten(), model.full_name(id));
        same_name.any(|(declaring_file, name)| *declaring_file == file && *name == full_name)
    }
}

/// The parts of a type that decide whether it conforms to its supertypes, and its subtypes to it.
#[derive(Default, PartialEq)]
struct TypeOutline<'m> {
    bases: Vec<&'m str>,
    /// The flags, name and written type of the type itself, of each member, and of each member's parameters.
    parts: Vec<(Flags, &'m str, Option<&'m str>)>,
}

/// Returns the outline of each type by name, which merges a type with its extension blocks.
fn outlines(model: &Model) -> FxHashMap<&str, TypeOutline<'_>> {
    let mut outlines = FxHashMap::<_, TypeOutline>::default();
    let part = |id: SymbolId| (model[id].flags, model.name(model[id].name), model.written_name(model[id].ty));
    for ty in model.symbols().filter(|&id| model[id].kind.has_members() && !model.name(model[id].name).is_empty()) {
        let outline = outlines.entry(model.name(model[ty].name)).or_default();
        outline.bases.extend(model.bases(ty));
        outline.parts.push(part(ty));
        for member in model.children(Some(ty)).filter(|&id| !model.name(model[id].name).is_empty()) {
            let parameters = model.children(Some(member)).filter(|&id| model[id].kind == SymbolKind::Parameter);
            outline.parts.extend([member].into_iter().chain(parameters).map(part));
        }
    }
    outlines
}

/// Identifies a symbol across versions. A field and a method may share a name.
fn key(model: &Model, id: SymbolId) -> (String, bool) {
    (model.full_name(id), model[id].kind == SymbolKind::Function)
}

fn implements_a_trait(model: &Model, id: SymbolId) -> bool {
    model[id].kind == SymbolKind::Extension && !model[model[id].supertypes].is_empty()
}

fn implementers_of_traits(model: &Model) -> impl Iterator<Item = &str> {
    model.symbols().filter(|&id| implements_a_trait(model, id)).map(|id| model.name(model[id].name))
}

/// Returns, for the full name of each function, its first symbol and the parameters of each overload.
fn signatures(model: &Model) -> FxHashMap<String, (SymbolId, Vec<Parameters<'_>>)> {
    let mut signatures = FxHashMap::<_, (_, Vec<_>)>::default();
    for id in model.symbols().filter(|&id| !model.name(model[id].name).is_empty()) {
        let function = match (model[id].kind, model[model[id].ty]) {
            (SymbolKind::Function | SymbolKind::Constructor | SymbolKind::Variant, _) => id,
            (SymbolKind::Variable, Expr::Symbol(value)) if model[value].kind == SymbolKind::Function => value,
            _ => continue,
        };
        let parameters = model.children(Some(function)).filter(|&id| model[id].kind == SymbolKind::Parameter);
        let parameters = parameters.map(|id| (model.name(model[id].name), model[id].flags)).collect();
        signatures.entry(model.full_name(id)).or_insert((id, Vec::new())).1.push((model[function].flags, parameters));
    }
    signatures
}
